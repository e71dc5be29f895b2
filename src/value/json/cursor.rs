//! A place in JSON text, and the steps from one token to the next.

use wide::u8x16;

const BLOCK: usize = 64;

#[derive(Default)]
pub struct JsonCursor<'a> {
    text: &'a str,
    at: usize,
    unescaped: Vec<u8>,
}

impl<'a> JsonCursor<'a> {
    pub fn new(text: &'a str) -> Self {
        JsonCursor { text, ..JsonCursor::default() }
    }

    pub fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    pub fn resume_at(&mut self, text: &'a str) {
        (self.text, self.at) = (text, 0);
    }

    /// Goes back to the start of the value that was just skipped.
    pub fn unskip(&mut self, skipped: &str) {
        self.at = self.at.saturating_sub(skipped.len());
    }

    #[inline]
    fn bytes_from(&self, at: usize) -> &'a [u8] {
        self.text.as_bytes().get(at..).unwrap_or_default()
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        let byte = *self.text.as_bytes().get(self.at)?;
        if byte > b' ' { Some(byte) } else { self.peek_after_space() }
    }

    #[inline(never)]
    fn peek_after_space(&mut self) -> Option<u8> {
        let rest = self.bytes_from(self.at).trim_ascii_start();
        self.at = self.text.len() - rest.len();
        rest.first().copied()
    }

    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        let is_there = self.peek() == Some(mark);
        self.at += usize::from(is_there);
        is_there
    }

    #[inline]
    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken = self.text.get(self.at..self.at + length)?;
        self.at += length;
        Some(taken)
    }

    /// Whether a list or an object has another element. `None` where the comma is missing.
    #[inline]
    pub fn has_next(&mut self, close: u8, is_first: bool) -> Option<bool> {
        if self.eat(close) { Some(false) } else { (is_first || self.eat(b',')).then_some(true) }
    }

    /// A number, `true`, `false` or `null`, or any other word that stands where one should.
    #[inline]
    pub fn word(&mut self) -> Option<&'a str> {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        self.take(self.bytes_from(self.at).iter().copied().take_while(is_part).count()).filter(|word| !word.is_empty())
    }

    #[inline]
    pub fn string(&mut self) -> Option<&str> {
        self.eat(b'"').then_some(())?;
        let (start, end) = (self.at, self.at + quote_or_backslash(self.bytes_from(self.at))?);
        if self.text.as_bytes().get(end) != Some(&b'"') {
            return self.escaped_string();
        }
        self.at = end + 1;
        self.text.get(start..end)
    }

    #[inline(never)]
    fn escaped_string(&mut self) -> Option<&str> {
        let (mut rest, unescaped) = (self.bytes_from(self.at), &mut self.unescaped);
        unescaped.clear();
        loop {
            let (plain, marked) = rest.split_at_checked(quote_or_backslash(rest)?)?;
            let length = unescaped.len() + plain.len();
            // JSON inside a string has an escape every few bytes, and a copy of fixed size needs no call.
            match rest.first_chunk::<16>().filter(|chunk| plain.len() <= chunk.len()) {
                Some(chunk) => unescaped.extend_from_slice(chunk),
                None => unescaped.extend_from_slice(plain),
            }
            unescaped.truncate(length);
            rest = match marked {
                [b'"', after @ ..] => {
                    self.at = self.text.len() - after.len();
                    return std::str::from_utf8(&self.unescaped).ok();
                }
                [_, byte @ (b'"' | b'\\' | b'/'), after @ ..] => {
                    unescaped.push(*byte);
                    after
                }
                _ => {
                    let (character, length) = escape(marked)?;
                    unescaped.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                    marked.get(length..)?
                }
            };
        }
    }

    /// Whether the string that starts here is this short and has no escape.
    #[inline]
    pub fn is_at_string_within(&self, length: usize) -> bool {
        let inside = self.bytes_from(self.at + 1);
        quote_or_backslash(inside).is_some_and(|end| end <= length && inside.get(end) == Some(&b'"'))
    }

    /// Passes over one value and gives its text. Of a list or an object, it checks only that it ends.
    #[inline]
    pub fn skip(&mut self) -> Option<&'a str> {
        match self.peek()? {
            b'{' | b'[' => self.take(collection_length(self.bytes_from(self.at))?),
            b'"' => self.take(string_length(self.bytes_from(self.at))?),
            _ => self.word(),
        }
    }
}

/// With both its quotes.
fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += quote_or_backslash(bytes.get(at..)?)?;
        at += match bytes.get(at..)? {
            [b'"', ..] => return Some(at + 1),
            [_, b'"' | b'\\' | b'/', ..] => 2,
            marked => escape(marked)?.1,
        };
    }
}

/// Where a string ends or has an escape.
#[inline]
pub fn quote_or_backslash(text: &[u8]) -> Option<usize> {
    let (chunks, tail) = text.as_chunks::<16>();
    for (index, chunk) in chunks.iter().enumerate() {
        let bytes = u8x16::from_array(*chunk);
        let found = (bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\'))).to_bitmask();
        if found != 0 {
            return Some(index * 16 + found.trailing_zeros() as usize);
        }
    }
    tail.iter().position(|byte| matches!(byte, b'"' | b'\\')).map(|at| chunks.len() * 16 + at)
}

/// Most of a plan is passed over, so this looks at a block of bytes at a time, with one bit for each.
fn collection_length(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut in_string, mut starts_escaped) = (0_usize, false, false);
    let mut padded = [b' '; BLOCK];
    for (index, chunk) in bytes.chunks(BLOCK).enumerate() {
        let block = chunk.first_chunk().unwrap_or_else(|| {
            padded.iter_mut().zip(chunk).for_each(|(place, byte)| *place = *byte);
            &padded
        });
        let [quotes, mut backslashes, opens, closes] = marks(block);

        let mut escaped = u64::from(std::mem::take(&mut starts_escaped));
        backslashes &= !escaped;
        while backslashes != 0 {
            let first = backslashes & backslashes.wrapping_neg();
            starts_escaped = first << 1 == 0;
            escaped |= first << 1;
            backslashes &= !(first | first << 1);
        }
        // After these shifts a bit is set where an odd number of quotes stands up to it.
        let odd = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes & !escaped, |bits, shift| bits ^ bits << shift);
        let strings = if in_string { !odd } else { odd };
        in_string = strings >> (BLOCK - 1) == 1;

        let mut brackets = (opens | closes) & !strings;
        while brackets != 0 {
            let at = brackets.trailing_zeros();
            depth = (depth + 2 * (opens >> at & 1) as usize).checked_sub(1)?;
            if depth == 0 {
                return Some(index * BLOCK + at as usize + 1);
            }
            brackets &= brackets - 1;
        }
    }
    None
}

/// The places of quotes, backslashes, opening brackets and closing brackets.
#[inline]
fn marks(block: &[u8; BLOCK]) -> [u64; 4] {
    let mut marks = [0; 4];
    for (index, chunk) in block.as_chunks::<16>().0.iter().enumerate() {
        let bytes = u8x16::from_array(*chunk);
        // One bit tells a square bracket from a brace.
        let braces = bytes | u8x16::splat(0x20);
        for (mark, (among, byte)) in
            marks.iter_mut().zip([(bytes, b'"'), (bytes, b'\\'), (braces, b'{'), (braces, b'}')])
        {
            *mark |= u64::from(among.simd_eq(u8x16::splat(byte)).to_bitmask()) << (index * 16);
        }
    }
    marks
}

/// The character that the escape at the start of the text stands for, and the escape's length.
fn escape(text: &[u8]) -> Option<(char, usize)> {
    let character = match text.get(1)? {
        b'u' => {
            // A character outside the first plane takes two escapes.
            let decoded = |length| serde_json::from_slice(&[b"\"", text.get(..length)?, b"\""].concat()).ok();
            return [6, 12].into_iter().find_map(|length| Some((decoded(length)?, length)));
        }
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\x08',
        b'f' => '\x0c',
        _ => return None,
    };
    Some((character, 2))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::JsonCursor;

    #[test]
    fn does_not_skip_a_string_with_a_broken_escape() {
        let skips = |text| JsonCursor::new(text).skip().is_some();
        assert_eq!([r#""a\x""#, r#""\u00z9""#, r#""\u00e9\n\/""#].map(skips), [false, false, true]);
    }

    proptest! {
        #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

        #[test]
        fn skips_exactly_one_value_wherever_the_blocks_fall(texts in prop::collection::vec(r#"["\\{}\[\]é a]{0,70}"#, 0..5)) {
            let value = texts.iter().fold(json!([]), |inner, text| json!([text, {text: inner}, 1])).to_string();
            let followed = format!("{value}]}}\"");
            prop_assert_eq!(JsonCursor::new(&followed).skip(), Some(value.as_str()));
            prop_assert_eq!(JsonCursor::new(&value[..value.len() - 1]).skip(), None);
        }

        #[test]
        fn reads_a_string_wherever_its_escapes_fall(text in r#"(["\\\n\x01é😀]|a{0,40}){0,8}"#, after in "[\"a]{0,20}") {
            let followed = format!("{}{after}", json!(text));
            let mut cursor = JsonCursor::new(&followed);
            prop_assert_eq!(cursor.string(), Some(text.as_str()));
            prop_assert_eq!(cursor.rest(), after);
            prop_assert_eq!(JsonCursor::new(&followed).skip().map(String::from), Some(json!(text).to_string()));
        }
    }
}
