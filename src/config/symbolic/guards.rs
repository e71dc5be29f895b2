//! Builds and uses guards, which are the conditions under which an instance exists.
//!
//! With `count = var.on ? 1 : 0`, the guard of the instance says that `var.on` is true. Its argument
//! `size = var.on ? 3 : 0` is therefore 3.

use crate::model::Guard;
use crate::value::{Operator, Value};

/// Adds to a guard that a test has this outcome. A compound test is added as its parts where that says the same.
pub fn add_to_guard(guard: &mut Guard, test: &Value, outcome: bool) {
    match (test.as_call(), outcome) {
        (Some((Operator::Not, [negated])), _) => add_to_guard(guard, negated, !outcome),
        (Some((Operator::And, parts)), true) | (Some((Operator::Or, parts)), false) => {
            for part in parts {
                add_to_guard(guard, part, outcome);
            }
        }
        // `a ? b : false` is another spelling of `a && b`.
        (Some((Operator::Conditional, [first, second, Value::Bool(false)])), true) => {
            add_to_guard(guard, first, true);
            add_to_guard(guard, second, true);
        }
        _ => {
            let is_listed = guard.0.iter().any(|(listed, listed_outcome)| listed == test && *listed_outcome == outcome);
            if test.as_bool() != Some(outcome) && !is_listed {
                guard.0.push((test.clone(), outcome));
            }
        }
    }
}

/// The outcome that a test has whenever the guard holds. `None` if the guard does not decide it.
pub fn outcome_under_guard(test: &Value, guard: &Guard) -> Option<bool> {
    if let Some((_, outcome)) = guard.0.iter().find(|(listed, _)| listed == test && listed.identifies()) {
        return Some(*outcome);
    }
    match test.as_call()? {
        (Operator::Not, [negated]) => outcome_under_guard(negated, guard).map(|outcome| !outcome),
        (Operator::And, [left, right]) => match (outcome_under_guard(left, guard), outcome_under_guard(right, guard)) {
            (Some(false), _) | (_, Some(false)) => Some(false),
            (Some(true), Some(true)) => Some(true),
            _ => None,
        },
        (Operator::Or, [left, right]) => match (outcome_under_guard(left, guard), outcome_under_guard(right, guard)) {
            (Some(true), _) | (_, Some(true)) => Some(true),
            (Some(false), Some(false)) => Some(false),
            _ => None,
        },
        _ => None,
    }
}

/// Replaces each conditional that the guard decides by its arm. `None` if there is none, so that a value which stays
/// the same is not copied.
pub fn simplify_under_guard(value: &Value, guard: &Guard) -> Option<Value> {
    if let Some((Operator::Conditional, [test, then, otherwise])) = value.as_call() {
        let arm = if outcome_under_guard(test, guard)? { then } else { otherwise };
        return Some(simplify_under_guard(arm, guard).unwrap_or_else(|| arm.clone()));
    }
    match value {
        Value::List(items) => simplify_parts(items.iter(), guard).map(Value::list),
        Value::Set(items) => simplify_parts(items.iter(), guard).map(Value::set),
        Value::Map(map) => {
            let values = simplify_parts(map.values(), guard)?;
            Some(Value::map(map.keys().cloned().zip(values)))
        }
        _ if value.pieces().len() > 1 => simplify_parts(value.pieces().iter(), guard).map(Value::concat),
        _ => None,
    }
}

/// All the parts, simplified. `None` if none of them changes.
fn simplify_parts<'a>(parts: impl Iterator<Item = &'a Value>, guard: &Guard) -> Option<Vec<Value>> {
    let parts: Vec<_> = parts.map(|part| (part, simplify_under_guard(part, guard))).collect();
    if parts.iter().all(|(_, simplified)| simplified.is_none()) {
        return None;
    }
    Some(parts.into_iter().map(|(part, simplified)| simplified.unwrap_or_else(|| part.clone())).collect())
}
