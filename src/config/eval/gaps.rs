//! What could not be evaluated, with one sentence for each reason in a file.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::shown;
use crate::model::{Gap, GapKind};
use crate::source::{FileId, Sources, Span};

#[derive(Default)]
pub(super) struct Gaps {
    places: FxHashSet<Span>,
    /// The offsets of each, in the order in which the reasons came up.
    reasons: Vec<(FileId, String, Vec<u32>)>,
    positions: FxHashMap<(FileId, String), usize>,
}

impl Gaps {
    pub fn has(&self, span: Span) -> bool {
        self.places.contains(&span)
    }

    /// Only the first reason at a place counts.
    pub fn add(&mut self, span: Span, reason: &str) {
        if self.places.insert(span) {
            let position = *self.positions.entry((span.file, reason.to_owned())).or_insert(self.reasons.len());
            match self.reasons.get_mut(position) {
                Some((.., offsets)) => offsets.push(span.start),
                None => self.reasons.push((span.file, reason.to_owned(), vec![span.start])),
            }
        }
    }

    pub fn sentences(&self, sources: &Sources) -> Vec<Gap> {
        let sentence = |(file, reason, offsets): &(FileId, String, Vec<u32>)| {
            let file = sources.get(*file)?;
            let subject = match offsets.len() {
                1 => "a value is".to_owned(),
                count => format!("{count} values from here on are"),
            };
            Some(Gap::new(
                GapKind::UnknownValue,
                format!("{}:{}: {subject} unknown: {reason}", shown(&file.path), file.line_of(*offsets.iter().min()?)),
            ))
        };
        self.reasons.iter().filter_map(sentence).collect()
    }
}
