//! `edited`: the config or a variable asks for a different value.

use super::{Cause, Diagnosis, Question};
use crate::analysis::{Annotation, words};
use crate::catalog::{self, AttributeKind};
use crate::model::{NodeId, NodeKind, Origin, Supply};
use crate::value::{Secret, Value};

/// More places than this no longer point anywhere.
const MAX_PLACES: usize = 3;

pub(super) fn explain(question: &Question) -> Option<Diagnosis> {
    let Question { model, id, instance, attribute, trails, .. } = question;
    let name = attribute.name;
    if attribute.after.has_unknown() && !has_known_difference(attribute.before, attribute.after) {
        return None;
    }
    if model.is_written(*id, name) == Some(false) && (instance.declared.is_some() || attribute.after.items().is_empty())
    {
        return unwritten(question);
    }
    if attribute.before.is_null()
        && *attribute.after == Value::Secret(Secret::UnseenChanged)
        && model.node(*id).is_none()
        && catalog::attribute_kind(instance.resource_type(), name) == Some(AttributeKind::OptionalComputed)
    {
        let because = format!("The plan does not show whether the config sets `{name}` or the provider works it out.");
        return Some(Diagnosis::new(Cause::Unexplained, because).obvious());
    }
    let starts: Vec<NodeId> = trails
        .iter()
        .filter_map(|trail| if let Origin::Leaf(node) = trail.origin { Some(node) } else { None })
        .collect();
    let supplied = |wanted: Supply| {
        starts.iter().copied().find(|&node| model.graph[node].kind == NodeKind::Variable(wanted.clone()))
    };
    let symbol = |node: NodeId| &model.graph[node].symbol;
    let verb = if trails.len() == 1 { "comes from" } else { "draws on" };
    let place = |node: NodeId, label| {
        Some(Annotation::node(model, node, Some("value"), label)).filter(|annotation| annotation.span.is_some())
    };

    let why = if let Some(variable) = supplied(Supply::Outside).filter(|_| starts.len() <= MAX_PLACES) {
        let because = format!(
            "`{name}` {verb} `{}`, which has no default and is in no tfvars file, so it is set from outside on each run.",
            symbol(variable)
        );
        let why = Diagnosis::new(Cause::Edited, because).at(place(variable, "is set from outside"));
        if attribute.forces_replacement {
            why.then("If you did not mean to change it, pass the same value as at the last apply.")
        } else {
            why
        }
    } else if (1..=MAX_PLACES).contains(&starts.len()) {
        let because = format!(
            "The config asks for a different `{name}`, which {verb} {}.",
            words::list(starts.iter().map(|&node| symbol(node)))
        );
        Diagnosis::new(Cause::Edited, because).at(starts.iter().filter_map(|&node| place(node, "sets the value")))
    } else {
        Diagnosis::new(Cause::Edited, format!("The config asks for a different `{name}`.")).obvious()
    };
    let documents = trails.iter().filter_map(|trail| match trail.origin {
        Origin::Block(reference) if model.graph[reference.target].kind == NodeKind::Data => {
            let is_pure = catalog::has_trait(
                model[*model.of_block(symbol(reference.target)).first()?].address.kind(),
                catalog::Trait::Pure,
            );
            Some(Annotation::node(model, reference.target, None, "builds the value"))
                .filter(|annotation| is_pure && annotation.span.is_some())
        }
        _ => None,
    });
    Some(why.at(documents.take(1)).at(question.here(if attribute.forces_replacement {
        "forces the replacement"
    } else {
        ""
    })))
}

/// An argument that the config does not write changes because it was removed, or because of the provider.
fn unwritten(question: &Question) -> Option<Diagnosis> {
    let Question { instance, attribute, .. } = question;
    let name = attribute.name;
    let because = match catalog::attribute_kind(instance.resource_type(), name) {
        _ if name == "tags_all" => {
            "The tags that differ are not the resource's own, so they come from the provider's `default_tags`.".into()
        }
        Some(AttributeKind::Computed) => return None,
        _ if attribute.after.is_blank() => format!("The config does not set `{name}`, so it is cleared."),
        _ => format!("The config does not set `{name}`, so it gets the provider's default."),
    };
    Some(Diagnosis::new(Cause::Edited, because).at(question.here(&format!("does not set {name}"))))
}

/// Whether the new value differs in some part that is known, whatever its unknown parts turn out to be.
fn has_known_difference(before: &Value, after: &Value) -> bool {
    match after {
        Value::Unknown(_) => false,
        Value::Map(new) => match before.as_map() {
            Some(old) => old.beside(new).any(|(_, old, new)| has_known_difference(old, new)),
            None => new.iter().any(|(key, new)| has_known_difference(before.get(key), new)),
        },
        Value::List(new) if after.has_unknown() => {
            let old = before.items();
            old.len() != new.len()
                || old.iter().zip(new.iter()).any(|(old, new)| new.as_map().is_some() && has_known_difference(old, new))
        }
        _ => !after.has_unknown() && !crate::analysis::changed::same_but_for_blanks(before, after, true),
    }
}
