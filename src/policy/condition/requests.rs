//! Makes up requests on which the clauses about one key may disagree.
//!
//! Their values lie on and beside each value that a clause lists. For `NumericLessThan 5` they include 4, 5 and 6.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpAdd, IpNet, IpSub};

use super::clause::Clause;
use super::operand::{ONE, Operand, Sample};
use super::operator::{Comparison, Quantifier};
use crate::policy::proof::Proof;
use crate::policy::variables;

/// Requests are made from this many different values, since each request is then tried on every value.
const MAX_OPERANDS: usize = 64;
/// Text that no policy lists.
const UNLISTED: &str = "\u{1}";

/// What a request holds for one condition key.
pub struct Request {
    /// Empty where the key is absent.
    pub values: Vec<Sample>,
    /// `Maybe` for a fraction or a negative number, since most numeric keys are counts.
    pub can_be_made: Proof,
}

impl Request {
    /// Whether it can be made, and all the clauses hold for it.
    pub fn meets(&self, clauses: &[Clause]) -> Proof {
        Proof::all(clauses.iter().map(|clause| clause.holds(&self.values))).min(self.can_be_made)
    }
}

pub struct Requests {
    pub all: Vec<Request>,
    /// Whether the clauses treat every single value as they treat one of the samples. Then what holds for all the
    /// samples is proved. That is not so for patterns, or for more values than were sampled.
    pub represent_every_value: bool,
    /// The same for whole requests, in which the key may have several values.
    pub represent_every_request: bool,
}

impl Requests {
    pub fn new(clauses: &[&Clause]) -> Requests {
        // `Null` asks only whether the key is there, so it needs no values.
        let comparing: Vec<&Clause> =
            clauses.iter().copied().filter(|clause| !clause.compares(Comparison::Null)).collect();
        let mut requests = Requests { all: Vec::new(), represent_every_value: true, represent_every_request: false };
        if comparing.iter().any(|clause| clause.compares(Comparison::Bool)) {
            requests.add(Sample::Text("true".into()), Proof::Yes);
            requests.add(Sample::Text("false".into()), Proof::Yes);
        } else {
            requests.add_around_values(&comparing);
        }

        let is_multivalued = comparing.iter().any(|clause| may_take_several_values(clause));
        if is_multivalued {
            requests.add_pairs(&comparing);
        }
        if clauses.iter().all(|clause| clause.key_may_be_absent()) {
            requests.all.push(Request { values: Vec::new(), can_be_made: Proof::Yes });
        }
        requests.represent_every_request = requests.represent_every_value && !is_multivalued;
        requests
    }

    /// The single values that the requests are made of.
    pub fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.all.iter().filter_map(|request| request.values.last())
    }

    /// Drops the requests that fail the clauses. One that may fail them is no longer certain to be possible.
    pub fn keep_those_that_meet(&mut self, clauses: &[Clause]) {
        for request in &mut self.all {
            request.can_be_made = request.meets(clauses);
        }
        self.all.retain(|request| request.can_be_made != Proof::No);
    }

    fn add(&mut self, sample: Sample, can_be_made: Proof) {
        self.all.push(Request { values: vec![sample], can_be_made });
    }

    /// Adds values around each listed one, and then values far from all of them.
    fn add_around_values(&mut self, clauses: &[&Clause]) {
        let operands = operands_to_sample(clauses);
        self.represent_every_value = operands.len() <= MAX_OPERANDS;
        for operand in operands.iter().take(MAX_OPERANDS) {
            self.add_around(operand);
        }
        if clauses.iter().any(|clause| clause.compares(Comparison::IpAddress)) {
            self.add(Sample::Address(Ipv4Addr::UNSPECIFIED.into()), Proof::Yes);
            self.add(Sample::Address(Ipv6Addr::UNSPECIFIED.into()), Proof::Yes);
        } else if !operands.iter().any(|operand| matches!(operand, Operand::Bound(..))) {
            self.add(Sample::Text(UNLISTED.into()), Proof::Yes);
        }
    }

    fn add_around(&mut self, operand: &Operand) {
        match operand {
            Operand::Exact(text) => {
                self.represent_every_value &= !variables::has_variable(text);
                self.add(Sample::Text(text.clone()), Proof::Yes);
            }
            Operand::AnyCase(text) => {
                self.represent_every_value = false;
                self.add(Sample::Text(text.clone()), Proof::Yes);
                self.add(Sample::Text(text.to_uppercase()), Proof::Yes);
            }
            Operand::Pattern(pattern) | Operand::ArnPattern(pattern) => {
                self.represent_every_value = false;
                for filling in ["", UNLISTED] {
                    self.add(Sample::Text(pattern.replace('*', filling).replace('?', UNLISTED)), Proof::Yes);
                }
            }
            Operand::Bound(_, bound) => {
                for number in [bound - ONE, *bound, bound + ONE] {
                    self.add(Sample::Number(number), if number < 0 { Proof::Maybe } else { Proof::Yes });
                }
                // These are the nearest fractions on either side.
                self.add(Sample::Number(bound - 1), Proof::Maybe);
                self.add(Sample::Number(bound + 1), Proof::Maybe);
            }
            Operand::Network(network) => {
                for address in edges(network) {
                    self.add(Sample::Address(address), Proof::Yes);
                }
            }
            Operand::Unreadable(_) => self.represent_every_value = false,
        }
    }

    /// Adds requests with two values: one that the first clause accepts, together with each sample.
    fn add_pairs(&mut self, clauses: &[&Clause]) {
        let Some(first) = clauses.first() else { return };
        let accepted = self.samples().find(|sample| first.holds(std::slice::from_ref(sample)) == Proof::Yes);
        let Some(accepted) = accepted.cloned() else { return };
        let mut pairs = Vec::new();
        for request in &self.all {
            let values = [accepted.clone()].into_iter().chain(request.values.iter().cloned()).collect();
            pairs.push(Request { values, can_be_made: request.can_be_made });
        }
        self.all.extend(pairs);
    }
}

fn may_take_several_values(clause: &Clause) -> bool {
    clause.operator.is_none_or(|operator| operator.quantifier != Quantifier::Single)
}

/// The distinct operands of the clauses. It stops early once there are more than will be sampled.
///
/// Those that some clause lacks come first, since a long list differs from its old version in few places.
fn operands_to_sample<'c>(clauses: &[&'c Clause]) -> Vec<&'c Operand> {
    let mut seen = BTreeSet::new();
    let mut differing = Vec::new();
    let mut shared = Vec::new();
    for (value, operand) in clauses.iter().flat_map(|clause| clause.values.iter().zip(&clause.operands)) {
        if differing.len() > MAX_OPERANDS {
            return differing;
        }
        let is_in_every_clause = clauses.iter().all(|clause| clause.values.contains(value));
        let list = if is_in_every_clause { &mut shared } else { &mut differing };
        if list.len() <= MAX_OPERANDS && seen.insert(operand) {
            list.push(operand);
        }
    }
    differing.extend(shared);
    differing
}

/// The first and the last address of a network, and their neighbours outside it.
fn edges(network: &IpNet) -> [IpAddr; 4] {
    match network {
        IpNet::V4(net) => {
            [net.network().saturating_sub(1), net.network(), net.broadcast(), net.broadcast().saturating_add(1)]
                .map(IpAddr::V4)
        }
        IpNet::V6(net) => {
            [net.network().saturating_sub(1), net.network(), net.broadcast(), net.broadcast().saturating_add(1)]
                .map(IpAddr::V6)
        }
    }
}
