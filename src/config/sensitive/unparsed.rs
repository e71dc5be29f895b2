//! The parts of a file that are no expression: comments, and whatever has a syntax error.

use crate::catalog;
use crate::config::ParsedFile;
use crate::source::{SourceFile, Span, Spans};
use crate::value::{NameHint, is_ordinary, may_hint_at_secret};

/// The words of comments that look generated, and each comment beside a masked value, which often holds the old one.
pub fn in_comments(file: &ParsedFile, masked: &Spans) -> Vec<Span> {
    let source = &file.source;
    let mut spans = Vec::new();
    for &comment in &file.comments {
        let text = source.slice(comment);
        let line = source.line_span(source.line_of(comment.start));
        if line.is_some_and(|line| !masked.overlapping(line).is_empty()) {
            let marker = text.len() - text.trim_start_matches(['#', '/', '*', ' ']).len();
            spans.push(Span { start: comment.start + marker as u32, ..comment });
            continue;
        }
        let mut start = comment.start;
        for piece in text.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            if !word.contains("://") && !is_ordinary(word) {
                spans.push(Span { start, end: start + word.len() as u32, ..comment });
            }
            start += piece.len() as u32;
        }
    }
    spans.retain(|span| span.start < span.end);
    spans
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '\'' | '`' | ',')
}

/// The lines with an error in a variable file or in JSON, where it cannot be told what they were meant to set.
pub fn lines_with_errors(file: &ParsedFile) -> impl Iterator<Item = Span> {
    file.errors.iter().filter_map(|error| file.source.line_span(file.source.line_of(error.span.start)))
}

/// The values that could be secrets in what the parser left out of a config file.
pub fn in_broken_blocks(file: &ParsedFile) -> Vec<Span> {
    let source = &file.source;
    if file.errors.is_empty() || source.path.extension().is_some_and(|extension| extension == "json") {
        return lines_with_errors(file).collect();
    }
    let mut spans = Vec::new();
    let mut start = 0;
    for block in &file.blocks {
        mask_values(source, Span { file: source.id, start, end: block.span.start }, &mut spans);
        start = block.span.end;
    }
    mask_values(source, Span { file: source.id, start, end: source.text.len() as u32 }, &mut spans);
    // An argument that is set twice is left out of a block that is otherwise read.
    for line in lines_with_errors(file) {
        if file.blocks.iter().any(|block| block.span.contains(line)) {
            spans.extend(value_in(source, line));
        }
    }
    spans
}

fn mask_values(source: &SourceFile, region: Span, spans: &mut Vec<Span>) {
    let text = source.slice(region);
    let holds_secrets = text.split(|c: char| !c.is_alphanumeric() && c != '_').any(speaks_of_secrets);
    let mut start = region.start;
    for line in text.split_inclusive('\n') {
        let span = Span { start, end: start + line.trim_end().len() as u32, ..region };
        start += line.len() as u32;
        let Some(value) = value_in(source, span) else { continue };
        let written = source.slice(value);
        let is_structure = written.ends_with('{') || !written.contains(char::is_alphanumeric);
        if !is_ordinary(written) || (holds_secrets && !is_structure) {
            spans.push(value);
        }
    }
}

fn speaks_of_secrets(word: &str) -> bool {
    word == "ephemeral"
        || (may_hint_at_secret(word) && matches!(NameHint::of(word), NameHint::Secret | NameHint::Suspect))
        || (word.contains('_') && catalog::sensitive_paths(word).next().is_some())
}

/// What follows `name =` in a line, or else all of it.
fn value_in(source: &SourceFile, line: Span) -> Option<Span> {
    let text = source.slice(line);
    let value = match text.split_once('=') {
        Some((name, value)) if crate::syntax::is_identifier(name.trim()) && is_ordinary(name) => value,
        _ => text,
    };
    let length = value.trim_start().len() as u32;
    if length == 0 { None } else { Some(Span { start: line.end - length, ..line }) }
}
