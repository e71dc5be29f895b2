//! Markers, which take the place of secrets inside longer strings.
//!
//! In `postgres://app:hunter2@db` only the password is hidden, so the string cannot become a `Value::Secret`. The
//! password is replaced by its token, written as two private-use characters. Strings with different secrets then still
//! compare as different, and the marker becomes `(sensitive value)` only when it is printed.

use std::ops::RangeInclusive;

use super::Secrets;

/// The characters that a token is written in. Each holds 15 bits of it.
const MARKER_CHARACTERS: RangeInclusive<char> = '\u{100000}'..='\u{107FFF}';
const BITS_PER_CHARACTER: u32 = 15;
/// In UTF-8, every marker character starts with this byte.
const MARKER_FIRST_BYTE: u8 = 0xF4;

/// The two characters that stand for a token.
pub fn marker(token: u64) -> impl Iterator<Item = char> {
    [token >> BITS_PER_CHARACTER, token].into_iter().filter_map(character_for_lowest_bits)
}

fn character_for_lowest_bits(bits: u64) -> Option<char> {
    let lowest_bits = bits % (1 << BITS_PER_CHARACTER);
    char::from_u32(u32::from(*MARKER_CHARACTERS.start()) + lowest_bits as u32)
}

pub fn is_marker_character(character: char) -> bool {
    MARKER_CHARACTERS.contains(&character)
}

/// A quick test that is false only for a text with no marker.
pub fn may_contain_marker(text: &str) -> bool {
    !text.is_ascii() && text.as_bytes().contains(&MARKER_FIRST_BYTE)
}

/// The text with one `(sensitive value)` in place of each run of marker characters.
pub fn replace_with_placeholders(text: &str) -> String {
    let mut replaced = String::with_capacity(text.len());
    let mut follows_marker = false;
    for character in text.chars() {
        let is_marker = is_marker_character(character);
        if !is_marker {
            replaced.push(character);
        } else if !follows_marker {
            replaced.push_str(Secrets::PLACEHOLDER);
        }
        follows_marker = is_marker;
    }
    replaced
}
