//! The fixers. Each is one file and one line here. The first that has something to say about a finding wins.
//!
//! A plan's finding outlives the edit, so a fixer gives [`Fix::already_made`] where the config holds its fix.

mod count_shift;
mod deferred_read;
#[cfg(test)]
mod equivalence_tests;
mod fragile_index;
pub mod kept_value;
mod keyed;
mod listed;
mod lost_with_parent;
mod members;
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
use crate::analysis::{Finding, RuleId};

type Fixer = fn(Context, &Finding) -> Option<Fix>;

#[rustfmt::skip]
pub const FIXERS: &[(RuleId, Fixer)] = &[
    (RuleId::TwoOwners, ownership::fix),
    (RuleId::ExclusiveOwner, ownership::fix),
    (RuleId::DeferredRead, deferred_read::fix),
    (RuleId::VolatileValue, volatile_value::fix),
    (RuleId::NeverConverges, kept_value::fix),
    (RuleId::NeverConverges, never_converges::fix),
    (RuleId::UnknownKeys, unknown_keys::fix),
    (RuleId::FragileIndex, fragile_index::fix),
    (RuleId::MissingDependency, missing_dependency::fix),
    (RuleId::MissingMove, missing_move::fix),
    (RuleId::LostWithParent, lost_with_parent::fix),
    (RuleId::SelfCancelling, self_cancelling::fix),
];
