//! The numbered reasons, as a table. A Markdown list would number them anew when the size limit drops one.

use super::budget::{Part, Rank, Section};
use super::escape::{code, leading, sentence, text};
use super::{item, plain, titled};
use crate::render::outline::{ListedReason, MAX_EDITS_OF_REASON, ReasonList};
use crate::render::words::{self, Authorship};
use crate::report::{Detail, PlanReport, Reason};

const TABLE_HEADER: &str = "| | Edit | Effect |\n|--:|---|---|\n";

pub fn sections(plan: &PlanReport) -> Vec<Section> {
    let Some(list) = ReasonList::of(plan, plan.detail) else { return Vec::new() };
    let heading = format!("#### {}\n\n{}\n\n", list.title, sentence(&list.comparison));
    let mut unedited_opening = format!("**{}**\n\n", sentence(&list.unedited_title));
    if list.edits.is_empty() {
        unedited_opening.insert_str(0, &heading);
    }

    let rows = list.edits.iter().map(|listed| row(listed, plan.detail));
    let mut sections = vec![Section { closing: "\n", ..titled(&(heading + TABLE_HEADER), rows.collect()) }];
    if let Some(note) = list.folded_note() {
        let note = Part::new(Rank::Reason, format!("{}\n\n", words::as_sentence(&note)));
        sections.push(plain(vec![Part { count: list.folded, ..note }]));
    }
    let items = list.unedited.iter().map(unedited_item);
    sections.push(Section { closing: "\n", ..titled(&unedited_opening, items.collect()) });
    sections
}

fn row(listed: &ListedReason, detail: Detail) -> Part {
    let edits = edit_lines(listed.reason, detail).join("<br>");
    let mut effects = sentence(&listed.effects);
    for loss in &listed.losses {
        effects += &format!("<br>**{}**", sentence(loss));
    }
    Part::new(Rank::Reason, format!("| {} | {edits} | {effects} |\n", listed.number))
}

fn unedited_item(listed: &ListedReason) -> Part {
    let summary = sentence(&listed.reason.summary);
    let mut line = format!("Reason {}: {summary}. That {}.", listed.number, sentence(&listed.effects));
    for loss in &listed.losses {
        line += &format!(" **{}**", sentence(loss));
    }
    Part::new(Rank::Reason, item(line))
}

/// The edits of one reason with their commit, for a change of a short plan.
pub fn edits_paragraph(reason: &Reason, detail: Detail) -> String {
    format!("{}\n\n", leading(edit_lines(reason, detail).join("<br>")))
}

fn edit_lines(reason: &Reason, detail: Detail) -> Vec<String> {
    let mut lines = Vec::new();
    if reason.locations.is_empty() {
        lines.push(sentence(&reason.summary));
    }
    let (shown, more) = words::first_few(&reason.locations, words::limit(MAX_EDITS_OF_REASON, detail));
    for location in shown {
        lines.push(format!("{}: {}", text(&words::edit_place(location)), sentence(words::edit_clause(location))));
    }
    if more > 0 {
        lines.push(format!("and {more} more"));
    }
    match words::authorship(reason) {
        Authorship::Commit { short_hash, subject } => lines.push(format!("{} {}", code(short_hash), text(subject))),
        Authorship::NotCommitted => lines.push(words::NOT_COMMITTED.into()),
        Authorship::Unknown => {}
    }
    if !reason.certain {
        lines.push(format!("**Not certain:** {}", words::UNCERTAIN_REASON));
    }
    lines
}
