//! What the base and today's config declare for a deleted and a created instance, as evidence that they are one object.
//!
//! Plan text prints `name = (sensitive value)` for both `aws_ssm_parameter.a` and `aws_ssm_parameter.b`. The two
//! configs show whether the block was renamed, or whether another parameter takes its place.

use super::fingerprints;
use super::pairing::Pairing;
use crate::analysis::at_base;
use crate::catalog;
use crate::model::base::{EditKind, Source, Target, references};
use crate::model::{Action, InstanceId, Model};
use crate::value::{Sameness, Value, first_name};

/// The declaration of a deleted instance in the base, or that of a created one today.
pub struct Declaration {
    /// References have the values that the state has, so that those to a renamed resource are equal on both sides.
    arguments: Value,
    /// The position of the edit that renames its block, or a module around it.
    rename: Option<usize>,
    /// Whether it refers to an object that is really new, and so cannot ask for an old object as that is.
    refers_to_new_object: bool,
}

impl Declaration {
    pub fn of_deleted(model: &Model, id: InstanceId) -> Option<Declaration> {
        if model[id].action() != Action::Delete {
            return None;
        }
        let arguments = at_base::with_values_from_state(model, at_base::declared_then(model, id)?);
        Some(Declaration { arguments, rename: rename_behind(model, id), refers_to_new_object: false })
    }

    pub fn of_created(model: &Model, id: InstanceId, pairing: &Pairing) -> Option<Declaration> {
        if model[id].action() != Action::Create {
            return None;
        }
        let declared = pairing.substitute_old_values(model, at_base::declared_now(model, id)?);
        let mut referenced = references(&declared).into_iter().filter_map(|(address, _)| model.find(address.as_str()));
        let refers_to_new_object = referenced.any(|target| model[target].action().creates());
        let arguments = at_base::with_values_from_state(model, &declared);
        Some(Declaration { arguments, rename: rename_behind(model, id), refers_to_new_object })
    }

    /// The hashes under which the other side of a rename is found, with the stronger evidence first.
    pub fn hashes(&self, model: &Model, id: InstanceId) -> Vec<u64> {
        // The words keep these apart from the other hashes in the index. Edit 0 without a key would hash to 0.
        let mut hashes = Vec::new();
        if let Some(edit) = self.rename {
            hashes.push(fingerprints::hash(("rename", edit, model[id].address.key())));
        }
        hashes.push(fingerprints::hash(("arguments", &self.arguments)));
        hashes
    }

    /// Whether `new` declares the object that this one did: with equal arguments, or in the renamed block with none
    /// that provably differs.
    pub fn is_continued_by(&self, new: &Declaration) -> bool {
        if new.refers_to_new_object {
            return false;
        }
        match self.arguments.compare(&new.arguments) {
            // Two blocks without any argument are equal whatever they are for.
            Sameness::Same if self.arguments.children().next().is_some() => true,
            Sameness::Same | Sameness::Unknown => self.rename.is_some() && self.rename == new.rename,
            Sameness::Different => false,
        }
    }

    /// Whether both write an argument that names the object, and with values that provably differ.
    pub fn names_other_object(&self, new: &Declaration, resource_type: &str) -> bool {
        let Some(identity) = catalog::identity(resource_type) else { return false };
        identity.key.paths().map(first_name).any(|name| {
            let old_value = self.arguments.get(name);
            let new_value = new.arguments.get(name);
            !old_value.is_null() && !new_value.is_null() && old_value.compare(new_value) == Sameness::Different
        })
    }
}

/// The position of the edit that makes the instance come or go by renaming its block, or a module around it.
fn rename_behind(model: &Model, id: InstanceId) -> Option<usize> {
    let base = model.base.as_deref()?;
    for source in base.edits_behind(id, &Target::Existence).list {
        if let Source::Edit(position) = source
            && base.edits.get(*position)?.kind == EditKind::Rename
        {
            return Some(*position);
        }
    }
    None
}
