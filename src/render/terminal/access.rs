//! The table of who loses and gains what.

use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW, width_of};
use crate::render::words;
use crate::report::{Access, Effect, PlanReport};

/// Losses are always listed in full.
const MAX_GAINS: usize = 20;
const MAX_PRINCIPAL_WIDTH: usize = 36;

pub fn section(page: &mut Page, plan: &PlanReport) {
    if plan.access.is_empty() {
        return;
    }
    page.gap().put(BOLD, "Access").end();
    let same_line = |a: &Access, b: &Access| {
        (a.effect, &a.principal, &a.on, &a.through) == (b.effect, &b.principal, &b.on, &b.through)
    };
    let (gains, losses): (Vec<&[Access]>, Vec<_>) =
        plan.access.chunk_by(same_line).partition(|rows| rows.iter().all(|row| row.effect == Effect::Gains));
    let shown = || losses.iter().chain(gains.iter().take(MAX_GAINS)).filter_map(|rows| Some((rows.first()?, *rows)));
    let effect_width = shown().map(|(row, _)| words::effect(row.effect).len()).max().unwrap_or(0);
    let principal_widths = shown().map(|(row, _)| width_of(&row.principal));
    let principal_width = principal_widths.filter(|width| *width <= MAX_PRINCIPAL_WIDTH).max().unwrap_or(0);
    let principal_column = 2 + effect_width + 2;
    let grant_column = principal_column + principal_width + 2;

    for (row, rows) in shown() {
        let style = match row.effect {
            Effect::Loses => RED.bold(),
            Effect::MayLose => YELLOW.bold(),
            Effect::Gains => GREEN,
        };
        page.space(2).put(style, words::effect(row.effect)).tab(principal_column).put(BOLD, &row.principal);
        let grants = rows.iter().map(|row| row.grant.as_str()).collect::<Vec<_>>().join(", ");
        let indent = if principal_width > 0 { grant_column } else { principal_column + 2 };
        page.space(2).tab(grant_column).flow_from(indent, PLAIN, &grants);
        let on = row.on.as_ref().map(|on| format!("on {on}"));
        for (style, words) in [(PLAIN, on.as_deref()), (RED, row.outside_state.then_some("not managed here"))] {
            let Some(words) = words else { continue };
            if page.column() + 2 + width_of(words) > page.width {
                page.end();
                page.tab(indent - 2);
            }
            page.space(2).put(style, words);
        }
        page.end();
    }
    if gains.len() > MAX_GAINS {
        page.paragraph(2, DIM, &format!("and {} more gains, which --format json lists", gains.len() - MAX_GAINS));
    }
}
