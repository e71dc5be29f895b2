//! Finds which account, region and zone an object is in, and whether two objects share them.
//!
//! Two roles named `ci` are one role only if they are in one account. With `provider = aws.prod` on one and
//! `provider = aws.test` on the other they may not be, so every comparison by name asks this module.
//!
//! "Account" stands for an AWS account, a Google project, an Azure subscription or tenant, and for whatever the
//! configuration of any other provider points at. Three things can show a location: the object's own attributes
//! (`from_object`), the arguments of its provider block (`from_provider_block`), and the other objects of that provider
//! configuration (`from_other_objects`). A plan does not say which configuration a deleted resource had, so only what
//! all of them agree on counts for it.

mod comparison;
mod configurations;
mod from_object;
mod from_other_objects;
mod from_provider_block;
mod part;
mod qualified_names;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;

use crate::catalog::{self, AttributeKind};
use crate::model::{Action, InstanceId, Model, ProviderConfig};
use crate::value::{Sameness, Text, Value};
pub use comparison::Location;
use configurations::Configurations;
use from_object::PlanSide;
use part::{DecidedBy, Level, LocationPart, PerLevel};
pub use qualified_names::{account_of, is_qualified};

/// The locations of a model's instances, each computed on first use.
pub struct Locations<'a> {
    model: &'a Model,
    configurations: OnceLock<Configurations>,
    /// Finding a location resolves several attributes, and a role is asked about once for each of its attachments.
    cache: Mutex<FxHashMap<(InstanceId, PlanSide), Location>>,
}

impl<'a> Locations<'a> {
    pub fn new(model: &'a Model) -> Locations<'a> {
        Locations { model, configurations: OnceLock::new(), cache: Mutex::default() }
    }

    /// The location of the object that an instance has now. If it has none yet, that of the one that it will get.
    pub fn before(&self, id: InstanceId) -> Location {
        let exists = self.model[id].planned.is_some() && self.model[id].action() != Action::Create;
        self.cached(id, if exists { PlanSide::Before } else { PlanSide::After })
    }

    /// The location of the object that an instance has after the apply. If it has none then, that of its old one.
    pub fn of(&self, id: InstanceId) -> Location {
        let is_gone = matches!(self.model[id].action(), Action::Delete | Action::Forget);
        self.cached(id, if is_gone { PlanSide::Before } else { PlanSide::After })
    }

    /// Whether two instances are in one account, whatever their regions.
    pub fn same_account(&self, left: InstanceId, right: InstanceId) -> Sameness {
        self.of(left).same_account(&self.of(right))
    }

    /// Whether the instance's provider has more than one configuration.
    pub fn has_several_configurations(&self, id: InstanceId) -> bool {
        self.configurations().has_several(self.model[id].resource_type())
    }

    /// Whether the configurations of the instance's provider are not all known to work in one account.
    pub fn may_have_several_accounts(&self, id: InstanceId) -> bool {
        self.configurations().may_have_several_accounts(self.model[id].resource_type())
    }

    /// The name of the first configuration of the instance's provider whose account has this [key](Location::key).
    pub fn configuration_with(&self, id: InstanceId, account: &Value) -> Option<&'a Text> {
        let index = self.configurations().first_with_account(self.model[id].resource_type(), account)?;
        Some(&self.model.providers.get(index)?.name)
    }

    /// The provider configurations that an instance may use. The list is empty if the input shows none.
    pub fn possible_configurations(&self, id: InstanceId) -> Vec<&'a ProviderConfig> {
        let indexes = self.configurations().possible_for(&self.model[id]);
        indexes.iter().filter_map(|&index| self.model.providers.get(index)).collect()
    }

    fn configurations(&self) -> &Configurations {
        self.configurations.get_or_init(|| Configurations::new(self.model))
    }

    fn cached(&self, id: InstanceId, side: PlanSide) -> Location {
        // The lock fails only after a panic in another thread, and the answer does not depend on the cache.
        let Ok(mut cache) = self.cache.lock() else { return self.locate(id, side) };
        cache.entry((id, side)).or_insert_with(|| self.locate(id, side)).clone()
    }

    fn locate(&self, id: InstanceId, side: PlanSide) -> Location {
        let resource_type = self.model[id].resource_type();
        let own_names = PerLevel::from_fn(|level| from_object::name_at(self.model, id, side, level));
        let mut location = Location {
            scope: catalog::scope(resource_type),
            account: self.part_at(id, side, Level::Account, &own_names),
            region: None,
            zone: None,
        };
        if catalog::is_regional(resource_type) || own_names.region.is_some() {
            location.region = Some(self.part_at(id, side, Level::Region, &own_names));
        }
        // A zone matters here only where it can come from the provider block, and there are blocks that may differ.
        let can_inherit_zone = catalog::attribute_kind(resource_type, "zone") == Some(AttributeKind::OptionalComputed);
        if can_inherit_zone && self.has_several_configurations(id) {
            location.zone = Some(self.part_at(id, side, Level::Zone, &own_names));
        }
        location
    }

    /// Combines the names that the object shows itself with what its config and its provider configuration say.
    fn part_at(
        &self,
        id: InstanceId,
        side: PlanSide,
        level: Level,
        own_names: &PerLevel<Option<Text>>,
    ) -> LocationPart {
        let own_name = own_names[level].clone();
        // With one configuration, two objects are in one place unless their own attributes show otherwise.
        if !self.has_several_configurations(id) {
            return LocationPart::new(own_name, Some(DecidedBy::OnlyConfiguration));
        }
        // An argument such as `region` in the resource block decides where the new object is. The old object may have
        // been created before that was written.
        if side == PlanSide::After
            && let Some(argument) = from_object::overriding_argument(self.model, id, level)
        {
            let decided_by = if argument.identifies() { Some(DecidedBy::Argument(argument)) } else { None };
            return LocationPart::new(own_name, decided_by);
        }
        let inherited = self.configurations().inherited_part(&self.model[id], own_names.account.as_ref(), level);
        inherited.with_name_from_object(own_name)
    }
}

/// What the provider of a resource type calls an account, such as "subscription".
pub fn account_noun(resource_type: &str) -> &'static str {
    catalog::provider_row(catalog::provider_of(resource_type)).map_or("account", |row| row.noun)
}

/// What two objects of a type must share, besides their name, to be one object, such as "account and region".
pub fn namespace_noun(resource_type: &str) -> String {
    let account = account_noun(resource_type);
    match catalog::attribute_kind(resource_type, "region") {
        Some(AttributeKind::OptionalComputed) => format!("{account} and region"),
        _ => account.to_owned(),
    }
}
