//! Policy variables such as `${aws:username}`, which IAM reads only under `Version` 2012-10-17. Under the older version
//! they are plain text.

use super::item::Item;
use super::wildcard;
use crate::value::Value;

const OPENING: &str = "${";
/// How a policy with variables spells the plain text `${`.
const ESCAPED_OPENING: &str = "${$}{";

/// Respells an item of an old policy as a current one would have to write it, so that the two can be compared.
pub fn escape_variables(item: &Item) -> Item {
    let pieces = item.meaning.pieces();
    if !pieces.iter().filter_map(Value::as_str).any(|text| text.contains(OPENING)) {
        return item.clone();
    }
    let escaped = pieces.iter().map(|piece| match piece.as_str() {
        Some(text) => text.replace(OPENING, ESCAPED_OPENING).into(),
        None => piece.clone(),
    });
    Item { written: item.written.clone(), meaning: Value::concat(escaped) }
}

/// Whether the item looks as if it had a variable, which the version of its policy does not read.
pub fn has_unread_variable(item: &Item) -> bool {
    item.meaning.as_str().is_some_and(|text| text.contains(ESCAPED_OPENING)) && item.meaning != item.written
}

pub fn has_variable(text: &str) -> bool {
    text.contains(OPENING) && !text.contains(ESCAPED_OPENING)
}

/// The text with a star for each variable.
pub fn as_pattern(text: &str) -> String {
    if !has_variable(text) {
        return text.to_owned();
    }
    let mut pattern = String::new();
    let mut rest = text;
    while let Some((before, inside)) = rest.split_once(OPENING) {
        let Some((_, after)) = inside.split_once('}') else { break };
        pattern.push_str(before);
        pattern.push('*');
        rest = after;
    }
    pattern + rest
}

/// Whether the two are the same for some caller, as `home/${aws:username}/*` and `home/ann/*` are.
pub fn may_be_equal(left: &str, right: &str) -> bool {
    // A variable is one value, so it never stands for a wildcard.
    (may_expand_to(left, right) || may_expand_to(right, left))
        && left.matches('*').count() == right.matches('*').count()
}

fn may_expand_to(template: &str, text: &str) -> bool {
    has_variable(template) && !text.contains(OPENING) && wildcard::covers(&as_pattern(template), text)
}
