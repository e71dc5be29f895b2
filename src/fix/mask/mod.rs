//! Hides sensitive source in the diffs and messages of fixes.
//!
//! It goes by text and not by position, since a fix may copy an expression such as `password = "hunter2!"` to a place
//! where nothing marks it as sensitive. [`sensitive_literals`] collects the texts, and [`Mask`] replaces them.

mod collect;

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::FxHashSet;

pub use collect::sensitive_literals;

use crate::value::{Secrets, find_credentials, is_ordinary};

/// An ordinary literal shorter than this, such as `"app"` or `5432`, is common: it stands in many places where it is no
/// secret. So it is masked only after the name under which it was sensitive, as in `port = 5432`.
const MIN_DISTINCTIVE_LENGTH: usize = 12;
/// The name of an argument is looked for only this far before its value, which keeps very long lines cheap.
const MAX_NAME_LENGTH: usize = 128;

/// Replaces sensitive literals, and whatever looks like a credential, with a placeholder.
pub struct Mask {
    literals: FxHashSet<String>,
    /// Finds all the literals in one pass. `None` if there are too many for that, and then all text is masked.
    finder: Option<AhoCorasick>,
}

impl Mask {
    /// `literals` come from [`sensitive_literals`].
    pub fn new(literals: &[String]) -> Mask {
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(literals).ok();
        Mask { literals: literals.iter().cloned().collect(), finder }
    }

    /// Masks a text. It keeps its number of lines, so that the line numbers of a diff stay right.
    pub fn apply(&self, text: &str) -> String {
        let Some(finder) = &self.finder else { return Secrets::PLACEHOLDER.to_owned() };
        let text = replace_with_placeholders(text, self.find_common_literals(text));

        let occurrences = finder.find_iter(&text).filter_map(|occurrence| part_to_mask(&text, occurrence.range()));
        let text = replace_with_placeholders(&text, occurrences);

        let credentials = find_credentials(&text).into_iter().map(|credential| credential.range);
        replace_with_placeholders(&text, credentials)
    }

    /// Finds the value in each `port = 5432` that is sensitive. An exact search would miss it, since formatting may put
    /// any number of spaces before the `=`.
    fn find_common_literals(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        for (equals, _) in text.match_indices('=') {
            let after_equals = text.get(equals + 1..).unwrap_or_default().trim_start_matches([' ', '\t']);
            let value_start = text.len() - after_equals.len();
            if let Some(literal) = short_literal_at_start(after_equals)
                && let Some(name) = argument_name_before(text, value_start)
                && self.literals.contains(&named_literal(name, literal))
            {
                ranges.push(value_start..value_start + literal.len());
            }
        }
        ranges
    }
}

/// What to hide of one occurrence of a literal. `None` where it is only a part of a longer name or number, or is an
/// ordinary word used as the label of a block.
fn part_to_mask(text: &str, occurrence: Range<usize>) -> Option<Range<usize>> {
    let before = text.get(..occurrence.start)?;
    let literal = text.get(occurrence.clone())?;
    let after = text.get(occurrence.end..)?;
    let starts_inside_word = literal.starts_with(is_name_character) && before.ends_with(char::is_alphanumeric);
    let ends_inside_word = literal.ends_with(is_name_character) && after.starts_with(char::is_alphanumeric);
    let is_block_label = literal.starts_with('"') && after.starts_with(" {") && is_ordinary(literal);
    if starts_inside_word || ends_inside_word || is_block_label {
        return None;
    }
    // A sensitive key that is written as `.key` keeps its dot.
    let start = if literal.starts_with('.') { occurrence.start + 1 } else { occurrence.start };
    Some(start..occurrence.end)
}

/// Puts a placeholder on each line of each range. The ranges must be in the order of their starts, and may overlap.
fn replace_with_placeholders(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut done_up_to = 0;
    for range in ranges {
        let start = range.start.max(done_up_to);
        let secret = text.get(start..range.end).unwrap_or_default();
        if secret.is_empty() {
            continue;
        }
        let line_count = secret.split('\n').count();
        masked.push_str(text.get(done_up_to..start).unwrap_or_default());
        masked.push_str(&vec![Secrets::PLACEHOLDER; line_count].join("\n"));
        done_up_to = range.end;
    }
    masked + text.get(done_up_to..).unwrap_or_default()
}

/// The form in which a common literal is stored, together with the name of its argument.
fn named_literal(name: &str, literal: &str) -> String {
    format!("{name} = {literal}")
}

/// The name in a `name = ` or `"name" = ` that ends at an offset.
fn argument_name_before(text: &str, offset: usize) -> Option<&str> {
    let window_start = text.ceil_char_boundary(offset.saturating_sub(MAX_NAME_LENGTH));
    let before_value = text.get(window_start..offset)?.trim_end_matches([' ', '\t']);
    let before_equals = before_value.strip_suffix('=')?.trim_end_matches([' ', '\t', '"']);
    let name = before_equals.rsplit(|character| !is_name_character(character)).next();
    name.filter(|name| !name.is_empty())
}

/// The quoted string or the digits that a text starts with, within the length of a common literal.
fn short_literal_at_start(text: &str) -> Option<&str> {
    let window = text.get(..text.floor_char_boundary(MIN_DISTINCTIVE_LENGTH))?;
    let length = match window.strip_prefix('"') {
        Some(after_quote) => after_quote.find('"')? + "\"\"".len(),
        None => window.find(|character: char| !character.is_ascii_digit()).unwrap_or(window.len()),
    };
    window.get(..length).filter(|literal| !literal.is_empty())
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}
