//! Finds JSON between the lines of a log, as when a CI job runs `terraform show -json tfplan` among its other steps.
//!
//! Nothing is parsed here. These are quick tests of whether a piece of text is worth handing to the JSON reader.

use std::borrow::Cow;

use super::cursor::Cursor;
use super::tokens::quoted_string;

/// How the JSON of a plan starts, unless another program has reformatted it.
pub const PLAN_JSON_START: &str = "{\"format_version\"";
/// Keys that only the JSON of `terraform show` has. Nearly any long piece of it holds one of them.
const PLAN_KEYS: [&str; 5] = ["resource_changes", "planned_values", "prior_state", "root_module", "errored"];
/// The first key of a plan, also once its keys are sorted, and of what Terraform may print in place of a plan.
const FIRST_KEYS: [&str; 7] =
    ["format_version", "terraform_version", "applyable", "checks", "configuration", "@level", "remote_plan_format"];

/// Whether the text has one of a plan's keys, even with its quotes escaped inside another JSON string.
pub fn has_plan_key(text: &str) -> bool {
    // Few lines have any JSON key, and this spares the others the searches below.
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

/// Whether a JSON object starts at the cursor. The colon gives it away: plan text has `=` after a key.
pub fn is_at_object(cursor: &Cursor<'_>) -> bool {
    match cursor.peek().and_then(|line| line.trim_ascii().strip_prefix('{')) {
        Some("") => cursor.lines.get(1).is_some_and(|next_line| starts_with_json_key(next_line)),
        Some(rest) => starts_with_json_key(rest),
        None => false,
    }
}

fn starts_with_json_key(text: &str) -> bool {
    quoted_string(text.trim_ascii_start()).is_some_and(|(_, rest)| rest.trim_ascii_start().starts_with(':'))
}

/// Takes the lines of the object that starts at the cursor, up to its end or to where it breaks off.
pub fn take_object<'a>(cursor: &mut Cursor<'a>) -> Cow<'a, str> {
    let mut lines = Vec::new();
    let mut open_brackets = 0;
    while let Some(line) = cursor.peek().map(str::trim_ascii) {
        if !lines.is_empty() && !may_continue_json(line) {
            break;
        }
        lines.push(line);
        cursor.advance();
        match open_brackets_after(line, open_brackets) {
            Some(0) | None => break,
            Some(count) => open_brackets = count,
        }
    }
    // A plan is usually one very long line, which is not worth copying.
    match lines.as_slice() {
        [only_line] => Cow::Borrowed(only_line),
        _ => Cow::Owned(lines.join("\n")),
    }
}

/// Whether the line can be a further line of indented JSON. The start of another plan is not.
fn may_continue_json(line: &str) -> bool {
    if line.starts_with(PLAN_JSON_START) {
        return false;
    }
    match line.as_bytes() {
        [] | [b'"' | b'{' | b'}' | b'[' | b']' | b',' | b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => true,
        _ => ["true", "false", "null"].contains(&line.trim_end_matches(',')),
    }
}

/// How many brackets are open after the line, or `None` if it stops inside a string.
fn open_brackets_after(line: &str, mut open_brackets: usize) -> Option<usize> {
    let mut is_in_string = false;
    let mut is_escaped = false;
    for byte in line.bytes() {
        if is_escaped {
            is_escaped = false;
            continue;
        }
        match byte {
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b'{' | b'[' if !is_in_string => open_brackets += 1,
            b'}' | b']' if !is_in_string => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
    }
    if is_in_string { None } else { Some(open_brackets) }
}
