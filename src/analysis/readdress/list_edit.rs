//! Infers which elements were taken out of the list behind a `count`, or put into it.
//!
//! The plan does not show that list, but an attribute can stand for it. If `availability_zone` is `a`, `b`, `c` by
//! index before the apply and `b`, `c` after it, then `a` was taken out. An attribute qualifies if its values are all
//! different, keep their order, and only lose some or only gain some. One that is computed from the index, such as an
//! address range, does not shift, and so does not qualify.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::objects;
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, InstanceId, Model};
use crate::value::{Key, Text, Value};

/// An edit of the list behind a `count` that moves elements to other indexes.
#[derive(Debug)]
pub struct ListEdit {
    /// The first attribute that stands for the list.
    pub attribute: Text,
    /// Its values that no instance has after the apply.
    pub removed_values: Vec<Text>,
    /// For each new index, the old index of its element. `None` for an element that was put in.
    old_indexes: Vec<Option<usize>>,
}

impl ListEdit {
    /// The edit behind the block of an instance. Returns `None` unless some attribute shows one, and all that do agree.
    pub fn infer(model: &Model, id: InstanceId) -> Option<ListEdit> {
        let block = ObjectsByIndex::read(model, id)?;
        let resource_type = model[id].resource_type();
        let mut edits = Vec::new();
        for attribute in block.before.first()?.as_map()?.keys() {
            let is_computed =
                attribute == "id" || catalog::attribute_kind(resource_type, attribute) == Some(AttributeKind::Computed);
            // The provider gives an `id` or an `arn`, so neither can be an element of the config's list.
            if !is_computed {
                edits.extend(ListEdit::shown_by(attribute, &block));
            }
        }
        let mut edits = edits.into_iter();
        let first = edits.next()?;
        if edits.all(|edit| edit.old_indexes == first.old_indexes) { Some(first) } else { None }
    }

    /// Whether the element at `old_index` is at `new_index` after the edit.
    pub fn moves(&self, old_index: usize, new_index: usize) -> bool {
        self.old_indexes.get(new_index) == Some(&Some(old_index))
    }

    fn shown_by(attribute: &Text, block: &ObjectsByIndex) -> Option<ListEdit> {
        let old_values = distinct_strings(attribute, &block.before)?;
        let new_values = distinct_strings(attribute, &block.after)?;
        let old_index_of: FxHashMap<&str, usize> = old_values.iter().copied().zip(0..).collect();
        let old_indexes: Vec<Option<usize>> = new_values.iter().map(|value| old_index_of.get(value).copied()).collect();

        let surviving_indexes: Vec<usize> = old_indexes.iter().flatten().copied().collect();
        let only_shrinks_or_grows =
            old_values.len() != new_values.len() && surviving_indexes.len() == old_values.len().min(new_values.len());
        let keeps_order = surviving_indexes.is_sorted();
        let moves_an_element = old_indexes.iter().enumerate().any(|(new, old)| old.is_some_and(|old| old != new));
        if !(only_shrinks_or_grows && keeps_order && moves_an_element) {
            return None;
        }
        let kept: FxHashSet<&str> = new_values.into_iter().collect();
        let removed_values = old_values.into_iter().filter(|value| !kept.contains(value)).map(Text::from).collect();
        Some(ListEdit { attribute: attribute.clone(), removed_values, old_indexes })
    }
}

/// The attribute's value in each object, if those are all known strings and no two are equal.
fn distinct_strings<'v>(attribute: &str, objects: &'v [Value]) -> Option<Vec<&'v str>> {
    let mut seen = FxHashSet::default();
    let mut values = Vec::new();
    for object in objects {
        let value = object.get(attribute).as_str()?;
        if !seen.insert(value) {
            return None;
        }
        values.push(value);
    }
    Some(values)
}

/// The objects of a block with `count`, each at its index.
#[derive(Default)]
struct ObjectsByIndex {
    before: Vec<Value>,
    after: Vec<Value>,
}

impl ObjectsByIndex {
    /// Reads the block of an instance from index 0 on. Returns `None` if either side skips an index.
    fn read(model: &Model, id: InstanceId) -> Option<ObjectsByIndex> {
        let mut block = ObjectsByIndex::default();
        for index in 0.. {
            let Some(sibling) = model.find(model[id].address.with_key(Key::Index(index)).as_str()) else { break };
            let action = model[sibling].planned.as_ref()?.action;
            if action != Action::Create {
                if block.before.len() != index as usize {
                    return None;
                }
                block.before.push(objects::before(model, sibling));
            }
            if action != Action::Delete {
                if block.after.len() != index as usize {
                    return None;
                }
                block.after.push(objects::after(model, sibling));
            }
        }
        Some(block)
    }
}
