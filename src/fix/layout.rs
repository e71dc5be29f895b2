//! Indentation and the alignment of `=` and of comments, as `terraform fmt` has them. Fixers need not think of either.

use std::iter::repeat_n;
use std::ops::Range;

use crate::source::{SourceFile, Span};
use crate::syntax::{self, Block, Body, Expr, ExprKind};

/// One long name pads every line beside it, so the result is limited to some times the text, and a little more.
const MAX_GROWTH: usize = 8;
const SLACK: usize = 64 << 10;

/// A file's lines, formatted.
#[derive(Default)]
pub struct Layout {
    formatted: String,
    /// Each line's place in the file, and in `formatted`.
    lines: Vec<(Range<usize>, Range<usize>)>,
    pub comments: Vec<Span>,
}

/// A line of code. A heredoc or a block comment belongs to the line on which it starts.
pub struct Line<'a> {
    /// Without the line end.
    pub range: Range<usize>,
    pub formatted: &'a str,
}

#[derive(Default)]
struct Cells<'a> {
    range: Range<usize>,
    /// Brackets opened less brackets closed.
    opens: i32,
    lead: &'a str,
    /// What follows the `=`.
    value: Option<&'a str>,
    /// Only a value that ends on its line is aligned.
    is_aligned: bool,
    comment: Option<&'a str>,
    /// The spaces before the lead, and those beyond the first before the `=` and before the comment.
    indent: usize,
    value_padding: usize,
    comment_padding: usize,
}

impl Cells<'_> {
    fn lead_width(&self) -> usize {
        self.indent + self.lead.chars().count()
    }

    fn code_width(&self) -> usize {
        self.lead_width() + self.value.map_or(0, |value| self.value_padding + " = ".len() + value.chars().count())
    }
}

impl Layout {
    /// `None` if the file has a syntax error, or would grow too much.
    pub fn of(file: &SourceFile) -> Option<Layout> {
        let mut opaque = Vec::new();
        let document = syntax::parse_streaming(file, |block| strings_in_block(&block, &mut opaque));
        if !document.errors.is_empty() {
            return None;
        }
        strings_in_body(&document.body, &mut opaque);
        opaque.extend(&document.comments);
        opaque.sort_by_key(|span| span.start);

        let mut layout = Layout { comments: document.comments, ..Layout::default() };
        layout.formatted.reserve(file.text.len());
        let (mut levels, mut run, most) = (Vec::new(), Vec::new(), file.text.len() * MAX_GROWTH + SLACK);
        for mut row in split(&file.text, &opaque) {
            row.indent = indent(&row, &mut levels);
            let ends_run = !row.is_aligned && row.comment.is_none();
            run.push(row);
            if ends_run {
                layout.write(&mut run, most)?;
            }
        }
        layout.write(&mut run, most)?;
        Some(layout)
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> + Clone {
        (0..).map_while(|index| self.line(index))
    }

    pub fn line_starting_at(&self, at: usize) -> Option<Line<'_>> {
        self.line(self.lines.binary_search_by_key(&at, |(range, _)| range.start).ok()?)
    }

    fn line(&self, index: usize) -> Option<Line<'_>> {
        let (range, formatted) = self.lines.get(index)?.clone();
        Some(Line { range, formatted: self.formatted.get(formatted)? })
    }

    /// Takes rows that no other row is aligned with.
    fn write(&mut self, rows: &mut Vec<Cells>, most: usize) -> Option<()> {
        align(rows, |row| row.is_aligned, Cells::lead_width, |row, spaces| row.value_padding = spaces);
        align(rows, |row| row.comment.is_some(), Cells::code_width, |row, spaces| row.comment_padding = spaces);
        for row in rows.drain(..) {
            let start = Some(self.formatted.len()).filter(|&length| length <= most)?;
            let mut cell = |spaces: usize, marker: &str, text: &str| {
                self.formatted.extend(repeat_n(' ', spaces));
                self.formatted.extend([marker, text]);
            };
            cell(row.indent, "", row.lead);
            row.value.into_iter().for_each(|value| cell(row.value_padding, " = ", value));
            row.comment.into_iter().for_each(|comment| cell(row.comment_padding, " ", comment));
            self.lines.push((row.range, start..self.formatted.len()));
        }
        Some(())
    }
}

fn strings_in_block(block: &Block, spans: &mut Vec<Span>) {
    spans.extend(block.labels.iter().map(|label| label.span));
    strings_in_body(&block.body, spans);
}

fn strings_in_body(body: &Body, spans: &mut Vec<Span>) {
    body.attributes.iter().for_each(|attribute| strings_in_expression(&attribute.value, spans));
    body.blocks.iter().for_each(|block| strings_in_block(block, spans));
}

fn strings_in_expression(expr: &Expr, spans: &mut Vec<Span>) {
    match expr.kind {
        ExprKind::String(_) | ExprKind::Template(_) => spans.push(expr.span),
        _ => expr.for_each_child(&mut |child| strings_in_expression(child, spans)),
    }
}

/// `opaque` has the strings and comments, in which brackets and line ends do not count, in order.
fn split<'a>(text: &'a str, opaque: &[Span]) -> impl Iterator<Item = Cells<'a>> {
    let (bytes, mut opaque) = (text.as_bytes(), opaque.iter().peekable());
    let cell = |range: Range<usize>| text.get(range).unwrap_or_default().trim_matches([' ', '\t']);
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = Some(at).filter(|&at| at < text.len())?;
        let (mut opens, mut equals, mut comment) = (0, None, None);
        while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'\n') {
            if let Some(span) = opaque.next_if(|span| span.start as usize <= at) {
                if matches!(bytes.get(at..), Some([b'#', ..] | [b'/', b'/', ..])) {
                    comment = Some(at);
                }
                at = at.max(span.end as usize);
                continue;
            }
            match (byte, bytes.get(at + 1)) {
                (b'{' | b'[' | b'(', _) => opens += 1,
                (b'}' | b']' | b')', _) => opens -= 1,
                (b'=' | b'!' | b'<' | b'>', Some(b'=')) | (b'=', Some(b'>')) => at += 1,
                (b'=', _) if equals.is_none() => equals = Some((at, opens)),
                _ => {}
            }
            at += 1;
        }
        let end = at - usize::from(at > start && bytes.get(at - 1) == Some(&b'\r'));
        let code_end = comment.unwrap_or(end);
        let mut comment = comment.and_then(|comment| text.get(comment..end));
        let alone = comment.take_if(|_| cell(start..code_end).is_empty());
        let is_aligned = equals.is_some_and(|(_, opens_before)| opens_before == opens);
        let equals = equals.map(|(at, _)| at);
        at += 1;
        Some(Cells {
            range: start..end,
            opens,
            is_aligned,
            lead: alone.unwrap_or(cell(start..equals.unwrap_or(code_end))),
            value: equals.map(|equals| cell(equals + 1..code_end)),
            comment,
            ..Cells::default()
        })
    })
}

/// All the brackets that one line opens make one level.
fn indent(row: &Cells, levels: &mut Vec<i32>) -> usize {
    let mut closing = -row.opens;
    while closing > 0
        && let Some(open) = levels.pop()
    {
        levels.extend((open > closing).then_some(open - closing));
        closing -= open;
    }
    let spaces = if row.lead.is_empty() { 0 } else { 2 * levels.len() };
    levels.extend((row.opens > 0).then_some(row.opens));
    spaces
}

/// Pads the rows that have a cell, so that it stands in one column for each run of such rows.
fn align<'a>(
    rows: &mut [Cells<'a>],
    has_cell: impl Fn(&Cells) -> bool,
    width_before: impl Fn(&Cells<'a>) -> usize,
    pad: impl Fn(&mut Cells, usize),
) {
    for run in rows.split_mut(|row| !has_cell(row)) {
        let column = run.iter().map(&width_before).max().unwrap_or(0);
        run.iter_mut().for_each(|row| pad(row, column - width_before(row)));
    }
}
