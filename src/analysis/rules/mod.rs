//! The rules. Each is one file and one line here, and decides for itself what it can say without a plan or a config.

pub mod deferred_read;
pub mod exclusive_owner;
pub mod fragile_index;
mod id;
pub mod lost_with_parent;
mod merging;
pub mod missing_dependency;
pub mod missing_move;
pub mod never_converges;
pub mod self_cancelling;
#[cfg(test)]
mod testing;
pub mod two_owners;
pub mod unknown_action;
pub mod unknown_keys;
pub mod unordered_destroy;
pub mod volatile_value;

pub use id::{RuleId, Severity};

use super::{Analysis, Annotation};
use crate::model::{InstanceId, Model};

type Rule = fn(&Analysis) -> Vec<Finding>;

#[rustfmt::skip]
pub const RULES: &[(RuleId, Rule)] = &[
    (RuleId::TwoOwners, two_owners::check),
    (RuleId::ExclusiveOwner, exclusive_owner::check),
    (RuleId::DeferredRead, deferred_read::check),
    (RuleId::VolatileValue, volatile_value::check),
    (RuleId::UnknownKeys, unknown_keys::check),
    (RuleId::FragileIndex, fragile_index::check),
    (RuleId::NeverConverges, never_converges::check),
    (RuleId::MissingDependency, missing_dependency::check),
    (RuleId::UnknownAction, unknown_action::check),
    (RuleId::MissingMove, missing_move::check),
    (RuleId::LostWithParent, lost_with_parent::check),
    (RuleId::SelfCancelling, self_cancelling::check),
    (RuleId::UnorderedDestroy, unordered_destroy::check),
];

/// What a rule found. Its message is made from these fields, and its fixer takes them.
#[derive(Clone, Debug)]
pub enum Problem {
    TwoOwners(two_owners::TwoOwners),
    ExclusiveOwner(exclusive_owner::ExclusiveOwner),
    DeferredRead(deferred_read::DeferredRead),
    VolatileValue(volatile_value::VolatileValue),
    NeverConverges(never_converges::NeverConverges),
    UnknownKeys(unknown_keys::UnknownKeys),
    FragileIndex(fragile_index::FragileIndex),
    MissingDependency(missing_dependency::MissingDependency),
    UnknownAction(unknown_action::UnknownAction),
    MissingMove(missing_move::MissingMove),
    LostWithParent(lost_with_parent::LostWithParent),
    SelfCancelling(self_cancelling::SelfCancelling),
    UnorderedDestroy(unordered_destroy::UnorderedDestroy),
    SyntaxError,
}

impl Problem {
    pub fn rule(&self) -> RuleId {
        match self {
            Problem::TwoOwners(_) => RuleId::TwoOwners,
            Problem::ExclusiveOwner(_) => RuleId::ExclusiveOwner,
            Problem::DeferredRead(_) => RuleId::DeferredRead,
            Problem::VolatileValue(_) => RuleId::VolatileValue,
            Problem::NeverConverges(_) => RuleId::NeverConverges,
            Problem::UnknownKeys(_) => RuleId::UnknownKeys,
            Problem::FragileIndex(_) => RuleId::FragileIndex,
            Problem::MissingDependency(_) => RuleId::MissingDependency,
            Problem::UnknownAction(_) => RuleId::UnknownAction,
            Problem::MissingMove(_) => RuleId::MissingMove,
            Problem::LostWithParent(_) => RuleId::LostWithParent,
            Problem::SelfCancelling(_) => RuleId::SelfCancelling,
            Problem::UnorderedDestroy(_) => RuleId::UnorderedDestroy,
            Problem::SyntaxError => RuleId::SyntaxError,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub problem: Problem,
    pub severity: Severity,
    /// What will happen and when, in one or two sentences. Code stands in backticks.
    pub message: String,
    /// What to write instead, in a sentence.
    pub help: String,
    /// HCL that shows the rewrite.
    pub example: Option<String>,
    /// The places that the report shows, the one to edit first.
    pub annotations: Vec<Annotation>,
}

impl Finding {
    pub fn new(problem: Problem, severity: Severity, message: impl Into<String>, help: impl Into<String>) -> Finding {
        Finding {
            problem,
            severity,
            message: message.into(),
            help: help.into(),
            example: None,
            annotations: Vec::new(),
        }
    }

    pub fn rule(&self) -> RuleId {
        self.problem.rule()
    }

    /// The place to edit.
    pub fn primary(&self) -> Option<&Annotation> {
        self.annotations.first()
    }

    /// The place to edit and the one that it is at odds with. Together they tell a rule's findings apart.
    pub fn identifying_annotations(&self) -> impl Iterator<Item = &Annotation> {
        self.annotations.iter().take(2)
    }

    pub fn at(mut self, annotation: Annotation) -> Finding {
        self.annotations.push(annotation);
        self
    }

    /// Whether a plan's report should hold it: the plan changes one of its annotations, or failed.
    pub fn concerns_plan(&self, model: &Model) -> bool {
        let is_changed = |id: &InstanceId| model[*id].change().is_some();
        let changes = |annotation: &Annotation| match (annotation.instance, annotation.node) {
            (Some(id), _) => is_changed(&id),
            (None, Some(node)) => model.of_block(&model.graph[node].symbol).iter().any(is_changed),
            (None, None) => true,
        };
        !model.evidence().has_plan()
            || model.evidence().plan_has_failed()
            || self.annotations.is_empty()
            || self.annotations.iter().any(changes)
    }
}
