//! Terraform's functions on strings. Positions and lengths count grapheme clusters, as they do there.

use unicode_segmentation::UnicodeSegmentation;

use super::arguments::{Arguments, Outcome, joined, limit_items, limit_text, sequence, string_or_symbolic, text};
use crate::value::Value;

/// `trim`, `trimprefix` and `trimsuffix`, which take a text and what to remove from it.
pub fn trim_with(args: Arguments, trim: impl for<'a> FnOnce(&'a str, &str) -> &'a str) -> Outcome {
    Ok(trim(&args.text(0)?, &args.text(1)?).into())
}

/// `lower` and `upper`. They work piece by piece, so that the known parts of a partly known string stay known.
pub fn change_case(args: Arguments, function: &str, change: fn(char) -> char) -> Outcome {
    let mut pieces = Vec::new();
    for piece in string_or_symbolic(args.get(0)?)?.pieces() {
        match piece.as_str() {
            Some(known) => pieces.push(known.chars().map(change).collect::<String>().into()),
            None => pieces.push(Value::call(function, vec![piece.clone()])),
        }
    }
    Ok(Value::concat(pieces))
}

pub fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// One character never becomes two, so `ß` stays.
pub fn upper(character: char) -> char {
    let mut upper = character.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(character) } else { character }
}

pub fn title(text: &str) -> String {
    let mut titled = String::with_capacity(text.len());
    let mut starts_word = true;
    for character in text.chars() {
        titled.push(if starts_word { upper(character) } else { character });
        starts_word = separates_words(character);
    }
    titled
}

fn separates_words(character: char) -> bool {
    if character.is_ascii() {
        !character.is_ascii_alphanumeric() && character != '_'
    } else {
        character.is_whitespace()
    }
}

pub fn trimspace(args: Arguments) -> Outcome {
    match args.get(0)? {
        // The result of `jsonencode` has no space around it, even where parts of it are unknown.
        json @ Value::Json(_) => Ok(json.clone()),
        value => Ok(text(value)?.trim().into()),
    }
}

pub fn reversed(text: &str) -> String {
    text.graphemes(true).rev().collect()
}

pub fn indent(args: Arguments) -> Outcome {
    let width = args.size(0)?;
    let text = args.text(1)?;
    limit_text(text.split('\n').count().saturating_mul(width).saturating_add(text.len()))?;
    Ok(text.replace('\n', &format!("\n{}", " ".repeat(width))).into())
}

pub fn join(args: Arguments) -> Outcome {
    args.require_at_least(2)?;
    let separator = string_or_symbolic(args.get(0)?)?;
    let mut pieces = Vec::new();
    for list in args.after_first() {
        for item in sequence(list)? {
            pieces.extend([string_or_symbolic(item)?, separator.clone()]);
        }
        limit_items(pieces.len() / 2)?;
    }
    // No separator follows the last element.
    pieces.pop();
    joined(pieces)
}

pub fn split(args: Arguments) -> Outcome {
    let separator = args.text(0)?;
    let text = args.text(1)?;
    limit_items(text.matches(&*separator).count())?;
    let mut parts: Vec<&str> = text.split(&*separator).collect();
    if separator.is_empty() {
        // Rust adds an empty part at each end here, and Terraform does not.
        parts.retain(|part| !part.is_empty());
    }
    Ok(Value::list(parts.into_iter().map(Value::from)))
}

pub fn substr(args: Arguments) -> Outcome {
    let text = args.text(0)?;
    let offset = args.integer(1)?;
    let length = args.integer(2)?;
    // A negative offset counts from the end, and a negative length takes all the rest.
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
