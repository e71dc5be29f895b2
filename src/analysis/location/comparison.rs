//! The location of one object, and the ways to compare two.
//!
//! Which parts must be equal depends on the purpose. A policy in one region can name a role that was created from
//! another, but a `moved` block cannot take a queue from one region to the next.

use super::part::LocationPart;
use super::qualified_names::is_qualified;
use crate::analysis::names;
use crate::catalog::Scope;
use crate::value::{Sameness, Text, Value};

/// Where one object is.
#[derive(Clone, Debug)]
pub struct Location {
    /// Within what the names of the object's type are unique.
    pub(super) scope: Scope,
    pub(super) account: LocationPart,
    /// `None` for a type that has no region.
    pub(super) region: Option<LocationPart>,
    /// `None` unless the object may inherit its zone from one of several provider configurations.
    pub(super) zone: Option<LocationPart>,
}

impl Location {
    /// The account id, project or subscription, if it is known.
    pub fn account(&self) -> Option<&Text> {
        self.account.name.as_ref()
    }

    /// Whether the two are in one account, whatever their regions.
    pub fn same_account(&self, other: &Location) -> Sameness {
        self.account.compare(&other.account)
    }

    /// Whether the two agree in account, region and zone, as far as both have them. Only then can a `moved` block take
    /// an object from one to the other.
    pub fn same_location(&self, other: &Location) -> Sameness {
        // Such an object says in its arguments where it is, so its provider configuration does not matter.
        if self.scope == Scope::Anywhere && other.scope == Scope::Anywhere {
            return Sameness::Same;
        }
        Sameness::all([
            self.same_account(other),
            compare_if_both_have(self.region.as_ref(), other.region.as_ref()),
            compare_if_both_have(self.zone.as_ref(), other.zone.as_ref()),
        ])
    }

    /// Whether the plain name of the object at `target` means that object here too. A role's name does so across
    /// regions, a queue's does not, and a bucket's does so even across accounts.
    pub fn same_namespace(&self, target: &Location) -> Sameness {
        match target.scope {
            Scope::World | Scope::Anywhere => Sameness::Same,
            Scope::Account | Scope::Region => self.same_location(target),
        }
    }

    /// Whether `name`, used here, means the object of that name at `target`. A reference to a resource does so
    /// anywhere, and so does a full ARN or path.
    pub fn resolves(&self, name: &Value, target: &Location) -> Sameness {
        let is_reference = names::reference(name).is_some_and(|(address, _)| address.is_managed());
        if is_reference || name.as_str().is_some_and(is_qualified) {
            Sameness::Same
        } else {
            self.same_namespace(target)
        }
    }

    /// The account and the region, as a key for indexes. Locations with equal keys are one namespace, if each value in
    /// the key [identifies](Value::identifies).
    pub fn key(&self) -> Vec<Value> {
        let mut key = vec![self.account.key()];
        key.extend(self.region.as_ref().map(LocationPart::key));
        key
    }
}

/// An object without a region, such as a role, can be used from every region. The same holds for zones.
fn compare_if_both_have(left: Option<&LocationPart>, right: Option<&LocationPart>) -> Sameness {
    match (left, right) {
        (Some(left), Some(right)) => left.compare(right),
        _ => Sameness::Same,
    }
}
