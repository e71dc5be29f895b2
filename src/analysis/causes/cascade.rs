//! The cause `cascade`: a change that only follows from another change in the plan.
//!
//! If a VPC is replaced, its new id is known only after apply, and so every subnet's `vpc_id` changes too. Where the
//! value turns out to come from a deferred data source or from a drifted attribute, the same search gives the cause
//! `deferred` or `drift`.

use super::context::{AttributeContext, change_annotation};
use super::deferred;
use super::diagnosis::{Cause, Diagnosis};
use crate::analysis::changed::{ChangedAttribute, gains_part_of, leaves};
use crate::analysis::outside::value_before_drift;
use crate::analysis::upstream::{ValueSource, first_preferring_managed};
use crate::analysis::{Analysis, Annotation, words};
use crate::model::{Action, InstanceId, Planned};
use crate::source::Span;
use crate::value::{Text, Value};

/// Diagnoses an attribute that is known only after apply, by finding the change that makes it so.
pub(super) fn explain_unknown_value(context: &AttributeContext) -> Option<Diagnosis> {
    if !context.may_be_unknown() {
        return None;
    }
    // A managed resource is preferred, because a change is `deferred` only if nothing but a read makes it unknown.
    let Some(source) = first_preferring_managed(context.model, sources_of_unknown_value(context)) else {
        return deferred::infer_read_behind_attribute(context);
    };

    let upstream = &context.model[source.instance];
    let comes_from = context.comes_from_phrase(&source);
    let diagnosis = if upstream.address.is_data() {
        deferred::diagnose_attribute(context, &comes_from)
    } else {
        let action = words::action_phrase(upstream);
        Diagnosis::new(Cause::Cascade, format!("{comes_from}, which is not known until that resource {action}."))
    };
    Some(diagnosis.following_from(source.instance).with_annotations(context.source_annotations(&source)))
}

/// Where no reference proves a source, the deferred policy document that the attribute is predicted from is a better
/// guess than a matching old value.
fn sources_of_unknown_value(context: &AttributeContext) -> Vec<ValueSource> {
    let AttributeContext { analysis, id, attribute, trails, .. } = context;
    let prediction = analysis.predictions().of_attribute(*id, attribute.name);
    let sources = analysis.unknown_sources(*id, attribute.name, trails);
    if let Some(document) = prediction.and_then(|predicted| predicted.source)
        && sources.iter().all(|source| source.inferred)
    {
        return vec![ValueSource::inferred(document, "json".into())];
    }
    sources
}

/// Diagnoses an attribute that changes in step with an attribute that it refers to.
pub(super) fn explain_known_value(context: &AttributeContext) -> Option<Diagnosis> {
    let sources = context.analysis.sources(context.id, &context.trails);
    if sources.is_empty() {
        return None;
    }
    let change = ValueChange::new(context.attribute);
    sources.iter().find_map(|source| {
        let diagnosis = explain_by_source(context, &change, source)?;
        Some(diagnosis.with_annotations(context.source_annotations(source)))
    })
}

/// `None` unless the source's attribute changes in this plan or has drifted, and the attribute follows that change.
fn explain_by_source(context: &AttributeContext, change: &ValueChange, source: &ValueSource) -> Option<Diagnosis> {
    let upstream = &context.model[source.instance];
    let name = source.attribute.as_deref()?;
    let current = upstream.before().get(name);
    let planned = upstream.after().get(name);

    let changes_in_plan = upstream.address.is_managed() && upstream.action() != Action::NoOp && current != planned;
    if changes_in_plan && change.follows(current, planned) {
        let reason = format!("{}, which changes in this plan.", context.comes_from_phrase(source));
        return Some(Diagnosis::new(Cause::Cascade, reason).following_from(source.instance));
    }
    if value_before_drift(upstream, name).is_some_and(|saved| change.follows(saved, current)) {
        let reason = format!("{}, which was changed outside Terraform.", context.comes_from_phrase(source));
        return Some(Diagnosis::new(Cause::Drift, reason));
    }
    None
}

/// An attribute's change, with the leaves of both sides collected once for all the sources that it is compared with.
struct ValueChange<'a> {
    attribute: ChangedAttribute<'a>,
    old_leaves: Vec<Text>,
    new_leaves: Vec<Text>,
}

impl<'a> ValueChange<'a> {
    fn new(attribute: ChangedAttribute<'a>) -> Self {
        ValueChange { attribute, old_leaves: leaves(attribute.before), new_leaves: leaves(attribute.after) }
    }

    /// Whether the attribute loses a source's old value and gains its new one.
    fn follows(&self, source_old: &Value, source_new: &Value) -> bool {
        // A secret cannot be searched for inside another value, so it has to be the whole attribute.
        if matches!(source_old, Value::Secret(_)) && matches!(source_new, Value::Secret(_)) {
            return source_old != source_new
                && source_old == self.attribute.before
                && source_new == self.attribute.after;
        }
        !source_old.is_null()
            && gains_part_of(&self.old_leaves, &self.new_leaves, source_new)
            && gains_part_of(&self.new_leaves, &self.old_leaves, source_old)
    }
}

/// The change that fires a `replace_triggered_by`.
struct Trigger {
    instance: InstanceId,
    /// The entry of the list that names it, if the config is at hand.
    entry: Option<Span>,
}

/// Diagnoses a replacement by `replace_triggered_by`. Terraform does not say which entry fired, so this looks for it.
pub(super) fn explain_triggered_replacement(analysis: &Analysis, id: InstanceId, planned: &Planned) -> Diagnosis {
    let model = analysis.model;
    // The config names the entries. Without it, the state's dependencies may still single one out.
    let Some(trigger) = trigger_in_config(analysis, id).or_else(|| only_changing_dependency(analysis, planned)) else {
        let reason = "Something in its `replace_triggered_by` changes. The config shows what.";
        return Diagnosis::new(Cause::Cascade, reason);
    };

    let upstream = &model[trigger.instance];
    let reason =
        format!("Its `replace_triggered_by` fires because `{}` {}.", upstream.address, words::action_phrase(upstream));
    let entry = trigger.entry.map(|span| Annotation::instance(model, id, None, "names it").with_span(Some(span)));
    Diagnosis::new(Cause::Cascade, reason)
        .following_from(trigger.instance)
        .with_annotations([change_annotation(model, trigger.instance)])
        .with_annotations(entry)
}

/// The first entry of `replace_triggered_by` that names an instance with a change.
fn trigger_in_config(analysis: &Analysis, id: InstanceId) -> Option<Trigger> {
    let model = analysis.model;
    for entry in &model.node(id)?.lifecycle.replace_triggered_by {
        for instance in analysis.referenced_instances(id, entry) {
            if model[instance].action() != Action::NoOp {
                return Some(Trigger { instance, entry: entry.span });
            }
        }
    }
    None
}

/// Plan JSON leaves out `replace_triggered_by`, but its entries are among the dependencies in the state. If only one
/// of those changes, it is the trigger.
fn only_changing_dependency(analysis: &Analysis, planned: &Planned) -> Option<Trigger> {
    let blocks = planned.depends_on.as_ref()?;
    let mut changing = blocks.iter().flat_map(|block| analysis.pending_changes().of_block(analysis.model, block));
    let instance = *changing.next()?;
    if changing.next().is_some() {
        return None;
    }
    Some(Trigger { instance, entry: None })
}
