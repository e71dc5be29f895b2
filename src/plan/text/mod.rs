//! Reads the text that `terraform plan`, `apply`, `destroy` and `show` print, whole or in part, and the logs that hold it.

mod atlantis;
mod cleaning;
mod counts;
mod cursor;
mod diagnostic;
mod draft;
mod embedded;
mod header;
mod heredoc;
mod landmark;
mod legacy;
mod live;
mod prose;
mod reader;
mod scalar;
mod sensitive;
mod terragrunt;
mod units;
mod values;
mod wrapping;

use rustc_hash::FxHashMap;

pub use cleaning::clean;
pub use landmark::{Landmark, applied_step, landmark};
pub use live::{is_failure, starts_plan};
pub use terragrunt::is_queue_line;
pub use wrapping::unwrap;

use super::json::{self, Refusal};
use super::{Announced, ReadError};
use crate::model::{Incomplete, Model, PlanFormat, PlanInfo};
use crate::value::Secrets;
use draft::Draft;
use reader::{Found, Reader};
use terragrunt::{Fault, plain_name};

/// `models` are the plans that came before the text in the same input.
pub fn read(text: &str, mut models: Vec<Model>, secrets: &mut Secrets) -> Result<Vec<Model>, ReadError> {
    let text = clean(text);
    let (units, run) = units::split(&text)?;
    let mut strays = PlanInfo::default();
    let mut refusals = Vec::new();
    let mut other_json = None;
    let mut missing_projects = Vec::new();
    let mut applied = Vec::new();
    for unit in &units {
        let mut reader = Reader::new(unit);
        reader.read_all()?;
        for found in reader.found {
            match found {
                Found::Text(draft) => models.push(draft.finish(secrets)),
                Found::Json { text, unit } => {
                    let mut plans = Vec::new();
                    let (rest, refusal) = json::read_leading(&text, &mut plans, secrets);
                    for info in plans.iter_mut().flat_map(|model| &mut model.plan) {
                        info.unit = unit.map(String::from);
                    }
                    models.append(&mut plans);
                    match refusal {
                        Some(Refusal { error, may_hide_a_plan: true }) => refusals.push((unit, error)),
                        _ if embedded::has_plan_key(rest) => refusals.push((unit, ReadError::PieceOfJson)),
                        Some(Refusal { error, .. }) => other_json = Some(error),
                        None => {}
                    }
                }
                Found::Refused { error, unit } => refusals.push((unit, error)),
                Found::Missing { reason, unit } => missing_projects.push(Fault { unit, reason, error: None }),
            }
        }
        applied.append(&mut reader.applied);
        strays.unread.append(&mut reader.draft.info.unread);
        strays.diagnostics.append(&mut reader.draft.info.diagnostics);
    }
    if models.is_empty()
        && let Some((_, error)) = refusals.first()
    {
        return Err(error.clone());
    }
    let has_broken_json = refusals.iter().any(|(_, error)| *error != ReadError::UnknownPrefix);
    add_refusals(&mut models, refusals, secrets);

    let planned: Vec<Option<&str>> = infos(&models).map(|info| info.unit.as_deref()).collect();
    let mut faults = run.faults(&planned);
    // Where Atlantis runs Terragrunt, a project's plans stand under the names of its units.
    let terragrunt_units = units.iter().filter(|unit| unit.is_terragrunt).count();
    if missing_projects.len() > terragrunt_units {
        add_projects(&mut models, missing_projects, secrets);
    }
    if models.is_empty() {
        // The log of `terragrunt init` or `validate` has units too, and is no plan at all.
        faults.retain(|fault| fault.error.is_some());
    }
    add_faults(&mut models, faults, secrets);
    if !applied.is_empty() {
        let mut announced = Announced::default();
        for model in &models {
            announced.add(model);
        }
        if let Some(reason) = announced.check(&applied) {
            models.push(absent_plan(None, reason, secrets));
        }
    }

    strays.unread.extend(run.warnings.iter().map(|line| (*line).into()));
    add_strays(&mut models, strays, secrets);
    // Any line that was not understood may be a piece of that JSON, with its secrets in the clear.
    if has_broken_json {
        for info in models.iter_mut().flat_map(|model| &mut model.plan) {
            info.unread.clear();
        }
    }
    match models.is_empty() {
        true if text.trim().is_empty() => Err(ReadError::Empty),
        true => Err(other_json.unwrap_or(ReadError::NoPlan)),
        false => Ok(models),
    }
}

fn infos(models: &[Model]) -> impl Iterator<Item = &PlanInfo> {
    models.iter().flat_map(|model| &model.plan)
}

/// Stands for a plan that should be in the input and is not.
pub fn absent_plan(unit: Option<&str>, reason: Incomplete, secrets: &mut Secrets) -> Model {
    let mut draft = Draft::default();
    draft.info.unit = unit.map(String::from);
    draft.info.format = PlanFormat::Text;
    draft.info.add_incomplete(reason);
    draft.into_model(secrets)
}

/// One entry for each unit is enough, since an event stream is refused line by line.
fn add_refusals(models: &mut Vec<Model>, mut refusals: Vec<(Option<&str>, ReadError)>, secrets: &mut Secrets) {
    refusals.dedup_by_key(|(unit, _)| *unit);
    for (unit, error) in refusals {
        models.push(absent_plan(unit, Incomplete::Unreadable(error.to_string()), secrets));
    }
}

fn add_projects(models: &mut Vec<Model>, projects: Vec<Fault<'_>>, secrets: &mut Secrets) {
    for project in projects {
        models.push(absent_plan(project.unit, project.reason, secrets));
    }
}

/// Puts each fault on the plan of its unit, or on an entry of its own.
fn add_faults(models: &mut Vec<Model>, faults: Vec<Fault<'_>>, secrets: &mut Secrets) {
    let mut by_unit = FxHashMap::default();
    for (index, info) in infos(models).enumerate() {
        if let Some(unit) = &info.unit {
            by_unit.insert(plain_name(unit).to_owned(), index);
        }
    }
    for fault in faults {
        let existing = match fault.unit {
            Some(unit) => by_unit.get(unit).copied(),
            // An error of the whole run repeats why a unit has no whole plan.
            None if fault.error.is_some() => models.iter().rposition(has_failed_or_is_lost),
            None => None,
        };
        let index = existing.unwrap_or(models.len());
        if existing.is_none() {
            models.push(absent_plan(fault.unit, fault.reason.clone(), secrets));
        }
        let mut remarks = PlanInfo { diagnostics: fault.error.into_iter().collect(), ..PlanInfo::default() };
        sensitive::hide(&mut [], &mut remarks, secrets);
        if let Some(info) = models.get_mut(index).and_then(|model| model.plan.as_mut()) {
            info.add_incomplete(fault.reason);
            info.diagnostics.append(&mut remarks.diagnostics);
        }
    }
}

fn has_failed_or_is_lost(model: &Model) -> bool {
    model.plan.as_ref().is_some_and(|info| info.has_failed() || info.is_cut_short())
}

/// What belongs to no plan is still passed on. Around JSON, that is only Terraform's warnings.
fn add_strays(models: &mut [Model], mut strays: PlanInfo, secrets: &mut Secrets) {
    sensitive::hide(&mut [], &mut strays, secrets);
    let last_text = models.iter_mut().flat_map(|model| &mut model.plan).rfind(|info| info.format != PlanFormat::Json);
    if let Some(info) = last_text {
        info.unread.append(&mut strays.unread);
        info.diagnostics.append(&mut strays.diagnostics);
    } else if let Some(info) = models.last_mut().and_then(|model| model.plan.as_mut()) {
        info.diagnostics.append(&mut strays.diagnostics);
    }
}
