//! Turns findings into byte edits, and checks them before anything is written.
//!
//! [`propose`] asks the fixer of a finding for a [`Fix`], which is quick and looks at one root module. [`run`] goes on
//! to apply the fixes to files in memory. It keeps a fix only if it is right for the other callers of its file
//! (`sharing`) and makes nothing worse (`regression`), and calls it safe only if `proof` shows that for any variable
//! values.

mod analysed_root;
mod analysed_roots;
mod batch;
mod callers;
mod declare;
mod dry_run;
mod edit;
mod file_use;
mod finding_identity;
mod fixers;
#[cfg(test)]
mod harness;
mod intent;
mod layout;
mod mask;
mod patch;
mod pinned_version;
mod proof;
#[cfg(test)]
mod property_tests;
mod proposal;
mod regression;
mod request;
mod root_inputs;
mod run;
mod session;
mod sharing;
mod site;
mod splice;
#[cfg(test)]
mod tests;
mod use_index;
mod version;
mod working_copy;

pub use callers::Callers;
pub use dry_run::dry_run;
pub use finding_identity::FindingKey;
pub use intent::{Fix, Safety};
pub use mask::{Mask, sensitive_literals};
pub use patch::{Patch, Patcher};
pub use proposal::Proposal;
pub use request::FixRequest;
pub use run::{FixResult, run};
pub use site::Context;
pub use use_index::UseIndex;
pub use working_copy::RewrittenFile;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Finding;
use intent::NeededFeature;
use version::{Feature, Support};

/// The fix for a finding, as far as one root module can tell. `None` if no fixer has one.
///
/// A fix that is safe here is only a candidate. It has not been applied, so nothing is proved about its result yet.
pub fn propose(cx: Context, finding: &Finding) -> Option<Fix> {
    let mut fix = fixers::fix_finding(cx, finding)?;
    if fix.edits.iter().any(|edit| edit.is_installed) {
        fix.refuse("The module is installed from elsewhere, so the change belongs in its source.");
    }
    if fix.files().any(|file| file.path.extension().is_some_and(|extension| extension == "json")) {
        fix.refuse("whyplan does not rewrite Terraform's JSON syntax.");
        // The edits are in HCL's native syntax, so they would be wrong even as a suggestion.
        fix.edits.clear();
        fix.notes.push(finding.help.clone());
    }
    if fix.writes_for_each && cx.model.evidence().hides_callers() {
        fix.risk(
            "No caller of this module is in sight, and the new `for_each` fails for one that passes computed values.",
        );
    }
    adapt_to_version(cx, &mut fix);
    Some(fix)
}

/// Makes a fix manual if the user's Terraform is too old for its new code. Where `terraform state` commands can do the
/// job of a block, they take the place of its edits.
fn adapt_to_version(cx: Context, fix: &mut Fix) {
    // A fix may have thousands of `moved` blocks, and the user needs to hear about the version once.
    let mut support_by_feature = FxHashMap::default();
    let mut commands_seen = FxHashSet::default();
    for edit in std::mem::take(&mut fix.edits) {
        let Some(NeededFeature { feature, fallback_commands }) = &edit.needs else {
            fix.edits.push(edit);
            continue;
        };
        let support = *support_by_feature.entry(*feature).or_insert_with(|| check_support(cx, *feature, fix));
        if support != Support::No || fallback_commands.is_empty() {
            fix.edits.push(edit);
            continue;
        }
        for command in fallback_commands {
            if commands_seen.insert(command.clone()) {
                fix.steps.push(command.clone());
            }
        }
    }
}

/// Whether the user's Terraform has a feature. The fix is made manual if it does not, and gets a note if that is
/// unknown.
fn check_support(cx: Context, feature: Feature, fix: &mut Fix) -> Support {
    if let Some(pin) = feature.first_too_old_pin(cx.this_run, cx.pins) {
        fix.refuse(format!("{}, and `{}` pins an older version.", feature.requirement(), pin.file));
        return Support::No;
    }
    let support = feature.support(cx.this_run, cx.pins);
    match support {
        Support::Yes => {}
        Support::Unknown => fix.notes.push(format!("{} or later.", feature.requirement())),
        Support::No => fix.refuse(format!("{}, and this config uses an older version.", feature.requirement())),
    }
    support
}
