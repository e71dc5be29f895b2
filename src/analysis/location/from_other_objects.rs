//! Learns where a provider configuration points from the objects that it already manages.
//!
//! `profile = "prod"` names no account. But if every existing role of that configuration has the account `123456789012`
//! in its ARN, then a new queue of that configuration will be in that account too.

use rustc_hash::FxHashMap;

use super::from_object::{self, PlanSide};
use super::part::{DecidedBy, Level, LocationPart, PerLevel};
use crate::catalog::{self, Scope};
use crate::model::{Action, Instance, InstanceId, Model};
use crate::value::Text;

/// The names that existing objects show, for each thing that decides a part of a location.
///
/// Two provider blocks with the same deciding arguments share what is learned about either.
#[derive(Default)]
pub struct ObservedNames<'a> {
    /// The value is `None` once two objects disagree.
    names: FxHashMap<Subject<'a>, Option<Text>>,
}

/// The account, region or zone that an object gives a name to.
#[derive(PartialEq, Eq, Hash)]
struct Subject<'a> {
    provider: &'a str,
    level: Level,
    decided_by: DecidedBy,
}

impl<'a> ObservedNames<'a> {
    /// Records what an existing object shows. `configured` is what the arguments of its provider block show.
    pub fn observe(&mut self, model: &Model, id: InstanceId, provider: &'a str, configured: &PerLevel<LocationPart>) {
        for level in Level::ALL {
            let Some(decided_by) = &configured[level].decided_by else { continue };
            let Some(name) = inherited_name(model, id, level) else { continue };
            let subject = Subject { provider, level, decided_by: decided_by.clone() };
            let agreed_name = self.names.entry(subject).or_insert_with(|| Some(name.clone()));
            if agreed_name.as_ref() != Some(&name) {
                *agreed_name = None;
            }
        }
    }

    /// Names each part of a provider block's location that has no name yet, if all the objects there agree on one.
    pub fn fill_in(&self, provider: &'a str, configured: &mut PerLevel<LocationPart>) {
        for level in Level::ALL {
            let part = &mut configured[level];
            if part.name.is_none()
                && let Some(decided_by) = part.decided_by.clone()
            {
                part.name = self.names.get(&Subject { provider, level, decided_by }).cloned().flatten();
            }
        }
    }
}

/// Whether the plan shows an object of this instance that exists before the apply.
pub fn has_existing_object(instance: &Instance) -> bool {
    keeps_its_object(instance) || instance.action().destroys()
}

fn keeps_its_object(instance: &Instance) -> bool {
    instance.planned.is_some() && matches!(instance.action(), Action::NoOp | Action::Update)
}

/// The name of an existing object's account, region or zone, if it got that from its provider configuration.
fn inherited_name(model: &Model, id: InstanceId, level: Level) -> Option<Text> {
    let instance = &model[id];
    // An object may be destroyed just because its provider block now names another region, zone or project.
    let can_be_outdated = level != Level::Account || from_object::takes_project(instance.resource_type());
    if can_be_outdated && !keeps_its_object(instance) {
        return None;
    }
    let scope = catalog::scope(instance.resource_type());
    let type_inherits_level = match level {
        Level::Account => scope != Scope::Anywhere,
        Level::Region | Level::Zone => scope == Scope::Region && instance.address.is_managed(),
    };
    // An object that chooses its own place, as by `region = "us-east-1"`, says nothing about its provider block.
    if !type_inherits_level || from_object::overriding_argument(model, id, level).is_some() {
        return None;
    }
    from_object::name_at(model, id, PlanSide::Before, level)
}
