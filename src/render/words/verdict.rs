//! What a report comes to, in a line.

use rustc_hash::FxHashSet;

use crate::report::{Action, Checked, Effect, Finding, PlanReport, Report, Severity, counted};

/// What stands in place of, or before, Terraform's `Plan:` line when that cannot be taken at its word.
pub fn caveat(plan: &PlanReport) -> Option<&'static str> {
    match (plan.failed, plan.complete) {
        (true, _) if plan.changes.is_empty() => Some("The plan failed, so what would change is not known."),
        (true, _) => Some("The plan failed. There may be more changes than those shown."),
        (false, false) => Some("This is not a whole plan. There may be more changes than those shown."),
        (false, true) => None,
    }
}

/// Terraform's own last line, except where "No changes." would mislead.
pub fn summary(plan: &PlanReport) -> Option<&str> {
    plan.summary.as_deref().filter(|summary| caveat(plan).is_none() || summary.starts_with("Plan:"))
}

/// Such as "1 error and 2 warnings".
pub fn tally<'a>(findings: impl Iterator<Item = &'a Finding> + Clone) -> Option<String> {
    let count = |severity: Severity| {
        let count = findings.clone().filter(|finding| finding.severity == severity).count();
        (count > 0).then(|| counted(count, &severity.to_string()))
    };
    let mut counts: Vec<_> =
        [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(count).collect();
    let last = counts.pop()?;
    Some(if counts.is_empty() { last } else { format!("{} and {last}", counts.join(", ")) })
}

/// The last word of `check`.
pub fn verdict(checked: &Checked, findings: &[Finding], min_severity: Severity) -> String {
    let found = tally(findings.iter().filter(|finding| finding.severity >= min_severity));
    let roots =
        if checked.root_modules > 1 { format!(", {} root modules", checked.root_modules) } else { String::new() };
    format!("{} in {}{roots}.", found.as_deref().unwrap_or("Nothing to report"), counted(checked.files, "file"))
}

/// The report in one line: what is alarming, or else what happens. It holds none of the user's text.
pub fn headline(report: &Report, min_severity: Severity) -> String {
    let Some(plan) = &report.plan else {
        let checked = report.checked.as_ref().map(|checked| verdict(checked, &report.findings, min_severity));
        return checked.unwrap_or_default().trim_end_matches('.').into();
    };
    let changes = |action: Action, word: &str| {
        let count = plan.changes.iter().filter(|change| change.action == action).count();
        (count > 0).then(|| format!("{count} {word}"))
    };
    let alarming = [
        if plan.failed { Some("The plan failed".into()) } else { (!plan.complete).then(|| "Not a whole plan".into()) },
        losers(plan),
        (!plan.not_analysed.is_empty()).then(|| "Some access not analysed".into()),
        tally(report.findings.iter().filter(|finding| finding.severity >= min_severity)),
        changes(Action::Delete, "destroyed"),
        changes(Action::Replace, "replaced"),
        changes(Action::Unknown, "of an unknown kind"),
    ];
    let ordinary = [
        changes(Action::Update, "updated"),
        changes(Action::Create, "created"),
        changes(Action::Move, "moved"),
        changes(Action::Import, "imported"),
        changes(Action::Forget, "forgotten"),
        changes(Action::Read, "read during apply"),
        (!plan.drift.is_empty()).then(|| format!("{} changed outside Terraform", plan.drift.len())),
    ];
    let mut lines =
        [alarming, ordinary].into_iter().map(|parts| parts.into_iter().flatten().collect::<Vec<_>>().join(" · "));
    let nothing = if plan.outputs.is_empty() { "No changes" } else { "Only outputs change" };
    lines.find(|line| !line.is_empty()).unwrap_or_else(|| nothing.into())
}

fn losers(plan: &PlanReport) -> Option<String> {
    let [sure, unsure] = [Effect::Loses, Effect::MayLose].map(|effect| {
        plan.access.iter().filter(|row| row.effect == effect).map(|row| &row.principal).collect::<FxHashSet<_>>()
    });
    let lose = if sure.len() == 1 { "loses" } else { "lose" };
    match (sure.len(), unsure.difference(&sure).count()) {
        (0, 0) => None,
        (0, unsure) => Some(format!("{} may lose access", counted(unsure, "principal"))),
        (sure, 0) => Some(format!("{} {lose} access", counted(sure, "principal"))),
        (sure, unsure) => Some(format!("{} {lose} access, {unsure} more may", counted(sure, "principal"))),
    }
}
