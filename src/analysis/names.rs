//! What an attribute stands for, and which instance a value names.

use std::sync::Mutex;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Analysis;
use super::keys::{self, Tuple};
use crate::catalog::{self, AttributeKind, Handles, Key, Part, Trait};
use crate::model::{Action, Instance, InstanceId, Model};
use crate::value::{Address, AttrPath, Sameness, Step, Term, Text, Timing, Value, first_name};

/// References that lead on to further references are followed this far.
const MAX_DEPTH: usize = 6;
/// One name is looked for in this many accounts and regions.
const MAX_NAMESAKES: usize = 64;

/// The instance and attribute that a value is a plain reference to.
pub fn reference(value: &Value) -> Option<(&Address, &str)> {
    match value.as_unknown()?.term() {
        Term::Attribute { instance, path } => match path.0.as_slice() {
            [Step::Name(name)] => Some((instance, name)),
            _ => None,
        },
        _ => None,
    }
}

/// An attribute after the apply, in the one form that everything which refers to it resolves to: the plan's value,
/// else the config's, else a term. Null if it is an argument that nobody sets.
pub fn attribute(model: &Model, id: InstanceId, name: &str) -> Value {
    attribute_within(model, id, name, MAX_DEPTH)
}

fn attribute_within(model: &Model, id: InstanceId, name: &str, depth: usize) -> Value {
    let instance = &model[id];
    let kind = instance.address.kind();
    let is_planned = instance.after().get(name).as_str().is_some();
    let name = catalog::alias(kind, name).filter(|_| !is_planned).unwrap_or(name);
    let value = instance.desired(name);
    if !value.is_null() && value.is_known() {
        return value.clone();
    }
    // A text plan shows an untouched resource's id and nothing else.
    let id_value = instance.after().get("id");
    if id_value.as_str().is_some() && catalog::alias(kind, "id") == Some(name) {
        return id_value.clone();
    }
    let declared = instance.declared.as_ref().map_or(Value::null(), |declared| declared.get(name));
    if !declared.is_null() {
        return resolve_within(model, declared, depth);
    }
    if catalog::attribute_kind(kind, name) == Some(AttributeKind::Argument) || value.as_items().is_some() {
        return if instance.declared.is_some() { Value::Null } else { value.clone() };
    }
    Value::unknown(Term::Attribute { instance: instance.address.clone(), path: AttrPath::of(name) }, Timing::Apply)
}

/// A value with its references replaced by what they stand for.
pub fn resolve(model: &Model, value: &Value) -> Value {
    resolve_within(model, value, MAX_DEPTH)
}

fn resolve_within(model: &Model, value: &Value, depth: usize) -> Value {
    let inner = |value: &Value| resolve_within(model, value, depth);
    match value {
        Value::List(items) | Value::Set(items) => Value::list(items.iter().map(inner)),
        Value::Map(map) if !map.is_partial() => Value::map(map.iter().map(|(key, value)| (key.clone(), inner(value)))),
        _ if value.pieces().len() > 1 => Value::concat(value.pieces().iter().map(inner)),
        _ => {
            let follow = |(address, name): (&Address, &str)| {
                Some(attribute_within(model, model.find(address.as_str())?, name, depth.checked_sub(1)?))
            };
            reference(value).and_then(follow).filter(|found| !found.is_null()).unwrap_or_else(|| value.clone())
        }
    }
}

pub type Attributes = SmallVec<[&'static str; 4]>;

/// The top-level attributes that a key reads.
pub fn attributes_of(key: &Key) -> Attributes {
    key.block.map_or_else(|| key.paths().map(first_name).collect(), |block| smallvec![first_name(block)])
}

/// The tuples of a key made of an instance's arguments, after the apply. What the config leaves out counts as unset.
pub fn argument_tuples(model: &Model, id: InstanceId, key: &Key) -> Vec<Tuple> {
    let instance = &model[id];
    let mut family = None;
    if key.parts.contains(&Part::Family) {
        match instance.declared.as_ref().unwrap_or(instance.after()).as_map().filter(|map| !map.is_partial()) {
            Some(map) => family = Some(map.keys().map(Text::as_str)),
            None => return Vec::new(),
        }
    }
    let named = attributes_of(key);
    let names = named.as_slice().iter().copied().chain(family.into_iter().flatten());
    // A document that a pure data source renders is read from that source's own blocks.
    let source = |value: &Value| {
        let (address, _) = reference(value).filter(|(address, _)| catalog::has_trait(address.kind(), Trait::Pure))?;
        let declared = model[model.find(address.as_str())?].declared.as_ref().filter(|_| key.block.is_some())?;
        Some(resolve(model, declared))
    };
    let value = |name| {
        let value = argument(model, id, name);
        source(&value).unwrap_or(value)
    };
    let object = Value::map(names.map(|name| (name, value(name))));
    keys::tuples(key, instance.resource_type(), &object)
}

/// Like [`attribute`], but null where the config does not write it, whatever the provider fills in.
pub fn argument(model: &Model, id: InstanceId, name: &str) -> Value {
    let instance = &model[id];
    let planned = instance.after().get(name);
    match &instance.declared {
        Some(declared) if declared.get(name).is_null() => Value::Null,
        None if !planned.is_hidden() => planned.clone(),
        _ => Some(attribute(model, id, name))
            .filter(|v| instance.declared.is_some() || v.is_known())
            .unwrap_or(planned.clone()),
    }
}

/// The tuples by which others can name an instance. Computed attributes count.
pub fn handle_tuples(model: &Model, id: InstanceId, key: &Key) -> Vec<Tuple> {
    let may_be_unset = |name: &str| {
        key.parts.iter().any(|part| match part {
            Part::Attributes { paths, default, optional } => (*optional || default.is_some()) && paths.contains(&name),
            _ => false,
        })
    };
    let value = |name| if may_be_unset(name) { argument(model, id, name) } else { attribute(model, id, name) };
    let object = Value::map(attributes_of(key).into_iter().map(|name| (name, value(name))));
    keys::tuples(key, model[id].resource_type(), &object)
}

/// The text that a reference will have, from the catalog's shapes. The provider's own parts are left open.
pub fn spelled_out(model: &Model, value: &Value) -> Option<Value> {
    let (address, name) = reference(value)?;
    let id = model.find(address.as_str())?;
    let pieces = catalog::shape(address.kind(), name)?;
    let part = |name: &str| {
        let found = attribute(model, id, name);
        let unset = reference(&found).is_some_and(|(owner, _)| owner == address);
        let has_default = |piece: &catalog::Piece| matches!(piece, catalog::Piece::Attribute { name: n, default: Some(_) } if *n == name);
        match unset {
            true if pieces.iter().any(has_default) => Value::Null,
            true => spelled_out(model, &found).unwrap_or(found),
            false => found,
        }
    };
    keys::fill(pieces, part, |name| Some(Value::unknown(Term::Input(format!("<{name}>").into()), Timing::Plan)))
}

/// Whether the instance is a managed resource that exists after the apply.
pub fn is_live(instance: &Instance) -> bool {
    instance.address.is_managed()
        && !instance.is_deposed()
        && !matches!(instance.action(), Action::Delete | Action::Forget)
}

impl Analysis<'_> {
    /// The live instances that `child` may mean by a name, with those that are surely in its namespace first.
    pub fn named_by(&self, child: InstanceId, handles: &Handles, name: &[Value]) -> Vec<(InstanceId, Sameness)> {
        let mut found = Vec::new();
        for parent in self.names.find(handles, name) {
            let sameness = match name.first() {
                Some(name) if !handles.are_generated() => {
                    self.locations.of(child).resolves(name, &self.locations.of(parent))
                }
                _ => Sameness::Same,
            };
            if sameness != Sameness::Different {
                found.push((parent, sameness));
            }
        }
        found.sort_by_key(|(_, sameness)| *sameness != Sameness::Same);
        found
    }
}

type Index = FxHashMap<Tuple, Vec<InstanceId>>;

/// Finds the managed instances that a name stands for. Each kind of handle is indexed when first asked for.
pub struct Names<'a> {
    model: &'a Model,
    indexes: Mutex<FxHashMap<(&'static str, Attributes), Index>>,
}

impl<'a> Names<'a> {
    pub fn new(model: &'a Model) -> Names<'a> {
        Names { model, indexes: Mutex::default() }
    }

    /// The live instances with this handle. Names repeat across accounts, so there can be several.
    pub fn find(&self, handles: &Handles, name: &[Value]) -> Vec<InstanceId> {
        let Ok(mut indexes) = self.indexes.lock() else { return Vec::new() };
        let index = indexes.entry((handles.kind, handles.key.paths().collect())).or_insert_with(|| self.index(handles));
        index.get(name).map(|found| found.iter().take(MAX_NAMESAKES).copied().collect()).unwrap_or_default()
    }

    /// The live instances of a type or a pattern.
    pub fn instances(&self, kind: &str) -> Vec<InstanceId> {
        let candidates = match kind.contains('*') {
            true => self
                .model
                .instances()
                .filter(|(_, i)| catalog::glob(kind, i.resource_type()))
                .map(|(id, _)| id)
                .collect(),
            false => self.model.of_type(kind).to_vec(),
        };
        candidates.into_iter().filter(|&id| is_live(&self.model[id])).collect()
    }

    fn index(&self, handles: &Handles) -> Index {
        let mut index = Index::default();
        for id in self.instances(handles.kind) {
            for tuple in handle_tuples(self.model, id, &handles.key) {
                if tuple.iter().all(Value::identifies) {
                    index.entry(tuple).or_default().push(id);
                }
            }
        }
        index
    }
}
