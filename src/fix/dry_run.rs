//! A session for `check` and `explain`, which learn from it what `whyplan fix` would do about each finding.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::finding_identity::FindingKey;
use super::intent::{Fix, Safety};
use super::proposal::{FindingInRoot, Proposal};
use super::request::{FixRequest, RootIndex};
use super::session::{Decisions, Session};
use super::working_copy::{EditedSource, SensitiveText};
use crate::config;
use crate::model::Model;

pub struct DryRunResult {
    /// The fix of each finding, with edits for the files as they are now. It is safe only if it would be written.
    pub fixes: FxHashMap<(RootIndex, FindingKey), Fix>,
    pub sensitive_text: SensitiveText,
}

/// Makes the fixes in memory, and throws the edited files away. With a plan, the request must have one root module.
pub fn dry_run(request: &FixRequest, plan: Option<Model>) -> Result<DryRunResult, config::Error> {
    let mut session = Session::start(request, plan, EditedSource::NotShown)?;
    let first_proposals: Vec<(RootIndex, Arc<Proposal>)> =
        session.working_copy.roots.all_proposals().map(|(root, proposal)| (root, Arc::clone(proposal))).collect();
    session.try_all_fixes();

    let mut remaining = RemainingFindings::default();
    for (root, proposal) in session.working_copy.roots.all_proposals() {
        remaining.insert(proposal.finding_in(root), &proposal.fix.safety);
    }
    let mut fixes = FxHashMap::default();
    for (root, proposal) in first_proposals {
        let fix = fix_as_tried(&proposal, root, &session.decisions, &remaining);
        fixes.insert((root, FindingKey::of(&proposal.finding)), fix);
    }
    Ok(DryRunResult { fixes, sensitive_text: session.working_copy.sensitive_text })
}

/// The findings that are still there when a session ends, each with the safety of the fix that was last proposed.
type RemainingFindings<'a> = FxHashMap<FindingInRoot, &'a Safety>;

/// The fix as it was first proposed, with the safety that it turned out to have.
fn fix_as_tried(proposal: &Proposal, root: RootIndex, decisions: &Decisions, remaining: &RemainingFindings) -> Fix {
    let finding = proposal.finding_in(root);
    let mut fix = proposal.fix.clone();
    if let Some(reason) = decisions.refusals.get(&finding) {
        fix.refuse(reason);
    } else if let Some(risk) = decisions.risks.get(&finding) {
        fix.risk(risk);
    } else if !decisions.fixed.contains(&finding) {
        match remaining.get(&finding) {
            Some(Safety::Safe) => fix.refuse("The same edit was refused for another caller."),
            Some(&safety) => fix.safety = safety.clone(),
            // The fix of another finding ended this one.
            None => {}
        }
    }
    fix
}
