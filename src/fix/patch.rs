//! One fix as new text for the blocks around its edits, so that showing many fixes does not parse a file for each.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use super::intent::{Fix, by_file};
use super::splice;
use crate::config::ParsedFile;
use crate::source::SourceFile;

/// Each fix in a huge block lays all of it out again, so what patches take beyond an allowance is limited.
const ALLOWANCE: usize = 8 << 10;
const MAX_EXCESS: usize = 16 << 20;

/// Whole lines of a file, and what takes their place.
pub struct Patch {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
    pub text: String,
}

impl Patch {
    pub fn old_text(&self) -> &str {
        self.file.text.get(self.range.clone()).unwrap_or_default()
    }

    pub fn lines_before(&self) -> usize {
        (self.file.line_of(self.range.start as u32) as usize).saturating_sub(1)
    }
}

/// The lines of the top-level blocks on both sides of an edit, and of one more each way, which the layout looks at.
pub(super) fn surroundings(file: &ParsedFile, blocks_before: usize) -> Option<Range<usize>> {
    let (source, block) = (&file.source, |index: Option<usize>| file.blocks.get(index?));
    let start = block(blocks_before.checked_sub(2)).map_or(0, |first| source.line_around(first.span.start).start);
    let end = block(Some(blocks_before + 1)).map_or(source.text.len(), |last| source.line_around(last.span.end).end);
    file.errors.is_empty().then_some(start..end)
}

/// Makes the patches of one report.
#[derive(Default)]
pub struct Patcher {
    /// The bytes that were laid out beyond each patch's allowance.
    excess: Cell<usize>,
}

impl Patcher {
    /// In the order of the files and their lines. `None` if the edits do not give valid HCL, or past the limit.
    pub fn patches(&self, fix: &Fix) -> Option<Vec<Patch>> {
        let mut patches = Vec::new();
        for (file, edits) in by_file(&fix.edits) {
            let patch = |range: Range<usize>| {
                let excess = self.excess.get() + range.len().saturating_sub(ALLOWANCE);
                self.excess.set(Some(excess).filter(|&excess| excess <= MAX_EXCESS)?);
                let text = splice::apply(file, range.clone(), edits.iter().map(|edit| &edit.splice))?;
                Some(Patch { file: Arc::clone(file), range, text })
            };
            let parts = merged(edits.iter().map(|edit| edit.surroundings.clone()).collect::<Option<_>>()?);
            // A part does not parse alone if it starts or ends inside a comment.
            match parts.into_iter().map(patch).collect::<Option<Vec<_>>>() {
                Some(parts) => patches.extend(parts),
                None => patches.push(patch(0..file.text.len())?),
            }
        }
        Some(patches)
    }
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
