//! A position in the lines of one Terraform run.

/// A count of hidden elements is believed up to this many in all, so that one line cannot fill the memory.
const MAX_HIDDEN_ELEMENTS: usize = 1 << 20;

pub struct Cursor<'a> {
    pub lines: &'a [&'a str],
    pub hidden_budget: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(lines: &'a [&'a str]) -> Self {
        Cursor { lines, hidden_budget: MAX_HIDDEN_ELEMENTS }
    }

    pub fn peek(&self) -> Option<&'a str> {
        self.lines.first().copied()
    }

    pub fn advance(&mut self) {
        self.lines = self.lines.get(1..).unwrap_or_default();
    }

    /// The next line that is not blank, without moving past it.
    pub fn peek_filled(&mut self) -> Option<&'a str> {
        while self.peek()?.trim_ascii_end().is_empty() {
            self.advance();
        }
        self.peek()
    }
}
