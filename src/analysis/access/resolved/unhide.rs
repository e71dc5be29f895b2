//! Fills in what plan text leaves out as `# (2 unchanged elements hidden)`.
//!
//! What is hidden is the same before and after the apply. So the complete new value, which the config gives, completes
//! the old value too.

use rustc_hash::FxHashSet;

use crate::analysis::access::side::{BeforeAfter, Side};
use crate::value::{Map, Value};

/// Whether plan text left out the value or some part of it.
pub fn has_hidden_part(value: &Value) -> bool {
    value.any(&mut |part| part.is_hidden() || part.as_map().is_some_and(Map::is_partial))
}

/// The value with everything that is hidden read as unset.
pub fn hidden_as_unset(value: &Value) -> Value {
    if !has_hidden_part(value) {
        return value.clone();
    }
    match value {
        Value::Map(map) => Value::Map(map.clone().with_partial(false)).map_children(hidden_as_unset),
        Value::Unknown(_) => Value::Null,
        _ => value.map_children(hidden_as_unset),
    }
}

/// Fills the hidden parts on both sides of the apply from the `complete` new value. A part stays hidden if the two
/// cannot be lined up.
pub fn fill_hidden_parts(planned: &BeforeAfter<Value>, complete: &Value) -> BeforeAfter<Value> {
    if planned.after.is_hidden() {
        return BeforeAfter::unchanged(complete.clone());
    }
    let filled = match (&planned.before, &planned.after) {
        (Value::Json(before), Value::Json(after)) => fill_json(before, after, complete),
        (Value::Map(before), Value::Map(after)) => fill_map(planned, BeforeAfter { before, after }, complete),
        (Value::List(before), Value::List(after)) if has_hidden_part(&planned.after) => {
            fill_list(before, after, complete.items())
        }
        _ => None,
    };
    filled.unwrap_or_else(|| planned.clone())
}

/// Fills what plan text shows inside `jsonencode(...)`.
fn fill_json(before: &Value, after: &Value, complete: &Value) -> Option<BeforeAfter<Value>> {
    let planned = BeforeAfter { before: before.clone(), after: after.clone() };
    let complete = complete.embedded_json()?;
    let filled = fill_hidden_parts(&planned, &complete);
    Some(BeforeAfter { before: Value::Json(filled.before.into()), after: Value::Json(filled.after.into()) })
}

fn fill_map(planned: &BeforeAfter<Value>, maps: BeforeAfter<&Map>, complete: &Value) -> Option<BeforeAfter<Value>> {
    let complete_map = complete.as_map()?;
    // If the config contradicts what the plan shows, it cannot be trusted for what the plan hides.
    if !is_consistent(&planned.after, complete) {
        return None;
    }
    let mut entries = BeforeAfter::from_fn(|side| maps[side].entries().to_vec());
    for (key, complete_member) in complete_map.iter() {
        // Plan text shows an added or a removed key in full.
        if maps.before.get(key).is_some() != maps.after.get(key).is_some() {
            continue;
        }
        let member = BeforeAfter::from_fn(|side| planned[side].get(key).clone());
        let filled = fill_hidden_parts(&member, complete_member);
        // Of two entries with one key, the map keeps the later.
        entries.before.push((key.clone(), filled.before));
        entries.after.push((key.clone(), filled.after));
    }
    Some(BeforeAfter { before: Value::Map(entries.before.into()), after: Value::Map(entries.after.into()) })
}

fn fill_list(before: &[Value], after: &[Value], complete: &[Value]) -> Option<BeforeAfter<Value>> {
    let replacements = elements_behind_hidden(after, complete)?;
    let hidden_before: Vec<&Value> = before.iter().filter(|element| has_hidden_part(element)).collect();
    let hidden_after: Vec<&Value> = after.iter().filter(|element| has_hidden_part(element)).collect();
    // Hidden elements are paired by their order, which takes equally many on both sides and in the config.
    if hidden_before.len() != replacements.len() || hidden_after.len() != replacements.len() {
        return None;
    }
    let mut filled = Vec::new();
    for ((old, new), replacement) in hidden_before.into_iter().zip(hidden_after).zip(replacements) {
        filled.push(fill_hidden_parts(&BeforeAfter { before: old.clone(), after: new.clone() }, replacement));
    }
    Some(BeforeAfter {
        before: replace_hidden_elements(before, &filled, Side::Before),
        after: replace_hidden_elements(after, &filled, Side::After),
    })
}

/// The elements of the complete list that the planned list hides, wholly or in part.
fn elements_behind_hidden<'c>(planned: &[Value], complete: &'c [Value]) -> Option<Vec<&'c Value>> {
    let side_by_side = planned.iter().zip(complete);
    let is_in_same_order = planned.len() == complete.len()
        && side_by_side.clone().all(|(planned, complete)| is_consistent(planned, complete));
    if is_in_same_order {
        return Some(side_by_side.filter(|(planned, _)| has_hidden_part(planned)).map(|(_, value)| value).collect());
    }
    // The plan sorts a set, so its order is not the config's. Strings can still be matched by their values.
    if complete.iter().any(|element| element.as_str().is_none()) {
        return None;
    }
    let shown: FxHashSet<&Value> = planned.iter().collect();
    Some(complete.iter().filter(|element| !shown.contains(element)).collect())
}

/// The list with the next of `filled` in the place of each element that has a hidden part.
fn replace_hidden_elements(planned: &[Value], filled: &[BeforeAfter<Value>], side: Side) -> Value {
    let mut filled = filled.iter();
    let mut elements = Vec::new();
    for element in planned {
        if has_hidden_part(element)
            && let Some(replacement) = filled.next()
        {
            elements.push(replacement[side].clone());
        } else {
            elements.push(element.clone());
        }
    }
    Value::list(elements)
}

/// Whether nothing that the plan shows contradicts the complete value.
fn is_consistent(planned: &Value, complete: &Value) -> bool {
    if let Some(map) = planned.as_map() {
        return map.iter().all(|(key, member)| is_consistent(member, complete.get(key)));
    }
    match (planned.to_text(), complete.to_text()) {
        (Some(planned), Some(complete)) => planned == complete,
        _ => true,
    }
}
