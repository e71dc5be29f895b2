//! `format` and `formatlist`.
//!
//! An unknown argument leaves the text around it known: `format("%s-%02d", var.name, 7)` gives `"${var.name}-07"`.

use unicode_segmentation::UnicodeSegmentation;

use super::arguments::{
    Arguments, Outcome, Stop, boolean, is_symbolic, joined, limit_text, number, require, sequence, text,
};
use super::encoding::json_text;
use super::shape::may_be_list;
use crate::value::Value;

/// A larger precision is left unknown, since it only makes the result huge.
const MAX_PRECISION: usize = 1000;
/// The number of decimals that `%f` writes without a precision.
const DEFAULT_DECIMALS: usize = 6;

pub fn format(args: Arguments) -> Outcome {
    let mut written_bytes = 0;
    format_values(&args.text(0)?, args.after_first(), &mut written_bytes)
}

/// Formats once for each position in the arguments that are lists. The other arguments are repeated.
pub fn formatlist(args: Arguments) -> Outcome {
    let specification = args.text(0)?;
    let values = args.after_first();
    let mut results = Vec::new();
    let mut written_bytes = 0;
    for index in 0..common_list_length(values)?.unwrap_or(1) {
        let values_at_index: Vec<Value> =
            values.iter().map(|value| value.items().get(index).unwrap_or(value).clone()).collect();
        results.push(format_values(&specification, &values_at_index, &mut written_bytes)?);
    }
    Ok(Value::list(results))
}

/// The length that all lists among the values have, or `None` if there is no list.
fn common_list_length(values: &[Value]) -> Outcome<Option<usize>> {
    let mut common_length = None;
    for value in values {
        if value.as_items().is_some() || may_be_list(value) {
            let length = sequence(value)?.len();
            require(common_length.is_none_or(|common| common == length), "the lists differ in length")?;
            common_length = Some(length);
        }
    }
    Ok(common_length)
}

/// `written_bytes` runs on across the elements of a `formatlist`, so that the size limit holds for the whole list.
fn format_values(specification: &str, values: &[Value], written_bytes: &mut usize) -> Outcome {
    let mut pieces = Vec::new();
    let mut next_index = 0;
    let mut used_count = 0;
    let mut rest = specification;
    *written_bytes += specification.len();
    while let Some((literal, after_percent)) = rest.split_once('%') {
        pieces.push(literal.into());
        let (verb, after_verb) =
            Verb::parse(after_percent).ok_or(Stop::Invalid("the format has an incomplete verb"))?;
        rest = after_verb;
        if verb.letter == '%' {
            pieces.push("%".into());
            continue;
        }
        let index = verb.argument_index.unwrap_or(next_index);
        let piece = verb.format(Arguments(values).get(index)?)?;
        *written_bytes += piece.as_str().map_or(0, str::len);
        limit_text(*written_bytes)?;
        pieces.push(piece);
        next_index = index + 1;
        used_count = used_count.max(next_index);
    }
    limit_text(*written_bytes)?;
    require(used_count == values.len(), "there are more arguments than verbs")?;
    pieces.push(rest.into());
    joined(pieces)
}

/// What follows a `%`. In `%-8.2[1]f` these are the flags, the width, the precision, the argument and the letter.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// It counts from zero, although it is written counting from one.
    argument_index: Option<usize>,
    letter: char,
}

impl<'a> Verb<'a> {
    /// The verb at the start of a text, and the text after it.
    fn parse(source: &'a str) -> Option<(Verb<'a>, &'a str)> {
        let (flags, mut rest) = source.split_at(source.bytes().take_while(|byte| b"0#-+ ".contains(byte)).count());
        let width = take_number(&mut rest).unwrap_or(0);
        let mut precision = None;
        if let Some(after_dot) = rest.strip_prefix('.') {
            rest = after_dot;
            precision = Some(take_number(&mut rest).unwrap_or(0));
        }
        let mut argument_index = None;
        if let Some(after_bracket) = rest.strip_prefix('[') {
            rest = after_bracket;
            argument_index = Some(take_number(&mut rest)?.checked_sub(1)?);
            rest = rest.strip_prefix(']')?;
        }
        let letter = rest.chars().next()?;
        Some((Verb { flags, width, precision, argument_index, letter }, rest.strip_prefix(letter)?))
    }

    fn format(&self, value: &Value) -> Outcome {
        let has_options = !self.flags.is_empty() || self.width != 0 || self.precision.is_some();
        // These verbs insert a value as an interpolation would, so it need not be known.
        if !has_options && is_symbolic(value) && matches!(self.letter, 's' | 'd' | 'v') {
            return Ok(value.clone());
        }
        limit_text(self.width)?;
        if self.precision.is_some_and(|precision| precision > MAX_PRECISION) {
            return Err(Stop::UNSUPPORTED);
        }
        let body = match self.letter {
            'v' if self.flags.contains('#') || value.to_text().is_none() => json_text(value)?,
            'v' => text(value)?.into(),
            's' => self.cut_to_precision(value)?,
            'q' => json_text(&self.cut_to_precision(value)?.into())?,
            't' => boolean(value)?.to_string(),
            'd' | 'b' | 'o' | 'x' | 'X' | 'f' => return Ok(self.format_number(value)?.into()),
            'e' | 'E' | 'g' | 'G' => return Err(Stop::Symbolic),
            _ => return Err(Stop::Invalid("the format has an unknown verb")),
        };
        Ok(self.pad_to_width("", &body).into())
    }

    /// For a string, the precision is the greatest number of characters.
    fn cut_to_precision(&self, value: &Value) -> Outcome<String> {
        Ok(text(value)?.graphemes(true).take(self.precision.unwrap_or(usize::MAX)).collect())
    }

    fn format_number(&self, value: &Value) -> Outcome<String> {
        let number = number(value)?;
        let magnitude = number.as_str().trim_start_matches('-');
        require(self.letter == 'f' || !magnitude.contains('.'), "a whole number is required")?;
        if self.flags.contains('#') {
            return Err(Stop::Symbolic);
        }
        let min_digits = self.precision.unwrap_or(0);
        let decimals = self.precision.unwrap_or(DEFAULT_DECIMALS);
        let integer = magnitude.parse::<u128>().map_err(|_| Stop::Symbolic);
        let digits = match self.letter {
            'f' => format!("{:.decimals$}", magnitude.parse::<f64>().unwrap_or_default()),
            'b' => format!("{:0min_digits$b}", integer?),
            'o' => format!("{:0min_digits$o}", integer?),
            'x' => format!("{:0min_digits$x}", integer?),
            'X' => format!("{:0min_digits$X}", integer?),
            _ => format!("{magnitude:0>min_digits$}"),
        };
        let sign = if number.as_str().starts_with('-') { "-" } else { self.positive_sign() };
        Ok(self.pad_to_width(sign, &digits))
    }

    /// What the flags put before a number that is not negative.
    fn positive_sign(&self) -> &'static str {
        ["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or_default()
    }

    fn pad_to_width(&self, sign: &str, body: &str) -> String {
        let padding = self.width.saturating_sub(sign.len() + body.graphemes(true).count());
        if self.flags.contains('-') {
            [sign, body, &" ".repeat(padding)].concat()
        } else if self.flags.contains('0') {
            [sign, &"0".repeat(padding), body].concat()
        } else {
            [&" ".repeat(padding), sign, body].concat()
        }
    }
}

/// Removes the digits at the start of `rest`. A number that is too large becomes the largest, which no limit allows.
fn take_number(rest: &mut &str) -> Option<usize> {
    let (digits, after_digits) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    if digits.is_empty() {
        return None;
    }
    *rest = after_digits;
    Some(digits.parse().unwrap_or(usize::MAX))
}
