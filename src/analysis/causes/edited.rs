//! The cause `edited` for an attribute: the base shows the edit, or that a variable was given another value.

use super::context::AttributeContext;
use super::diagnosis::{Cause, Diagnosis};
use crate::analysis::Annotation;
use crate::model::base::{Base, Source, Target};

/// `None` without a base, and where nothing since the base reaches the attribute.
pub(super) fn explain_attribute(context: &AttributeContext) -> Option<Diagnosis> {
    let base = context.model.base.as_deref()?;
    let target = context.target();
    explain_edit(context, base, &target).or_else(|| explain_input(context, base, &target))
}

/// The report's reasons tell each edit once, so the change itself only points at it.
fn explain_edit(context: &AttributeContext, base: &Base, target: &Target) -> Option<Diagnosis> {
    let mut annotations = Vec::new();
    let edits = base.edits_behind(context.id, target);
    for source in edits.list {
        let Source::Edit(position) = source else { continue };
        let edit = base.edits.get(*position)?;
        // Nothing marks the secrets in a data file, and a line that was taken away is not in today's files.
        if edit.is_in_data_file || edit.is_line_removed {
            annotations.push(None);
        } else {
            annotations.push(Some(Annotation {
                span: Some(edit.line),
                label: "was edited".into(),
                ..Annotation::default()
            }));
        }
    }
    if annotations.is_empty() {
        return None;
    }
    let changes = if edits.is_proved { "changes" } else { "seems to change" };
    let reason = format!("An edit since the last apply {changes} `{}`.", context.attribute.name);
    Some(Diagnosis::new(Cause::Edited, reason).with_annotations(annotations.into_iter().flatten()).marked_obvious())
}

/// Diagnoses an attribute that a root variable reaches whose value no commit shows, as with `-var size=large`.
fn explain_input(context: &AttributeContext, base: &Base, target: &Target) -> Option<Diagnosis> {
    let mut variables = Vec::new();
    for source in base.inputs_behind(context.id, target).list {
        if let Source::Input(name) = source {
            variables.push(format!("`var.{name}`"));
        }
    }
    if variables.is_empty() {
        return None;
    }
    let reason = format!(
        "No edit changes `{}`. It comes from {}, whose value is given from outside the committed files, as with `-var` or \
         `TF_VAR_`.",
        context.attribute.name,
        variables.join(" or "),
    );
    let diagnosis = Diagnosis::new(Cause::Edited, reason);
    Some(diagnosis.with_next_step("If you did not mean to change it, pass the same value as at the last apply."))
}
