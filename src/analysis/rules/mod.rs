//! The rules. Each is one file and one line here, and decides for itself what it can say without a plan or a config.

mod deferred_read;
mod exclusive_owner;
mod merging;
pub mod missing_dependency;
pub mod never_converges;
pub mod two_owners;

use super::{Analysis, Finding};

#[rustfmt::skip]
pub const RULES: &[fn(&Analysis) -> Vec<Finding>] = &[
    two_owners::check,
    exclusive_owner::check,
    deferred_read::check,
    never_converges::check,
    missing_dependency::check,
];
