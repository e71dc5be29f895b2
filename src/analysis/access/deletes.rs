//! Deletes that do not end the access that they seem to: they keep the object, or write a default in its place.

use rustc_hash::FxHashSet;

use super::arguments::Types;
use super::values::{Side, Values};
use super::world::{Holding, World};
use super::{Gap, NotRevoked, Risk, Why};
use crate::catalog::OnDelete;
use crate::catalog::grants::Gives;
use crate::model::{Action, InstanceId};
use crate::value::Value;

/// Puts the default policy where a delete writes it and nothing else has written another.
pub fn write_defaults(world: &mut World, values: &Values, holdings: &[Holding]) {
    for holding in holdings {
        let OnDelete::Resets { policy } = values.on_delete(holding.id) else { continue };
        let default = policy.and_then(|policy| filled_in(policy, values, holding.id));
        for link in holding.links.before.keys() {
            let entry = world.entry(link);
            if entry.held.after.is_some() {
                continue;
            }
            if let Some(default) = &default {
                entry.held.after = holding.document(default);
                entry.through.after = Some(holding.id);
            } else {
                entry.why = Some(Why::Reset);
                let reason = "the default that its delete writes may give access".into();
                world.gaps.insert(Gap { through: holding.id, reason, risk: Risk::Gain });
            }
        }
    }
}

fn filled_in(policy: &str, values: &Values, id: InstanceId) -> Option<Value> {
    let partition = values.cloud.fact(id, "partition")?;
    let account = values.cloud.fact(id, "account")?;
    Some(policy.replace("<partition>", partition).replace("<account>", account).as_str().into())
}

/// Tells a reader who means to revoke that the delete does not.
pub fn not_revoked(values: &Values, types: &mut Types, world: &World, holdings: &[Holding]) -> Vec<NotRevoked> {
    let model = values.analysis.model;
    let is_unusual = |id: &InstanceId| values.on_delete(*id) != OnDelete::Removes;
    let unusual: Vec<InstanceId> = model.changes().map(|(id, ..)| id).filter(is_unusual).collect();
    if unusual.is_empty() {
        return Vec::new();
    }
    let with_access = with_access_left(values, types, world, holdings);
    let mut found = Vec::new();
    for id in unusual {
        let reason = match values.on_delete(id) {
            OnDelete::Resets { .. } if model[id].action() == Action::Delete => {
                "deleting it writes a default in its place, which gives access too".into()
            }
            OnDelete::Keeps { when } if with_access.contains(&id) => {
                let because = when.map(|when| format!("`{}` is {}, so ", when.path, when.pattern)).unwrap_or_default();
                let what = if model[id].action() == Action::Delete {
                    "deleting it only drops it from the state"
                } else {
                    "replacing it leaves the old one in place"
                };
                format!("{because}{what}, and access stays as it is")
            }
            _ => continue,
        };
        found.push(NotRevoked { through: id, reason });
    }
    found
}

/// The instances whose old object gives access after the apply, or has a child that does.
fn with_access_left(values: &Values, types: &mut Types, world: &World, holdings: &[Holding]) -> FxHashSet<InstanceId> {
    let mut found = FxHashSet::default();
    for holding in holdings {
        // What a new resource gives again is meant to stay.
        let mut entries = holding.links.before.keys().filter_map(|link| world.find(link));
        if entries.any(|entry| entry.held.after.is_some() && entry.through.after.is_none()) {
            found.insert(holding.id);
        }
    }
    for (id, instance) in values.analysis.model.instances().filter(|(_, instance)| instance.address.is_managed()) {
        let facts = types.of(instance);
        let stays = matches!(values.action(id), Action::NoOp | Action::Update | Action::Forget);
        if !stays || !facts.bearing(instance).is_about_access() {
            continue;
        }
        if facts.rows.iter().all(|row| row.gives == Gives::Boundary) {
            found.insert(id);
        }
        found.extend(values.parents.of(id, Side::Before));
    }
    found
}
