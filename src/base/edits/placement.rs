//! Picks the line that stands for an edit: one that the edit wrote, or else one that it took away.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::syntax::Piece;
use crate::base::lines::UniqueLines;
use crate::model::base::{Authorship, Edit, EditKind};
use crate::source::{FileId, Files, SourceFile, Sources, Span};

pub struct Placer<'a> {
    sources: &'a Sources,
    old_files: &'a dyn Files,
    new_files: &'a dyn Files,
    /// For a file of either side, its lines that the other side lacks.
    unique_lines: FxHashMap<FileId, UniqueLines>,
}

impl<'a> Placer<'a> {
    pub fn new(sources: &'a Sources, old_files: &'a dyn Files, new_files: &'a dyn Files) -> Placer<'a> {
        Placer { sources, old_files, new_files, unique_lines: FxHashMap::default() }
    }

    /// `container` is today's list, map or block around the edit.
    pub fn edit(
        &mut self,
        kind: EditKind,
        subject: String,
        old: Option<Piece>,
        new: Option<Piece>,
        container: Span,
    ) -> Edit {
        let mut edit = Edit {
            kind,
            subject,
            old: old.map(|piece| piece.value),
            new: new.map(|piece| piece.value),
            line: container,
            is_line_removed: false,
            is_in_data_file: false,
            commit: Authorship::Unknown,
        };
        let removed_line = old.and_then(|piece| self.unique_line(piece.whole, self.new_files));
        let written_line = new.and_then(|piece| self.unique_line(piece.whole, self.old_files));
        // Of a heredoc, only the first line that differs is kept as the old and the new text.
        if kind == EditKind::Lines {
            edit.old = removed_line;
            edit.new = written_line;
        }

        match (old, new) {
            // An expression that only lost lines has none that the edit wrote.
            (_, Some(_)) if written_line.is_none() && kind == EditKind::Lines && removed_line.is_some() => {
                edit.line = removed_line.unwrap_or(container);
                edit.is_line_removed = true;
            }
            (_, Some(new)) => edit.line = written_line.unwrap_or(new.whole),
            (Some(old), None) if self.has_lines_to_itself(old.whole) => {
                edit.line = removed_line.unwrap_or(old.whole);
                edit.is_line_removed = true;
            }
            // Taking an element out of `["a", "b"]` writes that line anew.
            (_, None) => edit.line = self.unique_line(container, self.old_files).unwrap_or(container),
        }
        edit
    }

    /// The first line of a span that the other side lacks. A line with only brackets could be any of its like.
    fn unique_line(&mut self, span: Span, other_side: &dyn Files) -> Option<Span> {
        let file = self.sources.get(span.file)?;
        let unique = self
            .unique_lines
            .entry(file.id)
            .or_insert_with(|| UniqueLines::against_file(&file.text, other_side, &file.path));
        let numbers = file.line_of(span.start)..=file.line_of(span.end.saturating_sub(1).max(span.start));
        let mut lines = numbers.filter(|&number| unique.contains(number)).filter_map(|number| file.line_span(number));
        lines.find(|&line| file.slice(line).contains(char::is_alphanumeric))
    }

    fn has_lines_to_itself(&self, span: Span) -> bool {
        self.sources.get(span.file).is_some_and(|file| has_lines_to_itself(&file, span))
    }
}

/// Whether only a comma or a comment shares the span's lines, so that removing it removes whole lines.
fn has_lines_to_itself(file: &Arc<SourceFile>, span: Span) -> bool {
    let before = file.text.get(file.line_around(span.start).start..span.start as usize).unwrap_or_default();
    let last_line = file.line_around(span.end.saturating_sub(1));
    let after = file.text.get(span.end as usize..last_line.end).unwrap_or_default();
    let after = after.trim_start().trim_start_matches(',').trim();
    before.trim().is_empty() && (after.is_empty() || after.starts_with(['#', '/']))
}
