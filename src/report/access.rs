//! Who loses and gains what: one row for each grant, and the same folded for a reader.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Builder, PlanReport};
use crate::analysis::Analysis;
use crate::analysis::access::{Callout, Effect, Row};
use crate::catalog::actions::Level;
use crate::diff::counted;
use crate::policy::Proof;

/// More actions than this on one line are summarised by service and access level.
const MAX_LISTED: usize = 8;
const MAX_SERVICES: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct Access {
    pub effect: Effect,
    pub principal: String,
    /// Such as `role`, `user`, `group`, `service`, `account` or `anyone`.
    pub principal_kind: &'static str,
    pub grant: String,
    /// Such as `action`, `policy`, `role`, `group`, `boundary` or `access key`.
    pub grant_kind: &'static str,
    pub on: Option<String>,
    pub condition: Option<String>,
    pub through: String,
    /// The group, policy or role by which the principal has the grant.
    pub via: Option<String>,
    pub outside_state: bool,
    /// Also set where the input does not show whether the state manages the principal.
    #[serde(skip)]
    pub may_be_outside: bool,
    pub callouts: Vec<Callout>,
    pub note: Option<String>,
}

/// A change that may alter who has access, and that could not be compared.
#[derive(Debug, Serialize)]
pub struct NotAnalysed {
    pub address: String,
    pub reason: String,
}

impl Builder<'_> {
    pub(super) fn with_access(&self, analysis: &Analysis, report: PlanReport) -> PlanReport {
        let found = analysis.access();
        let address = |id| self.text(analysis.model[id].address.as_str());
        let text = |text: &Option<String>| text.as_deref().map(|text| self.text(text));
        let access = |row: &Row| Access {
            effect: row.effect,
            principal: self.text(&row.principal),
            principal_kind: row.principal_kind,
            grant: self.text(&row.grant),
            grant_kind: row.grant_kind,
            on: text(&row.on),
            condition: text(&row.condition),
            through: address(row.through),
            via: text(&row.via),
            outside_state: row.managed == Proof::No,
            may_be_outside: row.managed != Proof::Yes,
            callouts: row.callouts.clone(),
            note: text(&row.note),
        };
        let line = |rows: Vec<&Row>| {
            let mut callouts: Vec<_> = rows.iter().flat_map(|row| row.callouts.iter().copied()).collect();
            callouts.sort();
            callouts.dedup();
            Some(Access { grant: self.text(&summary(&rows)), callouts, ..access(rows.first()?) })
        };
        let gaps =
            found.gaps.iter().map(|gap| NotAnalysed { address: address(gap.through), reason: self.text(&gap.reason) });
        PlanReport {
            access: folded(&found.rows).filter_map(line).collect(),
            every_access: found.rows.iter().map(access).collect(),
            not_analysed: gaps.collect(),
            ..report
        }
    }
}

/// Actions and permissions that differ in nothing else share a line. Each policy, role or group keeps its own.
fn folded(rows: &[Row]) -> impl Iterator<Item = Vec<&Row>> {
    fn place(row: &Row) -> impl PartialEq {
        (row.effect, &row.principal, row.principal_kind, &row.on, &row.condition, row.grant_kind)
    }
    rows.chunk_by(|a, b| place(a) == place(b)).flat_map(|near| {
        let mut lines = BTreeMap::<_, Vec<&Row>>::new();
        for row in near {
            let folds = ["action", "permission", "operation"].iter().any(|word| row.grant_kind.ends_with(word));
            lines.entry(((!folds).then_some(&row.grant), row.through, &row.via, &row.note)).or_default().push(row);
        }
        lines.into_values()
    })
}

/// Such as `31 s3 actions (20 write, 11 permissions management), sqs:SendMessage`.
fn summary(rows: &[&Row]) -> String {
    let listed = |rows: &[&Row]| rows.iter().map(|row| row.grant.as_str()).collect::<Vec<_>>().join(", ");
    if rows.len() <= MAX_LISTED || rows.iter().any(|row| row.grant_kind != "action") {
        return listed(rows);
    }
    let mut services = BTreeMap::<String, Vec<&Row>>::new();
    for row in rows {
        let service =
            row.grant.split([':', '/']).next().filter(|service| *service != row.grant).or(row.grant.split('.').next());
        services.entry(service.unwrap_or_default().to_ascii_lowercase()).or_default().push(row);
    }
    let mut services: Vec<_> = services.into_iter().collect();
    // What is spelled out was cut in part, which tells more than one of many whole services.
    services.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.len()));
    let service = |(service, rows): &(String, Vec<&Row>)| match rows.len() {
        ..=2 => listed(rows),
        count => format!("{count} {service} actions{}", by_level(rows)),
    };
    let mut parts: Vec<_> = services.iter().take(MAX_SERVICES).map(service).collect();
    let more = services.len().saturating_sub(MAX_SERVICES);
    parts.extend((more > 0).then(|| format!("and actions of {}", counted(more, "more service"))));
    parts.join(", ")
}

fn by_level(rows: &[&Row]) -> String {
    let levels = [
        (Some(Level::Permissions), "permissions management"),
        (Some(Level::Write), "write"),
        (Some(Level::Tagging), "tagging"),
        (Some(Level::Read), "read"),
        (Some(Level::List), "list"),
        (None, "other"),
    ];
    let counts = levels.map(|(level, word)| (rows.iter().filter(|row| row.level == level).count(), word));
    let parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    if rows.iter().all(|row| row.level.is_none()) { String::new() } else { format!(" ({})", parts.join(", ")) }
}
