//! The numbered reasons at the top of the report, such as `1  terraform.tfvars:3  env = "stage" -> "staging"`.

use super::page::{BOLD, CYAN, DIM, GREEN, PLAIN, Page, RED, YELLOW, width_of};
use crate::render::outline::{ListedReason, MAX_EDITS_OF_REASON, ReasonList};
use crate::render::words::{self, Authorship};
use crate::report::{Detail, PlanReport, Reason, ReasonLocation};

pub fn section(page: &mut Page, plan: &PlanReport) {
    let Some(list) = ReasonList::of(plan, plan.detail) else { return };
    page.gap().put(BOLD, &format!("{}.", list.title)).space(1).flow_from(0, DIM, &list.comparison).end();

    let number_width = plan.reasons.len().to_string().len();
    page.gap();
    for listed in &list.edits {
        entry(page, listed, number_width, plan.detail);
    }
    if let Some(note) = list.folded_note() {
        page.paragraph(number_width + 4, DIM, &note);
    }
    if !list.unedited.is_empty() {
        page.gap().paragraph(2, YELLOW, &list.unedited_title);
    }
    for listed in &list.unedited {
        entry(page, listed, number_width, plan.detail);
    }
}

fn entry(page: &mut Page, listed: &ListedReason, number_width: usize, detail: Detail) {
    let number = listed.number.to_string();
    page.space(2 + number_width.saturating_sub(number.len())).put(BOLD, &number).space(2);
    let indent = page.column();
    if listed.reason.locations.is_empty() {
        page.flow(PLAIN, &listed.reason.summary).end();
    } else {
        edits(page, indent, listed.reason, detail);
    }
    page.paragraph(indent + 2, PLAIN, &listed.effects);
    for loss in &listed.losses {
        page.paragraph(indent + 2, RED, loss);
    }
    doubt(page, indent + 2, listed.reason);
}

/// The edits of one reason, a line each, and their commit.
pub fn edits(page: &mut Page, indent: usize, reason: &Reason, detail: Detail) {
    let (shown, more) = words::first_few(&reason.locations, words::limit(MAX_EDITS_OF_REASON, detail));
    for (index, location) in shown.iter().enumerate() {
        if index > 0 {
            page.end();
        }
        page.tab(indent).put(CYAN, &words::edit_place(location));
        edit(page, indent + 2, location);
    }
    if more > 0 {
        page.end();
        page.space(indent).put(DIM, &format!("and {more} more, which --full lists"));
    }
    match words::authorship(reason) {
        Authorship::Commit { short_hash, subject } => {
            make_room(page, indent + 2, short_hash.len() + 1 + width_of(subject));
            page.put(YELLOW, short_hash).space(1).flow(DIM, subject);
        }
        Authorship::NotCommitted => {
            make_room(page, indent + 2, words::NOT_COMMITTED.len());
            page.put(YELLOW, words::NOT_COMMITTED);
        }
        Authorship::Unknown => {}
    }
    page.end();
}

pub fn doubt(page: &mut Page, indent: usize, reason: &Reason) {
    if !reason.certain {
        page.space(indent).put(YELLOW, "Not certain:").space(1).flow_from(indent, PLAIN, words::UNCERTAIN_REASON).end();
    }
}

/// An argument with another value looks like a line of a diff. Any other edit, or one too long for that, is a clause.
fn edit(page: &mut Page, indent: usize, location: &ReasonLocation) {
    if let Some(edit) = &location.edit
        && let Some((old, new)) = edit.old_and_new_value()
    {
        let width = width_of(&edit.subject) + " = ".len() + width_of(old) + " -> ".len() + width_of(new);
        if indent + width <= page.prose_width() {
            make_room(page, indent, width);
            page.put(PLAIN, &edit.subject).put(DIM, " = ").put(RED, old).put(DIM, " -> ").put(GREEN, new);
            return;
        }
    }
    let clause = words::edit_clause(location);
    make_room(page, indent, width_of(clause));
    page.flow(PLAIN, clause);
}

/// Moves a little to the right, or to the next line if so many columns do not fit on this one.
fn make_room(page: &mut Page, indent: usize, width: usize) {
    if page.column() + 3 + width <= page.prose_width() {
        page.space(3);
    } else {
        page.end();
        page.space(indent);
    }
}
