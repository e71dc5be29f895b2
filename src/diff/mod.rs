//! What differs between two values, as lines that every output format can show.

use serde::Serialize;

use crate::value::{AttrPath, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Added,
    Removed,
    Changed,
    /// A heading for the deeper lines below it, or an unchanged line beside a changed one.
    Context,
    /// whyplan's own words, such as "2 statements unchanged".
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct DiffLine {
    pub depth: u8,
    pub mark: Mark,
    pub label: String,
    pub before: Option<String>,
    pub after: Option<String>,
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

/// The lines that show the change, starting with one at depth 0 that is labelled with the attribute.
pub fn lines(subject: &Subject) -> Vec<DiffLine> {
    let shown = |value: &Value| (!value.is_null()).then(|| value.to_string());
    let (before, after) = (shown(subject.before), shown(subject.after));
    vec![DiffLine { depth: 0, mark: Mark::Changed, label: subject.attribute.into(), before, after }]
}

/// How the two sides differ, if they provably mean the same: "whitespace", "the order of the statements".
pub fn only_spelling(_subject: &Subject) -> Option<&'static str> {
    None
}
