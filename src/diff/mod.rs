//! What differs between two values, as lines that every output format can show.

mod decode;
mod long_line;
mod pairing;
mod shorten;
mod spelling;
mod statements;
mod structure;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod whole;
mod yaml;

pub use spelling::only_spelling;
pub use tree::counted;

use crate::value::{AttrPath, Secrets, Value};
use structure::Place;
use tree::Node;

/// How much is shown of what stays the same. What changes is always shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    Compact,
    /// Nothing is folded or cut.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Added,
    Removed,
    Changed,
    /// A heading for the deeper lines below it, or an unchanged line beside a changed one.
    Context,
    /// whyplan's own words, such as "2 statements unchanged". They are in the label.
    Note,
}

/// A removed value is in `before`. An added or unchanged one is in `after`. A heading has neither.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DiffLine {
    pub depth: u8,
    pub mark: Mark,
    /// Empty for an element of a list and for a line of text.
    pub label: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// whyplan's own words about this line, such as "whitespace only".
    pub note: Option<&'static str>,
    /// Whether this is the part of the attribute that forces a replacement.
    pub forces: bool,
}

/// One top-level attribute of a resource, or an output.
pub struct Subject<'a> {
    /// Empty for an output.
    pub resource_type: &'a str,
    pub attribute: &'a str,
    pub before: &'a Value,
    pub after: &'a Value,
    pub replace_paths: &'a [AttrPath],
}

/// The lines that show the change, starting with one at depth 0 whose label starts with the attribute.
/// Decoding can uncover a secret, so decoded text is redacted before it is split or shortened.
pub fn lines(subject: &Subject, secrets: &Secrets, detail: Detail) -> Vec<DiffLine> {
    let Subject { attribute, before, after, .. } = *subject;
    let place = Place::of(subject, secrets, detail);
    let node = structure::difference(attribute, before, after, &place).unwrap_or_else(|| {
        let note = match only_spelling(subject) {
            _ if before == after && before.any(&mut holds_secret) => "a sensitive part of it",
            _ if before == after => "the value stays the same",
            Some(spelling) => return Node::heading(attribute, vec![Node::note(format!("differs only in {spelling}"))]),
            None => "no change in what the plan shows",
        };
        Node::new(Mark::Changed, attribute, None, None).with_note(note)
    });
    node.into_lines()
}

/// Two strings that differ only in a secret look alike once they are redacted.
fn holds_secret(value: &Value) -> bool {
    matches!(value, Value::Secret(_)) || value.as_str().is_some_and(|text| text.contains("(sensitive value)"))
}
