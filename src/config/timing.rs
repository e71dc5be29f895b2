//! Whether Terraform can know a value while planning.
//!
//! A term's own [`Timing`] only says that some operand comes late. These functions follow how each operation treats
//! unknown operands, and name the late value only where it does hold the result back.

use super::symbolic::entries;
use crate::value::{Operator, Term, Timing, Value};

/// Functions that pass on the elements of their arguments without looking at them.
const REARRANGING: [&str; 12] = [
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

/// The late value that keeps a collection's keys, members or length unknown, or a plain value itself.
pub fn holds_back_keys(value: &Value) -> Option<&Value> {
    match (value, value.as_call()) {
        (Value::Set(_), _) | (_, Some((Operator::Function("toset" | "setunion"), _))) => holds_back_part(value),
        (_, Some((Operator::Conditional, [test, arms @ ..]))) => {
            holds_back(test).or_else(|| arms.iter().find_map(holds_back_keys))
        }
        (_, Some((Operator::Index, [arms @ Value::Map(_), key]))) => {
            holds_back(key).or_else(|| arms.children().find_map(holds_back_keys))
        }
        _ => holds_back(value),
    }
}

/// The late value that keeps some part of this one unknown.
pub fn holds_back_part(value: &Value) -> Option<&Value> {
    let Value::Unknown(unknown) = value else { return value.children().find_map(holds_back_part) };
    match value.as_call().filter(|_| unknown.timing() == Timing::Apply) {
        Some((Operator::Conditional | Operator::Filtered, args)) => args.iter().find_map(holds_back_part),
        Some((Operator::For, [_, _, element, _])) => holds_back(value).or_else(|| holds_back_part(element)),
        Some((Operator::Function(function), args)) if REARRANGING.contains(&function) => {
            args.iter().find_map(holds_back_part)
        }
        _ => holds_back(value),
    }
}

/// The late value that keeps this one wholly unknown.
pub fn holds_back(value: &Value) -> Option<&Value> {
    let unknown = match value {
        Value::Json(inner) => return holds_back_part(inner),
        Value::Unknown(unknown) if unknown.timing() == Timing::Apply => unknown,
        _ => return None,
    };
    let (operator, args) = match unknown.term() {
        Term::Attribute { .. } | Term::AfterApply => return Some(value),
        Term::Concat(pieces) => return pieces.iter().find_map(holds_back),
        Term::Call { operator, args } => (operator.borrowed(), args.as_slice()),
        Term::Hidden | Term::Opaque | Term::Input(_) => return None,
    };
    match (operator, args) {
        _ if operator.is_volatile() => Some(value),
        // The block that makes them is where Terraform stops.
        (Operator::Instances, _) => None,
        (Operator::For, [collection, key, _, test]) => [collection, key, test].into_iter().find_map(holds_back),
        (Operator::Filtered, [written]) => {
            entries(written).find_map(|entry| holds_back(entry.key).or_else(|| holds_back(entry.test)))
        }
        (Operator::Index, [arms @ Value::Map(_), key]) => {
            holds_back(key).or_else(|| arms.children().find_map(holds_back))
        }
        (Operator::Function("length" | "keys"), [collection]) => holds_back_keys(collection),
        (Operator::Function("zipmap"), [keys, values]) => holds_back_part(keys).or_else(|| holds_back(values)),
        (Operator::Function("try" | "can" | "coalesce"), [first, ..]) => holds_back_part(first),
        (Operator::Function("lookup"), [map, key, ..]) => holds_back(map).or_else(|| holds_back(key)),
        (
            Operator::Conditional
            | Operator::Index
            | Operator::Grouped
            | Operator::Function("element" | "one" | "slice"),
            _,
        ) => args.iter().find_map(holds_back),
        (Operator::Function(function), _) if REARRANGING.contains(&function) => args.iter().find_map(holds_back),
        _ => args.iter().find_map(holds_back_part),
    }
}
