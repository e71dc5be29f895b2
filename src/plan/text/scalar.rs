//! The small tokens of plan text: change markers and quoted strings.

use crate::value::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Same,
    Add,
    Remove,
    Change,
}

/// A line's marker and what follows it. Atlantis writes `!` for `~`, and moves markers to the first column.
pub fn marked(line: &str) -> (Mark, &str) {
    let line = trim_indent(line);
    let mark = match line.as_bytes() {
        [b'+', b' ', ..] => Mark::Add,
        [b'-', b' ', ..] => Mark::Remove,
        [b'~' | b'!', b' ', ..] => Mark::Change,
        _ => return (Mark::Same, line),
    };
    (mark, trim_indent(line.get(2..).unwrap_or_default()))
}

/// Half of a plan's text is indentation, so it is skipped in strides.
pub fn trim_indent(mut line: &str) -> &str {
    while let Some(rest) = line.strip_prefix("    ") {
        line = rest;
    }
    line.trim_ascii_start()
}

/// Reads a string in Go's quoting from the start of the text, and returns it with the rest.
pub fn quoted_string(text: &str) -> Option<(Text, &str)> {
    let (mut rest, mut decoded) = (text.strip_prefix('"')?, String::new());
    loop {
        let (plain, tail) = rest.split_at_checked(memchr::memchr2(b'"', b'\\', rest.as_bytes())?)?;
        if let Some(tail) = tail.strip_prefix('"') {
            return Some((if decoded.is_empty() { plain.into() } else { (decoded + plain).into() }, tail));
        }
        let (character, tail) = escape(tail.get(1..)?)?;
        decoded.push_str(plain);
        decoded.push(character);
        rest = tail;
    }
}

fn escape(text: &str) -> Option<(char, &str)> {
    let mut characters = text.chars();
    let (letter, rest) = (characters.next()?, characters.as_str());
    let hex = |digits| {
        let (code, rest) = rest.split_at_checked(digits)?;
        Some((char::from_u32(u32::from_str_radix(code, 16).ok()?).unwrap_or(char::REPLACEMENT_CHARACTER), rest))
    };
    let character = match letter {
        'x' => return hex(2),
        'u' => return hex(4),
        'U' => return hex(8),
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'v' => '\x0b',
        other => other,
    };
    Some((character, rest))
}
