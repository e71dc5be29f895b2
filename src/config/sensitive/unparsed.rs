//! Finds what may be a secret in the parts of a file that are no expression: comments, and blocks with syntax errors.
//!
//! No value can be followed there, so the text is judged by how it looks.

use crate::catalog;
use crate::config::ParsedFile;
use crate::source::{SourceFile, Span, Spans};
use crate::value::{NameHint, is_ordinary, may_hint_at_secret};

/// The source to mask in addition to `masked`, which holds the spans of the values that are already known to be secret.
pub fn sensitive_spans(config_files: &[&ParsedFile], variable_files: &[ParsedFile], masked: &Spans) -> Vec<Span> {
    let mut spans = Vec::new();
    for file in config_files {
        spans.extend(in_broken_blocks(file));
        spans.extend(in_comments(file, masked));
    }
    for file in variable_files {
        spans.extend(lines_with_errors(file));
        spans.extend(in_comments(file, masked));
    }
    spans
}

/// The words of comments that look generated, and each comment beside a masked value, which often holds the old one.
fn in_comments(file: &ParsedFile, masked: &Spans) -> Vec<Span> {
    let source = &file.source;
    let mut spans = Vec::new();
    for &comment in &file.comments {
        let text = source.slice(comment);
        let line = source.line_span(source.line_of(comment.start));
        if line.is_some_and(|line| !masked.overlapping(line).is_empty()) {
            let opener_length = text.len() - text.trim_start_matches(['#', '/', '*', ' ']).len();
            spans.push(Span { start: comment.start + opener_length as u32, ..comment });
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

/// The lines with an error in a variable file or in JSON, which are masked whole since they could set anything.
fn lines_with_errors(file: &ParsedFile) -> impl Iterator<Item = Span> {
    file.errors.iter().filter_map(|error| file.source.line_span(file.source.line_of(error.span.start)))
}

/// The values that could be secrets in what the parser left out of a config file.
fn in_broken_blocks(file: &ParsedFile) -> Vec<Span> {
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

/// Masks the values in a region between parsed blocks: those that look generated, or all if it mentions a secret.
fn mask_values(source: &SourceFile, region: Span, spans: &mut Vec<Span>) {
    let text = source.slice(region);
    let mentions_secrets = text.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_secret_related);
    let mut start = region.start;
    for line in text.split_inclusive('\n') {
        let span = Span { start, end: start + line.trim_end().len() as u32, ..region };
        start += line.len() as u32;
        let Some(value) = value_in(source, span) else { continue };
        let written = source.slice(value);
        let is_structure = written.ends_with('{') || !written.contains(char::is_alphanumeric);
        if !is_ordinary(written) || (mentions_secrets && !is_structure) {
            spans.push(value);
        }
    }
}

/// Whether a word is `ephemeral`, a name for a secret, or a resource type with sensitive attributes.
fn is_secret_related(word: &str) -> bool {
    word == "ephemeral"
        || (may_hint_at_secret(word) && NameHint::of(word).suggests_secret())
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
