//! The surveys of all root modules, and which of them load each file.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::Candidate;
use super::finding_identity::FindingIdentity;
use super::intent::{Edit, Fix};
use super::session::Job;
use super::splice::Splice;
use super::survey::{Proposal, Survey};
use super::version::Feature;
use crate::config::{self, Loader};
use crate::source::{FileId, SourceFile};

/// A root module goes by its place in the job. Paths have their links resolved.
pub struct Surveys<'a> {
    pub(super) job: &'a Job<'a>,
    by_root: Vec<Survey>,
    roots_by_file: FxHashMap<PathBuf, BTreeSet<usize>>,
    paths: RefCell<FxHashMap<FileId, Rc<Path>>>,
    pub(super) outsiders_too_old: RefCell<OutsidersTooOld>,
}

/// By file and feature, a folder that is not analysed, loads the file and cannot read the feature.
type OutsidersTooOld = FxHashMap<(Rc<Path>, Feature), Option<PathBuf>>;

impl<'a> Surveys<'a> {
    pub fn new(job: &'a Job<'a>, surveys: Vec<Survey>) -> Self {
        let by_root = surveys.iter().map(|_| Survey::default()).collect();
        let mut all = Surveys {
            job,
            by_root,
            roots_by_file: FxHashMap::default(),
            paths: RefCell::default(),
            outsiders_too_old: RefCell::default(),
        };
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
            if let (Some(survey), Some(root_module)) = (self.by_root.get_mut(root), self.job.root_modules.get(root))
                && survey.any_input.is_none()
            {
                survey.any_input = Some(root_module.evaluate_for_any_input(loader)?);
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
    pub fn add_risks(&mut self, root: usize, risks: &FxHashMap<(usize, FindingIdentity), String>) {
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

    /// A fix's edits, in a form that is equal for all the callers that ask for them.
    pub fn edits<'f>(&self, fix: &'f Fix) -> Vec<(Rc<Path>, &'f Splice)> {
        fix.edits.iter().map(|edit| (self.path(&edit.file), &edit.splice)).collect()
    }

    /// The root modules that load any of the edited files.
    pub fn affected_by<'e>(&self, edits: impl IntoIterator<Item = &'e Edit>) -> BTreeSet<usize> {
        let paths: FxHashSet<Rc<Path>> = edits.into_iter().map(|edit| self.path(&edit.file)).collect();
        paths.iter().flat_map(|path| self.loading(path)).collect()
    }

    pub fn loading(&self, path: &Path) -> impl Iterator<Item = usize> + use<'_> {
        self.roots_by_file.get(path).into_iter().flatten().copied()
    }

    /// What speaks against a fix and can be told without trying it, as a sentence for the user.
    pub fn obstacle(&self, candidate: &Candidate) -> Option<String> {
        let fix = &candidate.proposal.fix;
        let is_broken = |root| self.get(root).is_some_and(|survey| survey.snapshot.syntax_errors > 0);
        if let Some(sentence) =
            self.refusal_for_other_callers(candidate).or_else(|| self.refusal_for_older_callers(candidate))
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
}
