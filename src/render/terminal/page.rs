//! Lines for a terminal: styles, columns and wrapping. All text goes through here, and is made harmless.

use std::fmt::Write as _;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::render::words::{is_plain_ascii, one_line};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();
pub const MAGENTA: Style = AnsiColor::Magenta.on_default();

/// Sentences are hard to read in longer lines, however wide the terminal is.
const MAX_PROSE_WIDTH: usize = 100;
const MIN_WIDTH: usize = 40;
const FLUSH_BYTES: usize = 1 << 16;

pub struct Page<'a> {
    out: &'a mut dyn Write,
    buffer: String,
    color: bool,
    pub width: usize,
    column: usize,
    /// Spaces that are written only if something follows them on the line.
    padding: usize,
    is_started: bool,
    wants_gap: bool,
}

pub fn width_of(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

impl<'a> Page<'a> {
    pub fn new(out: &'a mut dyn Write, width: usize, color: bool) -> Page<'a> {
        let width = width.max(MIN_WIDTH);
        Page { out, buffer: String::new(), color, width, column: 0, padding: 0, is_started: false, wants_gap: false }
    }

    pub fn prose_width(&self) -> usize {
        self.width.min(MAX_PROSE_WIDTH)
    }

    pub fn column(&self) -> usize {
        self.column
    }

    pub fn put(&mut self, style: Style, text: &str) -> &mut Self {
        if text.is_empty() {
            return self;
        }
        if std::mem::take(&mut self.wants_gap) && self.is_started {
            self.buffer.push('\n');
        }
        self.is_started = true;
        // CI runners obey `::name` at the start of a line and `##[name]` anywhere in one.
        let starts_command = self.column == self.padding && text.trim_start().starts_with("::");
        self.buffer.extend(std::iter::repeat_n(' ', std::mem::take(&mut self.padding)));
        if starts_command {
            self.buffer.push('\\');
            self.column += 1;
        }
        let is_styled = self.color && style != PLAIN;
        if is_styled {
            write!(self.buffer, "{style}").ok();
        }
        if is_plain_ascii(text) && !text.as_bytes().contains(&b'#') {
            self.buffer.push_str(text);
            self.column += text.len();
        } else {
            let text = one_line(text).replace("##[", "##\\[").replace("##vso[", "##vso\\[");
            self.buffer.push_str(&text);
            self.column += text.width();
        }
        if is_styled {
            self.buffer.push_str("\x1b[0m");
        }
        self
    }

    pub fn space(&mut self, count: usize) -> &mut Self {
        self.padding += count;
        self.column += count;
        self
    }

    /// Moves on to a column, unless the line is past it.
    pub fn tab(&mut self, column: usize) -> &mut Self {
        self.space(column.saturating_sub(self.column))
    }

    pub fn end(&mut self) {
        self.buffer.push('\n');
        self.column = 0;
        self.padding = 0;
    }

    /// Asks for one empty line before whatever comes next.
    pub fn gap(&mut self) -> &mut Self {
        self.wants_gap = true;
        self
    }

    /// Continues the line with words, wrapped to the column where they start. A long word is never cut.
    pub fn flow(&mut self, style: Style, text: &str) -> &mut Self {
        self.flow_from(self.column, style, text)
    }

    pub fn flow_from(&mut self, indent: usize, style: Style, text: &str) -> &mut Self {
        let mut rest = text;
        while !rest.is_empty() {
            let (line, tail) = split_line(rest, self.prose_width().saturating_sub(self.column));
            self.put(style, line);
            rest = tail;
            if !rest.is_empty() {
                self.end();
                self.space(indent);
            }
        }
        self
    }

    /// Words a little to the right, or on the next line if they do not fit.
    pub fn aside(&mut self, indent: usize, style: Style, words: &str) -> &mut Self {
        if words.is_empty() {
            return self;
        }
        if self.column + 3 + width_of(words) <= self.width {
            return self.space(3).put(style, words);
        }
        self.end();
        self.space(indent).flow(style, words)
    }

    /// Ends a heading with a cause or a rule at the right margin. The place is left out if there is no room for it.
    pub fn tag(&mut self, place: &str, id: &str) {
        let column = self.prose_width().saturating_sub(width_of(id));
        if self.column + width_of(place) + 4 <= column {
            self.tab(column - width_of(place) - 2).put(DIM, place);
        }
        self.space(2).tab(column).put(MAGENTA, id).end();
    }

    pub fn paragraph(&mut self, indent: usize, style: Style, text: &str) {
        self.space(indent).flow(style, text).end();
    }

    /// Writes out what has gathered, if that is much or `force` is set.
    pub fn flush(&mut self, force: bool) -> io::Result<()> {
        if force || self.buffer.len() >= FLUSH_BYTES {
            self.out.write_all(self.buffer.as_bytes())?;
            self.buffer.clear();
        }
        Ok(())
    }
}

/// As many words as fit, and at least one. Then the rest.
fn split_line(text: &str, room: usize) -> (&str, &str) {
    if text.len() <= room {
        return (text, "");
    }
    let mut end = 0;
    let mut width = 0;
    let mut in_code = false;
    let mut outside_code = 0;
    for word in text.split_inclusive(' ') {
        // A word that is too long for any line stays with a short one before it, such as "on".
        if width > 3 && width + width_of(word.trim_end()) > room {
            // Code in backticks moves to the next line whole, unless that leaves this one nearly empty.
            end = if outside_code > end / 3 { outside_code } else { end };
            break;
        }
        end += word.len();
        width += width_of(word);
        in_code ^= word.matches('`').count() % 2 == 1;
        outside_code = if in_code { outside_code } else { end };
    }
    let (line, rest) = text.split_at(end);
    (line.trim_end_matches(' '), rest.trim_start_matches(' '))
}
