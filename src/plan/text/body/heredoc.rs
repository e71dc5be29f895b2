//! Reads a string of several lines, which the plan shows as a diff of its lines.
//!
//! ```text
//!   ~ user_data = <<-EOT
//!         #!/bin/sh
//!       - echo old
//!       + echo new
//!     EOT
//! ```

use crate::plan::text::cursor::Cursor;
use crate::plan::text::sides::ValuePair;
use crate::plan::text::tokens::{Mark, indent_of, split_mark, trim_indent};

/// The string's lines start this far to the right of the attribute's name, with their marks in between.
const INDENT: usize = 4;

/// Reads the lines after `<<-EOT`. Returns the strings before and after, and what follows `EOT` on the closing line.
/// Returns `None` if the text ends first.
pub fn read<'a>(cursor: &mut Cursor<'a>, string_mark: Mark, name_column: usize) -> Option<(ValuePair, &'a str)> {
    let content_column = name_column + INDENT;
    let mut before = String::new();
    let mut after = String::new();
    loop {
        let line = cursor.peek()?;
        cursor.advance();
        if let Some(rest) = strip_terminator(line, content_column) {
            // The text does not show whether a string ends in a line break. So that is what differs in a changed
            // string whose lines are all the same.
            if string_mark == Mark::Change && before == after && !rest.contains("->") {
                before.pop();
            }
            return Some((ValuePair { before: before.into(), after: after.into() }, rest));
        }
        let (line_mark, content) = split_line(line, string_mark, content_column);
        if line_mark != Mark::Add {
            push_line(&mut before, content);
        }
        if line_mark != Mark::Remove {
            push_line(&mut after, content);
        }
    }
}

fn push_line(string: &mut String, line: &str) {
    string.push_str(line);
    string.push('\n');
}

/// What follows `EOT`, if the line closes the heredoc. An `EOT` that is indented like the content is part of the
/// string.
fn strip_terminator(line: &str, content_column: usize) -> Option<&str> {
    let rest = trim_indent(line).strip_prefix("EOT")?;
    let is_whole_word = rest.is_empty() || rest.starts_with([' ', ',']);
    if is_whole_word && indent_of(line) < content_column { Some(rest) } else { None }
}

/// Splits a line into its mark and its content. Only the column can tell a mark from a `-` that starts a YAML item.
fn split_line(line: &str, string_mark: Mark, content_column: usize) -> (Mark, &str) {
    if let Some((margin, content)) = line.split_at_checked(content_column) {
        match margin.trim_ascii() {
            "" => return (Mark::Same, content),
            "+" => return (Mark::Add, content),
            "-" => return (Mark::Remove, content),
            _ => {}
        }
    }
    // The line is empty, or the paste lost its indentation. Only a changed string has marks on its lines.
    let text = line.trim_ascii();
    if string_mark != Mark::Change || !text.starts_with(['+', '-']) {
        return (Mark::Same, text);
    }
    match text {
        "+" => (Mark::Add, ""),
        "-" => (Mark::Remove, ""),
        _ => split_mark(text),
    }
}
