//! `imported`: import could not read an argument back.

use super::{Cause, Diagnosis, Question};
use crate::analysis::{Annotation, words};
use crate::catalog;
use crate::value::Value;

pub(super) fn explain(question: &Question) -> Option<Diagnosis> {
    let Question { instance, planned, attribute, .. } = question;
    let name = attribute.name;
    if !attribute.before.is_blank() || attribute.after.is_blank() {
        return None;
    }
    let siblings = catalog::unreadable(instance.resource_type(), name);
    // Text prints a sensitive attribute that was null without an old side, so it can show this too.
    let is_legacy = !question.model.evidence().shows_null_attributes();
    let is_empty = |sibling: &&str| {
        instance.before().get(sibling).is_blank() && !(is_legacy && *instance.before().get(sibling) == Value::Null)
    };
    let evidence = match &siblings {
        Some(_) if planned.imported.is_some() => "This plan imports it".into(),
        Some(siblings) if !siblings.is_empty() && siblings.iter().all(is_empty) => {
            format!("The state has no {}, as after an import", words::either(siblings))
        }
        // What a provider reads and finds unset it stores as empty, so null is what it did not read.
        None if planned.imported.is_some() && attribute.before.is_null() && is_local_setting(question) => {
            return Some(Diagnosis::new(
                Cause::Imported,
                format!("This plan imports it, and the import left `{name}` null, so the apply records it."),
            ));
        }
        _ => return None,
    };
    let because =
        format!("{evidence}, and import cannot read `{name}` back. Going from null to a value {}.", question.effect());
    let next_step = format!("Add `lifecycle {{ ignore_changes = [{name}] }}` to keep the imported object as it is.");
    let why =
        Diagnosis::new(Cause::Imported, because).then(next_step).at(question.here("is not in the imported state"));
    Some(why.at(import_block(question)))
}

fn import_block(question: &Question) -> Option<Annotation> {
    let address = &question.instance.address;
    let mut imports = question.model.config.iter().flat_map(|config| &config.imports);
    let import = imports.find(|import| import.to == address.as_str() || import.to == address.block())?;
    Some(Annotation {
        address: address.as_str().into(),
        span: Some(import.span),
        label: "imports it".into(),
        ..Annotation::default()
    })
}

/// Settings such as `force_destroy` exist only in the state. They are switches, or defaults that the config leaves out.
fn is_local_setting(question: &Question) -> bool {
    let Question { model, id, attribute, .. } = question;
    let is_default = attribute.after.to_text().is_some() && model.is_written(*id, attribute.name) == Some(false);
    !attribute.forces_replacement && (is_default || attribute.after.as_bool().is_some())
}
