//! Who loses and gains what: one row for each grant, and the same folded for a reader.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Builder, PlanReport};
use crate::analysis::Analysis;
use crate::analysis::access::{Callout, Effect, Risk, Row};
use crate::catalog::actions::Level;
use crate::diff::counted;
use crate::model::Model;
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
    /// Where a role, user or group is, in a config that may work in several accounts.
    pub account: Option<String>,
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
    /// The refresh found it, so it is not the work of this apply.
    pub already_happened: bool,
    /// It has happened already, and the last apply may have done it as well as someone outside Terraform.
    #[serde(skip)]
    pub perhaps_applied: bool,
    /// Whether the gates count it.
    #[serde(skip)]
    pub needs_approval: bool,
}

/// A change that may alter who has access, and that could not be compared.
#[derive(Debug, Serialize)]
pub struct NotAnalysed {
    pub address: String,
    pub reason: String,
    pub risk: Risk,
    pub already_happened: bool,
}

/// A delete that leaves access in place.
#[derive(Debug, Serialize)]
pub struct NotRevoked {
    pub address: String,
    pub reason: String,
}

impl Builder<'_> {
    pub(super) fn with_access(&self, analysis: &Analysis, mut report: PlanReport) -> PlanReport {
        let found = analysis.access();
        let model = analysis.model;
        let happened = &found.happened;
        let lists =
            [(&found.rows, false, false), (&happened.rows, true, false), (&happened.perhaps_applied, true, true)];
        for (rows, already_happened, perhaps_applied) in lists {
            // A refresh-only plan asks for nothing but the approval of what it found, whoever did it.
            let needs_approval = !perhaps_applied || model.plan.as_ref().is_some_and(|plan| plan.refresh_only);
            let marked = |row: Access| Access { already_happened, perhaps_applied, needs_approval, ..row };
            report.access.extend(folded(rows).filter_map(|rows| self.access_line(model, &rows)).map(marked));
            report.every_access.extend(rows.iter().map(|row| self.access(model, row)).map(marked));
        }
        for (gaps, already_happened) in [(&found.gaps, false), (&happened.gaps, true)] {
            for gap in gaps {
                report.not_analysed.push(NotAnalysed {
                    address: self.text(model[gap.through].address.as_str()),
                    reason: self.text(&gap.reason),
                    risk: gap.risk,
                    already_happened,
                });
            }
        }
        for kept in &found.not_revoked {
            let address = self.text(model[kept.through].address.as_str());
            report.not_revoked.push(NotRevoked { address, reason: self.text(&kept.reason) });
        }
        report
    }

    fn access(&self, model: &Model, row: &Row) -> Access {
        let text = |text: &Option<String>| text.as_deref().map(|text| self.text(text));
        Access {
            effect: row.effect,
            principal: self.text(&row.principal),
            principal_kind: row.principal_kind,
            account: text(&row.account),
            grant: self.text(&row.grant),
            grant_kind: row.grant_kind,
            on: text(&row.on),
            condition: text(&row.condition),
            through: self.text(model[row.through].address.as_str()),
            via: text(&row.via),
            outside_state: row.managed == Proof::No,
            may_be_outside: row.managed != Proof::Yes,
            callouts: row.callouts.clone(),
            note: text(&row.note),
            already_happened: false,
            perhaps_applied: false,
            needs_approval: true,
        }
    }

    /// One line for rows that differ only in their action.
    fn access_line(&self, model: &Model, rows: &[&Row]) -> Option<Access> {
        let mut callouts: Vec<_> = rows.iter().flat_map(|row| row.callouts.iter().copied()).collect();
        callouts.sort();
        callouts.dedup();
        Some(Access { grant: self.text(&summary(rows)), callouts, ..self.access(model, rows.first()?) })
    }
}

/// Actions and permissions that differ in nothing else share a line. Each policy, role or group keeps its own.
fn folded(rows: &[Row]) -> impl Iterator<Item = Vec<&Row>> {
    fn place(row: &Row) -> impl PartialEq {
        (row.effect, &row.principal, row.principal_kind, &row.account, &row.on, &row.condition, row.grant_kind)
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
