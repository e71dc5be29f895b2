//! The lines of a diff, in columns.

use anstyle::Style;

use super::page::{DIM, GREEN, PLAIN, Page, RED, YELLOW, width_of};
use crate::report::{Attribute, DiffLine, Mark};

/// A longer label does not push the values of its neighbours to the right.
const MAX_LABEL_WIDTH: usize = 32;
const STEP: usize = 4;

/// Where and how one resource's lines are printed.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The column of the top-level labels. Signs hang to the left of it.
    pub indent: usize,
    /// Whether the whole resource comes or goes, so that a sign on each line would say nothing.
    pub is_whole: bool,
}

pub fn attributes(page: &mut Page, attributes: &[&Attribute], layout: Layout) {
    let top = label_width(attributes.iter().filter_map(|attribute| attribute.diff.first()));
    for attribute in attributes {
        let Some((first, rest)) = attribute.diff.split_first() else { continue };
        let forces = attribute.forces_replacement && !rest.iter().any(|line| line.forces);
        line(page, first, layout, top, forces || first.forces, attribute.predicted.as_deref());
        nested(page, rest, layout);
    }
}

/// Lines whose first is at the shallowest depth among them.
pub fn nested(page: &mut Page, lines: &[DiffLine], layout: Layout) {
    let Some(depth) = lines.first().map(|line| line.depth) else { return };
    let width = label_width(lines.iter().filter(|line| line.depth == depth));
    for family in lines.chunk_by(|_, next| next.depth > depth) {
        if let Some((first, rest)) = family.split_first() {
            line(page, first, layout, width, first.forces, None);
            nested(page, rest, layout);
        }
    }
}

fn label_width<'a>(lines: impl Iterator<Item = &'a DiffLine>) -> usize {
    let widths = lines.filter(|line| line.before.is_some() || line.after.is_some()).map(|line| width_of(&line.label));
    widths.filter(|width| *width <= MAX_LABEL_WIDTH).max().unwrap_or(0)
}

fn line(page: &mut Page, line: &DiffLine, layout: Layout, label_width: usize, forces: bool, remark: Option<&str>) {
    let indent = layout.indent + usize::from(line.depth) * if layout.is_whole { STEP / 2 } else { STEP };
    let (sign, style) = match line.mark {
        Mark::Note => return page.paragraph(indent, DIM, &line.label),
        Mark::Added | Mark::Removed if layout.is_whole => ("", PLAIN),
        Mark::Added => ("+", GREEN),
        Mark::Removed => ("-", RED),
        Mark::Context if line.after.is_some() => ("", DIM),
        Mark::Changed | Mark::Context => ("", PLAIN),
    };
    page.tab(indent.saturating_sub(2)).put(style, sign).tab(indent).put(style, &line.label);
    let label_end = page.column();
    let value_column = if line.label.is_empty() { indent } else { label_end.max(indent + label_width) + 2 };

    match (&line.before, &line.after) {
        (Some(before), Some(after)) if value_column + width_of(before) + width_of(after) + 4 > page.width => {
            remarks(page, line, indent, forces, remark);
            let indent = if line.label.is_empty() { indent } else { indent + STEP };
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
    remarks(page, line, indent, forces, remark);
}

fn unless_unknown(style: Style, value: &str) -> Style {
    if value == "(known after apply)" { DIM } else { style }
}

/// Ends the line, with what whyplan has to say about it.
fn remarks(page: &mut Page, line: &DiffLine, indent: usize, forces: bool, remark: Option<&str>) {
    let all = [(RED.bold(), forces.then_some("forces replacement")), (DIM, line.note), (YELLOW, remark)];
    for (style, words) in all {
        if let Some(words) = words {
            if page.column() + 3 + width_of(words) > page.width {
                page.end();
                page.tab(indent + STEP - 3);
            }
            page.space(3).flow_from(indent + STEP, style, words);
        }
    }
    page.end();
}
