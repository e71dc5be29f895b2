//! Keeps users' text from acting on a terminal.

use std::borrow::Cow;

/// The text with control characters, but for line feeds, and invisible ones spelled out. It cannot then drive a
/// terminal or reorder what is shown.
pub fn printable(text: &str) -> Cow<'_, str> {
    spelled_out(text, |c| c != '\n' && is_hostile(c))
}

/// Like [`printable`], for text that must stay on its line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    spelled_out(text, is_hostile)
}

pub fn is_hostile(c: char) -> bool {
    let is_invisible = matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    c.is_control() || is_invisible
}

fn spelled_out(text: &str, is_unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if is_plain_ascii(text) || !text.contains(&is_unwanted) {
        return text.into();
    }
    let mut spelled = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unwanted(c) { spelled.extend(c.escape_default()) } else { spelled.push(c) }
    }
    spelled.into()
}

pub fn is_plain_ascii(text: &str) -> bool {
    // Without an early exit, the loop is vectorised.
    text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte))
}
