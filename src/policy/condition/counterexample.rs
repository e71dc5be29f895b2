//! Searches for a request that meets the given conditions and none of the alternatives. Such a request proves that
//! access is lost, as one from `vpc-2` does when `["vpc-1", "vpc-2"]` becomes `["vpc-1"]`.

use std::collections::BTreeMap;

use super::clause::{Clause, Key, with_key};
use super::requests::{Request, Requests};
use super::{Alternative, Conditions};
use crate::policy::proof::Proof;

pub struct Search<'c> {
    given: &'c Conditions,
    alternatives: Vec<UnprovedAlternative<'c>>,
    /// For each key of an unproved clause, the requests that may meet the given conditions.
    requests_by_key: BTreeMap<Key<'c>, Requests>,
}

struct UnprovedAlternative<'c> {
    conditions: &'c Conditions,
    /// Those that do not follow from the given conditions, sorted by key. Only these can fail.
    unproved_clauses: Vec<&'c Clause>,
}

impl<'c> Search<'c> {
    pub fn new(given: &'c Conditions, alternatives: &[Alternative<'c>]) -> Search<'c> {
        let mut search = Search { given, alternatives: Vec::new(), requests_by_key: BTreeMap::new() };
        let mut clauses_by_key: BTreeMap<Key<'c>, Vec<&Clause>> = BTreeMap::new();
        for alternative in alternatives {
            let unproved_clauses: Vec<&Clause> = alternative.unproved_clauses(given).collect();
            for &clause in &unproved_clauses {
                let given_clauses = with_key(&given.0, clause.key());
                clauses_by_key.entry(clause.key()).or_insert_with(|| Vec::from_iter(given_clauses)).push(clause);
            }
            search.alternatives.push(UnprovedAlternative { conditions: alternative.conditions, unproved_clauses });
        }
        for (key, clauses) in clauses_by_key {
            let mut requests = Requests::new(&clauses);
            requests.keep_those_that_meet(with_key(&given.0, key));
            search.requests_by_key.insert(key, requests);
        }
        search
    }

    /// Whether the alternatives that depend on one key alone leave none of its values out, as `StringEquals a` and
    /// `StringNotEquals a` do.
    pub fn rules_out_counterexample(&self) -> bool {
        let mut alternatives_by_key: BTreeMap<Key<'c>, Vec<&UnprovedAlternative>> = BTreeMap::new();
        for alternative in &self.alternatives {
            if let Some(key) = alternative.only_key() {
                alternatives_by_key.entry(key).or_default().push(alternative);
            }
        }
        alternatives_by_key.into_iter().any(|(key, alternatives)| self.accept_every_request(key, &alternatives))
    }

    fn accept_every_request(&self, key: Key<'c>, alternatives: &[&UnprovedAlternative]) -> bool {
        let Some(requests) = self.requests_by_key.get(&key) else { return false };
        requests.represent_every_request
            && requests.all.iter().all(|request| alternatives.iter().any(|alternative| alternative.accepts(request)))
    }

    /// Narrows the requests down, one alternative at a time, to those that fail one of its clauses.
    pub fn finds_counterexample(mut self) -> bool {
        // No request is certain to meet a condition whose key cannot be seen.
        if has_key(self.given, None) {
            return false;
        }
        let alternatives = std::mem::take(&mut self.alternatives);
        alternatives.iter().all(|alternative| self.narrow_to_requests_that_fail(alternative))
    }

    /// Returns false, and narrows nothing, if no request that is left is certain to fail the alternative.
    fn narrow_to_requests_that_fail(&mut self, alternative: &UnprovedAlternative<'c>) -> bool {
        // A new key may stand for one that was dropped, as a VPC does for its endpoint. Then it proves nothing.
        let drops_a_key = self.given.0.iter().any(|clause| !has_key(alternative.conditions, clause.key()));
        for clause in &alternative.unproved_clauses {
            if drops_a_key && !has_key(self.given, clause.key()) {
                continue;
            }
            let Some(requests) = self.requests_by_key.get_mut(&clause.key()) else { continue };
            if requests.all.iter().any(|request| surely_fails(request, clause)) {
                requests.all.retain(|request| surely_fails(request, clause));
                return true;
            }
        }
        false
    }
}

impl<'c> UnprovedAlternative<'c> {
    /// The key of its unproved clauses, if they all have the same.
    fn only_key(&self) -> Option<Key<'c>> {
        let key = self.unproved_clauses.first()?.key();
        if self.unproved_clauses.last()?.key() == key { Some(key) } else { None }
    }

    fn accepts(&self, request: &Request) -> bool {
        self.unproved_clauses.iter().all(|clause| clause.holds(&request.values) == Proof::Yes)
    }
}

fn surely_fails(request: &Request, clause: &Clause) -> bool {
    request.can_be_made == Proof::Yes && clause.holds(&request.values) == Proof::No
}

fn has_key(conditions: &Conditions, key: Key<'_>) -> bool {
    !with_key(&conditions.0, key).is_empty()
}
