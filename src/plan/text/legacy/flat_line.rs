//! Reads one attribute line of Terraform 0.11, such as `ingress.2541437006.from_port: "80" => "443"`.

use crate::plan::text::sides::ValuePair;
use crate::plan::text::tokens::quoted_string;
use crate::value::{AttrPath, Secret, Step, Value};

/// The last part of the key on the line that gives the length of a list or a set.
pub const LIST_LENGTH: &str = "#";
/// The last part of the key on the line that gives the size of a map.
pub const MAP_SIZE: &str = "%";

pub struct FlatLine<'a> {
    /// The dotted path to the value. Names are taken off its start while the nested value is built.
    pub key: &'a str,
    pub values: ValuePair,
    pub forces_replacement: bool,
}

impl<'a> FlatLine<'a> {
    /// Reads `"old" => "new" (notes)`, or the `"new"` alone of a resource that is created.
    pub fn parse(key: &'a str, text: &str) -> Option<FlatLine<'a>> {
        let mut before = Value::Null;
        let (mut after, mut notes) = read_value(text)?;
        if let Some(new_text) = notes.strip_prefix(" => ") {
            before = after;
            (after, notes) = read_value(new_text)?;
        }
        if matches!(after, Value::Secret(_)) && (before.is_null() || notes.contains("(attribute changed)")) {
            after = Value::Secret(Secret::UnseenChanged);
        } else if after.as_str().is_some_and(has_interpolation) {
            after = Value::after_apply();
        }
        let forces_replacement = notes.contains("(forces new resource)");
        Some(FlatLine { key, values: ValuePair { before, after }, forces_replacement })
    }

    /// Whether the line gives the number of elements of a collection, and not one of them.
    pub fn is_count(&self) -> bool {
        self.key == LIST_LENGTH || self.key == MAP_SIZE
    }
}

/// Splits an attribute line into its key and its values. A map's key may hold a colon, so the one that counts is the
/// first that a value follows.
pub fn split_key(text: &str) -> Option<(&str, &str)> {
    if !text.starts_with(|first: char| first.is_ascii_lowercase()) {
        return None;
    }
    for (colon, _) in text.match_indices(": ") {
        let values = text.get(colon + 1..)?.trim_ascii_start();
        if values.starts_with(['"', '<']) {
            return Some((text.get(..colon)?, values));
        }
    }
    None
}

/// Reads the value at the start of the text, and returns it with the rest.
fn read_value(text: &str) -> Option<(Value, &str)> {
    if let Some(rest) = text.strip_prefix("<computed>").or_else(|| text.strip_prefix("\"<computed>\"")) {
        return Some((Value::after_apply(), rest));
    }
    if let Some(rest) = text.strip_prefix("<sensitive>").or_else(|| text.strip_prefix("\"<sensitive>\"")) {
        return Some((Value::Secret(Secret::Unseen), rest));
    }
    let (string, rest) = quoted_string(text)?;
    Some((Value::String(string), rest))
}

/// A string that is known after apply is printed as its source, such as `"${aws_vpc.main.id}"`.
fn has_interpolation(string: &str) -> bool {
    string.split("${").skip(1).any(starts_with_expression)
}

/// Whether a reference or a function call follows a `${`. IAM's `${aws:username}` and a shell's `${HOME}` are neither.
fn starts_with_expression(text: &str) -> bool {
    let after_first_name = text
        .trim_ascii_start()
        .trim_start_matches(|character: char| character.is_alphanumeric() || "_-".contains(character));
    let inside_braces = text.split('}').next().unwrap_or(text);
    let is_policy_variable = inside_braces.contains(':') && !inside_braces.contains([' ', '"']);
    after_first_name.starts_with(['.', '(']) && !is_policy_variable
}

/// Splits a dotted key after its first name. The rest is empty if there is only one.
pub fn split_first_name(key: &str) -> (&str, &str) {
    key.split_once('.').unwrap_or((key, ""))
}

/// Whether the key starts with the index of an element. In a set that is a hash, with a `~` if it is not wholly known.
pub fn starts_with_index(key: &str) -> bool {
    let (name, _) = split_first_name(key);
    name.trim_start_matches('~').parse::<u64>().is_ok()
}

/// The attribute that a key is in and, for a map, its entry. An index is left out, since a hash is no position.
pub fn attribute_path(key: &str) -> AttrPath {
    let (attribute, rest) = split_first_name(key);
    let is_map_key = !matches!(rest, "" | LIST_LENGTH | MAP_SIZE) && !starts_with_index(rest);
    if is_map_key { AttrPath::of(attribute).then(Step::Name(rest.into())) } else { AttrPath::of(attribute) }
}
