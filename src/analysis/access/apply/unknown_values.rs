//! Casts doubt on a loss that a new grant with an unknown part may make up for.
//!
//! When an attachment is replaced with `policy_arn = "arn:..." -> (known after apply)`, the table has one lost grant
//! and one new grant. They are the same grant if the ARN turns out as it was, so the role only *may* lose the policy.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::analysis::access::entity::Entity;
use crate::analysis::access::grant::Privilege;
use crate::analysis::access::grant_table::{Caveat, GrantTable};
use crate::analysis::access::side::Side;
use crate::analysis::names;
use crate::model::{Action, InstanceId, Model};
use crate::value::{Sameness, Value};

/// A lost grant is compared with this many new grants that fit its known parts. Among more, one is taken to match.
const MAX_COMPARED: usize = 32;

/// First indexes the new grants that have an unknown part, and then marks each lost grant that one of them may turn out
/// to be.
pub fn doubt_losses(table: &mut GrantTable, model: &Model) {
    let mut new_grants = PartlyUnknownGrants::default();
    table.update_each(|entity, privilege, state| {
        if state.exists(Side::Before) || !state.exists(Side::After) {
            return;
        }
        let parts = GrantParts::new(entity, privilege);
        if !parts.has_unknown() || parts.names_new_object(model, state.written_by) {
            return;
        }
        // If a replacement writes the old grant again, the gain is as doubtful as the loss.
        if state.written_by.is_some_and(|writer| model[writer].action().is_replace()) {
            state.caveat.get_or_insert(Caveat::UnknownValueMayMatch);
        }
        new_grants.insert(privilege.kind, parts);
    });
    if new_grants.by_known_parts.is_empty() {
        return;
    }

    table.update_each(|entity, privilege, state| {
        let is_plain_loss = !state.exists(Side::After) && state.caveat.is_none();
        if is_plain_loss && new_grants.may_include(privilege.kind, &GrantParts::new(entity, privilege)) {
            state.caveat = Some(Caveat::UnknownValueMayMatch);
        }
    });
}

/// The values of a grant that can be unknown: who has it, its name, what it is on, and its condition.
struct GrantParts([Value; 4]);

/// Says for each of the [`GrantParts`] whether it is unknown.
type UnknownMask = [bool; 4];

impl GrantParts {
    fn new(entity: &Entity, privilege: &Privilege) -> GrantParts {
        GrantParts([
            entity.name.meaning.clone(),
            privilege.name.meaning.clone(),
            privilege.scope.on.meaning.clone(),
            privilege.scope.condition.clone(),
        ])
    }

    fn has_unknown(&self) -> bool {
        self.0.iter().any(Value::is_unknown)
    }

    /// Whether a part is the id of the resource that writes the grant, as for an access key, or an attribute of another
    /// resource that the plan creates. No old grant can have had that value.
    fn names_new_object(&self, model: &Model, writer: Option<InstanceId>) -> bool {
        self.0.iter().filter_map(names::reference).any(|(address, attribute)| {
            let Some(id) = model.find(address.as_str()) else { return false };
            if Some(id) == writer { attribute == "id" } else { model[id].action() == Action::Create }
        })
    }

    /// Whether no part of this new grant is proved to differ from the lost one. A part that the lost grant lacks, such
    /// as a condition, is not compared.
    fn may_turn_out_as(&self, lost: &GrantParts) -> bool {
        self.0.iter().zip(&lost.0).all(|(new, old)| old.is_null() || new.compare(old) != Sameness::Different)
    }
}

/// New grants with unknown parts, indexed by their known parts so that a lost grant is not compared with all of them.
#[derive(Default)]
struct PartlyUnknownGrants {
    masks: BTreeSet<UnknownMask>,
    by_known_parts: FxHashMap<KnownParts, Vec<GrantParts>>,
}

#[derive(PartialEq, Eq, Hash)]
struct KnownParts {
    privilege_kind: &'static str,
    mask: UnknownMask,
    /// The parts that the mask does not mark as unknown.
    values: Vec<Value>,
}

impl KnownParts {
    fn new(privilege_kind: &'static str, parts: &GrantParts, mask: UnknownMask) -> KnownParts {
        let known = parts.0.iter().zip(mask).filter(|(_, is_unknown)| !is_unknown);
        KnownParts { privilege_kind, mask, values: known.map(|(part, _)| part.clone()).collect() }
    }
}

impl PartlyUnknownGrants {
    fn insert(&mut self, privilege_kind: &'static str, parts: GrantParts) {
        let mask = parts.0.each_ref().map(Value::is_unknown);
        self.masks.insert(mask);
        self.by_known_parts.entry(KnownParts::new(privilege_kind, &parts, mask)).or_default().push(parts);
    }

    /// Whether one of the new grants may turn out to be the lost one. It is looked up once for each combination of
    /// unknown parts that occurs, by the parts that remain.
    fn may_include(&self, privilege_kind: &'static str, lost: &GrantParts) -> bool {
        self.masks.iter().any(|&mask| {
            let Some(candidates) = self.by_known_parts.get(&KnownParts::new(privilege_kind, lost, mask)) else {
                return false;
            };
            candidates.len() > MAX_COMPARED || candidates.iter().any(|new| new.may_turn_out_as(lost))
        })
    }
}
