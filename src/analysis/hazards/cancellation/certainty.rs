//! Decides whether a grant that one instance removes and another declares is missing after the apply.
//!
//! It is there only if the declarer writes it again, and does so after the removal.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::CancellationCertainty;
use crate::analysis::hazards::grant_identity::{GrantIdentity, grants_of};
use crate::analysis::order::{Operation, Order};
use crate::analysis::{Analysis, objects};
use crate::catalog::{self, ClaimRow, Trait};
use crate::model::{Action, InstanceId, Model};
use crate::value::Sameness;

/// A grant, with the instance that removes or declares it.
#[derive(Clone, Copy)]
pub struct GrantInInstance<'g> {
    pub instance: InstanceId,
    pub grant: &'g GrantIdentity,
}

/// Judges pairs of a removed and a declared grant, and keeps what several pairs need.
pub struct CertaintyCheck<'a> {
    analysis: &'a Analysis<'a>,
    /// The ids of the objects that are updated in place. Only plans that hide their dependencies need them.
    updated_ids: OnceCell<FxHashSet<&'a str>>,
}

impl<'a> CertaintyCheck<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> CertaintyCheck<'a> {
        CertaintyCheck { analysis, updated_ids: OnceCell::new() }
    }

    /// How sure it is that the declared grant is missing after the apply. Returns `None` if nothing shows that it is.
    pub fn certainty(
        &self,
        removed: GrantInInstance,
        declared: GrantInInstance,
        declarer_rows: &[&'static ClaimRow],
    ) -> Option<CancellationCertainty> {
        let certainty = self.certainty_in_one_location(removed.instance, declared, declarer_rows)?;
        let locations = &self.analysis.locations;
        match locations.before(removed.instance).resolves(removed.grant.target(), &locations.of(declared.instance)) {
            Sameness::Same => Some(certainty),
            Sameness::Unknown => Some(CancellationCertainty::IfSameLocation),
            Sameness::Different => None,
        }
    }

    /// The certainty if the remover and the declarer are in one account and region.
    fn certainty_in_one_location(
        &self,
        remover: InstanceId,
        declared: GrantInInstance,
        declarer_rows: &[&'static ClaimRow],
    ) -> Option<CancellationCertainty> {
        let model = self.analysis.model;
        let order = self.analysis.order();
        let action = model[declared.instance].action();
        // An unchanged declarer writes nothing, so nothing puts the grant back.
        if action == Action::NoOp {
            return Some(CancellationCertainty::Certain);
        }
        if action == Action::Update {
            // An update sends only what differs from the refreshed state, which still has the grant.
            if !changes_argument_of_grant(model, declared) {
                return Some(CancellationCertainty::Certain);
            }
            // The update changes other members of the list, so it is not proved to write this one again, whatever the
            // order is. `Race` stands for any loss that may or may not happen. A slot, such as a policy, is written whole.
            if !declared.grant.is_slot && had_grant_before(model, declared, declarer_rows) {
                return Some(CancellationCertainty::Race);
            }
        }
        self.certainty_by_order(order, remover, declared)
    }

    /// The certainty where the declarer writes the grant, so that the order of the two operations decides.
    fn certainty_by_order(
        &self,
        order: Order,
        remover: InstanceId,
        declared: GrantInInstance,
    ) -> Option<CancellationCertainty> {
        let model = self.analysis.model;
        let declarer = &model[declared.instance];
        let removal =
            if model[remover].action().destroys() { Operation::Destroy(remover) } else { Operation::Write(remover) };
        let write = Operation::Write(declared.instance);
        // The write comes last, and puts the grant back.
        if order.precedes(removal, write) {
            return None;
        }
        if order.precedes(write, removal) {
            // A create that is not idempotent is refused as a duplicate, and the apply stops before the removal.
            let write_succeeds =
                declarer.action() == Action::Update || catalog::has_trait(declarer.resource_type(), Trait::Idempotent);
            return if write_succeeds { Some(CancellationCertainty::Certain) } else { None };
        }
        // If both depend on a role that is updated, that update runs between the removal and the write. Where the input
        // does not show the dependencies, this cannot be ruled out.
        let are_dependencies_known = order.knows(remover) && order.knows(declared.instance);
        if !are_dependencies_known && self.names_an_updated_object(declared.grant) {
            return None;
        }
        Some(CancellationCertainty::Race)
    }

    /// Whether a part of the grant's name, such as its role, is the id of an object that the plan updates in place.
    fn names_an_updated_object(&self, grant: &GrantIdentity) -> bool {
        let updated_ids = self.updated_ids.get_or_init(|| updated_ids(self.analysis.model));
        grant.name_parts().iter().any(|part| updated_ids.contains(part.as_str()))
    }
}

fn changes_argument_of_grant(model: &Model, declared: GrantInInstance) -> bool {
    let declarer = &model[declared.instance];
    declared.grant.argument.is_some_and(|argument| declarer.before().get(argument) != declarer.after().get(argument))
}

fn had_grant_before(model: &Model, declared: GrantInInstance, rows: &[&'static ClaimRow]) -> bool {
    let grants_before = grants_of(model, declared.instance, rows, &objects::before(model, declared.instance));
    grants_before.iter().any(|grant| grant.is_same(declared.grant))
}

fn updated_ids(model: &Model) -> FxHashSet<&str> {
    let updated = model.changes().filter(|(_, instance, _)| instance.action() == Action::Update);
    updated.filter_map(|(_, instance, _)| instance.before().get("id").as_str()).collect()
}
