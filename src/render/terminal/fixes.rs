//! What `whyplan fix` did, what it left, and what the next plan should show.

use std::io::{self, Write};

use super::page::{BOLD, CYAN, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use crate::render::words;
use crate::report::{FileDiff, FixEntry, FixLevel, FixReport, counted};

pub fn write(out: &mut dyn Write, report: &FixReport, width: usize, color: bool) -> io::Result<()> {
    let mut page = Page::new(out, width, color);
    // A terminal shows the end of long output, so what was changed comes last.
    let (applied, left): (Vec<_>, Vec<_>) = report.fixes.iter().partition(|fix| fix.applied);
    for fix in left.iter().chain(&applied) {
        entry(page.gap(), fix, report.written);
        page.flush(false)?;
    }
    if !report.written {
        for file in &report.files {
            diff(page.gap(), 0, file);
        }
    }

    let (findings, files) = (counted(applied.len(), "finding"), counted(report.files.len(), "file"));
    let held = left.iter().filter(|fix| fix.fix == FixLevel::Unsafe).count();
    let mut verdict = match (applied.is_empty(), report.written) {
        (true, _) if left.is_empty() => "Nothing to fix.".to_owned(),
        (true, _) => "No file was changed.".to_owned(),
        (false, true) => format!("Fixed {findings} in {files}."),
        (false, false) => format!("Would fix {findings} in {files}. Nothing was written."),
    };
    if held > 0 {
        verdict +=
            &format!(" Held back {held} unsafe {}; add `--unsafe` to apply.", if held == 1 { "fix" } else { "fixes" });
    }
    if left.len() > held {
        verdict += &format!(" Left {} to fix by hand.", counted(left.len() - held, "finding"));
    }
    page.gap().paragraph(0, BOLD, &verdict);

    let mut seen = rustc_hash::FxHashSet::default();
    let expected: Vec<_> =
        applied.iter().filter_map(|fix| fix.next_plan.as_deref()).filter(|it| seen.insert(*it)).collect();
    match expected.as_slice() {
        [] => {}
        [only] => page.paragraph(0, PLAIN, &format!("The next plan should show {only}.")),
        _ => {
            page.paragraph(0, PLAIN, "The next plan should show:");
            expected.iter().for_each(|line| page.space(2).put(DIM, "-").space(1).flow(PLAIN, line).end());
        }
    }
    page.flush(true)
}

fn entry(page: &mut Page, fix: &FixEntry, written: bool) {
    let (style, status) = match fix.fix {
        _ if fix.applied => (GREEN, if written { "fixed:" } else { "would fix:" }),
        FixLevel::Manual => (CYAN, "by hand:"),
        _ => (YELLOW, "held back:"),
    };
    page.put(style.bold(), status).space(1);
    if let Some(location) = &fix.location {
        page.put(BOLD, &location.address).space(2).put(DIM, &words::place(location).unwrap_or_default());
    }
    page.tag("", &fix.rule.to_string());
    page.paragraph(2, PLAIN, &fix.summary);
    if let Some(caveat) = &fix.caveat {
        let label = if fix.fix == FixLevel::Manual { "Why:" } else { "Risk:" };
        page.space(2).put(YELLOW.bold(), label).space(1).flow(PLAIN, caveat).end();
    }
    let notes: &[String] = if fix.applied || fix.fix == FixLevel::Manual { &fix.notes } else { &[] };
    for note in notes {
        let (sentence, hcl) = note.split_once('\n').unwrap_or((note, ""));
        page.space(2).put(CYAN.bold(), "Note:").space(1).flow(PLAIN, sentence).end();
        code(page, hcl);
    }
    fix.edits.iter().for_each(|file| diff(page, 4, file));
    if !fix.edits.is_empty() && !fix.steps.is_empty() {
        page.paragraph(2, PLAIN, "Make these edits, and before the next apply run:");
    }
    fix.steps.iter().for_each(|step| code(page, step));
}

fn code(page: &mut Page, text: &str) {
    text.lines().for_each(|line| page.space(4).put(CYAN, line).end());
}

fn diff(page: &mut Page, indent: usize, file: &FileDiff) {
    page.space(indent).put(BOLD, &format!("--- {}", file.file)).end();
    page.space(indent).put(BOLD, &format!("+++ {}", file.file)).end();
    for line in file.diff.lines() {
        let style = match line.as_bytes().first() {
            Some(b'+') => GREEN,
            Some(b'-') => RED,
            Some(b'@') => DIM,
            _ => PLAIN,
        };
        page.space(indent).put(style, &line.replace('\t', "    ")).end();
    }
}
