//! A collection of spans that is asked what lies at a place.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{FileId, Span};

#[derive(Clone, Debug, Default)]
pub struct Spans {
    all: Vec<Span>,
    /// Each file's spans in order, with those that overlap joined.
    joined: OnceLock<FxHashMap<FileId, Vec<Span>>>,
}

impl Spans {
    /// As they were added.
    pub fn iter(&self) -> impl Iterator<Item = Span> {
        self.all.iter().copied()
    }

    /// The stretches that reach into a span, in order.
    pub fn overlapping(&self, span: Span) -> &[Span] {
        let Some(joined) = self.joined.get_or_init(|| self.join()).get(&span.file) else { return &[] };
        let first = joined.partition_point(|other| other.end <= span.start);
        joined.get(first..joined.partition_point(|other| other.start < span.end)).unwrap_or_default()
    }

    fn join(&self) -> FxHashMap<FileId, Vec<Span>> {
        let mut sorted = self.all.clone();
        sorted.sort_by_key(|span| (span.start, span.end));
        let mut by_file: FxHashMap<FileId, Vec<Span>> = FxHashMap::default();
        for span in sorted {
            let joined = by_file.entry(span.file).or_default();
            match joined.last_mut() {
                Some(last) if span.start < last.end => last.end = last.end.max(span.end),
                _ => joined.push(span),
            }
        }
        by_file
    }
}

impl Extend<Span> for Spans {
    fn extend<I: IntoIterator<Item = Span>>(&mut self, spans: I) {
        self.all.extend(spans);
        self.joined.take();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::source::Sources;

    proptest! {
        #[test]
        fn a_byte_is_found_exactly_if_some_span_holds_it(written in prop::collection::vec((0..30_u32, 0..8_u32), 0..8)) {
            let (file, mut spans) = (Sources::default().add("a".into(), String::new()).id, Spans::default());
            for (start, length) in written {
                spans.extend([Span { file, start, end: start + length }]);
                for byte in (0..40).map(|start| Span { file, start, end: start + 1 }) {
                    assert_eq!(spans.overlapping(byte).len(), usize::from(spans.iter().any(|span| span.contains(byte))));
                }
            }
        }
    }
}
