//! Whether the conditions of some statements hold whenever those of another do.
//!
//! "Yes" is proved from the operators and their values. "No" is proved by a request that meets the one and fails the
//! others. With neither proof the answer is "maybe".

mod clause;
mod operator;
mod requests;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use clause::{Clause, on_key};
use requests::{Request, Requests};

use super::items::Items;
use super::normal::{Element, Item};
use super::permission::Proof;

/// A list of values is tried one by one against several statements up to this many pairs.
const MAX_VALUE_SPLITS: usize = 4096;

/// All of its clauses must hold. They are sorted by key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Conditions(Arc<[Clause]>);

/// The conditions of a statement that covers a permission in all else.
#[derive(Clone, Copy)]
pub(super) struct Alternative<'c> {
    pub conditions: &'c Conditions,
    /// Whether it is the permission's own statement, in which a text plan hides the same values on both sides.
    pub hidden_is_same: bool,
}

impl Conditions {
    pub(super) fn new<'e>(elements: impl Iterator<Item = (&'e Element, Items)>) -> Conditions {
        Conditions::of(elements.map(|(element, values)| Clause::new(element, values)).collect())
    }

    fn of(mut clauses: Vec<Clause>) -> Conditions {
        if clauses.is_empty() {
            return Conditions::default();
        }
        clauses.sort_by(|a, b| a.key().cmp(&b.key()).then_with(|| a.cmp(b)));
        clauses.dedup();
        Conditions(clauses.into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn never_hold(&self) -> bool {
        self.0.iter().any(Clause::never_holds)
    }

    /// The conditions under which both hold, or `None` where they contradict each other.
    pub(super) fn and(&self, other: &Conditions) -> Option<Conditions> {
        let added = other.0.iter().filter(|clause| !clause.follows_from(&self.0, false));
        let both = Conditions::of(self.0.iter().chain(added).cloned().collect());
        for on_one_key in both.0.chunk_by(|a, b| a.key() == b.key()).filter(|clauses| clauses.len() > 1) {
            let requests = Requests::new(&Vec::from_iter(on_one_key));
            if requests.has_every_request && requests.all.iter().all(|request| meets(on_one_key, request) == Proof::No)
            {
                return None;
            }
        }
        Some(both)
    }

    /// Whether one of the alternatives holds whenever these do.
    pub(super) fn imply_one_of(&self, alternatives: &[Alternative]) -> Proof {
        if alternatives.is_empty() {
            return Proof::No;
        }
        if self.imply_a_single_one(alternatives) || self.imply_one_for_each_value(alternatives) {
            return Proof::Yes;
        }
        let mut search = Counterexample::new(self, alternatives);
        if search.is_ruled_out() {
            Proof::Yes
        } else if search.is_found() {
            Proof::No
        } else {
            Proof::Maybe
        }
    }

    fn imply_a_single_one(&self, alternatives: &[Alternative]) -> bool {
        alternatives.iter().any(|alternative| alternative.unproved(self).next().is_none())
    }

    /// A list of values may have been dealt out to several statements.
    fn imply_one_for_each_value(&self, alternatives: &[Alternative]) -> bool {
        if alternatives.len() < 2 {
            return false;
        }
        let mut budget = MAX_VALUE_SPLITS;
        for clause in self.0.iter() {
            let Some(mut values) = clause.by_value() else { continue };
            let Some(left) = budget.checked_sub(clause.values.len().saturating_mul(alternatives.len())) else {
                continue;
            };
            budget = left;
            let others = || self.0.iter().filter(|other| *other != clause).cloned();
            if values.all(|value| Conditions::of(others().chain([value]).collect()).imply_a_single_one(alternatives)) {
                return true;
            }
        }
        false
    }

    fn has_key(&self, key: Option<&Item>) -> bool {
        on_key(&self.0, key).next().is_some()
    }
}

impl<'c> Alternative<'c> {
    fn unproved(self, given: &Conditions) -> impl Iterator<Item = &'c Clause> {
        self.conditions.0.iter().filter(move |clause| !clause.follows_from(&given.0, self.hidden_is_same))
    }
}

fn meets<'c>(clauses: impl IntoIterator<Item = &'c Clause>, request: &Request) -> Proof {
    Proof::all(clauses.into_iter().map(|clause| clause.holds(&request.values))).min(request.can_be_made)
}

/// The search for a request that meets the given conditions and none of the alternatives.
struct Counterexample<'c> {
    given: &'c Conditions,
    /// Each alternative, with its clauses that do not follow from the given ones.
    alternatives: Vec<(&'c Conditions, Vec<&'c Clause>)>,
    /// For each key of those clauses, the requests that may meet the given conditions.
    requests: BTreeMap<Option<&'c Item>, Requests>,
}

impl<'c> Counterexample<'c> {
    fn new(given: &'c Conditions, alternatives: &[Alternative<'c>]) -> Counterexample<'c> {
        let alternatives: Vec<(_, Vec<_>)> =
            alternatives.iter().map(|one| (one.conditions, one.unproved(given).collect())).collect();
        let mut by_key: BTreeMap<_, Vec<&Clause>> = BTreeMap::new();
        for clause in alternatives.iter().flat_map(|(_, unproved)| unproved) {
            by_key.entry(clause.key()).or_insert_with(|| on_key(&given.0, clause.key()).collect()).push(clause);
        }
        let mut requests = BTreeMap::new();
        for (key, clauses) in by_key {
            let mut on_this_key = Requests::new(&clauses);
            for request in &mut on_this_key.all {
                request.can_be_made = meets(on_key(&given.0, key), request);
            }
            on_this_key.all.retain(|request| request.can_be_made != Proof::No);
            requests.insert(key, on_this_key);
        }
        Counterexample { given, alternatives, requests }
    }

    /// Whether the alternatives that hang on one key leave none of its values out, as `true` and `false` do.
    fn is_ruled_out(&self) -> bool {
        let mut by_key: BTreeMap<_, Vec<&[&Clause]>> = BTreeMap::new();
        for (_, unproved) in &self.alternatives {
            if let (Some(first), Some(last)) = (unproved.first(), unproved.last())
                && first.key() == last.key()
            {
                by_key.entry(first.key()).or_default().push(unproved);
            }
        }
        by_key.iter().any(|(key, alternatives)| {
            let Some(requests) = self.requests.get(key).filter(|requests| requests.has_every_request) else {
                return false;
            };
            requests.all.iter().all(|request| {
                alternatives.iter().any(|clauses| clauses.iter().all(|it| it.holds(&request.values) == Proof::Yes))
            })
        })
    }

    /// Narrows the requests down, one alternative at a time, to those that fail one of its clauses.
    fn is_found(&mut self) -> bool {
        if self.given.has_key(None) {
            return false;
        }
        'alternatives: for (conditions, unproved) in &self.alternatives {
            // One key may stand for another, as a VPC endpoint does for its VPC.
            let drops_a_key = self.given.0.iter().any(|clause| !conditions.has_key(clause.key()));
            for clause in unproved {
                if drops_a_key && !self.given.has_key(clause.key()) {
                    continue;
                }
                let Some(requests) = self.requests.get_mut(&clause.key()) else { continue };
                let fails =
                    |request: &Request| request.can_be_made == Proof::Yes && clause.holds(&request.values) == Proof::No;
                if requests.all.iter().any(fails) {
                    requests.all.retain(fails);
                    continue 'alternatives;
                }
            }
            return false;
        }
        true
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Clause::to_string).collect::<Vec<_>>().join(" and "))
    }
}
