//! Policy variables such as `${aws:username}`, which IAM reads only under `Version` 2012-10-17.

use super::normal::Item;
use super::wildcard;
use crate::value::Value;

/// How a policy with variables spells the plain text `${`.
const PLAIN_OPENING: &str = "${$}{";

/// The item as a policy of the older version means it.
pub fn as_plain_text(item: &Item) -> Item {
    let has_opening = |piece: &Value| piece.as_str().is_some_and(|text| text.contains("${"));
    if !item.meaning.pieces().iter().any(has_opening) {
        return item.clone();
    }
    let escaped = item.meaning.pieces().iter().map(|piece| match piece.as_str() {
        Some(text) => text.replace("${", PLAIN_OPENING).into(),
        None => piece.clone(),
    });
    Item { written: item.written.clone(), meaning: Value::concat(escaped) }
}

/// Whether the item looks as if it had a variable, which its policy's version does not read.
pub fn is_plain_text(item: &Item) -> bool {
    item.meaning.as_str().is_some_and(|text| text.contains(PLAIN_OPENING)) && item.meaning != item.written
}

pub fn has_variable(text: &str) -> bool {
    text.contains("${") && !text.contains(PLAIN_OPENING)
}

/// With a star for each variable.
pub fn as_pattern(text: &str) -> String {
    if !has_variable(text) {
        return text.to_owned();
    }
    let mut pattern = String::new();
    let mut rest = text;
    while let Some((before, inside)) = rest.split_once("${") {
        let Some((_, after)) = inside.split_once('}') else { break };
        pattern.push_str(before);
        pattern.push('*');
        rest = after;
    }
    pattern + rest
}

/// Whether one text has a variable where the other has a value, so that for some caller they are the same.
pub fn may_be_equal(one: &str, other: &str) -> bool {
    let stands_for = |open: &str, filled: &str| {
        has_variable(open) && !filled.contains("${") && wildcard::covers(&as_pattern(open), filled)
    };
    // A variable is one value, so it never stands for a wildcard.
    let same_wildcards = || one.matches('*').count() == other.matches('*').count();
    (stands_for(one, other) || stands_for(other, one)) && same_wildcards()
}
