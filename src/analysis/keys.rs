//! Reads the catalog's keys off an object's values.

use crate::catalog::{self, AttributeKind, Key, Part, Piece};
use crate::value::{Term, Value, split_name};

/// One value for each part of a key. Numbers and booleans are strings here, so that `==` finds them.
pub type Tuple = Vec<Value>;

/// Lists in several parts multiply. No real resource comes near this.
const MAX_TUPLES: usize = 100_000;

/// Every tuple that a key gives for an object of a type. A list gives one for each element and a map one for each
/// key; a required part with no value gives none. Unknown and hidden values stay in, so check [`Value::identifies`].
pub fn tuples(key: &Key, kind: &str, object: &Value) -> Vec<Tuple> {
    let blocks: Option<Vec<_>> =
        key.block.map(|blocks| blocks.split(',').flat_map(|block| values_at(object, block)).collect());
    let mut all = Vec::new();
    for element in blocks.as_deref().unwrap_or(std::slice::from_ref(object)) {
        let mut found = vec![Tuple::with_capacity(key.parts.len())];
        for part in &key.parts {
            let choices = choices(part, key, kind, element);
            if let ([only], [last]) = (found.as_mut_slice(), choices.as_slice()) {
                only.push(last.clone());
                continue;
            }
            let longer = found.iter().flat_map(|tuple| choices.iter().map(move |last| (tuple, last)));
            let join = |(tuple, last): (&Tuple, &Value)| tuple.iter().chain([last]).cloned().collect();
            found = longer.map(join).take(MAX_TUPLES.saturating_sub(all.len())).collect();
        }
        if all.is_empty() { all = found } else { all.append(&mut found) }
    }
    all
}

/// The values at a dotted path, through lists of blocks and into JSON strings, without blank ones.
pub fn values_at(object: &Value, path: &str) -> Vec<Value> {
    let mut found = Vec::new();
    collect_at(object, path, &mut found);
    found
}

fn collect_at(object: &Value, path: &str, found: &mut Vec<Value>) {
    let (name, rest) = split_name(path);
    let decoded = object.embedded_json();
    let member = decoded.as_ref().unwrap_or(object).get(name);
    for item in member.as_items().unwrap_or(std::slice::from_ref(member)).iter().filter(|item| !item.is_blank()) {
        match rest {
            Some(rest) => collect_at(item, rest, found),
            None => found.push(item.clone()),
        }
    }
}

fn choices(part: &Part, key: &Key, kind: &str, element: &Value) -> Vec<Value> {
    let (paths, default, optional) = match part {
        Part::Attributes { paths, default, optional } => (paths, default, *optional),
        Part::Template(pieces) => {
            return fill(pieces, |name| element.get(name).clone(), |_| None).into_iter().collect();
        }
        Part::Family => return vec![family(key, kind, element)],
    };
    let mut found = Vec::new();
    for path in paths {
        match element.get(path) {
            Value::Map(map) if !map.is_partial() => found.extend(map.keys().cloned().map(Value::String)),
            _ => collect_at(element, path, &mut found),
        }
    }
    if paths.len() > 1 {
        // Of alternatives, the unused ones are false or are filled in by the provider.
        found.retain(|value| value.as_bool() != Some(false));
        if found.iter().any(|value| !is_after_apply(value)) {
            found.retain(|value| !is_after_apply(value));
        }
    }
    if found.is_empty() {
        return default.map(Value::from).or(optional.then_some(Value::Null)).into_iter().collect();
    }
    found.into_iter().map(|value| if value.as_str().is_some() { value } else { plain(&value) }).collect()
}

fn is_after_apply(value: &Value) -> bool {
    value.as_unknown().is_some_and(|unknown| *unknown.term() == Term::AfterApply)
}

/// One form for what a config and a plan give differently: scalars as text, and blocks without their blank arguments.
pub fn plain(value: &Value) -> Value {
    match value {
        Value::Map(map) => {
            let filled = map.iter().filter(|(_, value)| !value.is_blank());
            let entries: crate::value::Map = filled.map(|(name, value)| (name.clone(), plain(value))).collect();
            Value::Map(entries.with_partial(map.is_partial()))
        }
        Value::List(items) | Value::Set(items) => Value::list(items.iter().map(plain)),
        _ => value.to_text().map_or_else(|| value.clone(), Value::String),
    }
}

/// The family's name with the arguments that name its object, as `{ "" = "google_project", project = "shop" }`.
fn family(key: &Key, kind: &str, object: &Value) -> Value {
    let Some(map) = object.as_map().filter(|map| !map.is_partial()) else { return Value::hidden().clone() };
    let names_object = |name: &str, value: &Value| {
        let left_to_provider =
            is_after_apply(value) && catalog::attribute_kind(kind, name) != Some(AttributeKind::Argument);
        !value.is_blank() && !left_to_provider && !Part::NOT_FAMILY.contains(&name) && key.paths().all(|p| p != name)
    };
    let arguments = map.iter().filter(|(name, value)| names_object(name, value));
    let family = kind.rsplit_once("_iam_").map_or(kind, |(family, _)| family);
    Value::map(arguments.map(|(name, value)| (name.as_str(), plain(value))).chain([("", family.into())]))
}

/// Builds a template's text. `None` if an attribute without a default has no value, or the provider's is not given.
pub fn fill(
    pieces: &[Piece],
    attribute: impl Fn(&str) -> Value,
    provider: impl Fn(&str) -> Option<Value>,
) -> Option<Value> {
    let value = |piece: &Piece| match *piece {
        Piece::Text(text) => Some(text.into()),
        Piece::Provider(name) => provider(name),
        Piece::Attribute { name, default } => {
            Some(attribute(name)).filter(|value| !value.is_blank()).or(default.map(Value::from))
        }
    };
    pieces.iter().map(value).collect::<Option<Vec<_>>>().map(Value::concat)
}
