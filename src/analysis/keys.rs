//! Evaluates the catalog's keys on an object.
//!
//! A catalog [`Key`] says which attributes identify something when taken together. The key `role+policy_arn`, on an
//! `aws_iam_role_policy_attachment`, gives the tuple `["app", "arn:aws:iam::aws:policy/ReadOnlyAccess"]`. Two objects
//! with the same tuple stand for the same thing.

use crate::catalog::{self, AttributeKind, Key, Part, Piece};
use crate::value::{Map, Term, Value, split_name};

/// One value for each part of a key. Numbers and booleans are strings here, so that `80` equals `"80"`.
pub type Tuple = Vec<Value>;

/// Lists in several parts of a key multiply, so their product is bounded. No real resource comes near this.
const MAX_TUPLES: usize = 100_000;

/// In the value of a [`Part::Family`], the entry that holds the family's name. No argument can have this name.
pub const FAMILY_NAME_ENTRY: &str = "";

/// Every tuple that a key gives for an object.
///
/// A list gives one tuple for each element and a map one for each key. If a required part has no value, there is no
/// tuple. Unknown and hidden values stay in, so check [`Value::identifies`] before taking equal tuples as proof.
pub fn tuples(key: &Key, resource_type: &str, object: &Value) -> Vec<Tuple> {
    let Some(block_paths) = key.block else {
        return tuples_of_element(key, resource_type, object, MAX_TUPLES);
    };
    let mut tuples = Vec::new();
    for block_path in block_paths.split(',') {
        for block in values_at(object, block_path) {
            let limit = MAX_TUPLES.saturating_sub(tuples.len());
            tuples.extend(tuples_of_element(key, resource_type, &block, limit));
        }
    }
    tuples
}

/// Every combination of the values that the key's parts have in one object or nested block, up to `limit`.
fn tuples_of_element(key: &Key, resource_type: &str, element: &Value, limit: usize) -> Vec<Tuple> {
    let mut tuples = vec![Tuple::new()];
    for part in &key.parts {
        let values = values_of_part(part, key, resource_type, element);
        // A single value multiplies nothing, so it is not subject to the limit.
        if let ([tuple], [value]) = (tuples.as_mut_slice(), values.as_slice()) {
            tuple.push(value.clone());
        } else {
            tuples = extend_with_each(&tuples, &values, limit);
        }
    }
    tuples
}

fn extend_with_each(tuples: &[Tuple], values: &[Value], limit: usize) -> Vec<Tuple> {
    let mut extended = Vec::new();
    for tuple in tuples {
        for value in values {
            if extended.len() >= limit {
                return extended;
            }
            extended.push(tuple.iter().chain([value]).cloned().collect());
        }
    }
    extended
}

fn values_of_part(part: &Part, key: &Key, resource_type: &str, element: &Value) -> Vec<Value> {
    match part {
        Part::Attributes { paths, default, optional } => {
            let values = values_of_alternatives(element, paths);
            if !values.is_empty() {
                values.iter().map(plain).collect()
            } else if let Some(default) = default {
                vec![Value::from(*default)]
            } else if *optional {
                vec![Value::Null]
            } else {
                Vec::new()
            }
        }
        Part::Template(pieces) => Vec::from_iter(fill(pieces, |name| element.get(name).clone(), |_| None)),
        Part::Family => vec![family_value(key, resource_type, element)],
    }
}

/// The values of the paths that a part lists as alternatives, such as a rule's `cidr_blocks` and `self`.
fn values_of_alternatives(element: &Value, paths: &[&str]) -> Vec<Value> {
    let mut values = Vec::new();
    for path in paths {
        match element.get(path) {
            Value::Map(map) if !map.is_partial() => values.extend(map.keys().cloned().map(Value::String)),
            _ => collect_values_at(element, path, &mut values),
        }
    }
    if paths.len() > 1 {
        // The alternatives that the config does not use are `false`, or are left for the provider to compute.
        values.retain(|value| value.as_bool() != Some(false));
        if !values.iter().all(is_known_after_apply) {
            values.retain(|value| !is_known_after_apply(value));
        }
    }
    values
}

/// The value of a [`Part::Family`], which identifies the object that a `google_*_iam_*` resource grants access to.
///
/// Each family of those resources names its object by different arguments, so all that may do so are taken. For a
/// `google_project_iam_member` the value is `{ "" = "google_project", project = "shop" }`.
fn family_value(key: &Key, resource_type: &str, object: &Value) -> Value {
    let Some(arguments) = object.as_map().filter(|map| !map.is_partial()) else { return Value::hidden().clone() };
    let mut entries = Vec::new();
    for (name, value) in arguments.iter() {
        let name = name.as_str();
        let is_about_grant = Part::NOT_FAMILY.contains(&name) || key.paths().any(|path| path == name);
        let is_computed = is_known_after_apply(value)
            && catalog::attribute_kind(resource_type, name) != Some(AttributeKind::Argument);
        if !value.is_blank() && !is_about_grant && !is_computed {
            entries.push((name, plain(value)));
        }
    }
    let family = resource_type.rsplit_once("_iam_").map_or(resource_type, |(family, _)| family);
    entries.push((FAMILY_NAME_ENTRY, family.into()));
    Value::map(entries)
}

/// Whether this is a plan's bare `(known after apply)`, and not a term that says where the value comes from.
fn is_known_after_apply(value: &Value) -> bool {
    value.as_unknown().is_some_and(|unknown| *unknown.term() == Term::AfterApply)
}

/// The values at a dotted path such as `ingress.cidr_blocks`, without the blank ones. The path leads through every
/// element of a list, and into strings of JSON.
pub fn values_at(object: &Value, path: &str) -> Vec<Value> {
    let mut values = Vec::new();
    collect_values_at(object, path, &mut values);
    values
}

fn collect_values_at(object: &Value, path: &str, values: &mut Vec<Value>) {
    let (name, rest) = split_name(path);
    let decoded = object.embedded_json();
    let member = decoded.as_ref().unwrap_or(object).get(name);
    let items = member.as_items().unwrap_or(std::slice::from_ref(member));
    for item in items.iter().filter(|item| !item.is_blank()) {
        match rest {
            Some(rest) => collect_values_at(item, rest, values),
            None => values.push(item.clone()),
        }
    }
}

/// Brings a value from a config and one from a plan into the same form, so that they can be compared. Numbers and
/// booleans become strings, sets become lists, and blocks lose their blank arguments.
pub fn plain(value: &Value) -> Value {
    match value {
        Value::Map(map) => {
            let filled = map.iter().filter(|(_, member)| !member.is_blank());
            let entries: Map = filled.map(|(name, member)| (name.clone(), plain(member))).collect();
            Value::Map(entries.with_partial(map.is_partial()))
        }
        Value::List(items) | Value::Set(items) => Value::list(items.iter().map(plain)),
        _ => value.to_text().map_or_else(|| value.clone(), Value::String),
    }
}

/// Fills in a catalog template such as `arn:{@partition}:s3:::{bucket}`. `attribute` gives the value of a `{name}`,
/// and `provider_setting` that of an `{@name}`. `None` if a piece has neither a value nor a default.
pub fn fill(
    pieces: &[Piece],
    attribute: impl Fn(&str) -> Value,
    provider_setting: impl Fn(&str) -> Option<Value>,
) -> Option<Value> {
    let mut values = Vec::with_capacity(pieces.len());
    for piece in pieces {
        values.push(match *piece {
            Piece::Text(text) => text.into(),
            Piece::Provider(name) => provider_setting(name)?,
            Piece::Attribute { name, default } => {
                let value = attribute(name);
                if value.is_blank() { default?.into() } else { value }
            }
        });
    }
    Some(Value::concat(values))
}
