//! Proves that two different values mean the same, and so differ only in their spelling.
//!
//! AWS may hand a policy back with its statements in another order. The plan then shows an update that changes nothing.

use std::collections::BTreeSet;

use super::{Subject, decode, is_or_mentions_secret, yaml};
use crate::policy::Policy;
use crate::value::Value;

/// Words for how the two sides differ, such as "the layout of its JSON", if they differ and provably mean the same.
pub fn only_spelling(subject: &Subject) -> Option<&'static str> {
    if subject.before == subject.after {
        return None;
    }
    if is_reordered_set(subject) {
        return Some("the order of its elements");
    }
    let mut first_respelling = None;
    if mean_the_same(subject.before, subject.after, &mut first_respelling) { first_respelling } else { None }
}

fn is_reordered_set(subject: &Subject) -> bool {
    let Some(old) = subject.before.as_items() else { return false };
    subject.is_set()
        && is_fully_known(subject.before)
        && BTreeSet::from_iter(old) == BTreeSet::from_iter(subject.after.items())
}

/// Whether `==` proves that another value is the same as this one. It does not for a string with a redacted part.
fn is_fully_known(value: &Value) -> bool {
    value.identifies() && !value.any(&mut |part| part.as_str().is_some() && is_or_mentions_secret(part))
}

/// Whether the values provably mean the same. The first difference in spelling is written to `first_respelling`.
fn mean_the_same(before: &Value, after: &Value, first_respelling: &mut Option<&'static str>) -> bool {
    // What a text plan hides is unchanged.
    if before.is_hidden() && after.is_hidden() {
        return true;
    }
    if let (Value::Map(old), Value::Map(new)) = (before, after) {
        return old.keys().eq(new.keys())
            && old.values().zip(new.values()).all(|(old, new)| mean_the_same(old, new, first_respelling));
    }
    if let (Value::List(old), Value::List(new)) = (before, after) {
        return old.len() == new.len()
            && old.iter().zip(new.iter()).all(|(old, new)| mean_the_same(old, new, first_respelling));
    }
    if before == after {
        return is_fully_known(before);
    }
    let Some(respelling) = respelling_of_string(before, after) else { return false };
    first_respelling.get_or_insert(respelling);
    true
}

/// Words for how two strings differ, if they encode the same JSON, policy, bytes or YAML.
fn respelling_of_string(before: &Value, after: &Value) -> Option<&'static str> {
    if !is_fully_known(before) || !is_fully_known(after) {
        return None;
    }
    if let Some(old_document) = before.embedded_json()
        && let Some(new_document) = after.embedded_json()
    {
        return respelling_of_json(&old_document, &new_document);
    }
    let old = before.as_str()?;
    let new = after.as_str()?;
    if decode::is_rewrapped_base64(old, new) {
        Some("the line breaks in its base64")
    } else if yaml::parse(old)? == yaml::parse(new)? {
        Some("the layout of its YAML")
    } else {
        None
    }
}

fn respelling_of_json(old: &Value, new: &Value) -> Option<&'static str> {
    if old == new {
        Some("the layout of its JSON")
    } else if Policy::parse(old)? == Policy::parse(new)? {
        Some("the order and spelling of its statements")
    } else {
        None
    }
}
