//! Answers with three values, for policies of which some parts cannot be seen.

use crate::value::Sameness;

/// Ordered from `No` to `Yes`, so that `min` is "and" and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Proof {
    No,
    /// The answer depends on a value that is unknown, hidden or sensitive.
    Maybe,
    Yes,
}

impl Proof {
    pub fn of(holds: bool) -> Proof {
        if holds { Proof::Yes } else { Proof::No }
    }

    /// For something that can be ruled out but never proved.
    pub(super) fn maybe_if(is_possible: bool) -> Proof {
        if is_possible { Proof::Maybe } else { Proof::No }
    }

    /// Whether at least one part holds. It stops at the first `Yes`.
    pub fn any(parts: impl IntoIterator<Item = Proof>) -> Proof {
        let mut best = Proof::No;
        for part in parts {
            best = best.max(part);
            if best == Proof::Yes {
                break;
            }
        }
        best
    }

    /// Whether every part holds. It stops at the first `No`.
    pub fn all(parts: impl IntoIterator<Item = Proof>) -> Proof {
        !Proof::any(parts.into_iter().map(|part| !part))
    }
}

impl std::ops::Not for Proof {
    type Output = Proof;

    fn not(self) -> Proof {
        match self {
            Proof::No => Proof::Yes,
            Proof::Maybe => Proof::Maybe,
            Proof::Yes => Proof::No,
        }
    }
}

impl From<Sameness> for Proof {
    fn from(sameness: Sameness) -> Proof {
        match sameness {
            Sameness::Same => Proof::Yes,
            Sameness::Different => Proof::No,
            Sameness::Unknown => Proof::Maybe,
        }
    }
}
