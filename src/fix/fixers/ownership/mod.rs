//! The fixes for `two-owners` and `exclusive-owner`. Each leaves a set or a slot with one owner, and removes no member.
//!
//! | the conflict | the fix | file |
//! |---|---|---|
//! | `managed_policy_arns = []` and an attachment | delete the empty list | `empty_list` |
//! | a list in `managed_policy_arns` and an attachment | one attachment for each entry | `replace_argument` |
//! | an `aws_iam_policy_attachment` | one attachment for each role | `replace_resource` |
//! | `ingress` blocks and a standalone rule | the rule becomes a block | `move_into_owner` |
//! | two policies for one bucket | one policy with all the statements | `merge_policies` |
//! | `desired_count` and an autoscaler | `ignore_changes` | `ignore_changes` |
//!
//! Creating an IAM grant that exists already is harmless, so there the owner gives way to standalone resources. A rule
//! or a route cannot be created twice, so there the standalone resources move into the owner and are forgotten.

mod additive;
mod conflict;
mod copying;
mod empty_list;
mod ignore_changes;
mod inline_block;
mod member_source;
mod merge_policies;
mod move_into_owner;
mod new_resources;
mod nullness;
mod policy_document;
mod removed_block;
mod replace_argument;
mod replace_resource;
mod resource_names;
#[cfg(test)]
mod tests;

use rustc_hash::{FxHashMap, FxHashSet};

use self::conflict::ConflictSites;
use crate::analysis::rules::exclusive_owner::ExclusiveOwner;
use crate::analysis::rules::two_owners::TwoOwners;
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity};
use crate::catalog::{Mode, When};
use crate::fix::{Context, Fix};

pub fn fix_two_owners(cx: Context, problem: &TwoOwners, severity: Severity) -> Option<Fix> {
    if !is_worth_fixing(cx, severity) {
        return None;
    }
    choose_fix(&ConflictSites::of_two_owners(cx, problem)?)
}

pub fn fix_exclusive_owner(cx: Context, problem: &ExclusiveOwner, severity: Severity) -> Option<Fix> {
    if !is_worth_fixing(cx, severity) {
        return None;
    }
    choose_fix(&ConflictSites::of_exclusive_owner(cx, problem)?)
}

/// A note gets no fix. But when a fix is made again with the root variables unknown, its finding turns into a note as
/// soon as a list or a condition comes from one of them.
fn is_worth_fixing(cx: Context, severity: Severity) -> bool {
    severity != Severity::Note || cx.is_for_any_input()
}

/// Picks the fix for the sort of claim, as the table at the top of this file shows. Where several may fit, the first
/// that can be made is taken.
fn choose_fix(conflict: &ConflictSites) -> Option<Fix> {
    let row = conflict.claim.row;
    let is_claimed_by_argument = row.attribute.is_some();
    // An argument such as `tags` makes its claim even when it is left out, so deleting it would not help.
    if is_claimed_by_argument && row.when == When::Always {
        return ignore_changes::fix(conflict);
    }
    if row.mode == Mode::Slot {
        // An autoscaler has no value to merge, and is meant to move the one in the argument.
        if is_claimed_by_argument && conflict.is_only_with_autoscalers() {
            return ignore_changes::fix(conflict);
        }
        return merge_policies::fix(conflict);
    }
    if is_claimed_by_argument {
        return empty_list::fix(conflict)
            .or_else(|| replace_argument::fix(conflict))
            .or_else(|| move_into_owner::fix(conflict))
            .or_else(|| ignore_changes::fix(conflict));
    }
    // A type such as `aws_iam_role_policies_exclusive` was written in order to own the set, so it is not replaced.
    if conflict.owner_is_made_to_be_exclusive() {
        return move_into_owner::fix(conflict);
    }
    replace_resource::fix(conflict).or_else(|| move_into_owner::fix(conflict))
}

/// Adds a finding for each further owner in a `two-owners` finding.
///
/// Several `aws_iam_policy_attachment` blocks for one policy are reported once, and the fix replaces only the first.
/// With a finding for each of them, thousands can be replaced in one step.
pub fn one_for_each_owner(analysis: &Analysis, findings: Vec<Finding>) -> Vec<Finding> {
    let mut all = Vec::with_capacity(findings.len());
    for finding in findings {
        let further = findings_for_further_owners(analysis, &finding);
        all.push(finding);
        all.extend(further);
    }
    all
}

/// A copy of the finding for each other block that `replace_resource` can replace, with that block as the owner.
fn findings_for_further_owners(analysis: &Analysis, finding: &Finding) -> Vec<Finding> {
    let Problem::TwoOwners(problem) = &finding.problem else { return Vec::new() };
    let model = analysis.model;
    let annotations = annotations_by_address(finding);
    let owner_block = model.find(problem.owner.address.as_str()).and_then(|id| model.node_id(id));
    let mut seen_blocks = FxHashSet::from_iter([owner_block]);
    let mut further = Vec::new();
    for other in &problem.others {
        let Some(id) = model.find(other.address.as_str()) else { continue };
        let is_replaceable = analysis.ownership().claims_of(id).any(|(claim, _)| replace_resource::can_replace(claim));
        if !is_replaceable || !seen_blocks.insert(model.node_id(id)) {
            continue;
        }
        let split_problem = Problem::TwoOwners(problem.with_owner(other));
        let mut split = Finding::new(split_problem, finding.severity, &finding.message, &finding.help);
        for address in [&other.address, &problem.owner.address] {
            split.annotations.extend(annotations.get(address.as_str()).copied().cloned());
        }
        further.push(split);
    }
    further
}

/// The first annotation on each instance.
fn annotations_by_address(finding: &Finding) -> FxHashMap<&str, &Annotation> {
    let mut by_address = FxHashMap::default();
    for annotation in &finding.annotations {
        by_address.entry(annotation.address.as_str()).or_insert(annotation);
    }
    by_address
}
