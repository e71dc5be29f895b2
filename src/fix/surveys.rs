//! The surveys of all root modules, and which of them load each file.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::Candidate;
use super::intent::Edit;
use super::session::Job;
use super::survey::{Identity, Load, Proposal, Survey};
use crate::config::{self, Loader, shown};
use crate::source::{FileId, SourceFile};

/// A root module goes by its place in the job. Paths have their links resolved.
pub struct Surveys<'a> {
    job: &'a Job<'a>,
    by_root: Vec<Survey>,
    roots_by_file: FxHashMap<PathBuf, BTreeSet<usize>>,
    paths: RefCell<FxHashMap<FileId, Rc<Path>>>,
}

impl<'a> Surveys<'a> {
    pub fn new(job: &'a Job<'a>, surveys: Vec<Survey>) -> Self {
        let by_root = surveys.iter().map(|_| Survey::default()).collect();
        let mut all = Surveys { job, by_root, roots_by_file: FxHashMap::default(), paths: RefCell::default() };
        for (root, survey) in surveys.into_iter().enumerate() {
            all.replace(root, survey);
        }
        all
    }

    pub fn replace(&mut self, root: usize, survey: Survey) {
        let Some(earlier) = self.by_root.get_mut(root) else { return };
        for path in earlier.loaded.keys() {
            self.roots_by_file.get_mut(path).map(|roots| roots.remove(&root));
        }
        for path in survey.loaded.keys() {
            self.roots_by_file.entry(path.clone()).or_default().insert(root);
        }
        survey.succeed(earlier);
    }

    /// Makes sure that these surveys hold their config with unknown inputs, for a fixed config to be compared with.
    pub fn evaluate_for_any_input(&mut self, loader: &Loader, roots: &BTreeSet<usize>) -> Result<(), config::Error> {
        for &root in roots {
            if let (Some(survey), Some((dir, role))) = (self.by_root.get_mut(root), self.job.roots.get(root))
                && survey.any_input.is_none()
            {
                survey.any_input = Some(loader.evaluate_for_any_input(dir, *role)?);
            }
        }
        Ok(())
    }

    /// Frees what only further fixes in a root module would need.
    pub fn release(&mut self, root: usize) {
        if let Some(survey) = self.by_root.get_mut(root) {
            survey.any_input = None;
        }
    }

    /// Makes those of a root module's proposals unsafe that have a risk here.
    pub fn add_risks(&mut self, root: usize, risks: &FxHashMap<(usize, Identity), String>) {
        let Some(survey) = self.by_root.get_mut(root) else { return };
        for proposal in &mut survey.proposals {
            if let Some(risk) = risks.get(&(root, proposal.identity.clone())) {
                Arc::make_mut(proposal).fix.risk(risk);
            }
        }
    }

    /// The folders of the modules that have this file, or a link to it.
    pub fn dirs_holding(&self, file: &SourceFile) -> Vec<PathBuf> {
        let path = self.path(file);
        let loads = self.loading(&path).filter_map(|root| self.get(root)?.loaded.get(&*path));
        loads.flatten().map(|load| load.dir.clone()).collect()
    }

    pub fn get(&self, root: usize) -> Option<&Survey> {
        self.by_root.get(root)
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Survey)> {
        self.by_root.iter().enumerate()
    }

    pub fn proposals(&self, root: usize) -> &[Arc<Proposal>] {
        self.get(root).map_or(&[], |survey| &survey.proposals)
    }

    pub fn path(&self, file: &SourceFile) -> Rc<Path> {
        let resolve = || self.job.loader.files().resolve(&file.path).unwrap_or_else(|_| file.path.clone()).into();
        Rc::clone(self.paths.borrow_mut().entry(file.id).or_insert_with(resolve))
    }

    /// The root modules that load any of the edited files.
    pub fn affected_by<'e>(&self, edits: impl IntoIterator<Item = &'e Edit>) -> BTreeSet<usize> {
        let paths: FxHashSet<Rc<Path>> = edits.into_iter().map(|edit| self.path(&edit.file)).collect();
        paths.iter().flat_map(|path| self.loading(path)).collect()
    }

    fn loading(&self, path: &Path) -> impl Iterator<Item = usize> + use<'_> {
        self.roots_by_file.get(path).into_iter().flatten().copied()
    }

    /// What speaks against a fix and can be told without trying it, as a sentence for the user.
    pub fn obstacle(&self, candidate: &Candidate) -> Option<String> {
        let fix = &candidate.proposal.fix;
        let is_broken = |root| self.get(root).is_some_and(|survey| survey.health.syntax_errors > 0);
        if !fix.holds_for_any_caller
            && let Some(sentence) = self.other_caller(candidate)
        {
            Some(sentence)
        } else if fix.edits.iter().any(|edit| edit.surroundings.is_none()) {
            Some("The file has a syntax error.".into())
        } else if fix.edits.iter().any(|edit| self.path(&edit.file).iter().any(|part| part == ".terraform")) {
            Some("The file is a link into `.terraform`.".into())
        } else if self.affected_by(&fix.edits).into_iter().any(is_broken) {
            Some("The config has a syntax error, so whyplan cannot see all that the edit affects.".into())
        } else {
            None
        }
    }

    /// Every call that loads an edited file must have asked for the same edit, or have no use for the edited blocks.
    fn other_caller(&self, Candidate { proposal, twins }: &Candidate) -> Option<String> {
        let asked: FxHashSet<_> =
            twins.iter().flat_map(|(root, twin)| twin.calls.iter().map(|call| (*root, call))).collect();
        let mut by_path: BTreeMap<Rc<Path>, Vec<&Range<usize>>> = BTreeMap::new();
        for edit in &proposal.fix.edits {
            by_path.entry(self.path(&edit.file)).or_default().push(&edit.splice.range);
        }
        for (path, ranges) in &by_path {
            for root in self.loading(path) {
                let agrees =
                    |load: &Load| asked.contains(&(root, &load.call)) || ranges.iter().all(|it| load.is_idle(it));
                if let Some(Load { call, .. }) = self.get(root)?.loaded.get(&**path)?.iter().find(|it| !agrees(it)) {
                    let caller = if call.is_empty() { "the root module".to_owned() } else { format!("`{call}`") };
                    let dir = shown(&self.job.roots.get(root)?.0);
                    return Some(format!("The file is shared, and this fix does not hold for {caller} in {dir}."));
                }
            }
            if let Some(outsider) = self.job.callers.outside(path, &|file| self.loading(file).next().is_some()) {
                return Some(format!(
                    "The file is shared with {}. Name that folder too, so that whyplan can check the fix for it.",
                    shown(&outsider)
                ));
            }
        }
        None
    }
}
