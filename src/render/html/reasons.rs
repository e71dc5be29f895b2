//! The numbered reasons at the top of the page. The page has room for all of them, so none is folded.

use maud::{Markup, html};

use super::sentence;
use crate::render::outline::{ListedReason, MAX_EDITS_OF_REASON, ReasonList};
use crate::render::words::{self, Authorship, one_line};
use crate::report::{Detail, PlanReport, Reason, ReasonLocation};

pub fn section(plan: &PlanReport) -> Markup {
    let Some(list) = ReasonList::of(plan, Detail::Full) else { return html! {} };
    html! {
        h2 { (list.title) }
        p.muted { (sentence(&list.comparison)) }
        @for listed in &list.edits { (entry(listed)) }
        @if !list.unedited.is_empty() {
            p { b { (sentence(&list.unedited_title)) } }
            @for listed in &list.unedited { (entry(listed)) }
        }
    }
}

fn entry(listed: &ListedReason) -> Markup {
    html! {
        div.reason {
            span.badge.cause { (listed.number) }
            div {
                (edits(listed.reason, usize::MAX))
                p { (sentence(&words::as_sentence(&listed.effects))) }
                @for loss in &listed.losses { p.harm { (sentence(loss)) } }
            }
        }
    }
}

/// For a change. One reason may have thousands of changes, and the page would grow with their product.
pub fn first_edits(reason: &Reason) -> Markup {
    edits(reason, MAX_EDITS_OF_REASON)
}

/// The edits of one reason and their commit, or the summary of a reason that is no edit.
fn edits(reason: &Reason, most: usize) -> Markup {
    let (shown, more) = words::first_few(&reason.locations, most);
    html! {
        @if reason.locations.is_empty() { p { (sentence(&reason.summary)) } }
        @for location in shown {
            p { span.muted { (one_line(&words::edit_place(location))) } " " (edit(location)) }
        }
        @if more > 0 { p.muted { "and " (more) " more" } }
        @match words::authorship(reason) {
            Authorship::Commit { short_hash, subject } => { p.muted { code { (short_hash) } " " (one_line(subject)) } }
            Authorship::NotCommitted => { p.muted { (words::NOT_COMMITTED) } }
            Authorship::Unknown => {}
        }
        @if !reason.certain { p { b { "Not certain: " } (words::UNCERTAIN_REASON) } }
    }
}

fn edit(location: &ReasonLocation) -> Markup {
    if let Some(edit) = &location.edit
        && let Some((old, new)) = edit.old_and_new_value()
    {
        return html! { code { (one_line(&edit.subject)) " = " del { (one_line(old)) } " → " ins { (one_line(new)) } } };
    }
    sentence(words::edit_clause(location))
}
