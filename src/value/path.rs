//! Paths to a part of a value.

use std::fmt;

use super::{Text, quoted};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    /// An attribute or a map key; a plan does not tell them apart.
    Name(Text),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AttrPath(pub Vec<Step>);

impl AttrPath {
    pub fn of(attribute: &str) -> AttrPath {
        AttrPath(vec![Step::Name(attribute.into())])
    }

    /// The top-level attribute that the path starts with.
    pub fn attribute(&self) -> Option<&str> {
        match self.0.first()? {
            Step::Name(name) => Some(name),
            Step::Index(_) => None,
        }
    }

    pub fn then(&self, step: Step) -> AttrPath {
        AttrPath(self.0.iter().cloned().chain([step]).collect())
    }
}

/// The first name of a dotted path, and the rest. `split_once` is slower on such short text.
pub fn split_name(path: &str) -> (&str, Option<&str>) {
    let parts = path.bytes().position(|byte| byte == b'.').and_then(|dot| path.split_at_checked(dot));
    parts.map_or((path, None), |(name, rest)| (name, rest.get(1..)))
}

pub fn first_name(path: &str) -> &str {
    split_name(path).0
}

impl Step {
    /// The text of a path that goes on with this step.
    pub fn after(&self, path: &str) -> String {
        let is_plain =
            |name: &str| !name.is_empty() && name.chars().all(|c| matches!(c, '_' | '-') || c.is_alphanumeric());
        match self {
            Step::Name(name) if is_plain(name) => [path, ".", name].concat(),
            Step::Name(name) => format!("{path}[{}]", quoted(name)),
            Step::Index(index) => format!("{path}[{index}]"),
        }
    }
}

impl fmt::Display for AttrPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Name(name) if position == 0 => f.write_str(name),
            _ => f.write_str(&step.after("")),
        })
    }
}
