//! The parser's position in the text. There is no separate lexer, because what a byte means depends on its context.

use smol_str::SmolStr;

use super::{MAX_DEPTH, Name, SyntaxError};
use crate::source::{FileId, Span};

/// The error is boxed to keep results, and so stack frames, small.
pub(super) type Parsed<T> = Result<T, Box<SyntaxError>>;

pub(super) struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
    pub comments: Vec<Span>,
    /// A line end closes an attribute or an object item, and is only space inside brackets.
    pub lines_matter: bool,
    file: FileId,
    /// Where `text` starts in the file.
    offset: u32,
    depth: u32,
    /// The depth of the deepest node in the subtree being built.
    deepest: u32,
}

/// Most lists in a tree hold one or two large items, and a vector would start with room for four.
pub(super) fn push_sparingly<T>(items: &mut Vec<T>, item: T) {
    if items.len() < 2 {
        items.reserve_exact(1);
    }
    items.push(item);
}

pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && identifier_length(text) == text.len()
}

/// A table, since most of a config is names.
const IS_NAME_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        byte += 1;
    }
    table
};

fn identifier_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let ascii = bytes.iter().position(|&byte| !IS_NAME_BYTE[usize::from(byte)]).unwrap_or(bytes.len());
    if matches!(bytes.first(), Some(b'0'..=b'9' | b'-')) {
        return 0;
    }
    if bytes.get(ascii).is_none_or(u8::is_ascii) {
        return ascii;
    }
    let fits = |at: usize, c: char| match at {
        0 => c == '_' || unicode_ident::is_xid_start(c),
        _ => c == '-' || unicode_ident::is_xid_continue(c),
    };
    text.char_indices().find(|&(at, c)| !fits(at, c)).map_or(text.len(), |(at, _)| at)
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, file: FileId, offset: u32) -> Self {
        Self { text, at: 0, comments: Vec::new(), lines_matter: true, file, offset, depth: 0, deepest: 0 }
    }

    /// For text that is embedded this deep in another tree.
    pub fn below(self, depth: u32) -> Self {
        Self { depth, deepest: depth, ..self }
    }

    pub fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    pub fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    pub fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.at).unwrap_or_default()
    }

    pub fn skip_while(&mut self, skip: impl Fn(u8) -> bool) {
        let rest = self.rest();
        self.at += rest.iter().position(|&byte| !skip(byte)).unwrap_or(rest.len());
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        if found {
            self.at += token.len();
        }
        found
    }

    pub fn eat_line_end(&mut self) -> bool {
        self.eat("\n") || self.eat("\r\n")
    }

    /// Skips space and then requires a token.
    pub fn require(&mut self, token: &str, expected: &str) -> Parsed<()> {
        self.skip_space();
        if self.eat(token) { Ok(()) } else { Err(self.expected(expected)) }
    }

    /// The identifier at the cursor, which may be empty.
    pub fn peek_word(&self) -> &'a str {
        let rest = self.text.get(self.at..).unwrap_or_default();
        rest.get(..identifier_length(rest)).unwrap_or_default()
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_space();
        self.rest().starts_with(keyword.as_bytes()) && self.peek_word() == keyword && self.eat(keyword)
    }

    pub fn name(&mut self, expected: &str) -> Parsed<Name> {
        self.skip_space();
        let (start, word) = (self.at, self.peek_word());
        if word.is_empty() {
            return Err(self.expected(expected));
        }
        self.at += word.len();
        Ok(Name { text: SmolStr::new(word), span: self.span_from(start) })
    }

    pub fn skip_space(&mut self) {
        // Mostly there is one space or none.
        self.at += usize::from(self.peek() == Some(b' '));
        if self.peek().is_some_and(|byte| byte <= b' ' || matches!(byte, b'#' | b'/')) {
            self.skip_trivia(!self.lines_matter);
        }
    }

    pub fn skip_lines(&mut self) {
        self.skip_trivia(true);
    }

    fn skip_trivia(&mut self, lines: bool) {
        loop {
            match self.peek() {
                Some(b' ') => self.skip_while(|byte| byte == b' '),
                Some(b'\t') => self.at += 1,
                Some(b'\n') if lines => self.at += 1,
                Some(b'\r') if lines && self.peek_at(1) == Some(b'\n') => self.at += 2,
                Some(b'#' | b'/') if self.skip_comment() => {}
                _ => return,
            }
        }
    }

    fn skip_comment(&mut self) -> bool {
        let (start, rest) = (self.at, self.rest());
        self.at += match rest {
            [b'#', ..] | [b'/', b'/', ..] => match memchr::memchr(b'\n', rest) {
                Some(end) => end - usize::from(rest.get(end - 1) == Some(&b'\r')),
                None => rest.len(),
            },
            [b'/', b'*', inside @ ..] => match memchr::memmem::find(inside, b"*/") {
                Some(end) => end + 4,
                None => return false,
            },
            _ => return false,
        };
        // Looking ahead and recovering from an error both pass a comment twice.
        let span = self.span_from(start);
        if self.comments.last().is_none_or(|last| last.end <= span.start) {
            self.comments.push(span);
        }
        true
    }

    pub fn span_from(&self, start: usize) -> Span {
        self.span(start, self.at)
    }

    pub fn span(&self, start: usize, end: usize) -> Span {
        Span { file: self.file, start: self.offset + start as u32, end: self.offset + end as u32 }
    }

    #[cold]
    pub fn error_at(&self, start: usize, message: &str) -> Box<SyntaxError> {
        let width = self.text.get(start..).and_then(|rest| rest.chars().next()).map_or(0, char::len_utf8);
        Box::new(SyntaxError { message: message.to_owned(), span: self.span(start, start + width) })
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<SyntaxError> {
        let message = match self.rest() {
            [] => format!("expected {what}, but the text ends here"),
            [b'\n', ..] | [b'\r', b'\n', ..] => format!("expected {what}, but the line ends here"),
            [b'/', b'*', ..] => "this comment is never closed".to_owned(),
            [b'\'', ..] => "strings take double quotes, not single ones".to_owned(),
            [0xE2, 0x80, 0x9C | 0x9D, ..] => "strings take straight quotes, not curly ones".to_owned(),
            rest if rest.starts_with(b"<<<<<<<") => "this is an unresolved merge conflict".to_owned(),
            _ => format!("expected {what}"),
        };
        self.error_at(self.at, &message)
    }

    /// Parses something one level further down the tree.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = self.subtree(parse);
        self.depth -= 1;
        result
    }

    /// Parses something that [`Self::push_down`] may then move down, apart from its siblings.
    pub fn subtree<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let siblings = std::mem::replace(&mut self.deepest, self.depth);
        let result = parse(self);
        self.deepest = self.deepest.max(siblings);
        result
    }

    /// Accounts for a new parent above the subtree so far, as an operator is above its left side.
    pub fn push_down(&mut self) -> Parsed<()> {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH { Err(self.too_deep()) } else { Ok(()) }
    }

    #[cold]
    fn too_deep(&self) -> Box<SyntaxError> {
        self.error_at(self.at, &format!("this is nested or chained more than {MAX_DEPTH} levels deep"))
    }

    pub fn with_lines<T>(&mut self, matter: bool, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.lines_matter, matter);
        let result = parse(self);
        self.lines_matter = outer;
        result
    }
}
