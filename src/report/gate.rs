//! `--fail-on`: the conditions under which a plan must not pass unseen.

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;

use super::{Access, Action, Cause, Change, Effect, PlanReport, Report, Risk, RuleId, Severity};
use crate::diff::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Test {
    AccessLoss,
    OutsideAccessLoss,
    AccessGain,
    Destroy,
    Replace,
    /// `two-owners` is both.
    Named(Option<Cause>, Option<RuleId>),
}

const FIXED: [(&str, Test); 5] = [
    ("access-loss", Test::AccessLoss),
    ("outside-access-loss", Test::OutsideAccessLoss),
    ("access-gain", Test::AccessGain),
    ("destroy", Test::Destroy),
    ("replace", Test::Replace),
];

#[derive(Clone, Debug)]
pub struct Gate {
    name: String,
    test: Test,
}

impl FromStr for Gate {
    type Err = String;

    fn from_str(name: &str) -> Result<Gate, String> {
        let name = name.trim();
        let fixed = FIXED.iter().find(|(known, _)| *known == name).map(|(_, test)| *test);
        match fixed.unwrap_or(Test::Named(Cause::from_str(name, false).ok(), RuleId::from_str(name, false).ok())) {
            Test::Named(None, None) => {
                let fixed = FIXED.map(|(name, _)| name).join(", ");
                Err(format!("it takes {fixed}, or a cause or a rule, which `whyplan rule` lists"))
            }
            test => Ok(Gate { name: name.into(), test }),
        }
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Gate {
    /// Why the reports trip the gate, if they do. A gate passes only on plans that were seen whole.
    pub fn tripped(&self, reports: &[Report]) -> Option<String> {
        if reports.is_empty() {
            return Some("the input holds no plan to check".into());
        }
        let found = reports.iter().find_map(|report| Some((report, self.found(report)?)));
        let (report, why) = found.or_else(|| reports.iter().find_map(|report| Some((report, self.blind(report)?))))?;
        match report.plan.as_ref().and_then(|plan| plan.unit.as_ref()) {
            Some(unit) => Some(format!("{unit}: {why}")),
            None => Some(why),
        }
    }

    /// Why the report could lack what the gate looks for.
    fn blind(&self, report: &Report) -> Option<String> {
        let plan = report.plan.as_ref()?;
        if plan.complete {
            return None;
        }
        Some(match plan.incomplete.first() {
            Some(reason) => format!("this is not a whole plan: {}", reason.message),
            None => "this is not a whole plan".into(),
        })
    }

    /// What the report has of what the gate looks for.
    fn found(&self, report: &Report) -> Option<String> {
        let plan = report.plan.as_ref()?;
        let some =
            |count: usize, noun: &str, verb: &str| (count > 0).then(|| format!("{} {verb}", counted(count, noun)));
        let grants = |test: &dyn Fn(&Access) -> bool, verb| {
            some(plan.every_access.iter().filter(|row| row.needs_approval && test(row)).count(), "grant", verb)
        };
        let changes = |test: &dyn Fn(&Change) -> bool, verb| {
            some(plan.changes.iter().filter(|change| test(change)).count(), "resource", verb)
        };
        let is_loss = |row: &Access| row.effect != Effect::Gains;
        match self.test {
            Test::AccessLoss => grants(&is_loss, "lost or at risk").or_else(|| unseen(plan, Risk::Loss)),
            Test::OutsideAccessLoss => grants(
                &|row| is_loss(row) && row.may_be_outside,
                "lost or at risk for a principal that is not shown to be managed here",
            )
            .or_else(|| unseen(plan, Risk::Loss)),
            Test::AccessGain => grants(&|row| !is_loss(row), "gained").or_else(|| unseen(plan, Risk::Gain)),
            Test::Destroy => {
                changes(&|change| matches!(change.action, Action::Delete | Action::Replace), "destroyed or replaced")
            }
            Test::Replace => changes(&|change| change.action == Action::Replace, "replaced"),
            Test::Named(cause, rule) => {
                let has_cause = |change: &Change| {
                    cause.is_some_and(|cause| {
                        change.cause == cause || change.attributes.iter().any(|one| one.cause == cause)
                    })
                };
                let findings =
                    report.findings.iter().filter(|one| Some(one.rule) == rule && one.severity >= Severity::Warning);
                changes(&has_cause, "with this cause").or_else(|| some(findings.count(), "finding", "of this rule"))
            }
        }
    }
}

/// The access gates fail closed.
fn unseen(plan: &PlanReport, risk: Risk) -> Option<String> {
    match plan.not_analysed.iter().find(|gap| gap.risk == risk || gap.risk == Risk::Either) {
        Some(first) => Some(format!("`{}` was not analysed", first.address)),
        None => (!plan.complete).then(|| "this is not a whole plan".into()),
    }
}
