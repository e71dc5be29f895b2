//! What speaks against calling the order of a plan's destroys right, short of a missing edge that is certain.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::order::Operation;
use crate::analysis::{Analysis, objects};
use crate::catalog::{self, AttributeKind, Fate};
use crate::model::{InstanceId, Model};
use crate::value::{Map, Sameness, Text, Value};

/// The attributes by which one object can hold another's id.
const HANDLES: [&str; 3] = ["id", "arn", "self_link"];
/// A shorter id may equal some other value by chance.
const MIN_HANDLE_BYTES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DestroyRiskKind {
    /// The parent is destroyed before its child.
    ParentGoesFirst,
    /// The child blocks the parent's delete, and the apply does not take it away first.
    ChildBlocks,
    /// The child seems to belong to the parent, and nothing orders their destroys.
    MayBelong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DestroyRisk {
    pub child: InstanceId,
    pub parent: InstanceId,
    pub kind: DestroyRiskKind,
}

pub fn destroy_risks(analysis: &Analysis) -> Vec<DestroyRisk> {
    let mut found = among_known_children(analysis);
    found.extend(among_other_destroys(analysis));
    found
}

fn among_known_children(analysis: &Analysis) -> Vec<DestroyRisk> {
    let order = analysis.order();
    let mut found = Vec::new();
    for kin in analysis.kinship().all().iter().filter(|kin| kin.fate != Fate::Stays) {
        let destroy_parent = Operation::Destroy(kin.parent);
        let destroy_child = Operation::Destroy(kin.child);
        let is_certain = kin.certain && kin.location == Sameness::Same;
        let kind = if !analysis.model[kin.child].action().destroys() {
            let is_released = order.precedes(Operation::Write(kin.child), destroy_parent);
            if kin.fate == Fate::Gone || is_released {
                continue;
            }
            DestroyRiskKind::ChildBlocks
        } else if order.precedes(destroy_parent, destroy_child) {
            DestroyRiskKind::ParentGoesFirst
        } else if !is_certain && !order.precedes(destroy_child, destroy_parent) {
            DestroyRiskKind::MayBelong
        } else {
            continue;
        };
        found.push(DestroyRisk { child: kin.child, parent: kin.parent, kind });
    }
    found
}

/// The catalog lacks most parents, but an object that holds another's id needs it as a rule.
fn among_other_destroys(analysis: &Analysis) -> Vec<DestroyRisk> {
    let model = analysis.model;
    let order = analysis.order();
    let destroyed: Vec<(InstanceId, Value)> = order.destroyed().map(|id| (id, objects::before(model, id))).collect();
    let owners = owners_of_handles(model, &destroyed);
    let mut seen: FxHashSet<_> = analysis.kinship().all().iter().map(|kin| (kin.child, kin.parent)).collect();
    let mut found = Vec::new();
    for (child, object) in &destroyed {
        for text in argument_texts(model, *child, object) {
            let Some(&parent) = owners.get(text) else { continue };
            if parent == *child || !seen.insert((*child, parent)) {
                continue;
            }
            let one = Operation::Destroy(*child);
            let other = Operation::Destroy(parent);
            if !order.precedes(one, other) && !order.precedes(other, one) {
                found.push(DestroyRisk { child: *child, parent, kind: DestroyRiskKind::MayBelong });
            }
        }
    }
    found
}

fn owners_of_handles(model: &Model, destroyed: &[(InstanceId, Value)]) -> FxHashMap<Text, InstanceId> {
    let mut owners = FxHashMap::default();
    for (id, object) in destroyed {
        let arguments = argument_texts(model, *id, object);
        for handle in HANDLES.iter().filter_map(|name| object.get(name).as_str()) {
            // An id that repeats an argument is a name, or the id of the object's own parent.
            if handle.len() >= MIN_HANDLE_BYTES && !arguments.contains(&handle) {
                owners.entry(handle.into()).or_insert(*id);
            }
        }
    }
    owners
}

/// The strings in an object's arguments, without what the provider reads back by itself.
fn argument_texts<'v>(model: &Model, id: InstanceId, object: &'v Value) -> Vec<&'v str> {
    let mut texts = Vec::new();
    for (name, value) in object.as_map().into_iter().flat_map(Map::iter) {
        let is_argument = match catalog::attribute_kind(model[id].resource_type(), name) {
            Some(AttributeKind::Argument) => true,
            Some(AttributeKind::OptionalComputed) => {
                model.is_written(id, name).unwrap_or_else(|| value.as_str().is_some())
            }
            Some(AttributeKind::Computed) => false,
            None => !HANDLES.contains(&name.as_str()),
        };
        if is_argument {
            collect_texts(value, &mut texts);
        }
    }
    texts
}

fn collect_texts<'v>(value: &'v Value, texts: &mut Vec<&'v str>) {
    texts.extend(value.as_str());
    for child in value.children() {
        collect_texts(child, texts);
    }
}
