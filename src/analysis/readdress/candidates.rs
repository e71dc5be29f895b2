//! Picks the objects that may be readdressed, and prepares them for comparison.
//!
//! An old candidate is an object that leaves its address, and a new candidate is one that an address asks for. A delete
//! gives an old one and a create a new one. An update or a replacement in a shift gives both.

use rustc_hash::{FxHashMap, FxHashSet};

use super::declaration::Declaration;
use super::fingerprints::{self, Fingerprint};
use super::pairing::Pairing;
use crate::analysis::objects::{self, Name};
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Instance, InstanceId, Model, Reason};
use crate::value::{Map, Value};

/// The instances to match, in the plan's order.
#[derive(Default)]
pub struct CandidateIds {
    pub old: Vec<InstanceId>,
    pub new: Vec<InstanceId>,
}

impl CandidateIds {
    pub fn find(model: &Model) -> CandidateIds {
        let mut changes_per_block: FxHashMap<&str, usize> = FxHashMap::default();
        for (_, instance, _) in model.changes() {
            *changes_per_block.entry(instance.address.block()).or_default() += 1;
        }
        let mut ids = CandidateIds::default();
        for (id, instance, planned) in model.changes() {
            if !instance.address.is_managed() || instance.is_deposed() {
                continue;
            }
            // A shift passes objects between the instances of a block, so a block's only change cannot be part of one.
            let has_changing_sibling = changes_per_block.get(instance.address.block()).is_some_and(|&count| count > 1);
            if planned.action == Action::Delete {
                ids.old.push(id);
            } else if planned.action == Action::Create {
                // With drift, the create restores an object that was deleted outside Terraform at this very address.
                if planned.drift.is_none() {
                    ids.new.push(id);
                }
            } else if has_changing_sibling && may_get_another_object(instance) {
                ids.old.push(id);
                ids.new.push(id);
            }
        }
        ids.keep_types_on_both_sides(model);
        ids
    }

    /// Only objects of one type are paired, so the others need not be decoded.
    fn keep_types_on_both_sides(&mut self, model: &Model) {
        let old_types: FxHashSet<&str> = self.old.iter().map(|&id| model[id].resource_type()).collect();
        let new_types: FxHashSet<&str> = self.new.iter().map(|&id| model[id].resource_type()).collect();
        self.old.retain(|&id| new_types.contains(model[id].resource_type()));
        self.new.retain(|&id| old_types.contains(model[id].resource_type()));
    }
}

/// Whether an update or a replacement may be there because the address now stands for another object. A taint,
/// `-replace` or an import already accounts for the change.
fn may_get_another_object(instance: &Instance) -> bool {
    let Some(planned) = &instance.planned else { return false };
    let is_requested = matches!(planned.reason, Some(Reason::Tainted | Reason::ReplaceRequested));
    matches!(planned.action, Action::Update | Action::Replace { keeps_old: false, .. })
        && !is_requested
        && planned.imported.is_none()
        && !is_update_of_same_object(instance)
}

/// Whether an instance is updated in place, and keeps all the attributes that name its object.
pub fn is_update_of_same_object(instance: &Instance) -> bool {
    let naming_attributes = objects::naming_attributes(instance.resource_type());
    instance.action() == Action::Update
        && !naming_attributes.is_empty()
        && naming_attributes.iter().all(|name| instance.before().get(name) == instance.after().get(name))
}

/// An old or a new object, with what it can be looked up by.
pub struct Candidate {
    pub id: InstanceId,
    pub object: Value,
    /// The names that identify the object according to the catalog. Empty unless all of them are fully known.
    pub identities: Vec<Name>,
    /// Sorted. For a new candidate they cover only the attributes that its address did not have before, since only
    /// those can show where the object came from.
    pub fingerprints: Vec<Fingerprint>,
    /// Only with a base, and only for a delete or a create.
    pub declaration: Option<Declaration>,
}

impl Candidate {
    /// The object that an instance has before the apply.
    pub fn old_object(model: &Model, id: InstanceId) -> Candidate {
        let candidate = Candidate::with_object(model, id, objects::before(model, id), &Value::Null);
        Candidate { declaration: Declaration::of_deleted(model, id), ..candidate }
    }

    /// The object that an instance asks for, as it would be if the pairs found so far had `moved` blocks.
    pub fn new_object(model: &Model, id: InstanceId, pairing: &Pairing) -> Candidate {
        let mut object = pairing.substitute_old_values(model, &objects::after(model, id));
        if model[id].action() == Action::Update
            && let Some(attributes) = object.as_map()
        {
            object = without_carried_over_attributes(model, id, attributes);
        }
        let candidate = Candidate::with_object(model, id, object, model[id].before());
        Candidate { declaration: Declaration::of_created(model, id, pairing), ..candidate }
    }

    /// The hashes of its declaration, if it has one.
    pub fn declaration_hashes(&self, model: &Model) -> Vec<u64> {
        self.declaration.as_ref().map(|declaration| declaration.hashes(model, self.id)).unwrap_or_default()
    }

    /// `previous` is what the address had before. The attributes that equal it get no fingerprints.
    fn with_object(model: &Model, id: InstanceId, object: Value, previous: &Value) -> Candidate {
        let mut identities = Name::identities(model[id].resource_type(), &with_unwritten_as_null(model, id, &object));
        if !identities.iter().all(Name::is_known) {
            identities.clear();
        }
        let attributes = object.as_map().into_iter().flat_map(Map::iter);
        let fingerprints = fingerprints::of_attributes(attributes.filter(|(name, value)| previous.get(name) != *value));
        Candidate { id, object, identities, fingerprints, declaration: None }
    }
}

/// Whether an attribute's value comes from the config, and not from the provider. Without the config, the schema says.
pub fn comes_from_config(model: &Model, id: InstanceId, attribute: &str) -> bool {
    model.is_written(id, attribute).unwrap_or_else(|| {
        catalog::attribute_kind(model[id].resource_type(), attribute) == Some(AttributeKind::Argument)
    })
}

/// An update plans to keep the computed attributes, such as `arn`, of the object that the address had before. They say
/// nothing about the object that it asks for now, so they are left out.
fn without_carried_over_attributes(model: &Model, id: InstanceId, attributes: &Map) -> Value {
    let mut kept = Vec::new();
    for (name, value) in attributes.iter() {
        if model[id].before().get(name) != value || comes_from_config(model, id, name) {
            kept.push((name.clone(), value.clone()));
        }
    }
    Value::Map(Map::from_iter(kept).with_partial(true))
}

/// Some objects are named by either of two arguments. The plan shows the one that the config leaves out as unknown,
/// because the provider may fill it in. Taking it as null lets the other one identify the object.
fn with_unwritten_as_null(model: &Model, id: InstanceId, object: &Value) -> Value {
    let Some(attributes) = object.as_map() else { return object.clone() };
    let is_unwritten = |name: &str, value: &Value| value.is_unknown() && model.is_written(id, name) == Some(false);
    if !attributes.iter().any(|(name, value)| is_unwritten(name, value)) {
        return object.clone();
    }
    let entries: Map = attributes
        .iter()
        .map(|(name, value)| (name.clone(), if is_unwritten(name, value) { Value::Null } else { value.clone() }))
        .collect();
    Value::Map(entries.with_partial(attributes.is_partial()))
}
