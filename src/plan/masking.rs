//! Replaces the sensitive parts of a resource's object with tokens, which can be compared but do not hold the secret.
//!
//! Two sources say what is sensitive. Plan JSON has masks, such as `"after_sensitive": {"password": true}`. Plan text
//! and older JSON have none, so the catalog also lists the paths that providers call sensitive.

use rustc_hash::FxHashMap;

use crate::catalog;
use crate::value::{Address, Map, Secret, Secrets, Text, Value};

/// Hides what any of Terraform's masks marks. A mask mirrors the object, with `true` at each sensitive place.
pub fn by_masks(object: &Value, masks: &[&Value], secrets: &mut Secrets) -> Value {
    if masks.is_empty() {
        return object.clone();
    }
    // Even if the whole object is marked, its attributes are hidden one by one, so that it stays an object.
    let masked = mask_children(object, masks, secrets);
    if let Some(plain_attributes) = object.as_map()
        && let Some(masked_attributes) = masked.as_map()
        && let Some(without_copies) = hide_copied_attributes(plain_attributes, masked_attributes)
    {
        return without_copies;
    }
    masked
}

fn mask_value(value: &Value, masks: &[&Value], secrets: &mut Secrets) -> Value {
    if masks.is_empty() {
        value.clone()
    } else if masks.iter().any(|mask| marks_everything(mask)) {
        secrets.conceal(value)
    } else {
        mask_children(value, masks, secrets)
    }
}

fn mask_children(value: &Value, masks: &[&Value], secrets: &mut Secrets) -> Value {
    match value {
        Value::Map(map) => map_members(map, |key, member| {
            let member_masks = masks_of_child(masks, |mask| mask.as_map()?.get(key));
            mask_value(member, &member_masks, secrets)
        }),
        Value::List(elements) => Value::list(elements.iter().enumerate().map(|(index, element)| {
            let element_masks = masks_of_child(masks, |mask| mask.items().get(index));
            mask_value(element, &element_masks, secrets)
        })),
        _ => value.clone(),
    }
}

/// The part of each mask that `select_child` picks. A mask that marks everything also marks each child.
fn masks_of_child<'m>(masks: &[&'m Value], select_child: impl Fn(&'m Value) -> Option<&'m Value>) -> Vec<&'m Value> {
    masks.iter().filter_map(|&mask| if marks_everything(mask) { Some(mask) } else { select_child(mask) }).collect()
}

fn marks_everything(mask: &Value) -> bool {
    mask.as_bool() == Some(true)
}

/// Hides each attribute that has the same value as a masked one, as the `output` of `terraform_data` has that of its
/// `input`. This catches secrets that are too short to be searched for everywhere. Returns `None` if nothing is masked.
fn hide_copied_attributes(plain: &Map, masked: &Map) -> Option<Value> {
    let mut masked_by_plain: FxHashMap<&Value, &Value> = FxHashMap::default();
    for (plain_value, masked_value) in plain.values().zip(masked.values()) {
        // Two bools are the same by chance too often for one to be taken for a copy.
        if plain_value.as_bool().is_none() && plain_value != masked_value {
            masked_by_plain.insert(plain_value, masked_value);
        }
    }
    if masked_by_plain.is_empty() {
        return None;
    }
    Some(map_members(masked, |_, value| masked_by_plain.get(value).copied().unwrap_or(value).clone()))
}

/// A cache of the catalog's sensitive paths, since a large plan has thousands of instances of one resource type.
#[derive(Default)]
pub struct SensitivePaths {
    by_resource_type: FxHashMap<Text, Vec<&'static str>>,
    by_data_source_type: FxHashMap<Text, Vec<&'static str>>,
}

impl SensitivePaths {
    pub fn of(&mut self, address: &Address) -> &[&'static str] {
        let resource_type = address.resource_type();
        if address.is_data() {
            let entry = self.by_data_source_type.entry(resource_type.into());
            entry.or_insert_with(|| catalog::sensitive_paths(&format!("data.{resource_type}")).collect())
        } else {
            let entry = self.by_resource_type.entry(resource_type.into());
            entry.or_insert_with(|| catalog::sensitive_paths(resource_type).collect())
        }
    }
}

/// Hides the value at each dotted path, such as `user.password`. A path passes through every element of a list.
pub fn by_paths(mut object: Value, paths: &[&str], secrets: &mut Secrets) -> Value {
    for path in paths {
        if let Some(masked) = mask_path(&object, path, secrets) {
            object = masked;
        }
    }
    object
}

/// Returns `None` where there is nothing to hide, so that the value need not be rebuilt.
fn mask_path(value: &Value, path: &str, secrets: &mut Secrets) -> Option<Value> {
    if matches!(value, Value::Null | Value::Unknown(_) | Value::Secret(Secret::Unseen)) {
        return None;
    }
    if path.is_empty() {
        return Some(secrets.conceal(value));
    }
    match value {
        Value::List(elements) => Some(Value::list(
            elements.iter().map(|element| mask_path(element, path, secrets).unwrap_or_else(|| element.clone())),
        )),
        Value::Map(map) => {
            let (name, rest) = path.split_once('.').unwrap_or((path, ""));
            let masked = mask_path(map.get(name)?, rest, secrets)?;
            Some(map_members(map, |key, member| if key == name { masked.clone() } else { member.clone() }))
        }
        _ => None,
    }
}

/// A map with the same keys and new values, which is partial if the old one is.
fn map_members(map: &Map, mut new_value: impl FnMut(&Text, &Value) -> Value) -> Value {
    let members: Map = map.iter().map(|(key, value)| (key.clone(), new_value(key, value))).collect();
    Value::Map(members.with_partial(map.is_partial()))
}
