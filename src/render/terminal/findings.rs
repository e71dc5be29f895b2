//! A finding: what will happen, the lines that take part, and what to write instead.

use anstyle::Style;

use super::changes::tag;
use super::page::{BOLD, CYAN, DIM, PLAIN, Page, RED, YELLOW, width_of};
use crate::render::words;
use crate::report::{Finding, FixLevel, Location, PlanReport, Severity};

const MAX_LOCATIONS: usize = 8;
const MAX_SOURCE_WIDTH: usize = 110;

pub fn color(severity: Severity) -> Style {
    match severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Note => CYAN,
    }
}

/// `advises` is off where the finding before it gave the same advice.
pub fn finding(page: &mut Page, finding: &Finding, plan: Option<&PlanReport>, advises: bool) {
    page.put(color(finding.severity).bold(), &format!("{}:", finding.severity)).space(1);
    page.put(BOLD, words::subject(finding));
    tag(page, &finding.rule.to_string());
    page.paragraph(2, PLAIN, &finding.message);
    let is_told = |location: &&Location| location.file.is_none() && finding.locations.len() == 1;
    locations(page, 4, &words::distinct(finding.locations.iter().filter(|location| !is_told(location))));
    if advises {
        advice(page, 2, &finding.help);
        remedy(page, 2, finding, plan, true);
    }
}

pub fn advice(page: &mut Page, indent: usize, sentence: &str) {
    if !sentence.is_empty() {
        page.space(indent).put(CYAN.bold(), "Next:").space(1).flow(PLAIN, sentence).end();
    }
}

/// The rewrite, and the command that makes it.
pub fn remedy(page: &mut Page, indent: usize, finding: &Finding, plan: Option<&PlanReport>, shows_example: bool) {
    for line in finding.example.iter().filter(|_| shows_example).flat_map(|example| example.lines()) {
        page.space(indent + 6).put(CYAN, &line.replace('\t', "  ")).end();
    }
    if let Some(command) = words::fix_command(finding, plan) {
        let risk = if finding.fix == FixLevel::Safe { "(safe)" } else { "(preview with --diff)" };
        page.space(indent).put(CYAN.bold(), "Fix:").space(2).put(PLAIN, &command).space(3).put(DIM, risk).end();
    }
}

/// A table of place, source and part. Labels go under the source where they do not fit beside it.
pub fn locations(page: &mut Page, indent: usize, locations: &[&Location]) {
    let shown = if locations.len() > MAX_LOCATIONS + 1 { MAX_LOCATIONS } else { locations.len() };
    let row = |location: &&Location| (words::place(location).unwrap_or_default(), clipped(words::excerpt(location)));
    let rows: Vec<_> = locations.iter().take(shown).map(row).collect();
    let place_width = rows.iter().map(|(place, _)| width_of(place)).max().unwrap_or(0);
    let source_width = rows.iter().map(|(_, source)| width_of(source)).max().unwrap_or(0);
    let label_width = locations.iter().take(shown).map(|location| width_of(&location.label)).max().unwrap_or(0);
    let source_column = indent + place_width + if place_width > 0 { 2 } else { 0 };
    let is_aligned = source_column + source_width + 3 + label_width <= page.width;
    let is_stacked = place_width > 30 && source_column + source_width > page.width;

    for ((place, source), location) in rows.iter().zip(locations) {
        let label = &location.label;
        page.space(indent).put(CYAN, place);
        if is_stacked {
            page.space(2).flow_from(indent + 2, DIM, label).end();
            page.space(indent + 2).put(PLAIN, source).end();
            continue;
        }
        page.tab(source_column).put(PLAIN, source);
        if is_aligned {
            page.tab(source_column + source_width + 3).put(DIM, label);
        } else {
            page.aside(source_column + 2, DIM, label);
        }
        page.end();
    }
    if shown < locations.len() {
        page.paragraph(indent, DIM, &format!("and {} more", locations.len() - shown));
    }
}

/// A line of source without the spaces that align it with its neighbours.
fn clipped(source: &str) -> String {
    let mut line = match source.split_once('=') {
        Some((name, value)) if name.ends_with("  ") && !name.contains('"') => format!("{} ={value}", name.trim_end()),
        _ => source.replace('\t', " "),
    };
    if line.len() > MAX_SOURCE_WIDTH {
        line.truncate(line.floor_char_boundary(MAX_SOURCE_WIDTH));
        line.push_str("...");
    }
    line
}
