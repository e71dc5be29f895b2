//! `cascade`, and the `deferred` of a resource: a value that follows another change in the plan.

use super::{Cause, Diagnosis, Question, drift};
use crate::analysis::changed::{first_leaves, leaves};
use crate::analysis::upstream::ValueSource;
use crate::analysis::{Annotation, words};
use crate::model::{Action, InstanceId, Origin};
use crate::value::{Text, Value};

pub(super) fn unknown_value(question: &Question) -> Option<Diagnosis> {
    let Question { analysis, model, id, attribute, trails, .. } = question;
    let is_unseen = matches!(attribute.after, Value::Secret(secret) if !secret.is_comparable());
    if !attribute.after.has_unknown() && !is_unseen {
        return None;
    }
    let predicted = super::shared_facts::predicted_from(question);
    let mut sources = analysis.unknown_sources(*id, attribute.name, trails);
    if sources.iter().all(|source| source.inferred)
        && let Some(read) = predicted
    {
        sources = vec![ValueSource { instance: read, attribute: Some("json".into()), via: Vec::new(), inferred: true }];
    }
    // A change is `deferred` only if nothing but a read makes the value unknown.
    let Some(source) = sources.into_iter().min_by_key(|source| model[source.instance].address.is_data()) else {
        return from_some_read(question);
    };
    let from = &model[source.instance];
    let lead = lead(question, &source);
    let why = if from.address.is_data() {
        Diagnosis::new(Cause::Deferred, format!("{lead}, which is not read until apply.{}", outcome(question)))
    } else {
        Diagnosis::new(
            Cause::Cascade,
            format!("{lead}, which is not known until that resource {}.", words::action_phrase(from)),
        )
    };
    Some(why.following(source.instance).at(places(question, &source)))
}

/// With no reference to go by, a deferred read is the source if nothing else in the plan could be.
fn from_some_read(question: &Question) -> Option<Diagnosis> {
    const MAX_SEARCHED: usize = 256;
    let Question { analysis, model, id, instance, attribute, trails, .. } = question;
    let makers = analysis.pending().makers_of_unknowns();
    let is_traced = model.node(*id).is_some() && !trails.iter().any(|trail| matches!(trail.origin, Origin::Unseen(_)));
    if is_traced || !attribute.after.has_unknown() || question.may_be_recomputed() || makers.len() > MAX_SEARCHED {
        return None;
    }
    let (mut reads, resources): (Vec<InstanceId>, Vec<_>) =
        makers.iter().partition(|&&other| model[other].action() == Action::Read);
    if resources.iter().any(|other| other != id && analysis.suspects().is_root(*other)) {
        return None;
    }
    let is_near = |read: &InstanceId| model[*read].address.module() == instance.address.module();
    if reads.iter().any(is_near) {
        reads.retain(is_near);
    }
    let (first, names) = (*reads.first()?, words::either(reads.iter().map(|&read| &model[read].address)));
    let because =
        format!("`{}` seems to come from {names}, which is not read until apply.{}", attribute.name, outcome(question));
    Some(Diagnosis::new(Cause::Deferred, because).following(first))
}

fn outcome(question: &Question) -> &'static str {
    match super::shared_facts::is_predicted_same(question) {
        _ if question.attribute.forces_replacement => {
            " An unknown value there forces a replacement even if it turns out the same."
        }
        true => " It will come out the same, so nothing really changes here.",
        false => "",
    }
}

/// A known value follows another if it drops that one's old value and takes up its new one.
pub(super) fn known_value(question: &Question) -> Option<Diagnosis> {
    let Question { analysis, model, id, attribute, trails, .. } = question;
    let sources = Some(analysis.sources(*id, trails)).filter(|sources| !sources.is_empty())?;
    let (old, new) = (leaves(attribute.before), leaves(attribute.after));
    let tracks = |was: &Value, is: &Value| match (was, is) {
        (Value::Secret(_), Value::Secret(_)) => was != is && (was, is) == (attribute.before, attribute.after),
        _ => !was.is_null() && takes_up(&old, &new, is) && takes_up(&new, &old, was),
    };
    sources.into_iter().find_map(|source| {
        let (from, name) = (&model[source.instance], source.attribute.as_deref()?);
        let (was, is) = (from.before().get(name), from.after().get(name));
        let why = if from.address.is_managed() && from.action() != Action::NoOp && was != is && tracks(was, is) {
            Diagnosis::new(Cause::Cascade, format!("{}, which changes in this plan.", lead(question, &source)))
                .following(source.instance)
        } else if drift::saved_value(from, name).is_some_and(|saved| tracks(saved, was)) {
            Diagnosis::new(Cause::Drift, format!("{}, which was changed outside Terraform.", lead(question, &source)))
        } else {
            return None;
        };
        Some(why.at(places(question, &source)))
    })
}

/// Whether some part of `value` stands in the new leaves where it did not in the old ones.
pub(super) fn takes_up(old: &[Text], new: &[Text], value: &Value) -> bool {
    const MAX_COMPARED: usize = 256;
    let old: rustc_hash::FxHashSet<&Text> = old.iter().collect();
    let added: Vec<&Text> = new.iter().filter(|leaf| !old.contains(leaf)).take(MAX_COMPARED).collect();
    // Many of a large object's leaves are empty.
    first_leaves(value, 2 * MAX_COMPARED)
        .iter()
        .filter(|part| !part.is_empty())
        .take(MAX_COMPARED)
        .any(|part| added.iter().any(|leaf| leaf.contains(part.as_str())))
}

/// The last resort, for an unknown value that nothing accounts for.
pub(super) fn untraced(question: &Question) -> Diagnosis {
    let Question { model, id, attribute, .. } = question;
    let name = attribute.name;
    let why = |because| Diagnosis::new(Cause::Unexplained, because);
    if model.is_written(*id, name) == Some(false) {
        why(format!("The config does not set `{name}`, so the provider plans this by itself."))
            .then("Look for a provider upgrade, or for another argument that it is derived from.")
    } else if model.evidence().has_config() {
        let unknown = why(format!(
            "`{name}` is not known until apply, and whyplan could not follow it to a change in this plan."
        ));
        unknown
            .then("If it comes from a module that is not installed, run `terraform init` and try again.")
            .at(question.here("is not known until apply"))
    } else {
        let is_json = model.evidence().shows_unchanged();
        let lacks = if is_json {
            "plan JSON leaves out locals and dynamic blocks"
        } else {
            "plan text does not say where it comes from"
        };
        why(format!("`{name}` is not known until apply, and {lacks}."))
            .then("Run whyplan in the config's folder, or pass `--config`.")
    }
}

/// "`a` comes from `b.c` through `local.d`".
pub(super) fn lead(question: &Question, source: &ValueSource) -> String {
    let graph = &question.model.graph;
    let verb = if source.inferred { "seems to come" } else { "comes" };
    let through = match source.via.as_slice() {
        [] => String::new(),
        via => format!(" (through {})", words::list(via.iter().map(|&node| &graph[node].symbol))),
    };
    format!("`{}` {verb} from `{}`{through}", question.attribute.name, source.name(question.model))
}

/// The source's block, and the line that refers to it.
pub(super) fn places(question: &Question, source: &ValueSource) -> impl Iterator<Item = Annotation> {
    let model = question.model;
    let label = if model[source.instance].action() == Action::NoOp {
        "gives the value"
    } else {
        words::action_phrase(&model[source.instance])
    };
    let referring = match source.via.last() {
        Some(&node) => Some(Annotation::node(model, node, Some("value"), "refers to it"))
            .filter(|annotation| annotation.span.is_some()),
        None => question.here("refers to it"),
    };
    std::iter::once(Annotation::instance(model, source.instance, None, label)).chain(referring)
}
