//! Recognises the drift that an edit of a provider's `default_tags` or `default_labels` leaves behind.
//!
//! The AWS provider reads an object's tags into `tags_all`, and those that are not today's defaults into `tags`. So
//! once the default for `Team` is edited, the refresh finds the old `Team` in `tags`, although nobody touched the
//! object. `tags_all` shows that: it has the same `Team` as after the last apply.

use crate::catalog;
use crate::model::{Drift, Instance};
use crate::value::{Map, Text, Value};

/// What the last apply left in an attribute such as `tags`, as today's defaults would have it read. `None` unless some
/// entry came or went only because the defaults are different.
pub fn saved_under_new_defaults(instance: &Instance, name: &str) -> Option<Value> {
    let Some(Drift::Changed { saved }) = &instance.planned.as_ref()?.drift else { return None };
    let related = attributes_with_same_defaults(instance, name);
    if related.is_empty() {
        return None;
    }
    let current = instance.before();
    let no_entries = Map::default();
    let saved_entries = saved.get(name).as_map().unwrap_or(&no_entries);
    let current_entries = current.get(name).as_map().unwrap_or(&no_entries);

    let mut entries = Vec::new();
    let mut has_moved_entry = false;
    for (key, old, new) in saved_entries.beside(current_entries) {
        let value = if old.is_null() { new } else { old };
        let has_moved = old.is_null() != new.is_null()
            && related.iter().any(|other| keeps_entry(saved.get(other), current.get(other), key, value));
        has_moved_entry |= has_moved;
        let as_read_today = if has_moved { new } else { old };
        if !as_read_today.is_null() {
            entries.push((key.clone(), as_read_today.clone()));
        }
    }
    if !has_moved_entry {
        return None;
    }
    Some(Value::Map(Map::from(entries).with_partial(saved_entries.is_partial())))
}

/// The other attributes that the same setting of the provider goes into, such as `tags_all` for `tags`.
fn attributes_with_same_defaults<'a>(instance: &'a Instance, name: &str) -> Vec<&'a Text> {
    let resource_type = instance.resource_type();
    let settings = catalog::provider_defaults(resource_type, name);
    if settings.is_empty() {
        return Vec::new();
    }
    let attributes = instance.before().as_map().into_iter().flat_map(Map::keys);
    attributes
        .filter(|other| other.as_str() != name && catalog::provider_defaults(resource_type, other) == settings)
        .collect()
}

/// Whether a map has this entry both before and after the refresh.
fn keeps_entry(saved: &Value, current: &Value, key: &str, value: &Value) -> bool {
    value.is_known() && saved.get(key) == value && current.get(key) == value
}
