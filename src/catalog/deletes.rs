//! Deletes that do not remove the real object (data/deletes.tsv, and the trait `delete-keeps`).

use std::sync::LazyLock;

use super::table::{ByType, Requirement, filled, rows};
use super::types::{Trait, has_trait};
use crate::value::Value;

pub(super) const TABLE: &str = include_str!("../../data/deletes.tsv");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDelete {
    Removes,
    /// It only drops the object from the state. `when` is the argument that says so, if one does.
    Keeps {
        when: Option<Requirement>,
    },
    /// It writes a default in the object's place. The policy has `<partition>` and `<account>` to be filled in.
    Resets {
        policy: Option<&'static str>,
    },
}

static DELETES: LazyLock<ByType<(Option<Requirement>, OnDelete)>> = LazyLock::new(|| {
    let row = |[kind, when, outcome, default]: [&'static str; 4]| {
        let when = Requirement::parse(when);
        let outcome = match outcome {
            "keeps" => OnDelete::Keeps { when },
            "resets" => OnDelete::Resets { policy: filled(default) },
            _ => return None,
        };
        Some((kind, (when, outcome)))
    };
    rows(TABLE).filter_map(row).collect()
});

/// What the provider does when it is told to delete this object.
pub fn on_delete(kind: &str, object: &Value) -> OnDelete {
    match DELETES.get(kind).find(|(when, _)| when.is_none_or(|when| when.holds(object))) {
        Some((_, outcome)) => *outcome,
        None if has_trait(kind, Trait::DeleteKeeps) => OnDelete::Keeps { when: None },
        None => OnDelete::Removes,
    }
}

/// Whether the real object outlives its delete.
pub fn delete_keeps(kind: &str, object: &Value) -> bool {
    matches!(on_delete(kind, object), OnDelete::Keeps { .. })
}
