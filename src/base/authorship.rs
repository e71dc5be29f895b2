//! Finds the commit that made each edit.
//!
//! `git blame` would run the filters that a repository configures, and knows nothing of lines that were taken away.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::MAX_COMMITS;
use super::history::{History, Paths};
use super::lines::{UniqueLines, bare_characters};
use crate::config::is_config_name;
use crate::model::InstanceId;
use crate::model::base::{Authorship, Commit, Edit, EditKind, Effect, Source};
use crate::source::{FileId, Files, SourceFile, Sources};

/// Searches the history for the commits of edits, and keeps what it has read for the next edit.
pub struct Authors<'a> {
    history: &'a dyn History,
    sources: &'a Sources,
    base: &'a dyn Files,
    today: &'a dyn Files,
    /// The commits that touch the config, newest first, as far as they have been needed.
    commits: Vec<Commit>,
    older_commits: Box<dyn Iterator<Item = Commit> + 'a>,
    /// For a file of the base or of today, its lines that a commit lacks.
    lacking: FxHashMap<(FileId, String), UniqueLines>,
}

impl<'a> Authors<'a> {
    pub fn new(
        history: &'a dyn History,
        sources: &'a Sources,
        base: &'a dyn Files,
        today: &'a dyn Files,
        paths: &Paths,
    ) -> Authors<'a> {
        let older_commits = Box::new(history.commits(paths).take(MAX_COMMITS));
        Authors { history, sources, base, today, commits: Vec::new(), older_commits, lacking: FxHashMap::default() }
    }

    /// The commit at this distance from `HEAD`. Positions must be asked for in order, since each reads one more.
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

    /// The commit that wrote or removed the edit's line. Where that only moved the line, the one that changed how often
    /// the module has it.
    fn of(&mut self, edit: &Edit) -> Authorship {
        let Some(file) = self.sources.get(edit.line.file) else { return Authorship::Unknown };
        if !self.is_made_in("HEAD", edit, &file) {
            return Authorship::NotCommitted;
        }
        let is_in_base =
            !UniqueLines::against_file(&file.text, self.base, &file.path).contains(file.line_of(edit.line.start));
        // Where lines were moved, as a block to another file, following the line leads to the move or past the base.
        if (edit.is_line_removed || !is_in_base)
            && let Some(commit) = self.find_commit(|authors, commit| authors.writes_line(commit, edit, &file))
            && (edit.kind == EditKind::File || self.changes_count(&commit, edit, &file))
        {
            return Authorship::Commit(commit);
        }
        let by_count = self.find_commit(|authors, commit| authors.changes_count(commit, edit, &file));
        by_count.map_or(Authorship::Unknown, Authorship::Commit)
    }

    /// The newest commit that passes a test, unless this clone lacks what came before it.
    fn find_commit(&mut self, mut test: impl FnMut(&mut Self, &Commit) -> bool) -> Option<Commit> {
        for position in 0.. {
            let commit = self.commit_at(position)?;
            if test(self, &commit) {
                let parents = self.history.parents(&commit.hash);
                let has_parents = parents.iter().all(|parent| self.history.resolve(parent).is_some());
                return if has_parents && !self.history.has_missed_a_file() { Some(commit) } else { None };
            }
        }
        None
    }

    /// A merge has the edit from one of its parents, and so did not make it.
    fn writes_line(&mut self, commit: &Commit, edit: &Edit, file: &SourceFile) -> bool {
        self.is_made_in(&commit.hash, edit, file)
            && !self.history.parents(&commit.hash).iter().any(|parent| self.is_made_in(parent, edit, file))
    }

    /// Whether the module has more lines like the written one after a commit, or fewer like the removed one.
    fn changes_count(&self, commit: &Commit, edit: &Edit, file: &SourceFile) -> bool {
        let line = file.text.get(file.line_around(edit.line.start)).unwrap_or_default();
        let count_in = |commit: &str| count_lines(&*self.history.files_at(commit), &file.path, line);
        let Some(count) = count_in(&commit.hash) else { return false };
        let is_changed_from = |earlier: Option<usize>| match earlier {
            Some(earlier) if edit.is_line_removed => count < earlier,
            Some(earlier) => count > earlier,
            None => false,
        };
        self.history.parents(&commit.hash).iter().all(|parent| is_changed_from(count_in(parent)))
            && !self.history.parents(&commit.hash).is_empty()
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

/// How often a line stands in a file, or for a Terraform file in all of its module. `None` if there is no such folder.
fn count_lines(files: &dyn Files, path: &Path, line: &str) -> Option<usize> {
    let folder = path.parent()?;
    let own_name = path.file_name()?.to_string_lossy();
    let wanted: String = bare_characters(line).collect();
    let mut count = 0;
    for entry in files.list(folder).ok()? {
        if entry.name == own_name || (is_config_name(&own_name) && is_config_name(&entry.name)) {
            let bytes = files.read(&folder.join(&entry.name)).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            count += text.lines().filter(|other| bare_characters(other).eq(wanted.chars())).count();
        }
    }
    Some(count)
}
