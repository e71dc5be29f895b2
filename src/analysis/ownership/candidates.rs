//! Picks the instances and catalog rows whose claims are worth reading.
//!
//! Nearly every resource could claim something, if only its tags, and reading a claim decodes planned values. But the
//! tags of an `aws_subnet` can be in a conflict only if the model also has a type such as `aws_ec2_tag`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::condition;
use crate::analysis::names;
use crate::catalog::{self, ClaimRow, Mode};
use crate::model::{InstanceId, Model};

/// An instance, and a catalog row through which it may make a claim.
pub struct Candidate {
    pub id: InstanceId,
    pub row: &'static ClaimRow,
}

/// The rows that are worth evaluating for each instance, chosen without reading a planned value.
pub fn find(model: &Model) -> Vec<Candidate> {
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
