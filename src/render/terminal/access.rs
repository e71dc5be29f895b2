//! The table of who loses and gains what.

use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW, width_of};
use crate::render::words;
use crate::report::{Effect, PlanReport};

/// Losses, and gains with something to call out, are always listed in full.
const MAX_GAINS: usize = 20;
const MAX_PRINCIPAL_WIDTH: usize = 32;

pub fn section(page: &mut Page, plan: &PlanReport) {
    if plan.access.is_empty() && plan.not_analysed.is_empty() {
        return;
    }
    page.gap().put(BOLD, "Access").end();
    let (always, gains): (Vec<_>, Vec<_>) =
        plan.access.iter().partition(|row| row.effect != Effect::Gains || words::is_notable(row));
    let shown = || always.iter().chain(gains.iter().take(MAX_GAINS));
    let effect_width = shown().map(|row| words::effect(row.effect).len()).max().unwrap_or(0);
    let principal_widths = shown().map(|row| width_of(&words::principal(row)));
    let principal_width = principal_widths.filter(|width| *width <= MAX_PRINCIPAL_WIDTH).max().unwrap_or(0);
    let principal_column = 2 + effect_width + 2;
    let grant_column = principal_column + principal_width + 2;

    for row in shown() {
        let style = match row.effect {
            Effect::Loses => RED.bold(),
            Effect::MayLose => YELLOW.bold(),
            Effect::Gains => GREEN,
        };
        page.space(2).put(style, words::effect(row.effect)).tab(principal_column).put(BOLD, &words::principal(row));
        page.space(2).tab(grant_column).flow_from(grant_column, PLAIN, &words::grant(row));
        let on = row.on.iter().map(|on| (PLAIN, format!("on {on}")));
        let remarks = words::access_remarks(row).map(|remark| (RED, remark.to_owned()));
        for (style, words) in
            on.chain(remarks).chain(words::access_details(row).map(|detail| (DIM, format!("({detail})"))))
        {
            if page.column() + 2 + width_of(&words) > page.width {
                page.end();
                page.tab(grant_column - 2);
            }
            page.space(2).put(style, &words);
        }
        page.end();
    }
    if gains.len() > MAX_GAINS {
        page.paragraph(2, DIM, &format!("and {} more gains, which --format json lists", gains.len() - MAX_GAINS));
    }
    for gap in words::not_analysed(plan) {
        page.space(2).put(YELLOW.bold(), "not analysed").space(2).flow_from(4, PLAIN, &gap).end();
    }
}
