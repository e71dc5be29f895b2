//! Reads Terraform's warnings and errors, with or without their box.

use super::cursor::Cursor;
use super::header::Header;
use super::landmark::landmark;
use super::prose::is_rule;
use super::scalar::trim_indent;
use super::{atlantis, embedded};
use crate::model::Diagnostic;

/// Reads the diagnostic that starts at the cursor. An empty box gives none.
pub fn read(cursor: &mut Cursor<'_>) -> Option<Diagnostic> {
    if trim_indent(cursor.peek()?).starts_with('╷') {
        cursor.advance();
    }
    let first = cursor.peek_filled()?;
    let is_boxed = unboxed(first).is_some();
    let (indent, title) = (first.len() - trim_indent(first).len(), unboxed(first).unwrap_or(first).trim_ascii());
    let (level, summary) = title.split_once(": ").filter(|(level, _)| matches!(*level, "Error" | "Warning"))?;
    let mut diagnostic = Diagnostic { is_error: level == "Error", summary: summary.into(), ..Diagnostic::default() };
    cursor.advance();
    while let Some(line) = cursor.peek() {
        let text = match unboxed(line) {
            Some(inner) if is_boxed && !inner.starts_with("Error: ") && !inner.starts_with("Warning: ") => inner,
            None if is_boxed && line.trim_ascii().is_empty() => {
                cursor.advance();
                continue;
            }
            _ if is_boxed || ends_unboxed(line.trim_ascii()) || starts_plan_json(cursor) => break,
            _ => line.get(indent.min(line.len() - trim_indent(line).len())..).unwrap_or(line),
        };
        if diagnostic.file.is_none() {
            locate(&mut diagnostic, text.trim_ascii());
        }
        diagnostic.body.push(text.trim_ascii_end().into());
        cursor.advance();
    }
    if cursor.peek().is_some_and(|line| trim_indent(line).starts_with('╵')) {
        cursor.advance();
    }
    let body = &mut diagnostic.body;
    body.truncate(body.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1));
    Some(diagnostic)
}

fn unboxed(line: &str) -> Option<&str> {
    let inner = trim_indent(line).strip_prefix(['│', '|'])?;
    Some(inner.strip_prefix(' ').unwrap_or(inner))
}

/// A provider's error may quote JSON too, so only what starts as a plan does ends the message.
fn starts_plan_json(cursor: &Cursor<'_>) -> bool {
    match cursor.lines {
        [first, second, ..] if first.trim_ascii() == "{" => embedded::is_from_terraform(&format!("{{{second}")),
        [first, ..] => embedded::is_from_terraform(first.trim_ascii()),
        [] => false,
    }
}

fn ends_unboxed(text: &str) -> bool {
    const FOOTERS: [&str; 8] = [
        "Saved the plan to:",
        "This plan was saved to:",
        "Note: You didn't",
        "Releasing state lock",
        "Refreshing Terraform state",
        "```",
        "##[",
        "╵",
    ];
    landmark(text).is_some()
        || is_rule(text)
        || atlantis::Line::parse(text).is_some()
        || text.ends_with(" will perform the following actions:")
        || Header::parse(text).is_some()
        || FOOTERS.iter().any(|footer| text.starts_with(footer))
}

/// Reads `on main.tf line 9, in locals:`.
fn locate(diagnostic: &mut Diagnostic, text: &str) -> Option<()> {
    let (file, rest) = text.strip_prefix("on ")?.split_once(" line ")?;
    let (line, context) = rest.split_once(", in ").map_or((rest, None), |(line, context)| (line, Some(context)));
    diagnostic.line = Some(line.trim_end_matches(':').parse().ok()?);
    diagnostic.file = Some(file.replace('\\', "/"));
    diagnostic.context = context.map(|context| context.trim_end_matches(':').into());
    Some(())
}
