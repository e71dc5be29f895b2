//! `lookup`: a data source that calls an API now returns something else.

use super::follows::{lead, places, takes_up};
use super::{Cause, Question, Why};
use crate::analysis::changed::leaves;
use crate::analysis::upstream::Source;
use crate::catalog::{self, Trait};
use crate::model::{Action, Instance, Origin};
use crate::value::Value;

/// A plan keeps only the new result of a lookup, so the evidence is that this result is what the attribute takes up.
pub(super) fn explain(question: &Question) -> Option<Why> {
    let Question { analysis, model, id, attribute, trails, .. } = question;
    let lookups: Vec<Source> =
        analysis.sources(*id, trails).into_iter().filter(|source| is_lookup(&model[source.instance])).collect();
    if lookups.is_empty() || attribute.after.is_unknown() {
        return None;
    }
    let (old, new) = (leaves(attribute.before), leaves(attribute.after));
    let result = |source: &Source| source.part(model[source.instance].after()).clone();
    let stands_in = |leaves_of_side: &[_], value: &Value| takes_up(&[], leaves_of_side, value);
    let is_taken_up = |source: &&Source| {
        let result = result(source);
        let is_new_part = result.as_items().is_some() || result.as_map().is_some() || !stands_in(&old, &result);
        result == *attribute.after || (is_new_part && takes_up(&old, &new, &result))
    };
    // An attribute that was empty did not come from the lookup before, so someone added the reference.
    let was_set = !attribute.before.is_blank();
    let is_only_origin =
        trails.iter().all(|trail| matches!(trail.origin, Origin::Block(_))) && is_wholly_looked_up(question);

    if let Some(source) =
        lookups.iter().find(is_taken_up).or(lookups.first().filter(|_| is_only_origin)).filter(|_| was_set)
    {
        let because = format!(
            "{}, which looks it up on every plan and now finds something else. An edit to that expression would look the same.",
            lead(question, source)
        );
        let next_step = format!("To stop following it, pin the value or add `{}` to `ignore_changes`.", attribute.name);
        return Some(Why::new(Cause::Lookup, because).then(next_step).at(places(question, source)));
    }
    let unseen = lookups
        .iter()
        .find(|source| !stands_in(&new, &result(source)))
        .filter(|_| was_set && !is_spelled_out(question))?;
    let because = format!(
        "{}. Either that lookup finds something else now or the config was edited; the plan does not show which.",
        lead(question, unseen)
    );
    Some(
        Why::new(Cause::Unexplained, because)
            .then("The config's history tells. Plan JSON also shows what the lookup returned.")
            .at(places(question, unseen)),
    )
}

fn is_lookup(instance: &Instance) -> bool {
    let has = |wanted| catalog::has_trait(instance.address.kind(), wanted);
    instance.address.is_data() && instance.action() == Action::NoOp && !has(Trait::Pure) && !has(Trait::Constant)
}

/// Whether the argument is one attribute of a data source and nothing else.
fn is_wholly_looked_up(question: &Question) -> bool {
    let declared =
        question.instance.declared.as_ref().and_then(|declared| declared.get(question.attribute.name).as_unknown());
    declared.is_some_and(|unknown| matches!(unknown.term(), crate::value::Term::Attribute { instance, .. } if question.model.find(instance.as_str()).is_some_and(|id| is_lookup(&question.model[id]))))
}

/// Whether all that the attribute gains is written in the config, or in a pure data source on the way.
fn is_spelled_out(question: &Question) -> bool {
    let Question { model, instance, attribute, trails, .. } = question;
    let on_the_way =
        trails.iter().flat_map(|trail| &trail.via).flat_map(|&node| model.of_block(&model.graph[node].symbol).first());
    let own = instance.declared.as_ref().map(|declared| declared.get(attribute.name));
    let written: rustc_hash::FxHashSet<_> =
        own.into_iter().chain(on_the_way.filter_map(|&id| model[id].declared.as_ref())).flat_map(leaves).collect();
    let old: rustc_hash::FxHashSet<_> = leaves(attribute.before).into_iter().collect();
    let is_derived_whole = own.is_some_and(|own| own.is_known())
        && attribute.after.children().next().is_none()
        && attribute.after.embedded_json().is_none();
    !written.is_empty()
        && !is_derived_whole
        && leaves(attribute.after).iter().all(|leaf| old.contains(leaf) || written.contains(leaf))
}
