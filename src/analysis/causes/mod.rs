//! Why each change happens.

use serde::Serialize;

/// In order of precedence: the first that applies wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Requested,
    TwoOwners,
    Readdressed,
    Imported,
    Equivalent,
    Volatile,
    Drift,
    Deferred,
    Cascade,
    Lookup,
    Edited,
    Unexplained,
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
