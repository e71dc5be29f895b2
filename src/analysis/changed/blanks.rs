//! Compares values while ignoring the ways in which providers spell "not set".
//!
//! A provider turns null, `""`, `[]` and `{}` into one another freely, and these are called blank. Providers built on
//! the old SDK also store `false` and `0` for an argument that is null.

use super::blocks::is_block_list;
use crate::value::{Map, Value};

/// Whether `false`, `0` and blocks that hold nothing else may stand for an argument that is not set.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Zeros {
    AreValues,
    MayBeUnset,
}

/// Whether two values are the same at every depth, apart from one kind of blank standing in place of another.
pub fn same_but_for_blanks(before: &Value, after: &Value) -> bool {
    is_same(before, after, Zeros::AreValues)
}

/// Like [`same_but_for_blanks`], but `false` or `0` in `before` also equals a blank in `after`. The reverse does not
/// hold, because going from null to `false` may be an edit that overrides a default of `true`.
pub fn same_but_for_blanks_and_zeros(before: &Value, after: &Value) -> bool {
    is_same(before, after, Zeros::MayBeUnset)
}

fn is_same(before: &Value, after: &Value, zeros: Zeros) -> bool {
    if before == after {
        return true;
    }
    match (before, after) {
        (Value::Map(old), Value::Map(new)) => is_same_map(old, new, zeros),
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            old.iter().zip(new.iter()).all(|(old, new)| is_same(old, new, zeros))
        }
        _ => after.is_blank() && is_unset(before, zeros),
    }
}

fn is_same_map(old_map: &Map, new_map: &Map, zeros: Zeros) -> bool {
    old_map.beside(new_map).all(|(key, old, new)| {
        let is_removed = new.is_null() && counts_even_if_empty(old) && lacks_key(new_map, key, zeros);
        let is_added = old.is_null() && counts_even_if_empty(new) && lacks_key(old_map, key, zeros);
        !is_removed && !is_added && is_same(old, new, zeros)
    })
}

/// A key with an empty string is a real tag, and a key with an empty object is a real Kubernetes selector.
fn counts_even_if_empty(value: &Value) -> bool {
    matches!(value, Value::String(_) | Value::Map(_))
}

/// Whether a key that reads as null is absent from a map. Plan text prints null for a removed key too, so in its
/// partial maps the strict comparison assumes that the key is absent.
fn lacks_key(map: &Map, key: &str, zeros: Zeros) -> bool {
    map.get(key).is_none() || (map.is_partial() && zeros == Zeros::AreValues)
}

fn is_unset(value: &Value, zeros: Zeros) -> bool {
    if zeros == Zeros::AreValues {
        return value.is_blank();
    }
    match value {
        Value::Bool(is_true) => !is_true,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::List(blocks) if is_block_list(value) => {
            blocks.iter().flat_map(Value::children).all(|member| is_unset(member, zeros))
        }
        _ => value.is_blank(),
    }
}
