//! Functions on RFC 3339 timestamps.

use super::arguments::*;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// From the weekday of the first day of year 0.
const WEEKDAYS: [&str; 7] = ["Saturday", "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday"];
const DAY: i64 = 86_400;

struct Moment {
    /// On the local clock, since the start of year 0.
    seconds: i64,
    /// Minutes ahead of UTC.
    offset: i64,
}

/// The days from the start of year 0 to the start of a month, counted from 1. Month 13 is the next January.
fn days_before(year: i64, month: i64) -> i64 {
    let leap_years_before = |year: i64| (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
    let in_common_year = (367 * month - 362) / 12 - if month > 2 { 2 } else { 0 };
    365 * year + in_common_year + leap_years_before(if month > 2 { year + 1 } else { year })
}

impl Moment {
    fn from(args: Arguments, index: usize) -> Outcome<Moment> {
        let text = args.text(index)?;
        if text.contains('.') {
            return Err(Stop::Symbolic);
        }
        Moment::parse(&text).ok_or(Stop::Invalid("the time is not in RFC 3339 form"))
    }

    fn parse(text: &str) -> Option<Moment> {
        let form: String = text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
        let field = |at: usize, width: usize, limit: i64| {
            text.get(at..at + width)?.parse::<i64>().ok().filter(|&it| it < limit)
        };
        let offset = match form.strip_prefix("0000-00-00T00:00:00")? {
            "Z" => 0,
            "+00:00" => field(20, 2, 24)? * 60 + field(23, 2, 60)?,
            "-00:00" => -field(20, 2, 24)? * 60 - field(23, 2, 60)?,
            _ => return None,
        };
        let (year, month, day) = (field(0, 4, 10_000)?, field(5, 2, 13)?, field(8, 2, 32)?);
        let days = days_before(year, month) + day - 1;
        let seconds = days * DAY + field(11, 2, 24)? * 3600 + field(14, 2, 60)? * 60 + field(17, 2, 60)?;
        (month > 0 && day > 0 && days < days_before(year, month + 1)).then_some(Moment { seconds, offset })
    }

    fn date(&self) -> (i64, i64, i64) {
        let days = self.seconds / DAY;
        let year = (0..=days / 365).rev().find(|&year| days_before(year, 1) <= days).unwrap_or(0);
        let month = (1..=12).rev().find(|&month| days_before(year, month) <= days).unwrap_or(1);
        (year, month, days - days_before(year, month) + 1)
    }

    fn field(&self, letter: char, width: usize) -> Option<String> {
        let (year, month, day) = self.date();
        let hour = self.seconds % DAY / 3600;
        let name = |name: &str| name.chars().take(if width == 3 { 3 } else { usize::MAX }).collect();
        let zone = |between: &str| {
            let (sign, minutes) = (if self.offset < 0 { '-' } else { '+' }, self.offset.abs());
            format!("{sign}{:02}{between}{:02}", minutes / 60, minutes % 60)
        };
        let number = match (letter, width) {
            ('Y', 4) => year,
            ('Y', 2) => year % 100,
            ('M', 1 | 2) => month,
            ('D', 1 | 2) => day,
            ('h', 1 | 2) => hour,
            ('H', 1 | 2) => (hour + 11) % 12 + 1,
            ('m', 1 | 2) => self.seconds / 60 % 60,
            ('s', 1 | 2) => self.seconds % 60,
            ('M', 3 | 4) => return MONTHS.get(month as usize - 1).copied().map(name),
            ('E', 3 | 4) => return WEEKDAYS.get((self.seconds / DAY % 7) as usize).copied().map(name),
            ('A', 2) => return Some(if hour < 12 { "AM" } else { "PM" }.into()),
            ('a', 2) => return Some(if hour < 12 { "am" } else { "pm" }.into()),
            ('Z', 1) if self.offset == 0 => return Some("Z".into()),
            ('Z', 3) if self.offset == 0 => return Some("UTC".into()),
            ('Z', 1 | 5) => return Some(zone(":")),
            ('Z', 3 | 4) => return Some(zone("")),
            _ => return None,
        };
        Some(format!("{number:0width$}"))
    }

    fn format(&self, layout: &str) -> Outcome {
        let mut out = String::new();
        let mut in_quotes = false;
        let mut characters = layout.chars().peekable();
        while let Some(character) = characters.next() {
            if character == '\'' && characters.next_if_eq(&'\'').is_none() {
                in_quotes = !in_quotes;
            } else if character.is_ascii_alphabetic() && !in_quotes {
                let width = 1 + std::iter::from_fn(|| characters.next_if_eq(&character)).count();
                out += &self.field(character, width).ok_or(Stop::Invalid("the format has an unknown field"))?;
            } else {
                out.push(character);
            }
        }
        require(!in_quotes, "the format has an unclosed quote")?;
        Ok(out.into())
    }
}

pub fn formatdate(args: Arguments) -> Outcome {
    Moment::from(args, 1)?.format(&args.text(0)?)
}

/// Such as `-1h30m`. Parts of a second leave the result symbolic.
fn duration_seconds(text: &str) -> Outcome<i64> {
    let mut total = 0.0;
    for part in text.trim_start_matches(['-', '+']).split_inclusive(['h', 'm', 's']) {
        let in_unit = |(unit, size): (char, f64)| Some(part.strip_suffix(unit)?.parse::<f64>().ok()? * size);
        total += [('h', 3600.0), ('m', 60.0), ('s', 1.0)].into_iter().find_map(in_unit).ok_or(Stop::Symbolic)?;
    }
    if total.fract() != 0.0 || total.abs() > 1e10 {
        return Err(Stop::Symbolic);
    }
    Ok(if text.starts_with('-') { -total } else { total } as i64)
}

pub fn timeadd(args: Arguments) -> Outcome {
    let mut moment = Moment::from(args, 0)?;
    moment.seconds += duration_seconds(&args.text(1)?)?;
    if moment.seconds < 0 { Err(Stop::Symbolic) } else { moment.format("YYYY-MM-DD'T'hh:mm:ssZ") }
}

pub fn timecmp(args: Arguments) -> Outcome {
    let universal = |index| Moment::from(args, index).map(|moment| moment.seconds - moment.offset * 60);
    Ok((universal(0)? - universal(1)?).signum().into())
}
