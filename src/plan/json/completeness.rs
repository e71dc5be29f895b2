//! Decides whether plan JSON is a whole plan. It is not if it failed, was made with `-target`, deferred some changes, or
//! disagrees with itself, as it does after `jq` took the changes out.

use serde::Deserialize;

use super::document::{Document, StateModule};
use crate::model::{Action, Gap, GapKind, Incomplete, Model};
use crate::plan::deferral_gap;
use crate::value::Address;

/// Empty for a whole plan.
pub fn incomplete_reasons(document: &Document<'_>, model: &Model) -> Vec<Incomplete> {
    let mut reasons = Vec::new();
    if document.errored == Some(true) {
        reasons.push(Incomplete::Failed);
    }
    if !document.deferred_changes.is_empty() || !document.deferred_action_invocations.is_empty() {
        reasons.push(Incomplete::Deferred);
    }
    if !has_known_format(document) {
        reasons.push(Incomplete::UnknownFormat);
    }
    if reasons.is_empty() && (lacks_changes(document) || has_changes_it_cannot_apply(document, model)) {
        reasons.push(Incomplete::Inconsistent);
    }
    reasons
}

/// What the plan itself says that it leaves out.
pub fn gaps(document: &Document<'_>) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for deferred in &document.deferred_changes {
        gaps.push(deferral_gap(&deferred.resource_change.address));
    }
    for _ in &document.deferred_action_invocations {
        gaps.push(Gap::new(GapKind::IncompletePlan, "an action was deferred to a later plan"));
    }
    // Targeting is the one cause of `"complete": false` that leaves no other trace.
    if document.complete == Some(false) && document.errored != Some(true) && gaps.is_empty() {
        gaps.push(Gap::new(GapKind::IncompletePlan, "the plan was made with -target, so other changes may be pending"));
    }
    gaps
}

/// Terraform raises the major version only for a change that older readers would get wrong.
fn has_known_format(document: &Document<'_>) -> bool {
    let Some(version) = document.format_version else { return true };
    matches!(version.get().trim_matches('"').split('.').next(), Some("0" | "1"))
}

/// A filter can take `resource_changes` out and leave what still looks like a plan.
fn lacks_changes(document: &Document<'_>) -> bool {
    if !document.resource_changes().is_empty() || !document.resource_drift.is_empty() {
        return false;
    }
    let changes_outputs = document.output_changes.values().any(|output| !output.is_no_op());
    if document.applyable == Some(true) && !changes_outputs && document.action_invocations.is_empty() {
        return true;
    }
    // Each planned resource has an entry, if only a no-op. An empty list is what is left once those are filtered out.
    if document.resource_changes.is_some() {
        return false;
    }
    let Some(planned_values) = document.planned_values else { return false };
    let planned = serde_json::from_str::<PlannedValues<'_>>(planned_values.get());
    planned.is_ok_and(|values| has_managed_resource(&values.root_module))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PlannedValues<'a> {
    #[serde(borrow)]
    root_module: StateModule<'a>,
}

fn has_managed_resource(module: &StateModule<'_>) -> bool {
    let mut addresses = module.resources.iter().filter_map(|resource| Address::parse(&resource.address));
    addresses.any(|address| address.is_managed()) || module.child_modules.iter().any(has_managed_resource)
}

fn has_changes_it_cannot_apply(document: &Document<'_>, model: &Model) -> bool {
    document.applyable == Some(false)
        && model.changes().any(|(_, instance, planned)| instance.address.is_managed() && planned.action != Action::NoOp)
}

/// Whether the plan was made with `-refresh-only`, which the JSON does not say.
///
/// Any other plan has an entry for each object that it refreshed, and does not count drift alone as something to apply.
pub fn is_refresh_only(document: &Document<'_>, model: &Model) -> bool {
    if document.resource_drift.is_empty() || !document.action_invocations.is_empty() {
        return false;
    }
    if document.resource_changes().is_empty() {
        return true;
    }
    document.applyable == Some(true)
        && document.output_changes.values().all(|output| output.is_no_op())
        && model.changes().next().is_none()
}
