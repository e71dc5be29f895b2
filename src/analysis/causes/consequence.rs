//! What must not be missed about a destroy or a replacement.

use super::{Cause, Why};
use crate::analysis::changed::ChangedAttribute;
use crate::analysis::data_loss::DataLoss;
use crate::analysis::{objects, words};
use crate::catalog::{self, Trait};
use crate::model::{InstanceId, Model, Planned};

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
    attributes: &[(ChangedAttribute, Option<Why>)],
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
fn what_replaces(noun: &str, attributes: &[(ChangedAttribute, Option<Why>)]) -> String {
    let forcing: Vec<_> =
        attributes.iter().filter(|(attribute, _)| attribute.forces).map(|(attribute, _)| attribute.name).collect();
    match forcing.as_slice() {
        [] => format!("This replaces the {noun}"),
        [_] => format!("{} forces a new {noun}", words::list(forcing)),
        _ => format!("{} force a new {noun}", words::list(forcing)),
    }
}
