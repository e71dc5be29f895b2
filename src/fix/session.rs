//! Applies fixes to files in memory, and keeps them only if analysing the result bears them out.
//!
//! Fixes that cannot affect each other are tried together, and a batch that fails is halved until the culprit is alone.
//! The rest are proposed afresh for the text that those left, so edits never overlap and new names never collide.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Safety;
use super::batch::{Batch, Candidate};
use super::intent::rewrite;
use super::survey::{Identity, Proposal, Survey};
use super::surveys::Surveys;
use crate::analysis::{Finding, RuleId};
use crate::config::{self, Evaluated, Inputs, Loader, Role};
use crate::model::Model;
use crate::source::{Files, Overlay, SourceFile, Sources};
use crate::value::Text;

/// How many batches are tried for one rule in one root module. Each takes an analysis of all of it.
const MAX_BATCHES: usize = 200;
const TOO_MANY_BATCHES: &str = "Too many of this rule's fixes depend on each other or fail the check. Another run of `whyplan fix` may get further.";

pub struct Job<'a> {
    pub files: &'a dyn Files,
    pub sources: &'a Sources,
    pub roots: &'a [(PathBuf, Role)],
    pub inputs: &'a Inputs,
    /// Keeps the findings that are to be fixed.
    pub select: &'a (dyn Fn(&Evaluated, &mut Vec<Finding>) + Sync),
    pub allows_unsafe: bool,
    /// Where other callers of a module are looked for, outside a Git repository.
    pub current_dir: &'a Path,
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

struct Session<'a> {
    job: &'a Job<'a>,
    plan: Option<Model>,
    overlay: Overlay<'a>,
    surveys: Surveys<'a>,
    /// The root modules that may have open proposals.
    unfinished: BTreeSet<usize>,
    /// The findings that have had their turn, with their root modules.
    settled: FxHashSet<(usize, Identity)>,
    /// Why a finding's first fix was not applied.
    refusals: FxHashMap<(usize, Identity), String>,
    outcome: Outcome,
}

/// A plan belongs to the one root module that the job then has.
pub fn run(job: &Job, mut plan: Option<Model>) -> Result<Outcome, config::Error> {
    let (overlay, unfinished) = (Overlay::new(job.files), BTreeSet::from_iter(0..job.roots.len()));
    let mut surveys = survey(job, &overlay, &mut plan, &unfinished, false)?;
    let (settled, refusals, mut outcome): (_, _, Outcome) = Default::default();
    for survey in &mut surveys {
        outcome.secrets.append(&mut survey.secrets);
        outcome.sensitive_literals.append(&mut survey.sensitive_literals);
    }
    let surveys = Surveys::new(job, surveys);
    let mut session = Session { job, plan, overlay, surveys, unfinished, settled, refusals, outcome };
    session.apply_all();
    Ok(session.finish())
}

fn survey(
    job: &Job,
    files: &Overlay,
    plan: &mut Option<Model>,
    roots: &BTreeSet<usize>,
    members_moved: bool,
) -> Result<Vec<Survey>, config::Error> {
    let loader = Loader::new(files, job.sources);
    let roots: Vec<_> = roots.iter().filter_map(|&root| job.roots.get(root)).collect();
    let survey = |root, plan: &mut _| Survey::of(job, &loader, files, root, plan, members_moved);
    match plan {
        Some(_) => roots.into_iter().map(|root| survey(root, plan)).collect(),
        None => roots.into_par_iter().map(|root| survey(root, &mut None)).collect(),
    }
}

impl Session<'_> {
    fn apply_all(&mut self) {
        let (mut most, mut tried) = (usize::MAX, FxHashMap::<(usize, RuleId), usize>::default());
        while let Some(&root) = self.unfinished.first() {
            let open = self.open_proposals(root);
            let Some(rule) = open.first().map(|proposal| proposal.finding.rule) else {
                self.unfinished.remove(&root);
                continue;
            };
            let tried = tried.entry((root, rule)).or_default();
            if *tried == MAX_BATCHES {
                let left: Vec<_> = open.into_iter().cloned().collect();
                left.into_iter().for_each(|proposal| self.refuse(root, &proposal, TOO_MANY_BATCHES));
                continue;
            }
            *tried += 1;
            let Batch { candidates, refused } = Batch::pick(&self.surveys, root, &open, |it| self.is_allowed(it), most);
            refused.into_iter().for_each(|(candidate, reason)| self.settle(root, candidate, Some(&reason)));
            let (result, count) = (self.attempt(&candidates), candidates.len());
            most = if result.is_ok() || count == 1 { most.saturating_mul(2) } else { count / 2 };
            if result.is_ok() || count == 1 {
                let reason = result.err();
                candidates.into_iter().for_each(|candidate| self.settle(root, candidate, reason.as_deref()));
            }
        }
    }

    fn is_allowed(&self, Proposal { fix, .. }: &Proposal) -> bool {
        !fix.is_manual() && (fix.safety == Safety::Safe || self.job.allows_unsafe)
    }

    /// Those of the first rule that has any.
    fn open_proposals(&self, root: usize) -> Vec<&Arc<Proposal>> {
        let is_open = |it: &&Arc<Proposal>| self.is_allowed(it) && !self.settled.contains(&(root, it.identity.clone()));
        let mut open = self.surveys.proposals(root).iter().filter(is_open).peekable();
        let rule = open.peek().map(|first| first.finding.rule);
        open.filter(|proposal| Some(proposal.finding.rule) == rule).collect()
    }

    fn settle(&mut self, root: usize, Candidate { proposal, twins }: Candidate, refusal: Option<&str>) {
        self.settled.extend(twins.into_iter().map(|(root, twin)| (root, twin.identity.clone())));
        match refusal {
            Some(reason) => self.refuse(root, &proposal, reason),
            None => self.outcome.applied.push(proposal),
        }
    }

    fn refuse(&mut self, root: usize, proposal: &Proposal, reason: &str) {
        self.settled.insert((root, proposal.identity.clone()));
        self.refusals.entry((root, proposal.identity.clone())).or_insert_with(|| reason.to_owned());
    }

    /// The error is a sentence for the user.
    fn attempt(&mut self, batch: &[Candidate]) -> Result<(), String> {
        let edits = || batch.iter().flat_map(|candidate| &candidate.proposal.fix.edits);
        let rewritten = rewrite(edits()).ok_or("The edits do not fit the file, or it cannot be laid out.")?;
        let roots = self.surveys.affected_by(edits());
        rewritten.iter().for_each(|(file, text)| self.overlay.insert(&file.path, file.encoding.encode(text)));
        let surveys = self.verify(batch, &roots).inspect_err(|_| {
            rewritten.iter().for_each(|(file, _)| self.overlay.insert(&file.path, file.encoding.encode(&file.text)));
        })?;
        roots.iter().zip(surveys).for_each(|(&root, survey)| self.surveys.replace(root, survey));
        self.unfinished.extend(roots);
        for (file, text) in rewritten {
            self.outcome.files.entry(self.surveys.path(&file).to_path_buf()).or_insert((file, String::new())).1 = text;
        }
        Ok(())
    }

    /// Surveys the root modules with the batch's edits in place.
    fn verify(&mut self, batch: &[Candidate], roots: &BTreeSet<usize>) -> Result<Vec<Survey>, String> {
        let mut fixed: FxHashMap<usize, Vec<&Proposal>> = FxHashMap::default();
        for (root, twin) in batch.iter().flat_map(|candidate| &candidate.twins) {
            fixed.entry(*root).or_default().push(twin);
        }
        let members_moved = fixed.values().flatten().any(|twin| twin.moves_members());
        let surveys = survey(self.job, &self.overlay, &mut self.plan, roots, members_moved)
            .map_err(|error| format!("The result cannot be checked: {error}."))?;
        for (root, after) in roots.iter().zip(&surveys) {
            let (Some(before), fixed) = (self.surveys.get(*root), fixed.remove(root).unwrap_or_default()) else {
                continue;
            };
            let made: FxHashSet<_> = fixed.iter().map(|fixed| (&fixed.identity, &fixed.fix.summary)).collect();
            let comes_back = |it: &Proposal| !it.fix.is_manual() && made.contains(&(&it.identity, &it.fix.summary));
            if let Some(objection) = after.health.objection(&before.health, &fixed) {
                return Err(format!("whyplan analysed the result, and {objection}."));
            } else if after.proposals.iter().any(|proposal| comes_back(proposal)) {
                return Err("whyplan analysed the result, and the finding remains.".into());
            }
        }
        Ok(surveys)
    }

    fn finish(self) -> Outcome {
        let mut left: Vec<Proposal> = Vec::new();
        let fixed: FxHashSet<_> = self.outcome.applied.iter().map(|fixed| fixed.identity.subject()).collect();
        let of_survey = |(root, survey): (usize, &'_ Survey)| -> Vec<(usize, Identity)> {
            survey.health.findings.iter().map(|(identity, _)| (root, identity.clone())).collect()
        };
        let in_config: FxHashSet<_> = self.surveys.iter().flat_map(of_survey).collect();
        // A finding without a rewrite that comes from the plan alone, and is about a block that was fixed since.
        let is_outdated = |root, Proposal { identity, fix, .. }: &Proposal| {
            fix.edits.is_empty()
                && fixed.contains(&identity.subject())
                && !in_config.contains(&(root, identity.clone()))
        };
        let mut places = FxHashSet::default();
        for (root, original) in self.surveys.iter().flat_map(|(root, it)| it.proposals.iter().map(move |it| (root, it)))
        {
            let (mut proposal, key) = (Proposal::clone(original), (root, original.identity.clone()));
            match self.refusals.get(&key) {
                Some(reason) => proposal.fix.safety = Safety::Manual(reason.clone()),
                // A plan's finding outlives its fix, and a twin's refusal is told once.
                None if self.settled.contains(&key) => continue,
                None if is_outdated(root, original) => continue,
                None => {}
            }
            let span = proposal.finding.parties.first().and_then(|party| party.span);
            let place = span.and_then(|span| Some((self.surveys.path(&*self.job.sources.get(span.file)?), span.start)));
            if place.is_none() || places.insert((place, proposal.fix.summary.clone())) {
                left.push(proposal);
            }
        }
        Outcome { left, ..self.outcome }
    }
}
