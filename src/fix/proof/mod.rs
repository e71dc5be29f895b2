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
mod keys;
mod members;
mod providers;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::rc::Rc;

use super::{Context, Fix};
use crate::analysis::Finding;
use crate::config::Evaluated;
use crate::model::Model;
use crate::source::SourceFile;
use declared::Declarations;

/// Gives a file's path with links resolved, by which two root modules agree on a file.
pub type RealPath<'a> = &'a dyn Fn(&SourceFile) -> Rc<Path>;

/// A reason why one of several fixes is not shown to be safe.
pub struct Doubt {
    /// Positions among the fixes. Empty where the change cannot be traced to any of them.
    pub fix_positions: Vec<usize>,
    /// A sentence for the user.
    pub risk: String,
}

/// Whether [`check_for_any_input`] has anything to check about a fix.
pub fn needs_any_input(model: &Model, fix: &Fix) -> bool {
    any_input::needs_derivation(fix) || providers::may_rest_on_providers(model, fix)
}

/// Makes those fixes unsafe that are right only for this run's values of the root variables.
pub fn check_for_any_input(this_run: Context, any_input: &Evaluated, proposals: &mut [(Finding, Fix)]) {
    any_input::derive_for_any_input(this_run, any_input, proposals);
    providers::weigh_providers(this_run.model, &any_input.model, proposals);
}

/// Compares one root module before and after some fixes, both evaluated with unknown inputs.
pub fn doubts(before: &Evaluated, after: &Evaluated, fixes: &[&Fix], real_path: RealPath) -> Vec<Doubt> {
    let declarations = Declarations::of(fixes, real_path);
    let mut doubts = difference::doubts(before, after, &declarations);
    doubts.extend(members::doubts(&before.model, &after.model, &declarations));
    doubts.extend(keys::doubts(after, &declarations));
    doubts
}
