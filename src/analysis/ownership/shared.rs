//! Claims that outlive their model, to be held against those of other root modules.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::{Claim, Ownership, Target};
use crate::analysis::Annotation;
use crate::model::Model;

/// A claim on an object whose name means the same everywhere: a bucket, an id, an ARN with its account, a project.
#[derive(Debug)]
pub struct SharedClaim {
    pub claim: Claim,
    pub annotation: Annotation,
    pub folder: PathBuf,
}

impl Ownership {
    pub fn shared(&self, model: &Model) -> Vec<SharedClaim> {
        let Some(config) = model.config.as_ref().filter(|_| !model.evidence().hides_callers()) else {
            return Vec::new();
        };
        // One root module's condition says nothing about another's, so only claims that always hold can be compared.
        let claims = self.claims().filter(|c| c.target.is_global() && c.guard.is_always() && c.is_certain);
        let share = |claim: &Claim| SharedClaim {
            claim: claim.without_terms(),
            annotation: Annotation {
                instance: None,
                node: None,
                ..Annotation::instance(model, claim.id, claim.argument(), "")
            },
            folder: config.root.clone(),
        };
        claims.map(share).collect()
    }
}

/// The targets that several root modules claim, each with its claims.
pub fn shared_groups(roots: Vec<Vec<SharedClaim>>) -> Vec<Vec<SharedClaim>> {
    let mut groups: Vec<Vec<SharedClaim>> = Vec::new();
    let mut by_target: FxHashMap<Target, usize> = FxHashMap::default();
    for (root, claims) in roots.into_iter().enumerate() {
        for mut shared in claims {
            shared.claim.root = root;
            let index = *by_target.entry(shared.claim.target.clone()).or_insert(groups.len());
            match groups.get_mut(index) {
                Some(group) => group.push(shared),
                None => groups.push(vec![shared]),
            }
        }
    }
    groups.retain(|group| group.first().map(|s| s.claim.root) != group.last().map(|s| s.claim.root));
    groups
}
