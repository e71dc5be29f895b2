//! Reads a string of several lines, which the plan shows as a diff between `<<-EOT` and `EOT`.

use super::cursor::Cursor;
use super::scalar::{Mark, marked, trim_indent};
use super::values::Pair;

/// The string's lines stand this far to the right of its name, with their markers in between.
const INDENT: usize = 4;

/// Both strings and the rest of the closing line, or `None` if the text stops first. `column` is that of the name.
pub fn read<'a>(cursor: &mut Cursor<'a>, mark: Mark, column: usize) -> Option<(Pair, &'a str)> {
    let (mut before, mut after) = (String::new(), String::new());
    loop {
        let line = cursor.peek()?;
        cursor.advance();
        if let Some(rest) = after_terminator(line, column) {
            // Whether a string ends in a newline is not shown, so that must be what changed.
            if mark == Mark::Change && before == after && !rest.contains("->") {
                before.pop();
            }
            return Some((Pair { before: before.into(), after: after.into() }, rest));
        }
        let (line_mark, content) = content(line, mark, column);
        for (side, lacks) in [(&mut before, Mark::Add), (&mut after, Mark::Remove)] {
            if line_mark != lacks {
                side.push_str(content);
                side.push('\n');
            }
        }
    }
}

fn after_terminator(line: &str, column: usize) -> Option<&str> {
    let text = trim_indent(line);
    let rest = text.strip_prefix("EOT").filter(|_| line.len() - text.len() < column + INDENT)?;
    (rest.is_empty() || rest.starts_with([' ', ','])).then_some(rest)
}

fn content(line: &str, of_string: Mark, column: usize) -> (Mark, &str) {
    if let Some((margin, content)) = line.split_at_checked(column + INDENT) {
        match margin.trim_ascii() {
            "" => return (Mark::Same, content),
            "+" => return (Mark::Add, content),
            "-" => return (Mark::Remove, content),
            _ => {}
        }
    }
    // The line is empty, or the paste lost its indentation.
    match line.trim_ascii() {
        "+" if of_string == Mark::Change => (Mark::Add, ""),
        "-" if of_string == Mark::Change => (Mark::Remove, ""),
        text if of_string == Mark::Change && text.starts_with(['+', '-']) => marked(text),
        text => (Mark::Same, text),
    }
}
