//! Decides whether an edit to a shared file is right for the other module calls and root modules that load it.
//!
//! A finding arises in one call of a module, but the edit changes the module for all of them. Where `module.a` passes
//! `timestamp()` as a tag and `module.b` a fixed value, `ignore_changes` is right for the first and wrong for the
//! second.
//!
//! This file has the checks that need no further evaluation. [`idle_calls`] has the one that does.

mod idle_calls;
mod other_calls;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Fix;
use super::analysed_roots::AnalysedRoots;
use super::callers::{MAX_FOLDERS, Through};
use super::pinned_version::pinned_versions;
use super::proposal::Candidate;
use super::version::Feature;
use crate::config::shown;

impl AnalysedRoots<'_> {
    /// Why a fix must not be written, if some caller of an edited file may not want it.
    ///
    /// Every analysed call must need the same edits, or have no instance of the edited blocks. Nothing is known about a
    /// folder that was not analysed, so none may load the file, unless the edit is right for any call of its module.
    pub fn refusal_for_other_callers(&self, candidate: &Candidate) -> Option<String> {
        for call in self.other_calls(candidate) {
            if !call.is_idle() {
                return Some(format!("The file is shared, and this fix does not hold for {}.", self.describe(&call)));
            }
        }
        let fix = &candidate.proposal.fix;
        let through = if fix.holds_for_any_caller { Through::Links } else { Through::CallsAndLinks };
        let dir = self.unanalysed_folder_loading(fix, through)?;
        Some(format!(
            "The file is shared with {}. Name that folder too, so that whyplan can check the fix for it.",
            shown(&dir)
        ))
    }

    /// Why a fix must not be written, if an edited file is loaded by a Terraform that is too old for the new code.
    ///
    /// This holds for every caller, since Terraform parses all of a module that it loads, even for a call with
    /// `count = 0`.
    pub fn refusal_for_older_callers(&self, candidate: &Candidate) -> Option<String> {
        let fix = &candidate.proposal.fix;
        // No fix needs more than one such feature.
        let feature = fix.features().next()?;
        let dir = match self.analysed_folder_too_old(candidate, feature) {
            Some(dir) => dir,
            None => {
                self.edited_paths(fix).into_iter().find_map(|path| self.unanalysed_folder_too_old(path, feature))?
            }
        };
        Some(format!("{}, and {} loads this file with an older version.", feature.requirement(), shown(&dir)))
    }

    /// What an otherwise safe fix risks for the folders that load an edited file, or may, and were not analysed.
    pub fn risk_for_unanalysed_caller(&self, fix: &Fix) -> Option<String> {
        self.risk_of_new_for_each(fix).or_else(|| self.risk_of_unfound_callers(fix))
    }

    /// Any file may be shared, even one of a root module, and only a search of every folder shows that it is not.
    fn risk_of_unfound_callers(&self, fix: &Fix) -> Option<String> {
        if !self.edited_paths(fix).iter().any(|file| self.request.callers.is_search_cut_short(file)) {
            return None;
        }
        Some(format!(
            "whyplan stopped looking for other callers of this file after {MAX_FOLDERS} folders, \
             and the fix may be wrong for one that it did not find."
        ))
    }

    /// An edit that means the same for any input may still fail for a caller, since `for_each` does not take every
    /// value.
    fn risk_of_new_for_each(&self, fix: &Fix) -> Option<String> {
        if !fix.writes_for_each {
            return None;
        }
        let dir = self.unanalysed_folder_loading(fix, Through::CallsAndLinks)?;
        Some(format!(
            "The new `for_each` fails on computed or sensitive values, and {} loads this file too. \
             Name that folder as well, so that whyplan can check the fix for it.",
            shown(&dir)
        ))
    }

    /// The first analysed root module that loads an edited file and is too old for a feature.
    fn analysed_folder_too_old(&self, candidate: &Candidate, feature: Feature) -> Option<PathBuf> {
        let mut roots = self.roots_affected_by(&candidate.proposal.fix.edits);
        // A root module that proposed the fix was checked then, and better, since its plan's version counted too.
        for (root, _) in &candidate.identical_proposals {
            roots.remove(root);
        }
        for root in roots {
            if self.get(root).is_some_and(|root_module| root_module.unsupported_features.contains(&feature)) {
                return Some(self.request.root_modules.get(root)?.dir.clone());
            }
        }
        None
    }

    /// The first folder that loads a file, was not analysed, and is too old for a feature. The answer is kept, since
    /// every fix in the file asks, and it takes reading the version pins of each such folder.
    fn unanalysed_folder_too_old(&self, file: Rc<Path>, feature: Feature) -> Option<PathBuf> {
        let loader = self.request.loader;
        let is_too_old =
            |dir: &Path| feature.is_ruled_out_in(&loader.module(dir), &pinned_versions(loader.files(), dir));
        let mut answers = self.unanalysed_folders_too_old.borrow_mut();
        let answer = answers.entry((Rc::clone(&file), feature)).or_insert_with(|| {
            self.request.callers.find_unanalysed(
                &file,
                Through::CallsAndLinks,
                &|path| self.is_analysed(path),
                &is_too_old,
            )
        });
        answer.clone()
    }

    /// The first folder that loads one of the edited files and was not analysed.
    fn unanalysed_folder_loading(&self, fix: &Fix, through: Through) -> Option<PathBuf> {
        self.edited_paths(fix).iter().find_map(|file| {
            self.request.callers.find_unanalysed(file, through, &|path| self.is_analysed(path), &|_| true)
        })
    }

    /// Each edited file once, with links resolved, in the order of the edits.
    fn edited_paths(&self, fix: &Fix) -> Vec<Rc<Path>> {
        let mut seen = FxHashSet::default();
        fix.files().map(|file| self.real_path(file)).filter(|path| seen.insert(Rc::clone(path))).collect()
    }

    fn is_analysed(&self, file: &Path) -> bool {
        self.roots_loading(file).next().is_some()
    }
}
