//! Whether a statement is one of a policy's.

use std::cell::OnceCell;
use std::hash::Hash;

use rustc_hash::FxHashSet;

/// So few statements are quicker to compare than to hash.
pub const MAX_UNHASHED: usize = 8;

/// A long list is hashed on the first question.
pub fn among<T: Eq + Hash>(statements: &[T]) -> impl Fn(&T) -> bool {
    let hashed = OnceCell::new();
    move |statement| match statements.len() {
        ..=MAX_UNHASHED => statements.contains(statement),
        _ => hashed.get_or_init(|| FxHashSet::from_iter(statements)).contains(statement),
    }
}
