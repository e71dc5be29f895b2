//! Picks the claims that are worth reading.
//!
//! Nearly every resource could claim something, if only its tags, and reading a claim decodes planned values. So the
//! claims are narrowed down by resource type first, and by target next, before any of their members are read.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::PendingClaim;
use super::condition;
use super::target::Target;
use crate::analysis::{Analysis, names};
use crate::catalog::{self, ClaimRow, Mode};
use crate::model::{InstanceId, Model};

/// An instance, and a catalog row through which it may make a claim.
struct Candidate {
    id: InstanceId,
    row: &'static ClaimRow,
}

/// The claims that may lead to a finding or a cause.
pub fn claims_that_may_matter(analysis: &Analysis) -> Vec<PendingClaim> {
    let model = analysis.model;
    let mut claims = read_targets(analysis, candidates(model));
    if !model.evidence().has_plan() {
        drop_isolated_claims(model, &mut claims);
    }
    claims
}

/// The claims on the sets with these names.
pub fn claims_on_sets(analysis: &Analysis, sets: &BTreeSet<&str>) -> Vec<PendingClaim> {
    let mut candidates = candidates(analysis.model);
    candidates.retain(|candidate| sets.contains(candidate.row.set));
    read_targets(analysis, candidates)
}

fn read_targets(analysis: &Analysis, candidates: Vec<Candidate>) -> Vec<PendingClaim> {
    candidates.into_iter().filter_map(|Candidate { id, row }| PendingClaim::new(analysis, id, row)).collect()
}

/// The rows that are worth evaluating for each instance, chosen without reading a planned value.
fn candidates(model: &Model) -> Vec<Candidate> {
    // Finding a type's rows means matching patterns, so it is done once for each type.
    let mut rows_by_type: FxHashMap<&str, Vec<&'static ClaimRow>> = FxHashMap::default();
    let mut candidates = Vec::new();
    for (id, instance) in model.instances().filter(|(_, instance)| names::is_live(instance)) {
        let resource_type = instance.resource_type();
        let rows = rows_by_type.entry(resource_type).or_insert_with(|| catalog::claims_of(resource_type).collect());
        for &row in rows.iter() {
            if condition::may_claim(model, id, row) {
                candidates.push(Candidate { id, row });
            }
        }
    }

    let sets_that_may_conflict = sets_that_may_conflict(&candidates);
    let has_plan = model.evidence().has_plan();
    candidates.retain(|Candidate { row, .. }| {
        // In a config a claim is cheap to read, and may meet one from another root module. That is not worth it for a
        // row such as the tags of `aws_*`, which fits nearly every resource.
        let fits_most_resources = row.on_itself && row.kind.contains('*');
        sets_that_may_conflict.contains(row.set) || (!has_plan && !fits_most_resources)
    });
    candidates
}

/// The names of the sets that have both things that a conflict needs: a claim that does more than add, and a claim on
/// another object than the claiming resource itself.
fn sets_that_may_conflict(candidates: &[Candidate]) -> FxHashSet<&'static str> {
    let mut owned = FxHashSet::default();
    let mut claimed_from_outside = FxHashSet::default();
    for Candidate { row, .. } in candidates {
        if row.mode != Mode::Additive {
            owned.insert(row.set);
        }
        if !row.on_itself {
            claimed_from_outside.insert(row.set);
        }
    }
    owned.intersection(&claimed_from_outside).copied().collect()
}

/// Drops the claims that are alone on a target which no other root module can name.
fn drop_isolated_claims(model: &Model, claims: &mut Vec<PendingClaim>) {
    let mut claim_counts: FxHashMap<&Target, usize> = FxHashMap::default();
    for target in claims.iter().flat_map(PendingClaim::targets) {
        *claim_counts.entry(target).or_default() += 1;
    }

    // A fix rewrites a whole block, so the claims of all its instances are kept if one is.
    let mut kept_blocks = FxHashSet::default();
    for claim in claims.iter() {
        // `exclusive-owner` reports a claim to all of another object's set even if it is the only one.
        let owns_set_of_another_object = claim.row.mode == Mode::Exclusive && !claim.row.on_itself;
        if owns_set_of_another_object
            || claim.targets().any(|target| target.is_global() || claim_counts.get(target) > Some(&1))
        {
            kept_blocks.insert(model.first_of_block(claim.id));
        }
    }
    claims.retain(|claim| kept_blocks.contains(&model.first_of_block(claim.id)));
}
