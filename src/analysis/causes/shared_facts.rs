//! The causes that rest on facts which rules use too: ownership, readdressing and prediction.

use super::{Cause, Question, Why};
use crate::analysis::ownership::{Contest, OtherParty};
use crate::analysis::readdress::Kind;
use crate::analysis::{Analysis, Party};
use crate::model::{Action, InstanceId};

pub(super) fn two_owners(question: &Question) -> Option<Why> {
    question.analysis.contest(question.id, Some(question.attribute.name)).map(contested)
}

pub(super) fn undone_by_owner(analysis: &Analysis, id: InstanceId) -> Option<Why> {
    (analysis.model[id].action() == Action::Create).then(|| analysis.contest(id, None))?.map(contested)
}

fn contested(contest: Contest) -> Why {
    let cause = if contest.other == OtherParty::Unclear { Cause::Unexplained } else { Cause::TwoOwners };
    Why::new(cause, contest.because).then(contest.next_step).at(contest.parties)
}

pub(super) fn readdressed(analysis: &Analysis, id: InstanceId) -> Option<Why> {
    let (model, readdressing) = (analysis.model, analysis.readdressing());
    let why = Why::new(Cause::Readdressed, readdressing.because(model, id)?).then(readdressing.next_step(id)?);
    let pair = readdressing.came_from(id).or(readdressing.went_to(id))?;
    let root = match pair.kind {
        Kind::Shifted => Party::instance(model, pair.new, Some("count"), "numbers the instances"),
        _ => Party::instance(model, pair.new, None, "the new address"),
    };
    let why = why.at([root]);
    // The two ends of a move, and the instances of a shift, stand together under one change.
    let leader = readdressing.dropped(id).or(readdressing.added(id)).unwrap_or(pair.new);
    let is_ring = pair.kind == Kind::Shifted && readdressing.dropped(id).or(readdressing.added(id)).is_none();
    Some(if leader == id || is_ring { why } else { why.following(leader).obvious() })
}

pub(super) fn predicted_from(question: &Question) -> Option<InstanceId> {
    question.analysis.predictions().of_attribute(question.id, question.attribute.name)?.source
}

pub(super) fn is_predicted_same(question: &Question) -> bool {
    let predicted = question.analysis.predictions().of_attribute(question.id, question.attribute.name);
    !question.attribute.forces && predicted.is_some_and(|predicted| predicted.keeps(question.attribute.before))
}
