//! What the base says about an instance of the plan: its arguments then and now, and whether an edit reaches it.
//!
//! Both configs were evaluated without the plan, so `aws_iam_policy.read.arn` is a reference in them, and not an ARN.

use super::{names, objects};
use crate::model::base::Target;
use crate::model::{InstanceId, Model};
use crate::value::{Term, Value};

/// The arguments that the base writes for the instance. `None` without a base, or if it has no such instance.
pub fn declared_then(model: &Model, id: InstanceId) -> Option<&Value> {
    declared_in(&model.base.as_deref()?.then, model[id].address.as_str())
}

/// The arguments that today's config writes for the instance, in the same form as [`declared_then`].
pub fn declared_now(model: &Model, id: InstanceId) -> Option<&Value> {
    declared_in(&model.base.as_deref()?.now, model[id].address.as_str())
}

fn declared_in<'a>(config: &'a Model, address: &str) -> Option<&'a Value> {
    config[config.find(address)?].declared.as_ref()
}

/// Whether an edit since the base is proved to be behind this part of the instance's change.
pub fn has_proved_edit(model: &Model, id: InstanceId, target: &Target) -> bool {
    model.base.as_deref().is_some_and(|base| base.edits_behind(id, target).is_proved)
}

/// Whether there is a base, and neither an edit nor a variable from outside was found to reach this part of the change.
pub fn has_no_edit_or_input(model: &Model, id: InstanceId, target: &Target) -> bool {
    let Some(base) = model.base.as_deref() else { return false };
    base.edits_behind(id, target).list.is_empty() && base.inputs_behind(id, target).list.is_empty()
}

/// Whether a part of the value could not be evaluated, so that an edit to it would go unnoticed.
pub fn has_unevaluated_part(value: &Value) -> bool {
    value.any_operand(&mut |part| part.as_unknown().is_some_and(|unknown| *unknown.term() == Term::Opaque))
}

/// Replaces each reference to a resource with what the state has for it. A reference to a data source stays, since no
/// plan shows what that gave at the last apply.
pub fn with_values_from_state(model: &Model, value: &Value) -> Value {
    names::replace_references(value, &|address, attribute| {
        if !address.is_managed() {
            return None;
        }
        let object = objects::before(model, model.find(address.as_str())?);
        let in_state = object.get(attribute);
        if in_state.is_null() || !in_state.is_known() { None } else { Some(in_state.clone()) }
    })
}
