//! Builds the terms for `!`, `&&`, `||` and `? :`, and simplifies them on the way.
//!
//! Two unknown values are proved the same only if their terms are equal. So different spellings of one value should get
//! one term: `!var.on ? "a" : "b"` becomes `var.on ? "b" : "a"`.
//!
//! A *test* is a value that is true, false or an unknown boolean.

mod branches;
mod elements;
mod guards;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub use branches::Branches;
pub use elements::{Element, FilteredEntry, filtered, filtered_entries, representative_element};
pub use guards::{add_to_guard, outcome_under_guard, simplify_under_guard};

use crate::value::{Operator, Term, Text, Timing, Value};

/// Whether not even the outermost level of a value can be read. A list with unknown elements is not symbolic.
pub fn is_symbolic(value: &Value) -> bool {
    matches!(value, Value::Unknown(_) | Value::Secret(_) | Value::Json(_))
}

/// An unknown value that is identified by its name, such as `var.region` or `terraform.workspace`.
pub fn named_unknown(name: impl Into<Text>, timing: Timing) -> Value {
    Value::unknown(Term::Input(name.into()), timing)
}

pub fn not(test: &Value) -> Value {
    if let Some(holds) = test.as_bool() {
        return Value::Bool(!holds);
    }
    match test.as_call() {
        Some((Operator::Not, [negated])) => negated.clone(),
        _ => Value::apply(Operator::Not, vec![test.clone()]),
    }
}

pub fn and(left: &Value, right: &Value) -> Value {
    match (left.as_bool(), right.as_bool()) {
        (Some(false), _) | (_, Some(false)) => Value::Bool(false),
        (Some(true), _) => right.clone(),
        (_, Some(true)) => left.clone(),
        (None, None) => combine_unknown_tests(Operator::And, left, right),
    }
}

pub fn or(left: &Value, right: &Value) -> Value {
    match (left.as_bool(), right.as_bool()) {
        (Some(true), _) | (_, Some(true)) => Value::Bool(true),
        (Some(false), _) => right.clone(),
        (_, Some(false)) => left.clone(),
        (None, None) => combine_unknown_tests(Operator::Or, left, right),
    }
}

/// Both `x && x` and `x || x` are just `x`.
fn combine_unknown_tests(operator: Operator<&str>, left: &Value, right: &Value) -> Value {
    if left == right && left.identifies() {
        return left.clone();
    }
    Value::apply(operator, vec![left.clone(), right.clone()])
}

/// `test ? then : otherwise`.
pub fn conditional(test: &Value, then: Value, otherwise: Value) -> Value {
    // In `x ? (x ? a : b) : c` the inner test is already decided, which leaves `x ? a : c`.
    let then = match arms_under_same_test(&then, test) {
        Some((inner_then, _)) => inner_then.clone(),
        None => then,
    };
    let otherwise = match arms_under_same_test(&otherwise, test) {
        Some((_, inner_otherwise)) => inner_otherwise.clone(),
        None => otherwise,
    };

    if let Some(holds) = test.as_bool() {
        return if holds { then } else { otherwise };
    }
    if let Some((Operator::Not, [negated])) = test.as_call() {
        return conditional(negated, otherwise, then);
    }
    if then == otherwise {
        return then;
    }
    match (then.as_bool(), otherwise.as_bool()) {
        (Some(true), Some(false)) => test.clone(),
        (Some(false), Some(true)) => not(test),
        _ => Value::apply(Operator::Conditional, vec![test.clone(), then, otherwise]),
    }
}

/// The two arms of `value`, if it is a conditional on this very test.
fn arms_under_same_test<'a>(value: &'a Value, test: &Value) -> Option<(&'a Value, &'a Value)> {
    match value.as_call()? {
        (Operator::Conditional, [own_test, then, otherwise]) if own_test == test && test.identifies() => {
            Some((then, otherwise))
        }
        _ => None,
    }
}

/// A small term that stands for a large one. Two digests are the same exactly when the values are.
pub fn digest(value: &Value) -> Value {
    if value.identifies() { term_from_hash(Operator::Digest, value, 0) } else { Value::opaque() }
}

/// A term whose only operand is a hash of the value and the salt.
fn term_from_hash(operator: Operator, value: &Value, salt: usize) -> Value {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((value, salt));
    let is_known_while_planning = value.as_unknown().is_some_and(|unknown| unknown.timing() == Timing::Plan);
    let timing = if is_known_while_planning { Timing::Plan } else { Timing::Unclear };
    Value::unknown(Term::Call { operator, args: vec![(hash as i64).into()] }, timing)
}
