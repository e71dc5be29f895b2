//! The causes that rest on facts which rules use too: ownership, readdressing and prediction.

use super::{Cause, Question, Why};
use crate::analysis::Analysis;
use crate::analysis::ownership::Contest;
use crate::model::{Action, InstanceId};

pub(super) fn two_owners(question: &Question) -> Option<Why> {
    question.analysis.contest(question.id, Some(question.attribute.name)).map(contested)
}

pub(super) fn undone_by_owner(analysis: &Analysis, id: InstanceId) -> Option<Why> {
    (analysis.model[id].action() == Action::Create).then(|| analysis.contest(id, None))?.map(contested)
}

fn contested(contest: Contest) -> Why {
    Why::new(Cause::TwoOwners, contest.because).then(contest.next_step).at(contest.parties)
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
