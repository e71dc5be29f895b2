//! Why an owner removes members in a plan: a rival in this state adds them, someone outside did, or the user said so.

use rustc_hash::FxHashSet;

use super::claim::{claiming_attributes, filled_attributes};
use super::contest::{ConflictCause, MAX_RIVALS, OtherWriter, difference, is_text};
use super::fight::Verdict;
use super::member::{Member, Members, describe_members};
use super::wording::{Advice, adds_label, owner_label, set_name};
use crate::analysis::{Analysis, Annotation, keys, names};
use crate::catalog::{self, ClaimRow, Mode, When};
use crate::model::{Drift, InstanceId};
use crate::value::{Sameness, Value};

impl Analysis<'_> {
    pub(super) fn eviction(&self, id: InstanceId, row: &'static ClaimRow) -> Option<ConflictCause> {
        let (model, instance) = (self.model, &self.model[id]);
        // Most sets have no other claim on them and no sign of an outsider, and are not worth comparing.
        let has_rival_type =
            || catalog::rivals_of(row).any(|other| other.kind != row.kind && !model.of_type(other.kind).is_empty());
        let text_may_tell = is_text(model) && (!row.on_itself || row.member.parts.len() == 1 || has_rival_type());
        if !self.is_shared(id, row) && instance.planned.as_ref()?.drift.is_none() && !text_may_tell {
            return None;
        }
        let mut removed = difference(model, id, row, instance.before(), instance.after());
        if row.member.parts.is_empty() {
            let count = |object| row.attribute.map(|path| keys::values_at(object, path).len());
            let shrinks = row.attribute.is_none() || count(instance.before()) > count(instance.after());
            removed.extend(shrinks.then(Member::opaque));
        }
        if removed.is_empty() {
            return None;
        }
        let (rivals, contested) = self.rivals_adding(id, row, &removed);
        let (members, other) = if rivals.is_empty() {
            self.without_rival(id, row, removed)?
        } else {
            (contested, OtherWriter::InThisState)
        };
        let what = describe_members(&members).or_else(|| rivals.first().map(|_| "an entry".into()))?;

        let lists = filled_attributes(model, id, row);
        let advice = Advice { row, kind: instance.resource_type(), lists: &lists };
        let (rest, next_step) = match other {
            OtherWriter::InThisState => {
                let rival = &model[*rivals.first()?].address;
                (format!(", which `{rival}` adds. Each apply undoes the one before"), advice.one_owner())
            }
            OtherWriter::Outside => (", added outside this state since the last apply".into(), advice.share()),
            OtherWriter::LikelyOutside => (
                ", which this state does not manage. Plan JSON would tell if you took it off the list".into(),
                advice.share(),
            ),
            OtherWriter::Unclear => (
                ". Text alone cannot tell if you took that off the list or another resource adds it".into(),
                "Run whyplan in the config's folder, or give it plan JSON.".into(),
            ),
        };
        let subject = row.attribute.map_or_else(|| "It".into(), |attribute| format!("`{attribute}`"));
        let because = format!("{subject} owns all {}, so it removes {what}{rest}.", set_name(row));
        let argument = lists.first().copied().or(claiming_attributes(row).first().copied());
        let label = adds_label(members.iter().filter(|_| rivals.len() == 1));
        let mut annotations = vec![Annotation::instance(model, id, argument, owner_label(row))];
        annotations.extend(rivals.iter().map(|&rival| Annotation::instance(model, rival, None, label.clone())));
        Some(ConflictCause { because, next_step, annotations, members, other_writer: other })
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
            for rival in group.listing_any(removed).into_iter().filter(|rival| rival.id != id && rival.is_certain) {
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
                    && self.locations.of(id).same_namespace(&self.locations.of(*rival)) == Sameness::Same
            };
            found.extend(holders.copied().filter(is_rival).map(|rival| (rival, member.clone())));
        }
        found.into_iter().take(MAX_RIVALS).unzip()
    }

    /// The removed members that are not plainly the user's edit, and who else may be behind them.
    fn without_rival(
        &self,
        id: InstanceId,
        row: &'static ClaimRow,
        mut removed: Vec<Member>,
    ) -> Option<(Vec<Member>, OtherWriter)> {
        let (model, instance) = (self.model, &self.model[id]);
        // Tags and other plain arguments that were changed by hand are ordinary drift.
        if row.on_itself && row.when != When::Set {
            return None;
        }
        removed.retain(|member| !self.ownership().is_leaving(model, row, member));
        if let Some(Drift::Changed { saved }) = &instance.planned.as_ref()?.drift {
            let new: FxHashSet<Member> = difference(model, id, row, instance.before(), saved).into_iter().collect();
            removed.retain(|member| new.contains(member));
            return Some((removed, OtherWriter::Outside));
        }
        if !is_text(model) || !difference(model, id, row, instance.after(), instance.before()).is_empty() {
            return None;
        }
        let is_managed_here = |member: &Member| {
            member.values().filter_map(Value::as_str).any(|name| !self.ownership().with_id(model, name).is_empty())
        };
        let mut standalone =
            catalog::rivals_of(row).filter(|other| other.mode == Mode::Additive && other.attribute.is_none());
        let may_hide_rival =
            instance.declared.is_none() && standalone.any(|other| !model.of_type(other.kind).is_empty());
        let strangers: Vec<Member> = removed.iter().filter(|member| !is_managed_here(member)).cloned().collect();
        // A list on the resource itself is edited far more often than someone outside adds to it.
        if !row.on_itself && !strangers.is_empty() {
            return Some((strangers, OtherWriter::LikelyOutside));
        }
        may_hide_rival.then_some((removed, OtherWriter::Unclear))
    }
}
