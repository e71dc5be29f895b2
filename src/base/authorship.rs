//! Finds the commit that made each edit.
//!
//! `git blame` would run the filters that a repository configures, and knows nothing of lines that were taken away.

use rustc_hash::{FxHashMap, FxHashSet};

use super::MAX_COMMITS;
use super::history::{History, Paths};
use super::lines::UniqueLines;
use crate::model::InstanceId;
use crate::model::base::{Authorship, Commit, Edit, EditKind, Effect, Source};
use crate::source::{FileId, Files, SourceFile, Sources};

pub struct Authors<'a> {
    history: &'a dyn History,
    sources: &'a Sources,
    today: &'a dyn Files,
    /// The commits that touch the config, newest first, as far as they have been needed.
    commits: Vec<Commit>,
    older_commits: Box<dyn Iterator<Item = Commit> + 'a>,
    /// For a file of the base or of today, its lines that a commit lacks.
    lacking: FxHashMap<(FileId, String), UniqueLines>,
}

impl<'a> Authors<'a> {
    pub fn new(history: &'a dyn History, sources: &'a Sources, today: &'a dyn Files, paths: &Paths) -> Authors<'a> {
        let older_commits = Box::new(history.commits(paths).take(MAX_COMMITS));
        Authors { history, sources, today, commits: Vec::new(), older_commits, lacking: FxHashMap::default() }
    }

    fn commit_at(&mut self, position: usize) -> Option<Commit> {
        if position == self.commits.len() {
            self.commits.extend(self.older_commits.next());
        }
        self.commits.get(position).cloned()
    }

    /// Only for the edits that reach a change, since the others are never shown.
    pub fn name_commits(&mut self, effects: &FxHashMap<InstanceId, Vec<Effect>>, edits: &mut [Edit]) {
        let sources: FxHashSet<&Source> = effects.values().flatten().map(|effect| &effect.source).collect();
        for (position, edit) in edits.iter_mut().enumerate() {
            if sources.contains(&Source::Edit(position)) {
                edit.commit = self.of(edit);
            }
        }
    }

    fn of(&mut self, edit: &Edit) -> Authorship {
        let Some(file) = self.sources.get(edit.line.file) else { return Authorship::Unknown };
        if !self.is_made_in("HEAD", edit, &file) {
            return Authorship::NotCommitted;
        }
        for position in 0.. {
            let Some(commit) = self.commit_at(position) else { break };
            if !self.is_made_in(&commit.hash, edit, &file) {
                continue;
            }
            // A merge has the edit from one of its parents.
            let parents = self.history.parents(&commit.hash);
            if parents.iter().any(|parent| self.is_made_in(parent, edit, &file)) {
                continue;
            }
            // A parent that this clone lacks may have had the edit already.
            let has_parents = parents.iter().all(|parent| self.history.resolve(parent).is_some());
            if has_parents && !self.history.has_missed_a_file() {
                return Authorship::Commit(commit);
            }
            break;
        }
        Authorship::Unknown
    }

    /// Whether a commit has the line that the edit wrote, or lacks the one that it took away.
    fn is_made_in(&mut self, commit: &str, edit: &Edit, file: &SourceFile) -> bool {
        // An empty or a binary file has no line to go by.
        if edit.kind == EditKind::File && edit.line.range().is_empty() {
            let content = |commit: &str| self.history.files_at(commit).read(&file.path).ok();
            return content(commit) == self.today.read(&file.path).ok();
        }
        let lacking = self
            .lacking
            .entry((file.id, commit.to_owned()))
            .or_insert_with(|| UniqueLines::against_file(&file.text, &*self.history.files_at(commit), &file.path));
        lacking.contains(file.line_of(edit.line.start)) == edit.is_line_removed
    }
}
