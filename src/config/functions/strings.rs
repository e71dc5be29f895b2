//! Functions on strings. Positions and lengths count grapheme clusters, as in Terraform.

use unicode_segmentation::UnicodeSegmentation;

use super::arguments::*;
use crate::value::Value;

pub fn with_two(args: Arguments, apply: impl for<'a> FnOnce(&'a str, &str) -> &'a str) -> Outcome {
    Ok(apply(&args.text(0)?, &args.text(1)?).into())
}

/// Works piece by piece, so that the known parts of a partly known string stay known.
pub fn change_case(args: Arguments, function: &str, change: fn(char) -> char) -> Outcome {
    let piece = |piece: &Value| match piece.as_str() {
        Some(known) => known.chars().map(change).collect::<String>().into(),
        None => Value::call(function, vec![piece.clone()]),
    };
    Ok(Value::concat(stringish(args.get(0)?)?.pieces().iter().map(piece)))
}

/// One character never becomes two, so `ß` stays.
pub fn upper(character: char) -> char {
    let mut upper = character.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(character) } else { character }
}

pub fn title(text: &str) -> String {
    let separates = |c: char| if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { c.is_whitespace() };
    let previous = std::iter::once(' ').chain(text.chars());
    text.chars().zip(previous).map(|(c, previous)| if separates(previous) { upper(c) } else { c }).collect()
}

pub fn trimspace(args: Arguments) -> Outcome {
    match args.get(0)? {
        json @ Value::Json(_) => Ok(json.clone()),
        other => Ok(text(other)?.trim().into()),
    }
}

pub fn reversed(text: &str) -> String {
    text.graphemes(true).rev().collect()
}

pub fn indent(args: Arguments) -> Outcome {
    let (width, text) = (args.size(0)?, args.text(1)?);
    limit_text(text.split('\n').count().saturating_mul(width).saturating_add(text.len()))?;
    Ok(text.replace('\n', &format!("\n{}", " ".repeat(width))).into())
}

pub fn join(args: Arguments) -> Outcome {
    args.get(1)?;
    let separator = stringish(args.get(0)?)?;
    let mut pieces = Vec::new();
    for list in args.0.iter().skip(1) {
        for item in sequence(list)? {
            pieces.extend([stringish(item)?, separator.clone()]);
        }
        limit_items(pieces.len() / 2)?;
    }
    pieces.pop();
    joined(pieces)
}

pub fn split(args: Arguments) -> Outcome {
    let (separator, text) = (args.text(0)?, args.text(1)?);
    limit_items(text.matches(&*separator).count())?;
    Ok(Value::list(text.split(&*separator).filter(|part| !(separator.is_empty() && part.is_empty())).map(Value::from)))
}

pub fn substr(args: Arguments) -> Outcome {
    let (text, offset, length) = (args.text(0)?, args.integer(1)?, args.integer(2)?);
    let start = if offset < 0 { offset.saturating_add(text.graphemes(true).count() as i64).max(0) } else { offset };
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    Ok(text.graphemes(true).skip(start as usize).take(length).collect::<String>().into())
}

pub fn basename(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit('/').next() {
        Some("") | None if path.is_empty() => ".",
        Some("") | None => "/",
        Some(name) => name,
    }
}

pub fn dirname(path: &str) -> String {
    let folder = path.trim_end_matches(|c| c != '/');
    let folder = crate::source::normalize(folder.as_ref()).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if folder.is_empty() { ".".to_owned() } else { folder }
}
