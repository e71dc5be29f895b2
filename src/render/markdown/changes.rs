//! Each change as a folded entry with its diff.

use super::budget::{Part, Rank};
use super::escape::{code, fenced, tagged_code, text};
use super::{details, locations, paragraph, remedy};
use crate::render::outline::{Block, Outline, own_attributes};
use crate::render::words;
use crate::report::{Action, Attribute, DiffLine, Mark, PlanReport, Report};

const MAX_LISTED: usize = 50;

pub fn parts(report: &Report, plan: &PlanReport, outline: &Outline) -> Vec<Part> {
    let mut parts: Vec<Part> = outline.blocks.iter().map(|block| change(block, report)).collect();
    for tags in &outline.shared_tags {
        let summary = format!("<code>~</code> {} resources get the same tag change", tags.addresses.len());
        parts.push(details(
            Rank::Change,
            false,
            &summary,
            &(diff([tags.attribute].into_iter()) + &listed("On", &tags.addresses)),
        ));
    }
    for drift in &plan.drift {
        let summary = format!("{} changed outside Terraform", tagged_code(&drift.address));
        parts.push(details(
            Rank::Change,
            false,
            &summary,
            &(diff(own_attributes(drift)) + &paragraph("", &drift.because)),
        ));
    }
    if !plan.outputs.is_empty() {
        parts.push(details(Rank::Extra, false, "Outputs", &diff(plan.outputs.iter())));
    }
    parts
}

fn change(block: &Block, report: &Report) -> Part {
    let change = block.change;
    let mut summary = format!(
        "{}{}",
        "&#8627; ".repeat(block.depth.min(3)),
        tagged_code(&format!("{} {}", words::symbol(change), change.address))
    );
    if !block.alike.is_empty() {
        summary += &format!(" and {} more alike", block.alike.len());
    }
    let is_destructive = matches!(change.action, Action::Delete | Action::Replace);
    match text(&words::fate(change)) {
        fate if fate.is_empty() => {}
        fate if is_destructive => summary += &format!(" <b>{fate}</b>"),
        fate => summary += &format!(" {fate}"),
    }
    summary += &format!(" &middot; {}", change.cause);

    // Entries are opened one at a time, so each tells its whole story.
    let mut body = diff(own_attributes(change)) + &fenced("text", &change.unread);
    if !change.obvious {
        body += &paragraph("", &change.because);
    }
    body += &locations(&block.locations);
    for (path, because) in block.asides() {
        body += &paragraph(&path.map(|path| format!("{}: ", code(path))).unwrap_or_default(), because);
    }
    body.extend(change.history_note.iter().map(|history| paragraph("", history)));
    let doubts = change.prediction.iter().flat_map(|prediction| &prediction.doubts);
    body.extend(doubts.map(|doubt| paragraph("**Not certain:** ", doubt)));
    body.extend(change.warning.iter().map(|warning| paragraph("> ", warning)));
    body.extend(block.next_step.map(|step| paragraph("**Next:** ", step)));
    body.extend(block.finding.map(|finding| remedy(finding, report)));
    body += &listed("The same for", &block.alike);

    let is_urgent = change.warning.is_some() || block.finding.is_some_and(words::is_loud);
    details(if is_destructive || is_urgent { Rank::Destruction } else { Rank::Change }, is_urgent, &summary, &body)
}

fn listed(lead: &str, addresses: &[&str]) -> String {
    let names: Vec<_> = addresses.iter().map(|address| code(address)).collect();
    if names.is_empty() { String::new() } else { format!("{lead} {}.\n\n", words::some_of(&names, MAX_LISTED)) }
}

fn diff<'a>(attributes: impl Iterator<Item = &'a Attribute>) -> String {
    let lines = attributes.flat_map(words::remarked).flat_map(|(line, remarks)| rows(line, &remarks));
    fenced("diff", lines)
}

/// Hosts colour a line by its first character.
fn rows(line: &DiffLine, remarks: &[&str]) -> Vec<String> {
    let indent = "  ".repeat(line.depth.into());
    let remarks = if remarks.is_empty() { String::new() } else { format!("  # {}", remarks.join("; ")) };
    let row = |sign: char, value: Option<&String>, remarks: &str| {
        let equals = if line.label.is_empty() || value.is_none() { "" } else { " = " };
        format!("{sign} {indent}{}{equals}{}{remarks}", line.label, value.map_or("", String::as_str))
    };
    match (line.mark, line.before.as_ref(), line.after.as_ref()) {
        (_, before @ Some(_), after @ Some(_)) => vec![row('-', before, ""), row('+', after, &remarks)],
        (Mark::Added, _, after) => vec![row('+', after, &remarks)],
        (Mark::Removed, before, _) => vec![row('-', before, &remarks)],
        (Mark::Note, ..) => vec![row('#', None, "")],
        (Mark::Changed | Mark::Context, _, after) => vec![row(' ', after, &remarks)],
    }
}
