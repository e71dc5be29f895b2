//! The lines of a diff, in columns.

use anstyle::Style;

use super::page::{DIM, GREEN, PLAIN, Page, RED, YELLOW, width_of};
use crate::render::words;
use crate::report::{Attribute, DiffLine, Mark};

/// A longer label does not push the values of its neighbours to the right.
const MAX_LABEL_WIDTH: usize = 38;
const STEP: usize = 4;

/// Where and how one resource's lines are printed.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The column of the top-level labels. Signs hang to the left of it.
    pub indent: usize,
    /// Whether the whole resource comes or goes, so that a sign on each line would say nothing.
    pub is_whole: bool,
}

pub fn attributes<'a>(page: &mut Page, attributes: impl IntoIterator<Item = &'a Attribute>, layout: Layout) {
    siblings(page, &attributes.into_iter().flat_map(words::remarked).collect::<Vec<_>>(), layout);
}

/// Lines at one depth, each followed by those below it. The values of siblings line up.
fn siblings(page: &mut Page, lines: &[(&DiffLine, Vec<&str>)], layout: Layout) {
    let Some(depth) = lines.first().map(|(line, _)| line.depth) else { return };
    let valued =
        lines.iter().filter(|(line, _)| line.depth == depth && (line.before.is_some() || line.after.is_some()));
    let width = valued.map(|(line, _)| width_of(&line.label)).filter(|width| *width <= MAX_LABEL_WIDTH).max();
    for family in lines.chunk_by(|_, (next, _)| next.depth > depth) {
        if let Some(((first, remarks), rest)) = family.split_first() {
            line(page, first, remarks, layout, width.unwrap_or(0));
            siblings(page, rest, layout);
        }
    }
}

fn line(page: &mut Page, line: &DiffLine, remarks: &[&str], layout: Layout, label_width: usize) {
    let indent = layout.indent + usize::from(line.depth) * if layout.is_whole { STEP / 2 } else { STEP };
    let (sign, style) = match line.mark {
        Mark::Note => return page.paragraph(indent, DIM, &line.label),
        Mark::Added | Mark::Removed if layout.is_whole => ("", PLAIN),
        Mark::Added => ("+", GREEN),
        Mark::Removed => ("-", RED),
        Mark::Context if line.after.is_some() => ("", DIM),
        Mark::Changed | Mark::Context => ("", PLAIN),
    };
    let value_column = if line.label.is_empty() { indent } else { indent + label_width.max(width_of(&line.label)) + 2 };
    if !line.label.is_empty() || line.mark != Mark::Changed {
        page.tab(indent.saturating_sub(2)).put(style, sign).tab(indent).put(style, &line.label);
    }

    match (&line.before, &line.after) {
        (Some(before), Some(after)) if value_column + width_of(before) + width_of(after) + 4 > page.width => {
            let indent = if line.label.is_empty() { indent } else { indent + STEP };
            if !line.label.is_empty() || !remarks.is_empty() {
                end_with(page, remarks, indent);
            }
            for (sign, style, value) in [("- ", RED, before), ("+ ", GREEN, after)] {
                page.tab(indent.saturating_sub(2)).put(style, sign).put(style, value).end();
            }
            return;
        }
        (Some(before), Some(after)) => {
            page.tab(value_column).put(RED, before).put(DIM, " -> ").put(unless_unknown(GREEN, after), after);
        }
        (Some(value), None) | (None, Some(value)) if line.label.is_empty() || !value.contains(", ") => {
            page.tab(value_column).put(unless_unknown(style, value), value);
        }
        (Some(value), None) | (None, Some(value)) => {
            page.tab(value_column).flow(style, value);
        }
        (None, None) => {}
    }
    end_with(page, remarks, indent + STEP);
}

fn unless_unknown(style: Style, value: &str) -> Style {
    if value == "(known after apply)" { DIM } else { style }
}

fn end_with(page: &mut Page, remarks: &[&str], indent: usize) {
    for &remark in remarks {
        page.aside(indent, if remark == words::FORCES { RED.bold() } else { YELLOW }, remark);
    }
    page.end();
}
