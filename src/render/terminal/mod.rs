//! The view for a terminal. A terminal shows the end of long output, so access and the verdict come last.

mod access;
mod changes;
mod diff;
pub(super) mod findings;
pub mod fixes;
pub mod manual;
pub(super) mod page;

use std::io::{self, Write};

use super::outline::Outline;
use super::{Options, words};
use crate::diff::counted;
use crate::report::{Checked, Diagnostic, FixLevel, PlanReport, Report, Severity};
use page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};

const MAX_GAPS: usize = 5;

pub fn write(out: &mut dyn Write, reports: &[Report], options: &Options) -> io::Result<()> {
    let mut page = Page::new(out, options.width, options.color);
    for report in reports {
        let outline = Outline::of(report, options.min_severity);
        let plan = report.plan.as_ref();
        if let Some(plan) = plan {
            plan_body(&mut page, plan, &outline)?;
        }
        let mut advised = None;
        for finding in &outline.findings {
            let advice = Some((&finding.help, &finding.example, finding.fix));
            findings::finding(page.gap(), finding, plan, advised != advice);
            advised = advice;
            page.flush(false)?;
        }
        if let Some(plan) = plan {
            access::section(&mut page, plan);
        }
        gaps(&mut page, &report.gaps);
        if let Some(plan) = plan {
            plan_verdict(page.gap(), plan);
        }
        if let Some(checked) = &report.checked {
            check_verdict(page.gap(), checked, report, options.min_severity);
        }
    }
    page.flush(true)
}

fn plan_body(page: &mut Page, plan: &PlanReport, outline: &Outline) -> io::Result<()> {
    if let Some(unit) = &plan.unit {
        page.gap().put(DIM, "──").space(1).put(BOLD, unit).space(1);
        let rule = "─".repeat(page.prose_width().saturating_sub(page.column()));
        page.put(DIM, &rule).end();
    }
    if !plan.drift.is_empty() {
        page.gap().put(BOLD, "Changed outside Terraform").end();
        plan.drift.iter().for_each(|change| changes::drift(page.gap(), change));
        if !plan.changes.is_empty() {
            page.gap().put(BOLD, "Planned").end();
        }
    }
    for block in &outline.blocks {
        changes::block(page.gap(), block, plan);
        page.flush(false)?;
    }
    outline.shared_tags.iter().for_each(|tags| changes::shared_tags(page.gap(), tags));
    if !plan.outputs.is_empty() {
        page.gap().put(BOLD, "Outputs").end();
        diff::attributes(page, &plan.outputs, diff::Layout { indent: 4, is_whole: false });
    }
    if !plan.unread.is_empty() {
        page.gap().put(BOLD, "Other lines in the input").end();
        plan.unread.iter().for_each(|line| verbatim(page, line));
    }
    plan.diagnostics.iter().for_each(|diagnostic| terraform_says(page.gap(), diagnostic));
    Ok(())
}

fn verbatim(page: &mut Page, line: &str) {
    page.space(2).put(PLAIN, &line.trim_end().replace('\t', "    ")).end();
}

fn terraform_says(page: &mut Page, diagnostic: &Diagnostic) {
    let word = if diagnostic.severity == Severity::Error { "Error:" } else { "Warning:" };
    page.put(findings::color(diagnostic.severity).bold(), word).space(1).put(BOLD, &diagnostic.summary).end();
    let is_blank = |line: &&String| line.trim().is_empty();
    for line in diagnostic.body.iter().skip_while(is_blank) {
        if is_blank(&line) {
            page.gap();
        } else {
            verbatim(page, line);
        }
    }
}

pub(super) fn gaps(page: &mut Page, gaps: &[String]) {
    let shown = if gaps.len() > MAX_GAPS + 1 { MAX_GAPS } else { gaps.len() };
    page.gap();
    for gap in gaps.iter().take(shown) {
        page.put(DIM, "Note:").space(1).flow(DIM, gap).end();
    }
    if shown < gaps.len() {
        page.paragraph(6, DIM, &format!("and {} more, which --format json lists under \"gaps\"", gaps.len() - shown));
    }
}

fn plan_verdict(page: &mut Page, plan: &PlanReport) {
    match plan.config.as_deref() {
        Some("" | ".") => page.paragraph(0, DIM, "Read with the config in the current folder."),
        Some(folder) => page.paragraph(0, DIM, &format!("Read with the config in {folder}.")),
        None if plan.changes.iter().all(|change| change.obvious) && !plan.failed => {}
        None => page.paragraph(0, DIM, "Read without the config. With --config DIR, causes are traced to their lines."),
    }
    // Other tools parse this line, so it is neither wrapped nor reworded.
    if let Some(summary) = words::summary(plan) {
        page.put(if summary.starts_with("No changes") { GREEN.bold() } else { BOLD }, summary).end();
    }
    if let Some(caveat) = words::caveat(plan) {
        page.paragraph(0, if plan.failed { RED.bold() } else { YELLOW.bold() }, caveat);
    }
}

fn check_verdict(page: &mut Page, checked: &Checked, report: &Report, min_severity: Severity) {
    let shown = report.findings.iter().filter(|finding| finding.severity >= min_severity);
    let style = shown.clone().map(|finding| finding.severity).max().map_or(GREEN, findings::color);
    page.paragraph(0, style.bold(), &words::verdict(checked, &report.findings, min_severity));

    let fixable = |level: FixLevel| shown.clone().filter(|finding| finding.fix == level).count();
    let hidden = words::tally(report.findings.iter().filter(|finding| finding.severity < min_severity));
    let remarks = [
        match (fixable(FixLevel::Safe), fixable(FixLevel::Unsafe)) {
            (0, 0) => None,
            (safe, 0) => Some(format!("`whyplan fix` mends {safe}.")),
            (0, risky) => Some(format!("`whyplan fix --unsafe` mends {risky}.")),
            (safe, risky) => Some(format!("`whyplan fix` mends {safe}, and {risky} more with --unsafe.")),
        },
        hidden.map(|hidden| format!("--min-severity note shows {hidden}.")),
        (checked.silenced > 0).then(|| format!("{} silenced.", counted(checked.silenced, "finding"))),
    ];
    let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join(" ");
    if !remarks.is_empty() {
        page.paragraph(0, DIM, &remarks);
    }
}
