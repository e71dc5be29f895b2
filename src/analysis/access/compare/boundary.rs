//! One permissions boundary that takes the place of another.

use super::{Path, Search, has_readable_documents};
use crate::analysis::access::holders::Holder;
use crate::analysis::access::reach::Reach;
use crate::analysis::access::rows::Missing;
use crate::analysis::access::values::Side;
use crate::catalog::grants::Gives;
use crate::policy;

impl<'w> Search<'_, '_, 'w> {
    /// Whether the boundary is proved to let through all that the one on the other side of the apply does.
    pub(super) fn holds_back_no_more(&mut self, boundary: &Holder, missing: &Missing, path: &Path) -> bool {
        let [other] = path.reach[path.side.other()].boundaries.as_slice() else { return false };
        let (Some(own), Some(other)) = (self.readable(boundary, path.side), self.readable(other, path.side.other()))
        else {
            return false;
        };
        self.is_covered(&other, &own, missing, |denies| !denies)
            && self.is_covered(&own, &other, missing, |denies| denies)
    }

    fn readable(&self, policy: &Holder, side: Side) -> Option<Reach<'w>> {
        let reach = Reach::new(self.world, policy, side);
        has_readable_documents(&reach).then_some(reach)
    }

    /// Whether `by` has all the statements of `policy` with the wanted effect.
    fn is_covered(&mut self, policy: &Reach, by: &Reach, missing: &Missing, is_wanted: fn(bool) -> bool) -> bool {
        let rules = by.rules(missing.scope);
        for document in policy.documents() {
            let permissions = self.beyond(Gives::Document, document, None, missing);
            let mut wanted = permissions.iter().filter(|permission| is_wanted(permission.denies));
            if wanted.any(|permission| !policy::uncovered(permission, &rules).is_empty()) {
                return false;
            }
        }
        true
    }
}
