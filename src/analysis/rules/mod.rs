//! The rules. Each is one file and one line here, and decides for itself what it can say without a plan or a config.

use super::{Analysis, Finding};

pub const RULES: &[fn(&Analysis) -> Vec<Finding>] = &[];
