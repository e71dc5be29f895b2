//! The real grants that an instance holds, in a form that is the same whichever type declares them.

use std::borrow::Cow;

use crate::analysis::objects::Name;
use crate::analysis::{keys, names};
use crate::catalog::{self, ClaimRow, Mode, When};
use crate::model::{InstanceId, Model, NodeKind};
use crate::value::{AttrPath, Value};

#[derive(Clone, Debug)]
pub struct Holding {
    /// The catalog's name for the set or slot, or else the resource type.
    set: Cow<'static, str>,
    /// The target followed by the member.
    name: Name,
    /// The argument that lists it, where the resource is more than this grant.
    pub argument: Option<&'static str>,
    /// Writing the resource at all writes this again.
    pub is_slot: bool,
}

impl Holding {
    pub fn rough(&self) -> (&str, u64) {
        (&self.set, self.name.loose_hash())
    }

    pub fn is_same(&self, other: &Holding) -> bool {
        self.set == other.set && self.name.is_same(&other.name)
    }

    /// The first part of its name, such as the role of an attachment.
    pub fn target(&self) -> &Value {
        self.name.0.first().unwrap_or(Value::null())
    }

    pub fn words(&self) -> Vec<String> {
        self.name.words()
    }
}

/// The rows by which a type's grants can be compared with another type's.
pub fn rows(kind: &str) -> Vec<&'static ClaimRow> {
    let is_usable = |row: &&'static ClaimRow| {
        matches!(row.when, When::Always | When::Set)
            && (row.mode == Mode::Slot || (row.mode != Mode::Adjusts && !row.member.parts.is_empty()))
            && !is_mirror(row)
    };
    catalog::claims_of(kind).filter(is_usable).collect()
}

/// A set such as the holders of a policy repeats other sets from the far side, and mixes roles with users.
fn is_mirror(row: &'static ClaimRow) -> bool {
    catalog::rivals_of(row).any(|rival| {
        let is_a_target = |path| catalog::claims_of(rival.kind).any(|other| other.target.single() == Some(path));
        rival.member.paths().count() > 1 && rival.member.paths().all(is_a_target)
    })
}

/// What an object holds, as far as it is known.
pub fn holdings(model: &Model, id: InstanceId, rows: &[&'static ClaimRow], object: &Value) -> Vec<Holding> {
    let kind = model[id].resource_type();
    let mut all = Vec::new();
    for row in rows.iter().filter(|row| !row.on_itself || is_declared(model, id, row)) {
        let is_slot = row.mode == Mode::Slot;
        let members = if is_slot { vec![Vec::new()] } else { keys::tuples(&row.member, kind, object) };
        let argument = row.attribute.or(names::attributes_of(&row.member).first().copied());
        for target in Name::all(&row.target, kind, object) {
            let name = |member: &Vec<Value>| Name([target.0.as_slice(), member].concat());
            all.extend(members.iter().map(|member| Holding {
                set: row.set.into(),
                name: name(member),
                argument,
                is_slot,
            }));
        }
    }
    if rows.is_empty() {
        let own = |name| Holding { set: kind.to_owned().into(), name, argument: None, is_slot: true };
        all.extend(Name::identities(kind, object).into_iter().map(own));
    }
    all.retain(|holding| holding.name.is_known());
    all
}

/// A text plan shows only the id of an untouched resource. Two grants of a type with one id are one grant.
pub fn by_id(kind: &str, object: &Value) -> Option<Holding> {
    let name = Name(vec![object.get("id").as_str()?.into()]);
    Some(Holding { set: format!("id of {kind}").into(), name, argument: None, is_slot: true })
}

/// Whether the config asks for what a parent's own argument holds. The state has it there in any case.
fn is_declared(model: &Model, id: InstanceId, row: &ClaimRow) -> bool {
    let name = row.attribute.and_then(|path| path.split('.').next());
    let Some((name, node)) = name.zip(model.node(id)) else { return false };
    if model[id].declared.is_some() {
        return model.is_written(id, name) == Some(true) && !node.lifecycle.ignores(&AttrPath::of(name));
    }
    // Plan JSON does not show whether a variable or a local is null.
    node.argument(name).is_some_and(|argument| {
        let is_resource = |kind: &NodeKind| matches!(kind, NodeKind::Resource | NodeKind::Data);
        argument.references.is_empty() || argument.references.iter().any(|to| is_resource(&model.graph[to.target].kind))
    })
}
