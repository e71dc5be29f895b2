//! Where a permission meets the statements that have the other effect: which part of an `Allow` some `Deny` takes away,
//! or which part of a `Deny` is allowed at all.

use std::collections::BTreeSet;

use super::dimension::PerDimension;
use super::permission::Permission;
use super::policy_set::PolicySet;
use super::proof::Proof;

/// A permission that would fall into more parts than this is returned whole.
const MAX_PARTS: usize = 1024;

/// Whether one `Deny` is certain to take all of an allowed permission away.
pub fn is_denied(permission: &Permission, policies: &[&PolicySet]) -> bool {
    if permission.denies {
        return false;
    }
    let mut statements = policies.iter().flat_map(|set| set.candidates(permission).statements);
    statements.any(|statement| statement.denies && statement.covers(permission, None) == Proof::Yes)
}

/// What the statements with the other effect have in common with a permission.
pub struct Opposed {
    /// Each keeps the permission's own effect.
    pub parts: Vec<Permission>,
    /// False if a statement that cannot be seen may have more in common with it.
    pub is_complete: bool,
}

pub fn opposed(permission: &Permission, policies: &[&PolicySet]) -> Opposed {
    let mut parts = BTreeSet::new();
    let mut is_complete = true;
    for set in policies {
        let candidates = set.candidates(permission);
        is_complete &= candidates.is_complete;
        for statement in candidates.statements.into_iter().filter(|statement| statement.denies != permission.denies) {
            let common = PerDimension::from_fn(|dimension| {
                statement.lists[dimension].intersection(&permission.ranges[dimension])
            });
            if common.count_combinations() == 0 {
                continue;
            }
            let Some(conditions) = permission.conditions.and(&statement.conditions) else { continue };
            if common.count_combinations().saturating_add(parts.len()) > MAX_PARTS {
                return Opposed { parts: vec![permission.clone()], is_complete };
            }
            is_complete &= statement.partial.is_none() && statement.applies == Proof::Yes;
            for ranges in common.combinations() {
                parts.insert(Permission { ranges, conditions: conditions.clone(), ..permission.clone() });
            }
        }
    }
    // Beside the whole permission, its smaller parts add nothing.
    if parts.contains(permission) {
        return Opposed { parts: vec![permission.clone()], is_complete };
    }
    Opposed { parts: parts.into_iter().collect(), is_complete }
}
