//! A position in the lines of one Terraform run, shared by the readers of its different parts.

/// Each element that `# (3 unchanged elements hidden)` counts becomes a value. Such counts are believed up to this
/// total, so that one line with a huge number cannot fill the memory.
const MAX_HIDDEN_ELEMENTS: usize = 1 << 20;

pub struct Cursor<'a> {
    /// The lines that have not been read yet.
    pub lines: &'a [&'a str],
    hidden_elements_left: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(lines: &'a [&'a str]) -> Self {
        Cursor { lines, hidden_elements_left: MAX_HIDDEN_ELEMENTS }
    }

    pub fn peek(&self) -> Option<&'a str> {
        self.lines.first().copied()
    }

    pub fn advance(&mut self) {
        self.lines = self.lines.get(1..).unwrap_or_default();
    }

    /// Skips blank lines and returns the next line, without moving past it.
    pub fn peek_non_blank(&mut self) -> Option<&'a str> {
        while self.peek()?.trim_ascii_end().is_empty() {
            self.advance();
        }
        self.peek()
    }

    /// Returns how many of `count` hidden elements may be built. Past the limit that is still one, so that the list
    /// is not mistaken for one that is shown in full.
    pub fn allow_hidden_elements(&mut self, count: usize) -> usize {
        let allowed = count.min(self.hidden_elements_left.max(1));
        self.hidden_elements_left = self.hidden_elements_left.saturating_sub(allowed);
        allowed
    }
}
