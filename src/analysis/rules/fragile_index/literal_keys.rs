//! Reports references such as `aws_subnet.app["a"].id`, which fail whenever the instance with that key is missing.

use super::FragileIndex;
use super::references::{annotate_references, example_for_reference, is_resource_with};
use crate::analysis::{Finding, Problem, Severity, words};
use crate::model::{Model, NodeId, Reference};

/// The references in one argument that name instances by literal keys.
#[derive(Clone, Debug)]
pub struct LiteralKeys {
    /// The block or the local that holds the references.
    pub node: NodeId,
    /// Not empty.
    pub references: Vec<Reference>,
    pub status: InstanceStatus,
}

/// What the input shows of the instance that the first reference names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstanceStatus {
    /// No plan has failed yet.
    MayGoMissing,
    /// The plan failed although the config declares the instance, so the run took its instances from the state.
    NotInState,
    /// The plan failed, and the config does not declare the instance for every input.
    NotDeclared,
}

impl InstanceStatus {
    /// If the config has the instance whatever its variables are, the failed run cannot have taken its instances from
    /// the config.
    pub fn in_failed_plan(model: &Model, reference: &Reference) -> InstanceStatus {
        let is_declared = model.of_block(&model.graph[reference.target].symbol).iter().any(|&id| {
            let instance = &model[id];
            *instance.address.key() == reference.key && instance.guard.is_always() && instance.declared.is_some()
        });
        if is_declared { InstanceStatus::NotInState } else { InstanceStatus::NotDeclared }
    }
}

impl LiteralKeys {
    pub fn into_finding(self, model: &Model) -> Finding {
        Finding {
            severity: if self.has_failed() { Severity::Error } else { Severity::Note },
            message: self.message(model),
            help: self.help(model).to_owned(),
            example: self.references.first().map(|first| example_for_reference(model, first)),
            annotations: annotate_references(model, self.node, &self.references),
            problem: Problem::FragileIndex(FragileIndex::LiteralKeys(self)),
        }
    }

    fn has_failed(&self) -> bool {
        self.status != InstanceStatus::MayGoMissing
    }

    fn message(&self, model: &Model) -> String {
        match self.status {
            InstanceStatus::MayGoMissing => self.describe_risk(model),
            InstanceStatus::NotInState => self.describe_failure(
                model,
                "The config declares it, but this run took the instances from the state, where it is not. That happens \
                 on `plan -refresh-only`, and in Terraform 0.12 on a destroy once the instances are gone.",
            ),
            InstanceStatus::NotDeclared => {
                self.describe_failure(model, "With this run's variables, no such instance exists.")
            }
        }
    }

    fn describe_risk(&self, model: &Model) -> String {
        let mut targets: Vec<_> =
            self.references.iter().map(|reference| &model.graph[reference.target].symbol).collect();
        targets.dedup();
        format!(
            "`{}` names instances of {} by literal keys. The plan fails with \"Invalid index\" once a key leaves the \
             `for_each`, and on `plan -refresh-only` while the instance does not exist.",
            model.graph[self.node].symbol,
            words::list(targets)
        )
    }

    fn describe_failure(&self, model: &Model, explanation: &str) -> String {
        let Some(first) = self.references.first() else { return explanation.to_owned() };
        let symbol = &model.graph[self.node].symbol;
        let target = &model.graph[first.target].symbol;
        format!("`{symbol}` names the instance {} of `{target}`. {explanation}", first.key)
    }

    fn help(&self, model: &Model) -> &'static str {
        let has_count = self.references.first().is_some_and(|first| is_resource_with(model, first.target, "count"));
        if self.has_failed() && has_count {
            "Use `one()` or `try()`, which give null for a missing instance."
        } else {
            "Loop over the resource instead of naming its keys, or wrap the reference in `try()`."
        }
    }
}
