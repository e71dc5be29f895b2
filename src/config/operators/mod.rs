//! Terraform's binary operators, on values that are known or unknown.
//!
//! An error is the reason that Terraform would give too. An operation on an unknown value is no error: it gives a term.

mod decimal;
mod equality;

pub use decimal::{Rounding, round_quotient};
pub use equality::may_be_null;

use super::symbolic::{and, is_symbolic, not, or};
use crate::syntax::BinaryOp;
use crate::value::{Arithmetic, Number, Operator, Value};
use equality::equal;

pub fn apply(operator: BinaryOp, left: &Value, right: &Value) -> Result<Value, &'static str> {
    match operator {
        BinaryOp::Equal | BinaryOp::NotEqual => Ok(term(operator, left, right)),
        BinaryOp::And | BinaryOp::Or => Ok(term(operator, &to_test(left)?, &to_test(right)?)),
        _ => {
            let result = match (to_number(left)?, to_number(right)?) {
                (Some(left), Some(right)) => apply_to_numbers(operator, &left, &right),
                _ => None,
            };
            Ok(result.unwrap_or_else(|| term(operator, left, right)))
        }
    }
}

/// `None` where the result is not exact, as for `1 / 3`.
fn apply_to_numbers(operator: BinaryOp, left: &Number, right: &Number) -> Option<Value> {
    let arithmetic = match operator {
        BinaryOp::Less => return Some(Value::Bool(left < right)),
        BinaryOp::LessOrEqual => return Some(Value::Bool(left <= right)),
        BinaryOp::Greater => return Some(Value::Bool(left > right)),
        BinaryOp::GreaterOrEqual => return Some(Value::Bool(left >= right)),
        BinaryOp::Add => Arithmetic::Add,
        BinaryOp::Subtract => Arithmetic::Subtract,
        BinaryOp::Multiply => Arithmetic::Multiply,
        BinaryOp::Divide => Arithmetic::Divide,
        BinaryOp::Modulo => Arithmetic::Modulo,
        BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::And | BinaryOp::Or => return None,
    };
    decimal::calculate(arithmetic, left, right).map(Value::Number)
}

/// The operation as a term, without any check of the operands' types and without calculating numbers.
pub fn term(operator: BinaryOp, left: &Value, right: &Value) -> Value {
    let arithmetic = match operator {
        BinaryOp::Equal => return equal(left, right),
        BinaryOp::NotEqual => return not(&equal(left, right)),
        BinaryOp::And => return and(left, right),
        BinaryOp::Or => return or(left, right),
        BinaryOp::Greater => return greater_term(left, right),
        BinaryOp::Less => return greater_term(right, left),
        BinaryOp::LessOrEqual => return not(&greater_term(left, right)),
        BinaryOp::GreaterOrEqual => return not(&greater_term(right, left)),
        BinaryOp::Add => Arithmetic::Add,
        BinaryOp::Subtract => Arithmetic::Subtract,
        BinaryOp::Multiply => Arithmetic::Multiply,
        BinaryOp::Divide => Arithmetic::Divide,
        BinaryOp::Modulo => Arithmetic::Modulo,
    };
    Value::apply(Operator::Arithmetic(arithmetic), vec![left.clone(), right.clone()])
}

/// `length(x) > 0` becomes `length(x) != 0`, so that both spellings share a term.
fn greater_term(left: &Value, right: &Value) -> Value {
    let is_length = matches!(left.as_call(), Some((Operator::Function("length"), _)));
    if is_length && *right == Value::from(0) {
        return not(&equal(left, right));
    }
    Value::apply(Operator::Greater, vec![left.clone(), right.clone()])
}

/// Converts a value to a boolean as Terraform does. An unknown value stays as it is.
pub fn to_test(value: &Value) -> Result<Value, &'static str> {
    if matches!(value, Value::Bool(_) | Value::Unknown(_) | Value::Secret(_)) {
        return Ok(value.clone());
    }
    match value.as_str() {
        Some("true" | "1") => Ok(Value::Bool(true)),
        Some("false" | "0") => Ok(Value::Bool(false)),
        _ => Err("true or false is required"),
    }
}

/// Converts a value to a number as Terraform does. `None` where the value is not known.
pub fn to_number(value: &Value) -> Result<Option<Number>, &'static str> {
    match value {
        Value::Number(number) => Ok(Some(number.clone())),
        Value::String(text) => Number::parse(text).map(Some).ok_or("a number is required"),
        _ if is_symbolic(value) => Ok(None),
        _ => Err("a number is required"),
    }
}
