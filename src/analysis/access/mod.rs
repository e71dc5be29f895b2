//! Who loses and gains what: the grants before the apply against those that it really leaves.

mod arguments;
mod cloud;
mod compare;
mod deletes;
mod direction;
mod document;
mod exclusive;
mod google;
mod holders;
mod links;
mod namespace;
mod outside;
mod parents;
mod reach;
mod rows;
mod stand_ins;
#[cfg(test)]
mod tests;
mod unmodelled;
mod values;
mod world;

use std::hash::Hash;

use serde::Serialize;

use super::Analysis;
use super::hazards::CancellationCertainty;
use crate::catalog::actions::Level;
use crate::model::InstanceId;
use crate::policy::{HIDDEN, Proof};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Loses,
    MayLose,
    Gains,
}

/// A gain that a reviewer must not miss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Callout {
    Anyone,
    OutsideAccount,
    ManagesPermissions,
}

/// One grant that one principal loses or gains. The fields are in the order in which rows are sorted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub effect: Effect,
    pub principal: String,
    pub principal_kind: &'static str,
    /// Where a role, user or group is, in a config that may work in several accounts.
    pub account: Option<String>,
    pub on: Option<String>,
    pub condition: Option<String>,
    pub grant_kind: &'static str,
    pub grant: String,
    pub through: InstanceId,
    /// The group, policy or role by which the principal has it.
    pub via: Option<String>,
    pub note: Option<String>,
    /// Whether this state manages the principal. A service and the account itself count as managed.
    pub managed: Proof,
    pub callouts: Vec<Callout>,
    /// For one AWS action of the dated list.
    pub level: Option<Level>,
}

impl Row {
    fn has_hidden_name(&self) -> bool {
        self.principal == HIDDEN || self.grant == HIDDEN
    }

    /// Who has what, whether it is lost or gained.
    fn grant_key(&self) -> impl Eq + Hash + use<> {
        let who = (self.principal_kind, self.principal.clone(), self.account.clone());
        let what = (self.grant_kind, self.grant.clone(), self.on.clone(), self.condition.clone());
        (who, what, self.has_hidden_name().then_some(self.through))
    }

    fn is_same_grant(&self, other: &Row) -> bool {
        fn grant(row: &Row) -> impl PartialEq {
            let what = (row.grant_kind, &row.grant, &row.on, &row.condition);
            (
                row.effect,
                row.principal_kind,
                &row.principal,
                &row.account,
                what,
                row.has_hidden_name().then_some(row.through),
            )
        }
        grant(self) == grant(other)
    }
}

/// Which way a change that cannot be compared may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Risk {
    Loss,
    Gain,
    Either,
}

impl Risk {
    fn of(may_lose: bool, may_gain: bool) -> Option<Risk> {
        match (may_lose, may_gain) {
            (true, true) => Some(Risk::Either),
            (true, false) => Some(Risk::Loss),
            (false, true) => Some(Risk::Gain),
            (false, false) => None,
        }
    }

    fn and(self, other: Risk) -> Risk {
        if self == other { self } else { Risk::Either }
    }
}

/// Something that may change who has access, and cannot be compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub through: InstanceId,
    pub reason: String,
    pub risk: Risk,
}

impl Gap {
    pub fn new(through: InstanceId, reason: impl Into<String>) -> Gap {
        Gap { through, reason: reason.into(), risk: Risk::Either }
    }
}

/// A delete that looks as if it ended some access, and does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NotRevoked {
    pub through: InstanceId,
    pub reason: String,
}

/// What the refresh found: changes of access that have happened already, and that the apply leaves in place.
#[derive(Debug, Default)]
pub struct Happened {
    pub rows: Vec<Row>,
    /// Losses that the last apply may have made itself, by deleting a resource that the state no longer shows.
    pub perhaps_applied: Vec<Row>,
    pub gaps: Vec<Gap>,
}

#[derive(Debug, Default)]
pub struct Access {
    /// Losses before gains, and in each those of principals outside the state first.
    pub rows: Vec<Row>,
    pub gaps: Vec<Gap>,
    pub not_revoked: Vec<NotRevoked>,
    pub happened: Happened,
}

/// How a grant goes, where the plan does not simply say so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Why {
    WithParent {
        certain: bool,
    },
    Cancelled(CancellationCertainty),
    Evicted,
    EvictedIfSameAccount,
    /// A holder of the same name keeps it, and may be the same holder.
    Namesake,
    /// A new grant with an unknown part may turn out to be this one.
    Unknown,
    /// The new document is paired with it by likeness.
    Inferred,
    /// Its delete writes a default that is not known here.
    Reset,
}

impl Why {
    fn is_certain(self) -> bool {
        matches!(
            self,
            Why::WithParent { certain: true } | Why::Cancelled(CancellationCertainty::Certain) | Why::Evicted
        )
    }

    fn words(self) -> &'static str {
        match self {
            Why::WithParent { .. } => "it goes with the old object, and the plan does not put it back",
            Why::Cancelled(CancellationCertainty::Certain) => "the config still declares it",
            Why::Cancelled(CancellationCertainty::Race) => "one resource removes it while another writes it",
            Why::Cancelled(CancellationCertainty::IfUnchanged) => {
                "it is added and then removed, if the deferred value stays the same"
            }
            Why::Cancelled(CancellationCertainty::IfSameLocation) => {
                "another resource declares it, perhaps in another account"
            }
            Why::EvictedIfSameAccount => "a new exclusive resource, perhaps in this account, does not list it",
            Why::Namesake => "unless a namesake that keeps it is in the same account and region",
            Why::Evicted => "a new exclusive resource does not list it",
            Why::Unknown => "unless an unknown value turns out the same",
            Why::Reset => "unless the default that the delete writes gives it",
            Why::Inferred => "the new policy is inferred",
        }
    }
}

impl Access {
    fn sort(&mut self) {
        self.gaps.sort();
        self.gaps.dedup();
        self.rows.sort();
        self.rows.dedup_by(|a, b| a.is_same_grant(b));
        self.rows.sort_by_key(|row| (row.effect == Effect::Gains, row.managed != Proof::No));
    }
}

impl Analysis<'_> {
    pub fn access(&self) -> Access {
        let mut access = Access::default();
        if self.model.changes().next().is_some() {
            access = self.access_by_apply();
        }
        outside::add_what_happened(self, &mut access);
        access
    }

    fn access_by_apply(&self) -> Access {
        let values = values::Values::new(self);
        let holders = holders::Holders::new(&values);
        let mut types = arguments::Types::default();
        let mut access = Access::default();
        if world::is_touched(&values) {
            let holdings = world::read(&values, &holders);
            let world = world::World::new(&values, &holders, &holdings);
            access = compare::compare(&values, &holders, &world);
            access.gaps.extend(world.gaps.iter().cloned());
            direction::narrow_gaps(&mut access, &values, &holders, &world, &holdings);
            access.gaps.extend(stand_ins::gaps(&values, &mut types, &holdings));
            direction::drop_trust_in_empty_roles(&mut access, &values, &world, &holdings);
            access.not_revoked = deletes::not_revoked(&values, &mut types, &world, &holdings);
        } else {
            access.not_revoked = deletes::not_revoked(&values, &mut types, &world::World::default(), &[]);
        }
        access.gaps.extend(unmodelled::gaps(&values, &mut types));
        access.sort();
        access
    }
}
