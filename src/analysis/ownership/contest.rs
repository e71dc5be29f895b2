//! Whether a planned change is one half of a fight: the cause `two-owners`.

use rustc_hash::FxHashSet;

use super::claim::{Claim, claiming_attributes};
use super::fight::{Verdict, judge_slot};
use super::member::{Member, Members, describe};
use super::wording::{self, adds_label, owner_label};
use crate::analysis::{Analysis, Party, keys, names};
use crate::catalog::{self, ClaimRow, Mode, When};
use crate::model::{Drift, InstanceId, Model, PlanFormat};
use crate::value::{Sameness, Value};

/// A sentence names a few rivals; thousands would only cost time.
const MAX_RIVALS: usize = 20;

#[derive(Debug)]
pub struct Contest {
    pub because: String,
    pub next_step: String,
    /// The owner first, then whoever else in this state asserts the contested members.
    pub parties: Vec<Party>,
    /// What the change removes or puts back. Empty for a slot.
    pub members: Vec<Member>,
    /// Nothing in this state adds them.
    pub is_outside: bool,
    /// False where a text plan cannot rule out an edit. `because` says so.
    pub is_certain: bool,
}

impl Analysis<'_> {
    /// The fight behind the change of a top-level attribute, or with `None` behind a create.
    pub fn contest(&self, id: InstanceId, attribute: Option<&str>) -> Option<Contest> {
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
            _ => None,
        };
        rows.iter().find_map(by_mode)
    }

    /// This instance's claims under a row, each with its group.
    fn claims(&self, id: InstanceId, row: &'static ClaimRow) -> impl Iterator<Item = (&Claim, &[Claim])> {
        self.ownership().claims_of(id).filter(move |(claim, _)| std::ptr::eq(claim.row, row))
    }

    /// An owner removes members that it does not list.
    fn eviction(&self, id: InstanceId, row: &'static ClaimRow) -> Option<Contest> {
        let (model, instance) = (self.model, &self.model[id]);
        let mut removed = difference(model, id, row, instance.before(), instance.after());
        let is_opaque = row.member.parts.is_empty();
        if is_opaque {
            let count = |object| row.attribute.map_or(0, |path| keys::values_at(object, path).len());
            removed.extend(
                (row.attribute.is_none() || count(instance.before()) > count(instance.after())).then(Member::opaque),
            );
        }
        if removed.is_empty() {
            return None;
        }
        let (rivals, contested) = self.rivals_adding(id, row, &removed);
        let (owner, argument) = (&instance.address, claiming_attributes(row).first().copied());
        let mut parties = vec![Party::instance(model, id, argument, owner_label(row))];
        if let Some(&first) = rivals.first() {
            let what = describe(&contested).unwrap_or_else(|| "an entry".into());
            let because = format!(
                "{} owns all {}, so it removes {what}, which `{}` adds. Each apply undoes the one before.",
                wording::subject(row, owner),
                wording::set_name(row),
                model[first].address,
            );
            let label = adds_label(contested.iter().filter(|_| rivals.len() == 1));
            parties.extend(rivals.iter().map(|&rival| Party::instance(model, rival, None, label.clone())));
            let next_step = wording::one_owner(row, instance.resource_type());
            return Some(Contest {
                because,
                next_step,
                parties,
                members: contested,
                is_outside: false,
                is_certain: true,
            });
        }
        let (members, is_certain) = self.added_outside(id, row, removed).filter(|_| !is_opaque)?;
        let what = describe(&members)?;
        let (subject, set) = (wording::subject(row, owner), wording::set_name(row));
        let because = match is_certain {
            true => format!(
                "{subject} owns all {set}, so it removes {what}, added outside this state since the last apply."
            ),
            false => format!(
                "{subject} owns all {set}, so it removes {what}, which nothing in this plan manages. Someone outside \
                 added that, unless you took it off the list: plan JSON would tell."
            ),
        };
        Some(Contest {
            because,
            next_step: wording::share_with_outsiders(row, instance.resource_type()),
            parties,
            members,
            is_outside: true,
            is_certain,
        })
    }

    /// The instances in this state that assert some of the removed members, and those members.
    fn rivals_adding(
        &self,
        id: InstanceId,
        row: &'static ClaimRow,
        removed: &[Member],
    ) -> (Vec<InstanceId>, Vec<Member>) {
        let (mut rivals, mut contested) = (Vec::new(), Vec::new());
        let gone = Members::new(removed.to_vec());
        for (own, group) in self.claims(id, row) {
            let listing = &own.members;
            for rival in group.iter().filter(|rival| rival.id != id && rival.is_certain) {
                let is_at_stake = |member: &&Member| match gone.judge(member) {
                    Verdict::Agree => true,
                    Verdict::Unproven => {
                        listing.judge(member) != Verdict::Agree && !self.model[rival.id].action().creates()
                    }
                    Verdict::Disagree => false,
                };
                let before = contested.len();
                contested.extend(rival.members.all().iter().filter(is_at_stake).cloned());
                rivals.extend((contested.len() > before && rivals.len() < MAX_RIVALS).then_some(rival.id));
            }
        }
        if rivals.is_empty() {
            return self.rivals_by_id(id, row, removed);
        }
        (rivals, contested)
    }

    /// Text shows only the id of an untouched resource. Many ids are the target's name and the member's, joined.
    fn rivals_by_id(
        &self,
        id: InstanceId,
        row: &'static ClaimRow,
        removed: &[Member],
    ) -> (Vec<InstanceId>, Vec<Member>) {
        let targets: Vec<Value> = names::handle_tuples(self.model, id, &row.target).into_iter().flatten().collect();
        let ([target], true) = (targets.as_slice(), is_text(self.model)) else { return Default::default() };
        let mut found = Vec::new();
        for member in removed.iter().filter(|member| member.values().count() == 1) {
            let Some((target, name)) = target.as_str().zip(member.values().next().and_then(Value::as_str)) else {
                continue;
            };
            let spellings =
                ["/", ":", "_"].map(|joint| [format!("{target}{joint}{name}"), format!("{name}{joint}{target}")]);
            let holders = spellings.iter().flatten().flat_map(|text| self.ownership().with_id(self.model, text));
            let is_rival = |rival: &InstanceId| {
                catalog::claims_of(self.model[*rival].resource_type()).any(|other| other.set == row.set)
            };
            found.extend(holders.copied().filter(is_rival).map(|rival| (rival, member.clone())));
        }
        found.into_iter().take(MAX_RIVALS).unzip()
    }

    /// Of the removed members, those that came from outside the state, and whether that is certain.
    fn added_outside(
        &self,
        id: InstanceId,
        row: &'static ClaimRow,
        mut removed: Vec<Member>,
    ) -> Option<(Vec<Member>, bool)> {
        let (model, instance) = (self.model, &self.model[id]);
        // Tags and other plain arguments that were changed by hand are ordinary drift.
        if row.on_itself && row.when != When::Set {
            return None;
        }
        removed.retain(|member| !self.ownership().is_leaving(model, row, member));
        if let Some(Drift::Changed { saved }) = &instance.planned.as_ref()?.drift {
            let new: FxHashSet<Member> = difference(model, id, row, instance.before(), saved).into_iter().collect();
            removed.retain(|member| new.contains(member));
            return Some((removed, true));
        }
        // Text hides drift. A list on the resource itself is edited far more often than it is fought over.
        let is_managed_here = |member: &Member| {
            member.values().filter_map(Value::as_str).any(|name| !self.ownership().with_id(model, name).is_empty())
        };
        let is_only_removal = difference(model, id, row, instance.after(), instance.before()).is_empty();
        removed.retain(|member| !is_managed_here(member));
        (is_text(model) && !row.on_itself && is_only_removal).then_some((removed, false))
    }

    /// A member comes back that an owner removed in the last apply.
    fn comeback(&self, id: InstanceId, row: &'static ClaimRow) -> Option<Contest> {
        let (model, instance) = (self.model, &self.model[id]);
        let was_there = instance.planned.as_ref()?.drift.is_some() || (is_text(model) && !instance.before().is_null());
        if !was_there {
            return None;
        }
        let added = difference(model, id, row, instance.after(), instance.before());
        let old_targets = keys::tuples(&row.target, instance.resource_type(), instance.before());
        self.claims(id, row).find_map(|(own, group)| {
            let is_new_target = !row.on_itself && row.mode == Mode::Additive && !old_targets.contains(&own.target.name);
            let returning = if instance.before().is_null() || is_new_target { own.members.all() } else { &added };
            let owners = group.iter().filter(|other| other.id != id && other.row.mode == Mode::Exclusive);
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
    fn overwrite(&self, id: InstanceId, row: &'static ClaimRow) -> Option<Contest> {
        let model = self.model;
        let (own, group) = self.claims(id, row).next()?;
        let disagrees = |rival: &&Claim| rival.id != id && rival.is_certain && judge_slot(own, rival) != Verdict::Agree;
        let rivals: Vec<&Claim> = group.iter().filter(disagrees).take(MAX_RIVALS).collect();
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
        let party = |claim: &Claim| Party::instance(model, claim.id, claim.argument(), owner_label(claim.row));
        let parties = [own].into_iter().chain(rivals.iter().copied()).map(party).collect();
        let next_step = wording::one_writer(row, first.row);
        Some(Contest { because, next_step, parties, members: Vec::new(), is_outside: false, is_certain: true })
    }
}

fn comeback_contest(model: &Model, own: &Claim, owner: &Claim, members: Vec<Member>) -> Contest {
    let because = format!(
        "{} owns all {} and does not list {}, so it removed that in an earlier apply and will again in the next.",
        wording::subject(owner.row, &owner.address),
        wording::set_name(owner.row),
        describe(&members).unwrap_or_else(|| "this one".into()),
    );
    let parties = vec![
        Party::instance(model, owner.id, owner.argument(), owner_label(owner.row)),
        Party::instance(model, own.id, None, adds_label(&members)),
    ];
    Contest {
        because,
        next_step: wording::one_owner(owner.row, owner.address.resource_type()),
        parties,
        members,
        is_outside: false,
        is_certain: true,
    }
}

fn is_text(model: &Model) -> bool {
    model.plan.as_ref().is_some_and(|plan| plan.format != PlanFormat::Json)
}

/// The members that a planned object holds.
pub(super) fn members_in(model: &Model, id: InstanceId, row: &ClaimRow, object: &Value) -> Vec<Member> {
    let kind = model[id].resource_type();
    let tuples = if row.member.parts.is_empty() { Vec::new() } else { keys::tuples(&row.member, kind, object) };
    tuples.into_iter().map(|tuple| Member::new(model, kind, row, tuple)).collect()
}

/// The members that the first object holds and the second provably lacks. What text hides is in both.
fn difference(model: &Model, id: InstanceId, row: &ClaimRow, one: &Value, other: &Value) -> Vec<Member> {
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
