//! Finds the source of a block's arguments, so that the proof can compare them as text where their values are unknown.
//!
//! "Argument" is meant widely in the proof. It takes in all the nested blocks of one type, such as `ingress`, and each
//! setting in `lifecycle`, under a name such as `lifecycle.ignore_changes`.

use std::collections::BTreeMap;

use crate::config::{Evaluated, block_type};
use crate::model::{Node, NodeId, NodeKind};
use crate::source::Span;
use crate::value::Text;

/// The one argument that a local, a variable or an output has in the graph.
pub const VALUE: &str = "value";

/// Whether a node is a local, a variable or an output, whose only argument is [`VALUE`].
pub fn is_named_value(node: &Node) -> bool {
    !node.is_resource_or_data() && node.kind != NodeKind::Module
}

/// Whether an argument is one of those that decide which instances a block has.
pub fn is_repetition(argument: &str) -> bool {
    REPETITION_ARGUMENTS.contains(&argument)
}

/// `lifecycle.enabled` is OpenTofu's way to write `count = condition ? 1 : 0`.
pub const REPETITION_ARGUMENTS: [&str; 3] = ["count", "for_each", "lifecycle.enabled"];

pub fn is_lifecycle_setting(argument: &str) -> bool {
    argument.starts_with("lifecycle.")
}

/// Where each argument of a node is written. `depends_on` is left out, since it changes no value.
pub fn spans_by_argument(config: &Evaluated, id: NodeId) -> BTreeMap<Text, Vec<Span>> {
    let mut spans: BTreeMap<Text, Vec<Span>> = BTreeMap::new();
    let node = &config.model.graph[id];
    if is_named_value(node) {
        spans.insert(VALUE.into(), node.arguments.iter().filter_map(|argument| argument.span).collect());
        return spans;
    }
    let Some(declaration) = config.tree.declaration(id) else { return spans };
    let body = &declaration.block.body;
    for attribute in body.attributes.iter().filter(|attribute| attribute.name.text != "depends_on") {
        spans.entry(attribute.name.text.clone()).or_default().push(attribute.span);
    }
    for block in &body.blocks {
        if block.kind.text != "lifecycle" {
            spans.entry(block_type(block).into()).or_default().push(block.span);
            continue;
        }
        let settings = block.body.attributes.iter().map(|setting| (&setting.name.text, setting.span));
        let conditions = block.body.blocks.iter().map(|condition| (&condition.kind.text, condition.span));
        for (name, span) in settings.chain(conditions) {
            spans.entry(format!("lifecycle.{name}").into()).or_default().push(span);
        }
    }
    spans
}

/// The source at some spans, split at whitespace. An edit beside an argument may change its alignment and nothing else.
pub fn source_words<'a>(config: &'a Evaluated, spans: &'a [Span]) -> impl Iterator<Item = &'a str> {
    spans.iter().filter_map(|&span| source_at(config, span)).flat_map(str::split_whitespace)
}

fn source_at(config: &Evaluated, span: Span) -> Option<&str> {
    let (_, file) = config.model.config.as_ref()?.files.get(&span.file)?;
    Some(file.slice(span))
}
