//! Matches the grants that the apply removes with those that the config declares after it.
//!
//! The usual case is an attachment that is renamed without a `moved` block: the old address removes the grant that the
//! new one writes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Cancellation;
use super::certainty::{CertaintyCheck, GrantInInstance};
use super::removals::{self, Removal};
use crate::analysis::hazards::grant_identity::{ComparableRows, GrantIdentity, IndexKey, grants_of};
use crate::analysis::{Analysis, names, objects};
use crate::catalog::ClaimRow;
use crate::model::{Action, InstanceId, Model};

/// A declared grant is compared with at most this many removed ones, so that thousands of resources for one grant do
/// not take quadratic time.
const MAX_REMOVERS: usize = 64;

/// One cancellation for each remover and declarer that share a grant, apart from the pairs in `already_found`.
pub fn find(analysis: &Analysis, already_found: &[Cancellation]) -> Vec<Cancellation> {
    let model = analysis.model;
    let mut comparable_rows = ComparableRows::default();
    let removals = removals::find(analysis, &mut comparable_rows);
    if removals.is_empty() {
        return Vec::new();
    }
    let mut matcher = GrantMatcher::new(analysis, &removals, already_found);
    for (declarer, instance) in model.instances().filter(|(_, instance)| names::is_live(instance)) {
        let rows = comparable_rows.of(instance.resource_type());
        if !matcher.can_match(instance.resource_type(), rows) {
            continue;
        }
        for grant in &declared_grants(model, declarer, rows) {
            matcher.add_cancellations_of(GrantInInstance { instance: declarer, grant }, rows);
        }
    }
    matcher.cancellations
}

/// The grants that an instance declares after the apply.
fn declared_grants(model: &Model, id: InstanceId, rows: &[&'static ClaimRow]) -> Vec<GrantIdentity> {
    let instance = &model[id];
    let object =
        if instance.action().creates() { Some(objects::after(model, id)) } else { objects::staying(model, id) };
    let Some(object) = object else { return Vec::new() };
    let mut grants = grants_of(model, id, rows, &object);
    // Plan text shows nothing but the id of an unchanged resource.
    if grants.is_empty() && instance.action() == Action::NoOp {
        grants.extend(GrantIdentity::from_id(instance.resource_type(), &object));
    }
    grants
}

/// An index of the removed grants, and the cancellations that were found by looking declared grants up in it.
struct GrantMatcher<'a> {
    removed_grants: FxHashMap<IndexKey<'a>, Vec<GrantInInstance<'a>>>,
    /// The resource types of the removers.
    remover_types: FxHashSet<&'a str>,
    /// The names of the sets and slots that lose a grant.
    affected_sets: FxHashSet<&'a str>,
    certainty_check: CertaintyCheck<'a>,
    /// Each remover and declarer that already have a cancellation.
    reported_pairs: FxHashSet<(InstanceId, InstanceId)>,
    cancellations: Vec<Cancellation>,
}

impl<'a> GrantMatcher<'a> {
    fn new(analysis: &'a Analysis<'a>, removals: &'a [Removal], already_found: &[Cancellation]) -> GrantMatcher<'a> {
        let mut removed_grants: FxHashMap<IndexKey, Vec<GrantInInstance>> = FxHashMap::default();
        for removal in removals {
            for grant in &removal.grants {
                let removed = GrantInInstance { instance: removal.remover, grant };
                removed_grants.entry(grant.index_key()).or_default().push(removed);
            }
        }
        GrantMatcher {
            remover_types: removals.iter().map(|removal| analysis.model[removal.remover].resource_type()).collect(),
            affected_sets: removed_grants.keys().map(|(set, _)| *set).collect(),
            removed_grants,
            certainty_check: CertaintyCheck::new(analysis),
            reported_pairs: already_found.iter().map(|known| (known.remover, known.declarer)).collect(),
            cancellations: Vec::new(),
        }
    }

    /// Whether a resource of this type can declare a removed grant. Asking first saves decoding most objects.
    fn can_match(&self, resource_type: &str, rows: &[&'static ClaimRow]) -> bool {
        self.remover_types.contains(resource_type) || rows.iter().any(|row| self.affected_sets.contains(row.set))
    }

    fn add_cancellations_of(&mut self, declared: GrantInInstance, declarer_rows: &[&'static ClaimRow]) {
        let Some(candidates) = self.removed_grants.get(&declared.grant.index_key()) else { return };
        for &removed in candidates.iter().take(MAX_REMOVERS) {
            let pair = (removed.instance, declared.instance);
            if !removed.grant.is_same(declared.grant) || self.reported_pairs.contains(&pair) {
                continue;
            }
            let Some(certainty) = self.certainty_check.certainty(removed, declared, declarer_rows) else { continue };
            self.reported_pairs.insert(pair);
            self.cancellations.push(Cancellation {
                remover: removed.instance,
                declarer: declared.instance,
                certainty,
                argument: declared.grant.argument,
                grant: removed.grant.name_parts(),
            });
        }
    }
}
