//! Turns the sensitive parts of an object into tokens.

use rustc_hash::FxHashMap;

use crate::catalog;
use crate::value::{Address, Map, Secret, Secrets, Text, Value};

/// Hides what any of Terraform's masks marks. A mask mirrors the object, with `true` at each sensitive place.
pub fn by_masks(object: &Value, masks: &[&Value], secrets: &mut Secrets) -> Value {
    let masked = mask(object, masks, secrets, true);
    let (Some(plain), Some(hidden)) = (object.as_map(), masked.as_map()) else { return masked };
    // A secret too short to be looked for everywhere still has copies beside it, like `terraform_data`'s output.
    let pairs = plain.values().zip(hidden.values());
    let marked = pairs.filter(|(plain, hidden)| plain.as_bool().is_none() && plain != hidden);
    let marked: FxHashMap<&Value, &Value> = marked.collect();
    if marked.is_empty() {
        return masked;
    }
    with_members(hidden, |_, member| marked.get(member).map_or(member, |hidden| hidden).clone())
}

fn mask(value: &Value, masks: &[&Value], secrets: &mut Secrets, is_resource: bool) -> Value {
    let is_marked = |mask: &&Value| mask.as_bool() == Some(true);
    let mut part = |part: &Value, inner: &dyn Fn(&Value) -> Option<&Value>| {
        let masks = masks.iter().filter_map(|mask| if is_marked(mask) { Some(*mask) } else { inner(mask) });
        mask(part, &masks.collect::<Vec<_>>(), secrets, false)
    };
    match value {
        _ if masks.is_empty() => value.clone(),
        _ if masks.iter().any(is_marked) && !is_resource => secrets.conceal(value),
        Value::Map(map) => with_members(map, |key, member| part(member, &|mask| mask.as_map()?.get(key))),
        Value::List(items) => {
            Value::list(items.iter().enumerate().map(|(index, item)| part(item, &|mask| mask.items().get(index))))
        }
        _ => value.clone(),
    }
}

/// The attributes that providers call sensitive, which text and older JSON do not mark. Looked up once for each type.
#[derive(Default)]
pub struct SensitivePaths(FxHashMap<(bool, Text), Vec<&'static str>>);

impl SensitivePaths {
    pub fn of(&mut self, address: &Address) -> &[&'static str] {
        self.0.entry((address.is_data(), address.resource_type().into())).or_insert_with_key(|(is_data, kind)| {
            catalog::sensitive_paths(&format!("{}{kind}", if *is_data { "data." } else { "" })).collect()
        })
    }
}

pub fn by_paths(object: Value, paths: &[&str], secrets: &mut Secrets) -> Value {
    paths.iter().fold(object, |object, path| conceal_at(&object, path, secrets).unwrap_or(object))
}

/// `path` is dotted and passes through lists. `None` where there is nothing to hide.
fn conceal_at(value: &Value, path: &str, secrets: &mut Secrets) -> Option<Value> {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match value {
        Value::Null | Value::Unknown(_) | Value::Secret(Secret::Unseen) => None,
        _ if path.is_empty() => Some(secrets.conceal(value)),
        Value::List(items) => {
            Some(Value::list(items.iter().map(|item| conceal_at(item, path, secrets).unwrap_or_else(|| item.clone()))))
        }
        Value::Map(map) => {
            let hidden = conceal_at(map.get(name)?, rest, secrets)?;
            Some(with_members(map, |key, member| if key == name { &hidden } else { member }.clone()))
        }
        _ => None,
    }
}

fn with_members(map: &Map, mut member: impl FnMut(&Text, &Value) -> Value) -> Value {
    let members: Map = map.iter().map(|(key, value)| (key.clone(), member(key, value))).collect();
    Value::Map(members.with_partial(map.is_partial()))
}
