//! Which part of a permission some policies do not give.
//!
//! If a role had `sqs:*Message` and now has `sqs:Send*` and `sqs:ReceiveMessage`, what is left uncovered is
//! `sqs:DeleteMessage`. A permission that is covered only in part is split into narrower ones, and each is tried again.

use super::applied::AppliedStatement;
use super::dimension::Dimension;
use super::item::Item;
use super::matching::{HiddenValues, MAX_PAIRWISE, as_pattern, describe_all, surely_covers};
use super::patterns::describe_exceptions;
use super::permission::Permission;
use super::policy_set::PolicySet;
use super::proof::Proof;
use super::wildcard;
use crate::catalog::actions;

/// How often a permission is split into narrower ones: by exceptions, then by service, then by action.
const MAX_SPLITS: usize = 4;
/// The description of a covered part names this many patterns.
const MAX_NAMED_PATTERNS: usize = 3;

/// A permission, or a part of one, that is not covered.
#[derive(Clone, Debug)]
pub struct Uncovered {
    pub permission: Permission,
    /// False if a value that cannot be seen may cover it after all.
    pub certain: bool,
    /// The part of it that is covered, such as `on arn:aws:s3:::logs/*` or `when aws:SourceVpc StringEquals vpc-1`.
    pub covered_part: Option<String>,
}

/// What is left of a permission after taking away the statements with the same effect.
pub fn uncovered(permission: &Permission, policies: &[&PolicySet]) -> Vec<Uncovered> {
    uncovered_within(permission, policies, MAX_SPLITS)
}

fn uncovered_within(permission: &Permission, policies: &[&PolicySet], splits_left: usize) -> Vec<Uncovered> {
    let mut statements = Vec::new();
    let mut has_every_statement = true;
    for set in policies {
        let candidates = set.candidates(permission);
        has_every_statement &= candidates.is_complete;
        statements.extend(candidates.statements.into_iter().filter(|statement| statement.denies == permission.denies));
    }
    let is_covered = is_covered_together(permission, &statements);
    if is_covered == Proof::Yes {
        return Vec::new();
    }
    if splits_left > 0
        && let Some(parts) = split(permission, &statements)
    {
        return parts.iter().flat_map(|part| uncovered_within(part, policies, splits_left - 1)).collect();
    }
    let is_permission_certain = !permission.is_partial() && permission.applies == Proof::Yes;
    vec![Uncovered {
        permission: permission.clone(),
        certain: is_covered == Proof::No && has_every_statement && is_permission_certain,
        covered_part: statements.iter().find_map(|statement| describe_covered_part(statement, permission)),
    }]
}

/// Statements that differ in their conditions can cover a permission between them.
fn is_covered_together(permission: &Permission, statements: &[&AppliedStatement]) -> Proof {
    let mut certain = Vec::new();
    let mut possible = Vec::new();
    for statement in statements {
        match statement.covers_but_for_conditions(permission, None) {
            Proof::Yes if statement.conditions.is_empty() => return Proof::Yes,
            Proof::Yes => certain.push(statement.as_alternative(permission)),
            Proof::Maybe => possible.push(statement.as_alternative(permission)),
            Proof::No => {}
        }
    }
    let is_covered = permission.conditions.imply_one_of(&certain);
    if is_covered != Proof::No || possible.is_empty() {
        return is_covered;
    }
    possible.extend(certain);
    permission.conditions.imply_one_of(&possible).min(Proof::Maybe)
}

/// Narrower permissions that together hold all of this one that may be uncovered.
fn split(permission: &Permission, statements: &[&AppliedStatement]) -> Option<Vec<Permission>> {
    for statement in statements {
        for dimension in Dimension::ALL {
            if let Some(parts) = split_by_exceptions(permission, statement, dimension) {
                return Some(parts);
            }
        }
    }
    split_by_actions(permission, statements)
}

/// If a statement covers the permission but for its exceptions, only those can be left. Of `*`, a statement with
/// `"NotAction": "iam:*"` leaves `iam:*`.
fn split_by_exceptions(
    permission: &Permission,
    statement: &AppliedStatement,
    dimension: Dimension,
) -> Option<Vec<Permission>> {
    let list = &statement.lists[dimension];
    let range = &permission.ranges[dimension];
    let exceptions: Vec<&Item> = list
        .except
        .iter()
        .filter(|exception| range.is_cut_by(exception, HiddenValues::MayDiffer) != Proof::No)
        .collect();
    if exceptions.is_empty() || range.except.len() > MAX_PAIRWISE {
        return None;
    }
    let is_narrower = |exception: &&Item| **exception != range.pattern && surely_covers(&range.pattern, exception);
    let leaves_only_exceptions = exceptions.iter().all(is_narrower)
        && list.covers_but_for_exceptions(range, HiddenValues::MayDiffer) == Proof::Yes
        && statement.covers(permission, Some(dimension)) == Proof::Yes;
    if !leaves_only_exceptions {
        return None;
    }
    Some(exceptions.into_iter().filter_map(|exception| permission.narrowed(dimension, exception)).collect())
}

/// A wildcard that is covered in part is spelled out from the catalog: `*` into services, and those into actions.
fn split_by_actions(permission: &Permission, statements: &[&AppliedStatement]) -> Option<Vec<Permission>> {
    let pattern = permission.action().pattern.meaning.as_str()?;
    if !wildcard::is_pattern(pattern) || !statements.iter().any(|statement| covers_some_actions(statement, permission))
    {
        return None;
    }
    let names: Vec<String> = if pattern == "*" {
        if statements.iter().any(|statement| has_azure_actions(statement, permission)) {
            return None;
        }
        actions::services().map(|service| format!("{service}:*")).collect()
    } else {
        actions::expand(pattern).map(|action| action.to_string()).collect()
    };
    if names.is_empty() {
        return None;
    }
    let actions = names.into_iter().map(|name| Item::caseless(&name.into()));
    Some(actions.filter_map(|action| permission.narrowed(Dimension::Action, &action)).collect())
}

fn covers_some_actions(statement: &AppliedStatement, permission: &Permission) -> bool {
    statement.lists.action.overlapping(permission.action()).next().is_some()
        && statement.covers(permission, Some(Dimension::Action)) == Proof::Yes
}

/// Azure writes `*` too, but its actions have slashes and are not in the catalog.
fn has_azure_actions(statement: &AppliedStatement, permission: &Permission) -> bool {
    statement.lists.action.overlapping(permission.action()).any(|action| as_pattern(action).contains('/'))
}

/// Says how the statement is narrower than the permission. `None` if it is not, or if the two have nothing in common.
fn describe_covered_part(statement: &AppliedStatement, permission: &Permission) -> Option<String> {
    let mut limits = Vec::new();
    for dimension in Dimension::ALL {
        let list = &statement.lists[dimension];
        let range = &permission.ranges[dimension];
        if list.covers(range, statement.hidden_values(permission)) == Proof::Yes {
            continue;
        }
        let patterns = describe_first_few(list.overlapping(range))?;
        limits.push(format!("{} {patterns}{}", preposition(dimension), describe_exceptions(&list.except)));
    }
    if statement.conditions != permission.conditions && !statement.conditions.is_empty() {
        limits.push(format!("when {}", statement.conditions));
    }
    if limits.is_empty() { None } else { Some(limits.join(" ")) }
}

fn preposition(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::Action => "as",
        Dimension::Resource => "on",
        Dimension::Principal => "for",
    }
}

/// `None` if there are no patterns.
fn describe_first_few<'a>(patterns: impl Iterator<Item = &'a Item>) -> Option<String> {
    let mut patterns = patterns.peekable();
    patterns.peek()?;
    let named = describe_all(patterns.by_ref().take(MAX_NAMED_PATTERNS));
    Some(if patterns.next().is_some() { named + " and more" } else { named })
}
