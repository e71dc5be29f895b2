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

use super::{Analysis, Finding};

#[rustfmt::skip]
pub const RULES: &[fn(&Analysis) -> Vec<Finding>] = &[
    two_owners::check,
    exclusive_owner::check,
    deferred_read::check,
    volatile_value::check,
    unknown_keys::check,
    fragile_index::check,
    never_converges::check,
    missing_dependency::check,
    unknown_action::check,
    missing_move::check,
    lost_with_parent::check,
    self_cancelling::check,
    unordered_destroy::check,
];
