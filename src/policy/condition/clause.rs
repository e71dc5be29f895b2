//! One operator with one key and its values.

use std::fmt;

use super::operator::{Comparison, Operand, Operator, Quantifier, Sample};
use super::requests::Requests;
use crate::catalog::iam;
use crate::policy::items::Items;
use crate::policy::normal::{Element, Item};
use crate::policy::permission::{MAX_PAIRED, Proof, item_covers, listed, shown};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Clause {
    element: Element,
    pub values: Items,
    /// `None` where it cannot be seen, or IAM does not define it.
    pub operator: Option<Operator>,
    /// One for each value.
    pub operands: Vec<Operand>,
}

impl Clause {
    pub fn new(element: &Element, values: Items) -> Clause {
        let operator = match element {
            Element::Condition { test, .. } => Operator::parse(test),
            _ => None,
        };
        let comparison = operator.map_or(Comparison::Equals, |operator| operator.comparison);
        let operands = values.iter().map(|value| Operand::new(comparison, value)).collect();
        Clause { element: element.clone(), values, operator, operands }
    }

    /// `None` where the keys cannot be seen.
    pub fn key(&self) -> Option<&Item> {
        match &self.element {
            Element::Condition { key, .. } => Some(key),
            _ => None,
        }
    }

    pub fn key_may_be_absent(&self) -> bool {
        !self.key().and_then(|key| key.meaning.as_str()).is_some_and(iam::is_in_every_request)
    }

    pub fn compares(&self, comparison: Comparison) -> bool {
        self.operator.is_some_and(|operator| operator.comparison == comparison)
    }

    /// Whether it holds for a request with these values of its key. There are none where the key is absent.
    pub fn holds(&self, request: &[Sample]) -> Proof {
        let Some(operator) = self.operator else { return Proof::Maybe };
        if operator.comparison == Comparison::Null {
            return self.matches(&Sample::Text(request.is_empty().to_string()));
        }
        match (operator.quantifier, request) {
            (Quantifier::Single, []) => Proof::of(operator.if_exists || operator.is_negated),
            (Quantifier::Single, [only]) => self.matches(only),
            (Quantifier::Single, _) => Proof::Maybe,
            (Quantifier::ForAnyValue, []) if operator.if_exists => Proof::Maybe,
            (Quantifier::ForAnyValue, _) => Proof::any(request.iter().map(|sample| self.matches(sample))),
            (Quantifier::ForAllValues, _) => Proof::all(request.iter().map(|sample| self.matches(sample))),
        }
    }

    fn matches(&self, sample: &Sample) -> Proof {
        let is_negated = self.operator.is_some_and(|operator| operator.is_negated);
        // AWS does not say what the negation of an empty list matches.
        if is_negated && self.operands.is_empty() {
            return Proof::Maybe;
        }
        let found = Proof::any(self.operands.iter().map(|operand| operand.matches(sample)));
        if is_negated { !found } else { found }
    }

    /// Whether it asks for one of no values.
    pub fn never_holds(&self) -> bool {
        self.values.is_empty() && self.holds(&[]) == Proof::No && self.when_present() == Proof::No
    }

    /// Whether it holds for any value that the key may have, or for none.
    fn when_present(&self) -> Proof {
        match self.operator {
            Some(operator) if operator.comparison == Comparison::Null => self.holds(&[Sample::Number(0)]),
            Some(operator) if operator.is_negated => Proof::Maybe,
            Some(_) if self.operands.is_empty() => Proof::No,
            Some(_) if self.operands.contains(&Operand::Pattern("*".into())) => Proof::Yes,
            _ => Proof::Maybe,
        }
    }

    /// Whether it is certain to hold whenever all the given clauses do.
    pub fn follows_from(&self, given: &[Clause], hidden_is_same: bool) -> bool {
        let given: Vec<&Clause> = on_key(given, self.key()).collect();
        let is_seen = |value: &Item| item_covers(value, value, hidden_is_same) == Proof::Yes;
        if given.contains(&self) && self.values.iter().all(is_seen) {
            return true;
        }
        let may_be_absent = self.key_may_be_absent() && given.iter().all(|clause| clause.holds(&[]) != Proof::No);
        if self.operator.is_none() || (may_be_absent && self.holds(&[]) != Proof::Yes) {
            return false;
        }
        self.when_present() == Proof::Yes
            || given.iter().any(|clause| clause.when_present() == Proof::No || self.takes_in(clause, hidden_is_same))
    }

    /// Whether it holds whenever the other does, for a request that has the key.
    fn takes_in(&self, other: &Clause, hidden_is_same: bool) -> bool {
        let (Some(wide), Some(narrow)) = (self.operator, other.operator) else { return false };
        let quantifiers_agree = match (narrow.quantifier, wide.quantifier) {
            (Quantifier::ForAnyValue, Quantifier::ForAllValues) => false,
            (Quantifier::Single, Quantifier::ForAllValues) => narrow.is_negated,
            (narrow, Quantifier::Single) => narrow == Quantifier::Single,
            _ => true,
        };
        let compares_values = wide.comparison != Comparison::Null && narrow.comparison != Comparison::Null;
        if !quantifiers_agree || !compares_values || self.values.is_empty() || other.values.is_empty() {
            return false;
        }
        let is_proved_by_lists = match (narrow.is_negated, wide.is_negated) {
            (false, false) => self.lists_all_of(other, hidden_is_same),
            (true, true) => other.lists_all_of(self, hidden_is_same),
            (false, true) => self.lists_none_of(other),
            (true, false) => false,
        };
        if is_proved_by_lists {
            return true;
        }
        let requests = Requests::new(&[other, self]);
        let agrees = |sample: &Sample| other.matches(sample) == Proof::No || self.matches(sample) == Proof::Yes;
        requests.has_every_value && requests.samples().all(agrees)
    }

    fn lists_all_of(&self, other: &Clause, hidden_is_same: bool) -> bool {
        let compares_alike = other.operator.is_some_and(|operator| self.compares(operator.comparison));
        let is_short = self.values.len().min(other.values.len()) <= MAX_PAIRED;
        other.values.iter().zip(&other.operands).all(|(value, operand)| {
            if compares_alike && self.values.contains(value) {
                return item_covers(value, value, hidden_is_same) == Proof::Yes;
            }
            is_short && self.operands.iter().any(|own| own.covers(operand))
        })
    }

    fn lists_none_of(&self, other: &Clause) -> bool {
        self.values.len().saturating_mul(other.values.len()) <= MAX_PAIRED
            && self.operands.iter().all(|own| other.operands.iter().all(|operand| own.excludes(operand)))
    }

    /// One clause for each value, where the clause holds exactly if one of those does.
    pub fn by_value(&self) -> Option<impl Iterator<Item = Clause>> {
        let operator = self.operator?;
        if operator.is_negated || operator.quantifier == Quantifier::ForAllValues || self.values.len() < 2 {
            return None;
        }
        Some(self.values.iter().map(|value| Clause::new(&self.element, Items::from_iter([value.clone()]))))
    }
}

/// The clauses are sorted by their keys.
pub fn on_key<'c>(clauses: &'c [Clause], key: Option<&Item>) -> std::slice::Iter<'c, Clause> {
    let start = clauses.partition_point(|clause| clause.key() < key);
    let end = clauses.partition_point(|clause| clause.key() <= key);
    clauses.get(start..end).unwrap_or_default().iter()
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Element::Condition { test, key } = &self.element {
            write!(f, "{} {test} ", shown(key))?;
        }
        if self.values.is_empty() { f.write_str("[]") } else { f.write_str(&listed(self.values.iter())) }
    }
}
