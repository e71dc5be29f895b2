//! Sessions for `check` and `explain`, which learn from them what `whyplan fix` would do about each finding.
//!
//! One fix can take another finding away before that one's own fix is tried. Replacing an `aws_iam_policy_attachment`
//! does that to a `missing-dependency` in it. Nothing is then known about the second fix, and the report offers it as
//! `whyplan fix --rule missing-dependency`. So that command gets a session of its own.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::analysed_roots::AnalysedRoots;
use super::finding_identity::FindingKey;
use super::intent::{Fix, Safety};
use super::proposal::{FindingInRoot, Proposal};
use super::request::{FixRequest, RootIndex};
use super::session::{Decisions, Session};
use super::working_copy::{EditedSource, SensitiveText};
use crate::analysis::RuleId;
use crate::config;
use crate::model::Model;

/// The fix of each finding, by its root module and its key.
type FixesByFinding = FxHashMap<(RootIndex, FindingKey), Fix>;

pub struct DryRunResult {
    /// The edits are for the files as they are now. A fix is safe only if `whyplan fix` would end its finding safely.
    pub fixes: FixesByFinding,
    pub sensitive_text: SensitiveText,
}

/// Makes the fixes in memory, and throws the edited files away. With a plan, the request must have one root module.
pub fn dry_run(request: &FixRequest, mut plan: Option<Model>) -> Result<DryRunResult, config::Error> {
    let all_rules = SessionResult::of(request, &mut plan)?;
    let mut fixes = all_rules.decided;

    let untried_rules: BTreeSet<RuleId> =
        all_rules.untried.iter().map(|(_, proposal)| proposal.finding.rule()).collect();
    let mut fixes_with_rule_alone = FixesByFinding::default();
    for rule in untried_rules {
        fixes_with_rule_alone.extend(fixes_of_one_rule(request, rule, &mut plan)?);
    }
    for (root, proposal) in &all_rules.untried {
        fixes.extend(fixes_with_rule_alone.remove_entry(&(*root, FindingKey::of(&proposal.finding))));
    }
    Ok(DryRunResult { fixes, sensitive_text: all_rules.sensitive_text })
}

/// What `whyplan fix --rule` would do about each finding of one rule.
fn fixes_of_one_rule(
    request: &FixRequest,
    rule: RuleId,
    plan: &mut Option<Model>,
) -> Result<FixesByFinding, config::Error> {
    let request_for_rule = FixRequest {
        select: &|config, findings| {
            (request.select)(config, findings);
            findings.retain(|finding| finding.rule() == rule);
        },
        ..*request
    };
    let result = SessionResult::of(&request_for_rule, plan)?;

    let mut fixes = result.decided;
    for (root, proposal) in result.untried {
        // Another fix of the same rule took this finding away, so the command does end it. Its own edits were never
        // checked, so they are not offered.
        let mut fix = proposal.fix.clone();
        fix.edits.clear();
        if result.roots_with_new_findings.contains(&root) {
            fix.refuse("Another fix renames its block, and the finding may remain under the new name.");
        }
        fixes.insert((root, FindingKey::of(&proposal.finding)), fix);
    }
    Ok(fixes)
}

/// What one session has shown about the fixes that were proposed at its start.
struct SessionResult {
    /// Each fix as it was first proposed, with the safety that it turned out to have.
    decided: FixesByFinding,
    /// The fixes that claim to be safe and were never tried, because their finding was gone after another fix.
    untried: Vec<(RootIndex, Arc<Proposal>)>,
    /// The root modules that end with an unfixed finding which they did not start with.
    roots_with_new_findings: FxHashSet<RootIndex>,
    sensitive_text: SensitiveText,
}

impl SessionResult {
    /// The session borrows the plan by taking it out of `plan` and putting it back.
    fn of(request: &FixRequest, plan: &mut Option<Model>) -> Result<SessionResult, config::Error> {
        let mut session = Session::start(request, plan.take(), EditedSource::NotShown)?;
        let first_proposals: Vec<(RootIndex, Arc<Proposal>)> =
            session.working_copy.roots.all_proposals().map(|(root, proposal)| (root, Arc::clone(proposal))).collect();
        session.try_all_fixes();
        *plan = session.working_copy.plan.take();

        let remaining = remaining_findings(&session.working_copy.roots);
        let roots_with_new_findings = roots_with_new_findings(&first_proposals, &remaining, &session.decisions);
        let mut decided = FixesByFinding::default();
        let mut untried = Vec::new();
        for (root, proposal) in first_proposals {
            if let Some(fix) = decided_fix(&proposal, root, &session.decisions, &remaining) {
                decided.insert((root, FindingKey::of(&proposal.finding)), fix);
            } else {
                untried.push((root, proposal));
            }
        }
        let sensitive_text = session.working_copy.sensitive_text;
        Ok(SessionResult { decided, untried, roots_with_new_findings, sensitive_text })
    }
}

/// The findings that are still there when a session ends, each with the safety of the fix that was last proposed.
type RemainingFindings<'a> = FxHashMap<FindingInRoot, &'a Safety>;

fn remaining_findings<'a>(roots: &'a AnalysedRoots) -> RemainingFindings<'a> {
    roots.all_proposals().map(|(root, proposal)| (proposal.finding_in(root), &proposal.fix.safety)).collect()
}

/// A fix that renames a block gives its other findings a new identity. One of those looks gone and is not, so a root
/// module with a new finding cannot vouch for its untried fixes.
fn roots_with_new_findings(
    first_proposals: &[(RootIndex, Arc<Proposal>)],
    remaining: &RemainingFindings,
    decisions: &Decisions,
) -> FxHashSet<RootIndex> {
    let first: FxHashSet<_> = first_proposals.iter().map(|(root, proposal)| proposal.finding_in(*root)).collect();
    let new = remaining.keys().filter(|finding| !first.contains(finding) && !decisions.fixed.contains(finding));
    new.map(|finding| finding.root).collect()
}

/// The fix with the safety that it turned out to have. There is none if it claims to be safe and was never tried.
fn decided_fix(
    proposal: &Proposal,
    root: RootIndex,
    decisions: &Decisions,
    remaining: &RemainingFindings,
) -> Option<Fix> {
    let finding = proposal.finding_in(root);
    let mut fix = proposal.fix.clone();
    if let Some(reason) = decisions.refusals.get(&finding) {
        fix.refuse(reason);
    } else if let Some(risk) = decisions.risks.get(&finding) {
        fix.risk(risk);
    } else if !decisions.fixed.contains(&finding) {
        match remaining.get(&finding) {
            // A safe fix is always tried. If its finding remains, it was closed along with another caller's.
            Some(Safety::Safe) => fix.refuse("The same edit was refused for another caller."),
            Some(&safety) => fix.safety = safety.clone(),
            None if fix.is_safe() => return None,
            None => {}
        }
    }
    Some(fix)
}
