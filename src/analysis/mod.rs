//! Facts about a model, and the causes and rules that rest on them.

mod causes;
mod finding;
mod rules;

pub use causes::Cause;
pub use finding::{Finding, Party, RuleId, Severity};

use crate::model::Model;

/// One model with the facts that several rules and causes share. Each fact is worked out on first use.
pub struct Analysis<'a> {
    pub model: &'a Model,
}

impl<'a> Analysis<'a> {
    pub fn new(model: &'a Model) -> Analysis<'a> {
        Analysis { model }
    }

    pub fn findings(&self) -> Vec<Finding> {
        rules::RULES.iter().flat_map(|rule| rule(self)).collect()
    }
}
