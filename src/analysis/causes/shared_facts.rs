//! The causes that rest on facts which rules use too: ownership, readdressing and prediction.

use super::{Question, Why};
use crate::analysis::Analysis;
use crate::model::InstanceId;

pub(super) fn two_owners(_question: &Question) -> Option<Why> {
    None
}

pub(super) fn undone_by_owner(_analysis: &Analysis, _id: InstanceId) -> Option<Why> {
    None
}

pub(super) fn readdressed(_analysis: &Analysis, _id: InstanceId) -> Option<Why> {
    None
}

pub(super) fn predicted_from(_question: &Question) -> Option<InstanceId> {
    None
}

pub(super) fn is_predicted_same(_question: &Question) -> bool {
    false
}
