//! One operator with one key and its values, such as `"StringEquals": {"aws:SourceVpc": ["vpc-1", "vpc-2"]}`, and
//! whether it holds for a request.

use std::fmt;

use super::operand::{Operand, Sample};
use super::operator::{Comparison, Operator, Quantifier};
use crate::catalog::iam;
use crate::policy::item::{Item, Items};
use crate::policy::matching::{describe, describe_all};
use crate::policy::proof::Proof;
use crate::policy::statement::Element;

/// A condition key such as `aws:SourceVpc`. It is `None` where the plan does not show it.
pub type Key<'c> = Option<&'c Item>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Clause {
    element: Element,
    pub values: Items,
    /// `None` where it cannot be seen, or IAM does not define it.
    pub operator: Option<Operator>,
    /// Each of the values, as the operator reads it.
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

    pub fn key(&self) -> Key<'_> {
        match &self.element {
            Element::Condition { key, .. } => Some(key),
            _ => None,
        }
    }

    /// False for the few keys that every request has, such as `aws:SecureTransport`.
    pub fn key_may_be_absent(&self) -> bool {
        !self.key().and_then(|key| key.meaning.as_str()).is_some_and(iam::is_in_every_request)
    }

    pub fn compares(&self, comparison: Comparison) -> bool {
        self.operator.is_some_and(|operator| operator.comparison == comparison)
    }

    /// Whether it holds for a request with these values of its key. There are none where the key is absent.
    pub fn holds(&self, request: &[Sample]) -> Proof {
        let Some(operator) = self.operator else { return Proof::Maybe };
        // The value of `Null` says whether the key must be absent.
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

    pub fn holds_without_key(&self) -> Proof {
        self.holds(&[])
    }

    /// For a request that has the key: `Yes` if the clause holds whatever its value, and `No` if it holds for none.
    pub fn holds_for_any_value(&self) -> Proof {
        let Some(operator) = self.operator else { return Proof::Maybe };
        if operator.comparison == Comparison::Null {
            self.holds(&[Sample::Number(0)])
        } else if operator.is_negated {
            Proof::Maybe
        } else if self.operands.is_empty() {
            Proof::No
        } else if self.operands.contains(&Operand::Pattern("*".into())) {
            Proof::Yes
        } else {
            Proof::Maybe
        }
    }

    /// Whether it accepts one value of a request.
    pub fn matches(&self, sample: &Sample) -> Proof {
        let is_negated = self.operator.is_some_and(|operator| operator.is_negated);
        // AWS does not say what the negation of an empty list matches.
        if is_negated && self.operands.is_empty() {
            return Proof::Maybe;
        }
        let is_listed = Proof::any(self.operands.iter().map(|operand| operand.matches(sample)));
        if is_negated { !is_listed } else { is_listed }
    }

    /// Whether it requires the key to have one of the values of an empty list.
    pub fn never_holds(&self) -> bool {
        self.values.is_empty() && self.holds_without_key() == Proof::No && self.holds_for_any_value() == Proof::No
    }

    /// One clause for each of several values, where this clause holds exactly if one of those does.
    pub fn split_by_value(&self) -> Option<impl Iterator<Item = Clause>> {
        let operator = self.operator?;
        if operator.is_negated || operator.quantifier == Quantifier::ForAllValues || self.values.len() < 2 {
            return None;
        }
        Some(self.values.iter().map(|value| Clause::new(&self.element, Items::from_iter([value.clone()]))))
    }
}

/// The clauses about one key, out of a list that is sorted by key.
pub fn with_key<'c>(clauses: &'c [Clause], key: Key<'_>) -> &'c [Clause] {
    let start = clauses.partition_point(|clause| clause.key() < key);
    let end = clauses.partition_point(|clause| clause.key() <= key);
    clauses.get(start..end).unwrap_or_default()
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Element::Condition { test, key } = &self.element {
            write!(f, "{} {test} ", describe(key))?;
        }
        if self.values.is_empty() { f.write_str("[]") } else { f.write_str(&describe_all(self.values.iter())) }
    }
}
