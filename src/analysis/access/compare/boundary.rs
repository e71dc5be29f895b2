//! Compares a permissions boundary with the one that takes its place.
//!
//! A new boundary may take access away, and dropping one may give access. Neither is reported if the policies prove
//! that the boundary in question is no stricter than its counterpart.

use super::difference::Difference;
use super::effective::EffectiveGrants;
use super::{Comparison, is_covered};
use crate::analysis::access::entity::Entity;
use crate::catalog::grants::Gives;
use crate::policy::Permission;

impl Comparison<'_, '_, '_> {
    /// Whether a boundary is proved to let through all that the principal's one boundary on the opposite side does.
    pub(super) fn restricts_no_more(
        &mut self,
        boundary: &Entity,
        opposite_grants: &EffectiveGrants,
        difference: &Difference,
    ) -> bool {
        // With no boundary there, or with several, there is no one policy to compare this one with.
        let [counterpart] = opposite_grants.boundaries.as_slice() else { return false };
        let boundary = EffectiveGrants::new(self.table, boundary, difference.side);
        let counterpart = EffectiveGrants::new(self.table, counterpart, difference.side.opposite());
        if !boundary.has_only_readable_documents() || !counterpart.has_only_readable_documents() {
            return false;
        }
        // It must allow all that its counterpart allows, and deny only what its counterpart denies too.
        self.covers_all(&boundary, &counterpart, |permission| !permission.denies, difference)
            && self.covers_all(&counterpart, &boundary, |permission| permission.denies, difference)
    }

    /// Whether the `covering` policy has each permission of the `covered` policy that `is_wanted` selects.
    fn covers_all(
        &mut self,
        covering: &EffectiveGrants,
        covered: &EffectiveGrants,
        is_wanted: fn(&Permission) -> bool,
        difference: &Difference,
    ) -> bool {
        let covering_policies = covering.policies_in(difference.scope);
        for document in covered.documents() {
            let permissions = self.permissions_beyond(Gives::Document, document, None, difference);
            if permissions.iter().any(|permission| is_wanted(permission) && !is_covered(permission, &covering_policies))
            {
                return false;
            }
        }
        true
    }
}
