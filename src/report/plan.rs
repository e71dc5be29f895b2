//! The part of the report that is about a plan.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Builder, Change, Detail, Diagnostic, PlanReport, SAVED_CONFIG, Severity, grouping};
use crate::analysis::Analysis;
use crate::model::{Action, InstanceId, Model, PlanFormat, PlanInfo, Planned};

/// Fewer changes than this are not worth handing to another thread.
const CHANGES_PER_TASK: usize = 256;

impl Builder<'_> {
    pub fn plan(&self, analysis: &Analysis, previous: Option<&Model>, detail: Detail) -> Option<PlanReport> {
        let model = analysis.model;
        let plan = model.plan.as_ref()?;
        let diagnostics = plan.diagnostics.iter().map(|diagnostic| Diagnostic {
            severity: if diagnostic.is_error { Severity::Error } else { Severity::Warning },
            summary: self.text(&diagnostic.summary),
            body: self.texts(&diagnostic.body),
        });
        let report = PlanReport {
            complete: plan.complete,
            failed: plan.failed,
            hides_drift: plan.format != PlanFormat::Json,
            detail,
            unit: plan.unit.as_deref().map(|unit| self.text(unit)),
            config: model
                .config
                .as_ref()
                .map(|config| if config.is_from_saved_plan { SAVED_CONFIG.into() } else { self.path(&config.root) }),
            summary: plan.summary.as_deref().map(|summary| self.text(summary)).or_else(|| summary(model, plan)),
            changes: self.changes(analysis, previous, detail),
            outputs: plan.outputs.iter().map(|output| self.output(output, detail)).collect(),
            drift: self.drift(analysis, detail),
            destroy_order: self.destroy_order(analysis),
            diagnostics: diagnostics.collect(),
            unread: self.texts(&plan.unread),
            ..PlanReport::default()
        };
        let mut report = self.with_access(analysis, report);
        if detail == Detail::Full {
            report.access = report.every_access.clone();
        }
        Some(report)
    }

    fn changes(&self, analysis: &Analysis, previous: Option<&Model>, detail: Detail) -> Vec<Change> {
        let planned: Vec<(InstanceId, &Planned)> =
            analysis.model.changes().map(|(id, _, planned)| (id, planned)).collect();
        let position: FxHashMap<InstanceId, usize> =
            planned.iter().enumerate().map(|(at, (id, _))| (*id, at)).collect();
        let explained = planned.par_iter().with_min_len(CHANGES_PER_TASK).map(|&(id, planned)| {
            let explanation = analysis.explain(id, planned);
            let parent = explanation.headline.follows.and_then(|parent| position.get(&parent).copied());
            (Some(self.change(analysis, id, planned, &explanation, previous, detail)), parent)
        });
        let (mut changes, parents): (Vec<Option<Change>>, Vec<Option<usize>>) = explained.unzip();
        let address = |at: usize| planned.get(at).map(|(id, _)| self.text(analysis.model[*id].address.as_str()));
        let placed = grouping::under_root_causes(&parents).into_iter();
        let mut ordered = Vec::with_capacity(changes.len());
        ordered.extend(placed.filter_map(|(at, parent)| {
            Some(Change { follows: parent.and_then(address), ..changes.get_mut(at)?.take()? })
        }));
        ordered
    }
}

/// The line that Terraform prints for this plan, which plan JSON lacks.
fn summary(model: &Model, plan: &PlanInfo) -> Option<String> {
    let managed =
        || model.changes().filter(|(_, instance, _)| instance.address.is_managed()).map(|(_, _, planned)| planned);
    let count = |test: fn(&Planned) -> bool| managed().filter(|planned| test(planned)).count();
    let some = |count: usize, text: fn(usize) -> String| if count == 0 { String::new() } else { text(count) };
    if model.changes().next().is_none() && plan.outputs.is_empty() {
        return plan.complete.then(|| "No changes. Your infrastructure matches the configuration.".into());
    }
    let line = format!(
        "Plan: {}{} to add, {} to change, {} to destroy{}.",
        some(count(|planned| planned.imported.is_some()), |count| format!("{count} to import, ")),
        count(|planned| planned.action.creates()),
        count(|planned| planned.action == Action::Update),
        count(|planned| planned.action.destroys()),
        some(count(|planned| planned.action == Action::Forget), |count| format!(", {count} to forget")),
    );
    plan.complete.then_some(line)
}
