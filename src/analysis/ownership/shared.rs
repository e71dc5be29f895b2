//! Keeps claims after their model is gone, so that `check` can compare those of different root modules.
//!
//! Two root modules that each have an `aws_s3_bucket_policy` for `bucket = "logs"` overwrite each other's policy,
//! although nothing is wrong with either of them alone.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::Ownership;
use super::claim::Claim;
use super::target::Target;
use crate::analysis::Annotation;
use crate::model::Model;

/// A claim on an object whose name means the same everywhere: a bucket, an id, an ARN with its account, a project.
#[derive(Debug)]
pub struct SharedClaim {
    pub claim: Claim,
    /// Where the claim is written. It has no label, and no ids, which would mean nothing without the model.
    pub annotation: Annotation,
    /// The folder of the root module.
    pub folder: PathBuf,
}

impl Ownership {
    /// The claims of this root module that can be compared with those of another.
    pub fn shared(&self, model: &Model) -> Vec<SharedClaim> {
        let Some(config) = &model.config else { return Vec::new() };
        // A module that nobody calls is never applied by itself.
        if model.evidence().hides_callers() {
            return Vec::new();
        }
        let mut shared = Vec::new();
        for claim in self.claims() {
            // One root module's conditions say nothing about another's, so a claim must hold without any.
            if claim.target.is_global() && claim.guard.is_always() && claim.is_certain {
                shared.push(SharedClaim {
                    claim: claim.without_terms(),
                    annotation: Annotation { instance: None, node: None, ..claim.annotation(model, "") },
                    folder: config.root.clone(),
                });
            }
        }
        shared
    }
}

/// Takes the claims of each root module, and gives the claims on each target that more than one of them claims.
pub fn group_by_target(claims_by_root_module: Vec<Vec<SharedClaim>>) -> Vec<Vec<SharedClaim>> {
    let mut groups: Vec<Vec<SharedClaim>> = Vec::new();
    let mut positions: FxHashMap<Target, usize> = FxHashMap::default();
    for (root_module, claims) in claims_by_root_module.into_iter().enumerate() {
        for mut shared in claims {
            shared.claim.root_module = root_module;
            let position = *positions.entry(shared.claim.target.clone()).or_insert(groups.len());
            match groups.get_mut(position) {
                Some(group) => group.push(shared),
                None => groups.push(vec![shared]),
            }
        }
    }
    groups.retain(|group| spans_root_modules(group));
    groups
}

fn spans_root_modules(claims: &[SharedClaim]) -> bool {
    let [first, .., last] = claims else { return false };
    first.claim.root_module != last.claim.root_module
}
