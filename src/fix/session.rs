//! Applies fixes to files in memory, and keeps them only if analysing the result bears them out.
//!
//! Fixes that cannot affect each other are tried together. Where a batch fails and the fault cannot be traced to a fix,
//! it is halved until the culprit is alone. The rest are proposed afresh for the text that those left, so edits never
//! overlap and new names never collide.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::{Batch, Candidate};
use super::callers::Callers;
use super::finding_identity::{FindingIdentity, FindingKey};
use super::intent::rewrite;
use super::proof::{self, Doubt};
use super::survey::{Proposal, Purpose, Survey};
use super::surveys::Surveys;
use super::{Fix, Safety};
use crate::analysis::{Finding, RuleId};
use crate::config::{self, Evaluated, Loader, RootModule};
use crate::model::Model;
use crate::source::{Overlay, SourceFile};
use crate::value::Text;

/// How many batches are tried for one rule in one root module. Each takes an analysis of all of it.
const MAX_BATCHES: usize = 200;
const TOO_MANY_BATCHES: &str = "Too many of this rule's fixes depend on each other or fail the check. Another run of `whyplan fix` may get further.";

pub struct Job<'a> {
    /// Reads the files as they are before any fix.
    pub loader: &'a Loader<'a>,
    pub root_modules: &'a [RootModule],
    /// Keeps the findings that are to be fixed.
    pub select: &'a (dyn Fn(&Evaluated, &mut Vec<Finding>) + Sync),
    pub allows_unsafe: bool,
    pub callers: &'a Callers<'a>,
}

#[derive(Default)]
pub struct Outcome {
    pub applied: Vec<Arc<Proposal>>,
    /// The unsafe fixes that were not asked for, and the manual ones.
    pub left: Vec<Proposal>,
    /// By path with links resolved: the file as it was read, and its new text.
    pub files: BTreeMap<PathBuf, (Arc<SourceFile>, String)>,
    pub secrets: Vec<Text>,
    pub sensitive_literals: Vec<String>,
}

/// A finding in one of the job's root modules, which goes by its position there.
type FindingInRoot = (usize, FindingIdentity);

struct Session<'a> {
    job: &'a Job<'a>,
    plan: Option<Model>,
    overlay: Overlay<'a>,
    /// The folders of the modules that have a file in the overlay.
    edited_dirs: FxHashSet<PathBuf>,
    surveys: Surveys<'a>,
    /// The root modules that may have open proposals.
    unfinished: BTreeSet<usize>,
    /// The findings whose fix was applied or refused, and is not tried again.
    tried: FxHashSet<FindingInRoot>,
    fixed: FxHashSet<FindingInRoot>,
    /// Why a finding's first fix was not applied.
    refusals: FxHashMap<FindingInRoot, String>,
    /// What a fix that its fixer took for safe turned out to risk.
    risks: FxHashMap<FindingInRoot, String>,
    outcome: Outcome,
    /// Nothing is then shown of the config after an edit.
    is_dry_run: bool,
}

/// Why a batch was not kept.
enum Failure {
    /// The result is broken, or no better. With a sentence for the user.
    Refused(String),
    /// The result is sound, but not shown to be safe.
    Unproved(Vec<Doubt>),
}

/// A plan belongs to the one root module that the job then has.
pub fn run(job: &Job, plan: Option<Model>) -> Result<Outcome, config::Error> {
    let mut session = Session::start(job, plan)?;
    session.apply_all();
    Ok(session.finish())
}

/// What [`run`] would do about each finding.
pub struct DryRunOutcome {
    /// By root module. The edits are for the files as they are now, and a fix is safe only if it would be written.
    pub fixes: FxHashMap<(usize, FindingKey), Fix>,
    pub secrets: Vec<Text>,
    pub sensitive_literals: Vec<String>,
}

pub fn dry_run(job: &Job, plan: Option<Model>) -> Result<DryRunOutcome, config::Error> {
    let mut session = Session { is_dry_run: true, ..Session::start(job, plan)? };
    let first: Vec<(usize, Arc<Proposal>)> = session.proposals().map(|(root, it)| (root, Arc::clone(it))).collect();
    session.apply_all();

    let remaining: FxHashMap<FindingInRoot, &Safety> =
        session.proposals().map(|(root, it)| ((root, it.identity.clone()), &it.fix.safety)).collect();
    let mut fixes = FxHashMap::default();
    for (root, proposal) in first {
        let key = (root, proposal.identity.clone());
        let mut fix = proposal.fix.clone();
        if let Some(reason) = session.refusals.get(&key) {
            fix.refuse(reason);
        } else if let Some(risk) = session.risks.get(&key) {
            fix.risk(risk);
        } else if !session.fixed.contains(&key) {
            // A finding that is gone was ended by the fix of another.
            match remaining.get(&key) {
                Some(Safety::Safe) => fix.refuse("The same edit was refused for another caller."),
                Some(&safety) => fix.safety = safety.clone(),
                None => {}
            }
        }
        fixes.insert((root, FindingKey::of(&proposal.finding)), fix);
    }
    Ok(DryRunOutcome {
        fixes,
        secrets: session.outcome.secrets,
        sensitive_literals: session.outcome.sensitive_literals,
    })
}

fn survey(
    job: &Job,
    loader: &Loader,
    plan: &mut Option<Model>,
    roots: &BTreeSet<usize>,
    purpose: &Purpose,
) -> Result<Vec<Survey>, config::Error> {
    let roots: Vec<_> = roots.iter().filter_map(|&root| job.root_modules.get(root)).collect();
    match plan {
        Some(_) => roots.into_iter().map(|root| Survey::of(job, loader, root, plan, purpose)).collect(),
        None => roots.into_par_iter().map(|root| Survey::of(job, loader, root, &mut None, purpose)).collect(),
    }
}

impl<'a> Session<'a> {
    fn start(job: &'a Job<'a>, mut plan: Option<Model>) -> Result<Session<'a>, config::Error> {
        let unfinished = BTreeSet::from_iter(0..job.root_modules.len());
        let mut surveys = survey(job, job.loader, &mut plan, &unfinished, &Purpose::default())?;
        let mut outcome = Outcome::default();
        for survey in &mut surveys {
            outcome.secrets.append(&mut survey.secrets);
            outcome.sensitive_literals.append(&mut survey.sensitive_literals);
        }
        Ok(Session {
            job,
            plan,
            overlay: Overlay::new(job.loader.files()),
            edited_dirs: FxHashSet::default(),
            surveys: Surveys::new(job, surveys),
            unfinished,
            tried: FxHashSet::default(),
            fixed: FxHashSet::default(),
            refusals: FxHashMap::default(),
            risks: FxHashMap::default(),
            outcome,
            is_dry_run: false,
        })
    }

    fn proposals(&self) -> impl Iterator<Item = (usize, &Arc<Proposal>)> {
        self.surveys.iter().flat_map(|(root, survey)| survey.proposals.iter().map(move |proposal| (root, proposal)))
    }

    fn apply_all(&mut self) {
        let mut batch_size = usize::MAX;
        let mut batches_tried = FxHashMap::<(usize, RuleId), usize>::default();
        while let Some(&root) = self.unfinished.first() {
            let open = self.open_proposals(root);
            let Some(rule) = open.first().map(|proposal| proposal.finding.rule()) else {
                self.unfinished.remove(&root);
                self.surveys.release(root);
                continue;
            };
            let batches = batches_tried.entry((root, rule)).or_default();
            if *batches == MAX_BATCHES {
                for proposal in open {
                    self.refuse(root, &proposal, TOO_MANY_BATCHES);
                }
                continue;
            }
            *batches += 1;

            let batch = Batch::pick(&self.surveys, root, &open, batch_size);
            for (candidate, reason) in batch.refused {
                self.refuse_with_twins(root, &candidate, &reason);
            }
            self.make_unsafe(batch.unsafe_elsewhere.iter().map(|(candidate, risk)| (candidate, risk)));
            let count = batch.candidates.len();
            let is_decided = count == 0 || self.try_batch(root, batch.candidates);
            batch_size = if is_decided { batch_size.saturating_mul(2) } else { count / 2 };
        }
    }

    /// The next ones to try. They are of one rule, and all safe or all unsafe.
    fn open_proposals(&self, root: usize) -> Vec<Arc<Proposal>> {
        let mut open: Vec<Arc<Proposal>> = Vec::new();
        for proposal in self.surveys.proposals(root) {
            let is_allowed = proposal.fix.is_safe() || (self.job.allows_unsafe && !proposal.fix.is_manual());
            let is_like_the_first = open.first().is_none_or(|first| {
                first.finding.rule() == proposal.finding.rule() && first.fix.is_safe() == proposal.fix.is_safe()
            });
            if is_allowed && is_like_the_first && !self.tried.contains(&(root, proposal.identity.clone())) {
                open.push(Arc::clone(proposal));
            }
        }
        open
    }

    /// False if the batch failed and it is not known which fix is at fault.
    fn try_batch(&mut self, root: usize, batch: Vec<Candidate>) -> bool {
        match (self.attempt(&batch), batch.as_slice()) {
            (Ok(()), _) => {
                for candidate in batch {
                    self.tried.extend(candidate.findings());
                    self.fixed.extend(candidate.findings());
                    self.outcome.applied.push(candidate.proposal);
                }
                true
            }
            (Err(Failure::Refused(reason)), [only]) => {
                self.refuse_with_twins(root, only, &reason);
                true
            }
            (Err(Failure::Refused(_)), _) => false,
            (Err(Failure::Unproved(doubts)), [only]) => {
                self.make_unsafe(doubts.first().map(|doubt| (only, &doubt.risk)));
                true
            }
            (Err(Failure::Unproved(doubts)), _) => {
                let mut blamed = Vec::new();
                for doubt in &doubts {
                    if let [suspect] = doubt.fix_positions[..] {
                        blamed.extend(batch.get(suspect).map(|candidate| (candidate, &doubt.risk)));
                    }
                }
                let is_traced = !blamed.is_empty();
                self.make_unsafe(blamed);
                is_traced
            }
        }
    }

    /// Such a fix is tried again only if unsafe ones were asked for. The first risk found stands.
    fn make_unsafe<'c>(&mut self, risky: impl IntoIterator<Item = (&'c Candidate, &'c String)>) {
        let mut roots = BTreeSet::new();
        for (candidate, risk) in risky {
            for finding in candidate.findings() {
                roots.insert(finding.0);
                self.risks.entry(finding).or_insert_with(|| risk.clone());
            }
        }
        for root in roots {
            self.surveys.add_risks(root, &self.risks);
        }
    }

    /// The reason is told once, for the candidate's own root module.
    fn refuse_with_twins(&mut self, root: usize, candidate: &Candidate, reason: &str) {
        self.tried.extend(candidate.findings());
        self.refuse(root, &candidate.proposal, reason);
    }

    fn refuse(&mut self, root: usize, proposal: &Proposal, reason: &str) {
        self.tried.insert((root, proposal.identity.clone()));
        self.refusals.entry((root, proposal.identity.clone())).or_insert_with(|| reason.to_owned());
    }

    /// Makes a batch's edits in the overlay, and takes them back unless the result bears them out.
    fn attempt(&mut self, batch: &[Candidate]) -> Result<(), Failure> {
        let edits = || batch.iter().flat_map(|candidate| &candidate.proposal.fix.edits);
        let rewritten = rewrite(edits())
            .ok_or_else(|| Failure::Refused("The edits do not fit the file, or it cannot be laid out.".into()))?;
        let roots = self.surveys.affected_by(edits());
        let must_be_safe = batch.iter().any(|candidate| candidate.proposal.fix.is_safe());
        if must_be_safe {
            let loader = self.job.loader.with_edits(&self.overlay, &self.edited_dirs);
            self.surveys.evaluate_for_any_input(&loader, &roots).map_err(cannot_be_checked)?;
            let doubts = self.surveys.doubts_for_idle_callers(&loader, batch).map_err(cannot_be_checked)?;
            if !doubts.is_empty() {
                return Err(Failure::Unproved(doubts));
            }
        }

        for (file, text) in &rewritten {
            self.overlay.insert(&file.path, file.encoding.encode(text));
            self.edited_dirs.extend(self.surveys.dirs_holding(file));
        }
        let verified = self.verify(batch, &roots, must_be_safe);
        if verified.is_err() {
            for (file, _) in &rewritten {
                self.overlay.insert(&file.path, file.encoding.encode(&file.text));
            }
        }

        for (&root, survey) in roots.iter().zip(verified?) {
            self.surveys.replace(root, survey);
            self.surveys.add_risks(root, &self.risks);
        }
        self.unfinished.extend(roots);
        for (file, text) in rewritten {
            self.outcome.files.entry(self.surveys.path(&file).to_path_buf()).or_insert((file, String::new())).1 = text;
        }
        Ok(())
    }

    /// Surveys the root modules with the batch's edits in place.
    fn verify(
        &mut self,
        batch: &[Candidate],
        roots: &BTreeSet<usize>,
        must_be_safe: bool,
    ) -> Result<Vec<Survey>, Failure> {
        let mut fixed: FxHashMap<usize, Vec<&Proposal>> = FxHashMap::default();
        for (root, twin) in batch.iter().flat_map(|candidate| &candidate.twins) {
            fixed.entry(*root).or_default().push(twin);
        }
        let moved_sets = fixed.values().flatten().flat_map(|twin| twin.fix.moved_sets()).collect();
        let purpose = Purpose { moved_sets, proves_safety: must_be_safe };
        let mut loader = self.job.loader.with_edits(&self.overlay, &self.edited_dirs);
        if self.is_dry_run {
            loader = loader.without_masks();
        }
        let surveys = survey(self.job, &loader, &mut self.plan, roots, &purpose).map_err(cannot_be_checked)?;

        let fixes: Vec<&Fix> = batch.iter().map(|candidate| &candidate.proposal.fix).collect();
        let mut doubts = Vec::new();
        for (root, after) in roots.iter().zip(&surveys) {
            let Some(before) = self.surveys.get(*root) else { continue };
            if let Some(objection) = after.objection(before, &fixed.remove(root).unwrap_or_default()) {
                return Err(Failure::Refused(format!("whyplan analysed the result, and {objection}.")));
            }
            if must_be_safe && let (Some(before), Some(after)) = (&before.any_input, &after.any_input) {
                doubts.extend(proof::doubts(before, after, &fixes, &|file| self.surveys.path(file)));
            }
        }
        if doubts.is_empty() { Ok(surveys) } else { Err(Failure::Unproved(doubts)) }
    }

    fn finish(self) -> Outcome {
        let fixed_blocks: FxHashSet<_> =
            self.outcome.applied.iter().map(|fixed| fixed.identity.primary_block()).collect();
        let mut in_config: FxHashSet<FindingInRoot> = FxHashSet::default();
        for (root, survey) in self.surveys.iter() {
            in_config.extend(survey.snapshot.findings.iter().map(|(identity, _)| (root, identity.clone())));
        }

        let mut left = Vec::new();
        let mut told = FxHashSet::default();
        for (root, original) in self.proposals() {
            let key = (root, original.identity.clone());
            // A finding without a rewrite that comes from the plan alone, and is about a block that was fixed since.
            let is_outdated = original.fix.edits.is_empty()
                && fixed_blocks.contains(&original.identity.primary_block())
                && !in_config.contains(&key);
            let mut proposal = Proposal::clone(original);
            if let Some(reason) = self.refusals.get(&key) {
                proposal.fix.safety = Safety::Manual(reason.clone());
            } else if self.tried.contains(&key) || is_outdated {
                // A plan's finding outlives its fix, and a twin's refusal is told once.
                continue;
            }
            let span = proposal.finding.primary().and_then(|annotation| annotation.span);
            let file = span.and_then(|span| self.job.loader.sources().get(span.file));
            let place = file.zip(span).map(|(file, span)| (self.surveys.path(&file), span.start));
            if place.is_none() || told.insert((place, proposal.fix.summary.clone())) {
                left.push(proposal);
            }
        }
        Outcome { left, ..self.outcome }
    }
}

fn cannot_be_checked(error: config::Error) -> Failure {
    Failure::Refused(format!("The result cannot be checked: {error}."))
}
