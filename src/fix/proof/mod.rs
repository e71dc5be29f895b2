//! Proves that a fix is safe. A fixer sees the variable values of one run, and a safe fix must be right for all values.
//!
//! With `name = "app-${var.env}"` on a role and `role = "app-dev"` on an attachment, a reference to the role means the
//! same as the string in the `dev` environment, and in no other. To catch that, the proof works on the config as
//! evaluated *for any input*: with the root variables and the workspace unknown. It has two halves.
//!
//! Before the edit, [`check_for_any_input`] makes sure that no choice of the fixer depended on a value:
//!
//! - [`any_input`] runs the fixer again on that config.
//! - [`providers`] looks for provider configurations that are the same account only by this run's values.
//!
//! After the edit, [`doubts`] compares the old config with the new one, where only what the fix declares may differ:
//!
//! - [`difference`] compares the blocks, their instances and their arguments.
//! - [`members`] compares the grants, rules and routes that a fix moves between resources.
//! - [`keys`] checks that Terraform accepts each new `for_each`.

mod any_input;
mod argument_source;
mod comparison;
mod declared;
mod difference;
mod keys;
mod members;
mod providers;
mod same_value;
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

/// Gives a file's path with links resolved. Two root modules may reach one file by different paths.
pub type RealPath<'a> = &'a dyn Fn(&SourceFile) -> Rc<Path>;

/// A place where the proof fails for a batch of fixes that were applied together.
pub struct Doubt {
    /// The positions, in the batch, of the fixes that may be the cause. Empty if it cannot be traced to any of them.
    pub fix_positions: Vec<usize>,
    /// A sentence for the user that says what may go wrong.
    pub risk: String,
}

/// Whether [`check_for_any_input`] has anything to check about a fix. If not, the second evaluation can be spared.
pub fn needs_any_input(model: &Model, fix: &Fix) -> bool {
    any_input::needs_second_run(fix) || providers::may_confuse_accounts(model, fix)
}

/// Makes those fixes unsafe that are right only for this run's values. A fix that stays safe may be replaced by a more
/// general one.
///
/// `this_run` is what the fixes were proposed for, and `any_input` is the same config with unknown inputs.
pub fn check_for_any_input(this_run: Context, any_input: &Evaluated, proposals: &mut [(Finding, Fix)]) {
    any_input::run_fixers_again(this_run, any_input, proposals);
    for (finding, fix) in proposals {
        providers::check_accounts(this_run.model, &any_input.model, finding, fix);
    }
}

/// Compares one root module before and after a batch of fixes, both evaluated for any input. The batch is proved safe
/// for that root module if the result is empty.
pub fn doubts(before: &Evaluated, after: &Evaluated, fixes: &[&Fix], real_path: RealPath) -> Vec<Doubt> {
    let declarations = Declarations::of(fixes, real_path);
    let mut doubts = difference::doubts(before, after, &declarations);
    doubts.extend(members::doubts(&before.model, &after.model, &declarations));
    doubts.extend(keys::doubts(after, &declarations));
    doubts
}
