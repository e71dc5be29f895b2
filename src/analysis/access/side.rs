//! The two sides of an apply, and a value for each of them.

use std::ops::Index;

/// Before or after the apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Before, Side::After];

    pub fn opposite(self) -> Side {
        match self {
            Side::Before => Side::After,
            Side::After => Side::Before,
        }
    }
}

/// Something as it is before the apply and after it. It can be indexed by a [`Side`], so that one piece of code finds
/// both losses and gains.
#[derive(Clone, Debug, Default)]
pub struct BeforeAfter<T> {
    pub before: T,
    pub after: T,
}

impl<T> BeforeAfter<T> {
    pub fn from_fn(mut value_on: impl FnMut(Side) -> T) -> Self {
        BeforeAfter { before: value_on(Side::Before), after: value_on(Side::After) }
    }
}

impl<T: Clone> BeforeAfter<T> {
    pub fn unchanged(value: T) -> Self {
        BeforeAfter { before: value.clone(), after: value }
    }
}

impl<T> Index<Side> for BeforeAfter<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Before => &self.before,
            Side::After => &self.after,
        }
    }
}
