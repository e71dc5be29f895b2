//! `drift`: changed or deleted outside Terraform.

use super::{Cause, Diagnosis, Question};
use crate::analysis::changed::same_but_for_blanks;
use crate::catalog;
use crate::diff::{self, Subject};
use crate::model::{Drift, Instance, InstanceId, Model};
use crate::value::Value;

pub(super) fn explain(question: &Question) -> Option<Diagnosis> {
    let Question { instance, attribute, .. } = question;
    let name = attribute.name;
    let saved = saved_value(instance, name).filter(|_| !attribute.after.is_unknown())?;
    let because = if is_same(instance, name, saved, attribute.after) {
        format!("`{name}` was changed outside Terraform, and this puts it back.")
    } else if undoes_some(saved, attribute.before, attribute.after) {
        format!(
            "`{name}` was changed outside Terraform, and this overwrites that. The config also asks for another value than at the last apply."
        )
    } else {
        return None;
    };
    let next_step = format!(
        "To keep the outside change, copy it into the config. If something else manages `{name}`, add it to `ignore_changes`."
    );
    Some(Diagnosis::new(Cause::Drift, because).then(next_step).at(question.here("is what the apply restores")))
}

pub(super) fn recreated(model: &Model, id: InstanceId) -> Option<Diagnosis> {
    let Some(Drift::Deleted { .. }) = &model[id].planned.as_ref()?.drift else { return None };
    // Only the config shows a second resource that claims the same set, and text lacks even its name.
    if !model.evidence().shows_references()
        && catalog::claims_of(model[id].resource_type()).any(|claim| claim.mode == catalog::Mode::Additive)
    {
        let because = "It is gone, and this creates it again. Someone deleted it, or another resource that claims the whole set did.";
        return Some(Diagnosis::new(Cause::Drift, because).then("Run whyplan in the config's folder to tell which."));
    }
    let why = Diagnosis::new(Cause::Drift, "It was deleted outside Terraform, and this creates it again.");
    Some(why.then("If it was meant to go, remove it from the config."))
}

/// What the last apply left in an attribute, if the refresh found something else there.
pub fn saved_value<'a>(instance: &'a Instance, name: &str) -> Option<&'a Value> {
    let Some(Drift::Changed { saved }) = &instance.planned.as_ref()?.drift else { return None };
    let (saved, found) = (saved.get(name), instance.before().get(name));
    (!saved.is_hidden() && !found.is_hidden() && !is_same(instance, name, saved, found)).then_some(saved)
}

fn is_same(instance: &Instance, attribute: &str, before: &Value, after: &Value) -> bool {
    let subject = Subject { resource_type: instance.resource_type(), attribute, before, after, replace_paths: &[] };
    same_but_for_blanks(before, after, false) || diff::only_spelling(&subject).is_some()
}

/// Whether the plan touches a part that drifted. One tag may drift, and be ignored, while another is edited.
fn undoes_some(saved: &Value, found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        _ if same_but_for_blanks(saved, found, true)
            || same_but_for_blanks(found, wanted, false)
            || saved.is_hidden() =>
        {
            false
        }
        (Value::Map(a), Value::Map(b)) => {
            a.keys_of_both(b).any(|key| undoes_some(saved.get(key), found.get(key), wanted.get(key)))
        }
        (Value::List(a), Value::List(b)) => match (saved.items(), &a[..], &b[..]) {
            ([saved @ Value::Map(_)], [found], [wanted]) => undoes_some(saved, found, wanted),
            _ => true,
        },
        _ => !wanted.is_unknown(),
    }
}
