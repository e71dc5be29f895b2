//! Finds what was really changed outside Terraform.
//!
//! Most of what a plan lists as drift is nothing of the kind. It is null turning into empty, or an attribute that
//! catches up with what another resource of this state did in the last apply. A role's `managed_policy_arns`, for
//! example, drifts on the first refresh after an `aws_iam_role_policy_attachment` is created.

use rustc_hash::{FxHashMap, FxHashSet};

use super::changed::{ChangedAttribute, TAGS_ALL, same_but_for_blanks, same_but_for_blanks_and_zeros};
use super::ownership::Member;
use super::{Analysis, keys, objects, provider_tags};
use crate::catalog::bearing::{ArgumentBearing, Bearings};
use crate::catalog::{self, AttributeKind, ClaimRow, Mode, When, grants};
use crate::diff::{self, Subject};
use crate::model::{Action, Drift, Instance, InstanceId, Model};
use crate::value::{Map, Text, Value, first_name};

/// Who made a change that the refresh found.
enum ChangedBy {
    /// Another resource of this state, in the last apply.
    ThisState,
    SomeoneElse,
    /// Something was only removed. A resource that the last apply destroyed leaves no trace, and may have done that.
    Unknown,
}

/// What the last apply left in an attribute, if the refresh found something there that means something else.
pub fn value_before_drift<'a>(instance: &'a Instance, name: &str) -> Option<&'a Value> {
    let saved = saved_object(instance)?.get(name);
    let current = instance.before().get(name);
    if saved.is_hidden() || current.is_hidden() || means_the_same(instance, name, saved, current) {
        return None;
    }
    let under_new_defaults = provider_tags::saved_under_new_defaults(instance, name);
    if under_new_defaults.is_some_and(|saved| same_but_for_blanks(&saved, current)) {
        return None;
    }
    Some(saved)
}

/// Whether two values of an attribute differ at most in their blanks or in their spelling.
pub fn means_the_same(instance: &Instance, attribute: &str, before: &Value, after: &Value) -> bool {
    let subject = Subject { resource_type: instance.resource_type(), attribute, before, after, replace_paths: &[] };
    same_but_for_blanks(before, after) || diff::only_spelling(&subject).is_some()
}

/// The object as the last apply left it, if the refresh found it changed.
fn saved_object(instance: &Instance) -> Option<&Value> {
    match instance.planned.as_ref()?.drift.as_ref()? {
        Drift::Changed { saved } => Some(saved),
        Drift::Deleted { .. } => None,
    }
}

impl<'a> Analysis<'a> {
    /// The attributes of an instance that were changed outside Terraform, and that the plan does not change again.
    /// In each, `before` is what the last apply left, and `after` is what the refresh found.
    pub fn outside_changes(&self, id: InstanceId) -> Vec<ChangedAttribute<'a>> {
        let instance = &self.model[id];
        let Some(saved) = saved_object(instance).and_then(Value::as_map) else { return Vec::new() };
        let Some(current) = instance.before().as_map() else { return Vec::new() };
        // A refresh-only plan asks for approval of exactly these differences, so none of them is left out.
        let is_refresh_only = self.model.plan.as_ref().is_some_and(|plan| plan.refresh_only);

        let mut changes = Vec::new();
        for (name, before, after) in saved.beside(current) {
            if before == after || before.is_hidden() || after.is_hidden() {
                continue;
            }
            let drifted = ChangedAttribute { name, before, after, forces_replacement: false };
            if is_refresh_only || self.is_worth_reporting(id, &drifted) {
                changes.push(drifted);
            }
        }
        changes
    }

    /// Whether drift is likely to be someone's doing, and would otherwise go unnoticed.
    fn is_worth_reporting(&self, id: InstanceId, drifted: &ChangedAttribute) -> bool {
        let instance = &self.model[id];
        let resource_type = instance.resource_type();
        let name = drifted.name.as_str();
        let schema_kind = catalog::attribute_kind(resource_type, name);
        if schema_kind == Some(AttributeKind::Computed) || !is_real_difference(instance, drifted) {
            return false;
        }

        // An instance with a change of its own is reported anyway. Only drift in access that it keeps is added to that.
        let affects_access = affects_access(resource_type, name);
        let is_kept_by_update = instance.action() == Action::Update && instance.after().get(name) == drifted.after;
        if instance.action() != Action::NoOp && !(affects_access && is_kept_by_update) {
            return false;
        }

        let is_written = self.model.is_written(id, name);
        let claims: Vec<&ClaimRow> =
            catalog::claims_of(resource_type).filter(|claim| claim.attribute == Some(name)).collect();
        if claims.is_empty() {
            let is_left_to_provider =
                schema_kind == Some(AttributeKind::OptionalComputed) && (is_written == Some(false) || name == TAGS_ALL);
            return affects_access || !is_left_to_provider;
        }

        // Other resources can write this attribute too, so it drifts all the time unless the config sets it.
        let changed_by = match claims.into_iter().find(|claim| claim.on_itself) {
            Some(claim) if affects_access => self.who_changed(id, claim, drifted),
            _ => ChangedBy::Unknown,
        };
        match changed_by {
            ChangedBy::SomeoneElse => true,
            ChangedBy::ThisState => false,
            ChangedBy::Unknown => is_written == Some(true),
        }
    }

    /// Who changed an attribute that holds a set or a slot, which other resources can write too.
    fn who_changed(&self, id: InstanceId, claim: &'static ClaimRow, drifted: &ChangedAttribute) -> ChangedBy {
        let model = self.model;
        let own_members = self.members_added_by_state().on_object(claim, &objects::before(model, id));
        if has_distinct_members(claim) {
            return who_added_members(model, model[id].resource_type(), claim, drifted, &own_members);
        }
        if !own_members.is_empty() {
            ChangedBy::ThisState
        } else if drifted.after.is_blank() || is_default_policy(drifted.after) {
            ChangedBy::Unknown
        } else {
            ChangedBy::SomeoneElse
        }
    }
}

/// Looks up each member that a set has gained among `own_members`, which the resources of this state add to it.
fn who_added_members(
    model: &Model,
    resource_type: &str,
    claim: &ClaimRow,
    drifted: &ChangedAttribute,
    own_members: &[&FxHashSet<Member>],
) -> ChangedBy {
    let old_object = Value::map([(drifted.name.clone(), drifted.before.clone())]);
    let old_members: FxHashSet<Member> = members_of(model, resource_type, claim, &old_object).into_iter().collect();
    let old_elements: FxHashSet<&Value> = drifted.before.items().iter().collect();

    let mut changed_by = ChangedBy::Unknown;
    for element in drifted.after.items().iter().filter(|element| !old_elements.contains(element)) {
        let object = Value::map([(drifted.name.clone(), Value::list([element.clone()]))]);
        let members = members_of(model, resource_type, claim, &object);
        for member in &members {
            // An element that is a single member, such as an inline policy, can have changed under its old name.
            if members.len() > 1 && old_members.contains(member) {
                continue;
            }
            if !own_members.iter().any(|own| own.contains(member)) {
                return ChangedBy::SomeoneElse;
            }
            changed_by = ChangedBy::ThisState;
        }
    }
    changed_by
}

/// The first refresh after a create often finds `false` or `0` where the apply left null, and that is no change.
fn is_real_difference(instance: &Instance, drifted: &ChangedAttribute) -> bool {
    value_before_drift(instance, drifted.name).is_some()
        && !same_but_for_blanks_and_zeros(drifted.after, drifted.before)
}

/// Whether the catalog lists the attribute as one that decides who can do or reach something.
fn affects_access(resource_type: &str, attribute: &str) -> bool {
    grants::grants_of(resource_type).any(|row| row.attributes().any(|name| name == attribute))
        || catalog::policy_attributes(resource_type).any(|(path, _)| first_name(path) == attribute)
        || catalog::guards_entry(resource_type, attribute)
        || Bearings::of(resource_type)
            .of_argument(attribute)
            .is_some_and(|row| !matches!(row.bearing, ArgumentBearing::Other | ArgumentBearing::Label))
}

/// Whether this is the policy that AWS gives an object which has none of its own.
fn is_default_policy(value: &Value) -> bool {
    value.embedded_json().is_some_and(|policy| policy.get("Id").as_str().is_some_and(grants::is_default_policy))
}

/// Whether the claim is on a set whose members can be told apart. A slot has none.
fn has_distinct_members(claim: &ClaimRow) -> bool {
    claim.mode != Mode::Slot && !claim.member.parts.is_empty()
}

fn members_of(model: &Model, resource_type: &str, claim: &ClaimRow, object: &Value) -> Vec<Member> {
    if !has_distinct_members(claim) {
        return Vec::new();
    }
    let tuples = keys::tuples(&claim.member, resource_type, object);
    tuples.into_iter().map(|tuple| Member::new(model, resource_type, claim, tuple)).collect()
}

/// What the resources of this state have added to other objects, such as the policies that attachments put on roles.
#[derive(Default)]
pub struct MembersAddedByState {
    /// The key is the catalog's name for the set, and the name by which the resources refer to the object. A slot that
    /// some resource writes has an entry without members.
    by_set_and_object: FxHashMap<(&'static str, Text), FxHashSet<Member>>,
}

impl MembersAddedByState {
    pub(super) fn new(model: &Model) -> MembersAddedByState {
        let mut added = MembersAddedByState::default();
        for (id, instance) in model.instances().filter(|(_, instance)| instance.address.is_managed()) {
            for claim in catalog::claims_of(instance.resource_type()).filter(|claim| !claim.on_itself) {
                added.add_claim(model, id, claim);
            }
        }
        added
    }

    fn add_claim(&mut self, model: &Model, id: InstanceId, claim: &'static ClaimRow) {
        let resource_type = model[id].resource_type();
        let object = current_object(model, id);
        if let When::Is(path, pattern) = claim.when
            && object.get(path).as_str().is_some_and(|value| !catalog::glob(pattern, value))
        {
            return;
        }
        let members = members_of(model, resource_type, claim, &object);
        for target in keys::tuples(&claim.target, resource_type, &object) {
            if let Some(target_name) = target.first().and_then(Value::to_text) {
                self.by_set_and_object.entry((claim.set, target_name)).or_default().extend(members.iter().cloned());
            }
        }
    }

    /// The members that were added to one object, with one set for each name under which resources refer to it.
    fn on_object(&self, claim: &'static ClaimRow, object: &Value) -> Vec<&FxHashSet<Member>> {
        let handle_paths = claim.parents.iter().flat_map(|handles| handles.key.paths());
        let paths = claim.target.paths().chain(handle_paths).chain(["id"]);
        let names = paths.filter_map(|path| object.get(path).to_text());
        names.filter_map(|name| self.by_set_and_object.get(&(claim.set, name))).collect()
    }
}

/// The object as it is now. Plan text shows only the id of an unchanged grant, but an id such as `app:read-logs`
/// spells out the arguments, so they are recovered from it.
fn current_object(model: &Model, id: InstanceId) -> Value {
    let object = objects::before(model, id);
    let (Some(shown), Some(object_id)) = (object.as_map(), object.get("id").as_str()) else { return object };
    let mut entries = shown.entries().to_vec();
    for row in grants::grants_of(model[id].resource_type()) {
        for name in row.attributes().filter(|name| object.get(name).is_hidden()) {
            if let Some(value) = row.in_id(object_id, name) {
                entries.push((name.into(), value.into()));
            }
        }
    }
    Value::Map(Map::from(entries).with_partial(shown.is_partial()))
}
