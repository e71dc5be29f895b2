//! Pieces of sentences that causes and rules share.

use std::fmt::Display;

use crate::model::{Action, Instance};

const LISTED: usize = 3;

/// "`a`", "`a` and `b`", "`a`, `b`, `c` and 2 more".
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    list_up_to(LISTED, items)
}

/// Like [`list`], but names up to `limit` items before it counts the others.
pub fn list_up_to(limit: usize, items: impl IntoIterator<Item = impl Display>) -> String {
    joined(items, "and", limit)
}

/// "`a`, `b` or `c`".
pub fn either(items: impl IntoIterator<Item = impl Display>) -> String {
    joined(items, "or", LISTED)
}

fn joined(items: impl IntoIterator<Item = impl Display>, conjunction: &str, limit: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(limit).map(|item| format!("`{item}`")).collect();
    let last = match items.count() {
        0 => shown.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    if shown.is_empty() { last } else { format!("{} {conjunction} {last}", shown.join(", ")) }
}

/// What the plan does with an instance, to follow "which": "is replaced".
pub fn action_phrase(instance: &Instance) -> &'static str {
    match instance.action() {
        Action::Create => "is created",
        Action::Update => "is updated",
        Action::Delete => "is destroyed",
        Action::Replace { .. } => "is replaced",
        Action::Read => "is read during apply",
        Action::Forget => "leaves the state",
        Action::NoOp | Action::Unrecognised => "changes",
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_lists_are_cut() {
        assert_eq!(super::list(["a"]), "`a`");
        assert_eq!(super::list(["a", "b", "c"]), "`a`, `b` and `c`");
        assert_eq!(super::list(1..=5), "`1`, `2`, `3` and 2 more");
    }
}
