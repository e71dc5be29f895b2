//! Turns findings into byte edits, and checks them before anything is written.

mod batch;
mod callers;
mod declare;
mod edit;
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
mod regression;
mod root_inputs;
mod session;
mod sharing;
mod site;
mod splice;
mod survey;
mod surveys;
#[cfg(test)]
mod tests;
mod use_index;
mod version;

pub use callers::Callers;
pub use finding_identity::FindingKey;
pub use intent::{Fix, Safety};
pub use mask::{Mask, sensitive_literals};
pub use patch::{Patch, Patcher};
pub use session::{Job, Outcome, dry_run, run};
pub use site::Context;
pub use survey::Proposal;
pub use use_index::UseIndex;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Finding;
use version::{Feature, Support};

/// The fix for a finding, as far as one root module can tell. It is not yet checked by analysing the result.
pub fn propose(cx: Context, finding: &Finding) -> Option<Fix> {
    let mut fix = fixers::fix_finding(cx, finding)?;
    if fix.edits.iter().any(|edit| edit.is_installed) {
        fix.refuse("The module is installed from elsewhere, so the change belongs in its source.");
    }
    if fix.edits.iter().any(|edit| edit.file.path.extension().is_some_and(|extension| extension == "json")) {
        fix.refuse("whyplan does not rewrite Terraform's JSON syntax.");
        fix.edits.clear();
        fix.notes.push(finding.help.clone());
    }
    let is_library = cx.model.evidence().hides_callers();
    if is_library && fix.writes_for_each {
        fix.risk(
            "No caller of this module is in sight, and the new `for_each` fails for one that passes computed values.",
        );
    }
    check_version(cx, &mut fix);
    Some(fix)
}

/// On a Terraform that is too old, state commands take the place of the blocks that it cannot read.
fn check_version(cx: Context, fix: &mut Fix) {
    let mut supports = FxHashMap::default();
    let mut commands_seen = FxHashSet::default();
    for edit in std::mem::take(&mut fix.edits) {
        if let Some((feature, commands)) = &edit.needs {
            let support = *supports.entry(*feature).or_insert_with(|| note_support(cx, *feature, fix));
            if support == Support::No && !commands.is_empty() {
                fix.steps.extend(commands.iter().filter(|&command| commands_seen.insert(command.clone())).cloned());
                continue;
            }
        }
        fix.edits.push(edit);
    }
}

/// Tells the user of a version that the fix needs and may not get.
fn note_support(cx: Context, feature: Feature, fix: &mut Fix) -> Support {
    if let Some(pin) = feature.pinned_out(cx.this_run, cx.pins) {
        fix.refuse(format!("{}, and `{}` pins an older version.", feature.requirement(), pin.file));
        return Support::No;
    }
    let support = feature.support(cx.this_run, cx.pins);
    match support {
        Support::Yes => {}
        Support::Perhaps => fix.notes.push(format!("{} or later.", feature.requirement())),
        Support::No => fix.refuse(format!("{}, and this config uses an older version.", feature.requirement())),
    }
    support
}
