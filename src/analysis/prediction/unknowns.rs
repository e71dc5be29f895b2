//! Fills the unknown parts of a planned value with what the config says about them.
//!
//! Where the plan has `resources = [(known after apply)]`, the config may have `["${aws_sqs_queue.jobs.arn}/*"]`.
//! That is still unknown, but it says what the value will be.

use rustc_hash::FxHashSet;

use crate::value::Value;

/// The planned value, with the declared one in each place where the plan has an unknown.
pub fn fill_unknowns(planned: &Value, declared: &Value) -> Value {
    if declared.is_null() || !planned.has_unknown() {
        return planned.clone();
    }
    match planned {
        Value::Unknown(_) => declared.clone(),
        Value::Map(members) if declared.as_map().is_some() => {
            Value::map(members.iter().map(|(name, member)| (name.clone(), fill_unknowns(member, declared.get(name)))))
        }
        Value::List(items) if declared.as_items().is_some() => Value::list(fill_items(items, declared.items())),
        _ => planned.clone(),
    }
}

fn fill_items(planned: &[Value], declared: &[Value]) -> Vec<Value> {
    let are_same_blocks_in_same_order = planned.len() == declared.len()
        && planned.iter().zip(declared).all(|(planned, declared)| may_be_same_block(planned, declared));
    if are_same_blocks_in_same_order {
        planned.iter().zip(declared).map(|(planned, declared)| fill_unknowns(planned, declared)).collect()
    } else {
        fill_set_items(planned, declared)
    }
}

/// Whether the planned value is a block, and no string, number or boolean in it contradicts the declared block.
fn may_be_same_block(planned: &Value, declared: &Value) -> bool {
    let Some(members) = planned.as_map() else { return false };
    members.iter().all(|(name, member)| match (member.to_text(), declared.get(name).to_text()) {
        (Some(planned_text), Some(declared_text)) => planned_text == declared_text,
        _ => true,
    })
}

/// A plan sorts a set, so positions mean nothing. Its unknown items must be the declared items that it does not show,
/// and are replaced by those if the numbers agree.
fn fill_set_items(planned: &[Value], declared: &[Value]) -> Vec<Value> {
    let known: FxHashSet<&Value> = planned.iter().filter(|item| !item.has_unknown()).collect();
    let mut not_shown = Vec::new();
    for item in declared {
        // The provider adds defaults to a block, so a known one is taken to be shown without being compared.
        let is_shown = if item.as_map().is_some() { !item.has_unknown() } else { known.contains(item) };
        if !is_shown {
            not_shown.push(item);
        }
    }

    let mut items = planned.to_vec();
    let unknown_items: Vec<&mut Value> = items.iter_mut().filter(|item| item.has_unknown()).collect();
    if unknown_items.len() == not_shown.len() {
        for (unknown, replacement) in unknown_items.into_iter().zip(not_shown) {
            *unknown = replacement.clone();
        }
    }
    items
}
