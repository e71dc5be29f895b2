//! Which elements were taken out of the list behind a `count`, or put into it.
//!
//! The plan does not show the list. An attribute stands for it if its values, index by index, are all different and
//! only lose some or only gain some. One that follows from the index, such as an address range, does neither.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::objects;
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, InstanceId, Model};
use crate::value::{Key, Text, Value};

#[derive(Debug)]
pub struct ListEdit {
    pub attribute: Text,
    /// The values that no instance has any more.
    pub gone: Vec<Text>,
    /// For each new index, the old index of its element.
    pub old_index: Vec<Option<usize>>,
}

impl ListEdit {
    /// For the block of an instance. `None` unless elements change their index, and all attributes agree on how.
    pub fn of(model: &Model, id: InstanceId) -> Option<ListEdit> {
        let (olds, news) = objects_by_index(model, id)?;
        let kind = model[id].resource_type();
        let mut found: Option<ListEdit> = None;
        for name in olds.first()?.as_map()?.keys() {
            if name == "id" || catalog::attribute_kind(kind, name) == Some(AttributeKind::Computed) {
                continue;
            }
            let Some(edit) = ListEdit::in_attribute(name, &olds, &news) else { continue };
            match &found {
                Some(earlier) if earlier.old_index != edit.old_index => return None,
                Some(_) => {}
                None => found = Some(edit),
            }
        }
        found
    }

    fn in_attribute(name: &Text, olds: &[Value], news: &[Value]) -> Option<ListEdit> {
        let old = distinct_values(name, olds)?;
        let new = distinct_values(name, news)?;
        let positions: FxHashMap<&Text, usize> = old.iter().zip(0..).collect();
        let old_index: Vec<Option<usize>> = new.iter().map(|value| positions.get(value).copied()).collect();

        let staying: Vec<usize> = old_index.iter().flatten().copied().collect();
        let only_shrinks_or_grows = old.len() != new.len() && staying.len() == old.len().min(new.len());
        let moves = old_index.iter().enumerate().any(|(index, old)| old.is_some_and(|old| old != index));
        if !only_shrinks_or_grows || !moves || !staying.is_sorted() {
            return None;
        }
        let kept: FxHashSet<&Text> = new.iter().collect();
        let gone = old.iter().filter(|value| !kept.contains(value)).cloned().collect();
        Some(ListEdit { attribute: name.clone(), gone, old_index })
    }
}

fn distinct_values(name: &str, objects: &[Value]) -> Option<Vec<Text>> {
    let values: Vec<Text> =
        objects.iter().map(|object| object.get(name).as_str().map(Text::from)).collect::<Option<_>>()?;
    let is_distinct = values.iter().collect::<FxHashSet<_>>().len() == values.len();
    is_distinct.then_some(values)
}

/// The old and the new objects of a block, from index 0 on. `None` if the plan lacks an index.
fn objects_by_index(model: &Model, id: InstanceId) -> Option<(Vec<Value>, Vec<Value>)> {
    let mut olds = Vec::new();
    let mut news = Vec::new();
    for index in 0.. {
        let Some(sibling) = model.find(model[id].address.with_key(Key::Index(index)).as_str()) else { break };
        let action = model[sibling].planned.as_ref()?.action;
        if action != Action::Create {
            if olds.len() != index as usize {
                return None;
            }
            olds.push(objects::before(model, sibling));
        }
        if action != Action::Delete {
            if news.len() != index as usize {
                return None;
            }
            news.push(objects::after(model, sibling));
        }
    }
    Some((olds, news))
}
