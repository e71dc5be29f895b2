//! `volatile`: a value that differs on every run.

use super::{Cause, Diagnosis, Question};
use crate::analysis::changed::leaves;
use crate::analysis::{Annotation, words};
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Origin, Trail};
use crate::value::{Operator, Value};

/// Known while planning, unlike the others, but new in every plan.
const PLAN_TIME: &str = "plantimestamp";

pub(super) fn explain(question: &Question) -> Option<Diagnosis> {
    let Question { model, instance, attribute, trails, .. } = question;
    let declared = instance.declared.as_ref()?.get(attribute.name);
    // Text does not say whether a secret is known.
    let is_unknown =
        attribute.after.has_unknown() || matches!(attribute.after, Value::Secret(secret) if !secret.is_comparable());
    let is_volatile =
        is_unknown && declared.any(&mut |part| part.as_unknown().is_some_and(|unknown| unknown.is_volatile()));
    let is_plan_time = || {
        let old = leaves(attribute.before);
        leaves(attribute.after)
            .iter()
            .filter(|leaf| !old.contains(leaf))
            .all(|leaf| leaf.contains(|c: char| c.is_ascii_digit()))
    };
    let (trail, function, call) = trails.iter().find_map(|trail| match trail.origin {
        Origin::Call { function, argument } if is_volatile && Operator::Function(function).is_volatile() => {
            Some((trail, function, argument))
        }
        Origin::Call { function: PLAN_TIME, argument } if !is_unknown && is_plan_time() => {
            Some((trail, PLAN_TIME, argument))
        }
        _ => None,
    })?;

    let Trail { via, .. } = trail;
    let through = via.last().map_or_else(String::new, |_| {
        format!(" through {}", words::list(via.iter().map(|&node| &model.graph[node].symbol)))
    });
    let when = if function == PLAN_TIME { "moves on with the clock" } else { "is new on every run" };
    let lead = format!("`{}` comes from `{function}()`{through}, which {when}", attribute.name);
    let label = format!("calls {function}()");
    let call = via.last().map(|&node| Annotation::node(model, node, None, &label).with_span(call.span));
    let here = question.here(if via.is_empty() { &label } else { "uses it" });
    Some(conclude(question, &lead, function != PLAN_TIME).at(call).at(here))
}

/// Without the source, an unknown value is volatile if nothing else in the plan could have made it unknown.
pub(super) fn by_elimination(question: &Question) -> Option<Diagnosis> {
    let Question { model, id, instance, attribute, trails, .. } = question;
    let name = attribute.name;
    if instance.declared.is_some() || question.may_be_recomputed() {
        return None;
    }
    let argument = model.node(*id).and_then(|node| node.argument(name));
    let is_argument =
        argument.is_some() || catalog::attribute_kind(instance.resource_type(), name) == Some(AttributeKind::Argument);
    let is_traced = argument.is_some_and(|argument| !argument.is_literal)
        && !trails.iter().any(|trail| matches!(trail.origin, Origin::Unseen(_)));
    let refers_to_none = is_traced && !trails.iter().any(|trail| matches!(trail.origin, Origin::Block(_)));
    let held_a_time = || {
        let kept = leaves(attribute.after);
        leaves(attribute.before).iter().any(|leaf| is_timestamp(leaf) && !kept.contains(leaf))
    };

    if !attribute.after.has_unknown() {
        let only_times = || {
            let old = leaves(attribute.before);
            leaves(attribute.after).iter().all(|leaf| old.contains(leaf) || is_timestamp(leaf))
        };
        let lead = || {
            format!("`{name}` refers to nothing, yet moves from one time to another, which points to `{PLAN_TIME}()`")
        };
        return (argument.is_some_and(|argument| argument.references.is_empty())
            && refers_to_none
            && held_a_time()
            && only_times())
        .then(|| conclude(question, &lead(), true));
    }
    let lead = if refers_to_none && is_plain(attribute.after) {
        format!(
            "`{name}` is unknown although it refers to no resource, so it calls `timestamp()`, `uuid()` or `bcrypt()`"
        )
    } else if (is_argument || attribute.forces_replacement) && !is_traced && held_a_time() {
        format!("`{name}` holds a time and is unknown again, which points to `timestamp()`")
    } else if (is_argument || attribute.forces_replacement)
        && !is_traced
        && is_plain(attribute.after)
        && has_nothing_to_follow(question)
    {
        format!(
            "`{name}` is unknown although nothing that it could follow changes, which points to `timestamp()` or `uuid()`"
        )
    } else {
        return None;
    };
    Some(conclude(question, &lead, true))
}

fn has_nothing_to_follow(question: &Question) -> bool {
    let Question { analysis, model, id, planned, .. } = question;
    let pending = analysis.pending();
    if pending.has_reads() || !model.evidence().shows_every_change() {
        return false;
    }
    match planned.depends_on.as_ref().filter(|_| model.node(*id).is_some()) {
        Some(blocks) => blocks.iter().all(|block| pending.of_block(model, block).is_empty()),
        // Of several changes that are all unknown, any may be the one that the others follow.
        None => pending
            .makers_of_unknowns()
            .iter()
            .all(|&other| other == *id || model[other].action() == Action::Update && !analysis.suspects().has_root()),
    }
}

/// Whether it is not a list of blocks, whose unknown members the provider may have computed.
fn is_plain(value: &Value) -> bool {
    value.items().iter().all(|item| item.as_map().is_none())
}

fn is_timestamp(text: &str) -> bool {
    catalog::glob("????-??-??T??:??:??Z", text)
}

fn conclude(question: &Question, lead: &str, on_every_apply: bool) -> Diagnosis {
    let name = question.attribute.name;
    if catalog::is_trigger(question.instance.resource_type(), name) {
        return Diagnosis::new(Cause::Volatile, format!("{lead}. As a trigger, that is usually meant."));
    }
    let effect = if on_every_apply {
        format!("Every apply {}.", question.effect())
    } else {
        format!("Each new value {}.", question.effect())
    };
    Diagnosis::new(Cause::Volatile, format!("{lead}. {effect}")).then(format!(
        "Give it a value that stays, such as that of a `time_static` or `random_id` resource, or ignore changes to that part of `{name}`."
    ))
}
