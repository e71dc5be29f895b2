//! Whether a planned object has the content of an existing one.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::value::{Sameness, Text, Value};

/// Longer lists are compared in their order, which a provider keeps stable for equal sets.
const MAX_UNORDERED: usize = 32;

/// Whether nothing that is known of `new` contradicts `old`. A provider fills in defaults when it reads an object
/// back, so only text counts as missing from `new`.
pub fn agrees(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Unknown(_) | Value::Secret(_), _) | (_, Value::Unknown(_) | Value::Secret(_)) => {
            old.compare(new) != Sameness::Different
        }
        (Value::Map(old_map), Value::Map(new_map)) => {
            old_map.keys_of_both(new_map).all(|name| agrees(old.get(name), new.get(name)))
        }
        (Value::Map(map), _) if new.is_blank() => map.values().all(|value| agrees(value, &Value::Null)),
        (Value::String(_), _) if new.is_blank() => old.is_blank(),
        (Value::List(items), _) if new.is_blank() => items.iter().all(|item| item.as_map().is_some()),
        _ if new.is_blank() => true,
        (Value::Null, Value::Bool(false)) => true,
        (Value::List(old) | Value::Set(old), Value::List(new) | Value::Set(new)) => {
            let in_order = || old.iter().zip(new.iter()).all(|(old, new)| agrees(old, new));
            let in_any_order = || new.iter().all(|new| old.iter().any(|old| agrees(old, new)));
            old.len() == new.len() && (in_order() || (old.len() <= MAX_UNORDERED && in_any_order()))
        }
        _ if old.compare(new) == Sameness::Same => true,
        _ => old.embedded_json().zip(new.embedded_json()).is_some_and(|(old, new)| agrees(&old, &new)),
    }
}

/// A hash of one known scalar and the attribute that it is in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leaf {
    pub hash: u64,
    pub is_text: bool,
}

pub fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// The leaves of some attributes, sorted.
pub fn leaves<'a>(attributes: impl Iterator<Item = (&'a Text, &'a Value)>) -> Vec<Leaf> {
    fn collect(attribute: &str, value: &Value, leaves: &mut Vec<Leaf>) {
        match (value, value.embedded_json()) {
            (Value::String(_), Some(inner)) => collect(attribute, &inner, leaves),
            (Value::String(text), None) if !text.is_empty() => {
                leaves.push(Leaf { hash: hash((attribute, text)), is_text: true });
            }
            (Value::Number(_) | Value::Bool(true), _) => {
                leaves.push(Leaf { hash: hash((attribute, value)), is_text: false });
            }
            (Value::Secret(secret), _) if secret.is_comparable() => {
                leaves.push(Leaf { hash: hash((attribute, value)), is_text: true });
            }
            _ => value.children().for_each(|child| collect(attribute, child, leaves)),
        }
    }
    let mut leaves = Vec::new();
    attributes.for_each(|(attribute, value)| collect(attribute, value, &mut leaves));
    leaves.sort_unstable();
    leaves.dedup();
    leaves
}
