//! `whyplan-ignore` comments.

use rustc_hash::FxHashMap;

use super::rule_named;
use crate::analysis::{Finding, RuleId};
use crate::config::{Evaluated, ParsedFile, shown};
use crate::source::{Span, Spans};
use crate::syntax::Block;

/// The `whyplan-ignore` comments of some files.
#[derive(Default)]
pub struct Comments {
    /// `None` stands for every rule.
    covered: FxHashMap<Option<RuleId>, Spans>,
    /// Comments that name no rule, which would otherwise do nothing without a word.
    pub mistakes: Vec<String>,
}

impl Comments {
    pub fn of(evaluated: &Evaluated) -> Comments {
        let mut comments = Comments::default();
        evaluated.files().for_each(|file| comments.read(file));
        comments
    }

    pub fn absorb(&mut self, other: Comments) {
        other.covered.into_iter().for_each(|(rule, spans)| self.covered.entry(rule).or_default().extend(spans.iter()));
    }

    fn read(&mut self, file: &ParsedFile) {
        for (position, &comment) in file.comments.iter().enumerate() {
            let text = file.source.slice(comment).trim_start_matches(['#', '/', '*', ' ', '\t']);
            let Some(rest) = text.strip_prefix("whyplan-ignore") else { continue };
            let (covered, names) = match rest.strip_prefix("-file") {
                Some(names) => (Span { start: 0, end: u32::MAX, ..comment }, names),
                None => (reach(file, position, comment), rest),
            };
            // Whatever follows the last rule is the reason.
            let mut rules = Vec::new();
            for entry in names.trim_start_matches(':').trim_end_matches("*/").split(',') {
                let mut words = entry.split_whitespace();
                rules.push(words.next().and_then(|name| rule_named(name.trim_end_matches([':', ';', '.']))));
                if words.next().is_some() {
                    break;
                }
            }
            if rules.contains(&None) {
                let (path, line) = (shown(&file.source.path), file.source.line_of(comment.start));
                self.mistakes.push(format!(
                    "{path}:{line}: this `whyplan-ignore` names no known rule; `whyplan rule` lists them"
                ));
            }
            rules.into_iter().flatten().for_each(|rule| self.covered.entry(rule).or_default().extend([covered]));
        }
    }

    /// A comment at any one of a finding's places is enough.
    pub fn silences(&self, finding: &Finding) -> bool {
        let covered = || [None, Some(finding.rule())].into_iter().filter_map(|rule| self.covered.get(&rule));
        let mut starts = finding.annotations.iter().filter_map(|it| it.span).map(|it| Span { end: it.start + 1, ..it });
        starts.any(|start| covered().any(|covered| !covered.overlapping(start).is_empty()))
    }
}

/// The line of code that a comment is on or above, with the whole of any block or argument that starts there.
/// The byte after that counts too, since an error may point at a line end.
fn reach(file: &ParsedFile, position: usize, comment: Span) -> Span {
    let source = &file.source;
    let line_at = |offset: u32| source.line_span(source.line_of(offset)).unwrap_or(comment);
    let mut line = line_at(comment.start);
    if source.slice(Span { end: comment.start, ..line }).trim().is_empty() {
        let skip_blanks = |from: u32| {
            let rest = source.text.get(from as usize..).unwrap_or_default();
            from + (rest.len() - rest.trim_start().len()) as u32
        };
        let mut code = skip_blanks(comment.end);
        for next in file.comments.iter().skip(position + 1) {
            if next.start != code {
                break;
            }
            code = skip_blanks(next.end);
        }
        line = line_at(code);
    }
    let first = file.blocks.partition_point(|block| block.span.end < line.start);
    let end = file.blocks.get(first).and_then(|block| end_of_what_starts_on(block, line));
    Span { end: end.unwrap_or(0).max(line.end) + 1, ..line }
}

fn end_of_what_starts_on(block: &Block, line: Span) -> Option<u32> {
    let starts_here = |span: Span| (line.start..=line.end).contains(&span.start).then_some(span.end);
    let (attributes, blocks) = (&block.body.attributes, &block.body.blocks);
    let attribute = attributes.get(attributes.partition_point(|attribute| attribute.span.start < line.start));
    let nested = blocks.get(blocks.partition_point(|nested| nested.span.end < line.start));
    starts_here(block.span).or_else(|| starts_here(attribute?.span)).or_else(|| end_of_what_starts_on(nested?, line))
}
