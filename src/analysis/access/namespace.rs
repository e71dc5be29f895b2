//! Tells apart the roles, users and resources that have one name in several accounts or regions.
//!
//! A config with the providers `aws.staging` and `aws.production` may have a role `deploy` in each. What one of them
//! keeps does not make up for what the other loses.

use crate::analysis::Analysis;
use crate::model::{Action, InstanceId};
use crate::value::{Sameness, Text, Value};

/// The account, and for a regional object also the region, in which a name is unique.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Namespace {
    /// The account and then the region, or only one of them. Each may be unknown.
    parts: Vec<Value>,
    /// Makes a namespace with an unknown part unequal to that of any other instance. Otherwise a grant that this
    /// instance keeps could hide a loss in what is really another account.
    only_for: Option<InstanceId>,
    /// The account for a reader: its id, or else the provider configuration that works in it.
    pub label: Text,
}

impl Namespace {
    /// The account of an instance. `None` where its provider works in only one account.
    pub fn of_account(analysis: &Analysis, id: InstanceId) -> Option<Namespace> {
        if !analysis.locations.may_have_several_accounts(id) {
            return None;
        }
        let mut parts = analysis.locations.of(id).key();
        parts.truncate(1);
        Some(Namespace::new(analysis, id, parts))
    }

    /// The account and region of an instance. `None` where its provider has only one configuration.
    pub fn of_account_and_region(analysis: &Analysis, id: InstanceId) -> Option<Namespace> {
        if !analysis.locations.has_several_configurations(id) {
            return None;
        }
        Some(Namespace::new(analysis, id, analysis.locations.of(id).key()))
    }

    /// The region that a resource names in its own `region` argument.
    pub fn of_region_argument(region: &str) -> Namespace {
        Namespace { parts: vec![region.into()], only_for: None, label: region.into() }
    }

    fn new(analysis: &Analysis, id: InstanceId, parts: Vec<Value>) -> Namespace {
        let is_identified = parts.iter().all(Value::identifies);
        // A deleted instance keeps no grant, so it cannot hide a loss.
        let is_deleted = analysis.model[id].action() == Action::Delete;
        let only_for = if is_identified || is_deleted { None } else { Some(id) };
        let label = parts.first().map(|account| account_label(analysis, id, account)).unwrap_or_default();
        Namespace { parts, only_for, label }
    }

    /// Whether the two are the same place in the cloud. Unlike `==`, this can answer that it is not known.
    pub fn compare(&self, other: &Namespace) -> Sameness {
        Sameness::all(self.parts.iter().zip(&other.parts).map(|(left, right)| compare_part(left, right)))
    }

    /// Such as `eu-west-1 of account 111111111111`, or only the label where the region is not known.
    pub fn label_with_region(&self) -> String {
        match self.parts.get(1).and_then(Value::as_str) {
            Some(region) => format!("{region} of {}", self.label),
            None => self.label.to_string(),
        }
    }
}

fn compare_part(left: &Value, right: &Value) -> Sameness {
    if let (Some(left), Some(right)) = (left.as_str(), right.as_str()) {
        return Sameness::of(left == right);
    }
    if left == right && left.identifies() { Sameness::Same } else { Sameness::Unknown }
}

fn account_label(analysis: &Analysis, id: InstanceId, account: &Value) -> Text {
    if let Value::String(account_id) = account {
        return format!("account {account_id}").into();
    }
    match analysis.locations.configuration_with(id, account) {
        Some(provider) => format!("the account of provider {provider}").into(),
        None => "an unknown account".into(),
    }
}
