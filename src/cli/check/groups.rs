//! Splits root modules into groups whose fixes cannot affect each other, so that the groups can be tried side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

/// `edited` has the files that each root module's fixes edit, and `loaded` the files that each one loads. A group has
/// every root module that loads a file which one of its members edits. The others are in no group.
pub fn of_roots(edited: &BTreeMap<usize, BTreeSet<PathBuf>>, loaded: &[Vec<PathBuf>]) -> Vec<Vec<usize>> {
    let edited_files: FxHashSet<&PathBuf> = edited.values().flatten().collect();
    let mut roots_by_file: FxHashMap<&PathBuf, Vec<usize>> = FxHashMap::default();
    for (root, files) in loaded.iter().enumerate() {
        for file in files.iter().filter(|file| edited_files.contains(file)) {
            roots_by_file.entry(file).or_default().push(root);
        }
    }

    let mut groups = Vec::new();
    let mut grouped_roots = FxHashSet::default();
    for &first in edited.keys() {
        let mut group = Vec::new();
        let mut open = vec![first];
        while let Some(root) = open.pop() {
            if grouped_roots.insert(root) {
                group.push(root);
                for file in loaded.get(root).into_iter().flatten() {
                    open.extend(roots_by_file.remove(file).unwrap_or_default());
                }
            }
        }
        if !group.is_empty() {
            group.sort_unstable();
            groups.push(group);
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_that_load_an_edited_file_go_together() {
        let loaded = [&["a", "shared"][..], &["b", "unedited"], &["c", "shared"], &["d", "unedited"]];
        let loaded = loaded.map(|files| files.iter().map(PathBuf::from).collect());
        let edited = [(0, "shared"), (1, "b")].map(|(root, file)| (root, BTreeSet::from([PathBuf::from(file)])));
        assert_eq!(of_roots(&BTreeMap::from(edited), &loaded), [vec![0, 2], vec![1]]);
    }
}
