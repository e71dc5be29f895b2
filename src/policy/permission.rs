//! The unit in which access is compared. A statement with two actions and three resources is six permissions.

use super::condition::Conditions;
use super::dimension::{Dimension, PerDimension};
use super::item::Item;
use super::patterns::Range;
use super::principal;
use super::proof::Proof;
use crate::value::Value;

/// One action on one resource for one principal, allowed or denied under the conditions of its statement.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Permission {
    pub(super) ranges: PerDimension<Range>,
    pub conditions: Conditions,
    pub denies: bool,
    /// Set where a text plan shows its statement only in part.
    pub(super) partial: Option<PartialStatementId>,
    /// `Maybe` where it is not certain that its statement applies to anything.
    pub(super) applies: Proof,
}

/// Names a statement that a text plan shows only in part. Its old and its new form have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PartialStatementId {
    pub policy_number: usize,
    /// Its rank among the partly hidden statements of that policy.
    pub rank: usize,
}

impl Permission {
    pub fn action(&self) -> &Range {
        &self.ranges.action
    }

    pub fn resource(&self) -> &Range {
        &self.ranges.resource
    }

    pub fn principal(&self) -> &Range {
        &self.ranges.principal
    }

    /// Whether a text plan hides some of its statement.
    pub fn is_partial(&self) -> bool {
        self.partial.is_some()
    }

    /// The same permission for the whole account of its role or user. `None` for any other principal.
    pub fn for_account(&self) -> Option<Permission> {
        Some(self.with_principal(principal::account_of(&self.principal().pattern)?))
    }

    /// The same permission for every AWS principal, as a trust policy names them.
    pub fn for_anyone(&self) -> Option<Permission> {
        Some(self.with_principal(principal::with_type(principal::AWS, &Item::star())))
    }

    /// The part of it that is about one resource. `None` if that resource is one of its exceptions.
    pub fn on(&self, arn: &Value) -> Option<Permission> {
        self.narrowed(Dimension::Resource, &Item::exact(arn))
    }

    /// The same permission with one range cut down to a pattern within it.
    pub(super) fn narrowed(&self, dimension: Dimension, pattern: &Item) -> Option<Permission> {
        let mut narrowed = self.clone();
        narrowed.ranges[dimension] = self.ranges[dimension].narrowed_to(pattern)?;
        Some(narrowed)
    }

    fn with_principal(&self, pattern: Item) -> Permission {
        let mut changed = self.clone();
        changed.ranges.principal.pattern = pattern;
        changed
    }
}
