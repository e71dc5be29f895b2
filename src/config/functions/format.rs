//! `format` and `formatlist`. An unknown argument leaves the text around it known.

use unicode_segmentation::UnicodeSegmentation;

use super::arguments::*;
use super::encoding::json_text;
use crate::value::Value;

/// What follows a `%`.
#[derive(Default)]
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    position: Option<usize>,
    letter: char,
}

fn take_number(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

fn take(rest: &mut &str, sign: char) -> bool {
    rest.strip_prefix(sign).map(|after| *rest = after).is_some()
}

impl<'a> Verb<'a> {
    fn parse(rest: &mut &'a str) -> Option<Verb<'a>> {
        let mut verb = Verb::default();
        (verb.flags, *rest) = rest.split_at(rest.bytes().take_while(|byte| b"0#-+ ".contains(byte)).count());
        verb.width = take_number(rest).unwrap_or(0);
        if take(rest, '.') {
            verb.precision = Some(take_number(rest).unwrap_or(0));
        }
        if take(rest, '[') {
            verb.position = Some(take_number(rest)?.checked_sub(1)?);
            take(rest, ']').then_some(())?;
        }
        verb.letter = rest.chars().next()?;
        take(rest, verb.letter).then_some(verb)
    }

    fn apply(&self, value: &Value) -> Outcome {
        let is_plain = self.flags.is_empty() && self.width == 0 && self.precision.is_none();
        if is_plain && is_symbolic(value) && "sdv".contains(self.letter) {
            return Ok(value.clone());
        }
        limit_text(self.width)?;
        if self.precision.is_some_and(|precision| precision > 1000) {
            return Err(Stop::UNSUPPORTED);
        }
        let shortened =
            || Ok::<String, Stop>(text(value)?.graphemes(true).take(self.precision.unwrap_or(usize::MAX)).collect());
        let body = match self.letter {
            'v' if self.flags.contains('#') || value.to_text().is_none() => json_text(value)?,
            'v' => text(value)?.into(),
            's' => shortened()?,
            'q' => json_text(&shortened()?.into())?,
            't' => boolean(value)?.to_string(),
            'd' | 'b' | 'o' | 'x' | 'X' | 'f' => return Ok(self.numeric(value)?.into()),
            'e' | 'E' | 'g' | 'G' => return Err(Stop::Symbolic),
            _ => return Err(Stop::Invalid("the format has an unknown verb")),
        };
        Ok(self.padded("", &body).into())
    }

    fn numeric(&self, value: &Value) -> Outcome<String> {
        let number = number(value)?;
        let magnitude = number.as_str().trim_start_matches('-');
        let least = self.precision.unwrap_or(0);
        let whole = || magnitude.parse::<u128>().map_err(|_| Stop::Symbolic);
        require(self.letter == 'f' || !magnitude.contains('.'), "a whole number is required")?;
        let digits = match self.letter {
            _ if self.flags.contains('#') => return Err(Stop::Symbolic),
            'f' => format!("{:.*}", self.precision.unwrap_or(6), magnitude.parse::<f64>().unwrap_or_default()),
            'b' => format!("{:0least$b}", whole()?),
            'o' => format!("{:0least$o}", whole()?),
            'x' => format!("{:0least$x}", whole()?),
            'X' => format!("{:0least$X}", whole()?),
            _ => format!("{magnitude:0>least$}"),
        };
        let asked = ["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or_default();
        Ok(self.padded(if number.as_str().starts_with('-') { "-" } else { asked }, &digits))
    }

    fn padded(&self, sign: &str, body: &str) -> String {
        let missing = self.width.saturating_sub(sign.len() + body.graphemes(true).count());
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => [sign, body, &" ".repeat(missing)].concat(),
            (false, true) => [sign, &"0".repeat(missing), body].concat(),
            (false, false) => [&" ".repeat(missing), sign, body].concat(),
        }
    }
}

fn apply(mut rest: &str, values: &[Value], bytes: &mut usize) -> Outcome {
    let mut pieces = Vec::new();
    let (mut next, mut used) = (0, 0);
    *bytes += rest.len();
    while let Some((before, after)) = rest.split_once('%') {
        pieces.push(before.into());
        rest = after;
        let verb = Verb::parse(&mut rest).ok_or(Stop::Invalid("the format has an incomplete verb"))?;
        if verb.letter == '%' {
            pieces.push("%".into());
            continue;
        }
        let position = verb.position.unwrap_or(next);
        let piece = verb.apply(Arguments(values).get(position)?)?;
        *bytes += piece.as_str().map_or(0, str::len);
        limit_text(*bytes)?;
        pieces.push(piece);
        next = position + 1;
        used = used.max(next);
    }
    limit_text(*bytes)?;
    require(used == values.len(), "there are more arguments than verbs")?;
    pieces.push(rest.into());
    joined(pieces)
}

pub fn format(args: Arguments) -> Outcome {
    apply(&args.text(0)?, args.0.get(1..).unwrap_or_default(), &mut 0)
}

pub fn formatlist(args: Arguments) -> Outcome {
    let (format, values) = (args.text(0)?, args.0.get(1..).unwrap_or_default());
    let mut length = None;
    for list in values.iter().filter(|value| value.as_items().is_some() || super::shape::may_be_list(value)) {
        let this = sequence(list)?.len();
        require(*length.get_or_insert(this) == this, "the lists differ in length")?;
    }
    let mut bytes = 0;
    let row = |index: usize| {
        let cells: Vec<Value> = values.iter().map(|value| value.items().get(index).unwrap_or(value).clone()).collect();
        apply(&format, &cells, &mut bytes)
    };
    (0..length.unwrap_or(1)).map(row).collect::<Outcome<_>>().map(Value::List)
}
