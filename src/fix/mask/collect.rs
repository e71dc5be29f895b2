//! Collects the pieces of source that a mask must hide, from the expressions whose values are sensitive.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{MIN_DISTINCTIVE_LENGTH, argument_name_before, named_literal, short_literal_at_start};
use crate::model::Model;
use crate::source::{SourceFile, Sources, Span};
use crate::syntax::{self, Expr, ExprKind};
use crate::value::{is_ordinary, quoted};

/// A shorter number is mostly an index or a count, so it is hidden only where it is the value of an argument.
const MIN_SECRET_DIGITS: usize = 4;

/// The pieces of source that a diff must not show. A common literal comes with its name, as in `port = 5432`.
pub fn sensitive_literals(model: &Model, sources: &Sources) -> Vec<String> {
    let Some(config) = &model.config else { return Vec::new() };
    let mut literals = Vec::new();
    let distinct_spans: FxHashSet<Span> = config.sensitive_spans.iter().collect();
    for span in distinct_spans {
        if let Some(file) = sources.get(span.file) {
            literals.extend(literals_of_expression(&file, span));
        }
    }
    // A fix writes the key of a map in one of these two ways.
    for key in &config.sensitive_keys {
        literals.extend([quoted(key), format!(".{key}")]);
    }
    literals
}

/// The texts to hide for one sensitive expression. Its strings and numbers are listed one by one, since the whole may
/// be indented anew when its block is edited, and would then not be found.
fn literals_of_expression(file: &SourceFile, span: Span) -> Vec<String> {
    let mut literals = Vec::new();
    let mut has_object = false;
    // A heredoc parses only with a line end after it.
    let expression_source = Sources::default().add(file.path.clone(), format!("{}\n", file.slice(span)));
    if let Ok(expr) = syntax::parse_expression(&expression_source) {
        expr.walk(&mut |part: &Expr| {
            let text = expression_source.slice(part.span);
            let start = (span.start + part.span.start) as usize;
            let is_argument_value = argument_name_before(&file.text, start).is_some();
            let may_be_secret = match part.kind {
                ExprKind::String(_) | ExprKind::Template(_) if text.starts_with(['"', '<']) => text != "\"\"",
                // A string without quotes is the bare key of an object.
                ExprKind::String(_) => !is_ordinary(text),
                ExprKind::Number(_) => text.len() >= MIN_SECRET_DIGITS || is_argument_value,
                _ => false,
            };
            if may_be_secret {
                literals.push(with_name_if_common(&file.text, start..start + text.len()));
            }
            has_object |= matches!(part.kind, ExprKind::Object(_));
        });
    }
    // The whole is listed too where the parts leave something uncovered: the keys of an object, or everything.
    if has_object || literals.is_empty() {
        literals.push(with_name_if_common(&file.text, span.range()));
    }
    literals
}

/// The literal at a range of a file. A common one gets the name of its argument in front, if it has one.
fn with_name_if_common(file_text: &str, range: Range<usize>) -> String {
    let literal = file_text.get(range.clone()).unwrap_or_default();
    let is_one_short_literal = short_literal_at_start(literal).unwrap_or_default() == literal;
    let is_common = literal.len() < MIN_DISTINCTIVE_LENGTH && is_one_short_literal && is_ordinary(literal);
    match argument_name_before(file_text, range.start) {
        Some(name) if is_common => named_literal(name, literal),
        _ => literal.to_owned(),
    }
}
