//! The fixers. Each is one file and one arm of [`fix_finding`].
//!
//! A plan's finding outlives the edit, so a fixer gives [`Fix::already_made`] where the config holds its fix.

mod count_shift;
mod deferred_read;
#[cfg(test)]
mod equivalence_tests;
mod expressions;
mod fragile_index;
pub mod kept_value;
mod keyed;
mod listed;
mod lost_with_parent;
mod missing_dependency;
mod missing_move;
mod moved_argument;
mod never_converges;
pub mod origins;
mod ownership;
#[cfg(test)]
mod plan_tests;
mod self_cancelling;
#[cfg(test)]
mod tests;
mod unknown_keys;
mod volatile_value;

pub use ownership::one_for_each_owner;

use super::{Context, Fix};
use crate::analysis::Finding;
use crate::analysis::rules::Problem;

/// Asks the fixer of the finding's rule. `None` means that it has no rewrite for this finding.
pub fn fix_finding(cx: Context, finding: &Finding) -> Option<Fix> {
    match &finding.problem {
        Problem::TwoOwners(_) => ownership::fix(cx, finding),
        Problem::ExclusiveOwner(_) => ownership::fix(cx, finding),

        Problem::DeferredRead(_) => deferred_read::fix(cx, finding),
        Problem::VolatileValue(_) => volatile_value::fix(cx, finding),
        Problem::NeverConverges(_) => kept_value::fix(cx, finding).or_else(|| never_converges::fix(cx, finding)),
        Problem::UnknownKeys(_) => unknown_keys::fix(cx, finding),
        Problem::FragileIndex(_) => fragile_index::fix(cx, finding),
        Problem::MissingDependency(_) => missing_dependency::fix(cx, finding),
        Problem::MissingMove(_) => missing_move::fix(cx, finding),
        Problem::LostWithParent(_) => lost_with_parent::fix(cx, finding),
        Problem::SelfCancelling(_) => self_cancelling::fix(cx, finding),
        Problem::UnknownAction(_) | Problem::UnorderedDestroy(_) | Problem::SyntaxError => None,
    }
}
