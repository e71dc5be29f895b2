//! The fixers. Each is one file and one line here. The first that has something to say about a finding wins.
//!
//! A fixer gives `None` where the config already holds its fix, since a plan's finding outlives the edit.

mod deferred_read;
mod fragile_index;
mod keyed;
mod members;
mod missing_dependency;
mod never_converges;
#[cfg(test)]
mod tests;
mod unknown_keys;
mod volatile_value;

use super::{Context, Fix};
use crate::analysis::{Finding, RuleId};

type Fixer = fn(Context, &Finding) -> Option<Fix>;

#[rustfmt::skip]
pub const FIXERS: &[(RuleId, Fixer)] = &[
    (RuleId::DeferredRead, deferred_read::fix),
    (RuleId::VolatileValue, volatile_value::fix),
    (RuleId::NeverConverges, never_converges::fix),
    (RuleId::UnknownKeys, unknown_keys::fix),
    (RuleId::FragileIndex, fragile_index::fix),
    (RuleId::MissingDependency, missing_dependency::fix),
];
