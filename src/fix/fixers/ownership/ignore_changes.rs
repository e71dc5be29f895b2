//! Puts the owner's argument in `ignore_changes`, which leaves the set or slot to the other resources.
//!
//! This is the fix for a `desired_count` that an autoscaler moves, and for `tags` beside an `aws_ec2_tag`. For any
//! other argument it is the last resort.

use super::conflict::{ConflictSites, OtherBlock};
use crate::fix::Fix;
use crate::fix::edit::literal;

/// Gives `None` if the claim is a whole resource, which has no argument to ignore.
pub fn fix(conflict: &ConflictSites) -> Option<Fix> {
    let site = conflict.site;
    let path = conflict.claim.row.attribute?;
    let summary = format!("Ignore changes to `{path}` in `{}`.", site.name());
    let mut fix = Fix::safe(summary, conflict.next_plan_without_change());

    // Where the other resource is absent, the owner would stop applying its own edits for nothing.
    for other in &conflict.others {
        if !other.claim.is_certain || !conflict.claim.guard.implies(&other.claim.guard) {
            fix.risk(format!("Where `{}` does not exist, nothing sets `{path}` any more.", other.site.name()));
        }
    }

    if let Some(entries) = conflicting_map_entries(conflict, path) {
        fix.add_to_lifecycle(site, "ignore_changes", &entries);
        return Some(fix);
    }
    // `ignore_changes` needs an index for each nested block on the path.
    fix.add_to_lifecycle(site, "ignore_changes", &[path.replace('.', "[0].")]);
    // Beside an autoscaler, the written value is only the one to start with. An argument that is left out has no edits
    // to lose.
    if !conflict.is_only_with_autoscalers() && is_argument_written(conflict) {
        fix.risk(format!("Later edits to `{path}` will be ignored too, so new entries must be separate resources."));
    }
    Some(fix)
}

/// Of a map, only the entries that the other resources add need to be ignored, such as `tags["team"]`. Gives `None`
/// unless each of them has a literal key.
fn conflicting_map_entries(conflict: &ConflictSites, path: &str) -> Option<Vec<String>> {
    // Only the other blocks say which keys to ignore. And the argument must hold the members itself, as `tags` does:
    // nested blocks such as `tag { key = ... }` cannot be picked by key.
    if conflict.others.is_empty() || conflict.claim.row.member.single() != Some(path) {
        return None;
    }
    conflict.others.iter().map(|other| Some(format!("{path}[{}]", literal(literal_key(other)?)))).collect()
}

/// The `team` of an `aws_ec2_tag` with `key = "team"`. `ignore_changes` takes no expression as a key.
fn literal_key<'a>(other: &OtherBlock<'a>) -> Option<&'a str> {
    if other.claim.row.member.single() != Some("key") {
        return None;
    }
    other.site.value("key")?.as_str()
}

fn is_argument_written(conflict: &ConflictSites) -> bool {
    conflict.claims_of_owner_block().any(|(claim, _)| {
        claim.argument().is_some_and(|argument| conflict.cx.model.is_written(claim.id, argument) == Some(true))
    })
}
