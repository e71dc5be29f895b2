//! A word of a script, with access to what stands around it.

use std::ops::Range;

use super::references::is_reference;
use super::scanning::{argument_at, head, leading_spaces, tail};

/// How many bytes are read on each side of a word, which keeps the search linear.
pub const MAX_CONTEXT: usize = 512;

/// A run of letters, digits, `_`, `-` and `.`, such as `DB_PASSWORD` or `--api-key`.
#[derive(Clone, Copy)]
pub struct Word<'t> {
    /// The text that the word is part of. All positions are byte offsets into it.
    pub text: &'t str,
    pub start: usize,
    pub end: usize,
    /// The word before this one, or nothing at the start of the text.
    pub previous: &'t str,
}

impl<'t> Word<'t> {
    pub fn as_str(self) -> &'t str {
        self.text_in(&(self.start..self.end))
    }

    pub fn text_in(self, range: &Range<usize>) -> &'t str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    /// The text just before the word, which may span several lines.
    pub fn context_before(self) -> &'t str {
        let context_start = self.text.ceil_char_boundary(self.start.saturating_sub(MAX_CONTEXT));
        self.text_in(&(context_start..self.start))
    }

    /// The line up to the word. An escaped line break in a JSON string starts a line too.
    pub fn line_before(self) -> &'t str {
        let line = self.context_before().rsplit('\n').next().unwrap_or_default();
        line.rsplit("\\n").next().unwrap_or(line)
    }

    /// All of the text after the word.
    pub fn text_after(self) -> &'t str {
        tail(self.text, self.end)
    }

    /// The line after the word.
    pub fn line_after(self) -> &'t str {
        head(self.text_after(), MAX_CONTEXT).split('\n').next().unwrap_or_default()
    }

    /// The argument that follows the word after a space, unless it only refers to a secret.
    pub fn next_argument(self) -> Option<Range<usize>> {
        let spaces = leading_spaces(self.line_after());
        if spaces == 0 {
            return None;
        }
        self.argument_unless_reference(self.end + spaces)
    }

    pub fn argument_unless_reference(self, start: usize) -> Option<Range<usize>> {
        self.unless_reference(argument_at(self.text, start))
    }

    /// The range, unless its text only says where a secret is kept, as `$TOKEN` does.
    pub fn unless_reference(self, range: Range<usize>) -> Option<Range<usize>> {
        if is_reference(self.text_in(&range)) { None } else { Some(range) }
    }
}
