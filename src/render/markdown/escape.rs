//! Keeps text as text in Markdown: no markup, HTML, link, mention, issue reference or quick action.

use std::fmt::Write;

use crate::render::words::{code_spans, one_line};

const ZERO_WIDTH_SPACE: &str = "&#8203;";

/// Character references work in a paragraph, a table cell and an HTML block alike, which backslashes do not.
pub fn text(text: &str) -> String {
    let text = one_line(text);
    let mut escaped = String::with_capacity(text.len() + 8);
    for (at, c) in text.char_indices() {
        let (before, after) = (text.get(..at).unwrap_or_default(), text.get(at + c.len_utf8()..).unwrap_or_default());
        let is_inside_word = before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        if "\\`*[]<>&|~$\"".contains(c) || c == '_' && !is_inside_word {
            write!(escaped, "&#{};", u32::from(c)).ok();
        } else {
            escaped.push(c);
        }
        // Hosts find mentions and links after they have resolved references, so these must be broken up instead.
        let starts_link = match c {
            '@' | '#' => after.starts_with(|c: char| c.is_alphanumeric() || c == '_'),
            '!' => after.starts_with(|c: char| c.is_ascii_digit()),
            ':' => after.starts_with("//"),
            'w' | 'W' => after.starts_with('.') && before.ends_with(['w', 'W']),
            _ => false,
        };
        if starts_link {
            escaped.push_str(ZERO_WIDTH_SPACE);
        }
    }
    escaped
}

/// Code in a paragraph or a table cell.
pub fn code(code: &str) -> String {
    match code {
        "" => String::new(),
        // CI runners obey `##[name]` and `##vso[name]` anywhere in a line.
        _ if code.contains(['`', '|']) || code.contains("##") => tagged_code(code),
        _ => format!("`{}`", one_line(code)),
    }
}

/// Code inside an HTML element, where Markdown is not read.
pub fn tagged_code(code: &str) -> String {
    format!("<code>{}</code>", text(code))
}

/// One of the report's sentences, whose backticks mark code.
pub fn sentence(sentence: &str) -> String {
    // Text between two spans keeps their backticks apart. Where there is none, the parts are merged.
    let mut parts: Vec<(bool, String)> = Vec::new();
    for (is_code, part) in code_spans(sentence) {
        match parts.last_mut() {
            Some((was_code, last)) if *was_code == is_code => last.push_str(part),
            _ => parts.push((is_code, part.into())),
        }
    }
    parts.iter().map(|(is_code, part)| if *is_code { code(part) } else { text(part) }).collect()
}

/// Escaped text for the start of a line, where more characters open a block: a list, a heading, a quick action.
pub fn leading(escaped: String) -> String {
    match escaped.chars().next() {
        Some(first) if first.is_ascii() && !first.is_alphabetic() && !"`&<".contains(first) => {
            format!("&#{};{}", u32::from(first), escaped.get(1..).unwrap_or_default())
        }
        _ => escaped,
    }
}

/// A fenced block. Its fence is longer than any run of backticks inside.
pub fn fenced<S: AsRef<str>>(language: &str, lines: impl IntoIterator<Item = S>) -> String {
    let body: String = lines.into_iter().map(|line| one_line(line.as_ref().trim_end()).into_owned() + "\n").collect();
    if body.is_empty() {
        return body;
    }
    let fence = "`".repeat(body.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{body}{fence}\n\n")
}

/// The inside of a quoted Mermaid label.
pub fn mermaid(label: &str) -> String {
    let spelled = |c: char| match c {
        _ if c.is_alphanumeric() || " ._-,/".contains(c) => c.to_string(),
        _ => format!("#{};", u32::from(c)),
    };
    one_line(label).chars().map(spelled).collect()
}
