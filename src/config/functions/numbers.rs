//! Terraform's functions on numbers. Sums and ranges are exact in decimal, so `sum([0.1, 0.2])` is `0.3`.

use super::arguments::{Arguments, Outcome, Stop, number, require};
use crate::value::{Number, Value};

/// Terraform's own limit on the length of a `range`.
const MAX_RANGE: i128 = 1024;
/// An `i128` has 38 digits, so this leaves room to add up any list without overflow.
const MAX_FIXED_POINT_DIGITS: usize = 28;
/// Rust parses no larger base, though Terraform does.
const MAX_PARSED_BASE: usize = 36;
/// In any base that is parsed, so many digits fit in an `i128`.
const MAX_PARSED_DIGITS: usize = 24;

/// Numbers as whole multiples of one power of ten: `1.5` and `2.25` are `150` and `225` with two decimals.
struct FixedPoint {
    numbers: Vec<i128>,
    decimals: usize,
}

impl FixedPoint {
    fn from_values(values: &[Value]) -> Outcome<FixedPoint> {
        let exact_numbers = values.iter().map(number).collect::<Outcome<Vec<_>>>()?;
        let decimals = exact_numbers.iter().map(|exact| whole_and_fraction(exact).1.len()).max().unwrap_or(0);
        let mut numbers = Vec::new();
        for exact in &exact_numbers {
            let (whole, fraction) = whole_and_fraction(exact);
            if whole.len() + decimals > MAX_FIXED_POINT_DIGITS {
                return Err(Stop::Symbolic);
            }
            numbers.push(format!("{whole}{fraction:0<decimals$}").parse().map_err(|_| Stop::Symbolic)?);
        }
        Ok(FixedPoint { numbers, decimals })
    }
}

fn whole_and_fraction(number: &Number) -> (&str, &str) {
    number.as_str().split_once('.').unwrap_or((number.as_str(), ""))
}

fn from_fixed_point(number: i128, decimals: usize) -> Outcome {
    from_text(&format!("{number}e-{decimals}"))
}

fn from_text(text: &str) -> Outcome {
    Number::parse(text).map(Value::Number).ok_or(Stop::UNSUPPORTED)
}

pub fn abs(args: Arguments) -> Outcome {
    from_text(args.number(0)?.as_str().trim_start_matches('-'))
}

#[derive(Clone, Copy)]
pub enum Rounding {
    Up,
    Down,
}

/// `ceil` and `floor`.
pub fn round(args: Arguments, rounding: Rounding) -> Outcome {
    let number = args.number(0)?;
    let Some((whole, _)) = number.as_str().split_once('.') else { return Ok(Value::Number(number)) };
    let rounded_towards_zero: i64 = whole.parse().map_err(|_| Stop::Symbolic)?;
    let is_negative = whole.starts_with('-');
    let correction = match rounding {
        Rounding::Up if !is_negative => 1,
        Rounding::Down if is_negative => -1,
        Rounding::Up | Rounding::Down => 0,
    };
    from_fixed_point(i128::from(rounded_towards_zero) + correction, 0)
}

/// `log` and `pow`, which Terraform also computes in floating point.
pub fn with_floats(args: Arguments, operation: fn(f64, f64) -> f64) -> Outcome {
    let result = operation(float_argument(args, 0)?, float_argument(args, 1)?);
    from_text(&result.to_string())
}

fn float_argument(args: Arguments, index: usize) -> Outcome<f64> {
    args.number(index)?.as_str().parse().map_err(|_| Stop::UNSUPPORTED)
}

/// `min` and `max`.
pub fn extreme(args: Arguments, pick: fn(Number, Number) -> Number) -> Outcome {
    let mut best = args.number(0)?;
    for value in args.all() {
        best = pick(best, number(value)?);
    }
    Ok(Value::Number(best))
}

pub fn parseint(args: Arguments) -> Outcome {
    let digits = args.text(0)?;
    let base = args.size(1)?;
    require(args.get(0)?.as_str().is_some() && (2..=62).contains(&base), "a string and a base up to 62 are required")?;
    if base > MAX_PARSED_BASE || digits.len() > MAX_PARSED_DIGITS {
        return Err(Stop::Symbolic);
    }
    let parsed =
        i128::from_str_radix(&digits, base as u32).map_err(|_| Stop::Invalid("a digit is not of this base"))?;
    from_fixed_point(parsed, 0)
}

pub fn range(args: Arguments) -> Outcome {
    let FixedPoint { numbers, decimals } = FixedPoint::from_values(args.all())?;
    let unit = 10_i128.pow(decimals as u32);
    let (start, end, step) = match *numbers {
        [end] => (0, end, if end < 0 { -unit } else { unit }),
        [start, end] => (start, end, if end < start { -unit } else { unit }),
        [start, end, step] => (start, end, step),
        _ => return Err(Stop::Invalid("one to three numbers are required")),
    };
    require(step != 0 && (end - start).signum() != -step.signum(), "the step does not lead to the end")?;
    let count = ((end - start).abs() + step.abs() - 1) / step.abs();
    require(count <= MAX_RANGE, "the range has more than 1024 numbers")?;
    let mut elements = Vec::new();
    for index in 0..count {
        elements.push(from_fixed_point(start + index * step, decimals)?);
    }
    Ok(Value::list(elements))
}

pub fn sum(args: Arguments) -> Outcome {
    let FixedPoint { numbers, decimals } = FixedPoint::from_values(args.sequence(0)?)?;
    require(!numbers.is_empty(), "the list is empty")?;
    from_fixed_point(numbers.iter().sum(), decimals)
}
