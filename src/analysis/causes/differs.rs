//! The cause `differs`: the config and the state disagree, and the input does not show which of them moved.
//!
//! It is what is left when nothing else fits, so it is tried last. The work here is to point at the variable, local or
//! document that sets the value.

use super::context::{AttributeContext, if_in_config};
use super::diagnosis::{Cause, Diagnosis};
use crate::analysis::Annotation;
use crate::analysis::changed::{TAGS_ALL, same_but_for_blanks_and_zeros};
use crate::catalog::{self, AttributeKind, Trait};
use crate::model::{Model, NodeId, NodeKind, Origin, Supply};
use crate::value::{Secret, Value};

/// If a value comes from more variables and locals than this, naming them no longer helps to find the edit.
const MAX_DEFINITIONS: usize = 3;

/// `None` if the attribute differs only by being unknown, or if the config cannot set it.
pub(super) fn explain_attribute(context: &AttributeContext) -> Option<Diagnosis> {
    let attribute = context.attribute;
    if attribute.after.has_unknown() && !has_known_difference(attribute.before, attribute.after) {
        return None;
    }
    // Plan JSON leaves dynamic blocks out of its `configuration`, so a list may be written without showing there.
    let may_be_dynamic_block = context.instance.declared.is_none() && !attribute.after.items().is_empty();
    if context.is_written() == Some(false) && !may_be_dynamic_block {
        return explain_unwritten_argument(context);
    }
    if may_be_computed_secret(context) {
        let name = attribute.name;
        let reason = format!("The plan does not show whether the config sets `{name}` or the provider works it out.");
        return Some(Diagnosis::new(Cause::Unexplained, reason).marked_obvious());
    }

    let label = if attribute.forces_replacement { "forces the replacement" } else { "" };
    let diagnosis = explain_written_argument(context)
        .with_annotations(pure_data_source_annotation(context))
        .with_annotations(context.argument_annotation(label));
    Some(diagnosis)
}

/// Plan text prints a new sensitive attribute the same way whether the config sets it or the provider computes it.
fn may_be_computed_secret(context: &AttributeContext) -> bool {
    context.attribute.before.is_null()
        && *context.attribute.after == Value::Secret(Secret::UnseenChanged)
        && context.model.node(context.id).is_none()
        && context.schema_kind() == Some(AttributeKind::OptionalComputed)
}

/// An argument that the config does not write changes because it was removed, or because of the provider.
fn explain_unwritten_argument(context: &AttributeContext) -> Option<Diagnosis> {
    let name = context.attribute.name;
    let reason = if name == TAGS_ALL {
        "The tags that differ are not the resource's own, so they come from the provider's `default_tags`.".to_owned()
    } else if context.schema_kind() == Some(AttributeKind::Computed) {
        return None;
    } else if context.attribute.after.is_blank() {
        format!("The config does not set `{name}`, so it is cleared.")
    } else {
        format!("The config does not set `{name}`, so it gets the provider's default.")
    };
    let annotation = context.argument_annotation(&format!("does not set {name}"));
    Some(Diagnosis::new(Cause::Differs, reason).with_annotations(annotation))
}

/// Names the variables and locals that the value comes from, if there are few enough.
fn explain_written_argument(context: &AttributeContext) -> Diagnosis {
    let model = context.model;
    let name = context.attribute.name;
    let definitions = definitions(context);
    if definitions.is_empty() || definitions.len() > MAX_DEFINITIONS {
        return Diagnosis::new(Cause::Differs, format!("The config asks for a different `{name}`.")).marked_obvious();
    }

    // A variable that each run sets anew can change without any edit, so it is the likeliest reason.
    let outside_variable =
        definitions.iter().find(|&&node| model.graph[node].kind == NodeKind::Variable(Supply::Outside));
    if let Some(&variable) = outside_variable {
        return explain_variable_set_outside(context, variable);
    }

    let symbols = context.list_symbols(&definitions);
    let reason = format!("The config asks for a different `{name}`, which {} {symbols}.", origin_verb(context));
    let annotations = definitions.iter().filter_map(|&node| definition_annotation(model, node, "sets the value"));
    Diagnosis::new(Cause::Differs, reason).with_annotations(annotations)
}

fn explain_variable_set_outside(context: &AttributeContext, variable: NodeId) -> Diagnosis {
    let reason = format!(
        "`{}` {} `{}`, which has no default and is in no tfvars file, so it is set from outside on each run.",
        context.attribute.name,
        origin_verb(context),
        context.model.graph[variable].symbol
    );
    let annotation = definition_annotation(context.model, variable, "is set from outside");
    let diagnosis = Diagnosis::new(Cause::Differs, reason).with_annotations(annotation);
    if context.attribute.forces_replacement {
        return diagnosis.with_next_step("If you did not mean to change it, pass the same value as at the last apply.");
    }
    diagnosis
}

/// The variables and locals that the argument's references end at, because they refer to nothing further.
fn definitions(context: &AttributeContext) -> Vec<NodeId> {
    let mut definitions = Vec::new();
    for trail in &context.trails {
        if let Origin::Leaf(node) = trail.origin {
            definitions.push(node);
        }
    }
    definitions
}

/// With several origins, the one that is named supplies only a part of the value.
fn origin_verb(context: &AttributeContext) -> &'static str {
    if context.trails.len() == 1 { "comes from" } else { "draws on" }
}

fn definition_annotation(model: &Model, node: NodeId, label: &str) -> Option<Annotation> {
    if_in_config(Annotation::node(model, node, Some("value"), label))
}

/// Points at the first data source that builds the value from its own arguments, as an `aws_iam_policy_document`
/// does. The edit is then likely to be in that block.
fn pure_data_source_annotation(context: &AttributeContext) -> Option<Annotation> {
    let model = context.model;
    context.trails.iter().find_map(|trail| match trail.origin {
        Origin::Block(reference) if is_pure_data_source(model, reference.target) => {
            if_in_config(Annotation::node(model, reference.target, None, "builds the value"))
        }
        _ => None,
    })
}

fn is_pure_data_source(model: &Model, block: NodeId) -> bool {
    let node = &model.graph[block];
    node.kind == NodeKind::Data
        && model
            .of_block(&node.symbol)
            .first()
            .is_some_and(|&id| catalog::has_trait(model[id].address.kind(), Trait::Pure))
}

/// Whether the new value differs in some part that is known, whatever its unknown parts turn out to be.
fn has_known_difference(before: &Value, after: &Value) -> bool {
    match after {
        Value::Unknown(_) => false,
        Value::Map(new) => match before.as_map() {
            Some(old) => old.beside(new).any(|(_, old, new)| has_known_difference(old, new)),
            None => new.iter().any(|(key, new)| has_known_difference(before.get(key), new)),
        },
        // An unknown element changes how a set is sorted, so only nested blocks are compared by position.
        Value::List(new) if after.has_unknown() => {
            let old = before.items();
            old.len() != new.len()
                || old.iter().zip(new.iter()).any(|(old, new)| new.as_map().is_some() && has_known_difference(old, new))
        }
        _ => !after.has_unknown() && !same_but_for_blanks_and_zeros(before, after),
    }
}
