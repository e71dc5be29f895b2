//! A Deny that begins takes away only what some Allow gave, and one that ends gives only what some Allow gives.

use super::Search;
use crate::analysis::access::Why;
use crate::analysis::access::holders::Holder;
use crate::analysis::access::reach::Reach;
use crate::analysis::access::rows::Missing;
use crate::analysis::access::values::Side;
use crate::catalog::grants;
use crate::policy::{self, Proof, Rules, Uncovered};

/// Where the Allows are that a Deny overrides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Allows {
    /// In the policies that it is compared with, and nowhere else.
    AllSeen,
    /// There, and perhaps in policies that the plan does not show.
    SomeSeen,
    /// In the policies of whoever calls, as for the Deny of a bucket policy.
    Elsewhere,
}

impl Search<'_, '_, '_> {
    /// `others` are the policies on the side of the apply that lacks the Deny.
    pub(super) fn deny(
        &mut self,
        deny: &Uncovered,
        others: &[&Rules],
        allows: Allows,
        missing: &Missing,
        resource: Option<&Holder>,
    ) {
        let mut parts = vec![deny.clone()];
        let mut is_allowed = true;
        if allows != Allows::Elsewhere {
            let allowed = policy::opposed(&deny.permission, others);
            if allows == Allows::AllSeen && allowed.is_complete {
                parts = allowed.parts.iter().flat_map(|part| policy::uncovered(part, others)).collect();
            } else {
                is_allowed = !allowed.parts.is_empty();
            }
        }

        let has_unknown = others.iter().any(|rules| rules.has_unknown());
        for part in parts {
            let may_stay = (has_unknown && !part.certain) || missing.entry.why == Some(Why::Unknown);
            if missing.side == Side::Before && may_stay {
                self.rows.deny_may_stay(missing);
            } else if is_allowed {
                self.rows.permission(&part, missing, resource);
            } else {
                let note = match missing.side {
                    Side::Before => "a Deny is lifted, if a policy that the plan does not show allows it",
                    Side::After => "by a new Deny, if a policy that the plan does not show allows it",
                };
                let part = Uncovered { certain: false, ..part };
                self.rows.permission(&part, &Missing { note: Some(note), ..*missing }, resource);
            }
        }
    }

    /// Whether the plan shows every policy that allows a principal something.
    pub(super) fn allows_of(&self, principal: &Holder, reach: &Reach) -> Allows {
        let is_shown = |target: &Holder| {
            if grants::is_bundle(target.kind) {
                self.world.holdings.contains_key(target)
            } else {
                self.holders.is_managed(target) == Proof::Yes
            }
        };
        // The members of a group have policies of their own.
        let sees_all = matches!(principal.kind, "role" | "user")
            && self.holders.sees_every_grant()
            && self.holders.is_managed(principal) == Proof::Yes
            && !reach.is_open
            && reach.targets.iter().all(is_shown);
        if sees_all { Allows::AllSeen } else { Allows::SomeSeen }
    }
}
