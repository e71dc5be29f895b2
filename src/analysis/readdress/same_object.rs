//! Decides whether one old candidate and one new candidate are the same real object.
//!
//! The best proof is an identity from the catalog, such as the `name` of a role. An object without one, such as an EC2
//! instance, is recognised by its content: all that the config asks for agrees with what the old object has.

use rustc_hash::FxHashMap;

use super::candidates::{Candidate, comes_from_config};
use super::pairing::Pairing;
use super::{compare_locations, is_delete_and_create};
use crate::analysis::content;
use crate::analysis::location::Locations;
use crate::analysis::names;
use crate::analysis::objects::{self, Name};
use crate::catalog::{self, AttributeKind};
use crate::model::{Instance, InstanceId, Model};
use crate::value::{Map, Sameness, Text, Value};

/// To find unchanged siblings, only this many instances of a block are looked at, so that a large one stays linear.
const MAX_SIBLINGS_SCANNED: usize = 128;
/// Of those, only this many are compared. If a block's instances are all alike, the first few show it.
const MAX_SIBLINGS_COMPARED: usize = 4;

/// Compares pairs of candidates, with the indexes that all the comparisons share.
pub struct ObjectComparer<'a> {
    model: &'a Model,
    locations: &'a Locations<'a>,
    /// The old candidates by their ids, ARNs and other computed strings, by which other old objects refer to them.
    olds_by_computed_text: FxHashMap<Text, Vec<InstanceId>>,
}

impl<'a> ObjectComparer<'a> {
    pub fn new(model: &'a Model, locations: &'a Locations<'a>, olds: &[Candidate]) -> ObjectComparer<'a> {
        let mut olds_by_computed_text: FxHashMap<Text, Vec<InstanceId>> = FxHashMap::default();
        for old in olds {
            for (name, value) in attributes(&old.object) {
                if let Value::String(text) = value
                    && !text.is_empty()
                    && is_computed(model[old.id].resource_type(), name)
                {
                    olds_by_computed_text.entry(text.clone()).or_default().push(old.id);
                }
            }
        }
        ObjectComparer { model, locations, olds_by_computed_text }
    }

    /// Whether the old object has every identity of the new one.
    ///
    /// It may have more: where either of two arguments can name an object, the provider reads both back.
    pub fn have_same_identity(&self, old: &Candidate, new: &Candidate) -> bool {
        if !self.addresses_can_pair(old.id, new.id) {
            return false;
        }
        let old_names: FxHashMap<u64, &Name> = old.identities.iter().map(|name| (name.loose_hash(), name)).collect();
        new.identities
            .iter()
            .all(|name| old_names.get(&name.loose_hash()).is_some_and(|old_name| old_name.is_same(name)))
    }

    /// Whether today's config declares at the new address what the base declared at the old one.
    pub fn have_same_declaration(&self, old: &Candidate, new: &Candidate) -> bool {
        let model = self.model;
        let (Some(old_declaration), Some(new_declaration)) = (&old.declaration, &new.declaration) else { return false };
        // The instances of one block may well be declared alike, so that proves nothing about them.
        model[old.id].address.block() != model[new.id].address.block()
            && self.addresses_can_pair(old.id, new.id)
            && old_declaration.is_continued_by(new_declaration)
    }

    /// Whether the new object asks for what the old one has, and that is not likely to be chance.
    pub fn have_same_content(&self, old: &Candidate, new: &Candidate, pairing: &Pairing) -> bool {
        let model = self.model;
        if !self.addresses_can_pair(old.id, new.id) {
            return false;
        }
        if let (Some(old_declaration), Some(new_declaration)) = (&old.declaration, &new.declaration)
            && old_declaration.names_other_object(new_declaration, model[new.id].resource_type())
        {
            return false;
        }
        let is_alike = content::agrees(&old.object, &new.object)
            || (is_delete_and_create(model, old.id, new.id) && share_guessed_name(model, old, new));
        if !is_alike || !self.unknown_arguments_fit(old, new, pairing) {
            return false;
        }
        if model[old.id].address.block() != model[new.id].address.block() {
            return true;
        }
        // The instances of one block look alike anyway: `random_password.user["ana"]` may simply have gone and
        // `random_password.user["ben"]` come. So it takes a further sign that they are one object.
        (share_a_string(old, new) || changes_key_type(model, old.id, new.id)) && !equals_unchanged_sibling(model, new)
    }

    /// Whether an object can pass from one address to the other at all.
    ///
    /// An instance can pair with itself here. That keeps one whose object stays from being paired with a look-alike.
    fn addresses_can_pair(&self, old: InstanceId, new: InstanceId) -> bool {
        let is_shift = !is_delete_and_create(self.model, old, new);
        if is_shift && self.model[old].address.block() != self.model[new].address.block() {
            return false;
        }
        match compare_locations(self.locations, old, new) {
            Sameness::Same => true,
            // A missing `moved` block can be reported with a caveat, but a shift is stated as a fact about its block.
            Sameness::Unknown => !is_shift || old == new,
            Sameness::Different => false,
        }
    }

    /// Whether the arguments that are known after apply can turn out as the old object has them.
    fn unknown_arguments_fit(&self, old: &Candidate, new: &Candidate, pairing: &Pairing) -> bool {
        for (name, value) in attributes(&new.object) {
            if !value.is_unknown() || value.is_hidden() || !comes_from_config(self.model, new.id, name) {
                continue;
            }
            // A reference to a paired instance has already been replaced, so this one is to a really new object.
            if refers_to_created_instance(self.model, value) || !self.old_value_can_return(old, name, pairing) {
                return false;
            }
        }
        true
    }

    /// Whether an argument whose new value is unknown, for a reason that the input may not show, can keep its old one.
    fn old_value_can_return(&self, old: &Candidate, argument: &str, pairing: &Pairing) -> bool {
        let referenced_olds = old.object.get(argument).as_str().and_then(|text| self.olds_by_computed_text.get(text));
        match referenced_olds {
            // The value is the id of another old candidate, and survives only if that one is readdressed too.
            Some(referenced_olds) => referenced_olds.iter().any(|&id| pairing.has_old(id)),
            // An unknown name could be any object's. Any other argument gets the benefit of the doubt.
            None => !objects::naming_attributes(self.model[old.id].resource_type()).contains(&argument),
        }
    }
}

fn attributes(object: &Value) -> impl Iterator<Item = (&Text, &Value)> {
    object.as_map().into_iter().flat_map(Map::iter)
}

fn is_computed(resource_type: &str, attribute: &str) -> bool {
    attribute == "id" || catalog::attribute_kind(resource_type, attribute) == Some(AttributeKind::Computed)
}

fn refers_to_created_instance(model: &Model, value: &Value) -> bool {
    let Some((address, _)) = names::reference(value) else { return false };
    model.find(address.as_str()).is_some_and(|target| model[target].action().creates())
}

/// Whether the two have the same value in the attribute that the catalog only guesses to be their name.
///
/// Every other plain string must agree too, since it may name the parent, such as a resource group. Numbers, tags,
/// nested blocks and JSON documents are free to differ.
fn share_guessed_name(model: &Model, old: &Candidate, new: &Candidate) -> bool {
    let Some(name_attribute) = guessed_name_attribute(model[new.id].resource_type()) else { return false };
    let name = new.object.get(name_attribute);
    if !is_plain_string(name) || name != old.object.get(name_attribute) {
        return false;
    }
    let mut old_strings = attributes(&old.object).filter(|(_, value)| is_plain_string(value));
    old_strings.all(|(attribute, value)| content::agrees(value, new.object.get(attribute)))
}

/// The guess counts only for a type whose schema is in the catalog, which is so if its `id` is listed there.
fn guessed_name_attribute(resource_type: &str) -> Option<&'static str> {
    let identity = catalog::identity(resource_type)?;
    if identity.certain || catalog::attribute_kind(resource_type, "id").is_none() {
        return None;
    }
    identity.key.paths().next()
}

fn is_plain_string(value: &Value) -> bool {
    value.as_str().is_some() && value.embedded_json().is_none()
}

fn share_a_string(old: &Candidate, new: &Candidate) -> bool {
    let mut new_strings = new.fingerprints.iter().filter(|fingerprint| fingerprint.is_text);
    new_strings.any(|fingerprint| old.fingerprints.binary_search(fingerprint).is_ok())
}

/// Whether one address is deleted and the other created because the block, or a module around it, changed to or from
/// `for_each`.
fn changes_key_type(model: &Model, old: InstanceId, new: InstanceId) -> bool {
    is_delete_and_create(model, old, new) && has_string_key(&model[old]) != has_string_key(&model[new])
}

fn has_string_key(instance: &Instance) -> bool {
    instance.address.as_str().contains("[\"")
}

/// Whether an unchanged instance of the same block has the new object's content too. Equal content then proves nothing.
fn equals_unchanged_sibling(model: &Model, new: &Candidate) -> bool {
    let siblings = model.of_block(model[new.id].address.block()).iter().take(MAX_SIBLINGS_SCANNED);
    let mut unchanged = siblings.filter(|&&id| model[id].change().is_none()).take(MAX_SIBLINGS_COMPARED);
    unchanged.any(|&id| {
        let sibling = objects::before(model, id);
        let is_fully_shown = sibling.as_map().is_some_and(|attributes| !attributes.is_partial());
        is_fully_shown && content::agrees(&sibling, &new.object)
    })
}
