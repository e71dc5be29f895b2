//! Reports an index that fails when the config is evaluated, such as `local.sizes["large"]` where the map has only
//! `small`. The message can then say what the collection holds.

use super::FragileIndex;
use super::references::{annotate_references, example_for_reference};
use crate::analysis::{Annotation, Finding, Problem, Severity, words};
use crate::model::{ConfigInfo, MissingKey, Model, NodeId, Reference};
use crate::source::Span;
use crate::value::{Key, Value};

#[derive(Clone, Debug)]
pub struct FailingIndex {
    /// The block or the local that holds the index.
    pub node: NodeId,
    /// From the start of the reference to the end of the index.
    span: Span,
    collection: Value,
    key: Value,
    /// Whether the input is a plan that failed at this index.
    has_failed: bool,
}

impl FailingIndex {
    pub fn in_config(missing: &MissingKey) -> FailingIndex {
        FailingIndex {
            node: missing.node,
            span: missing.span,
            collection: missing.collection.clone(),
            key: missing.key.clone(),
            has_failed: false,
        }
    }

    pub fn in_failed_plan(missing: &MissingKey) -> FailingIndex {
        FailingIndex { has_failed: true, ..FailingIndex::in_config(missing) }
    }

    pub fn into_finding(self, model: &Model, config: &ConfigInfo) -> Finding {
        let reference = self.reference(model);
        let help = "Add the key where the collection is made, or say what stands in for it when it is missing.";
        Finding {
            severity: if self.has_failed { Severity::Error } else { Severity::Warning },
            message: self.message(model, config),
            help: help.to_owned(),
            example: self.example(model, config, reference),
            annotations: self.annotations(model, reference),
            problem: Problem::FragileIndex(FragileIndex::FailingIndex(self)),
        }
    }

    /// The reference that the indexed expression starts with, if it starts with one.
    fn reference<'a>(&self, model: &'a Model) -> Option<&'a Reference> {
        let starts_here = |span: Span| span.file == self.span.file && span.start == self.span.start;
        let mut references = model.graph[self.node].arguments.iter().flat_map(|argument| &argument.references);
        references.find(|reference| reference.span.is_some_and(starts_here))
    }

    /// The source of the indexed expression, unless it is sensitive or too long to quote.
    fn source<'a>(&self, config: &'a ConfigInfo) -> Option<&'a str> {
        config.text(self.span).filter(|text| !text.contains('\n'))
    }

    fn message(&self, model: &Model, config: &ConfigInfo) -> String {
        let collection = match self.source(config).and_then(without_last_step) {
            Some(name) => format!("`{name}`"),
            None => "the collection".to_owned(),
        };
        let outcome = if self.has_failed { "this plan failed" } else { "every plan fails" };
        format!(
            "`{}` asks for `{}`, but {collection} {}, so {outcome} with \"Invalid index\".",
            model.graph[self.node].symbol,
            self.key,
            self.describe_contents(),
        )
    }

    fn describe_contents(&self) -> String {
        match &self.collection {
            // The keys of a sensitive map are sensitive too.
            Value::Map(_) if self.collection.any(&mut |part| matches!(part, Value::Secret(_))) => "lacks it".to_owned(),
            Value::Map(map) if !map.is_empty() => format!("has only {}", words::list(map.keys())),
            Value::List(items) if items.len() == 1 => "has one element".to_owned(),
            Value::List(items) if !items.is_empty() => format!("has {} elements", items.len()),
            Value::Map(_) | Value::List(_) => "is empty".to_owned(),
            _ => "lacks it".to_owned(),
        }
    }

    fn example(&self, model: &Model, config: &ConfigInfo, reference: Option<&Reference>) -> Option<String> {
        if let Some(reference) = reference.filter(|reference| names_an_instance(model, reference)) {
            return Some(example_for_reference(model, reference));
        }
        // The reference goes on past the failing index, and `try` must hold all of it.
        let whole_reference = reference.and_then(|reference| config.text(reference.span?));
        let expression = whole_reference.or(self.source(config))?;
        Some(format!("try({expression}, null)"))
    }

    fn annotations(&self, model: &Model, reference: Option<&Reference>) -> Vec<Annotation> {
        if let Some(reference) = reference.filter(|reference| names_an_instance(model, reference)) {
            return annotate_references(model, self.node, std::slice::from_ref(reference));
        }
        let label = format!("asks for {}", self.key);
        let mut annotations = vec![Annotation::node(model, self.node, None, label).with_span(Some(self.span))];
        if let Some(reference) = reference {
            let target = &model.graph[reference.target];
            // A local or an output makes its collection in `value`, and a resource in `for_each` or `count`.
            let argument = ["value", "for_each", "count"].into_iter().find(|name| target.argument(name).is_some());
            annotations.push(Annotation::node(model, reference.target, argument, "makes the collection"));
        }
        annotations
    }
}

/// Whether the reference is like `aws_subnet.app["a"]`, as opposed to an index into a local or an attribute. It then
/// gets the advice for instances, such as to loop over the resource.
fn names_an_instance(model: &Model, reference: &Reference) -> bool {
    reference.key != Key::None && model.graph[reference.target].is_resource_or_data()
}

/// The source of a reference without its last attribute or index: `a.b` of `a.b[c[0]]`.
fn without_last_step(reference: &str) -> Option<&str> {
    let mut bracket_depth = 0;
    for (offset, character) in reference.char_indices().rev() {
        match character {
            ']' => bracket_depth += 1,
            '[' => bracket_depth -= 1,
            _ => {}
        }
        if bracket_depth == 0 && matches!(character, '[' | '.') {
            return reference.get(..offset);
        }
    }
    None
}
