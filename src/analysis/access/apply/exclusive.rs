//! What creating an exclusive or authoritative resource does to the grants that are there already.
//!
//! The plan shows a new `google_project_iam_binding` as a plain `+`, but it removes every member of the role that it
//! does not list. A new `aws_s3_bucket_policy` likewise replaces whatever policy the bucket has. The grants that the
//! plan shows elsewhere are removed here. If there may be others, the resource is marked as not analysed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::access::entity::Entity;
use crate::analysis::access::entity_index::EntityIndex;
use crate::analysis::access::grant::{Grant, GrantPattern};
use crate::analysis::access::grant_table::{Caveat, GrantTable};
use crate::analysis::access::namespace::Namespace;
use crate::analysis::access::not_analysed::{Reason, Risk};
use crate::analysis::access::resolved::ResolvedPlan;
use crate::analysis::access::side::Side;
use crate::analysis::access::source::GrantSource;
use crate::analysis::access::source::google::NewGoogleObjects;
use crate::catalog::grants::Exclusivity;
use crate::model::Drift;
use crate::value::Sameness;

/// Removes the grants that a new exclusive resource owns and does not list.
pub fn remove_unlisted(table: &mut GrantTable, plan: &ResolvedPlan, entities: &EntityIndex, sources: &[GrantSource]) {
    let new_owners: Vec<&GrantSource> = sources.iter().filter(|source| is_new_owner(plan, source)).collect();
    if new_owners.is_empty() {
        return;
    }
    let grants_by_pattern = index_by_pattern(table);
    let owners_and_copies = sources.iter().filter(|source| source.row.claim != Exclusivity::Listed);
    let fully_shown: FxHashSet<GrantPattern> =
        owners_and_copies.filter_map(|source| fully_shown_pattern(plan, source)).collect();
    let new_google_objects = NewGoogleObjects::new(plan.model());
    // Only the first owner of a pattern removes grants, so that thousands of owners do not make this quadratic.
    let mut handled = FxHashSet::default();

    for owner in new_owners {
        let Some(pattern) = owner.reader.owned_pattern(Side::After) else { continue };
        let account = Namespace::of_account(plan.analysis, owner.id);
        if handled.insert((pattern.clone(), account.clone())) {
            let owned_grants = grants_by_pattern.get(&pattern).into_iter().flatten();
            for grant in owned_grants.filter(|grant| !owner.grants.after.contains(grant)) {
                if let Some(caveat) = removal_caveat(&pattern, account.as_ref(), grant) {
                    table.remove(grant, owner.id, Some(caveat));
                }
            }
        }
        let knows_all_owned_grants = match &pattern.entity {
            Some(entity) => fully_shown.contains(&pattern) || entities.is_absent(entity, Side::Before),
            None => {
                let this_and_wider = GrantPattern::all_matching(None, &pattern.privilege);
                // A new object has no grants. An unknown name alone does not prove it new, since a lookup may give it.
                let is_on_new_object = new_google_objects.contains_object_of(plan.model(), owner.id)
                    || plan.parents.is_parent_new(owner.id, &[]);
                is_on_new_object || this_and_wider.iter().any(|pattern| fully_shown.contains(pattern))
            }
        };
        if !knows_all_owned_grants {
            table.mark_not_analysed(owner.id, Reason::RemovesUnseenGrants(Box::new(pattern)), Risk::Either);
        }
    }
}

fn is_new_owner(plan: &ResolvedPlan, source: &GrantSource) -> bool {
    matches!(source.row.claim, Exclusivity::Entity | Exclusivity::Grant | Exclusivity::Target)
        && plan.model()[source.id].action().creates()
}

/// Lists each grant of the table under every pattern that matches it.
fn index_by_pattern(table: &GrantTable) -> FxHashMap<GrantPattern, Vec<Grant>> {
    let mut by_pattern = FxHashMap::<_, Vec<_>>::default();
    for entity in table.entities() {
        for (privilege, _) in table.grants_of(entity) {
            for pattern in GrantPattern::all_matching(Some(entity), privilege) {
                let grant = Grant { entity: entity.clone(), privilege: privilege.clone() };
                by_pattern.entry(pattern).or_default().push(grant);
            }
        }
    }
    by_pattern
}

/// The pattern for which the source shows every grant that exists now, as the `managed_policy_arns` of a role in plan
/// JSON do for its attachments.
fn fully_shown_pattern(plan: &ResolvedPlan, source: &GrantSource) -> Option<GrantPattern> {
    if !plan.exists(source.id, Side::Before) || source.reader.hides_old_grants() {
        return None;
    }
    source.reader.owned_pattern(Side::Before)
}

/// How certain it is that an owner in `owner_account` removes a grant that it does not list. `None` if it does not.
///
/// A pattern without an entity can match grants in several accounts, since an AWS managed policy has the same ARN in
/// all of them. The owner acts only in its own.
fn removal_caveat(pattern: &GrantPattern, owner_account: Option<&Namespace>, grant: &Grant) -> Option<Caveat> {
    if pattern.entity.is_none()
        && let Some(owner_account) = owner_account
        && let Some(grant_account) = &grant.entity.namespace
    {
        return match owner_account.compare(grant_account) {
            Sameness::Same => Some(Caveat::Unlisted),
            Sameness::Unknown => Some(Caveat::UnlistedIfSameAccount),
            Sameness::Different => None,
        };
    }
    Some(Caveat::Unlisted)
}

/// Flags each new resource policy that may replace one which the plan does not show. An object has only one.
pub fn flag_overwritten_policies(
    table: &mut GrantTable,
    plan: &ResolvedPlan,
    entities: &EntityIndex,
    sources: &[GrantSource],
) {
    let new_policies: Vec<&GrantSource> = sources
        .iter()
        .filter(|source| source.row.claim == Exclusivity::Sole && plan.action(source.id).creates())
        .collect();
    if new_policies.is_empty() {
        return;
    }
    // A bucket shows its policy, or that it has none, in its own `policy` attribute.
    let copies = sources.iter().filter(|source| source.row.claim == Exclusivity::Copy);
    let showing_their_policy: FxHashSet<Entity> =
        copies.filter_map(|source| fully_shown_pattern(plan, source)?.entity).collect();

    for source in new_policies {
        let drift = plan.model()[source.id].planned.as_ref().and_then(|planned| planned.drift.as_ref());
        let refresh_found_no_policy = matches!(drift, Some(Drift::Deleted { .. }));
        for Grant { entity, privilege } in source.grants.after.iter() {
            let knows_old_policy = refresh_found_no_policy
                || showing_their_policy.contains(entity)
                || table.state(entity, privilege).is_some_and(|state| state.exists(Side::Before))
                || entities.is_absent(entity, Side::Before)
                || source.is_policy_on_new_object(plan);
            if !knows_old_policy {
                let resource = Box::new(entity.clone());
                let reason = Reason::ReplacesUnseenPolicy { policy_kind: privilege.kind, resource };
                table.mark_not_analysed(source.id, reason, Risk::Either);
            }
        }
    }
}
