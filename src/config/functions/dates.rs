//! Terraform's functions on RFC 3339 timestamps: `formatdate`, `timeadd` and `timecmp`.

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::arguments::{Arguments, Outcome, Stop, require};

/// RFC 3339 in the notation of `formatdate`.
const RFC_3339: &str = "YYYY-MM-DD'T'hh:mm:ssZ";
/// Terraform keeps a duration as nanoseconds in 64 bits, which is about 292 years.
const MAX_DURATION: SignedDuration = SignedDuration::from_nanos(i64::MAX);

pub fn formatdate(args: Arguments) -> Outcome {
    let timestamp = Timestamp::from_argument(args, 1)?;
    Ok(timestamp.format(&args.text(0)?)?.into())
}

pub fn timeadd(args: Arguments) -> Outcome {
    let start = Timestamp::from_argument(args, 0)?;
    let duration = parse_duration(&args.text(1)?).ok_or(Stop::Symbolic)?;
    let local = start.local.checked_add(duration).map_err(|_| Stop::Symbolic)?;
    if local.year() < 0 {
        return Err(Stop::Symbolic);
    }
    Ok(Timestamp { local, offset: start.offset }.format(RFC_3339)?.into())
}

pub fn timecmp(args: Arguments) -> Outcome {
    let first = Timestamp::from_argument(args, 0)?;
    let second = Timestamp::from_argument(args, 1)?;
    let difference = first.local.duration_since(second.local) - first.offset.duration_since(second.offset);
    Ok(difference.as_secs().signum().into())
}

/// Reads a duration of whole seconds, such as `-1h30m`.
fn parse_duration(text: &str) -> Option<SignedDuration> {
    // jiff also reads `1 hour ago` and `PT1H`, which Terraform refuses.
    if !text.chars().all(|character| character.is_ascii_digit() || "+-.hms".contains(character)) {
        return None;
    }
    let duration: SignedDuration = text.parse().ok()?;
    if duration.subsec_nanos() != 0 || !(-MAX_DURATION..=MAX_DURATION).contains(&duration) {
        return None;
    }
    Some(duration)
}

/// A time that remembers its offset from UTC, since Terraform prints a result in the zone of its argument.
struct Timestamp {
    local: DateTime,
    offset: Offset,
}

impl Timestamp {
    /// A time with fractions of a second is not computed, and leaves the call unknown.
    fn from_argument(args: Arguments, index: usize) -> Outcome<Timestamp> {
        let text = args.text(index)?;
        if text.contains('.') {
            return Err(Stop::Symbolic);
        }
        Timestamp::parse(&text).ok_or(Stop::Invalid("the time is not in RFC 3339 form"))
    }

    fn parse(text: &str) -> Option<Timestamp> {
        let pieces = Pieces::parse(text).ok()?;
        let local = pieces.date().to_datetime(pieces.time()?);
        let timestamp = Timestamp { local, offset: pieces.to_numeric_offset()? };
        // jiff reads all of ISO 8601, and Terraform only the form that it would write itself.
        let in_terraform_form = timestamp.format(RFC_3339).ok()? == text.replace("+00:00", "Z").replace("-00:00", "Z");
        if !in_terraform_form || timestamp.offset.seconds().abs() >= 24 * 3600 {
            return None;
        }
        Some(timestamp)
    }

    /// In a layout, a run of one letter is a field, text in single quotes is literal, and `''` is one quote.
    fn format(&self, layout: &str) -> Outcome<String> {
        let mut formatted = String::new();
        let mut in_quotes = false;
        let mut characters = layout.chars().peekable();
        while let Some(character) = characters.next() {
            if character == '\'' && characters.next_if_eq(&'\'').is_none() {
                in_quotes = !in_quotes;
            } else if character.is_ascii_alphabetic() && !in_quotes {
                let mut field = String::from(character);
                while characters.next_if_eq(&character).is_some() {
                    field.push(character);
                }
                formatted += &self.format_field(&field).ok_or(Stop::Invalid("the format has an unknown field"))?;
            } else {
                formatted.push(character);
            }
        }
        require(!in_quotes, "the format has an unclosed quote")?;
        Ok(formatted)
    }

    fn format_field(&self, field: &str) -> Option<String> {
        let is_utc = self.offset == Offset::UTC;
        Some(match field {
            "Z" if is_utc => "Z".into(),
            "ZZZ" if is_utc => "UTC".into(),
            "Z" | "ZZZZZ" => self.format_offset(":"),
            "ZZZ" | "ZZZZ" => self.format_offset(""),
            "YY" => format!("{:02}", self.local.year() % 100),
            _ => self.local.strftime(strftime_directive(field)?).to_string(),
        })
    }

    fn format_offset(&self, separator: &str) -> String {
        let sign = if self.offset.is_negative() { '-' } else { '+' };
        let minutes = self.offset.seconds().abs() / 60;
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }
}

/// How `strftime` spells a field of `formatdate`.
fn strftime_directive(field: &str) -> Option<&'static str> {
    Some(match field {
        "YYYY" => "%Y",
        "MMMM" => "%B",
        "MMM" => "%b",
        "MM" => "%m",
        "M" => "%-m",
        "DD" => "%d",
        "D" => "%-d",
        "EEEE" => "%A",
        "EEE" => "%a",
        "hh" => "%H",
        "h" => "%-H",
        "HH" => "%I",
        "H" => "%-I",
        "AA" => "%p",
        "aa" => "%P",
        "mm" => "%M",
        "m" => "%-M",
        "ss" => "%S",
        "s" => "%-S",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_form_that_terraform_reads_is_a_timestamp() {
        for text in ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59-00:00", "2024-02-29T00:05:09+23:59"] {
            assert!(Timestamp::parse(text).is_some(), "{text}");
        }
        for time in [" 00:00:00Z", "t00:00:00z", "T00:00Z", "T23:59:60Z", "T00:00:00", "T00:00:00+24:00", ""] {
            assert!(Timestamp::parse(&format!("2024-01-01{time}")).is_none(), "{time}");
        }
    }

    #[test]
    fn only_whole_seconds_in_the_form_that_terraform_reads_are_a_duration() {
        let seconds = |text| parse_duration(text).map(|duration| duration.as_secs());
        assert_eq!(["-1h30m", "+1.5h", "90s", "2000ms"].map(seconds), [-5400, 5400, 90, 2].map(Some));
        assert_eq!(["", "1 hour", "PT1H", "1d", "0.5s", "9999999h"].map(seconds), [None; 6]);
    }
}
