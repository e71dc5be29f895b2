//! Names the resource and the argument that make a claim.

use crate::analysis::names;
use crate::catalog::{ClaimRow, Mode};
use crate::model::{InstanceId, Model};
use crate::value::{Address, Value, first_name};

/// The resource instance that makes a claim, such as `aws_iam_role.app` through `managed_policy_arns`.
///
/// It goes by address and has no instance id, so it stays valid in another model of the same config.
#[derive(Clone, Debug)]
pub struct Claimant {
    pub address: Address,
    pub row: &'static ClaimRow,
    /// See [`lists_in_use`].
    pub(super) lists_in_use: Vec<&'static str>,
}

impl Claimant {
    pub(super) fn new(model: &Model, id: InstanceId, row: &'static ClaimRow) -> Claimant {
        Claimant { address: model[id].address.clone(), row, lists_in_use: lists_in_use(model, id, row) }
    }

    /// The argument to point at: the one that makes the claim, or else the one that lists the members.
    pub fn argument(&self) -> Option<&'static str> {
        main_argument(self.row, &self.lists_in_use)
    }
}

pub fn main_argument(row: &ClaimRow, lists_in_use: &[&'static str]) -> Option<&'static str> {
    lists_in_use.first().copied().or_else(|| claiming_attributes(row).first().copied())
}

/// The top-level attributes that hold the members, and whose diff would show a conflict. There are none for a slot
/// that the whole resource fills, such as `aws_s3_bucket_notification`.
pub fn claiming_attributes(row: &ClaimRow) -> names::Attributes {
    match row.attribute {
        Some(path) => vec![first_name(path)],
        None => names::attributes_of(&row.member),
    }
}

/// The claiming attributes of an owner that have entries before or after the apply. An `aws_iam_policy_attachment` has
/// `roles`, `users` and `groups`, and mostly uses only one of them.
pub fn lists_in_use(model: &Model, id: InstanceId, row: &ClaimRow) -> Vec<&'static str> {
    if row.mode != Mode::Exclusive {
        return Vec::new();
    }
    claiming_attributes(row)
        .into_iter()
        .filter(|name| has_entries(&names::argument(model, id, name)) || has_entries(model[id].before().get(name)))
        .collect()
}

fn has_entries(list: &Value) -> bool {
    !list.is_blank() && !list.is_hidden()
}
