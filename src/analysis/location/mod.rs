//! Which account, region and zone an object is in, and whether two objects share them.
//!
//! "Account" stands for an AWS account, a Google project, an Azure subscription or tenant, and for whatever the
//! configuration of any other provider points at. The evidence is an object's own attributes and identity, the
//! arguments of its provider configuration, and the other objects of that configuration. A plan does not say which
//! configuration a deleted resource had, so all of them are tried.

mod configurations;
mod evidence;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::names;
use crate::catalog::{self, AttributeKind, Scope};
use crate::model::{Action, InstanceId, Model, ProviderConfig};
use crate::value::{Sameness, Text, Value};
use configurations::Configurations;
pub use evidence::{account_of, is_qualified};

/// The parts of a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Level {
    Account,
    Region,
    Zone,
}

impl Level {
    const ALL: [Level; 3] = [Level::Account, Level::Region, Level::Zone];

    /// The argument by which a resource overrides its provider configuration.
    fn argument(self) -> &'static str {
        match self {
            Level::Account => "project",
            Level::Region => "region",
            Level::Zone => "zone",
        }
    }
}

/// What decides an account, region or zone whose name may not be known. Equal sources give equal results.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Source {
    /// The provider has no other configuration.
    OnlyConfiguration,
    /// The value of the argument that sets it.
    Setting(Value),
    /// All the arguments of a provider block that could bear on it.
    Arguments(Value),
    /// A provider configuration whose arguments cannot be compared.
    Configuration(Text),
}

/// One account, region or zone, as far as it is known.
#[derive(Clone, Debug, Default)]
struct Place {
    name: Option<Text>,
    source: Option<Source>,
    /// Whether only this object tells the name, so that others in the same place may lack it.
    is_named_by_object: bool,
}

impl Place {
    fn new(name: Option<Text>, source: Option<Source>) -> Place {
        Place { name, source, is_named_by_object: false }
    }

    fn compare(&self, other: &Place) -> Sameness {
        if let (Some(one), Some(other)) = (&self.name, &other.name) {
            return Sameness::of(one == other);
        }
        if self.source.is_some() && self.source == other.source { Sameness::Same } else { Sameness::Unknown }
    }

    /// A form for indexes. Places with equal keys are the same, if the key [identifies](Value::identifies).
    fn key(&self) -> Value {
        match (&self.name, &self.source) {
            (_, Some(Source::OnlyConfiguration)) => Value::Null,
            (Some(name), None) => Value::String(name.clone()),
            (Some(name), _) if !self.is_named_by_object => Value::String(name.clone()),
            // Only a name is text in a key.
            (_, Some(Source::Setting(value @ Value::String(_)))) => Value::list([value.clone(), Value::Null]),
            (_, Some(Source::Setting(value) | Source::Arguments(value))) => value.clone(),
            (_, Some(Source::Configuration(name))) => Value::list([Value::String(name.clone())]),
            (None, None) => Value::opaque(),
        }
    }
}

/// Where one object is.
#[derive(Clone, Debug)]
pub struct Location {
    scope: Scope,
    account: Place,
    /// `None` for a type that has no region.
    region: Option<Place>,
    zone: Option<Place>,
}

impl Location {
    /// The account id, project or subscription, where it is known.
    pub fn account(&self) -> Option<&Text> {
        self.account.name.as_ref()
    }

    /// Whether the two are in one account, whatever their regions.
    pub fn same_account(&self, other: &Location) -> Sameness {
        self.account.compare(&other.account)
    }

    /// Whether the name of the object at `other` means that object here too. A role's name does so across regions, a
    /// queue's does not, and a bucket's does everywhere.
    pub fn same_namespace(&self, other: &Location) -> Sameness {
        match other.scope {
            Scope::World | Scope::Anywhere => Sameness::Same,
            Scope::Account | Scope::Region => self.same_location(other),
        }
    }

    /// Whether a name that is used here means the object of that name at `other`. An ARN or an id does so anywhere.
    pub fn resolves(&self, name: &Value, other: &Location) -> Sameness {
        let is_reference = names::reference(name).is_some_and(|(address, _)| address.is_managed());
        if is_reference || name.as_str().is_some_and(is_qualified) {
            Sameness::Same
        } else {
            self.same_namespace(other)
        }
    }

    /// Whether an object at the one could be managed at the other, as a `moved` block asks.
    pub fn same_location(&self, other: &Location) -> Sameness {
        if self.scope == Scope::Anywhere && other.scope == Scope::Anywhere {
            return Sameness::Same;
        }
        let compare = |one: &Option<Place>, other: &Option<Place>| match (one, other) {
            (Some(one), Some(other)) => one.compare(other),
            _ => Sameness::Same,
        };
        Sameness::all([
            self.same_account(other),
            compare(&self.region, &other.region),
            compare(&self.zone, &other.zone),
        ])
    }

    /// The account and the region, for indexes. Equal keys that [identify](Value::identifies) are one namespace.
    pub fn key(&self) -> Vec<Value> {
        let mut key = vec![self.account.key()];
        key.extend(self.region.as_ref().map(Place::key));
        key
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Moment {
    BeforeApply,
    AfterApply,
}

/// The locations of a model's instances, each worked out on first use.
pub struct Locations<'a> {
    model: &'a Model,
    configurations: OnceLock<Configurations>,
    found: Mutex<FxHashMap<(InstanceId, Moment), Location>>,
}

impl<'a> Locations<'a> {
    pub fn new(model: &'a Model) -> Locations<'a> {
        Locations { model, configurations: OnceLock::new(), found: Mutex::default() }
    }

    /// Of the object that an instance has now.
    pub fn before(&self, id: InstanceId) -> Location {
        let exists = self.model[id].planned.is_some() && self.model[id].action() != Action::Create;
        self.at(id, if exists { Moment::BeforeApply } else { Moment::AfterApply })
    }

    /// Of the object that the apply leaves, or else of the one that it deletes.
    pub fn of(&self, id: InstanceId) -> Location {
        let is_gone = matches!(self.model[id].action(), Action::Delete | Action::Forget);
        self.at(id, if is_gone { Moment::BeforeApply } else { Moment::AfterApply })
    }

    /// Whether two instances are in one account, project or subscription, whatever their regions.
    pub fn same_account(&self, one: InstanceId, other: InstanceId) -> Sameness {
        self.of(one).same_account(&self.of(other))
    }

    /// Whether the instance's provider has more than one configuration.
    pub fn has_several_configurations(&self, id: InstanceId) -> bool {
        self.configurations().has_several(self.model[id].resource_type())
    }

    /// Whether the configurations of the instance's provider are not all known to work in one account.
    pub fn may_have_several_accounts(&self, id: InstanceId) -> bool {
        self.configurations().may_have_several_accounts(self.model[id].resource_type())
    }

    /// The first configuration of the instance's provider whose account has this [key](Location::key).
    pub fn configuration_with(&self, id: InstanceId, account: &Value) -> Option<&'a Text> {
        let index = self.configurations().first_with_account(self.model[id].resource_type(), account)?;
        Some(&self.model.providers[index].name)
    }

    /// The provider configurations that an instance may use. None if the input shows none.
    pub fn possible_configurations(&self, id: InstanceId) -> Vec<&'a ProviderConfig> {
        self.configurations().possible(&self.model[id]).iter().map(|&index| &self.model.providers[index]).collect()
    }

    fn configurations(&self) -> &Configurations {
        self.configurations.get_or_init(|| Configurations::new(self.model))
    }

    fn at(&self, id: InstanceId, moment: Moment) -> Location {
        let Ok(mut found) = self.found.lock() else { return self.locate(id, moment) };
        found.entry((id, moment)).or_insert_with(|| self.locate(id, moment)).clone()
    }

    fn locate(&self, id: InstanceId, moment: Moment) -> Location {
        let kind = self.model[id].resource_type();
        let scope = catalog::scope(kind);
        let own = Level::ALL.map(|level| evidence::own_name(self.model, id, moment, level));
        let candidates = self.configurations().candidates(&self.model[id], &own);
        let place = |level: Level| {
            let name = own[level as usize].clone();
            if !self.has_several_configurations(id) {
                return Place::new(name, Some(Source::OnlyConfiguration));
            }
            if moment == Moment::AfterApply
                && let Some(value) = evidence::written(self.model, id, level)
            {
                return Place::new(name, value.identifies().then_some(Source::Setting(value)));
            }
            let inherited = candidates.place(level);
            match (name, &inherited.name) {
                (Some(name), Some(other)) if name != *other => Place::new(Some(name), None),
                (Some(name), None) => Place { name: Some(name), source: inherited.source, is_named_by_object: true },
                _ => inherited,
            }
        };
        let has_region = catalog::is_regional(kind) || own[Level::Region as usize].is_some();
        let has_zone = catalog::attribute_kind(kind, "zone") == Some(AttributeKind::OptionalComputed);
        Location {
            scope,
            account: place(Level::Account),
            region: has_region.then(|| place(Level::Region)),
            zone: (has_zone && self.has_several_configurations(id)).then(|| place(Level::Zone)),
        }
    }
}

/// What an instance's provider calls an account, such as "subscription".
pub fn account_noun(resource_type: &str) -> &'static str {
    catalog::provider_row(catalog::provider_of(resource_type)).map_or("account", |row| row.noun)
}

/// What two objects of a type must share to be one, such as "account and region".
pub fn namespace_noun(resource_type: &str) -> String {
    let account = account_noun(resource_type);
    match catalog::attribute_kind(resource_type, "region") {
        Some(AttributeKind::OptionalComputed) => format!("{account} and region"),
        _ => account.to_owned(),
    }
}
