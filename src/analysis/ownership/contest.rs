//! Whether a planned change is one half of a fight: the cause `two-owners`.

use rustc_hash::FxHashSet;

use super::claim::{Claim, claiming_attributes};
use super::fight::{Verdict, judge_slot};
use super::group::Group;
use super::member::{Member, describe_members};
use super::wording::{self, adds_label, owner_label};
use crate::analysis::{Analysis, Annotation, keys};
use crate::catalog::{self, ClaimRow, Mode};
use crate::model::{InstanceId, Model};
use crate::value::{Sameness, Value};

/// A sentence names a few rivals; thousands would only cost time.
pub(super) const MAX_RIVALS: usize = 20;

#[derive(Debug)]
pub struct ConflictCause {
    pub because: String,
    pub next_step: String,
    /// The owner first, then whoever else in this state asserts the contested members.
    pub annotations: Vec<Annotation>,
    /// What the change removes or puts back. Empty for a slot.
    pub members: Vec<Member>,
    pub other_writer: OtherWriter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherWriter {
    InThisState,
    Outside,
    /// Outside, unless the user took the member off the list. A text plan cannot tell.
    LikelyOutside,
    /// As likely an edit as a resource whose arguments a text plan leaves out.
    Unclear,
}

impl Analysis<'_> {
    pub fn conflict_behind_change(&self, id: InstanceId, attribute: &str) -> Option<ConflictCause> {
        self.conflict_behind(id, Some(attribute))
    }

    pub fn conflict_behind_create(&self, id: InstanceId) -> Option<ConflictCause> {
        self.conflict_behind(id, None)
    }

    fn conflict_behind(&self, id: InstanceId, attribute: Option<&str>) -> Option<ConflictCause> {
        let is_about = |row: &ClaimRow| {
            let Some(attribute) = attribute else { return true };
            let claiming = claiming_attributes(row);
            claiming.contains(&attribute)
                || (row.mode == Mode::Additive && row.target.paths().any(|path| path == attribute))
                || (row.mode == Mode::Slot && claiming.is_empty() && row.target.paths().all(|path| path != attribute))
        };
        let instance = &self.model[id];
        let is_same_object = |row: &ClaimRow| {
            let changes = |path: &str| instance.before().get(path) != instance.after().get(path);
            row.mode == Mode::Additive || attribute.is_none() || row.on_itself || !row.target.paths().any(changes)
        };
        let rows: Vec<_> =
            catalog::claims_of(instance.resource_type()).filter(|r| is_about(r) && is_same_object(r)).collect();
        let by_mode = |row: &&'static ClaimRow| match (row.mode, attribute) {
            (Mode::Exclusive, Some(_)) => self.eviction(id, row).or_else(|| self.comeback(id, row)),
            (Mode::Slot, Some(_)) => self.overwrite(id, row),
            (Mode::Additive, _) => self.comeback(id, row),
            // An owner that has lost all its members to another is read as deleted.
            (Mode::Exclusive, None) if row.attribute.is_none() => self.comeback(id, row),
            _ => None,
        };
        rows.iter().find_map(by_mode)
    }

    /// This instance's claims under a row, each with its group.
    pub(super) fn claims(&self, id: InstanceId, row: &'static ClaimRow) -> impl Iterator<Item = (&Claim, &Group)> {
        self.ownership().claims_of(id).filter(move |(claim, _)| std::ptr::eq(claim.row, row))
    }

    pub(super) fn is_shared(&self, id: InstanceId, row: &'static ClaimRow) -> bool {
        self.claims(id, row).any(|(_, group)| group.iter().any(|other| other.id != id))
    }

    /// A member comes back that an owner removed in the last apply.
    fn comeback(&self, id: InstanceId, row: &'static ClaimRow) -> Option<ConflictCause> {
        let (model, instance) = (self.model, &self.model[id]);
        let was_there = instance.planned.as_ref()?.drift.is_some() || (is_text(model) && !instance.before().is_null());
        if !was_there || !self.is_shared(id, row) {
            return None;
        }
        let added = difference(model, id, row, instance.after(), instance.before());
        let old_targets = keys::tuples(&row.target, instance.resource_type(), instance.before());
        self.claims(id, row).find_map(|(own, group)| {
            let is_new_target = !row.on_itself && row.mode == Mode::Additive && !old_targets.contains(&own.target.name);
            let returning = if instance.before().is_null() || is_new_target { own.members.all() } else { &added };
            let owners = group.owners().filter(|other| other.id != id);
            owners.take(MAX_RIVALS).find_map(|owner| {
                let listing = &owner.members;
                let is_left_out = |member: &&Member| match listing.judge(member) {
                    Verdict::Unproven => owner.is_certain && instance.before().is_null(),
                    verdict => verdict == Verdict::Disagree,
                };
                let members: Vec<Member> = returning.iter().filter(is_left_out).cloned().collect();
                (!members.is_empty()).then(|| comeback_contest(model, own, owner, members))
            })
        })
    }

    /// Another resource has written the slot.
    fn overwrite(&self, id: InstanceId, row: &'static ClaimRow) -> Option<ConflictCause> {
        let model = self.model;
        let (own, group) = self.claims(id, row).next().filter(|_| self.is_shared(id, row))?;
        let disagreeing = group.first_such(2 * MAX_RIVALS, |rival| judge_slot(own, rival) != Verdict::Agree);
        let rivals: Vec<&Claim> = disagreeing.into_iter().filter(|rival| rival.id != id).take(MAX_RIVALS).collect();
        let first = rivals.first()?;
        let (subject, set) = (wording::subject(first.row, &first.address), wording::set_name(row));
        let because = match first.row.mode {
            Mode::Adjusts if model[id].planned.as_ref()?.drift.is_none() && !is_text(model) => return None,
            Mode::Adjusts => {
                format!("{subject} scales the {set}, and this apply sets it back to what the config says.")
            }
            _ => format!(
                "{subject} also writes the {set}. There is only one, so each apply erases what the other wrote."
            ),
        };
        let annotation =
            |claim: &Claim| Annotation::instance(model, claim.id, claim.argument(), owner_label(claim.row));
        let annotations = [own].into_iter().chain(rivals.iter().copied()).map(annotation).collect();
        let next_step = wording::one_writer(row, first.row);
        Some(ConflictCause {
            because,
            next_step,
            annotations,
            members: Vec::new(),
            other_writer: OtherWriter::InThisState,
        })
    }
}

fn comeback_contest(model: &Model, own: &Claim, owner: &Claim, members: Vec<Member>) -> ConflictCause {
    let because = format!(
        "{} owns all {} and does not list {}, so it removed that in an earlier apply and will again in the next.",
        wording::subject(owner.row, &owner.address),
        wording::set_name(owner.row),
        describe_members(&members).unwrap_or_else(|| "this one".into()),
    );
    let annotations = vec![
        Annotation::instance(model, owner.id, owner.argument(), owner_label(owner.row)),
        Annotation::instance(model, own.id, None, adds_label(&members)),
    ];
    ConflictCause {
        because,
        next_step: owner.advice().one_owner(),
        annotations,
        members,
        other_writer: OtherWriter::InThisState,
    }
}

pub(super) fn is_text(model: &Model) -> bool {
    model.evidence().hides_unchanged()
}

/// The members that a planned object holds.
pub(super) fn members_in(model: &Model, id: InstanceId, row: &ClaimRow, object: &Value) -> Vec<Member> {
    let kind = model[id].resource_type();
    let tuples = if row.member.parts.is_empty() { Vec::new() } else { keys::tuples(&row.member, kind, object) };
    tuples.into_iter().map(|tuple| Member::new(model, kind, row, tuple)).collect()
}

/// The members that the first object holds and the second provably lacks. What text hides is in both.
pub(super) fn difference(model: &Model, id: InstanceId, row: &ClaimRow, one: &Value, other: &Value) -> Vec<Member> {
    let is_shown = |member: &Member| member.values().last().is_some_and(|value| !value.is_hidden());
    let shown = |object| members_in(model, id, row, object).into_iter().filter(is_shown).collect::<Vec<_>>();
    let kept = shown(other);
    let kept_exactly: FxHashSet<&Member> = kept.iter().collect();
    let open: Vec<&Member> = kept.iter().filter(|member| member.values().any(Value::has_unknown)).take(64).collect();
    let is_gone = |member: &Member| {
        !kept_exactly.contains(member) && open.iter().all(|open| open.compare(member) == Sameness::Different)
    };
    shown(one).into_iter().filter(is_gone).collect()
}
