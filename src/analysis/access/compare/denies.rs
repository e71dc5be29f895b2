//! Reports a Deny that begins or ends.
//!
//! A new Deny takes away only what some Allow gave, and a lifted one gives only what some Allow gives. A new Deny of
//! `s3:*` on a role that is allowed only `s3:GetObject` is therefore the loss of that one action.

use super::Comparison;
use super::difference::Difference;
use super::effective::EffectiveGrants;
use crate::analysis::access::entity::Entity;
use crate::analysis::access::grant_table::Caveat;
use crate::analysis::access::not_analysed::Reason;
use crate::analysis::access::side::Side;
use crate::catalog::grants;
use crate::policy::{self, PolicySet, Proof, Uncovered};

/// How many of the Allows that a Deny could override are in the policies that it is compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum KnownAllows {
    All,
    /// There may be more in policies that the plan does not show.
    Some,
    /// They are in other policies by design. The Deny of a bucket policy overrides the policies of whoever calls.
    Elsewhere,
}

/// The parts of a Deny that make a difference.
struct EffectiveDeny {
    parts: Vec<Uncovered>,
    /// Whether only a policy that the plan does not show could allow them.
    needs_unseen_allow: bool,
}

impl Comparison<'_, '_, '_> {
    /// Reports a Deny that the `opposite_policies` lack. `resource` is set if it is in that resource's own policy.
    pub(super) fn report_deny(
        &mut self,
        deny: &Uncovered,
        opposite_policies: &[&PolicySet],
        known_allows: KnownAllows,
        difference: &Difference,
        resource: Option<&Entity>,
    ) {
        let effective = effective_deny(deny, opposite_policies, known_allows);
        let has_unknown_values = opposite_policies.iter().any(|policy| policy.has_unknown());
        let may_be_written_again = difference.state.caveat == Some(Caveat::UnknownValueMayMatch);
        for part in effective.parts {
            // An old Deny that seems to be lifted may be in a part of the new policies that is unknown.
            let may_be_repeated = may_be_written_again || (has_unknown_values && !part.certain);
            if difference.side == Side::Before && may_be_repeated {
                self.flag_deny_that_may_stay(difference);
            } else if effective.needs_unseen_allow {
                let note = match difference.side {
                    Side::Before => "a Deny is lifted, if a policy that the plan does not show allows it",
                    Side::After => "by a new Deny, if a policy that the plan does not show allows it",
                };
                self.recorder.permission(&Uncovered { certain: false, ..part }, &difference.with_note(note), resource);
            } else {
                self.recorder.permission(&part, difference, resource);
            }
        }
    }

    /// An old Deny that an unknown new value may repeat is not reported as lifted, but as not analysed.
    fn flag_deny_that_may_stay(&mut self, difference: &Difference) {
        let new_document = difference.state.document.after.as_ref();
        let is_flagged_as_unreadable = new_document.is_some_and(|document| !document.policy().unseen.is_empty());
        let principal_is_deleted = difference.principal.absent_side == Some(Side::After);
        // An unreadable document has such an entry already, and a deleted principal can gain nothing.
        if !is_flagged_as_unreadable && !principal_is_deleted {
            self.recorder.not_analysed(difference.state, Side::Before, Reason::DenyMayStay);
        }
    }

    /// Whether the plan shows every identity policy that allows a principal something.
    pub(super) fn known_allows(&self, principal: &Entity, grants: &EffectiveGrants) -> KnownAllows {
        // A group is left out, since its members have policies of their own.
        let knows_all = matches!(principal.kind, "role" | "user")
            && self.plan.model().evidence().shows_unchanged_resources()
            && self.entities.is_managed(principal) == Proof::Yes
            && !grants.has_unnamed_target
            && grants.targets.iter().all(|target| self.shows_content_of(target));
        if knows_all { KnownAllows::All } else { KnownAllows::Some }
    }

    /// Whether the plan shows what a policy, a role or a group gives. A group of this state may give nothing at all.
    fn shows_content_of(&self, target: &Entity) -> bool {
        if grants::is_bundle(target.kind) {
            self.table.has_grants_of(target)
        } else {
            self.entities.is_managed(target) == Proof::Yes
        }
    }
}

/// Narrows a Deny to what the opposite side allows, if every Allow is known. Otherwise it is kept whole.
fn effective_deny(deny: &Uncovered, opposite_policies: &[&PolicySet], known_allows: KnownAllows) -> EffectiveDeny {
    if known_allows == KnownAllows::Elsewhere {
        return EffectiveDeny { parts: vec![deny.clone()], needs_unseen_allow: false };
    }
    let allowed = policy::opposed(&deny.permission, opposite_policies);
    if known_allows == KnownAllows::All && allowed.is_complete {
        let parts = allowed.parts.iter().flat_map(|part| policy::uncovered(part, opposite_policies)).collect();
        return EffectiveDeny { parts, needs_unseen_allow: false };
    }
    EffectiveDeny { parts: vec![deny.clone()], needs_unseen_allow: allowed.parts.is_empty() }
}
