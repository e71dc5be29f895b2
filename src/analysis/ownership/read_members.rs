//! Reads the members of a claim from an instance's values.
//!
//! The row's `member` key says where they are: each ARN in `managed_policy_arns`, or the protocol, ports and source
//! of each `ingress` block.

use rustc_hash::FxHashSet;

use super::claimant::claiming_attributes;
use super::member::Member;
use crate::analysis::{keys, names};
use crate::catalog::{self, AttributeKind, ClaimRow, Mode};
use crate::model::{InstanceId, Model};
use crate::value::{Map, Sameness, Text, Value};

/// A member with unknown parts cannot be found by its hash, and must be compared with each other one. This limit on
/// them keeps [`difference`] linear.
const MAX_UNKNOWN_MEMBERS: usize = 64;

/// The members that an instance lists or adds once it is applied. For a slot, the one value that it writes.
pub fn after_apply(model: &Model, id: InstanceId, row: &ClaimRow) -> Vec<Member> {
    let resource_type = model[id].resource_type();
    match row.mode {
        Mode::Adjusts if has_fixed_range(model, id, row) => Vec::new(),
        // What an autoscaler will set at run time is not known, so it never provably agrees with the config.
        Mode::Adjusts => vec![Member::opaque()],
        Mode::Slot => vec![Member::new(model, resource_type, row, vec![slot_value(model, id, row)])],
        Mode::Exclusive | Mode::Additive => set_members(model, id, row),
    }
}

/// Whether an autoscaler's minimum is its maximum, so that it never changes the slot.
fn has_fixed_range(model: &Model, id: InstanceId, row: &ClaimRow) -> bool {
    let ranges = names::argument_tuples(model, id, &row.member);
    let Some([minimum, maximum]) = ranges.first().map(Vec::as_slice) else { return false };
    minimum == maximum && minimum.identifies()
}

fn set_members(model: &Model, id: InstanceId, row: &ClaimRow) -> Vec<Member> {
    // Where the catalog cannot tell the members apart, one opaque member stands for all of them.
    if row.member.parts.is_empty() {
        return if lists_nothing(model, id, row) { Vec::new() } else { vec![Member::opaque()] };
    }
    let mut tuples = names::argument_tuples(model, id, &row.member);
    // The provider generates a name or an id that the config leaves out.
    if tuples.is_empty() && row.mode == Mode::Additive {
        tuples = names::handle_tuples(model, id, &row.member);
    }
    tuples.into_iter().map(|tuple| Member::new(model, model[id].resource_type(), row, tuple)).collect()
}

/// Whether the claim is made by an argument, and that argument is empty.
fn lists_nothing(model: &Model, id: InstanceId, row: &ClaimRow) -> bool {
    let Some(path) = row.attribute else { return false };
    let arguments = claiming_attributes(row).into_iter().map(|name| (name, names::argument(model, id, name)));
    keys::values_at(&Value::map(arguments), path).is_empty()
}

/// What an instance writes to a slot: one argument such as `policy`, or else all that do not name the target.
fn slot_value(model: &Model, id: InstanceId, row: &ClaimRow) -> Value {
    if let [name] = claiming_attributes(row).as_slice() {
        let value = names::argument(model, id, name);
        return keys::plain(&value.embedded_json().unwrap_or(value));
    }
    let instance = &model[id];
    let Some(object) = instance.declared.as_ref().unwrap_or(instance.after()).as_map() else { return Value::opaque() };
    let content: Map = object
        .keys()
        .filter(|name| is_slot_content(instance.resource_type(), row, name))
        .map(|name| (name.clone(), names::argument(model, id, name)))
        .collect();
    keys::plain(&Value::Map(content.with_partial(object.is_partial())))
}

fn is_slot_content(resource_type: &str, row: &ClaimRow, attribute: &Text) -> bool {
    let names_target = row.target.paths().any(|path| path == attribute.as_str());
    !names_target && catalog::attribute_kind(resource_type, attribute) != Some(AttributeKind::Computed)
}

/// The members in one of an instance's objects in the plan, such as its value before the apply.
pub fn in_object(model: &Model, id: InstanceId, row: &ClaimRow, object: &Value) -> Vec<Member> {
    if row.member.parts.is_empty() {
        return Vec::new();
    }
    let resource_type = model[id].resource_type();
    let tuples = keys::tuples(&row.member, resource_type, object);
    tuples.into_iter().map(|tuple| Member::new(model, resource_type, row, tuple)).collect()
}

/// The members that `object` has and `other_object` provably lacks.
pub fn difference(model: &Model, id: InstanceId, row: &ClaimRow, object: &Value, other_object: &Value) -> Vec<Member> {
    let mut members = shown_in_object(model, id, row, object);
    let other_members = shown_in_object(model, id, row, other_object);
    let exact: FxHashSet<&Member> = other_members.iter().collect();
    let with_unknown_parts: Vec<&Member> = other_members
        .iter()
        .filter(|member| member.values().any(Value::has_unknown))
        .take(MAX_UNKNOWN_MEMBERS)
        .collect();
    members.retain(|member| {
        !exact.contains(member) && with_unknown_parts.iter().all(|other| other.compare(member) == Sameness::Different)
    });
    members
}

/// Leaves out the members that plan text hides. They are unchanged, so they make no difference.
fn shown_in_object(model: &Model, id: InstanceId, row: &ClaimRow, object: &Value) -> Vec<Member> {
    let mut members = in_object(model, id, row, object);
    members.retain(|member| member.values().last().is_some_and(|value| !value.is_hidden()));
    members
}
