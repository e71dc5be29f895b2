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

impl fmt::Display for AttrPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain =
            |name: &str| !name.is_empty() && name.chars().all(|c| matches!(c, '_' | '-') || c.is_alphanumeric());
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Name(name) if position == 0 => f.write_str(name)?,
                Step::Name(name) if is_plain(name) => write!(f, ".{name}")?,
                Step::Name(name) => write!(f, "[{}]", quoted(name))?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}
