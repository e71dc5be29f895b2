//! Hides sensitive source in diffs. It goes by text, since a fix may move an expression to where nothing marks it.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::FxHashSet;

use crate::model::Model;
use crate::source::{SourceFile, Sources, Span};
use crate::syntax::{self, Expr, ExprKind};
use crate::value::{Secrets, find_credentials, is_ordinary, quoted};

/// An ordinary literal that is shorter, such as `"app"` or `5432`, stands in many places where it is no secret.
const MIN_DISTINCT_LENGTH: usize = 12;
/// The name of an argument is looked for only this far before its value.
const MAX_NAME_LENGTH: usize = 128;

/// The pieces of source that a diff must not show. A common literal comes with its name, as in `port = 5432`.
pub fn sensitive_literals(model: &Model, sources: &Sources) -> Vec<String> {
    let Some(config) = &model.config else { return Vec::new() };
    let mut literals = Vec::new();
    for span in config.sensitive_spans.iter().collect::<FxHashSet<_>>() {
        if let Some(file) = sources.get(span.file) {
            add_source(&file, span, &mut literals);
        }
    }
    // A fix writes a key in one of these two ways.
    for key in &config.sensitive_keys {
        literals.extend([quoted(key), format!(".{key}")]);
    }
    literals
}

fn add_source(file: &SourceFile, span: Span, literals: &mut Vec<String>) {
    let whole = file.slice(span);
    let alone = Sources::default().add(file.path.clone(), format!("{whole}\n"));
    let known = literals.len();
    let mut has_keys = false;
    // The parts are masked one by one, since the layout of the whole can change when its block is edited.
    if let Ok(expr) = syntax::parse_expression(&alone) {
        expr.walk(&mut |part: &Expr| {
            let text = alone.slice(part.span);
            let start = (span.start + part.span.start) as usize;
            let shows_it = match part.kind {
                ExprKind::String(_) | ExprKind::Template(_) if text.starts_with(['"', '<']) => text != "\"\"",
                ExprKind::String(_) => !is_ordinary(text),
                ExprKind::Number(_) => text.len() >= 4 || name_before(&file.text, start).is_some(),
                _ => false,
            };
            if shows_it {
                literals.push(with_name_if_common(&file.text, start..start + text.len()));
            }
            has_keys |= matches!(part.kind, ExprKind::Object(_));
        });
    }
    if has_keys || literals.len() == known {
        literals.push(with_name_if_common(&file.text, span.range()));
    }
}

fn with_name_if_common(text: &str, range: Range<usize>) -> String {
    let literal = text.get(range.clone()).unwrap_or_default();
    let is_common = literal.len() < MIN_DISTINCT_LENGTH && is_ordinary(literal) && simple_literal(literal) == literal;
    match name_before(text, range.start) {
        Some(name) if is_common => format!("{name} = {literal}"),
        _ => literal.to_owned(),
    }
}

/// The name in `name = ` just before a place.
fn name_before(text: &str, at: usize) -> Option<&str> {
    let near = text.get(text.ceil_char_boundary(at.saturating_sub(MAX_NAME_LENGTH))..at)?;
    let name = near.trim_end_matches([' ', '\t']).strip_suffix('=')?.trim_end_matches([' ', '\t', '"']);
    name.rsplit(|c: char| !is_name_character(c)).next().filter(|name| !name.is_empty())
}

/// The short string or the number that a text starts with, if any.
fn simple_literal(text: &str) -> &str {
    let near = text.get(..text.floor_char_boundary(MIN_DISTINCT_LENGTH)).unwrap_or_default();
    let length = match near.strip_prefix('"') {
        Some(inside) => inside.find('"').map_or(0, |end| end + 2),
        None => near.find(|c: char| !c.is_ascii_digit()).unwrap_or(near.len()),
    };
    near.get(..length).unwrap_or_default()
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}

pub struct Mask {
    literals: FxHashSet<String>,
    /// `None` if it would be too large. Then all text is masked.
    finder: Option<AhoCorasick>,
}

impl Mask {
    pub fn new(literals: &[String]) -> Mask {
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(literals).ok();
        Mask { literals: literals.iter().cloned().collect(), finder }
    }

    /// Lines keep their numbers.
    pub fn apply(&self, text: &str) -> String {
        let Some(finder) = &self.finder else { return Secrets::PLACEHOLDER.to_owned() };
        let text = with_masks(text, self.named_literals(text));
        let copies = finder.find_iter(&text).filter_map(|found| part_to_mask(&text, found.range()));
        let text = with_masks(&text, copies);
        with_masks(&text, find_credentials(&text).into_iter().map(|credential| credential.range))
    }

    /// The common literals that stand under the same name as a sensitive one, however the two are aligned.
    fn named_literals(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        for (sign, _) in text.match_indices('=') {
            let value = text.get(sign + 1..).unwrap_or_default().trim_start_matches([' ', '\t']);
            let start = text.len() - value.len();
            let literal = simple_literal(value);
            if !literal.is_empty()
                && let Some(name) = name_before(text, start)
                && self.literals.contains(&format!("{name} = {literal}"))
            {
                ranges.push(start..start + literal.len());
            }
        }
        ranges
    }
}

/// `None` where the match is part of a longer name or number, or the label of a block.
fn part_to_mask(text: &str, found: Range<usize>) -> Option<Range<usize>> {
    let before = text.get(..found.start)?;
    let literal = text.get(found.clone())?;
    let after = text.get(found.end..)?;
    let continues_back = literal.starts_with(is_name_character) && before.ends_with(char::is_alphanumeric);
    let continues_on = literal.ends_with(is_name_character) && after.starts_with(char::is_alphanumeric);
    let is_label = literal.starts_with('"') && after.starts_with(" {") && is_ordinary(literal);
    if continues_back || continues_on || is_label {
        return None;
    }
    Some(found.start + usize::from(literal.starts_with('.'))..found.end)
}

/// The ranges are in order. One that overlaps the last is masked with it.
fn with_masks(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for range in ranges {
        let start = range.start.max(done);
        let Some(secret) = text.get(start..range.end).filter(|secret| !secret.is_empty()) else { continue };
        masked.push_str(text.get(done..start).unwrap_or_default());
        masked.push_str(&vec![Secrets::PLACEHOLDER; secret.split('\n').count()].join("\n"));
        done = range.end;
    }
    masked + text.get(done..).unwrap_or_default()
}
