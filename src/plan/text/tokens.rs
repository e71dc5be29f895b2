//! The smallest pieces of plan text: indentation, the `+`, `-` or `~` before a value, and quoted strings.

use crate::value::Text;

/// The sign before an attribute, an element or a line of a heredoc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The line has no sign.
    Same,
    Add,
    Remove,
    Change,
}

/// Splits a line into its mark and the text after it. Atlantis writes `!` for `~`, and moves marks to the first column.
pub fn split_mark(line: &str) -> (Mark, &str) {
    let line = trim_indent(line);
    let mark = match line.as_bytes() {
        [b'+', b' ', ..] => Mark::Add,
        [b'-', b' ', ..] => Mark::Remove,
        [b'~' | b'!', b' ', ..] => Mark::Change,
        _ => return (Mark::Same, line),
    };
    (mark, trim_indent(line.get(2..).unwrap_or_default()))
}

/// Removes leading whitespace. Half of a plan's text is indentation, so it is skipped four spaces at a time.
pub fn trim_indent(mut line: &str) -> &str {
    while let Some(rest) = line.strip_prefix("    ") {
        line = rest;
    }
    line.trim_ascii_start()
}

/// The number of bytes of whitespace that a line starts with.
pub fn indent_of(line: &str) -> usize {
    line.len() - trim_indent(line).len()
}

/// Reads a string in Go's quoting from the start of the text, and returns it with the text after its closing quote.
pub fn quoted_string(text: &str) -> Option<(Text, &str)> {
    let mut rest = text.strip_prefix('"')?;
    // Most strings have no escape, and for those this stays empty and never allocates.
    let mut decoded = String::new();
    loop {
        let quote_or_backslash = memchr::memchr2(b'"', b'\\', rest.as_bytes())?;
        let (literal, tail) = rest.split_at_checked(quote_or_backslash)?;
        if let Some(after_quote) = tail.strip_prefix('"') {
            let string = if decoded.is_empty() { literal.into() } else { (decoded + literal).into() };
            return Some((string, after_quote));
        }
        let (character, after_escape) = read_escape(tail.strip_prefix('\\')?)?;
        decoded.push_str(literal);
        decoded.push(character);
        rest = after_escape;
    }
}

/// Reads what follows a backslash.
fn read_escape(text: &str) -> Option<(char, &str)> {
    let mut characters = text.chars();
    let letter = characters.next()?;
    let rest = characters.as_str();
    let character = match letter {
        'x' => return read_code_point(rest, 2),
        'u' => return read_code_point(rest, 4),
        'U' => return read_code_point(rest, 8),
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'v' => '\x0b',
        _ => letter,
    };
    Some((character, rest))
}

fn read_code_point(text: &str, hex_digits: usize) -> Option<(char, &str)> {
    let (digits, rest) = text.split_at_checked(hex_digits)?;
    let code_point = u32::from_str_radix(digits, 16).ok()?;
    Some((char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER), rest))
}
