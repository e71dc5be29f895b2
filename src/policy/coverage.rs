//! Which permissions of one policy other policies do not give.

use std::collections::BTreeSet;

use super::among::among;
use super::normal::{Item, Policy};
use super::permission::{
    ACTION, MAX_PAIRED, PRINCIPAL, Permission, Proof, Range, Side, as_pattern, item_covers, listed,
};
use super::rule::{AttachedTo, Flaw, Rule};
use super::wildcard;
use crate::catalog::actions;
use crate::value::Value;

/// A permission is held against this many statements of a policy. Past that, the answer is "maybe".
const MAX_CANDIDATES: usize = 512;
/// How often a permission is split into narrower ones: by exceptions, then by service, then by action.
const MAX_SPLITS: usize = 4;
/// A permission that more parts of other statements overlap is not broken up into them.
const MAX_OPPOSED: usize = 1024;
const MAX_NAMED: usize = 3;
const MAX_UNINDEXED: usize = 8;

/// A policy's statements, indexed so that those which bear on a permission are found without reading them all.
#[derive(Debug, Default)]
pub struct Rules {
    rules: Vec<Rule>,
    /// For each of action, resource and principal. A few statements are quicker to try than to index.
    by_prefix: Option<Box<[wildcard::Index; 3]>>,
    /// Whether there are statements that cannot be seen.
    is_open: bool,
    has_unknown: bool,
}

impl Rules {
    /// Each policy comes with a number, which is the same for its old and its new version and differs from others'.
    pub fn new<'p>(policies: impl IntoIterator<Item = (&'p Policy, usize)>, attached_to: AttachedTo) -> Rules {
        let mut rules = Vec::new();
        let mut is_open = false;
        let mut has_unknown = false;
        for (policy, owner) in policies {
            rules.extend(policy.statements.iter().map(|statement| Rule::new(statement, policy, owner, attached_to)));
            is_open |= policy.hidden > 0 || !policy.unseen.is_empty();
            has_unknown |= !policy.unseen.is_empty() || policy.has_unknown();
        }
        is_open |= rules.iter().any(|rule| rule.flaw == Some(Flaw::UnknownEffect));
        let mut by_prefix = (rules.len() > MAX_UNINDEXED).then(Box::<[wildcard::Index; 3]>::default);
        for (index, rule) in rules.iter().enumerate() {
            for (prefixes, side) in by_prefix.iter_mut().flat_map(|axes| axes.iter_mut()).zip(&rule.sides) {
                side.patterns.iter().for_each(|pattern| prefixes.add(&as_pattern(pattern), index));
            }
        }
        Rules { rules, by_prefix, is_open, has_unknown }
    }

    /// Whether some of it is not known until apply, or cannot be read at all.
    pub fn has_unknown(&self) -> bool {
        self.has_unknown
    }

    /// How many permissions the statements multiply out to.
    pub fn size(&self) -> usize {
        self.rules.iter().fold(0, |size, rule| size.saturating_add(rule.size()))
    }

    /// The permissions of the statements that `other` does not have word for word.
    pub fn permissions_beyond(&self, other: Option<&Rules>) -> Vec<Permission> {
        self.beyond(other).into_iter().flat_map(Rule::permissions).collect()
    }

    /// What is wrong with those statements.
    pub fn flaws_beyond(&self, other: Option<&Rules>) -> BTreeSet<Flaw> {
        if self.rules.iter().all(|rule| rule.flaw.is_none()) {
            return BTreeSet::new();
        }
        self.beyond(other).into_iter().filter_map(|rule| rule.flaw).collect()
    }

    fn beyond(&self, other: Option<&Rules>) -> Vec<&Rule> {
        let others = other.map_or(&[][..], |other| &other.rules);
        let is_shared = among(others);
        // Most statements keep their place, and hashing them all is slow.
        let own = self.rules.iter().enumerate().filter(|&(at, rule)| others.get(at) != Some(rule) && !is_shared(rule));
        own.map(|(_, rule)| rule).collect()
    }

    /// The principals that its statements name, as they are written.
    pub fn principals(&self) -> impl Iterator<Item = &Value> {
        self.rules.iter().flat_map(|rule| &rule.sides[PRINCIPAL].patterns).map(|principal| &principal.written)
    }

    /// The rules that may overlap the permission, and whether those are all of them.
    fn candidates(&self, permission: &Permission) -> (Vec<&Rule>, bool) {
        let applies = |rule: &&Rule| rule.applies != Proof::No;
        let Some(by_prefix) = &self.by_prefix else { return (self.rules.iter().filter(applies).collect(), true) };
        let found = |limit: usize| {
            let axes = by_prefix.iter().zip(&permission.ranges);
            axes.map(move |(prefixes, range)| {
                prefixes.near(&as_pattern(&range.pattern)).take(limit + 1).collect::<Vec<_>>()
            })
        };
        let short = |limit| found(limit).find(|indexes| indexes.len() <= limit);
        let all = short(MAX_UNINDEXED).or_else(|| short(MAX_CANDIDATES));
        let is_whole = all.is_some();
        let indexes = BTreeSet::from_iter(all.unwrap_or_else(|| found(MAX_CANDIDATES).flatten().collect()));
        (indexes.into_iter().filter_map(|index| self.rules.get(index)).filter(applies).collect(), is_whole)
    }
}

/// A permission, or a part of one, that is not covered.
#[derive(Clone, Debug)]
pub struct Uncovered {
    pub permission: Permission,
    /// False if a value that cannot be seen may cover it after all.
    pub certain: bool,
    /// The part of it that is covered, such as `on arn:aws:s3:::logs/*` or `when aws:SourceVpc StringEquals vpc-1`.
    pub rest: Option<String>,
}

/// What is left of a permission after taking away the statements with the same effect.
pub fn uncovered(permission: &Permission, policies: &[&Rules]) -> Vec<Uncovered> {
    let mut left = Vec::new();
    split(permission, policies, MAX_SPLITS, &mut left);
    left
}

/// Whether a `Deny` takes all of an allowed permission away.
pub fn is_denied(permission: &Permission, policies: &[&Rules]) -> bool {
    let mut rules = policies.iter().flat_map(|policy| policy.candidates(permission).0);
    !permission.denies && rules.any(|rule| rule.denies && rule.covers(permission, None) == Proof::Yes)
}

/// What the statements with the other effect have in common with a permission.
pub struct Opposed {
    /// Each keeps the permission's own effect.
    pub parts: Vec<Permission>,
    /// False if a statement that cannot be seen may have more.
    pub is_complete: bool,
}

pub fn opposed(permission: &Permission, policies: &[&Rules]) -> Opposed {
    let mut parts = BTreeSet::new();
    let mut is_complete = true;
    for policy in policies {
        let (rules, is_whole) = policy.candidates(permission);
        is_complete &= is_whole && !policy.is_open;
        for rule in rules.into_iter().filter(|rule| rule.denies != permission.denies) {
            let [actions, resources, principals] =
                std::array::from_fn(|axis| rule.sides[axis].within(&permission.ranges[axis]));
            let count = actions.len().saturating_mul(resources.len()).saturating_mul(principals.len());
            if count == 0 {
                continue;
            }
            let Some(conditions) = permission.conditions.and(&rule.conditions) else { continue };
            if count.saturating_add(parts.len()) > MAX_OPPOSED {
                return Opposed { parts: vec![permission.clone()], is_complete };
            }
            is_complete &= rule.partial.is_none() && rule.applies == Proof::Yes;
            for principal in &principals {
                for resource in &resources {
                    parts.extend(actions.iter().map(|action| Permission {
                        ranges: [action.clone(), resource.clone(), principal.clone()],
                        conditions: conditions.clone(),
                        ..permission.clone()
                    }));
                }
            }
        }
    }
    if parts.contains(permission) {
        return Opposed { parts: vec![permission.clone()], is_complete };
    }
    Opposed { parts: parts.into_iter().collect(), is_complete }
}

fn split(permission: &Permission, policies: &[&Rules], splits: usize, left: &mut Vec<Uncovered>) {
    let mut rules = Vec::new();
    let mut is_open = false;
    for policy in policies {
        let (found, is_whole) = policy.candidates(permission);
        rules.extend(found.into_iter().filter(|rule| rule.denies == permission.denies));
        is_open |= policy.is_open || !is_whole;
    }
    let covered = covered_together(permission, &rules);
    if covered == Proof::Yes {
        return;
    }
    if splits > 0
        && let Some(parts) = by_exceptions(permission, &rules).or_else(|| by_actions(permission, &rules))
    {
        for part in &parts {
            split(part, policies, splits - 1, left);
        }
        return;
    }
    left.push(Uncovered {
        permission: permission.clone(),
        certain: covered == Proof::No && !is_open && !permission.is_partial() && permission.applies == Proof::Yes,
        rest: rules.iter().find_map(|rule| covered_part(rule, permission)),
    });
}

/// Statements that differ in their conditions can cover a permission between them.
fn covered_together(permission: &Permission, rules: &[&Rule]) -> Proof {
    let mut certain = Vec::new();
    let mut possible = Vec::new();
    for rule in rules {
        match rule.covers_ranges(permission, None) {
            Proof::Yes if rule.conditions.is_empty() => return Proof::Yes,
            Proof::Yes => certain.push(rule.alternative_to(permission)),
            Proof::Maybe => possible.push(rule.alternative_to(permission)),
            Proof::No => {}
        }
    }
    let covered = permission.conditions.imply_one_of(&certain);
    if covered != Proof::No || possible.is_empty() {
        return covered;
    }
    possible.extend(certain);
    permission.conditions.imply_one_of(&possible).min(Proof::Maybe)
}

/// If a rule covers the permission but for its exceptions, only those can be left.
fn by_exceptions(permission: &Permission, rules: &[&Rule]) -> Option<Vec<Permission>> {
    let on_axis = |rule: &Rule, axis: usize, side: &Side, range: &Range| {
        let cuts: Vec<_> = side.except.iter().filter(|except| Side::cuts(except, range, false) != Proof::No).collect();
        let is_inside = |cut: &&Item| **cut != range.pattern && item_covers(&range.pattern, cut, false) == Proof::Yes;
        let applies = !cuts.is_empty()
            && range.except.len() <= MAX_PAIRED
            && cuts.iter().all(is_inside)
            && side.includes(range, false).min(rule.covers(permission, Some(axis))) == Proof::Yes;
        applies.then(|| cuts.into_iter().filter_map(|cut| permission.narrowed(axis, cut)).collect())
    };
    rules.iter().find_map(|rule| {
        let mut axes = rule.sides.iter().zip(&permission.ranges).enumerate();
        axes.find_map(|(axis, (side, range))| on_axis(rule, axis, side, range))
    })
}

/// A wildcard that is covered in part is spelled out from the action list: `*` into services, and those into actions.
fn by_actions(permission: &Permission, rules: &[&Rule]) -> Option<Vec<Permission>> {
    let range = permission.action();
    let pattern = range.pattern.meaning.as_str().filter(|pattern| wildcard::is_pattern(pattern))?;
    let takes_part = |rule: &&Rule| {
        rule.sides[ACTION].shared(range).next().is_some() && rule.covers(permission, Some(ACTION)) == Proof::Yes
    };
    let names: Vec<String> = match pattern {
        _ if !rules.iter().any(takes_part) => return None,
        // Azure writes `*` too, and its actions have slashes and no list.
        "*" if rules.iter().any(|rule| rule.sides[ACTION].shared(range).any(|item| as_pattern(item).contains('/'))) => {
            return None;
        }
        "*" => actions::services().map(|service| format!("{service}:*")).collect(),
        _ => actions::expand(pattern).map(|action| action.to_string()).collect(),
    };
    let narrowed = |name: &String| permission.narrowed(ACTION, &Item::caseless(&name.as_str().into()));
    (!names.is_empty()).then(|| names.iter().filter_map(narrowed).collect())
}

fn covered_part(rule: &Rule, permission: &Permission) -> Option<String> {
    let mut words = Vec::new();
    for ((side, range), word) in rule.sides.iter().zip(&permission.ranges).zip(["as", "on", "for"]) {
        if side.covers(range, rule.partial == permission.partial) != Proof::Yes {
            side.shared(range).next()?;
            let except =
                if side.except.is_empty() { String::new() } else { format!(" except {}", listed(side.except.iter())) };
            words.push(format!("{word} {}{except}", some_of(side.shared(range))));
        }
    }
    if rule.conditions != permission.conditions && !rule.conditions.is_empty() {
        words.push(format!("when {}", rule.conditions));
    }
    (!words.is_empty()).then(|| words.join(" "))
}

fn some_of<'a>(mut items: impl Iterator<Item = &'a Item>) -> String {
    let first = listed(items.by_ref().take(MAX_NAMED));
    if items.next().is_some() { first + " and more" } else { first }
}
