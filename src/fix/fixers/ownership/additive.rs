//! What the two fixes that replace an exclusive claim with additive resources have in common.
//!
//! `replace_argument` does that for an argument such as `managed_policy_arns`, and `replace_resource` for a resource
//! such as `aws_iam_policy_attachment`.

use super::conflict::ConflictSites;
use crate::analysis::ownership::Claim;
use crate::catalog::{self, ClaimRow, Mode, Trait};
use crate::fix::Fix;
use crate::fix::intent::Change;
use crate::fix::site::Site;

/// The rows of the resource types that can take over a claim's members. Each adds one member, and succeeds even if the
/// member is there already, so it needs no import.
pub fn replacement_rows(claim: &Claim) -> impl Iterator<Item = &'static ClaimRow> {
    catalog::conflicting_rows(claim.row).filter(|row| {
        row.mode == Mode::Additive && row.attribute.is_none() && catalog::has_trait(row.kind, Trait::Idempotent)
    })
}

/// Declares that the owner's members move to other resources, and which of them get a resource for the first time.
pub fn declare_moved_members(fix: &mut Fix, conflict: &ConflictSites) {
    fix.declare(conflict.site, Change::MovesMembers(conflict.claim.row.set));
    for (claim, target_claims) in conflict.claims_of_owner_block() {
        for member in claim.members.all() {
            // Two owners may list the same member. Recording it keeps their fixes out of one batch, where each would
            // write a resource for it.
            if member.identifies() && target_claims.adding(member).next().is_none() {
                fix.new_members.insert((claim.target.clone(), member.clone()));
            }
        }
    }
}

/// The block's `provider` line, for the new resources to repeat. It is empty if the block has none.
pub fn provider_line(site: Site) -> String {
    match site.block.body.attribute("provider") {
        Some(provider) => format!("{}\n", site.text(provider.span)),
        None => String::new(),
    }
}
