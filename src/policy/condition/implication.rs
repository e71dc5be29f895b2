//! Proves that one clause holds whenever others do, as `StringLike "a*"` does whenever `StringEquals "ab"` holds.
//! Every `false` here means only that no proof was found.

use super::clause::{Clause, with_key};
use super::operator::{Comparison, Operator, Quantifier};
use super::requests::Requests;
use crate::policy::matching::{HiddenValues, MAX_PAIRWISE, is_identified};
use crate::policy::proof::Proof;

/// Whether the clause is certain to hold whenever all the given ones do, which are sorted by key.
pub fn follows_from(clause: &Clause, given: &[Clause], hidden: HiddenValues) -> bool {
    let given = with_key(given, clause.key());
    if given.contains(clause) && clause.values.iter().all(|value| is_identified(value, hidden)) {
        return true;
    }
    if clause.operator.is_none() {
        return false;
    }
    let key_may_be_absent =
        clause.key_may_be_absent() && given.iter().all(|premise| premise.holds_without_key() != Proof::No);
    if key_may_be_absent && clause.holds_without_key() != Proof::Yes {
        return false;
    }
    // What remains are the requests that have the key.
    clause.holds_for_any_value() == Proof::Yes
        || given.iter().any(|premise| premise.holds_for_any_value() == Proof::No || implies(premise, clause, hidden))
}

/// Whether `wide` holds whenever `narrow` does, for a request that has their key.
fn implies(narrow: &Clause, wide: &Clause, hidden: HiddenValues) -> bool {
    let (Some(narrow_operator), Some(wide_operator)) = (narrow.operator, wide.operator) else { return false };
    let both_compare_values = !narrow.compares(Comparison::Null) && !wide.compares(Comparison::Null);
    let both_list_values = !narrow.values.is_empty() && !wide.values.is_empty();
    if !both_compare_values || !both_list_values || !quantifiers_allow_proof(narrow_operator, wide_operator) {
        return false;
    }
    let is_proved_by_lists = match (narrow_operator.is_negated, wide_operator.is_negated) {
        (false, false) => lists_all_of(wide, narrow, hidden),
        (true, true) => lists_all_of(narrow, wide, hidden),
        (false, true) => lists_none_of(wide, narrow),
        (true, false) => false,
    };
    is_proved_by_lists || is_proved_by_samples(narrow, wide)
}

/// Whether a proof about each single value carries over to a request in which the key has several.
fn quantifiers_allow_proof(narrow: Operator, wide: Operator) -> bool {
    match (narrow.quantifier, wide.quantifier) {
        (Quantifier::ForAnyValue, Quantifier::ForAllValues) => false,
        (Quantifier::Single, Quantifier::ForAllValues) => narrow.is_negated,
        (Quantifier::ForAnyValue | Quantifier::ForAllValues, Quantifier::Single) => false,
        _ => true,
    }
}

/// Whether the values of `longer` match all that those of `shorter` match, leaving negation aside.
fn lists_all_of(longer: &Clause, shorter: &Clause, hidden: HiddenValues) -> bool {
    let compare_alike = shorter.operator.is_some_and(|operator| longer.compares(operator.comparison));
    let can_try_every_pair = longer.values.len().min(shorter.values.len()) <= MAX_PAIRWISE;
    shorter.values.iter().zip(&shorter.operands).all(|(value, operand)| {
        if compare_alike && longer.values.contains(value) {
            return is_identified(value, hidden);
        }
        can_try_every_pair && longer.operands.iter().any(|listed| listed.covers(operand))
    })
}

/// Whether nothing matches a value of both, leaving negation aside.
fn lists_none_of(left: &Clause, right: &Clause) -> bool {
    left.values.len().saturating_mul(right.values.len()) <= MAX_PAIRWISE
        && left.operands.iter().all(|listed| right.operands.iter().all(|operand| listed.excludes(operand)))
}

/// For numbers, dates and addresses, trying the values on and beside each bound is as good as trying them all.
fn is_proved_by_samples(narrow: &Clause, wide: &Clause) -> bool {
    let requests = Requests::new(&[narrow, wide]);
    requests.represent_every_value
        && requests.samples().all(|sample| narrow.matches(sample) == Proof::No || wide.matches(sample) == Proof::Yes)
}
