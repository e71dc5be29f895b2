//! The cause `two-owners`: two resources manage the same thing, and each apply undoes the last.
//!
//! For example, a role's `managed_policy_arns` detaches the policy that an `aws_iam_role_policy_attachment` attaches.
//! The ownership analysis finds and words such conflicts, and this file makes diagnoses of them.

use super::context::AttributeContext;
use super::diagnosis::{Cause, Diagnosis};
use crate::analysis::Analysis;
use crate::analysis::ownership::{ConflictCause, OtherWriter};
use crate::model::{Action, InstanceId};

/// Diagnoses an attribute whose change undoes what another resource writes.
pub(super) fn explain_attribute(context: &AttributeContext) -> Option<Diagnosis> {
    context.analysis.conflict_behind_change(context.id, context.attribute.name).map(diagnose_conflict)
}

/// Diagnoses a resource that is created again because an exclusive owner removed its object.
pub(super) fn explain_create(analysis: &Analysis, id: InstanceId) -> Option<Diagnosis> {
    if analysis.model[id].action() != Action::Create {
        return None;
    }
    analysis.conflict_behind_create(id).map(diagnose_conflict)
}

fn diagnose_conflict(conflict: ConflictCause) -> Diagnosis {
    // If the input does not show that a second writer exists, a conflict is only one possibility.
    let cause = if conflict.other_writer == OtherWriter::Unclear { Cause::Unexplained } else { Cause::TwoOwners };
    Diagnosis::new(cause, conflict.because).with_next_step(conflict.next_step).with_annotations(conflict.annotations)
}
