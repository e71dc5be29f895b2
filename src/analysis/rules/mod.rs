//! The rules. Each is one file and one line here, and decides for itself what it can say without a plan or a config.

mod deferred_read;
mod exclusive_owner;
mod fragile_index;
mod lost_with_parent;
mod merging;
mod missing_dependency;
mod missing_move;
mod never_converges;
mod self_cancelling;
#[cfg(test)]
mod testing;
pub mod two_owners;
mod unknown_action;
mod unknown_keys;
pub mod unordered_destroy;
pub mod volatile_value;

use super::{Analysis, Finding, RuleId};

type Rule = fn(&Analysis) -> Vec<Finding>;

#[rustfmt::skip]
pub const RULES: &[(RuleId, Rule)] = &[
    (RuleId::TwoOwners, two_owners::check),
    (RuleId::ExclusiveOwner, exclusive_owner::check),
    (RuleId::DeferredRead, deferred_read::check),
    (RuleId::VolatileValue, volatile_value::check),
    (RuleId::UnknownKeys, unknown_keys::check),
    (RuleId::FragileIndex, fragile_index::check),
    (RuleId::NeverConverges, never_converges::check),
    (RuleId::MissingDependency, missing_dependency::check),
    (RuleId::UnknownAction, unknown_action::check),
    (RuleId::MissingMove, missing_move::check),
    (RuleId::LostWithParent, lost_with_parent::check),
    (RuleId::SelfCancelling, self_cancelling::check),
    (RuleId::UnorderedDestroy, unordered_destroy::check),
];
