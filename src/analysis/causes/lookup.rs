//! `lookup`: a data source that calls an API now returns something else.

use rustc_hash::FxHashSet;

use super::follows::{lead, places, takes_up};
use super::{Cause, Diagnosis, Question};
use crate::analysis::changed::leaves;
use crate::analysis::upstream::ValueSource;
use crate::catalog::{self, Trait};
use crate::model::{Action, Instance, NodeKind, Origin};
use crate::value::{Sameness, Term, Value};

/// A plan keeps only the new result of a lookup, so the evidence is that this result is what the attribute takes up.
pub(super) fn explain(question: &Question) -> Option<Diagnosis> {
    let Question { analysis, model, id, attribute, trails, .. } = question;
    let mut lookups = analysis.sources(*id, trails);
    lookups.retain(|source| is_lookup(&model[source.instance]));
    // An attribute that was empty did not come from the lookup before, so someone added the reference.
    if lookups.is_empty() || attribute.after.is_unknown() || attribute.before.is_blank() {
        return None;
    }
    let (old, new) = (leaves(attribute.before), leaves(attribute.after));
    let result = |source: &ValueSource| source.part(model[source.instance].after());
    let is_taken_up = |source: &&ValueSource| {
        let was_there = result(source).children().next().is_none() && takes_up(&[], &old, result(source));
        result(source) == attribute.after || (!was_there && takes_up(&old, &new, result(source)))
    };
    // Text hides what a lookup returned, a secret cannot be searched for, and a function may have reshaped it.
    let unseen = lookups.iter().find(|source| !takes_up(&[], &new, result(source)));

    if let Some(source) = lookups.iter().find(is_taken_up).or(unseen.filter(|_| has_only_lookups_to_vary(question))) {
        let because = format!(
            "{}, which is looked up on every plan and now gives something else. An edit to that expression would look the same.",
            lead(question, source)
        );
        let next_step = format!("To stop following it, pin the value or add `{}` to `ignore_changes`.", attribute.name);
        return Some(Diagnosis::new(Cause::Lookup, because).then(next_step).at(places(question, source)));
    }
    let source = unseen.filter(|_| !is_spelled_out(question))?;
    let because = format!(
        "{}. Either that lookup gives something else now or the config was edited; the plan does not show which.",
        lead(question, source)
    );
    Some(Diagnosis::new(Cause::Unexplained, because).then("The config's history tells.").at(places(question, source)))
}

pub(super) fn is_lookup(instance: &Instance) -> bool {
    let has = |wanted| catalog::has_trait(instance.address.kind(), wanted);
    instance.address.is_data() && instance.action() == Action::NoOp && !has(Trait::Pure) && !has(Trait::Constant)
}

/// Whether the old value still fits all that the config spells out, so that only the looked-up part can differ.
fn has_only_lookups_to_vary(question: &Question) -> bool {
    let Question { model, instance, attribute, trails, .. } = question;
    match instance.declared.as_ref().map(|declared| declared.get(attribute.name)) {
        Some(declared) if !declared.is_known() => {
            let has_no_input = !declared.any_operand(&mut |part| {
                part.as_unknown().is_some_and(|unknown| matches!(unknown.term(), Term::Input(_)))
            });
            has_no_input && fits(declared, attribute.before)
        }
        _ => {
            let is_data =
                |origin: &Origin| matches!(origin, Origin::Block(to) if model.graph[to.target].kind == NodeKind::Data);
            attribute.after.embedded_json().is_none()
                && attribute.after.as_map().is_none()
                && attribute.after.items().iter().all(|item| item.as_map().is_none())
                && trails.iter().all(|trail| is_data(&trail.origin) || matches!(trail.origin, Origin::Call { .. }))
        }
    }
}

/// Whether some choice of its unknown parts could make the declared value equal to the old one.
fn fits(declared: &Value, old: &Value) -> bool {
    match (declared, old) {
        _ if old.is_hidden() => true,
        // A pure data source's result is one unknown, although most of it is written in the config.
        (Value::Unknown(_), _) => old.embedded_json().is_none() && declared.compare(old) != Sameness::Different,
        (Value::Json(inner), _) => old.embedded_json().is_some_and(|old| fits(inner, &old)),
        (Value::Map(wanted), Value::Map(_)) => wanted.iter().all(|(key, member)| fits(member, old.get(key))),
        (Value::List(wanted) | Value::Set(wanted), Value::List(had)) => {
            wanted.len() == had.len() && wanted.iter().zip(had.iter()).all(|(wanted, had)| fits(wanted, had))
        }
        _ => declared.compare(old) == Sameness::Same,
    }
}

/// Whether all that the attribute gains is written in the config, or in a pure data source on the way.
fn is_spelled_out(question: &Question) -> bool {
    let Question { model, instance, attribute, trails, .. } = question;
    let on_the_way =
        trails.iter().flat_map(|trail| &trail.via).flat_map(|&node| model.of_block(&model.graph[node].symbol).first());
    let own = instance.declared.as_ref().map(|declared| declared.get(attribute.name));
    if own.is_some_and(|own| own.pieces().len() > 1 && !fits(own, attribute.before)) {
        return true;
    }
    let declared = own.into_iter().chain(on_the_way.filter_map(|&id| model[id].declared.as_ref()));
    let written: FxHashSet<_> = declared.flat_map(leaves).collect();
    let old: FxHashSet<_> = leaves(attribute.before).into_iter().collect();
    !written.is_empty() && leaves(attribute.after).iter().all(|leaf| old.contains(leaf) || written.contains(leaf))
}
