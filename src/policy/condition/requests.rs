//! Requests that tell the clauses on one key apart. They lie on and beside each value that a clause lists.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpAdd, IpNet, IpSub};

use super::clause::Clause;
use super::operator::{Comparison, ONE, Operand, Quantifier, Sample};
use crate::policy::permission::Proof;
use crate::policy::variables;

/// Requests are made from this many different values.
const MAX_OPERANDS: usize = 64;
/// Text that no policy lists.
const UNLISTED: &str = "\u{1}";

pub struct Request {
    /// Empty where the key is absent.
    pub values: Vec<Sample>,
    /// `Maybe` for a fraction between two whole numbers, since most keys are counts.
    pub can_be_made: Proof,
}

pub struct Requests {
    pub all: Vec<Request>,
    /// Whether the clauses treat any single value as they treat one of the samples.
    pub has_every_value: bool,
    /// The same for any request.
    pub has_every_request: bool,
}

impl Requests {
    pub fn new(clauses: &[&Clause]) -> Requests {
        let comparing: Vec<&Clause> =
            clauses.iter().copied().filter(|clause| !clause.compares(Comparison::Null)).collect();
        let mut requests = Requests { all: Vec::new(), has_every_value: true, has_every_request: false };
        if comparing.iter().any(|clause| clause.compares(Comparison::Bool)) {
            requests.add(Sample::Text("true".into()), Proof::Yes);
            requests.add(Sample::Text("false".into()), Proof::Yes);
        } else {
            requests.add_around_values(&comparing);
        }

        let takes_sets = comparing.iter().any(|it| it.operator.is_none_or(|it| it.quantifier != Quantifier::Single));
        if takes_sets {
            requests.add_pairs(&comparing);
        }
        if clauses.iter().all(|clause| clause.key_may_be_absent()) {
            requests.all.push(Request { values: Vec::new(), can_be_made: Proof::Yes });
        }
        requests.has_every_request = requests.has_every_value && !takes_sets;
        requests
    }

    pub fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.all.iter().filter_map(|request| request.values.last())
    }

    fn add(&mut self, sample: Sample, can_be_made: Proof) {
        self.all.push(Request { values: vec![sample], can_be_made });
    }

    fn add_around_values(&mut self, clauses: &[&Clause]) {
        let operands = telling_operands(clauses);
        self.has_every_value = operands.len() <= MAX_OPERANDS;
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
                self.has_every_value &= !variables::has_variable(text);
                self.add(Sample::Text(text.clone()), Proof::Yes);
            }
            Operand::AnyCase(text) => {
                self.has_every_value = false;
                self.add(Sample::Text(text.clone()), Proof::Yes);
                self.add(Sample::Text(text.to_uppercase()), Proof::Yes);
            }
            Operand::Pattern(pattern) | Operand::ArnPattern(pattern) => {
                self.has_every_value = false;
                for filling in ["", UNLISTED] {
                    self.add(Sample::Text(pattern.replace('*', filling).replace('?', UNLISTED)), Proof::Yes);
                }
            }
            Operand::Bound(_, bound) => {
                for number in [bound - ONE, *bound, bound + ONE] {
                    self.add(Sample::Number(number), if number < 0 { Proof::Maybe } else { Proof::Yes });
                }
                self.add(Sample::Number(bound - 1), Proof::Maybe);
                self.add(Sample::Number(bound + 1), Proof::Maybe);
            }
            Operand::Network(network) => {
                for address in edges(network) {
                    self.add(Sample::Address(address), Proof::Yes);
                }
            }
            Operand::Unreadable(_) => self.has_every_value = false,
        }
    }

    /// A value that the first clause accepts, together with each other value.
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

/// Values that some clause lacks come first, since a long list differs from its old version in few places.
fn telling_operands<'c>(clauses: &[&'c Clause]) -> Vec<&'c Operand> {
    let mut seen = BTreeSet::new();
    let mut telling = Vec::new();
    let mut shared = Vec::new();
    for clause in clauses {
        for (value, operand) in clause.values.iter().zip(&clause.operands) {
            if telling.len() > MAX_OPERANDS {
                return telling;
            }
            if !clauses.iter().all(|other| other.values.contains(value)) {
                if seen.insert(operand) {
                    telling.push(operand);
                }
            } else if shared.len() <= MAX_OPERANDS && seen.insert(operand) {
                shared.push(operand);
            }
        }
    }
    telling.extend(shared);
    telling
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
