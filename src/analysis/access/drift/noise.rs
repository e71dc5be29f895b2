//! Separates the drift that somebody caused from the differences that every refresh finds.
//!
//! A user's `last_login` moves on by itself, a new provider version fills in a default, and a bucket reads back the
//! `grant` that its own `aws_s3_bucket_acl` wrote. None of these is a change of access made outside Terraform.

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::analysis::access::arguments::TypeFactsCache;
use crate::analysis::access::resolved::Parents;
use crate::analysis::access::side::Side;
use crate::analysis::changed::same_but_for_blanks_and_zeros;
use crate::catalog::{self, AttributeKind, grants};
use crate::model::{InstanceId, Model};
use crate::value::{Map, Text, Value};

pub struct NoiseFilter<'m> {
    model: &'m Model,
    type_facts: TypeFactsCache,
    /// The attributes of parents that only read back what a child resource of this state writes.
    written_by_children: FxHashSet<(InstanceId, &'static str)>,
}

impl<'m> NoiseFilter<'m> {
    pub fn new(analysis: &Analysis<'m>, drifted_types: &FxHashSet<&str>) -> NoiseFilter<'m> {
        let written_by_children = attributes_written_by_children(analysis, drifted_types);
        NoiseFilter { model: analysis.model, type_facts: TypeFactsCache::default(), written_by_children }
    }

    /// The saved object, but with the refreshed value of each attribute whose difference is noise.
    pub fn saved_without_noise(&mut self, id: InstanceId, saved: &Value) -> Value {
        let refreshed = self.model[id].before();
        let (Some(saved_attributes), Some(refreshed_attributes)) = (saved.as_map(), refreshed.as_map()) else {
            return refreshed.clone();
        };
        let mut attributes: Vec<(Text, Value)> = Vec::new();
        for (name, saved_value, refreshed_value) in saved_attributes.beside(refreshed_attributes) {
            let is_noise = self.is_noise(id, name, saved_value, refreshed_value);
            attributes.push((name.clone(), if is_noise { refreshed_value.clone() } else { saved_value.clone() }));
        }
        // Returning the refreshed object itself lets the caller see by `==` that only noise differed.
        if attributes.iter().all(|(name, value)| value == refreshed.get(name)) {
            return refreshed.clone();
        }
        Value::Map(Map::from(attributes).with_partial(refreshed_attributes.is_partial()))
    }

    fn is_noise(&mut self, id: InstanceId, name: &Text, saved: &Value, refreshed: &Value) -> bool {
        // Plan text hides only what did not change.
        if saved.is_hidden() || refreshed.is_hidden() || same_but_for_blanks_and_zeros(saved, refreshed) {
            return true;
        }
        if self.written_by_children.contains(&(id, name.as_str())) {
            return true;
        }
        let resource_type = self.model[id].resource_type();
        // A plain value in place of null is what a provider upgrade leaves when it adds an argument. A policy that
        // appears, or any attribute that lists grants, is never put down to that.
        let looks_like_new_default =
            saved.is_null() && refreshed.to_text().is_some() && refreshed.embedded_json().is_none();
        if looks_like_new_default && !is_read_by_grant_rows(resource_type, name) {
            return true;
        }
        match catalog::attribute_kind(resource_type, name) {
            Some(attribute_kind) => attribute_kind == AttributeKind::Computed,
            None => !self.looks_like_argument(id, name),
        }
    }

    /// Without the provider's schema, an attribute may be a counter or a time of last login. It counts only if the
    /// config sets it, or if its name bears on access.
    fn looks_like_argument(&mut self, id: InstanceId, name: &Text) -> bool {
        let instance = &self.model[id];
        self.model.is_written(id, name) == Some(true)
            || is_read_by_grant_rows(instance.resource_type(), name)
            || self.type_facts.of(instance).argument_row(name).is_some()
    }
}

/// Finds the attributes such as the `grant` of a bucket that has an `aws_s3_bucket_acl` in this state. The catalog
/// shows them as claims of the parent and of the child on the same set or slot.
fn attributes_written_by_children(
    analysis: &Analysis,
    parent_types: &FxHashSet<&str>,
) -> FxHashSet<(InstanceId, &'static str)> {
    let parents = Parents::new(analysis);
    let mut attributes = FxHashSet::default();
    for parent_type in parent_types {
        for parent_claim in catalog::claims_of(parent_type) {
            let Some(attribute) = parent_claim.attribute else { continue };
            for child_claim in catalog::conflicting_rows(parent_claim) {
                // Where both types are modelled, comparing their grants shows exactly what is only read back.
                if list_same_kind_of_grant(parent_type, child_claim.kind) {
                    continue;
                }
                for &child in analysis.model.of_type(child_claim.kind) {
                    if let Some(parent) = parents.parent_of(child, Side::Before) {
                        attributes.insert((parent, attribute));
                    }
                }
            }
        }
    }
    attributes
}

fn is_read_by_grant_rows(resource_type: &str, name: &str) -> bool {
    grants::grants_of(resource_type).any(|row| row.attributes().any(|attribute| attribute == name))
}

fn list_same_kind_of_grant(parent_type: &str, child_type: &str) -> bool {
    grants::grants_of(parent_type)
        .any(|parent_row| grants::grants_of(child_type).any(|child_row| child_row.grant.kind == parent_row.grant.kind))
}
