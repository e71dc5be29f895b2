//! Identifies the real grants behind an instance, in a form that is the same whichever resource type declares them.
//!
//! A `google_project_iam_binding` with two members stands for two grants. A `google_project_iam_member` for one of
//! those members stands for the very same grant, and gets an equal identity here.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::analysis::objects::Name;
use crate::analysis::{keys, names};
use crate::catalog::{self, ClaimRow, Mode, When};
use crate::model::{InstanceId, Model, NodeKind};
use crate::value::{AttrPath, Value};

/// One real grant, such as one policy attached to one role.
#[derive(Clone, Debug)]
pub struct GrantIdentity {
    /// The catalog's name for the set or slot that the grant is in. Where it has none, the resource type.
    set: Cow<'static, str>,
    /// The object that has the set, followed by the member: the role and then the policy.
    name: Name,
    /// The argument that lists the grant, if the resource is more than this one grant.
    pub argument: Option<&'static str>,
    /// True for a slot, which each update writes whole. An update of a set sends only the members that differ.
    pub is_slot: bool,
}

/// A set's name and a hash. Two identities of one grant have equal keys, but equal keys prove nothing.
pub type IndexKey<'g> = (&'g str, u64);

impl GrantIdentity {
    /// Identifies a grant by its resource's id, which is all that plan text shows of an unchanged resource. Two
    /// resources of one type with one id are one grant.
    pub fn from_id(resource_type: &str, object: &Value) -> Option<GrantIdentity> {
        let name = Name(vec![object.get("id").as_str()?.into()]);
        Some(GrantIdentity { set: format!("id of {resource_type}").into(), name, argument: None, is_slot: true })
    }

    pub fn index_key(&self) -> IndexKey<'_> {
        (&self.set, self.name.loose_hash())
    }

    pub fn is_same(&self, other: &GrantIdentity) -> bool {
        self.set == other.set && self.name.is_same(&other.name)
    }

    /// The name of the object that has the set, such as the role of an attachment.
    pub fn target(&self) -> &Value {
        self.name.0.first().unwrap_or(Value::null())
    }

    /// The strings in the grant's name, such as the name of a role and the ARN of a policy.
    pub fn name_parts(&self) -> Vec<String> {
        self.name.words()
    }
}

/// For each resource type, the catalog rows by which its grants can be compared with those of other types.
///
/// Choosing the rows scans the catalog, so it is done once for each type.
#[derive(Default)]
pub struct ComparableRows<'a> {
    by_type: FxHashMap<&'a str, Vec<&'static ClaimRow>>,
}

impl<'a> ComparableRows<'a> {
    pub fn of(&mut self, resource_type: &'a str) -> &[&'static ClaimRow] {
        self.by_type
            .entry(resource_type)
            .or_insert_with(|| catalog::claims_of(resource_type).filter(|row| is_comparable(row)).collect())
    }
}

/// Whether a row says, without further conditions, exactly which slot or which members a resource writes.
fn is_comparable(row: &'static ClaimRow) -> bool {
    let names_what_it_writes = match row.mode {
        Mode::Slot => true,
        Mode::Exclusive | Mode::Additive => !row.member.parts.is_empty(),
        Mode::Adjusts => false,
    };
    matches!(row.when, When::Always | When::Set) && names_what_it_writes && !is_inverse_set(row)
}

/// Whether the row's set repeats other sets from the opposite side, as "the principals that a policy is attached to"
/// repeats "the policies of a role". Its members mix roles with users, so a role could pass for a user of its name.
fn is_inverse_set(row: &'static ClaimRow) -> bool {
    catalog::conflicting_rows(row).any(|row_of_set| {
        let member = &row_of_set.member;
        member.paths().count() > 1 && member.paths().all(|path| is_target_of_a_set(row_of_set.kind, path))
    })
}

fn is_target_of_a_set(resource_type: &str, path: &str) -> bool {
    catalog::claims_of(resource_type).any(|row| row.target.single() == Some(path))
}

/// The grants of an instance's object whose names are fully known. `rows` are the [`ComparableRows`] of its type.
pub fn grants_of(model: &Model, id: InstanceId, rows: &[&'static ClaimRow], object: &Value) -> Vec<GrantIdentity> {
    let resource_type = model[id].resource_type();
    let mut grants = Vec::new();
    if rows.is_empty() {
        // The resource is then one grant, which only another resource of its type can repeat.
        for name in Name::identities(resource_type, object) {
            grants.push(GrantIdentity { set: resource_type.to_owned().into(), name, argument: None, is_slot: true });
        }
    }
    for row in rows {
        // A role's own `managed_policy_arns` declares grants only if the config writes it.
        if !row.on_itself || is_written_inline(model, id, row) {
            grants.extend(grants_by_row(row, resource_type, object));
        }
    }
    grants.retain(|grant| grant.name.is_known());
    grants
}

/// One grant for each pair of a target and a member. A slot has no members, so its target alone identifies it.
fn grants_by_row(row: &'static ClaimRow, resource_type: &str, object: &Value) -> Vec<GrantIdentity> {
    let is_slot = row.mode == Mode::Slot;
    let members = if is_slot { vec![Vec::new()] } else { keys::tuples(&row.member, resource_type, object) };
    let argument = row.attribute.or(names::attributes_of(&row.member).first().copied());
    let mut grants = Vec::new();
    for target in Name::all(&row.target, resource_type, object) {
        for member in &members {
            let name = Name([target.0.as_slice(), member].concat());
            grants.push(GrantIdentity { set: row.set.into(), name, argument, is_slot });
        }
    }
    grants
}

/// Whether the config writes an argument such as a role's `managed_policy_arns`. The value alone does not show that,
/// because the provider reads every attachment back into it.
fn is_written_inline(model: &Model, id: InstanceId, row: &ClaimRow) -> bool {
    let Some(name) = row.attribute.and_then(|path| path.split('.').next()) else { return false };
    let Some(block) = model.node(id) else { return false };
    if model[id].declared.is_some() {
        return model.is_written(id, name) == Some(true) && !block.lifecycle.ignores(&AttrPath::of(name));
    }
    // Only the config inside plan JSON is left. It does not show whether a variable or a local is null, so only a
    // constant or a reference to a resource counts.
    let Some(argument) = block.argument(name) else { return false };
    let mut targets = argument.references.iter().map(|reference| &model.graph[reference.target]);
    argument.references.is_empty() || targets.any(|target| matches!(target.kind, NodeKind::Resource | NodeKind::Data))
}
