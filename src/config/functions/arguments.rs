//! Reads a function's arguments with Terraform's conversions, and limits the size of its result.
//!
//! Each reader returns a [`Stop`] for a value that is unknown or of the wrong type. So a function can be written for
//! known values alone, with a `?` after each argument.

use super::FunctionError;
use crate::value::{Map, Number, Text, Value};

/// Larger results are left unknown, so that a few nested calls cannot exhaust memory.
const MAX_ITEMS: usize = 100_000;
const MAX_TEXT_BYTES: usize = 8 << 20;
/// Rough sizes for the limit on text: the punctuation around a value, and a piece of a string that is not known.
const PUNCTUATION_BYTES: usize = 4;
const UNKNOWN_PIECE_BYTES: usize = 64;

const MISSING_ARGUMENT: Stop = Stop::Invalid("an argument is missing");

/// Why a function gives no concrete value.
pub enum Stop {
    /// The result is the call itself, as a term.
    Symbolic,
    /// Terraform rejects the call, for this reason.
    Invalid(&'static str),
    /// The error is passed on as it is.
    Failed(FunctionError),
}

impl Stop {
    pub const UNSUPPORTED: Stop = Stop::Failed(FunctionError::Unsupported);
}

impl From<FunctionError> for Stop {
    fn from(error: FunctionError) -> Stop {
        Stop::Failed(error)
    }
}

/// The result of a function, or of a step in one.
pub type Outcome<T = Value> = Result<T, Stop>;

/// The arguments of a call. The methods that take an index read that argument as the function of their name does.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Value]);

impl<'a> Arguments<'a> {
    pub fn all(self) -> &'a [Value] {
        self.0
    }

    pub fn after_first(self) -> &'a [Value] {
        self.0.get(1..).unwrap_or_default()
    }

    pub fn require_at_least(self, count: usize) -> Outcome<()> {
        if self.0.len() >= count { Ok(()) } else { Err(MISSING_ARGUMENT) }
    }

    pub fn get(self, index: usize) -> Outcome<&'a Value> {
        self.0.get(index).ok_or(MISSING_ARGUMENT)
    }

    pub fn text(self, index: usize) -> Outcome<Text> {
        text(self.get(index)?)
    }

    pub fn number(self, index: usize) -> Outcome<Number> {
        number(self.get(index)?)
    }

    pub fn integer(self, index: usize) -> Outcome<i64> {
        integer(self.get(index)?)
    }

    /// A whole number that is not negative.
    pub fn size(self, index: usize) -> Outcome<usize> {
        self.integer(index)?.try_into().map_err(|_| Stop::Invalid("a number is negative"))
    }

    pub fn items(self, index: usize) -> Outcome<&'a [Value]> {
        items(self.get(index)?)
    }

    pub fn sequence(self, index: usize) -> Outcome<&'a [Value]> {
        sequence(self.get(index)?)
    }

    pub fn map(self, index: usize) -> Outcome<&'a Map> {
        map(self.get(index)?)
    }
}

/// Whether not even the outermost level of the value can be read.
pub fn is_symbolic(value: &Value) -> bool {
    matches!(value, Value::Unknown(_) | Value::Secret(_) | Value::Json(_))
}

/// Whether every part of the value can be read.
pub fn is_concrete(value: &Value) -> bool {
    !value.any(&mut is_symbolic)
}

/// The stop for a value that is not of the required type. A symbolic one may still turn out to be.
fn mismatch(value: &Value, reason: &'static str) -> Stop {
    if is_symbolic(value) { Stop::Symbolic } else { Stop::Invalid(reason) }
}

pub fn text(value: &Value) -> Outcome<Text> {
    value.to_text().ok_or_else(|| mismatch(value, "a string is required"))
}

/// Something that can be joined into a string, known or not.
pub fn string_or_symbolic(value: &Value) -> Outcome {
    if is_symbolic(value) { Ok(value.clone()) } else { text(value).map(Value::String) }
}

pub fn number(value: &Value) -> Outcome<Number> {
    let number = match value {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => Number::parse(text),
        _ => None,
    };
    number.ok_or_else(|| mismatch(value, "a number is required"))
}

pub fn integer(value: &Value) -> Outcome<i64> {
    number(value)?.as_i64().ok_or(Stop::Invalid("a whole number is required"))
}

pub fn boolean(value: &Value) -> Outcome<bool> {
    if let Value::Bool(boolean) = value {
        return Ok(*boolean);
    }
    match value.as_str() {
        Some("true" | "1") => Ok(true),
        Some("false" | "0") => Ok(false),
        _ => Err(mismatch(value, "true or false is required")),
    }
}

/// The elements of a list or a set, for a function that depends on neither their order nor their number.
pub fn items(value: &Value) -> Outcome<&[Value]> {
    value.as_items().ok_or_else(|| mismatch(value, "a list or a set is required"))
}

/// Elements whose order and number are known. Unknown members of a set may sort anywhere, or turn out equal.
pub fn sequence(value: &Value) -> Outcome<&[Value]> {
    match value {
        Value::Set(members) if members.len() > 1 && !is_concrete(value) => Err(Stop::Symbolic),
        _ => items(value),
    }
}

pub fn map(value: &Value) -> Outcome<&Map> {
    value.as_map().ok_or_else(|| mismatch(value, "a map is required"))
}

/// Rejects the call, as Terraform does, unless the condition holds.
pub fn require(holds: bool, reason: &'static str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(Stop::Invalid(reason)) }
}

pub fn limit_items(count: usize) -> Outcome<()> {
    if count <= MAX_ITEMS { Ok(()) } else { Err(Stop::UNSUPPORTED) }
}

pub fn limit_text(bytes: usize) -> Outcome<()> {
    if bytes <= MAX_TEXT_BYTES { Ok(()) } else { Err(Stop::UNSUPPORTED) }
}

/// Values share their parts, so one that is small in memory can be huge when written out.
pub fn limit_written_size(value: &Value) -> Outcome<()> {
    let mut bytes = 0;
    value.any(&mut |part| {
        bytes += PUNCTUATION_BYTES + part.as_str().map_or(0, str::len);
        bytes += part.as_map().map_or(0, |map| map.keys().map(Text::len).sum());
        bytes > MAX_TEXT_BYTES
    });
    limit_text(bytes)
}

/// Joins strings, known or not, within the size limit.
pub fn joined(pieces: Vec<Value>) -> Outcome {
    let all_pieces = pieces.iter().flat_map(Value::pieces);
    limit_text(all_pieces.map(|piece| piece.as_str().map_or(UNKNOWN_PIECE_BYTES, str::len)).sum())?;
    Ok(Value::concat(pieces))
}
