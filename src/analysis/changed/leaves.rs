//! Flattens a value into its *leaves*: the strings, numbers and booleans in it, as text.
//!
//! Leaves show that one value was built from another whatever its shape, as when a bucket's ARN turns up somewhere
//! inside a policy.

use rustc_hash::FxHashSet;

use crate::value::{Text, Value};

/// Each leaf of one value is searched for in each leaf of another, so only this many of either are compared.
const MAX_LEAVES_COMPARED: usize = 256;

/// The leaves of a value, including those inside a string of JSON. A secret is represented by its marker.
pub fn leaves(value: &Value) -> Vec<Text> {
    first_leaves(value, usize::MAX)
}

/// Whether some leaf of `value` occurs inside one of these leaves.
pub fn contains_part_of(leaves: &[Text], value: &Value) -> bool {
    gains_part_of(&[], leaves, value)
}

/// Whether some leaf of `value` occurs inside one of the new leaves that is not among the old ones.
pub fn gains_part_of(old_leaves: &[Text], new_leaves: &[Text], value: &Value) -> bool {
    let old_leaves: FxHashSet<&Text> = old_leaves.iter().collect();
    let gained: Vec<&Text> =
        new_leaves.iter().filter(|leaf| !old_leaves.contains(leaf)).take(MAX_LEAVES_COMPARED).collect();

    // Many leaves of a large object are empty strings, so more are collected than will be compared.
    let mut parts = first_leaves(value, 2 * MAX_LEAVES_COMPARED);
    parts.retain(|part| !part.is_empty());
    parts.truncate(MAX_LEAVES_COMPARED);
    parts.iter().any(|part| gained.iter().any(|leaf| leaf.contains(part.as_str())))
}

/// Whether a string that holds JSON is decoded, or is one leaf.
#[derive(Clone, Copy, PartialEq, Eq)]
enum JsonStrings {
    Decode,
    Keep,
}

fn first_leaves(value: &Value, limit: usize) -> Vec<Text> {
    let mut leaves = Vec::new();
    collect_leaves(value, JsonStrings::Decode, limit, &mut leaves);
    leaves
}

fn collect_leaves(value: &Value, json_strings: JsonStrings, limit: usize, leaves: &mut Vec<Text>) {
    if json_strings == JsonStrings::Decode
        && value.as_str().is_some()
        && let Some(document) = value.embedded_json()
    {
        // Only one level is decoded, so that JSON nested in JSON cannot multiply the work.
        collect_leaves(&document, JsonStrings::Keep, limit, leaves);
    } else if let Value::Secret(secret) = value {
        leaves.extend(secret.marker());
    } else {
        leaves.extend(value.to_text());
    }

    for child in value.children() {
        if leaves.len() >= limit {
            break;
        }
        collect_leaves(child, json_strings, limit, leaves);
    }
}
