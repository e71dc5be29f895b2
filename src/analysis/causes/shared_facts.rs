//! The causes that rest on facts which rules use too: ownership, readdressing and prediction.

use super::{Cause, Diagnosis, Question};
use crate::analysis::ownership::{ConflictCause, OtherWriter};
use crate::analysis::readdress::AddressChange;
use crate::analysis::{Analysis, Annotation};
use crate::model::{Action, InstanceId};

pub(super) fn two_owners(question: &Question) -> Option<Diagnosis> {
    question.analysis.conflict_behind_change(question.id, question.attribute.name).map(contested)
}

pub(super) fn undone_by_owner(analysis: &Analysis, id: InstanceId) -> Option<Diagnosis> {
    (analysis.model[id].action() == Action::Create).then(|| analysis.conflict_behind_create(id))?.map(contested)
}

fn contested(contest: ConflictCause) -> Diagnosis {
    let cause = if contest.other_writer == OtherWriter::Unclear { Cause::Unexplained } else { Cause::TwoOwners };
    Diagnosis::new(cause, contest.because).then(contest.next_step).at(contest.annotations)
}

pub(super) fn readdressed(analysis: &Analysis, id: InstanceId) -> Option<Diagnosis> {
    let (model, readdressing) = (analysis.model, analysis.readdressing());
    let pair = readdressing.came_from(id).or(readdressing.went_to(id))?;
    let mut why =
        Diagnosis::new(Cause::Readdressed, readdressing.because(model, id)?).then(readdressing.next_step(id)?);
    why.annotations.push(match pair.kind {
        AddressChange::Shifted => Annotation::instance(model, pair.new, Some("count"), "numbers the instances"),
        _ => Annotation::instance(model, pair.new, None, "the new address"),
    });
    // One change stands for a whole shift, or for all that moves from one block or module to another.
    let mut alike = analysis.moves().group_of(pair.old).into_iter().flatten().flat_map(|one| &one.pairs);
    match readdressing.shift_leader(id).or(alike.next().map(|first| first.new)) {
        Some(leader) if leader != id => return Some(why.following(leader).obvious()),
        _ => match alike.count() {
            0 => {}
            more => why.reason += &format!(" The same holds for {more} more below."),
        },
    }
    Some(why)
}

pub(super) fn predicted_from(question: &Question) -> Option<InstanceId> {
    question.analysis.predictions().of_attribute(question.id, question.attribute.name)?.source
}

pub(super) fn is_predicted_same(question: &Question) -> bool {
    let predicted = question.analysis.predictions().of_attribute(question.id, question.attribute.name);
    !question.attribute.forces_replacement
        && predicted.is_some_and(|predicted| predicted.keeps(question.attribute.before))
}
