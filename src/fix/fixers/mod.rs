//! The fixers. Each is one file and one line here. The first that has something to say about a finding wins.
//!
//! A fixer gives `None` where the config already holds its fix, since a plan's finding outlives the edit.

use super::{Context, Fix};
use crate::analysis::{Finding, RuleId};

type Fixer = fn(Context, &Finding) -> Option<Fix>;

pub const FIXERS: &[(RuleId, Fixer)] = &[];
