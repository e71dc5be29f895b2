//! Proof that two values mean the same.

use std::collections::BTreeSet;

use super::{Subject, decode, holds_secret, yaml};
use crate::catalog;
use crate::policy::Policy;
use crate::value::Value;

/// How the two sides differ, if they provably mean the same: "whitespace", "the order of the statements".
pub fn only_spelling(subject: &Subject) -> Option<&'static str> {
    let Subject { before, after, .. } = *subject;
    if before == after {
        return None;
    }
    if is_set(subject)
        && let (Some(old), Some(new)) = (before.as_items(), after.as_items())
        && is_certain(before)
        && old.iter().collect::<BTreeSet<_>>() == new.iter().collect()
    {
        return Some("the order of its elements");
    }
    let mut spelling = None;
    same(before, after, &mut spelling).then_some(spelling?)
}

pub fn is_set(subject: &Subject) -> bool {
    subject.after.as_items().is_some() && catalog::is_set(subject.resource_type, subject.attribute) == Some(true)
}

/// Whether `==` proves sameness.
fn is_certain(value: &Value) -> bool {
    value.identifies() && !value.any(&mut |part| part.as_str().is_some() && holds_secret(part))
}

/// Whether the two mean the same. The first difference in spelling is noted.
fn same(before: &Value, after: &Value, spelling: &mut Option<&'static str>) -> bool {
    match (before, after) {
        // What a text plan hides is unchanged.
        _ if before.is_hidden() && after.is_hidden() => true,
        (Value::Map(old), Value::Map(new)) => {
            old.keys().eq(new.keys()) && old.values().zip(new.values()).all(|(old, new)| same(old, new, spelling))
        }
        (Value::List(old), Value::List(new)) => {
            old.len() == new.len() && old.iter().zip(new.iter()).all(|(old, new)| same(old, new, spelling))
        }
        _ if before == after => is_certain(before),
        _ => respelled(before, after).map(|found| spelling.get_or_insert(found)).is_some(),
    }
}

fn respelled(before: &Value, after: &Value) -> Option<&'static str> {
    (is_certain(before) && is_certain(after)).then_some(())?;
    if let (Some(old), Some(new)) = (before.embedded_json(), after.embedded_json()) {
        return match old == new {
            true => Some("the layout of its JSON"),
            false => {
                (Policy::parse(&old)? == Policy::parse(&new)?).then_some("the order and spelling of its statements")
            }
        };
    }
    let (old, new) = (before.as_str()?, after.as_str()?);
    if decode::is_rewrapped(old, new) {
        return Some("the line breaks in its base64");
    }
    (yaml::parse(old)? == yaml::parse(new)?).then_some("the layout of its YAML")
}
