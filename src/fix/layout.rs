//! Indentation and the alignment of `=` and of comments, as `terraform fmt` has them. Fixers need not think of either.

use std::ops::Range;

use crate::source::{SourceFile, Span};
use crate::syntax::{Body, Document, Expr, ExprKind};

/// A line of code. A heredoc or a block comment belongs to the line on which it starts.
pub struct Line {
    /// Without the line end.
    pub range: Range<usize>,
    pub formatted: String,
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
}

pub fn lines(file: &SourceFile, document: &Document) -> Vec<Line> {
    let rows = split(&file.text, &opaque_spans(document));
    let mut levels: Vec<i32> = Vec::new();
    let mut texts: Vec<String> = rows.iter().map(|row| indent(row, &mut levels)).collect();
    let assignment = |row: &Cells| row.value.map(|value| format!("= {value}"));
    align(&mut texts, &rows, |row| assignment(row).filter(|_| row.is_aligned));
    for (text, row) in texts.iter_mut().zip(&rows).filter(|(_, row)| !row.is_aligned) {
        text.extend(assignment(row).map(|cell| format!(" {cell}")));
    }
    align(&mut texts, &rows, |row| row.comment.map(str::to_owned));
    rows.into_iter().zip(texts).map(|(row, formatted)| Line { range: row.range, formatted }).collect()
}

/// Strings and comments, in which brackets and line ends do not count, in order.
fn opaque_spans(document: &Document) -> Vec<Span> {
    fn in_expression(expr: &Expr, spans: &mut Vec<Span>) {
        match expr.kind {
            ExprKind::String(_) | ExprKind::Template(_) => spans.push(expr.span),
            _ => expr.for_each_child(&mut |child| in_expression(child, spans)),
        }
    }
    fn in_body(body: &Body, spans: &mut Vec<Span>) {
        body.attributes.iter().for_each(|attribute| in_expression(&attribute.value, spans));
        for block in &body.blocks {
            spans.extend(block.labels.iter().map(|label| label.span));
            in_body(&block.body, spans);
        }
    }
    let mut spans = document.comments.clone();
    in_body(&document.body, &mut spans);
    spans.sort_by_key(|span| span.start);
    spans
}

fn split<'a>(text: &'a str, opaque: &[Span]) -> Vec<Cells<'a>> {
    let (bytes, mut opaque) = (text.as_bytes(), opaque.iter().peekable());
    let cell = |range: Range<usize>| text.get(range).unwrap_or_default().trim_matches([' ', '\t']);
    let (mut rows, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let start = at;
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
        rows.push(Cells {
            range: start..end,
            opens,
            is_aligned,
            lead: alone.unwrap_or(cell(start..equals.unwrap_or(code_end))),
            value: equals.map(|equals| cell(equals + 1..code_end)),
            comment,
        });
        at += 1;
    }
    rows
}

/// All the brackets that one line opens make one level.
fn indent(row: &Cells, levels: &mut Vec<i32>) -> String {
    let mut closing = -row.opens;
    while closing > 0
        && let Some(open) = levels.pop()
    {
        levels.extend((open > closing).then_some(open - closing));
        closing -= open;
    }
    let text = if row.lead.is_empty() { String::new() } else { "  ".repeat(levels.len()) + row.lead };
    levels.extend((row.opens > 0).then_some(row.opens));
    text
}

/// Appends a cell to each line that has it, in one column for each run of such lines.
fn align(texts: &mut [String], rows: &[Cells], cell: impl Fn(&Cells) -> Option<String>) {
    let mut pairs: Vec<_> = texts.iter_mut().zip(rows.iter().map(cell)).collect();
    for run in pairs.split_mut(|(_, cell)| cell.is_none()) {
        let column = run.iter().map(|(text, _)| text.chars().count()).max().unwrap_or(0) + 1;
        for (text, cell) in run {
            text.push_str(&" ".repeat(column - text.chars().count()));
            text.push_str(cell.as_deref().unwrap_or_default());
        }
    }
}
