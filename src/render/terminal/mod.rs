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
use crate::report::{
    Action, Cause, Change, Checked, Diagnostic, FixLevel, PlanReport, Report, SAVED_CONFIG, Severity, counted,
};
use page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};

const MAX_GAPS: usize = 5;

pub fn write(out: &mut dyn Write, reports: &[Report], options: &Options) -> io::Result<()> {
    let mut page = Page::new(out, options.width, options.color);
    for report in reports {
        let outline = Outline::of(report, options.min_severity);
        let plan = report.plan.as_ref();
        if let Some(plan) = plan {
            plan_body(&mut page, report, plan, &outline)?;
        }
        let mut advised = None;
        for finding in &outline.findings {
            let advice = Some((&finding.help, &finding.example, finding.fix));
            findings::finding(page.gap(), finding, report, advised != advice);
            advised = advice;
            page.flush(false)?;
        }
        if let Some(plan) = plan {
            access::section(&mut page, plan);
        }
        if plan.is_some() {
            // A gap in a plan may be a change that is not shown, so none is left out.
            notes(&mut page, &report.gaps);
        } else {
            gaps(&mut page, &report.gaps);
        }
        if let Some(plan) = plan {
            plan_verdict(page.gap(), plan);
        }
        if let Some(checked) = &report.checked {
            check_verdict(page.gap(), checked, report, options.min_severity);
        }
    }
    if reports.iter().any(|report| report.plan.is_some()) {
        headline(&mut page, reports, options.min_severity);
    }
    page.flush(true)
}

/// The last line, which is the first of the Markdown report. It is not wrapped, so that `tail -1` gives all of it.
fn headline(page: &mut Page, reports: &[Report], min_severity: Severity) {
    let headline = words::headline(reports, min_severity);
    if reports.len() > 1 {
        page.gap();
    }
    let style = if headline.is_alarming { RED.bold() } else { BOLD };
    page.put(DIM, "whyplan:").space(1).put(style, &headline.words).end();
}

fn plan_body(page: &mut Page, report: &Report, plan: &PlanReport, outline: &Outline) -> io::Result<()> {
    if let Some(unit) = &plan.unit {
        page.gap().put(DIM, "──").space(1).put(BOLD, unit).space(1);
        let rule = "─".repeat(page.prose_width().saturating_sub(page.column()));
        page.put(DIM, &rule).end();
    }
    if !plan.drift.is_empty() {
        page.gap().put(BOLD, "Changed outside Terraform").end();
        plan.drift.iter().for_each(|change| changes::drift(page.gap(), change, plan.detail));
        if !plan.changes.is_empty() {
            page.gap().put(BOLD, "Planned").end();
        }
    }
    for block in &outline.blocks {
        changes::block(page.gap(), block, report);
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
    let (shown, more) = words::first_few(gaps, MAX_GAPS);
    notes(page, shown);
    if more > 0 {
        page.paragraph(6, DIM, &format!("and {more} more, which --format json lists under \"gaps\""));
    }
}

fn notes(page: &mut Page, notes: &[String]) {
    page.gap();
    for note in notes {
        page.put(DIM, "Note:").space(1).flow(DIM, note).end();
    }
}

fn plan_verdict(page: &mut Page, plan: &PlanReport) {
    let config = match plan.config.as_deref() {
        Some("" | ".") => "Read with the config in the current folder.".into(),
        Some(SAVED_CONFIG) => format!("Read with the config in {SAVED_CONFIG}."),
        Some(folder) => format!("Read with the config in `{folder}`."),
        None if plan.changes.is_empty() && !plan.failed => String::new(),
        None => "Read without the config; --config DIR traces causes to their lines.".into(),
    };
    let may_be_drift =
        |change: &Change| change.cause == Cause::Differs && matches!(change.action, Action::Update | Action::Replace);
    let drift = match !plan.evidence.shows_drift() && plan.changes.iter().any(may_be_drift) {
        true => " Plan text hides drift, so an edit may also be undoing an outside change; `whyplan plan` can tell.",
        false => "",
    };
    if !config.is_empty() {
        page.paragraph(0, DIM, &(config + drift));
    }
    // Other tools parse this line, so it is neither wrapped nor reworded.
    if let Some(summary) = words::summary(plan) {
        page.put(PLAIN, summary).end();
    }
    if let Some(caveat) = words::caveat(plan) {
        page.paragraph(0, if plan.failed { RED.bold() } else { YELLOW.bold() }, caveat);
    }
}

fn check_verdict(page: &mut Page, checked: &Checked, report: &Report, min_severity: Severity) {
    let shown = report.findings.iter().filter(|finding| finding.severity >= min_severity);
    let style = shown.clone().map(|finding| finding.severity).max().map_or(GREEN, findings::color);
    page.paragraph(0, style.bold(), &words::verdict(checked, &report.findings, min_severity));

    // `whyplan fix` leaves notes alone unless it is asked for them.
    let mut fix = words::fix_here(report);
    if shown.clone().any(|finding| finding.severity == Severity::Note && finding.fix != FixLevel::Manual) {
        fix += " --min-severity note";
    }
    let fixable = |level: FixLevel| shown.clone().filter(|finding| finding.fix == level).count();
    let hidden = words::tally(report.findings.iter().filter(|finding| finding.severity < min_severity));
    let remarks = [
        match (fixable(FixLevel::Safe), fixable(FixLevel::Unsafe)) {
            (0, 0) => None,
            (safe, 0) => Some(format!("`{fix}` mends {safe}.")),
            (0, risky) => Some(format!("`{fix} --unsafe` mends {risky}.")),
            (safe, risky) => Some(format!("`{fix}` mends {safe}, and {risky} more with --unsafe.")),
        },
        hidden.map(|hidden| format!("--min-severity note shows {hidden}.")),
        (checked.silenced > 0).then(|| format!("{} silenced.", counted(checked.silenced, "finding"))),
    ];
    let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join(" ");
    if !remarks.is_empty() {
        page.paragraph(0, DIM, &remarks);
    }
}
