//! Takes off what terminals, CI systems and Terragrunt put around Terraform's lines.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::scalar::quoted_string;
use crate::plan::ReadError;

/// A plan of 30,000 changes has about two million.
const MAX_LINES: usize = 20_000_000;

/// Box-drawing characters as PowerShell garbles them, from code pages 437 and 1252.
const GARBLED: [(&str, &str, &str); 5] =
    [("Γöé", "â”‚", "│"), ("Γò╖", "â•·", "╷"), ("Γò╡", "â•µ", "╵"), ("ΓöÇ", "â”€", "─"), ("Γö£", "â”œ", "├")];

const LOG_LEVELS: [&str; 7] = ["STDOUT", "STDERR", "INFO", "WARN", "ERROR", "DEBUG", "TRACE"];

/// The lines of one run. Terragrunt interleaves several.
pub struct Unit<'a> {
    pub name: Option<&'a str>,
    pub lines: Vec<&'a str>,
}

/// The text without terminal escapes, and with the characters that copying garbles put back.
pub fn clean(text: &str) -> Cow<'_, str> {
    let mut text = without_escapes(text);
    if text.is_ascii() {
        return text;
    }
    let garbled = GARBLED.iter().flat_map(|&(dos, windows, right)| [(dos, right), (windows, right)]);
    for (wrong, right) in garbled.chain([("\n\u{feff}", "\n")]) {
        if contains(&text, wrong) {
            text = text.replace(wrong, right).into();
        }
    }
    if contains(&text, "\u{a0}") { with_plain_spaces(&text).into() } else { text }
}

/// A browser's copy has spaces that do not break. In a value they are kept, unless even the indentation has them.
fn with_plain_spaces(text: &str) -> String {
    let is_indented = ["\n\u{a0}", "\n \u{a0}"].iter().any(|start| contains(text, start));
    let may_hold_value = |line: &str| !is_indented && (line.starts_with("    ") || line.contains('"'));
    text.split_inclusive('\n')
        .map(|line| if may_hold_value(line) { line.into() } else { line.replace('\u{a0}', " ") })
        .collect()
}

fn contains(text: &str, needle: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), needle.as_bytes()).is_some()
}

fn without_escapes(text: &str) -> Cow<'_, str> {
    let find_escape = |text: &str| memchr::memchr(0x1B, text.as_bytes());
    if find_escape(text).is_none() {
        return text.into();
    }
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, escape)) = find_escape(rest).and_then(|at| rest.split_at_checked(at)) {
        plain.push_str(before);
        rest = escape.get(escape_length(escape)..).unwrap_or_default();
    }
    (plain + rest).into()
}

fn escape_length(escape: &str) -> usize {
    let until = |start: usize, ends: &dyn Fn(u8) -> bool| {
        escape.bytes().skip(start).position(ends).map_or(escape.len(), |at| start + at)
    };
    match escape.as_bytes() {
        // Jenkins hides its notes behind the code for invisible text.
        [_, b'[', b'8', b'm', b'h', b'a', b':', ..] => until(1, &|byte| byte == 0x1B || byte == b'\n'),
        [_, b'[', ..] => {
            let end = until(2, &|byte| !(0x20..0x40).contains(&byte));
            end + usize::from(escape.as_bytes().get(end).is_some_and(|last| (0x40..0x7F).contains(last)))
        }
        [_, b']', ..] => {
            let end = until(2, &|byte| matches!(byte, 0x07 | 0x1B | b'\n'));
            end + usize::from(escape.as_bytes().get(end) == Some(&0x07))
        }
        [_, b'\\', ..] => 2,
        _ => 1,
    }
}

/// Splits cleaned text into its units, in the order of their names.
pub fn units(text: &str) -> Result<Vec<Unit<'_>>, ReadError> {
    let line_end = if memchr::memchr(b'\n', text.as_bytes()).is_some() { b'\n' } else { b'\r' };
    let count = memchr::memchr_iter(line_end, text.as_bytes()).count();
    if count > MAX_LINES {
        return Err(ReadError::TooManyLines(MAX_LINES));
    }
    let (mut plain, mut named) = (Vec::with_capacity(count + 1), FxHashMap::<&str, Vec<&str>>::default());
    let mut start = 0;
    for end in memchr::memchr_iter(line_end, text.as_bytes()).chain([text.len()]) {
        match unwrap(text.get(start..end).unwrap_or_default()) {
            (None, line) => plain.push(line),
            (Some(name), line) => named.entry(name).or_default().push(line),
        }
        start = end + 1;
    }
    let mut units: Vec<_> = named.into_iter().map(|(name, lines)| Unit { name: Some(name), lines }).collect();
    units.push(Unit { name: None, lines: plain });
    units.sort_by_key(|unit| unit.name);
    Ok(units)
}

/// A line's unit, and the line as Terraform wrote it.
pub fn unwrap(line: &str) -> (Option<&str>, &str) {
    let mut line = line.trim_end_matches('\r');
    if line.starts_with([' ', '+', '-', '~']) {
        return (None, line);
    }
    // GitLab's section markers and progress meters are drawn over, after a carriage return.
    line = line.rsplit_once('\r').map_or(line, |(_, shown)| shown);
    if line.contains("section_start:") || line.contains("section_end:") {
        return (None, "");
    }
    // `gh run view --log` puts the job and the step first.
    line = line.splitn(3, '\t').nth(2).and_then(after_time).unwrap_or(line);
    while let Some(rest) = after_time(line) {
        line = rest;
    }
    line = line.strip_prefix("> ").or_else(|| line.strip_prefix('>').filter(|rest| rest.is_empty())).unwrap_or(line);
    after_terragrunt(line).or_else(|| after_unit(line).map(|(unit, rest)| (Some(unit), rest))).unwrap_or((None, line))
}

/// Strips `2026-01-02T03:04:05.678Z `, `[03:04:05] ` and their kind, with GitLab's stream marker.
fn after_time(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}');
    let inner = line.strip_prefix('[').unwrap_or(line);
    let in_time = |byte: u8| byte.is_ascii_digit() || b":.,-+/TZ".contains(&byte);
    let mut length = inner.bytes().take_while(|&byte| in_time(byte)).count();
    if length == "2026-01-02".len() && inner.as_bytes().get(length) == Some(&b' ') {
        length += 1 + inner.bytes().skip(length + 1).take_while(|&byte| in_time(byte)).count();
    }
    let (time, rest) = inner.split_at_checked(length)?;
    let rest = if inner.len() < line.len() { rest.strip_prefix(']')? } else { rest };
    if !time.starts_with(|first: char| first.is_ascii_digit()) || time.matches(':').count() < 2 {
        return None;
    }
    match rest.as_bytes() {
        [] => Some(rest),
        [b' ', b'0'..=b'9', b'0'..=b'9', b'O' | b'E'] => Some(""),
        [b' ', b'0'..=b'9', b'0'..=b'9', b'O' | b'E', b' ' | b'+', ..] => rest.get(5..),
        [b' ' | b'\t', ..] => rest.get(1..),
        _ => None,
    }
}

/// Reads `STDOUT [unit] terraform: line`. Terragrunt's own chatter becomes a blank line, and its errors are kept.
fn after_terragrunt(line: &str) -> Option<(Option<&str>, &str)> {
    let (level, rest) = line.trim_ascii_start().split_once(' ').filter(|(level, _)| LOG_LEVELS.contains(level))?;
    let rest = rest.trim_ascii_start();
    let (unit, rest) = after_unit(rest).map_or((None, rest), |(unit, rest)| (Some(unit), rest));
    let is_tool = |name: &str| !name.contains(' ') && (name.contains("terraform") || name.contains("tofu"));
    Some(match rest.split_once(':').filter(|(name, _)| is_tool(name)) {
        Some((_, text)) => (unit, text.strip_prefix(' ').unwrap_or(text)),
        None if matches!(level, "STDOUT" | "STDERR") => (unit, rest),
        None if matches!(level, "WARN" | "ERROR") => (None, line),
        None => (None, ""),
    })
}

fn after_unit(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.strip_prefix('[')?.split_once(']')?;
    let is_name = !name.is_empty() && !name.contains(['"', '{', '[']) && !["Pipeline", "command"].contains(&name);
    Some((name, rest.strip_prefix(' ').or(rest.is_empty().then_some(rest)).filter(|_| is_name)?))
}

/// Plan JSON inside a log or a code fence.
pub fn embedded_json(lines: &[&str]) -> Option<String> {
    // Terraform starts with the first, and a tool that sorts the keys with one of the next.
    const FIRST_KEYS: [&str; 5] = ["format_version", "applyable", "checks", "configuration", "@level"];
    let starts_document =
        |line: &str| quoted_string(line.trim_ascii()).is_some_and(|(key, _)| FIRST_KEYS.contains(&&*key));
    let start = lines.iter().enumerate().position(|(index, line)| match line.trim_ascii().strip_prefix('{') {
        Some("") => lines.get(index + 1).is_some_and(|next| starts_document(next)),
        Some(rest) => starts_document(rest),
        None => false,
    })?;
    Some(lines.get(start..)?.join("\n"))
}
