//! Finds out whether Terraform knows a value only after apply, and because of what.
//!
//! A term's own [`Timing`] only says that some operand is known after apply. That need not hold for the result:
//! Terraform can plan `keys({ a = aws_vpc.main.id })`, but not `toset([aws_vpc.main.id])`. The functions here follow
//! how each operation treats unknown operands. Each gives the *cause*, such as `aws_vpc.main.id`, and gives `None`
//! unless it is certain.

use super::symbolic::filtered_entries;
use crate::value::{Operator, Term, Timing, Value};

/// Functions that pass on the elements of their arguments without looking at them.
const REARRANGING_FUNCTIONS: [&str; 12] = [
    "merge",
    "concat",
    "values",
    "flatten",
    "tolist",
    "tomap",
    "toset",
    "convert",
    "reverse",
    "setproduct",
    "coalescelist",
    "setunion",
];

/// What keeps the keys or the length of a collection unknown until apply. For a plain value such as a `count`, it is
/// what keeps that value unknown.
pub fn cause_of_unknown_keys(value: &Value) -> Option<&Value> {
    // The members of a set are its keys.
    if matches!(value, Value::Set(_)) {
        return cause_of_unknown_part(value);
    }
    match value.as_call() {
        Some((Operator::Function("toset" | "setunion"), _)) => cause_of_unknown_part(value),
        Some((Operator::Conditional, [test, arms @ ..])) => {
            cause_of_wholly_unknown(test).or_else(|| arms.iter().find_map(cause_of_unknown_keys))
        }
        Some((Operator::Index, [map @ Value::Map(_), key])) => {
            cause_of_wholly_unknown(key).or_else(|| map.children().find_map(cause_of_unknown_keys))
        }
        _ => cause_of_wholly_unknown(value),
    }
}

/// What keeps at least some part of a value unknown until apply.
pub fn cause_of_unknown_part(value: &Value) -> Option<&Value> {
    let Value::Unknown(unknown) = value else { return value.children().find_map(cause_of_unknown_part) };
    if unknown.timing() != Timing::Apply {
        return None;
    }
    match value.as_call() {
        Some((Operator::Conditional | Operator::Filtered, operands)) => operands.iter().find_map(cause_of_unknown_part),
        Some((Operator::For, [_, _, element, _])) => {
            cause_of_wholly_unknown(value).or_else(|| cause_of_unknown_part(element))
        }
        Some((Operator::Function(name), operands)) if REARRANGING_FUNCTIONS.contains(&name) => {
            operands.iter().find_map(cause_of_unknown_part)
        }
        _ => cause_of_wholly_unknown(value),
    }
}

/// What keeps a value unknown as a whole until apply, so that a plan shows just `(known after apply)` for it.
pub fn cause_of_wholly_unknown(value: &Value) -> Option<&Value> {
    let unknown = match value {
        // `jsonencode` needs every part of its argument.
        Value::Json(encoded) => return cause_of_unknown_part(encoded),
        Value::Unknown(unknown) if unknown.timing() == Timing::Apply => unknown,
        _ => return None,
    };
    match unknown.term() {
        Term::Attribute { .. } | Term::AfterApply => Some(value),
        Term::Concat(pieces) => pieces.iter().find_map(cause_of_wholly_unknown),
        Term::Call { operator, .. } if operator.borrowed().is_volatile() => Some(value),
        Term::Call { operator, args } => cause_among_operands(operator.borrowed(), args),
        Term::Hidden | Term::Opaque | Term::Input(_) => None,
    }
}

/// What keeps the whole result of an operation unknown. Most operations need every part of every operand, and the arms
/// here are those that need less.
fn cause_among_operands<'a>(operator: Operator<&str>, operands: &'a [Value]) -> Option<&'a Value> {
    match (operator, operands) {
        // Terraform already stops at the block whose keys are unknown, so what refers to that block is not at fault.
        (Operator::Instances, _) => None,
        (Operator::For, [collection, key, _, test]) => {
            [collection, key, test].into_iter().find_map(cause_of_wholly_unknown)
        }
        (Operator::Filtered, [entries]) => filtered_entries(entries)
            .find_map(|entry| cause_of_wholly_unknown(entry.key).or_else(|| cause_of_wholly_unknown(entry.test))),
        (Operator::Index, [map @ Value::Map(_), key]) => {
            cause_of_wholly_unknown(key).or_else(|| map.children().find_map(cause_of_wholly_unknown))
        }
        (Operator::Function("length" | "keys"), [collection]) => cause_of_unknown_keys(collection),
        (Operator::Function("zipmap"), [keys, values]) => {
            cause_of_unknown_part(keys).or_else(|| cause_of_wholly_unknown(values))
        }
        // The later arguments may never be looked at.
        (Operator::Function("try" | "can" | "coalesce"), [first, ..]) => cause_of_unknown_part(first),
        (Operator::Function("lookup"), [map, key, ..]) => {
            cause_of_wholly_unknown(map).or_else(|| cause_of_wholly_unknown(key))
        }
        _ if accepts_unknown_elements(operator) => operands.iter().find_map(cause_of_wholly_unknown),
        _ => operands.iter().find_map(cause_of_unknown_part),
    }
}

/// Whether an operation only picks or moves elements, and so works on a collection in which some are unknown.
fn accepts_unknown_elements(operator: Operator<&str>) -> bool {
    match operator {
        Operator::Conditional | Operator::Index | Operator::Grouped => true,
        Operator::Function(name) => {
            matches!(name, "element" | "one" | "slice") || REARRANGING_FUNCTIONS.contains(&name)
        }
        _ => false,
    }
}
