//! Decides whether an attribute that differs in a plan is noise: a difference that nobody asked for, and that only
//! comes along with the real change.

use super::blanks::{same_but_for_blanks, same_but_for_blanks_and_zeros};
use super::blocks::{has_blocks, is_block_list, is_unknown_block, may_be_block_list};
use super::{ChangedAttribute, TAGS_ALL};
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Instance, InstanceId, Model};
use crate::value::{Map, Secret, Value};

/// The ways in which an attribute can differ without really changing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noise {
    /// One kind of empty value turns into another, such as `[]` into null.
    Empty,
    /// It repeats the change of another attribute, as `tags_all` does that of `tags`.
    Copy,
    /// The provider computes it again, so it is known only after apply.
    Recomputed,
}

impl ChangedAttribute<'_> {
    /// Which kind of noise this is. It is only meaningful for an attribute that was found to be noise.
    pub fn noise(&self) -> Noise {
        if same_but_for_blanks_and_zeros(self.before, self.after) {
            Noise::Empty
        } else if self.name == TAGS_ALL {
            Noise::Copy
        } else {
            Noise::Recomputed
        }
    }
}

/// Whether an attribute that differs, and that does not force a replacement, is noise.
pub(super) fn is_noise(model: &Model, id: InstanceId, attribute: &ChangedAttribute) -> bool {
    let instance = &model[id];
    if only_blanks_differ(instance, attribute) || only_repeats_tags(instance, attribute) {
        return true;
    }
    let is_written = model.is_written(id, attribute.name);
    if is_written == Some(true) {
        return only_computed_members_differ(model, id, attribute);
    }
    if is_computed_by_provider(instance, attribute, is_written) {
        return true;
    }
    // Plan JSON leaves dynamic blocks out of its `configuration`, so they may be written without showing there.
    let may_be_dynamic_blocks = instance.declared.is_none() && has_blocks(attribute.after);
    (may_be_dynamic_blocks || is_block_list(attribute.after)) && only_computed_members_differ(model, id, attribute)
}

/// Whether the new side is not the old object updated in place, so that the provider computes everything afresh.
fn is_new_object(instance: &Instance) -> bool {
    instance.action() != Action::Update
}

fn only_blanks_differ(instance: &Instance, attribute: &ChangedAttribute) -> bool {
    if instance.before().is_null() {
        return false;
    }
    // A new object has null wherever the provider had stored `false` or `0` for an unset argument of the old one.
    if is_new_object(instance) {
        same_but_for_blanks_and_zeros(attribute.before, attribute.after)
    } else {
        same_but_for_blanks(attribute.before, attribute.after)
    }
}

/// Whether this is `tags_all`, and it changes only as `tags` does. Any other change comes from `default_tags`.
fn only_repeats_tags(instance: &Instance, attribute: &ChangedAttribute) -> bool {
    if attribute.name != TAGS_ALL {
        return false;
    }
    let old_tags = instance.before().get("tags");
    let new_tags = instance.after().get("tags");
    // `tags_all` is unknown whenever the provider computes it again, and a new object's may simply equal its `tags`.
    if attribute.after.is_unknown() || (attribute.before.is_null() && attribute.after == new_tags) {
        return true;
    }
    let no_tags = Map::default();
    let old_tags_all = attribute.before.as_map().unwrap_or(&no_tags);
    let new_tags_all = attribute.after.as_map().unwrap_or(&no_tags);
    old_tags_all
        .beside(new_tags_all)
        .all(|(key, old, new)| old == new || (old_tags.get(key) != new_tags.get(key) && new_tags.get(key) == new))
}

/// Whether the new value is one that the provider fills in during the apply. `is_written` is `Some(false)` if the
/// config leaves the argument out, and `None` if the input does not show that.
fn is_computed_by_provider(instance: &Instance, attribute: &ChangedAttribute, is_written: Option<bool>) -> bool {
    let ChangedAttribute { name, before, after, .. } = *attribute;
    let schema_kind = catalog::attribute_kind(instance.address.catalog_type(), name);

    // Plan text prints a computed secret as `(sensitive value)`, without saying that it is unknown.
    if matches!(after, Value::Secret(Secret::Unseen | Secret::UnseenChanged)) {
        return is_written == Some(false) || schema_kind == Some(AttributeKind::Computed);
    }
    if !after.is_unknown() {
        return is_new_object(instance) && is_unknown_block(after);
    }
    if is_written == Some(false) {
        return true;
    }
    // The input does not show whether the config sets it, so the likelier answer is taken.
    match schema_kind {
        Some(AttributeKind::Computed) => true,
        Some(AttributeKind::OptionalComputed) => is_new_object(instance) || before.is_blank(),
        // The catalog lists nested blocks as arguments, although a provider may compute them.
        Some(AttributeKind::Argument) => is_new_object(instance) && may_be_block_list(before),
        // An unknown attribute of a new object is far more often computed than not.
        None => is_new_object(instance),
    }
}

/// Whether the nested blocks of a replaced resource differ only in members that the provider computes again, such as
/// the `volume_id` in an instance's `root_block_device`.
fn only_computed_members_differ(model: &Model, id: InstanceId, attribute: &ChangedAttribute) -> bool {
    let instance = &model[id];
    if !is_new_object(instance) || instance.before().is_null() || config_may_make_unknown(model, id, attribute.name) {
        return false;
    }
    let old_blocks = attribute.before.items();
    let new_blocks = attribute.after.items();
    !new_blocks.is_empty()
        && old_blocks.len() == new_blocks.len()
        && old_blocks.iter().zip(new_blocks).all(|(old, new)| is_same_block_where_known(old, new))
}

/// Whether an unknown value in an argument may come from the config's own expression, and not from the provider.
fn config_may_make_unknown(model: &Model, id: InstanceId, name: &str) -> bool {
    if let Some(declared) = &model[id].declared {
        return !declared.get(name).is_known();
    }
    let Some(block) = model.node(id) else { return false };
    block.arguments.iter().any(|argument| argument.name == name && !argument.references.is_empty())
}

fn is_same_block_where_known(old: &Value, new: &Value) -> bool {
    let (Some(old_members), Some(new_members)) = (old.as_map(), new.as_map()) else { return false };
    old_members
        .keys_of_both(new_members)
        .all(|key| new.get(key).is_unknown() || same_but_for_blanks_and_zeros(old.get(key), new.get(key)))
}
