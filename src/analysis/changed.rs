//! Which attributes of a planned change really differ, and which are noise.

use super::readdress::content;
use crate::catalog::{self, AttributeKind};
use crate::diff::Subject;
use crate::model::{Action, Instance, InstanceId, Model, Planned};
use crate::value::{Map, Secret, Text, Value};

#[derive(Clone, Copy, Debug)]
pub struct ChangedAttribute<'a> {
    pub name: &'a Text,
    pub before: &'a Value,
    pub after: &'a Value,
    pub forces_replacement: bool,
}

impl<'a> ChangedAttribute<'a> {
    pub fn subject(&self, resource_type: &'a str, planned: &'a Planned) -> Subject<'a> {
        let (before, after) = (self.before, self.after);
        Subject { resource_type, attribute: self.name, before, after, replace_paths: &planned.replace_paths }
    }

    /// For an attribute that is noise, which kind it is.
    pub fn noise(&self) -> Noise {
        if same_but_for_blanks(self.before, self.after, true) {
            Noise::Empty
        } else if self.name == ALL_TAGS {
            Noise::Copy
        } else {
            Noise::Recomputed
        }
    }
}

/// The attribute in which the AWS provider repeats `tags`, with its default tags added.
const ALL_TAGS: &str = "tags_all";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noise {
    /// One kind of empty turns into another.
    Empty,
    /// It repeats the change of another attribute.
    Copy,
    /// It is known only after the apply.
    Recomputed,
}

#[derive(Debug, Default)]
pub struct Changed<'a> {
    /// Those that force a replacement come first.
    pub real: Vec<ChangedAttribute<'a>>,
    /// Computed again, or one kind of empty turning into another.
    pub noise: Vec<ChangedAttribute<'a>>,
}

impl Changed<'_> {
    /// Of an object that only changes its address, keeps what names it and what differs from the old one.
    pub fn keep_only_news(&mut self, instance: &Instance, old: &Value) {
        let names = naming_attributes(instance.resource_type(), instance.after());
        let differs = |attribute: &ChangedAttribute| {
            let had = old.get(attribute.name);
            if attribute.after.has_unknown() {
                return !content::agrees(had, attribute.after);
            }
            !same_but_for_blanks(had, attribute.after, true) && !same_but_for_blanks(attribute.after, had, true)
        };
        self.real.retain(|attribute| names.contains(&attribute.name) || differs(attribute));
    }
}

/// For a create or a read these are the attributes that get a value, and for a delete those that name the object.
pub fn changed(model: &Model, id: InstanceId) -> Changed<'_> {
    let (instance, mut changed) = (&model[id], Changed::default());
    let Some(planned) = &instance.planned else { return changed };
    let (before, after) = (instance.before(), instance.after());
    let attribute = |(name, before, after)| ChangedAttribute {
        name,
        before,
        after,
        forces_replacement: planned.is_forced_by(name),
    };

    if matches!(planned.action, Action::Delete | Action::Forget) {
        let names = naming_attributes(instance.resource_type(), before);
        changed.real = names.into_iter().map(|name| attribute((name, before.get(name), Value::null()))).collect();
        return changed;
    }
    let Some(new) = after.as_map() else { return changed };
    let old_of = |name: &Text, old| if before.as_map().is_some() { old } else { before.get(name) };
    let members = before.as_map().unwrap_or(new).beside(new);
    for attribute in members.map(|(name, old, new)| attribute((name, old_of(name, old), new))) {
        let unset = before.is_null() && attribute.after.is_blank();
        if attribute.forces_replacement {
            changed.real.push(attribute);
        } else if attribute.before != attribute.after && !unset && !attribute.after.is_hidden() {
            let is_noise = is_noise(model, id, &attribute);
            if is_noise { &mut changed.noise } else { &mut changed.real }.push(attribute);
        }
    }
    changed.real.sort_by_key(|attribute| !attribute.forces_replacement);
    changed
}

fn naming_attributes<'a>(resource_type: &str, object: &'a Value) -> Vec<&'a Text> {
    let Some(object) = object.as_map() else { return Vec::new() };
    let present = |wanted: &[&str]| -> Vec<&Text> {
        object
            .iter()
            .filter(|(name, value)| wanted.contains(&name.as_str()) && !value.is_blank())
            .map(|(name, _)| name)
            .collect()
    };
    let identity: Vec<&str> =
        catalog::identity(resource_type).map(|identity| identity.key.paths().collect()).unwrap_or_default();
    [present(&identity), present(&["name"]), present(&["id"])]
        .into_iter()
        .find(|names| !names.is_empty())
        .unwrap_or_default()
}

fn is_noise(model: &Model, id: InstanceId, attribute: &ChangedAttribute) -> bool {
    let (instance, ChangedAttribute { name, before, after, .. }) = (&model[id], *attribute);
    let is_new_object = instance.action() != Action::Update;
    if !instance.before().is_null() && same_but_for_blanks(before, after, is_new_object) {
        return true;
    }
    if name == ALL_TAGS && only_mirrors(instance.before(), instance.after(), "tags", attribute) {
        return true;
    }
    let is_written = model.is_written(id, name);
    // Plan JSON leaves dynamic blocks out of its `configuration`.
    let may_be_dynamic = instance.declared.is_none() && after.items().iter().any(|item| item.as_map().is_some());
    if is_written == Some(true) {
        return is_new_object && !instance.before().is_null() && only_recomputed_inside(model, id, attribute);
    }
    let kind = catalog::attribute_kind(instance.address.kind(), name);
    // Text prints a computed secret as `(sensitive value)`, without saying that it is unknown.
    let is_computed_secret = matches!(after, Value::Secret(Secret::Unseen | Secret::UnseenChanged))
        && (kind == Some(AttributeKind::Computed) || is_written == Some(false));
    match (is_written, kind) {
        _ if is_computed_secret => true,
        (Some(false), _) | (_, Some(AttributeKind::Computed)) if after.is_unknown() => true,
        (None, Some(AttributeKind::OptionalComputed)) if after.is_unknown() => is_new_object || before.is_blank(),
        // Without a schema, a new object's unknown attribute is far more often computed than not.
        (None, None) if after.is_unknown() => is_new_object,
        (None, Some(AttributeKind::Argument)) if after.is_unknown() => is_new_object && may_be_blocks(before),
        _ if is_new_object && is_unknown_block(after) => true,
        _ => {
            is_new_object
                && !instance.before().is_null()
                && (may_be_dynamic || is_blocks(after))
                && only_recomputed_inside(model, id, attribute)
        }
    }
}

fn is_blocks(value: &Value) -> bool {
    value.as_items().is_some_and(|items| items.iter().all(|item| item.as_map().is_some()))
}

/// Text leaves out the old blocks, or counts them, when the new ones are unknown.
fn may_be_blocks(value: &Value) -> bool {
    value.as_items().is_some_and(|items| items.iter().all(|item| item.as_map().is_some() || item.is_hidden()))
}

/// Older versions of Terraform print an unknown list of blocks as one block in which every member is unknown.
pub(super) fn is_unknown_block(value: &Value) -> bool {
    let [block] = value.items() else { return false };
    let mut members = block.children().peekable();
    block.as_map().is_some() && members.peek().is_some() && members.all(|it| it.is_unknown() || is_unknown_block(it))
}

/// Whether the attribute changes only as `source` does, of which it is a copy with the provider's defaults added.
fn only_mirrors(old: &Value, new: &Value, source: &str, copy: &ChangedAttribute) -> bool {
    if copy.after.is_unknown() || (copy.before.is_null() && copy.after == new.get(source)) {
        return true;
    }
    let none = Map::default();
    let before = copy.before.as_map().unwrap_or(&none);
    let after = copy.after.as_map().unwrap_or(&none);
    let (old, new) = (old.get(source), new.get(source));
    let mut differing = before.beside(after).filter(|(_, before, after)| before != after);
    differing.all(|(key, _, after)| old.get(key) != new.get(key) && new.get(key) == after)
}

/// Whether a replaced resource's blocks differ only in members that the provider works out again.
fn only_recomputed_inside(model: &Model, id: InstanceId, attribute: &ChangedAttribute) -> bool {
    let declared = model[id].declared.as_ref().map(|declared| declared.get(attribute.name));
    let is_plain = match declared {
        Some(declared) => declared.is_known(),
        None => model.node(id).is_none_or(|node| {
            node.arguments.iter().all(|argument| argument.name != *attribute.name || argument.references.is_empty())
        }),
    };
    let (before, after) = (attribute.before.items(), attribute.after.items());
    let same_block = |(old, new): (&Value, &Value)| match (old.as_map(), new.as_map()) {
        (Some(a), Some(b)) => a
            .keys_of_both(b)
            .all(|key| new.get(key).is_unknown() || same_but_for_blanks(old.get(key), new.get(key), true)),
        _ => false,
    };
    is_plain && !after.is_empty() && before.len() == after.len() && before.iter().zip(after).all(same_block)
}

/// Null, `""`, `[]` and `{}` are alike. With `zeros`, so are `false` and `0`, which old providers store for null.
pub fn same_but_for_blanks(a: &Value, b: &Value, zeros: bool) -> bool {
    fn is_empty(value: &Value, zeros: bool) -> bool {
        match value {
            Value::Bool(false) => zeros,
            Value::Number(number) => zeros && number.as_i64() == Some(0),
            Value::List(blocks) if zeros && is_blocks(value) => {
                blocks.iter().flat_map(Value::children).all(|member| is_empty(member, zeros))
            }
            _ => value.is_blank(),
        }
    }
    // A text plan writes null for a key that one side of a partial map lacks.
    let lacks = |map: &Map, key: &str| map.get(key).is_none() || (map.is_partial() && !zeros);
    match (a, b) {
        _ if a == b => true,
        (Value::Map(x), Value::Map(y)) => x.beside(y).all(|(key, a, b)| match (a, b) {
            // A key that comes or goes with an empty string is a real tag, and one with an empty object a real selector.
            (Value::String(_) | Value::Map(_), Value::Null) if lacks(y, key) => false,
            (Value::Null, Value::String(_) | Value::Map(_)) if lacks(x, key) => false,
            _ => same_but_for_blanks(a, b, zeros),
        }),
        (Value::List(x), Value::List(y)) if x.len() == y.len() => {
            x.iter().zip(y.iter()).all(|(a, b)| same_but_for_blanks(a, b, zeros))
        }
        _ if a.is_blank() => is_empty(b, false),
        _ => b.is_blank() && is_empty(a, zeros),
    }
}

/// The strings and numbers in a value, those inside a string of JSON included. A secret is its marker.
pub fn leaves(value: &Value) -> Vec<Text> {
    first_leaves(value, usize::MAX)
}

/// Stops looking once it has so many.
pub fn first_leaves(value: &Value, most: usize) -> Vec<Text> {
    fn collect(value: &Value, decodes: bool, most: usize, leaves: &mut Vec<Text>) {
        match (value, value.as_str().filter(|_| decodes).and_then(|_| value.embedded_json())) {
            (_, Some(inner)) => collect(&inner, false, most, leaves),
            (Value::Secret(secret), _) => leaves.extend(secret.marker()),
            _ => leaves.extend(value.to_text()),
        }
        for child in value.children() {
            if leaves.len() >= most {
                break;
            }
            collect(child, decodes, most, leaves);
        }
    }
    let mut leaves = Vec::new();
    collect(value, true, most, &mut leaves);
    leaves
}

/// Like [`same_but_for_blanks`], and `false` and `0` count as blank too.
pub fn same_but_for_blanks_and_zeros(a: &Value, b: &Value) -> bool {
    same_but_for_blanks(a, b, true)
}
