//! The rules. Each is one file and one line here, and decides for itself what it can say without a plan or a config.

mod deferred_read;

use super::{Analysis, Finding};

#[rustfmt::skip]
pub const RULES: &[fn(&Analysis) -> Vec<Finding>] = &[
    deferred_read::check,
];
