//! A change: its heading, its diff, why it happens and what to do.

use anstyle::Style;

use super::diff::{self, Layout};
use super::findings;
use super::page::{BOLD, CYAN, DIM, GREEN, MAGENTA, PLAIN, Page, RED, YELLOW, width_of};
use crate::render::outline::{Block, SharedTags, own_attributes};
use crate::render::words;
use crate::report::{Action, Cause, Change, PlanReport};

/// Up to this many changes that look the same get a heading each.
const MAX_STACKED: usize = 2;
/// More addresses than this are counted, not listed, unless they are destroyed.
const MAX_LISTED: usize = 12;

pub fn block(page: &mut Page, block: &Block, plan: &PlanReport) {
    let change = block.change;
    let indent = if block.follows { 4 } else { 0 };
    let is_quiet = change.obvious && change.cause == Cause::Edited;
    let cause = if is_quiet { String::new() } else { change.cause.to_string() };
    let mut fate = words::fate(change);
    if let Some(first) = block.like {
        fate =
            format!("{fate}{}like {}, but", if fate.is_empty() { "" } else { ", " }, abridged(first, &change.address));
    }
    heading(page, change, &change.address, block.follows, &fate, &cause);
    if block.alike.len() <= MAX_STACKED {
        block.alike.iter().for_each(|address| heading(page, change, address, block.follows, &fate, ""));
    } else {
        let most = if is_destructive(change) { block.alike.len() } else { MAX_LISTED };
        let others: Vec<_> = block.alike.iter().map(|address| abridged(address, &change.address)).collect();
        page.space(indent + 2).put(BOLD, &format!("and {} more alike:", others.len())).space(1);
        page.flow_from(indent + 2, PLAIN, &words::some_of(&others, most)).end();
    }

    diff::attributes(page, block.attributes.iter().copied(), layout(change, indent));
    if let Some(noise) = words::noise(change) {
        page.paragraph(indent + 4, DIM, &noise);
    }
    for line in &change.unread {
        page.space(indent + 4).put(PLAIN, line.trim()).end();
    }
    explanation(page, block, indent + 2, plan);
}

fn layout(change: &Change, indent: usize) -> Layout {
    let is_predicted = change.attributes.iter().any(|attribute| attribute.predicted.is_some());
    let is_whole = match change.action {
        Action::Create | Action::Delete | Action::Forget => true,
        Action::Read => !is_predicted || change.attributes.iter().all(|attribute| attribute.before.is_null()),
        _ => false,
    };
    Layout { indent: indent + 4, is_whole }
}

fn explanation(page: &mut Page, block: &Block, indent: usize, plan: &PlanReport) {
    let change = block.change;
    if block.because.is_some() && !block.attributes.is_empty() && !block.follows {
        page.gap();
    }
    if let Some(because) = block.because {
        page.paragraph(indent, PLAIN, because);
    }
    findings::locations(page, indent + 2, &block.locations);
    for (path, because) in block.asides() {
        page.space(indent).put(DIM, &format!("{path}:")).space(1).flow_from(indent, PLAIN, because).end();
    }
    if let Some(history) = &change.history_note {
        page.paragraph(indent, YELLOW, history);
    }
    for doubt in change.prediction.iter().flat_map(|prediction| &prediction.doubts) {
        page.space(indent).put(YELLOW, "Not certain:").space(1).flow_from(indent, PLAIN, doubt).end();
    }
    if let Some(warning) = &change.warning {
        page.paragraph(indent, RED.bold(), warning);
    }
    if let Some(step) = block.next_step {
        findings::advice(page, indent, step);
    }
    if let Some(finding) = block.finding {
        findings::remedy(page, indent, finding, Some(plan), block.next_step.is_some());
    }
}

fn is_destructive(change: &Change) -> bool {
    matches!(change.action, Action::Delete | Action::Replace)
}

fn color(action: Action) -> Style {
    match action {
        Action::Create => GREEN,
        Action::Update | Action::Unknown => YELLOW,
        Action::Delete | Action::Replace => RED,
        Action::Read | Action::Forget | Action::Move | Action::Import => CYAN,
    }
}

fn heading(page: &mut Page, change: &Change, address: &str, follows: bool, fate: &str, cause: &str) {
    if follows {
        page.space(2).put(DIM, "└").space(1);
    }
    page.put(color(change.action).bold(), words::symbol(change)).space(1).put(BOLD, address);
    page.space(2).put(if is_destructive(change) { RED } else { DIM }, fate);
    tag(page, cause);
}

/// Ends a heading with a cause or a rule at the right margin.
pub fn tag(page: &mut Page, id: &str) {
    let column = page.prose_width().saturating_sub(width_of(id));
    page.space(2).tab(column).put(MAGENTA, id).end();
}

/// Only the key, for another instance of the same resource.
fn abridged<'a>(address: &'a str, beside: &str) -> &'a str {
    let stem = beside.ends_with(']').then(|| beside.rsplit_once('[')).flatten().map(|(stem, _)| stem);
    stem.and_then(|stem| address.strip_prefix(stem)).filter(|key| key.starts_with('[')).unwrap_or(address)
}

pub fn shared_tags(page: &mut Page, tags: &SharedTags) {
    let title = format!("{} resources get the same tag change", tags.addresses.len());
    page.put(YELLOW.bold(), "~").space(1).put(BOLD, &title).end();
    diff::attributes(page, [tags.attribute], Layout { indent: 4, is_whole: false });
    page.paragraph(4, DIM, &format!("on {}", words::some_of(&tags.addresses, MAX_LISTED)));
}

/// What was changed outside Terraform.
pub fn drift(page: &mut Page, change: &Change) {
    heading(page, change, &change.address, false, if change.action == Action::Delete { "deleted" } else { "" }, "");
    diff::attributes(page, own_attributes(change), layout(change, 0));
}
