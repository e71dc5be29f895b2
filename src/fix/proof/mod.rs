//! What makes a fix safe. A fixer sees the variable values of one run, and a safe fix must hold for all of them.
//!
//! The proof has two halves, both on the config evaluated with its root variables and its workspace unknown:
//!
//! - [`any_input`] has the fixer work the fix out again there, so that none of its choices rests on a value.
//! - [`difference`] and [`members`] compare the config before and after the edit. Only what the fix declares may differ.
//!   [`keys`] checks that Terraform accepts each new `for_each`.

mod any_input;
mod declared;
mod difference;
mod inputs;
mod keys;
mod members;
mod providers;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::rc::Rc;

pub use any_input::{derive_for_any_input, needs_derivation};
pub use inputs::RootInputs;
pub use providers::{may_rest_on_providers, weigh_providers};

use super::Fix;
use crate::config::Evaluated;
use crate::source::SourceFile;
use declared::Declarations;

/// Gives a file's path with links resolved, by which two root modules agree on a file.
pub type RealPath<'a> = &'a dyn Fn(&SourceFile) -> Rc<Path>;

/// A reason why one of several fixes is not shown to be safe.
pub struct Doubt {
    /// Positions among the fixes. Empty where the change cannot be traced to any of them.
    pub suspects: Vec<usize>,
    /// A sentence for the user.
    pub risk: String,
}

/// Compares one root module before and after some fixes, both evaluated with unknown inputs.
pub fn doubts(before: &Evaluated, after: &Evaluated, fixes: &[&Fix], real_path: RealPath) -> Vec<Doubt> {
    let declarations = Declarations::of(fixes, real_path);
    let mut doubts = difference::doubts(before, after, &declarations);
    doubts.extend(members::doubts(&before.model, &after.model, &declarations));
    doubts.extend(keys::doubts(after, &declarations));
    doubts
}
