//! What was changed outside Terraform.
//!
//! Most of a plan's drift is nothing of the kind. It is null turning into empty, or an attribute that catches up with
//! what another resource of this state did in the last apply, as a role's `managed_policy_arns` does with an attachment.

use rustc_hash::{FxHashMap, FxHashSet};

use super::causes::saved_value;
use super::changed::{ChangedAttribute, same_but_for_blanks};
use super::ownership::Member;
use super::{Analysis, keys, objects};
use crate::catalog::bearing::{ArgumentBearing, Bearings};
use crate::catalog::{self, AttributeKind, ClaimRow, Mode, grants};
use crate::model::{Action, Drift, Instance, InstanceId, Model};
use crate::value::{Text, Value, first_name};

impl<'a> Analysis<'a> {
    /// The attributes of an instance that were changed outside Terraform, and that the plan does not change again.
    /// `before` is what the last apply left, and `after` what the refresh found.
    pub fn outside_changes(&self, id: InstanceId) -> Vec<ChangedAttribute<'a>> {
        let instance = &self.model[id];
        let Some(Drift::Changed { saved }) = instance.planned.as_ref().and_then(|planned| planned.drift.as_ref())
        else {
            return Vec::new();
        };
        let (Some(saved), Some(found)) = (saved.as_map(), instance.before().as_map()) else { return Vec::new() };
        let is_refresh_only = self.model.plan.as_ref().is_some_and(|plan| plan.refresh_only);
        let mut changes = Vec::new();
        for (name, before, after) in saved.beside(found) {
            if before == after || before.is_hidden() || after.is_hidden() {
                continue;
            }
            let attribute = ChangedAttribute { name, before, after, forces_replacement: false };
            // All that a refresh-only plan asks is to approve these.
            if is_refresh_only || self.is_worth_telling(id, &attribute) {
                changes.push(attribute);
            }
        }
        changes
    }

    fn is_worth_telling(&self, id: InstanceId, attribute: &ChangedAttribute) -> bool {
        let instance = &self.model[id];
        let kind = instance.resource_type();
        let name = attribute.name.as_str();
        let attribute_kind = catalog::attribute_kind(kind, name);
        if attribute_kind == Some(AttributeKind::Computed) || !is_real(instance, attribute) {
            return false;
        }
        let touches_access = touches_access(kind, name);
        match instance.action() {
            Action::NoOp => {}
            Action::Update if touches_access && instance.after().get(name) == attribute.after => {}
            _ => return false,
        }
        let is_written = self.model.is_written(id, name);
        let mut claims = catalog::claims_of(kind).filter(|row| row.attribute == Some(name)).peekable();
        if claims.peek().is_none() {
            let is_left_to_provider = is_written == Some(false) || name == "tags_all";
            return touches_access || attribute_kind != Some(AttributeKind::OptionalComputed) || !is_left_to_provider;
        }
        match claims.find(|row| row.on_itself) {
            Some(row) if touches_access => match self.who_changed(id, row, attribute) {
                Author::Outsider => true,
                Author::ThisState => false,
                Author::Unknown => is_written == Some(true),
            },
            _ => is_written == Some(true),
        }
    }

    /// Who changed an attribute that other resources can write too.
    fn who_changed(&self, id: InstanceId, row: &'static ClaimRow, attribute: &ChangedAttribute) -> Author {
        let model = self.model;
        let additions = self.facts.own_additions.get_or_init(|| OwnAdditions::new(model));
        let own = additions.to(row, &objects::before(model, id));
        if row.mode == Mode::Slot || row.member.parts.is_empty() {
            if !own.is_empty() {
                return Author::ThisState;
            }
            let is_unset = attribute.after.is_blank() || is_default_policy(attribute.after);
            return if is_unset { Author::Unknown } else { Author::Outsider };
        }

        let kind = model[id].resource_type();
        let members_of = |value: Value| members(model, kind, row, &Value::map([(attribute.name.clone(), value)]));
        let old_members: FxHashSet<Member> = members_of(attribute.before.clone()).into_iter().collect();
        let old_elements: FxHashSet<&Value> = attribute.before.items().iter().collect();
        let mut author = Author::Unknown;
        for element in attribute.after.items().iter().filter(|element| !old_elements.contains(element)) {
            let listed = members_of(Value::list([element.clone()]));
            // An element that is one member, such as an inline policy, can change under its old name.
            let changed = listed.iter().filter(|member| listed.len() == 1 || !old_members.contains(member));
            for member in changed {
                if !own.iter().any(|members| members.contains(member)) {
                    return Author::Outsider;
                }
                author = Author::ThisState;
            }
        }
        author
    }
}

enum Author {
    ThisState,
    Outsider,
    /// Something is gone. A resource that the last apply destroyed leaves no trace, and may have taken it along.
    Unknown,
}

fn is_real(instance: &Instance, attribute: &ChangedAttribute) -> bool {
    saved_value(instance, attribute.name).is_some() && !same_but_for_blanks(attribute.after, attribute.before, true)
}

fn touches_access(kind: &str, attribute: &str) -> bool {
    grants::grants_of(kind).any(|row| row.attributes().any(|name| name == attribute))
        || catalog::policy_attributes(kind).any(|(path, _)| first_name(path) == attribute)
        || catalog::guards_entry(kind, attribute)
        || Bearings::of(kind)
            .of_argument(attribute)
            .is_some_and(|row| !matches!(row.bearing, ArgumentBearing::Other | ArgumentBearing::Label))
}

fn is_default_policy(value: &Value) -> bool {
    value.embedded_json().is_some_and(|policy| policy.get("Id").as_str().is_some_and(grants::is_default_policy))
}

fn members(model: &Model, kind: &str, row: &ClaimRow, object: &Value) -> Vec<Member> {
    if row.mode == Mode::Slot || row.member.parts.is_empty() {
        return Vec::new();
    }
    keys::tuples(&row.member, kind, object).into_iter().map(|tuple| Member::new(model, kind, row, tuple)).collect()
}

/// What the resources of this state have put on other objects, by the name of the set and by what they call the object.
#[derive(Default)]
pub struct OwnAdditions(FxHashMap<(&'static str, Text), FxHashSet<Member>>);

impl OwnAdditions {
    fn new(model: &Model) -> OwnAdditions {
        let mut additions = OwnAdditions::default();
        for (id, instance) in model.instances().filter(|(_, instance)| instance.address.is_managed()) {
            let kind = instance.resource_type();
            for row in catalog::claims_of(kind).filter(|row| !row.on_itself) {
                let object = existing(model, id);
                if let catalog::When::Is(path, wanted) = row.when
                    && object.get(path).as_str().is_some_and(|found| !catalog::glob(wanted, found))
                {
                    continue;
                }
                let members = members(model, kind, row, &object);
                for target in keys::tuples(&row.target, kind, &object) {
                    if let Some(name) = target.first().and_then(Value::to_text) {
                        additions.0.entry((row.set, name)).or_default().extend(members.iter().cloned());
                    }
                }
            }
        }
        additions
    }

    /// What was put on one object, under each of its names.
    fn to(&self, row: &'static ClaimRow, object: &Value) -> Vec<&FxHashSet<Member>> {
        let handles = row.parents.iter().flat_map(|handles| handles.key.paths());
        let names = row.target.paths().chain(handles).chain(["id"]).filter_map(|path| object.get(path).to_text());
        names.filter_map(|name| self.0.get(&(row.set, name))).collect()
    }
}

/// The object as it is now. Of an untouched grant, text without the config has only the id, which may spell it out.
fn existing(model: &Model, id: InstanceId) -> Value {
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
    Value::Map(crate::value::Map::from(entries).with_partial(shown.is_partial()))
}
