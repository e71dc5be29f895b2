//! Findings that the user has asked not to see.

mod comments;
mod settings;

use clap::ValueEnum;

pub use comments::Comments;
pub use settings::Settings;

use crate::analysis::RuleId;

/// The inner `None` is `all`.
fn rule_named(name: &str) -> Option<Option<RuleId>> {
    if name == "all" { Some(None) } else { RuleId::from_str(name, false).ok().map(Some) }
}
