//! What must not be missed about a destroy or a replacement.

use super::{Cause, Diagnosis};
use crate::analysis::changed::ChangedAttribute;
use crate::analysis::data_loss::DataLoss;
use crate::analysis::{objects, words};
use crate::catalog::{self, Trait};
use crate::model::{Instance, InstanceId, Model, Planned};

#[derive(Debug, Default)]
pub struct Consequence {
    pub warning: Option<String>,
    /// Whether the apply sets out to delete an object that holds data.
    pub deletes_data: bool,
    /// Says so where an argument makes the provider keep such an object.
    pub kept: Option<String>,
}

pub(super) fn of(
    model: &Model,
    id: InstanceId,
    planned: &Planned,
    cause: Cause,
    attributes: &[(ChangedAttribute, Option<Diagnosis>)],
) -> Consequence {
    let kind = model[id].resource_type();
    if !planned.action.destroys() || catalog::has_trait(kind, Trait::DeleteKeeps) {
        return Consequence::default();
    }
    let is_replaced = planned.action.is_replace();
    let loss = DataLoss::of(model, id);
    let noun = loss.as_ref().map_or_else(|| catalog::noun(kind), |loss| loss.contents.noun);
    let replaced = what_replaces(noun, attributes);

    let mut consequence = Consequence::default();
    let mut warnings = Vec::new();
    if planned.imported.is_some() {
        warnings.push(format!("{replaced}, so the apply destroys the object that it imports."));
    } else if catalog::has_trait(kind, Trait::Credential) && is_replaced {
        warnings.push(format!(
            "{replaced}. The credential in use will stop working, so whatever uses it needs the new one."
        ));
    } else if catalog::has_trait(kind, Trait::Credential) && cause != Cause::Requested {
        warnings.push("The credential in use will stop working.".into());
    }
    if is_replaced && is_principal_that_keeps_its_name(&model[id]) {
        warnings.push(format!(
            "The new {noun} gets another unique id, so a trust or resource policy anywhere that names the old one's \
             ARN stops working until it is saved again."
        ));
    }
    if let Some(loss) = loss {
        consequence.deletes_data = !loss.is_kept();
        if is_replaced && warnings.is_empty() {
            warnings.push(loss.of_replacement(&replaced));
        } else {
            let sentence = loss.of_delete(&objects::name(model, id, &objects::before(model, id)));
            if loss.is_kept() {
                consequence.kept = Some(sentence);
            } else {
                warnings.push(sentence);
            }
        }
    }
    if !warnings.is_empty() {
        consequence.warning = Some(warnings.join(" "));
    }
    consequence
}

/// Such as "`name` forces a new table".
fn what_replaces(noun: &str, attributes: &[(ChangedAttribute, Option<Diagnosis>)]) -> String {
    let forcing: Vec<_> = attributes
        .iter()
        .filter(|(attribute, _)| attribute.forces_replacement)
        .map(|(attribute, _)| attribute.name)
        .collect();
    match forcing.as_slice() {
        [] => format!("This replaces the {noun}"),
        [_] => format!("{} forces a new {noun}", words::list(forcing)),
        _ => format!("{} force a new {noun}", words::list(forcing)),
    }
}

/// AWS stores a role or a user in a policy by its unique id, although the policy shows its ARN.
fn is_principal_that_keeps_its_name(instance: &Instance) -> bool {
    let kind = catalog::grants::holder_row(instance.resource_type()).map(|row| row.kind);
    let is_renamed = instance.planned.as_ref().is_some_and(|planned| planned.is_forced_by("name"));
    matches!(kind, Some("role" | "user")) && !is_renamed && !instance.after().get("name").has_unknown()
}
