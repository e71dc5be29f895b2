//! Compares two strings by what they encode where both encode the same sort of thing, and otherwise as text.
//!
//! Two `user_data` strings in base64 are compared as the scripts inside them, and two JSON documents key by key.

use super::unrelated_values;
use crate::diff::decode::{Decoded, decode};
use crate::diff::place::Place;
use crate::diff::tree::{Label, Node};
use crate::diff::{statements, text};
use crate::value::Value;

/// Each side is a string, or a JSON document with unknown or hidden parts, which has no exact string.
pub fn difference(label: Label, before: &Value, after: &Value, place: &Place) -> Option<Node> {
    if let Some(inside) = place.decoded()
        && let Some(old) = decode(before, place.secrets)
        && let Some(new) = decode(after, place.secrets)
    {
        match (old, new) {
            (Decoded::Json(old), Decoded::Json(new)) => return Some(json_difference(label, &old, &new, &inside)),
            // Only a diff of the text can show a changed comment or a changed layout.
            (Decoded::Yaml(old), Decoded::Yaml(new)) if old.comments == new.comments => {
                if let Some(node) = super::difference(label, &old.value, &new.value, &inside) {
                    return Some(node);
                }
            }
            (Decoded::Base64(old), Decoded::Base64(new)) if old.text != new.text => {
                let is_encoded_alike = old.is_zipped == new.is_zipped;
                let note = if is_encoded_alike { new.note() } else { "decoded; only one side is zipped" };
                return Some(super::difference(label, &old.text, &new.text, &inside)?.with_note(note));
            }
            _ => {}
        }
    }
    match (before.as_str(), after.as_str()) {
        (Some(old), Some(new)) => Some(text::difference(label, old, new, place.detail)),
        _ => Some(unrelated_values(label, before, after, place)),
    }
}

fn json_difference(label: Label, old: &Value, new: &Value, place: &Place) -> Node {
    if place.is_compact()
        && let Some(policy_changes) = statements::difference(label, old, new)
    {
        return policy_changes;
    }
    // Equal documents still get a line. Without it, nothing would show why the value around them is listed.
    super::difference(label, old, new, place)
        .unwrap_or_else(|| Node::changed_without_values(label, "the same JSON, laid out differently"))
}
