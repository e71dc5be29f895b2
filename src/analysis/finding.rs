//! What a rule reports.

use serde::Serialize;

use crate::model::{InstanceId, Model, NodeId};
use crate::source::Span;
use crate::value::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum RuleId {
    TwoOwners,
    ExclusiveOwner,
    DeferredRead,
    VolatileValue,
    NeverConverges,
    UnknownKeys,
    FragileIndex,
    MissingDependency,
    UnknownAction,
    MissingMove,
    LostWithParent,
    SelfCancelling,
    UnorderedDestroy,
    SyntaxError,
}

impl RuleId {
    /// Whether `fix` needs the plan to fix this rule's findings, or does it better then.
    pub fn is_fixed_with_plan(self) -> bool {
        matches!(self, RuleId::MissingMove | RuleId::LostWithParent | RuleId::SelfCancelling | RuleId::FragileIndex)
    }
}

impl std::fmt::Display for RuleId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Fragile.
    Note,
    /// Will recur, fail or revoke under a condition that the message names.
    Warning,
    /// Will recur, fail or revoke.
    Error,
}

impl std::fmt::Display for Severity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: RuleId,
    pub severity: Severity,
    /// What will happen and when, in one or two sentences. Code stands in backticks.
    pub message: String,
    /// What to write instead, in a sentence.
    pub help: String,
    /// HCL that shows the rewrite.
    pub example: Option<String>,
    /// Every annotation, the one to edit first.
    pub annotations: Vec<Annotation>,
}

impl Finding {
    pub fn new(rule: RuleId, severity: Severity, message: impl Into<String>, help: impl Into<String>) -> Finding {
        Finding { rule, severity, message: message.into(), help: help.into(), example: None, annotations: Vec::new() }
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

/// A place that plays a part in a finding or a cause.
#[derive(Clone, Debug, Default)]
pub struct Annotation {
    /// An instance's address, or a symbol such as `module.x` or `local.x`.
    pub address: Text,
    pub instance: Option<InstanceId>,
    pub node: Option<NodeId>,
    pub argument: Option<Text>,
    pub span: Option<Span>,
    /// Its part, in a few words: "removes what it does not list".
    pub label: String,
}

impl Annotation {
    pub fn instance(model: &Model, id: InstanceId, argument: Option<&str>, label: impl Into<String>) -> Annotation {
        let annotation = match model.node_id(id) {
            Some(node) => Annotation::node(model, node, argument, label),
            None => Annotation { argument: argument.map(Text::from), label: label.into(), ..Annotation::default() },
        };
        Annotation { address: model[id].address.as_str().into(), instance: Some(id), ..annotation }
    }

    pub fn node(model: &Model, id: NodeId, argument: Option<&str>, label: impl Into<String>) -> Annotation {
        let node = &model.graph[id];
        Annotation {
            address: node.symbol.clone(),
            instance: None,
            node: Some(id),
            argument: argument.map(Text::from),
            span: argument.map_or(node.span, |argument| node.span_of(argument)),
            label: label.into(),
        }
    }

    /// Points at some text within its place, which may be a long block or document, if the text is there.
    pub fn narrowed(self, model: &Model, text: &str) -> Annotation {
        let found = self.span.and_then(|span| {
            let start = span.start + model.config.as_ref()?.text(span)?.find(text)? as u32;
            Some(Span { start, end: start + text.len() as u32, ..span })
        });
        self.with_span(found)
    }

    /// Points at a narrower place, if there is one.
    pub fn with_span(self, span: Option<Span>) -> Annotation {
        Annotation { span: span.or(self.span), ..self }
    }
}
