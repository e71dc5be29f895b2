//! Functions on numbers. Sums and ranges are exact in decimal.

use super::arguments::*;
use crate::value::{Number, Value};

/// Terraform's own limit.
const MAX_RANGE: i128 = 1024;

pub fn parse(text: &str) -> Outcome {
    Number::parse(text).map(Value::Number).ok_or(Stop::UNSUPPORTED)
}

/// The numbers as whole multiples of one power of ten, and how many decimals that is.
fn scaled(values: &[Value]) -> Outcome<(Vec<i128>, usize)> {
    let numbers = values.iter().map(number).collect::<Outcome<Vec<_>>>()?;
    let parts: Vec<_> = numbers.iter().map(|it| it.as_str().split_once('.').unwrap_or((it.as_str(), ""))).collect();
    let decimals = parts.iter().map(|(_, fraction)| fraction.len()).max().unwrap_or(0);
    // These bounds leave room to add up any list without overflow.
    let scale = |(whole, fraction): &(&str, &str)| {
        (whole.len() + decimals <= 28).then(|| format!("{whole}{fraction:0<decimals$}").parse().ok()).flatten()
    };
    Ok((parts.iter().map(scale).collect::<Option<_>>().ok_or(Stop::Symbolic)?, decimals))
}

fn unscaled(number: i128, decimals: usize) -> Outcome {
    parse(&format!("{number}e-{decimals}"))
}

pub fn round(args: Arguments, up: bool) -> Outcome {
    let number = args.number(0)?;
    let Some((whole, _)) = number.as_str().split_once('.') else { return Ok(Value::Number(number)) };
    let step = match (up, whole.starts_with('-')) {
        (true, false) => 1,
        (false, true) => -1,
        _ => 0,
    };
    unscaled(whole.parse::<i64>().map(i128::from).map_err(|_| Stop::Symbolic)? + step, 0)
}

pub fn with_floats(args: Arguments, apply: fn(f64, f64) -> f64) -> Outcome {
    let float = |index| args.number(index)?.as_str().parse().map_err(|_| Stop::UNSUPPORTED);
    parse(&apply(float(0)?, float(1)?).to_string())
}

pub fn extreme(args: Arguments, pick: fn(Number, Number) -> Number) -> Outcome {
    args.0.iter().try_fold(args.number(0)?, |best, value| Ok(pick(best, number(value)?))).map(Value::Number)
}

pub fn parseint(args: Arguments) -> Outcome {
    let (digits, base) = (args.text(0)?, args.size(1)?);
    require(args.get(0)?.as_str().is_some() && (2..=62).contains(&base), "a string and a base up to 62 are required")?;
    if base > 36 || digits.len() > 24 {
        return Err(Stop::Symbolic);
    }
    unscaled(i128::from_str_radix(&digits, base as u32).map_err(|_| Stop::Invalid("a digit is not of this base"))?, 0)
}

pub fn range(args: Arguments) -> Outcome {
    let (numbers, decimals) = scaled(args.0)?;
    let one = 10_i128.pow(decimals as u32);
    let (start, end, step) = match *numbers {
        [end] => (0, end, if end < 0 { -one } else { one }),
        [start, end] => (start, end, if end < start { -one } else { one }),
        [start, end, step] => (start, end, step),
        _ => return Err(Stop::Invalid("one to three numbers are required")),
    };
    require(step != 0 && (end - start).signum() != -step.signum(), "the step does not lead to the end")?;
    let count = ((end - start).abs() + step.abs() - 1) / step.abs();
    require(count <= MAX_RANGE, "the range has more than 1024 numbers")?;
    (0..count).map(|index| unscaled(start + index * step, decimals)).collect::<Outcome<_>>().map(Value::List)
}

pub fn sum(args: Arguments) -> Outcome {
    let (numbers, decimals) = scaled(args.sequence(0)?)?;
    require(!numbers.is_empty(), "the list is empty")?;
    unscaled(numbers.iter().sum(), decimals)
}
