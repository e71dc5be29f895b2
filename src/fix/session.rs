//! Applies fixes to files in memory, and keeps them only if analysing the result bears them out.
//!
//! Fixes that cannot affect each other are tried together, and a batch that fails is halved until the culprit is alone.
//! The rest are proposed afresh for the text that those left, so edits never overlap and new names never collide.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::callers::Callers;
use super::intent::rewrite;
use super::splice::Splice;
use super::survey::{Identity, Load, Proposal, Survey};
use super::{Fix, Safety};
use crate::analysis::{Finding, RuleId};
use crate::config::{self, Evaluated, Inputs, Loader, Role};
use crate::model::Model;
use crate::source::{Files, Overlay, SourceFile, Sources};
use crate::value::{Text, strip_keys};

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
    pub applied: Vec<Proposal>,
    /// The unsafe fixes that were not asked for, and the manual ones.
    pub left: Vec<Proposal>,
    /// By path with links resolved: the file as it was read, and its new text.
    pub files: BTreeMap<PathBuf, (Arc<SourceFile>, String)>,
    pub secrets: Vec<Text>,
    pub sensitive_literals: Vec<String>,
}

/// A proposal, and all that make just the same edits for other callers. Each comes with its root module.
struct Candidate {
    root: usize,
    proposal: Proposal,
    twins: Vec<(usize, Proposal)>,
}

struct Session<'a> {
    job: &'a Job<'a>,
    plan: Option<Model>,
    overlay: Overlay<'a>,
    surveys: Vec<Survey>,
    callers: Callers<'a>,
    /// The findings that have had their turn, by root module.
    settled: FxHashSet<(usize, Identity)>,
    outcome: Outcome,
}

/// A plan belongs to the one root module that the job then has.
pub fn run(job: &Job, plan: Option<Model>) -> Result<Outcome, config::Error> {
    let (overlay, callers) = (Overlay::new(job.files), Callers::new(job.files, job.current_dir));
    let (settled, outcome) = Default::default();
    let mut session = Session { job, plan, overlay: overlay.clone(), surveys: Vec::new(), callers, settled, outcome };
    session.surveys = session.survey(&overlay, &Vec::from_iter(0..job.roots.len()), false)?;
    for survey in &mut session.surveys {
        session.outcome.secrets.append(&mut survey.secrets);
        session.outcome.sensitive_literals.append(&mut survey.sensitive_literals);
    }
    let (mut refused, mut most) = (Vec::new(), usize::MAX);
    while let Some(batch) = session.next_batch(most) {
        let result = session.attempt(&batch);
        most = if result.is_ok() || batch.len() == 1 { most.saturating_mul(2) } else { batch.len() / 2 };
        if result.is_err() && batch.len() > 1 {
            continue;
        }
        for Candidate { root, mut proposal, twins } in batch {
            session.settled.extend(twins.into_iter().map(|(root, twin)| (root, twin.identity)));
            match &result {
                Ok(()) => session.outcome.applied.push(proposal),
                Err(reason) => {
                    proposal.fix.refuse(reason);
                    refused.push((root, proposal));
                }
            }
        }
    }
    Ok(session.finish(refused))
}

fn splices(proposal: &Proposal) -> Vec<&Splice> {
    proposal.fix.edits.iter().map(|edit| &edit.splice).collect()
}

impl<'a> Session<'a> {
    fn survey(&mut self, files: &Overlay, roots: &[usize], members_moved: bool) -> Result<Vec<Survey>, config::Error> {
        let (job, loader) = (self.job, Loader::new(files, self.job.sources));
        let roots: Vec<_> = roots.iter().filter_map(|&root| job.roots.get(root)).collect();
        let survey = |root, plan: &mut _| Survey::of(job, &loader, files, root, plan, members_moved);
        match self.plan {
            Some(_) => roots.into_iter().map(|root| survey(root, &mut self.plan)).collect(),
            None => roots.into_par_iter().map(|root| survey(root, &mut None)).collect(),
        }
    }

    fn proposals(&self) -> impl Iterator<Item = (usize, &Proposal)> {
        self.surveys.iter().enumerate().flat_map(|(root, survey)| survey.proposals.iter().map(move |it| (root, it)))
    }

    fn is_allowed(&self, fix: &Fix) -> bool {
        !fix.is_manual() && (fix.safety == Safety::Safe || self.job.allows_unsafe)
    }

    /// Open proposals of one rule in one root module that share no block and no new name.
    fn next_batch(&self, most: usize) -> Option<Vec<Candidate>> {
        let is_open = |(root, it): &(usize, &Proposal)| {
            self.is_allowed(&it.fix) && !self.settled.contains(&(*root, it.identity.clone()))
        };
        let (root, first) = self.proposals().find(is_open)?;
        let (mut blocks, mut names) = (FxHashSet::default(), FxHashSet::default());
        let is_independent = |Proposal { fix, finding, .. }: &&'_ Proposal| {
            let own_blocks: FxHashSet<_> = fix.edits.iter().map(|edit| (edit.file.id, edit.block)).collect();
            // The fix for one of two owners may well settle the other's findings.
            let owners =
                finding.parties.iter().filter(|_| finding.rule == RuleId::TwoOwners).map(|it| strip_keys(&it.address));
            let own_names: FxHashSet<Text> = fix.new_names.iter().cloned().chain(owners).collect();
            let is_free = blocks.is_disjoint(&own_blocks) && names.is_disjoint(&own_names);
            blocks.extend(own_blocks);
            names.extend(own_names);
            is_free
        };
        let alike =
            self.proposals().filter(is_open).filter(|(of, it)| *of == root && it.finding.rule == first.finding.rule);
        let batch = alike.map(|(_, proposal)| proposal).filter(is_independent).take(most);
        let mut by_splices: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (of, proposal) in self.proposals().filter(|(_, it)| self.is_allowed(&it.fix)) {
            by_splices.entry(splices(proposal)).or_default().push((of, proposal));
        }
        let candidate = |proposal: &Proposal| {
            let alike = by_splices.get(&splices(proposal)).into_iter().flatten();
            let twins = alike.filter(|(_, other)| self.edit_the_same_files(proposal, other));
            Candidate { root, proposal: proposal.clone(), twins: twins.map(|&(of, twin)| (of, twin.clone())).collect() }
        };
        Some(batch.map(candidate).collect())
    }

    fn resolved(&self, path: &Path) -> PathBuf {
        self.job.files.resolve(path).unwrap_or_else(|_| path.to_owned())
    }

    fn edit_the_same_files(&self, one: &Proposal, other: &Proposal) -> bool {
        let mut paths = one.fix.edits.iter().zip(&other.fix.edits).map(|(a, b)| (&a.file.path, &b.file.path));
        paths.all(|(a, b)| a == b || self.resolved(a) == self.resolved(b))
    }

    /// The error is a sentence for the user.
    fn attempt(&mut self, batch: &[Candidate]) -> Result<(), String> {
        for Candidate { proposal, twins, .. } in batch.iter().filter(|it| !it.proposal.fix.holds_for_any_caller) {
            self.check_callers(&proposal.fix, twins)?;
        }
        let edits = batch.iter().flat_map(|candidate| &candidate.proposal.fix.edits);
        let rewritten = rewrite(edits).ok_or("The file has a syntax error, or the edits do not fit it.")?;
        let paths: Vec<PathBuf> = rewritten.iter().map(|(file, _)| self.resolved(&file.path)).collect();
        if paths.iter().flatten().any(|part| part == ".terraform") {
            return Err("The file is a link into `.terraform`.".into());
        }
        let loads_them = |survey: &Survey| paths.iter().any(|path| survey.loaded.contains_key(path));
        let roots: Vec<usize> =
            self.surveys.iter().enumerate().filter(|(_, it)| loads_them(it)).map(|(root, _)| root).collect();

        let mut overlay = self.overlay.clone();
        rewritten.iter().for_each(|(file, text)| overlay.insert(&file.path, file.encoding.encode(text)));
        let twins = || batch.iter().flat_map(|candidate| &candidate.twins);
        let surveys = self.survey(&overlay, &roots, twins().any(|(_, twin)| twin.moves_members()));
        let surveys = surveys.map_err(|error| format!("The result cannot be checked: {error}."))?;
        for (&root, after) in roots.iter().zip(&surveys) {
            let Some(before) = self.surveys.get(root) else { continue };
            let fixed: Vec<&Proposal> = twins().filter(|(of, _)| *of == root).map(|(_, twin)| twin).collect();
            let made: FxHashSet<_> = fixed.iter().map(|fixed| (&fixed.identity, &fixed.fix.summary)).collect();
            let comes_back = |it: &Proposal| !it.fix.is_manual() && made.contains(&(&it.identity, &it.fix.summary));
            if before.health.syntax_errors > 0 {
                return Err("The config has a syntax error, so whyplan cannot see all that the edit affects.".into());
            } else if let Some(objection) = after.health.objection(&before.health, &fixed) {
                return Err(format!("whyplan analysed the result, and {objection}."));
            } else if after.proposals.iter().any(comes_back) {
                return Err("whyplan analysed the result, and the finding remains.".into());
            }
        }

        self.overlay = overlay;
        for (root, survey) in roots.into_iter().zip(surveys) {
            self.surveys.get_mut(root).into_iter().zip([survey]).for_each(|(old, new)| new.succeed(old));
        }
        for (path, (file, text)) in paths.into_iter().zip(rewritten) {
            self.outcome.files.entry(path).or_insert((file, String::new())).1 = text;
        }
        Ok(())
    }

    /// Every call that loads an edited file must have asked for the same edit, or have no use for the edited blocks.
    fn check_callers(&self, fix: &Fix, twins: &[(usize, Proposal)]) -> Result<(), String> {
        let asked: FxHashSet<_> =
            twins.iter().flat_map(|(root, twin)| twin.calls.iter().map(|call| (*root, call))).collect();
        for path in &BTreeSet::from_iter(fix.edits.iter().map(|edit| self.resolved(&edit.file.path))) {
            let edits: Vec<_> = fix.edits.iter().filter(|edit| self.resolved(&edit.file.path) == *path).collect();
            for ((root, survey), (dir, _)) in self.surveys.iter().enumerate().zip(self.job.roots) {
                let agrees = |load: &Load| {
                    let is_idle = |Range { start, end }| load.idle.iter().any(|it| it.start <= start && end <= it.end);
                    asked.contains(&(root, &load.call)) || edits.iter().all(|edit| is_idle(edit.splice.range.clone()))
                };
                if let Some(Load { call, .. }) = survey.loaded.get(path).into_iter().flatten().find(|it| !agrees(it)) {
                    let caller = if call.is_empty() { "the root module".to_owned() } else { format!("`{call}`") };
                    let dir = config::shown(dir);
                    return Err(format!("The file is shared, and this fix does not hold for {caller} in {dir}."));
                }
            }
            let is_loaded = |file: &Path| self.surveys.iter().any(|survey| survey.loaded.contains_key(file));
            if let Some(outsider) = self.callers.outside(path, &is_loaded) {
                return Err(format!(
                    "The file is shared with {}. Name that folder too, so that whyplan can check the fix for it.",
                    config::shown(&outsider)
                ));
            }
        }
        Ok(())
    }

    fn finish(self, refused: Vec<(usize, Proposal)>) -> Outcome {
        let mut left: Vec<Proposal> = Vec::new();
        let refused: FxHashMap<_, _> = refused.iter().rev().map(|(root, it)| ((*root, &it.identity), it)).collect();
        let fixed: FxHashSet<_> = self.outcome.applied.iter().map(|fixed| fixed.identity.subject()).collect();
        let of_survey = |(root, survey): (usize, &'_ Survey)| -> Vec<(usize, Identity)> {
            survey.health.findings.iter().map(|(identity, _)| (root, identity.clone())).collect()
        };
        let in_config: FxHashSet<_> = self.surveys.iter().enumerate().flat_map(of_survey).collect();
        // A finding without a rewrite that comes from the plan alone, and is about a block that was fixed since.
        let is_outdated = |root, Proposal { identity, fix, .. }: &Proposal| {
            fix.edits.is_empty()
                && fixed.contains(&identity.subject())
                && !in_config.contains(&(root, identity.clone()))
        };
        let mut places = FxHashSet::default();
        for (root, original) in self.proposals() {
            let mut proposal = original.clone();
            match refused.get(&(root, &original.identity)) {
                Some(earlier) => proposal.fix.safety = earlier.fix.safety.clone(),
                // A plan's finding outlives its fix, and a twin's refusal is told once.
                None if self.settled.contains(&(root, proposal.identity.clone())) => continue,
                None if is_outdated(root, original) => continue,
                None => {}
            }
            let span = proposal.finding.parties.first().and_then(|party| party.span);
            let place = span.and_then(|span| Some((self.resolved(&self.job.sources.get(span.file)?.path), span.start)));
            if place.is_none() || places.insert((place, proposal.fix.summary.clone())) {
                left.push(proposal);
            }
        }
        Outcome { left, ..self.outcome }
    }
}
