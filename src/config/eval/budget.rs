//! Keeps an evaluation within its limits on work and on the size of values.
//!
//! Whatever does more than constant work adds to `Evaluator::steps` in proportion. Sizes need watching because values
//! share their parts: thirty locals of the form `[local.previous, local.previous]` make a value of a billion elements.

use super::Evaluator;
use super::measure::Measurement;
use crate::config::after_apply::cause_of_wholly_unknown;
use crate::config::limits::{MAX_STEPS, MAX_VALUE_DEPTH, MAX_VALUE_SIZE};
use crate::config::symbolic::{Branches, digest};
use crate::source::Span;
use crate::value::{Operator, Unknown, Value};

/// A term that is larger or deeper than this is kept only as a digest.
const MAX_TERM_SIZE: usize = 2_000;
const MAX_TERM_DEPTH: usize = 128;
/// A term that stands for a collection may be larger, since it may hold a whole table of settings.
const MAX_COLLECTION_TERM_SIZE: usize = 100_000;
/// How many values nested conditionals may choose between. Each operation on them is done once for every one.
const MAX_OUTCOMES: usize = 48;
/// The size below which the cause of a value that is known after apply is kept beside its digest.
const MAX_KEPT_CAUSE_SIZE: usize = 48;

impl Evaluator<'_> {
    /// Once this is true every expression is unknown, so all loops end at once.
    pub(super) fn is_out_of_steps(&self) -> bool {
        self.steps > MAX_STEPS
    }

    pub(super) fn measure(&mut self, value: &Value) -> Measurement {
        self.measurer.measure(value, &mut self.steps)
    }

    /// Checks a value that was just put together. A collection that is too large becomes unknown, and a term that is
    /// too large becomes a digest.
    pub(super) fn limit_size(&mut self, value: Value, span: Span) -> Value {
        let measurement = self.measure(&value);
        if let Value::Unknown(unknown) = &value {
            if is_small_enough(&value, unknown) { value } else { replace_by_digest(&value, unknown) }
        } else if measurement.size > MAX_VALUE_SIZE {
            self.give_up(span, "it is too large")
        } else if measurement.depth > MAX_VALUE_DEPTH {
            self.give_up(span, "it is nested too deeply")
        } else {
            value
        }
    }
}

fn is_small_enough(value: &Value, unknown: &Unknown) -> bool {
    let size = unknown.size();
    let size_fits = size <= MAX_TERM_SIZE || (size <= MAX_COLLECTION_TERM_SIZE && may_stand_for_collection(value));
    // A term has no more outcomes than its size, so those of a small one need no counting.
    size_fits && unknown.depth() <= MAX_TERM_DEPTH && (size <= MAX_OUTCOMES || count_outcomes(value) <= MAX_OUTCOMES)
}

fn may_stand_for_collection(value: &Value) -> bool {
    matches!(value.as_call(), Some((Operator::For | Operator::Filtered | Operator::Function("toset" | "try"), _)))
        || Branches::of(value).is_some()
}

fn count_outcomes(value: &Value) -> usize {
    match Branches::of(value) {
        Some(branches) => branches.arms.into_iter().map(count_outcomes).sum(),
        None => 1,
    }
}

/// An unknown value loses little by being a digest. It is still the same as itself, and if it is known after apply, it
/// still names the cause.
fn replace_by_digest(value: &Value, unknown: &Unknown) -> Value {
    if unknown.size() <= MAX_VALUE_SIZE
        && let Some(cause) = cause_of_wholly_unknown(value)
        && cause.own_size() < MAX_KEPT_CAUSE_SIZE
    {
        return Value::apply(Operator::Digest, vec![digest(value), cause.clone()]);
    }
    digest(value)
}
