//! Finds the references that name an instance by a literal key, such as `aws_subnet.app["a"].id`, and shows them.

use crate::analysis::Annotation;
use crate::analysis::rules::local_names::local_symbol;
use crate::model::{Argument, ConfigInfo, Model, NodeId, NodeKind, Reference};
use crate::value::Key;

/// A list can name hundreds of instances, and its first references show the point.
const MAX_REFERENCES_SHOWN: usize = 6;

/// The references with a literal key that are written in an argument, but for those in `try`, in `can` or behind a
/// condition. An `each.value` counts as a reference too, but that one is written in `for_each`.
pub fn unprotected_literal_keys(config: &ConfigInfo, argument: &Argument) -> Vec<Reference> {
    let mut references = Vec::new();
    for reference in argument.references.iter().filter(|reference| reference.key != Key::None) {
        let Some(span) = reference.span else { continue };
        let is_written_here = argument.span.is_some_and(|argument_span| argument_span.contains(span));
        if is_written_here && !config.protected_indexes.contains(&span) {
            references.push(reference.clone());
        }
    }
    references
}

/// Whether a block is a managed resource that sets this meta-argument, which is `count` or `for_each`.
pub fn is_resource_with(model: &Model, id: NodeId, meta_argument: &str) -> bool {
    let node = &model.graph[id];
    node.kind == NodeKind::Resource && node.argument(meta_argument).is_some()
}

/// Points at the first reference to each block, and then at the `count` or `for_each` of those blocks.
pub fn annotate_references(model: &Model, node: NodeId, references: &[Reference]) -> Vec<Annotation> {
    let mut annotations = Vec::new();
    let mut targets = Vec::new();
    for reference in references.iter().take(MAX_REFERENCES_SHOWN) {
        if !targets.contains(&reference.target) {
            targets.push(reference.target);
            let label = format!("names the key {}", reference.key);
            annotations.push(Annotation::node(model, node, None, label).with_span(reference.span));
        }
    }
    for target in targets {
        let meta_argument = if model.graph[target].argument("count").is_some() { "count" } else { "for_each" };
        annotations.push(Annotation::node(model, target, Some(meta_argument), "decides which instances exist"));
    }
    annotations
}

pub fn example_for_reference(model: &Model, reference: &Reference) -> String {
    example_for_key(local_symbol(model, reference.target), &reference.key, reference.attribute.as_deref())
}

/// HCL that reads the same element of a collection, and does not fail when it is missing.
pub fn example_for_key(collection: &str, key: &Key, attribute: Option<&str>) -> String {
    let attribute = attribute.map_or_else(String::new, |name| format!(".{name}"));
    match key {
        // Index 0 is usually that of `count = var.on ? 1 : 0`, for which `one()` is the idiom.
        Key::Index(0) => format!("one({collection}[*]{attribute})"),
        Key::Index(_) => format!("try({collection}{key}{attribute}, null)"),
        _ => format!(
            "# All of them, whichever exist:\n{{ for key, it in {collection} : key => it{attribute} }}\n\n\
             # Or this one, if it exists:\ntry({collection}{key}{attribute}, null)"
        ),
    }
}
