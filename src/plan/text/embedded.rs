//! Finds JSON between the lines of a log.

use std::borrow::Cow;

use super::cursor::Cursor;
use super::scalar::quoted_string;

/// Keys that only the JSON of `terraform show` has. One of them is in nearly any long piece of it.
const PLAN_KEYS: [&str; 5] = ["resource_changes", "planned_values", "prior_state", "root_module", "errored"];
/// What `terraform show` starts with, be its keys sorted, and what may be printed in place of a plan.
const FIRST_KEYS: [&str; 7] =
    ["format_version", "terraform_version", "applyable", "checks", "configuration", "@level", "remote_plan_format"];

/// Whether the text has one of a plan's keys, be it inside another JSON string.
pub fn has_plan_key(text: &str) -> bool {
    if !text.contains("\":") {
        return false;
    }
    PLAN_KEYS.iter().any(|key| text.contains(&format!("\"{key}\":")) || text.contains(&format!("\"{key}\\\":")))
}

/// Whether JSON that starts like this, or holds this, must have come from Terraform.
pub fn is_from_terraform(text: &str) -> bool {
    let first_key = text.strip_prefix('{').and_then(|rest| quoted_string(rest.trim_ascii_start()));
    first_key.is_some_and(|(key, _)| FIRST_KEYS.contains(&key.as_str())) || has_plan_key(text)
}

/// Whether JSON has the text of a plan in a string, as a structured log does.
pub fn quotes_plan_text(text: &str) -> bool {
    text.starts_with(['{', '"']) && text.contains(" will perform the following actions:")
}

/// Whether a JSON object starts at the cursor. Terraform's own text never has a colon after a key.
pub fn starts_object(cursor: &Cursor<'_>) -> bool {
    match cursor.peek().and_then(|line| line.trim_ascii().strip_prefix('{')) {
        Some("") => cursor.lines.get(1).is_some_and(|next| starts_with_key(next)),
        Some(rest) => starts_with_key(rest),
        None => false,
    }
}

fn starts_with_key(text: &str) -> bool {
    quoted_string(text.trim_ascii_start()).is_some_and(|(_, rest)| rest.trim_ascii_start().starts_with(':'))
}

/// Takes the lines of the object that starts at the cursor, up to its end or to where it breaks off.
pub fn take_object<'a>(cursor: &mut Cursor<'a>) -> Cow<'a, str> {
    let mut lines = Vec::new();
    let mut depth = 0;
    while let Some(line) = cursor.peek().map(str::trim_ascii) {
        if !lines.is_empty() && !may_continue(line) {
            break;
        }
        lines.push(line);
        cursor.advance();
        match depth_after(line, depth) {
            Some(0) | None => break,
            Some(open) => depth = open,
        }
    }
    match lines.as_slice() {
        [only] => Cow::Borrowed(only),
        _ => Cow::Owned(lines.join("\n")),
    }
}

fn may_continue(line: &str) -> bool {
    match line.as_bytes() {
        [b'{', b'"', ..] => !line.starts_with("{\"format_version\""),
        [] | [b'"' | b'{' | b'}' | b'[' | b']' | b',' | b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => true,
        _ => ["true", "false", "null"].contains(&line.trim_end_matches(',')),
    }
}

/// How many brackets are open after the line, or `None` if it stops inside a string.
fn depth_after(line: &str, mut depth: usize) -> Option<usize> {
    let mut in_string = false;
    let mut is_escaped = false;
    for byte in line.bytes() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    if in_string { None } else { Some(depth) }
}
