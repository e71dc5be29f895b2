//! Reads pieces of a script by byte position. No position makes these functions panic.

use std::ops::Range;

/// The quote that a text starts with. A script inside a JSON string has `\"` for its quotes.
pub fn opening_quote(text: &str) -> Option<&'static str> {
    ["\"", "'", "\\\""].into_iter().find(|quote| text.starts_with(quote))
}

/// One argument of a command: what is inside its quotes, or else everything up to the next space.
pub fn argument_at(text: &str, start: usize) -> Range<usize> {
    let rest = tail(text, start);
    let Some(quote) = opening_quote(rest) else {
        return start..start + length_while(rest, |byte| !ends_argument(byte));
    };
    let content_start = start + quote.len();
    let length = quoted_length(tail(text, content_start).as_bytes(), quote);
    content_start..text.ceil_char_boundary(content_start + length)
}

/// The number of bytes before the closing quote, or before the end of the line if the quote is not closed.
fn quoted_length(content: &[u8], quote: &str) -> usize {
    let mut length = 0;
    while let Some(remaining @ [next, ..]) = content.get(length..) {
        if remaining.starts_with(quote.as_bytes()) || *next == b'\n' {
            break;
        }
        let escapes_next_byte = *next == b'\\' && quote != "'";
        length += if escapes_next_byte { 2 } else { 1 };
    }
    length.min(content.len())
}

/// Whether a byte ends an argument that has no quotes.
pub fn ends_argument(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b'"' | b'\'' | b'\\')
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// How many bytes at the start of the text pass the test.
pub fn length_while(text: &str, test: impl Fn(u8) -> bool) -> usize {
    text.bytes().position(|byte| !test(byte)).unwrap_or(text.len())
}

pub fn leading_spaces(text: &str) -> usize {
    length_while(text, |byte| byte == b' ')
}

/// At most the first `length` bytes.
pub fn head(text: &str, length: usize) -> &str {
    text.get(..text.floor_char_boundary(length)).unwrap_or_default()
}

/// Everything from `start` on.
pub fn tail(text: &str, start: usize) -> &str {
    text.get(start..).unwrap_or_default()
}

/// The range without the whitespace at its ends.
pub fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let content = text.get(range.clone()).unwrap_or_default();
    let start = range.end - content.trim_start().len();
    start..start + content.trim().len()
}
