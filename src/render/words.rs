//! Wording that the formats share.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use crate::diff::counted;
use crate::report::{
    Access, Action, Attribute, Callout, Change, Checked, DiffLine, Effect, Finding, FixLevel, Location, PlanReport,
    Report, RuleId, Severity,
};

/// The text with control characters, but for line feeds, and invisible ones spelled out. It cannot then drive a
/// terminal or reorder what is shown.
pub fn printable(text: &str) -> Cow<'_, str> {
    spelled_out(text, |c| c != '\n' && is_hostile(c))
}

/// Like [`printable`], for text that must stay on its line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    spelled_out(text, is_hostile)
}

pub fn is_hostile(c: char) -> bool {
    let is_invisible = matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    c.is_control() || is_invisible
}

fn spelled_out(text: &str, is_unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if is_plain_ascii(text) || !text.contains(&is_unwanted) {
        return text.into();
    }
    let mut spelled = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unwanted(c) { spelled.extend(c.escape_default()) } else { spelled.push(c) }
    }
    spelled.into()
}

pub fn is_plain_ascii(text: &str) -> bool {
    // Without an early exit, the loop is vectorised.
    text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte))
}

/// The parts of a sentence, each with whether it stands in backticks.
pub fn code_spans(sentence: &str) -> impl Iterator<Item = (bool, &str)> {
    let is_balanced = sentence.matches('`').count().is_multiple_of(2);
    let parts = sentence.splitn(if is_balanced { usize::MAX } else { 1 }, '`');
    parts.enumerate().map(|(index, part)| (index % 2 == 1, part)).filter(|(_, part)| !part.is_empty())
}

/// Terraform's symbol, where it has one.
pub fn symbol(change: &Change) -> &'static str {
    match change.action {
        Action::Create => "+",
        Action::Update => "~",
        Action::Delete => "-",
        Action::Replace if change.create_before_destroy => "+/-",
        Action::Replace => "-/+",
        Action::Read => "<=",
        Action::Forget => ".",
        Action::Move | Action::Import => "=",
        Action::Unknown => "?",
    }
}

pub fn action(action: Action) -> &'static str {
    match action {
        Action::Create => "create",
        Action::Update => "update",
        Action::Delete => "delete",
        Action::Replace => "replace",
        Action::Read => "read",
        Action::Forget => "forget",
        Action::Move => "move",
        Action::Import => "import",
        Action::Unknown => "unknown",
    }
}

/// What happens to the resource, where the symbol alone says too little.
pub fn fate(change: &Change) -> String {
    let word = match change.action {
        Action::Delete => Some("destroyed"),
        Action::Replace if change.create_before_destroy => Some("replaced, new one first"),
        Action::Replace => Some("replaced"),
        Action::Read => Some("read during apply"),
        Action::Forget => Some("forgotten, not destroyed"),
        Action::Unknown => Some("an action that whyplan does not know"),
        Action::Create | Action::Update | Action::Move | Action::Import => None,
    };
    let imported = |id: &String| if id.is_empty() { "imported".into() } else { format!("imported from {id}") };
    let parts = [
        change.deposed.as_ref().map(|key| format!("leftover object {key}")),
        change.moved_from.as_ref().map(|address| format!("moved from {address}")),
        change.imported.as_ref().map(imported),
        word.map(String::from),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// One short line for the attributes that differ without meaning anything.
pub fn noise(change: &Change) -> Option<String> {
    match change.noise.as_slice() {
        _ if !matches!(change.action, Action::Update | Action::Replace) => None,
        [] => None,
        names @ ([_] | [_, _]) => Some(format!("(computed or empty: {})", names.join(", "))),
        names => Some(format!("({} computed or empty attributes)", names.len())),
    }
}

pub fn effect(effect: Effect) -> &'static str {
    match effect {
        Effect::Loses => "loses",
        Effect::MayLose => "may lose",
        Effect::Gains => "gains",
    }
}

/// The names on one line, or the first few of many.
pub fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let shown = if names.len() > most + 1 { most } else { names.len() };
    let listed = names.iter().take(shown).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if shown < names.len() { format!("{listed} and {} more", names.len() - shown) } else { listed }
}

/// Such as `main.tf:19`.
pub fn place(location: &Location) -> Option<String> {
    let file = location.file.as_ref()?;
    Some(location.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
}

/// The line of source, or the address where that says as much in fewer words.
pub fn excerpt(location: &Location) -> &str {
    let opens_block =
        |source: &str| ["resource \"", "data \"", "module \""].iter().any(|start| source.starts_with(start));
    location.source.as_deref().filter(|source| !opens_block(source)).unwrap_or(&location.address)
}

/// The command that applies a finding's fix, if there is one.
pub fn fix_command(finding: &Finding, plan: Option<&PlanReport>) -> Option<String> {
    let risk = match finding.fix {
        FixLevel::Safe => "",
        FixLevel::Unsafe => " --unsafe",
        FixLevel::Manual => return None,
    };
    let folder = match plan.and_then(|plan| plan.config.as_deref()) {
        None | Some("" | ".") => String::new(),
        Some(folder) if folder.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) => format!(" {folder}"),
        Some(folder) => format!(" '{}'", folder.replace('\'', r"'\''")),
    };
    let needs_plan = matches!(
        finding.rule,
        RuleId::MissingMove | RuleId::LostWithParent | RuleId::SelfCancelling | RuleId::FragileIndex
    );
    let plan = if needs_plan && plan.is_some() { " --plan PLAN" } else { "" };
    Some(format!("whyplan fix{folder}{plan} --rule {}{risk}", finding.rule))
}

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

pub const FORCES: &str = "forces replacement";

/// The lines of an attribute's diff, each with what whyplan has to say about it.
pub fn remarked(attribute: &Attribute) -> impl Iterator<Item = (&DiffLine, Vec<&str>)> {
    let forces_as_a_whole = attribute.forces_replacement && !attribute.diff.iter().any(|line| line.forces);
    attribute.diff.iter().enumerate().map(move |(index, line)| {
        let forces = (line.forces || index == 0 && forces_as_a_whole).then_some(FORCES);
        let predicted = attribute.predicted.as_deref().filter(|_| index == 0);
        (line, [forces, line.note, predicted].into_iter().flatten().collect())
    })
}

/// What a finding is about.
pub fn subject(finding: &Finding) -> &str {
    let first = finding.locations.first();
    first
        .map_or("", |first| if first.address.is_empty() { first.file.as_deref().unwrap_or("") } else { &first.address })
}

pub fn is_loud(finding: &Finding) -> bool {
    finding.severity >= Severity::Warning
}

/// Each line once. The instances of one block share theirs.
pub fn distinct<'a>(locations: impl IntoIterator<Item = &'a Location>) -> Vec<&'a Location> {
    let mut seen = FxHashSet::default();
    let key = |at: &'a Location| (at.file.as_ref().unwrap_or(&at.address), at.line);
    locations.into_iter().filter(|location| seen.insert(key(location))).collect()
}

pub fn principal(row: &Access) -> String {
    match row.principal_kind {
        "anyone" if row.principal == "*" => "anyone (*)".into(),
        kind @ ("role" | "user" | "group" | "account") => format!("{kind} {}", row.principal),
        _ => row.principal.clone(),
    }
}

pub fn grant(row: &Access) -> String {
    let kind = if ["action", &row.grant].contains(&row.grant_kind) { "" } else { row.grant_kind };
    let when = row.condition.as_ref().map_or(String::new(), |condition| format!(" when {condition}"));
    format!("{kind} {}{when}", row.grant).trim_start().into()
}

/// What must not be missed about a row.
pub fn access_remarks(row: &Access) -> impl Iterator<Item = &str> {
    let callouts = row.callouts.iter().map(|callout| match callout {
        Callout::Anyone => "open to anyone",
        Callout::OutsideAccount => "another account",
        Callout::ManagesPermissions => "can change permissions",
    });
    (row.outside_state && row.principal_kind != "anyone").then_some("not managed here").into_iter().chain(callouts)
}

/// How the principal has the grant, and how it goes.
pub fn access_details(row: &Access) -> impl Iterator<Item = String> {
    row.via.iter().map(|via| format!("via {via}")).chain(row.note.clone())
}

pub fn is_notable(row: &Access) -> bool {
    access_remarks(row).next().is_some()
}

pub fn not_analysed(plan: &PlanReport) -> impl Iterator<Item = String> {
    plan.not_analysed.iter().map(|gap| format!("`{}`: {}", gap.address, gap.reason))
}

/// The report in one line, the worst first. It holds none of the user's text.
pub fn headline(report: &Report, min_severity: Severity) -> String {
    let Some(plan) = &report.plan else {
        let checked = report.checked.as_ref().map(|checked| verdict(checked, &report.findings, min_severity));
        return checked.unwrap_or_default().trim_end_matches('.').into();
    };
    let principals = |effect: Effect, one: &str, many: &str| {
        let rows = plan.access.iter().filter(|row| row.effect == effect);
        match rows.map(|row| &row.principal).collect::<FxHashSet<_>>().len() {
            0 => None,
            1 => Some(format!("1 principal {one} access")),
            count => Some(format!("{count} principals {many} access")),
        }
    };
    let changes = |(action, word): (Action, &str)| {
        let count = plan.changes.iter().filter(|change| change.action == action).count();
        (count > 0).then(|| format!("{count} {word}"))
    };
    let actions = [
        (Action::Delete, "destroyed"),
        (Action::Replace, "replaced"),
        (Action::Update, "updated"),
        (Action::Create, "created"),
        (Action::Move, "moved"),
        (Action::Import, "imported"),
        (Action::Forget, "forgotten"),
        (Action::Read, "read during apply"),
        (Action::Unknown, "of an unknown kind"),
    ];
    let actions = actions.into_iter().filter_map(changes).collect::<Vec<_>>().join(", ");
    let parts = [
        if plan.failed { Some("The plan failed".into()) } else { (!plan.complete).then(|| "Not a whole plan".into()) },
        principals(Effect::Loses, "loses", "lose"),
        principals(Effect::MayLose, "may lose", "may lose"),
        not_analysed(plan).next().map(|_| "Some access was not analysed".into()),
        tally(report.findings.iter().filter(|finding| finding.severity >= min_severity)),
        (!actions.is_empty()).then_some(actions),
        (!plan.drift.is_empty()).then(|| format!("{} changed outside Terraform", plan.drift.len())),
    ];
    match parts.into_iter().flatten().collect::<Vec<_>>().join(" · ") {
        headline if !headline.is_empty() => headline,
        _ if plan.outputs.is_empty() => "No changes".into(),
        _ => "Only outputs change".into(),
    }
}
