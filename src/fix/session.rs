//! Tries the fixes of some root modules, batch by batch, until none is left to try.
//!
//! Fixes that cannot affect each other are tried together. Where a batch fails and the fault cannot be traced to one
//! fix, it is halved until the failing fix is alone. After each batch that is kept, the remaining fixes are proposed
//! afresh for the edited text, so edits never overlap and new names never collide.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::Batch;
use super::proof::Doubt;
use super::proposal::{Candidate, FindingInRoot, Proposal};
use super::request::{FixRequest, RootIndex};
use super::working_copy::{EditedSource, Failure, WorkingCopy};
use crate::analysis::RuleId;
use crate::config;
use crate::model::Model;

/// How many batches are tried for one rule in one root module. Each takes an analysis of the whole root module.
const MAX_BATCHES: usize = 200;
const TOO_MANY_BATCHES: &str = "Too many of this rule's fixes depend on each other or fail the check. Another run of `whyplan fix` may get further.";

pub struct Session<'a> {
    request: &'a FixRequest<'a>,
    pub working_copy: WorkingCopy<'a>,
    pub decisions: Decisions,
    /// The root modules that may have fixes left to try.
    unfinished_roots: BTreeSet<RootIndex>,
}

/// What a session has decided about each finding. It outlasts the proposals, which are made anew after each edit.
#[derive(Default)]
pub struct Decisions {
    /// One proposal for each set of edits that was kept, in the order in which they were made.
    pub applied: Vec<Arc<Proposal>>,
    /// The findings that those edits fixed.
    pub fixed: FxHashSet<FindingInRoot>,
    /// The findings whose fix was applied or refused, and is not tried again.
    pub closed: FxHashSet<FindingInRoot>,
    /// Why a finding's fix was refused, as a sentence for the user.
    pub refusals: FxHashMap<FindingInRoot, String>,
    /// What a fix that its fixer called safe turned out to risk, as a sentence for the user.
    pub risks: FxHashMap<FindingInRoot, String>,
}

/// What trying a batch has shown.
enum BatchResult {
    /// At least one of its fixes was applied, refused or found to be unsafe.
    Decided,
    /// It failed, and it is not known which of its fixes is at fault.
    Undecided,
}

impl<'a> Session<'a> {
    /// Analyses the root modules and proposes their fixes. With a plan, the request must have one root module.
    pub fn start(
        request: &'a FixRequest<'a>,
        plan: Option<Model>,
        edited_source: EditedSource,
    ) -> Result<Session<'a>, config::Error> {
        Ok(Session {
            request,
            working_copy: WorkingCopy::new(request, plan, edited_source)?,
            decisions: Decisions::default(),
            unfinished_roots: (0..request.root_modules.len()).collect(),
        })
    }

    /// Tries batches until every fix is applied, refused or left as unsafe. The batch size is halved after a failure
    /// that cannot be traced to one fix, and grows again after each batch that decides something.
    pub fn try_all_fixes(&mut self) {
        let mut max_batch_size = usize::MAX;
        let mut batch_counts: FxHashMap<(RootIndex, RuleId), usize> = FxHashMap::default();
        while let Some(&root) = self.unfinished_roots.first() {
            let pending = self.next_proposals(root);
            let Some(rule) = pending.first().map(|proposal| proposal.finding.rule()) else {
                self.unfinished_roots.remove(&root);
                self.working_copy.roots.drop_any_input(root);
                continue;
            };
            let batch_count = batch_counts.entry((root, rule)).or_default();
            if *batch_count == MAX_BATCHES {
                for proposal in pending {
                    self.refuse(proposal.finding_in(root), TOO_MANY_BATCHES);
                }
                continue;
            }
            *batch_count += 1;

            let candidates = self.pick_candidates(root, &pending, max_batch_size);
            let batch_size = candidates.len();
            max_batch_size = match self.try_batch(root, candidates) {
                BatchResult::Decided => max_batch_size.saturating_mul(2),
                BatchResult::Undecided => batch_size / 2,
            };
        }
    }

    /// The proposals to pick the next batch from: the first that is still to be tried, and all later ones that have
    /// its rule and are, like it, safe or unsafe.
    fn next_proposals(&self, root: RootIndex) -> Vec<Arc<Proposal>> {
        let mut pending: Vec<Arc<Proposal>> = Vec::new();
        for proposal in self.working_copy.roots.proposals(root) {
            let is_allowed = proposal.fix.is_safe() || (self.request.allows_unsafe && !proposal.fix.is_manual());
            let is_like_the_first = pending.first().is_none_or(|first| {
                first.finding.rule() == proposal.finding.rule() && first.fix.is_safe() == proposal.fix.is_safe()
            });
            if is_allowed && is_like_the_first && !self.decisions.closed.contains(&proposal.finding_in(root)) {
                pending.push(Arc::clone(proposal));
            }
        }
        pending
    }

    /// Picks the next batch, and records what is decided about other fixes on the way without trying them.
    fn pick_candidates(&mut self, root: RootIndex, pending: &[Arc<Proposal>], max_size: usize) -> Vec<Candidate> {
        let batch = Batch::pick(&self.working_copy.roots, root, pending, max_size);
        for (candidate, reason) in &batch.refused {
            self.refuse_candidate(root, candidate, reason);
        }
        self.make_unsafe(batch.unsafe_for_other_callers.iter().map(|(candidate, risk)| (candidate, risk.as_str())));
        batch.candidates
    }

    fn try_batch(&mut self, root: RootIndex, batch: Vec<Candidate>) -> BatchResult {
        // Picking the batch has refused its fixes or made them unsafe, which is progress too.
        if batch.is_empty() {
            return BatchResult::Decided;
        }
        match self.working_copy.try_batch(&batch) {
            Ok(reanalysed_roots) => {
                self.record_applied(batch, reanalysed_roots);
                BatchResult::Decided
            }
            Err(Failure::Refused(reason)) => {
                // A refusal does not say which fix caused it, so it counts only against a fix that was tried alone.
                let [only] = batch.as_slice() else { return BatchResult::Undecided };
                self.refuse_candidate(root, only, &reason);
                BatchResult::Decided
            }
            Err(Failure::Unproved(doubts)) => {
                let risks = risks_of_single_fixes(&batch, &doubts);
                if risks.is_empty() {
                    return BatchResult::Undecided;
                }
                self.make_unsafe(risks);
                BatchResult::Decided
            }
        }
    }

    fn record_applied(&mut self, batch: Vec<Candidate>, reanalysed_roots: BTreeSet<RootIndex>) {
        for candidate in batch {
            self.decisions.closed.extend(candidate.findings());
            self.decisions.fixed.extend(candidate.findings());
            self.decisions.applied.push(candidate.proposal);
        }
        // These root modules have new proposals, which do not yet know the risks that were found before.
        for root in reanalysed_roots {
            self.working_copy.roots.add_risks(root, &self.decisions.risks);
            self.unfinished_roots.insert(root);
        }
    }

    /// Such a fix is tried again only if unsafe ones were asked for. The first risk that is found stands.
    fn make_unsafe<'c>(&mut self, risks: impl IntoIterator<Item = (&'c Candidate, &'c str)>) {
        let mut roots = BTreeSet::new();
        for (candidate, risk) in risks {
            for finding in candidate.findings() {
                roots.insert(finding.root);
                self.decisions.risks.entry(finding).or_insert_with(|| risk.to_owned());
            }
        }
        for root in roots {
            self.working_copy.roots.add_risks(root, &self.decisions.risks);
        }
    }

    /// Closes every finding that asks for the candidate's edits. Only the candidate's own finding gets the reason, so
    /// that the report gives it once.
    fn refuse_candidate(&mut self, root: RootIndex, candidate: &Candidate, reason: &str) {
        self.decisions.closed.extend(candidate.findings());
        self.refuse(candidate.proposal.finding_in(root), reason);
    }

    /// The first reason stands.
    fn refuse(&mut self, finding: FindingInRoot, reason: &str) {
        self.decisions.closed.insert(finding.clone());
        self.decisions.refusals.entry(finding).or_insert_with(|| reason.to_owned());
    }
}

/// The doubts of the proof that can be laid on one fix, each with that fix. In a batch of one, every doubt can.
fn risks_of_single_fixes<'b>(batch: &'b [Candidate], doubts: &'b [Doubt]) -> Vec<(&'b Candidate, &'b str)> {
    let mut risks = Vec::new();
    for doubt in doubts {
        if let [only] = batch {
            risks.push((only, doubt.risk.as_str()));
        } else if let [position] = doubt.fix_positions[..]
            && let Some(candidate) = batch.get(position)
        {
            risks.push((candidate, doubt.risk.as_str()));
        }
    }
    risks
}
