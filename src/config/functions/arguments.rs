//! Reading arguments with Terraform's conversions. Each reader stops the function on a value that is not known.

use super::FunctionError;
use crate::value::{Map, Number, Text, Value};

/// Larger results are left unknown, so that a few nested calls cannot exhaust memory.
const MAX_ITEMS: usize = 100_000;
const MAX_TEXT_BYTES: usize = 8 << 20;

/// Why a function gives no concrete value.
pub enum Stop {
    /// The result is the call itself, as a term.
    Symbolic,
    Invalid(&'static str),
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

pub type Outcome<T = Value> = Result<T, Stop>;

#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Value]);

impl<'a> Arguments<'a> {
    pub fn get(self, index: usize) -> Outcome<&'a Value> {
        self.0.get(index).ok_or(Stop::Invalid("an argument is missing"))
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

pub fn is_concrete(value: &Value) -> bool {
    !value.any(&mut is_symbolic)
}

fn mismatch(value: &Value, reason: &'static str) -> Stop {
    if is_symbolic(value) { Stop::Symbolic } else { Stop::Invalid(reason) }
}

pub fn text(value: &Value) -> Outcome<Text> {
    value.to_text().ok_or_else(|| mismatch(value, "a string is required"))
}

/// Something that can be joined into a string, known or not.
pub fn stringish(value: &Value) -> Outcome {
    if is_symbolic(value) { Ok(value.clone()) } else { text(value).map(Value::String) }
}

pub fn number(value: &Value) -> Outcome<Number> {
    match value {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => Number::parse(text),
        _ => None,
    }
    .ok_or_else(|| mismatch(value, "a number is required"))
}

pub fn integer(value: &Value) -> Outcome<i64> {
    number(value)?.as_i64().ok_or(Stop::Invalid("a whole number is required"))
}

pub fn boolean(value: &Value) -> Outcome<bool> {
    match (value, value.as_str()) {
        (Value::Bool(value), _) => Ok(*value),
        (_, Some("true" | "1")) => Ok(true),
        (_, Some("false" | "0")) => Ok(false),
        _ => Err(mismatch(value, "true or false is required")),
    }
}

pub fn items(value: &Value) -> Outcome<&[Value]> {
    value.as_items().ok_or_else(|| mismatch(value, "a list or a set is required"))
}

/// Elements whose order and number are settled. Unknown members of a set may sort anywhere, or turn out equal.
pub fn sequence(value: &Value) -> Outcome<&[Value]> {
    match value {
        Value::Set(members) if members.len() > 1 && !is_concrete(value) => Err(Stop::Symbolic),
        _ => items(value),
    }
}

pub fn map(value: &Value) -> Outcome<&Map> {
    value.as_map().ok_or_else(|| mismatch(value, "a map is required"))
}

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
        bytes += 4 + part.as_str().map_or(0, str::len);
        bytes += part.as_map().map_or(0, |map| map.keys().map(Text::len).sum());
        bytes > MAX_TEXT_BYTES
    });
    limit_text(bytes)
}

/// Joins strings, known or not, within the size limit.
pub fn joined(pieces: Vec<Value>) -> Outcome {
    limit_text(pieces.iter().flat_map(Value::pieces).map(|piece| piece.as_str().map_or(64, str::len)).sum())?;
    Ok(Value::concat(pieces))
}
