//! Runs one rule on a small config, or on Terraform's output with or without one.

use crate::analysis::{Analysis, Finding, RuleId};
use crate::config::{Inputs, testing};
use crate::model::Model;
use crate::value::Secrets;

fn of_rule(rule: RuleId, model: &Model) -> Vec<Finding> {
    Analysis::new(model).findings().into_iter().filter(|finding| finding.rule() == rule).collect()
}

/// The findings of a rule in a config whose one file is `main`.
pub fn findings(rule: RuleId, main: &str) -> Vec<Finding> {
    of_rule(rule, &testing::model(main))
}

/// The findings of a rule in what Terraform printed, with the config if `main` is given.
pub fn explained(rule: RuleId, output: &str, main: Option<&str>) -> Vec<Finding> {
    let plan = crate::plan::read(output, &mut Secrets::default()).unwrap().remove(0);
    match main.map(|main| testing::evaluate(&[("main.tf", main)], &Inputs::default(), Some(&plan)).0.model) {
        Some(config) => of_rule(rule, &plan.with_config(config)),
        None => of_rule(rule, &plan),
    }
}
