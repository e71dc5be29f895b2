//! Diagnoses an instance that is created or destroyed because its `count` or `for_each` comes from another block.
//!
//! With `for_each = aws_subnet.private`, a new route table association follows from the new subnet of the same key.
//! Nobody edited the association's own block.

use super::context::if_in_config;
use super::diagnosis::{Cause, Diagnosis};
use super::lookup::is_lookup;
use crate::analysis::upstream::ValueSource;
use crate::analysis::{Analysis, Annotation, words};
use crate::model::{InstanceId, Model, Origin};
use crate::value::Key;

/// How many instances of a block are looked at for each one, so that a block with thousands stays cheap.
const MAX_SIBLINGS: usize = 64;

/// `None` unless the instance's keys come wholly from other blocks, and one of those accounts for this key.
pub(super) fn explain_key_from_other_block(analysis: &Analysis, id: InstanceId) -> Option<Diagnosis> {
    let model = analysis.model;
    // If all of a block's instances come or go together, the block itself was more likely added or removed.
    if !has_sibling_with_other_action(model, id) {
        return None;
    }
    let trails = analysis.trails(id, meta_argument(model, id));
    let may_come_from_elsewhere =
        trails.iter().any(|trail| matches!(trail.origin, Origin::Leaf(_) | Origin::Unseen(_)));
    if may_come_from_elsewhere {
        return None;
    }
    let sources = analysis.sources(id, &trails);
    let diagnosis =
        explain_key_from_change(model, id, &sources).or_else(|| explain_key_from_lookup(model, id, &sources))?;
    Some(diagnosis.with_annotations(annotation(model, id, "refers to it")))
}

/// Points at the `count` or `for_each` of the instance's block. `None` without the config.
pub(super) fn annotation(model: &Model, id: InstanceId, label: &str) -> Option<Annotation> {
    if_in_config(Annotation::instance(model, id, Some(meta_argument(model, id)), label))
}

fn meta_argument(model: &Model, id: InstanceId) -> &'static str {
    if matches!(model[id].address.key(), Key::Index(_)) { "count" } else { "for_each" }
}

fn has_sibling_with_other_action(model: &Model, id: InstanceId) -> bool {
    let instance = &model[id];
    let mut siblings = model.of_block(instance.address.block()).iter().take(MAX_SIBLINGS);
    siblings.any(|&sibling| model[sibling].planned.is_some() && model[sibling].action() != instance.action())
}

/// Looks for a source that has the same key as the instance, and is created or destroyed along with it.
fn explain_key_from_change(model: &Model, id: InstanceId, sources: &[ValueSource]) -> Option<Diagnosis> {
    let instance = &model[id];
    let source = sources.iter().find(|source| {
        let upstream = &model[source.instance];
        upstream.address.key() == instance.address.key() && upstream.action() == instance.action()
    })?;
    let upstream = &model[source.instance];
    let reason = format!(
        "Its `{}` follows `{}`, which {}.",
        meta_argument(model, id),
        upstream.address,
        words::action_phrase(upstream)
    );
    Some(Diagnosis::new(Cause::Cascade, reason).following_from(source.instance))
}

/// If the keys come from lookups alone, one of those must return something else now.
fn explain_key_from_lookup(model: &Model, id: InstanceId, sources: &[ValueSource]) -> Option<Diagnosis> {
    let source = sources.first()?;
    if !sources.iter().all(|source| is_lookup(&model[source.instance])) {
        return None;
    }
    let reason = format!(
        "Its `{}` comes from `{}`, which is looked up on every plan and now gives something else.",
        meta_argument(model, id),
        source.name(model)
    );
    let annotation = Annotation::instance(model, source.instance, None, "gives the value");
    Some(Diagnosis::new(Cause::Lookup, reason).with_annotations([annotation]))
}
