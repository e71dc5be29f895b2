//! Applies byte edits to one file, and tidies up around them.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::layout::Layout;
use crate::source::{SourceFile, Sources, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// The new text of some lines of a file, or `None` if edits overlap or the result does not parse.
pub fn apply<'a>(
    file: &SourceFile,
    lines: Range<usize>,
    splices: impl Iterator<Item = &'a Splice> + Clone,
) -> Option<String> {
    let file = &Sources::default().add(file.path.clone(), file.text.get(lines.clone())?.to_owned());
    let new_texts: Vec<&str> = splices.clone().map(|splice| splice.text.as_str()).collect();
    let within = splices.filter(|splice| (lines.start..=lines.end).contains(&splice.range.start));
    let shifted = within.map(|Splice { range, text }| Splice {
        range: range.start - lines.start..range.end - lines.start,
        text: text.clone(),
    });
    let mut splices: Vec<Splice> = shifted.collect();
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));

    let old_layout = Layout::of(file)?;
    splices.splice(..0, rescued_comments(file, &old_layout.comments, &splices, &new_texts));
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));

    let spliced = Spliced::new(&file.text, &splices)?;
    let result = Sources::default().add(file.path.clone(), spliced.text.clone());
    Some(spliced.tidy(&Layout::of(&result)?, &file.text, &old_layout))
}

fn line_start(text: &str, at: usize) -> usize {
    text.get(..at).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1)
}

/// A comment inside replaced code moves to the line above it, unless new code has taken it along. The splices are sorted.
fn rescued_comments(file: &SourceFile, comments: &[Span], splices: &[Splice], new_texts: &[&str]) -> Vec<Splice> {
    let covering = |at: usize| {
        let last_before = splices.partition_point(|splice| splice.range.start < at).checked_sub(1)?;
        splices.get(last_before).filter(|splice| at < splice.range.end)
    };
    let swallowed = comments.iter().filter_map(|&span| Some((file.slice(span), covering(span.range().start + 1)?)));
    let swallowed: Vec<(&str, &Splice)> = swallowed.collect();
    let taken_along = found_in(swallowed.iter().map(|(comment, _)| *comment).collect(), new_texts);
    let above = |(comment, splice): (&str, &Splice)| {
        let mut at = splice.range.start;
        while let Some(earlier) = covering(line_start(&file.text, at)) {
            at = earlier.range.start;
        }
        let at = line_start(&file.text, at);
        Splice { range: at..at, text: format!("{comment}\n") }
    };
    swallowed.into_iter().filter(|(comment, _)| !taken_along.contains(comment)).map(above).collect()
}

fn found_in<'a>(needles: BTreeSet<&'a str>, texts: &[&str]) -> BTreeSet<&'a str> {
    let needles = Vec::from_iter(needles);
    let Some(Ok(finder)) = (!needles.is_empty()).then(|| AhoCorasick::new(&needles)) else { return BTreeSet::new() };
    let matches = texts.iter().flat_map(|text| finder.find_overlapping_iter(*text));
    matches.filter_map(|found| needles.get(found.pattern().as_usize()).copied()).collect()
}

struct Spliced {
    text: String,
    /// Each stretch of untouched bytes, and where it started in the old text.
    kept: Vec<(Range<usize>, usize)>,
}

impl Spliced {
    fn new(old: &str, splices: &[Splice]) -> Option<Spliced> {
        let uses_crlf = old.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let (mut text, mut kept, mut at) = (String::new(), Vec::new(), 0);
        for splice in splices.iter().chain([&Splice { range: old.len()..old.len(), text: String::new() }]) {
            let untouched = old.get(at..splice.range.start)?;
            kept.push((text.len()..text.len() + untouched.len(), at));
            text += untouched;
            text +=
                &if uses_crlf { splice.text.replace("\r\n", "\n").replace('\n', "\r\n") } else { splice.text.clone() };
            at = splice.range.end;
        }
        Some(Spliced { text, kept })
    }

    fn old_offset(&self, at: usize) -> Option<usize> {
        let (range, old_start) = self.kept.get(self.kept.partition_point(|(range, _)| range.end <= at))?;
        range.contains(&at).then(|| old_start + at - range.start)
    }

    /// Whether new text, or the place of removed text, lies in the range or at one of its ends.
    fn has_seam(&self, range: Range<usize>) -> bool {
        let next = self.kept.partition_point(|(kept, _)| kept.start < range.start).max(1);
        next < self.kept.len() && self.kept.get(next - 1).is_some_and(|(previous, _)| previous.end <= range.end)
    }

    /// Formats new lines, and old ones only if they were formatted before. Drops blank lines that an edit left over.
    fn tidy(&self, layout: &Layout, old: &str, old_layout: &Layout) -> String {
        let mut out = String::with_capacity(self.text.len());
        let (mut wants_no_blank, mut follows_comment) = (true, false);
        let mut lines = layout.lines();
        while let Some(line) = lines.next() {
            let end = lines.clone().next().map_or(self.text.len(), |next| next.range.start);
            if line.formatted.is_empty() && self.has_seam(line.range.start..end) {
                let next = lines.clone().find(|next| !next.formatted.is_empty());
                // A comment stays with the block that takes the place of the one it introduced.
                let parts_a_comment = follows_comment && self.old_offset(line.range.start).is_none();
                if wants_no_blank || parts_a_comment || next.is_none_or(|next| next.formatted.trim() == "}") {
                    continue;
                }
            }
            wants_no_blank = line.formatted.is_empty() || line.formatted.ends_with('{');
            follows_comment = line.formatted.starts_with(['#', '/']);
            let was = self.old_offset(line.range.start).and_then(|at| old_layout.line_starting_at(at));
            let is_users_style = was.is_some_and(|was| old.get(was.range) != Some(was.formatted));
            out += if is_users_style { self.text.get(line.range.clone()).unwrap_or_default() } else { line.formatted };
            out += self.text.get(line.range.end..end).unwrap_or_default();
        }
        out
    }
}
