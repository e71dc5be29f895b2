//! `requested`: a destroy plan, a taint or `-replace`.

use super::{Cause, Diagnosis};
use crate::analysis::Analysis;
use crate::model::{Action, InstanceId, Model, Planned, Reason};

pub(super) fn explain(analysis: &Analysis, id: InstanceId, planned: &Planned) -> Option<Diagnosis> {
    let why = |because| Diagnosis::new(Cause::Requested, because);
    Some(match (planned.action, &planned.reason) {
        (Action::Replace { .. }, Some(Reason::Tainted)) => {
            let untaint =
                format!("If the object is sound, `terraform untaint '{}'` keeps it.", analysis.model[id].address);
            why("It is marked as tainted, either by hand or because its creation failed part of the way.").then(untaint)
        }
        (Action::Replace { .. }, Some(Reason::ReplaceRequested)) => why("The plan was made with `-replace` for it."),
        (Action::Delete, _) if analysis.is_destroy_plan() => why("This is a destroy plan.").obvious(),
        _ => return None,
    })
}

/// No plan states its mode. A destroy plan has only deletes, and none for which the config could be the reason.
pub fn is_destroy_plan(model: &Model) -> bool {
    let Some(plan) = &model.plan else { return false };
    let managed =
        || model.instances().filter(|(_, instance)| instance.address.is_managed() && instance.planned.is_some());
    let is_bare_delete =
        |planned: &Planned| matches!(planned.action, Action::Delete | Action::NoOp) && planned.reason.is_none();
    let mut deleted =
        managed().filter(|(_, instance)| instance.action() == Action::Delete && !instance.is_deposed()).peekable();
    if plan.says_destroy
        || deleted.peek().is_none()
        || !managed().all(|(_, instance)| instance.planned.as_ref().is_some_and(is_bare_delete))
    {
        return plan.says_destroy;
    }
    // Before 1.1 no delete has a reason, so a removed block or a lower count looks the same.
    let survives = |id: &InstanceId| model[*id].planned.is_some() && model[*id].action() == Action::NoOp;
    if model.evidence().has_config() {
        deleted.any(|(_, instance)| instance.declared.is_some())
    } else if model.evidence().shows_references() {
        deleted.any(|(id, instance)| {
            model.node(id).is_some() && !model.of_block(instance.address.block()).iter().any(survives)
        })
    } else {
        model.evidence().shows_every_change() && !managed().any(|(id, _)| survives(&id))
    }
}
