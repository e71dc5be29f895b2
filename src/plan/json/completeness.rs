//! What a plan's JSON says about itself, and whether that agrees with the changes in it.

use serde::Deserialize;

use super::document::{Document, StateModule};
use super::typed;
use crate::model::{Action, Incomplete, Model};
use crate::value::Address;

pub fn reasons(document: &Document<'_>, model: &Model) -> Vec<Incomplete> {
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

/// Terraform raises the major version only for a change that older readers would get wrong.
fn has_known_format(document: &Document<'_>) -> bool {
    let Some(version) = document.format_version else { return true };
    matches!(version.get().trim_matches('"').split('.').next(), Some("0" | "1"))
}

/// A filter can take `resource_changes` out and leave what still looks like a plan.
fn lacks_changes(document: &Document<'_>) -> bool {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct PlannedValues<'a> {
        #[serde(borrow)]
        root_module: StateModule<'a>,
    }
    if has_entries(document) || !document.resource_drift.is_empty() {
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
    let planned = document.planned_values.and_then(|raw| typed::read::<PlannedValues>(raw.get()));
    planned.is_some_and(|(values, _)| has_managed_resource(&values.root_module))
}

fn has_managed_resource(module: &StateModule<'_>) -> bool {
    let mut addresses = module.resources.iter().filter_map(|resource| Address::parse(&resource.address.0));
    addresses.any(|address| address.is_managed()) || module.child_modules.iter().any(has_managed_resource)
}

fn has_changes_it_cannot_apply(document: &Document<'_>, model: &Model) -> bool {
    document.applyable == Some(false)
        && model.changes().any(|(_, instance, planned)| instance.address.is_managed() && planned.action != Action::NoOp)
}

fn has_entries(document: &Document<'_>) -> bool {
    document.resource_changes.as_ref().is_some_and(|entries| !entries.is_empty())
}

/// The JSON does not name the mode. Any other plan has an entry for each object that it refreshed, and does not count
/// drift alone as something to apply.
pub fn is_refresh_only(document: &Document<'_>, model: &Model) -> bool {
    if document.resource_drift.is_empty() || !document.action_invocations.is_empty() {
        return false;
    }
    if !has_entries(document) {
        return true;
    }
    document.applyable == Some(true)
        && document.output_changes.values().all(|output| output.is_no_op())
        && model.changes().next().is_none()
}
