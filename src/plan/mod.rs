//! Reads plans, as JSON or as text, into the model.

mod applied;
mod error;
mod json;
mod masking;
mod predecessors;
#[cfg(test)]
mod tests;
mod text;

pub use applied::{Announced, Step};
pub use error::ReadError;
pub use predecessors::conceal_predecessors;
pub use text::{Landmark, applied_step, clean, is_failure, is_queue_line, landmark, starts_plan, unwrap};

use crate::model::{Action, Gap, GapKind, Incomplete, Model};
use crate::value::Secrets;

/// One model for each plan in the input, whose kind is told from its content. A plan that the input promises and does
/// not hold gets one too, so that no caller can overlook it.
pub fn read(text: impl AsRef<str>, secrets: &mut Secrets) -> Result<Vec<Model>, ReadError> {
    let text = text.as_ref();
    match read_plans(text, secrets) {
        Err(ReadError::NoPlan | ReadError::InvalidJson { .. }) if text.contains('\0') => Err(ReadError::NulCharacters),
        result => result,
    }
}

fn read_plans(text: &str, secrets: &mut Secrets) -> Result<Vec<Model>, ReadError> {
    let mut models = Vec::new();
    let (rest, refusal) = json::read_leading(text, &mut models, secrets);
    if models.is_empty() || !rest.trim_start().is_empty() {
        models = match (text::read(rest, models, secrets), refusal) {
            // For input that starts as JSON, this error has the right line and column.
            (Err(_), Some(refusal)) if refusal.error != ReadError::OtherJson => return Err(refusal.error),
            (Err(ReadError::NoPlan | ReadError::PieceOfJson), Some(refusal)) => return Err(refusal.error),
            (read, _) => read?,
        };
    }
    for model in &mut models {
        check_understood(model);
        add_gaps(model);
    }
    Ok(models)
}

/// Stands for a plan that the input lacks.
pub fn absent(reason: Incomplete, secrets: &mut Secrets) -> Model {
    let mut model = text::absent_plan(None, reason, secrets);
    add_gaps(&mut model);
    model
}

/// A plan is not whole while any of its resources may do something else than was read.
fn check_understood(model: &mut Model) {
    let mut unknown = None;
    let mut unread = None;
    for (_, instance) in model.instances() {
        let Some(planned) = &instance.planned else { continue };
        if planned.action == Action::Unrecognised {
            unknown.get_or_insert_with(|| Incomplete::UnknownAction(instance.address.clone()));
        } else if !planned.unread.is_empty() {
            unread.get_or_insert_with(|| Incomplete::UnreadResource(instance.address.clone()));
        }
    }
    if let Some(info) = &mut model.plan {
        for reason in [unknown, unread].into_iter().flatten() {
            info.add_incomplete(reason);
        }
    }
}

/// Puts the reasons why the plan is not whole first among its gaps, but for those that the report shows anyway.
fn add_gaps(model: &mut Model) {
    let Some(info) = &model.plan else { return };
    let mut gaps = Vec::new();
    for reason in &info.incomplete {
        match reason {
            Incomplete::Failed | Incomplete::RunFailed(_) | Incomplete::Deferred => {}
            Incomplete::NoStart | Incomplete::NoEnd => {}
            _ => gaps.push(Gap::new(GapKind::IncompletePlan, reason.to_string())),
        }
    }
    for action in &info.invocations {
        gaps.push(Gap::new(
            GapKind::IncompletePlan,
            format!("{action} will be invoked, and no plan shows what an action does"),
        ));
    }
    model.gaps.splice(..0, gaps);
}

fn deferral_gap(address: &str) -> Gap {
    Gap::new(GapKind::IncompletePlan, format!("{address} was deferred to a later plan, so its change is not explained"))
}
