//! Wording that the formats share.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use crate::report::{
    Access, Action, Attribute, Callout, Change, Checked, DiffLine, Effect, Finding, FixLevel, Location, PlanReport,
    Report, RuleId, SAVED_CONFIG, Severity, counted,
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

/// One short line for the attributes that differ without meaning anything. Beside a real update they need none.
pub fn noise(change: &Change) -> Option<String> {
    match (change.action, change.noise.len()) {
        (_, 0) | (Action::Replace, 1) => None,
        (Action::Replace, count) => Some(format!("{count} attributes are worked out again")),
        (Action::Update, _) if change.attributes.is_empty() => {
            Some(format!("only computed or empty values differ: {}", some_of(&change.noise, 4)))
        }
        _ => None,
    }
}

pub fn effect(effect: Effect) -> &'static str {
    match effect {
        Effect::Loses => "loses",
        Effect::MayLose => "may lose",
        Effect::Gains => "gains",
    }
}

/// The items to show, and how many are left out. That is never just one, since saying so would take as much room.
pub fn first_few<T>(items: &[T], most: usize) -> (&[T], usize) {
    let shown = items.get(..most).filter(|_| items.len() > most + 1).unwrap_or(items);
    (shown, items.len() - shown.len())
}

/// The names on one line, or the first few of many.
pub fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let (shown, more) = first_few(names, most);
    let listed = shown.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{listed} and {more} more") } else { listed }
}

/// At most so many characters. The middle goes, since a name is at the start and the most telling part at the end.
pub fn clipped(text: &str, most: usize) -> String {
    match text.chars().count().saturating_sub(most) {
        0 => text.into(),
        excess => text.chars().take(most / 2).chain(['…']).chain(text.chars().skip(most / 2 + excess + 1)).collect(),
    }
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

/// `whyplan fix` with the folders that the report is about.
pub fn fix_here(report: &Report) -> String {
    let config = report.plan.iter().flat_map(|plan| &plan.config);
    let paths = config.chain(report.checked.iter().flat_map(|checked| &checked.paths));
    let word = |path: &String| match path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        true => format!(" {path}"),
        false => format!(" '{}'", path.replace('\'', r"'\''")),
    };
    let words: Vec<_> = paths.filter(|path| !matches!(path.as_str(), "" | "." | SAVED_CONFIG)).map(word).collect();
    // A hook passes every changed file.
    format!("whyplan fix{}", if words.len() > 3 { String::new() } else { words.concat() })
}

/// The command that applies a finding's fix, if there is one.
pub fn fix_command(finding: &Finding, report: &Report) -> Option<String> {
    let risk = match finding.fix {
        FixLevel::Safe => "",
        FixLevel::Unsafe => " --unsafe",
        FixLevel::Manual => return None,
    };
    let needs_plan = matches!(
        finding.rule,
        RuleId::MissingMove | RuleId::LostWithParent | RuleId::SelfCancelling | RuleId::FragileIndex
    );
    let plan = if needs_plan && report.plan.is_some() { " --plan PLAN" } else { "" };
    Some(format!("{}{plan} --rule {}{risk}", fix_here(report), finding.rule))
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
        (line, [forces, predicted, line.note].into_iter().flatten().collect())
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

/// Whether a location tells more than the heading and the sentence above it do.
pub fn is_news(location: &Location, heading: &str, sentence: &str) -> bool {
    location.file.is_some() || location.address != heading && !sentence.contains(&location.address)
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
    let is_policy_arn = row.grant_kind == "policy" && row.grant.starts_with("arn:");
    let name = row.grant.split_once(":policy/").filter(|_| is_policy_arn).map_or(&*row.grant, |(_, name)| name);
    format!("{kind} {name}{when}").trim_start().into()
}

pub const NOT_MANAGED: &str = "not managed here";

/// What must not be missed about a row.
pub fn access_remarks(row: &Access) -> impl Iterator<Item = &str> {
    let callouts = row.callouts.iter().map(|callout| match callout {
        Callout::Anyone => "open to anyone",
        Callout::OutsideAccount => "another account",
        Callout::ManagesPermissions => "can change permissions",
    });
    (row.outside_state && row.principal_kind != "anyone").then_some(NOT_MANAGED).into_iter().chain(callouts)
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
