//! The two sides of a change: before the apply and after it.
//!
//! Plan text prints both sides in one listing. `+ name = "a"` exists only after, `- name = "a"` only before, and
//! `~ name = "a" -> "b"` has a value on each side.

use super::tokens::Mark;
use crate::value::Value;

/// What a resource, an attribute or an element is on each side.
#[derive(Clone, Default)]
pub struct ValuePair {
    pub before: Value,
    pub after: Value,
}

impl ValuePair {
    pub fn same(value: Value) -> ValuePair {
        ValuePair { before: value.clone(), after: value }
    }

    /// Puts null on each side where the value does not exist.
    pub fn only_on(self, sides: Sides) -> ValuePair {
        ValuePair {
            before: if sides.before { self.before } else { Value::Null },
            after: if sides.after { self.after } else { Value::Null },
        }
    }
}

/// The sides on which a value exists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sides {
    pub before: bool,
    pub after: bool,
}

impl Sides {
    pub const BOTH: Sides = Sides { before: true, after: true };

    /// The sides of a value that has this mark and is nested in a value with these sides.
    pub fn narrowed_by(self, mark: Mark) -> Sides {
        Sides { before: self.before && mark != Mark::Add, after: self.after && mark != Mark::Remove }
    }
}
