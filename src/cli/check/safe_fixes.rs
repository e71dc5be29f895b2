//! Confirms the fixes that their fixers take for safe, by running `fix` on their root modules in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::groups;
use crate::analysis::Severity;
use crate::cli::dry_run::DryRun;
use crate::config::Target;
use crate::fix::FindingKey;
use crate::report::ShownFix;
use crate::source::FileId;

/// A finding whose fix is not yet confirmed.
pub struct Unconfirmed {
    /// Its position among the findings of its root module.
    pub position: usize,
    pub key: FindingKey,
    pub severity: Severity,
    pub edited: Vec<FileId>,
}

pub struct Root<'a> {
    pub target: &'a Target,
    pub files: &'a [FileId],
    pub unconfirmed: Vec<&'a Unconfirmed>,
}

/// Gives the position of each root module and finding, with the fix to show for it.
pub fn confirm(dry_run: &DryRun, roots: &[Root]) -> Vec<(usize, usize, ShownFix)> {
    if roots.iter().all(|root| root.unconfirmed.is_empty()) {
        return Vec::new();
    }
    let loader = dry_run.selection.loader;
    let mut real_paths: FxHashMap<FileId, PathBuf> = FxHashMap::default();
    let mut real_path = |&file: &FileId| {
        let resolve = || loader.files().resolve(&loader.sources().get(file)?.path).ok();
        real_paths.entry(file).or_insert_with(|| resolve().unwrap_or_default()).clone()
    };
    let loaded: Vec<Vec<PathBuf>> = roots.iter().map(|root| root.files.iter().map(&mut real_path).collect()).collect();
    let mut edited: BTreeMap<usize, BTreeSet<PathBuf>> = BTreeMap::new();
    for (position, root) in roots.iter().enumerate() {
        for finding in &root.unconfirmed {
            edited.entry(position).or_default().extend(finding.edited.iter().map(&mut real_path));
        }
    }
    let groups = groups::of_roots(&edited, &loaded);
    groups.par_iter().with_max_len(1).flat_map_iter(|group| confirm_group(dry_run, roots, group)).collect()
}

fn confirm_group(dry_run: &DryRun, roots: &[Root], group: &[usize]) -> Vec<(usize, usize, ShownFix)> {
    let mut dirs = Vec::new();
    let mut keys = Vec::new();
    let mut places = Vec::new();
    for (&position, root) in group.iter().filter_map(|position| Some((position, roots.get(*position)?))) {
        for finding in &root.unconfirmed {
            keys.push((dirs.len(), finding.key.clone()));
            places.push((position, finding.position));
        }
        dirs.push((root.target.dir.clone(), root.target.role));
    }
    let fixes = dry_run.fixes(&dirs, None, &keys);
    places.into_iter().zip(fixes).map(|((root, finding), fix)| (root, finding, fix)).collect()
}
