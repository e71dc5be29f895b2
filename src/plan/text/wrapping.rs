//! Takes off what terminals, CI systems and Terragrunt put around Terraform's lines.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::landmark::{Landmark, landmark};
use super::{embedded, terragrunt};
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
    /// Whether its name is from a line of Terragrunt's log. Other programs put words in brackets too.
    pub is_terragrunt: bool,
}

/// A line without its prefixes, and what they said.
pub struct Line<'a> {
    pub unit: Option<&'a str>,
    pub speaker: Speaker,
    pub text: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    /// No prefix tells.
    Unknown,
    /// Terraform, as Terragrunt passes it on.
    Terraform,
    /// The progress messages of Terragrunt or another program.
    Chatter,
    Warning,
    /// An error of Terragrunt itself.
    Error,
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

/// Splits cleaned text into its units, in the order of their names, and what Terragrunt says about them.
pub fn units(text: &str) -> Result<(Vec<Unit<'_>>, terragrunt::Run<'_>), ReadError> {
    let line_end = if memchr::memchr(b'\n', text.as_bytes()).is_some() { b'\n' } else { b'\r' };
    let count = memchr::memchr_iter(line_end, text.as_bytes()).count();
    if count > MAX_LINES {
        return Err(ReadError::TooManyLines(MAX_LINES));
    }
    let mut plain = Unit { name: None, lines: Vec::with_capacity(count + 1), is_terragrunt: false };
    let mut named = FxHashMap::<&str, Unit>::default();
    let mut run = terragrunt::Run::default();
    let mut start = 0;
    for end in memchr::memchr_iter(line_end, text.as_bytes()).chain([text.len()]) {
        let line = parse(text.get(start..end).unwrap_or_default());
        start = end + 1;
        if run.takes(&line) {
            continue;
        }
        match line.unit {
            None => plain.lines.push(line.text),
            Some(name) => {
                let unit =
                    named.entry(name).or_insert(Unit { name: line.unit, lines: Vec::new(), is_terragrunt: false });
                unit.lines.push(line.text);
                unit.is_terragrunt |= line.speaker == Speaker::Terraform;
            }
        }
    }
    let mut units: Vec<Unit> = named.into_values().chain([plain]).collect();
    units.sort_by_key(|unit| unit.name);
    Ok((units, run))
}

/// A line's unit, and the line as Terraform wrote it. What another program logs becomes a blank line.
pub fn unwrap(line: &str) -> (Option<&str>, &str) {
    let line = parse(line);
    match line.speaker {
        Speaker::Unknown | Speaker::Terraform => (line.unit, line.text),
        Speaker::Chatter | Speaker::Warning | Speaker::Error => (None, ""),
    }
}

pub fn parse(line: &str) -> Line<'_> {
    let unprefixed = |text| Line { unit: None, speaker: Speaker::Unknown, text };
    let mut line = line.trim_end_matches('\r');
    if line.starts_with([' ', '+', '-', '~']) {
        return unprefixed(line);
    }
    // GitLab's section markers and progress meters are drawn over, after a carriage return.
    line = line.rsplit_once('\r').map_or(line, |(_, shown)| shown);
    // `gh run view --log` puts the job and the step first.
    line = line.splitn(3, '\t').nth(2).and_then(after_time).unwrap_or(line);
    let mut has_terragrunt_time = false;
    while let Some(rest) = after_time(line) {
        has_terragrunt_time = line.len() - rest.len() == "08:53:53.521 ".len() && !line.starts_with('[');
        line = rest;
    }
    if line.starts_with("section_start:") || line.starts_with("section_end:") {
        return unprefixed("");
    }
    line = line.strip_prefix("> ").or_else(|| line.strip_prefix('>').filter(|rest| rest.is_empty())).unwrap_or(line);
    if let Some(logged) = after_level(line, has_terragrunt_time).or_else(|| older_terragrunt_error(line)) {
        return logged;
    }
    match after_unit(line) {
        Some((unit, text)) => Line { unit: Some(unit), speaker: Speaker::Unknown, text },
        None => unprefixed(line),
    }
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

/// Reads `STDOUT [unit] terraform: line` and `ERROR  [unit] message`.
fn after_level(line: &str, has_terragrunt_time: bool) -> Option<Line<'_>> {
    // A line of a heredoc may start with any word.
    if line.starts_with("    ") {
        return None;
    }
    let (level, rest) = line.trim_ascii_start().split_once(' ').filter(|(level, _)| LOG_LEVELS.contains(level))?;
    // Terragrunt pads the level to six letters. The errors of other programs in the same log say nothing of the plan.
    let is_terragrunt = has_terragrunt_time || rest.starts_with(' ');
    let rest = rest.trim_ascii_start();
    let (unit, text) = after_unit(rest).map_or((None, rest), |(unit, rest)| (Some(unit), rest));
    if let Some((name, text)) = text.split_once(':')
        && !name.contains([' ', '"'])
        && (name.contains("terraform") || name.contains("tofu"))
    {
        return Some(Line { unit, speaker: Speaker::Terraform, text: text.strip_prefix(' ').unwrap_or(text) });
    }
    Some(match level {
        "STDOUT" | "STDERR" => Line { unit, speaker: Speaker::Terraform, text },
        "ERROR" if is_terragrunt => Line { unit, speaker: Speaker::Error, text },
        // A plan that a script sends through its own logger must not vanish with the chatter.
        _ if embedded::has_plan_key(text) || landmark(text) == Some(Landmark::Counts) => {
            Line { unit: None, speaker: Speaker::Unknown, text: line }
        }
        "ERROR" | "WARN" => Line { unit: None, speaker: Speaker::Warning, text: line },
        _ if is_terragrunt => Line { unit, speaker: Speaker::Chatter, text },
        _ => Line { unit: None, speaker: Speaker::Chatter, text },
    })
}

/// Reads `time=2024-01-02T03:04:05Z level=error msg=message` and `ERRO[0003] message`, as written before 0.67.
fn older_terragrunt_error(line: &str) -> Option<Line<'_>> {
    let text = match line.strip_prefix("time=") {
        // Other programs with this logger put the time in quotes.
        Some(rest) if !rest.starts_with('"') => rest.split_once(" level=error ")?.1.trim_start_matches("msg="),
        _ => line.strip_prefix("ERRO[")?.split_once("] ")?.1,
    };
    Some(Line { unit: None, speaker: Speaker::Error, text })
}

fn after_unit(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.strip_prefix('[')?.split_once(']')?;
    let is_name = !name.is_empty() && !name.contains(['"', '{', '[']) && !["Pipeline", "command"].contains(&name);
    Some((name, rest.strip_prefix(' ').or(rest.is_empty().then_some(rest)).filter(|_| is_name)?))
}
