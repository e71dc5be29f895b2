//! Exact arithmetic on decimal numbers, in which `0.1 + 0.2` is `0.3`.
//!
//! A rounded result could make two equal values look different, so there is no result where it would not be exact.

use crate::value::{Arithmetic, Number, Operator, Value};

/// An `i128` has room for 38 decimal digits.
const MAX_DIGITS: usize = 38;
/// A quotient that needs this many decimals is taken to never end.
const MAX_QUOTIENT_DECIMALS: u32 = 20;

/// Two numbers as whole multiples of one power of ten. `1.5` and `2.25` are 150 and 225, with 2 decimals.
struct ScaledPair {
    left: i128,
    right: i128,
    decimals: usize,
}

impl ScaledPair {
    fn new(left: &Number, right: &Number) -> Option<ScaledPair> {
        if let (Some(left), Some(right)) = (left.as_i64(), right.as_i64()) {
            return Some(ScaledPair { left: left.into(), right: right.into(), decimals: 0 });
        }
        let (left_whole, left_fraction) = split_at_point(left);
        let (right_whole, right_fraction) = split_at_point(right);
        let decimals = left_fraction.len().max(right_fraction.len());
        if decimals >= MAX_DIGITS {
            return None;
        }
        Some(ScaledPair {
            left: format!("{left_whole}{left_fraction:0<decimals$}").parse().ok()?,
            right: format!("{right_whole}{right_fraction:0<decimals$}").parse().ok()?,
            decimals,
        })
    }
}

fn split_at_point(number: &Number) -> (&str, &str) {
    number.as_str().split_once('.').unwrap_or((number.as_str(), ""))
}

/// `None` for a division by zero, and for a result that is too large or has too many decimals.
pub(super) fn calculate(operation: Arithmetic, left: &Number, right: &Number) -> Option<Number> {
    let ScaledPair { left, right, decimals } = ScaledPair::new(left, right)?;
    match operation {
        Arithmetic::Add => unscale(left.checked_add(right)?, decimals),
        Arithmetic::Subtract => unscale(left.checked_sub(right)?, decimals),
        Arithmetic::Multiply => unscale(left.checked_mul(right)?, decimals * 2),
        Arithmetic::Modulo => unscale(left.checked_rem(right)?, decimals),
        Arithmetic::Divide => divide(left, right),
    }
}

/// Adds decimals to the quotient until nothing remains.
fn divide(dividend: i128, divisor: i128) -> Option<Number> {
    for decimals in 0..MAX_QUOTIENT_DECIMALS {
        let shifted = dividend.checked_mul(10_i128.pow(decimals))?;
        if shifted.checked_rem(divisor) == Some(0) {
            return unscale(shifted / divisor, decimals as usize);
        }
    }
    None
}

fn unscale(digits: i128, decimals: usize) -> Option<Number> {
    match i64::try_from(digits) {
        Ok(whole) if decimals == 0 => Some(whole.into()),
        _ => Number::parse(&format!("{digits}e-{decimals}")),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Floor,
    Ceiling,
}

/// Rounds a quotient that stayed a term because its digits never end, so that `ceil(10 / 3)` is still 4. `None` for any
/// other value.
pub fn round_quotient(quotient: &Value, rounding: Rounding) -> Option<Value> {
    let (Operator::Arithmetic(Arithmetic::Divide), [Value::Number(left), Value::Number(right)]) = quotient.as_call()?
    else {
        return None;
    };
    let ScaledPair { left: dividend, right: divisor, .. } = ScaledPair::new(left, right)?;
    // Euclidean division rounds down only for a positive divisor, so the sign is moved to the dividend.
    let mut rounded = dividend.checked_mul(divisor.signum())?.checked_div_euclid(divisor.checked_abs()?)?;
    if rounding == Rounding::Ceiling && dividend % divisor != 0 {
        rounded += 1;
    }
    i64::try_from(rounded).ok().map(Value::from)
}
