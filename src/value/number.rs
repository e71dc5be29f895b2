//! Numbers that keep every digit, as Terraform's do. Rounding could hide a change to a long id, or invent one.

use std::cmp::Ordering;
use std::fmt;

use super::Text;

/// Larger exponents would take more digits to spell out than any real value has.
const MAX_EXPONENT: i64 = 4096;

/// A decimal number in one canonical spelling: no exponent, no leading or trailing zeros.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number(Text);

impl Number {
    /// Reads a decimal number with an optional sign, fraction and exponent, such as `-2.5e3`.
    pub fn parse(text: &str) -> Option<Number> {
        // Nearly every number is already in its canonical spelling.
        if text == "0" || (is_digits(text) && !text.starts_with('0')) {
            return Some(Number(text.into()));
        }
        let (sign, unsigned) = match text.strip_prefix('-') {
            Some(rest) => ("-", rest),
            None => ("", text.strip_prefix('+').unwrap_or(text)),
        };
        let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i64>().ok()?),
            None => (unsigned, 0),
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        if !is_digits(&digits) || !(-MAX_EXPONENT..=MAX_EXPONENT).contains(&exponent) {
            return None;
        }
        Number::from_digits(sign, &digits, whole.len() as i64 + exponent)
    }

    /// `point` is how many of the digits stand before the decimal point. It may lie beyond either end of them.
    fn from_digits(sign: &str, digits: &str, point: i64) -> Option<Number> {
        let padded = [&zeros(-point), digits, &zeros(point - digits.len() as i64)].concat();
        let (whole, fraction) = padded.split_at_checked(point.max(0) as usize)?;
        Some(Number(match (whole.trim_start_matches('0'), fraction.trim_end_matches('0')) {
            ("", "") => "0".into(),
            (whole, "") => format!("{sign}{whole}").into(),
            ("", fraction) => format!("{sign}0.{fraction}").into(),
            (whole, fraction) => format!("{sign}{whole}.{fraction}").into(),
        }))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.0.parse().ok()
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Empty for a count below one.
fn zeros(count: i64) -> String {
    "0".repeat(count.max(0) as usize)
}

/// In canonical spelling, more digits before the point make a larger number. With as many, the order is that of the text.
fn compare_unsigned(left: &str, right: &str) -> Ordering {
    let left_whole_digits = left.find('.').unwrap_or(left.len());
    let right_whole_digits = right.find('.').unwrap_or(right.len());
    left_whole_digits.cmp(&right_whole_digits).then_with(|| left.cmp(right))
}

impl From<i64> for Number {
    fn from(number: i64) -> Number {
        Number(smol_str::format_smolstr!("{number}"))
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Number) -> Ordering {
        match (self.0.strip_prefix('-'), other.0.strip_prefix('-')) {
            (None, None) => compare_unsigned(&self.0, &other.0),
            (Some(left), Some(right)) => compare_unsigned(right, left),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Number;

    #[test]
    fn has_one_spelling_and_keeps_every_digit() {
        let long = "12345678901234567890123456789.000000000000000000001";
        for (text, want) in [("1.e3", "1000"), ("-0.0", "0"), ("007.50", "7.5"), ("-25e-3", "-0.025"), (long, long)] {
            assert_eq!(Number::parse(text).unwrap().as_str(), want);
        }
        for text in ["", ".", "1e", "0x10", "1e999999999", "--1", "١"] {
            assert_eq!(Number::parse(text), None, "{text}");
        }
    }

    #[test]
    fn orders_by_size() {
        let numbers = ["-10", "-9.5", "-0.1", "0", "0.25", "0.3", "9", "9.01", "10"].map(|n| Number::parse(n).unwrap());
        assert!(numbers.is_sorted());
    }
}
