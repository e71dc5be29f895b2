//! Loads the plans in what Terraform printed: the text of `plan` or `show`, or the JSON of `show -json`.

use std::path::PathBuf;

use crate::cli::Error;
use crate::driver::LoadedPlan;
use crate::model::{Gap, GapKind, Model};
use crate::plan::{self, ReadError};
use crate::source;
use crate::value::Secrets;

pub fn from_output(bytes: &[u8], secrets: &mut Secrets) -> Result<Vec<LoadedPlan>, ReadError> {
    let decoded = source::decode(bytes);
    let decode_error = decoded.error();
    let mut plans = Vec::new();
    for mut model in plan::read(&decoded.text, secrets)? {
        if let Some(error) = &decode_error {
            let message = format!("some characters of the plan are lost, since {error}");
            model.gaps.push(Gap::new(GapKind::IncompletePlan, message));
        }
        plans.push(LoadedPlan { folder: folder_of_unit(&model), model, source: None });
    }
    Ok(plans)
}

/// Terragrunt and Atlantis name each plan after its folder. The name comes from the input, so it is not trusted to
/// lead out of the current folder.
fn folder_of_unit(model: &Model) -> Option<PathBuf> {
    let folder = PathBuf::from(model.plan.as_ref()?.unit.as_ref()?);
    let stays_inside = folder.is_relative() && !source::normalize(&folder).starts_with("..");
    if stays_inside { Some(folder) } else { None }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Error {
        Error::Message(error.to_string())
    }
}
