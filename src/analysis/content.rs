//! Compares a planned object with an existing one, allowing for what a provider does to an object that it reads back.
//!
//! The config may leave `max_session_duration` out where the state has `3600`, list a set in another order, or spell a
//! JSON document with other spacing. None of that makes it another object.

use crate::value::{Sameness, Value};

/// Comparing lists in any order takes quadratic time, so longer ones are compared only in their given order. A provider
/// keeps that the same for equal sets.
const MAX_ITEMS_IN_ANY_ORDER: usize = 32;

/// Whether nothing that is known of the planned value `new` contradicts the existing value `old`.
pub fn agrees(old: &Value, new: &Value) -> bool {
    if is_unknown_or_secret(old) || is_unknown_or_secret(new) {
        return old.compare(new) != Sameness::Different;
    }
    if let (Value::Map(old_map), Value::Map(new_map)) = (old, new) {
        return old_map.keys_of_both(new_map).all(|name| agrees(old.get(name), new.get(name)));
    }
    if new.is_blank() {
        return may_be_provider_default(old);
    }
    match (old, new) {
        // An older provider version may have stored nothing for a flag that is off.
        (Value::Null, Value::Bool(false)) => true,
        (Value::List(old) | Value::Set(old), Value::List(new) | Value::Set(new)) => items_agree(old, new),
        _ => old.compare(new) == Sameness::Same || documents_agree(old, new),
    }
}

fn is_unknown_or_secret(value: &Value) -> bool {
    matches!(value, Value::Unknown(_) | Value::Secret(_))
}

/// Whether the provider may have filled in `old` where the config sets nothing. It does that for numbers, bools and
/// whole nested blocks. A string or a list of strings was most likely written by somebody.
fn may_be_provider_default(old: &Value) -> bool {
    match old {
        Value::Map(map) => map.values().all(|value| agrees(value, &Value::Null)),
        Value::String(_) => old.is_blank(),
        Value::List(items) => items.iter().all(|item| item.as_map().is_some()),
        _ => true,
    }
}

fn items_agree(old_items: &[Value], new_items: &[Value]) -> bool {
    if old_items.len() != new_items.len() {
        return false;
    }
    if old_items.iter().zip(new_items).all(|(old, new)| agrees(old, new)) {
        return true;
    }
    old_items.len() <= MAX_ITEMS_IN_ANY_ORDER
        && new_items.iter().all(|new| old_items.iter().any(|old| agrees(old, new)))
}

/// Whether both values are JSON documents in strings, and those agree.
fn documents_agree(old: &Value, new: &Value) -> bool {
    let Some(old_document) = old.embedded_json() else { return false };
    let Some(new_document) = new.embedded_json() else { return false };
    agrees(&old_document, &new_document)
}
