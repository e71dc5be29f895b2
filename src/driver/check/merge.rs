//! Merges the results of all root modules. What they have in common, as through a shared module, is counted once.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::repeats::{DistinctFindings, SourceKey};
use super::root_module::CheckedRoot;
use crate::model::{Gap, GapKind};
use crate::report::Finding;
use crate::source::FileId;

#[derive(Default)]
pub struct MergedResults {
    findings: BTreeMap<SourceKey, Finding>,
    silenced: BTreeSet<SourceKey>,
    files: FxHashSet<FileId>,
    gaps: Vec<Gap>,
    /// The descriptions of the calls of each module that is not installed, by its `source` argument.
    uninstalled_calls: BTreeMap<String, BTreeSet<String>>,
}

impl MergedResults {
    /// Starts with the gaps that belong to no root module.
    pub fn new(gaps: Vec<Gap>) -> MergedResults {
        MergedResults { gaps, ..MergedResults::default() }
    }

    pub fn add_root(&mut self, root: CheckedRoot) {
        self.add_findings(root.findings);
        self.files.extend(root.loaded_files);
        self.gaps.extend(root.gaps);
        for call in root.uninstalled_calls {
            self.uninstalled_calls.entry(call.source).or_default().insert(call.description);
        }
    }

    /// Of the findings with one key, the most severe is kept, and of those the first.
    pub fn add_findings(&mut self, findings: DistinctFindings) {
        for (key, finding) in findings.keys.into_iter().zip(findings.reported.findings) {
            if self.findings.get(&key).is_none_or(|kept| kept.severity < finding.severity) {
                self.findings.insert(key, finding);
            }
        }
        self.silenced.extend(findings.silenced);
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    pub fn silenced_count(&self) -> usize {
        self.silenced.len()
    }

    /// Each gap once, starting with the modules that are not installed.
    pub fn gaps(&self) -> Vec<Gap> {
        let mut gaps: Vec<Gap> =
            self.uninstalled_calls.iter().map(|(source, calls)| not_installed_gap(source, calls)).collect();
        gaps.extend_from_slice(&self.gaps);
        let mut seen = FxHashSet::default();
        gaps.retain(|gap| seen.insert(gap.clone()));
        gaps
    }

    pub fn into_findings(self) -> Vec<Finding> {
        self.findings.into_values().collect()
    }
}

fn not_installed_gap(source: &str, calls: &BTreeSet<String>) -> Gap {
    let count = calls.len();
    let message = match calls.first() {
        Some(call) if count == 1 => format!("{call} is not installed, so its resources were not checked"),
        _ => format!("`{source}` is not installed, so the resources of its {count} calls were not checked"),
    };
    Gap::new(GapKind::ModuleNotInstalled, message)
}
