//! Takes needless alarm out of the results, since a new entity has nothing to lose and a deleted one nothing to gain.
//!
//! A new inline policy that is known after apply may have a Deny, so in general it may take access away. On a role that
//! the same plan creates it can only give access, and should not trip the `access-loss` gate.

use rustc_hash::FxHashSet;

use super::change::{AccessChange, SERVICE_PRINCIPAL};
use super::entity::Entity;
use super::entity_index::EntityIndex;
use super::grant_table::GrantTable;
use super::not_analysed::{NotAnalysed, Risk};
use super::resolved::ResolvedPlan;
use super::side::Side;
use super::source::{GrantSource, SourcesByInstance};
use crate::catalog::grants::{Exclusivity, Gives};
use crate::model::Action;

/// Narrows the risk of a created resource to a gain, and that of a deleted one to a loss, where it restricts nobody.
pub fn narrow_risks(
    not_analysed: &mut [NotAnalysed],
    plan: &ResolvedPlan,
    entities: &EntityIndex,
    table: &GrantTable,
    sources: &[GrantSource],
) {
    if not_analysed.is_empty() {
        return;
    }
    let sources_by_instance = SourcesByInstance::new(sources);
    let new_entities = without_those_in_use(table, new_entities(plan, entities, table, sources));
    let deleted_entities = without_those_in_use(table, absent_entities(entities, table, Side::After));

    for entry in not_analysed.iter_mut().filter(|entry| entry.risk == Risk::Either) {
        let own_sources = sources_by_instance.get(entry.through);
        // Without any row for it, `all` below would hold for no reason.
        if own_sources.is_empty() {
            continue;
        }
        match plan.action(entry.through) {
            Action::Create if own_sources.iter().all(|source| only_gives(source, Side::After, &new_entities)) => {
                entry.risk = Risk::Gain;
            }
            Action::Delete if own_sources.iter().all(|source| only_gives(source, Side::Before, &deleted_entities)) => {
                entry.risk = Risk::Loss;
            }
            _ => {}
        }
    }
}

/// Whether the source restricts no entity that exists on both sides of the apply. `side` is where the source exists,
/// and `one_sided_entities` exist only there too.
fn only_gives(source: &GrantSource, side: Side, one_sided_entities: &FxHashSet<&Entity>) -> bool {
    let removes_other_grants = !matches!(source.row.claim, Exclusivity::Listed | Exclusivity::Copy);
    let may_deny = source.row.gives.is_document() || source.row.gives == Gives::Boundary;
    if !removes_other_grants && !may_deny {
        return true;
    }
    let grants = &source.grants[side];
    // An exclusive resource that lists nothing still removes grants, from an entity that no grant names.
    if grants.is_empty() {
        return !removes_other_grants;
    }
    grants.iter().all(|grant| one_sided_entities.contains(&grant.entity))
}

fn new_entities<'t>(
    plan: &ResolvedPlan,
    entities: &EntityIndex,
    table: &'t GrantTable,
    sources: &'t [GrantSource],
) -> FxHashSet<&'t Entity> {
    let mut new_entities = absent_entities(entities, table, Side::Before);
    // The index does not know a new object of a type that the catalog lacks, or one whose name is known after apply.
    for source in sources.iter().filter(|source| source.is_policy_on_new_object(plan)) {
        new_entities.extend(source.grants.after.iter().map(|grant| &grant.entity));
    }
    new_entities
}

fn absent_entities<'t>(entities: &EntityIndex, table: &'t GrantTable, side: Side) -> FxHashSet<&'t Entity> {
    table.entities().filter(|entity| entities.is_absent(entity, side)).collect()
}

/// Takes out of the set each policy and group that an entity outside the set has, directly or not. A Deny in a new
/// policy does restrict the existing role that it is attached to.
fn without_those_in_use<'t>(table: &'t GrantTable, mut one_sided: FxHashSet<&'t Entity>) -> FxHashSet<&'t Entity> {
    let mut pending: Vec<&Entity> = table.entities().filter(|entity| !one_sided.contains(entity)).collect();
    while let Some(entity) = pending.pop() {
        for (privilege, _) in table.grants_of(entity) {
            if let Some(target) = privilege.target(entity)
                && let Some(in_use) = one_sided.take(&target)
            {
                pending.push(in_use);
            }
        }
    }
    one_sided
}

/// Drops the gain of an AWS service that may assume a new role, if the role has no policies and so can do nothing.
pub fn drop_trust_in_empty_roles(
    changes: &mut Vec<AccessChange>,
    plan: &ResolvedPlan,
    table: &GrantTable,
    sources: &[GrantSource],
) {
    let mut empty_roles = FxHashSet::default();
    for source in sources.iter().filter(|source| plan.action(source.id) == Action::Create) {
        let is_trust_policy = source.row.claim == Exclusivity::Listed
            && matches!(source.row.gives, Gives::ResourceDocument { is_required: true });
        // The one grant is the trust policy itself.
        if is_trust_policy && source.grants.after.iter().all(|grant| table.grants_of(&grant.entity).count() == 1) {
            empty_roles.insert(source.id);
        }
    }
    changes.retain(|change| {
        let is_gain_of_service = change.is_gain() && change.principal_kind == SERVICE_PRINCIPAL;
        !(is_gain_of_service && empty_roles.contains(&change.through))
    });
}
