//! Gets plans in: from files, from standard input, and from saved plans.

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use super::{Error, Status, pipe, saved};
pub use crate::driver::LoadedPlan;
use crate::model::{Gap, GapKind, Model};
use crate::plan::{self, ReadError};
use crate::render::Format;
use crate::source;
use crate::value::Secrets;

/// The JSON of a plan with 30,000 changes is about a tenth of this.
pub const MAX_PLAN_BYTES: usize = 1 << 30;

/// Analyses plans and prints their report.
pub type Explain<'a> = dyn FnMut(Vec<LoadedPlan>, &mut Secrets) -> Result<Status, Error> + 'a;

/// Explains the plans in the files. Standard input alone is followed live, since Terraform may be waiting at a prompt.
pub fn read(
    paths: &[PathBuf],
    format: Format,
    secrets: &mut Secrets,
    explain: &mut Explain<'_>,
) -> Result<Status, Error> {
    if paths.len() <= 1 && paths.iter().all(|path| is_stdin(path)) && !io::stdin().is_terminal() {
        return pipe::follow(format, secrets, explain);
    }
    let mut plans = if paths.is_empty() { load(Path::new("-"), secrets)? } else { Vec::new() };
    for path in paths {
        for mut plan in load(path, secrets)? {
            if let Some(info) = plan.model.plan.as_mut().filter(|_| paths.len() > 1) {
                let file = path.display().to_string();
                info.unit = Some(info.unit.take().map_or_else(|| file.clone(), |unit| format!("{file}: {unit}")));
            }
            plans.push(plan);
        }
    }
    explain(plans, secrets)
}

/// The plans in one file, or for `-` in standard input.
pub fn load(path: &Path, secrets: &mut Secrets) -> Result<Vec<LoadedPlan>, Error> {
    if is_stdin(path) {
        if io::stdin().is_terminal() {
            writeln!(io::stderr(), "Paste a plan and press Ctrl-D, or run `terraform plan 2>&1 | whyplan`.").ok();
        }
        let bytes = read_limited(io::stdin().lock(), 0).map_err(|error| cannot_read("standard input", &error))?;
        return from_bytes(bytes, None, secrets);
    }
    let name = path.display().to_string();
    let bytes = read_file(path).map_err(|error| cannot_read(&name, &error))?;
    from_bytes(bytes, Some(path), secrets).map_err(|error| Error::Message(format!("{name}: {error}")))
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn cannot_read(name: &str, error: &io::Error) -> Error {
    Error::Message(format!("cannot read {name}: {error}"))
}

pub fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {} GB", MAX_PLAN_BYTES >> 30))
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    if path.is_dir() {
        return Err(io::Error::other("it is a folder, not a plan. `whyplan check` reads a config"));
    }
    let file = std::fs::File::open(path)?;
    let size = usize::try_from(file.metadata()?.len()).ok().filter(|size| *size <= MAX_PLAN_BYTES);
    read_limited(file, size.ok_or_else(too_large)?)
}

fn read_limited(reader: impl Read, expected: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected + 1)?;
    reader.take(MAX_PLAN_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_PLAN_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// `path` is where the bytes came from, if that was a file.
pub fn from_bytes(bytes: Vec<u8>, path: Option<&Path>, secrets: &mut Secrets) -> Result<Vec<LoadedPlan>, Error> {
    if saved::is_saved_plan(&bytes) {
        return saved::load(&bytes, path, secrets);
    }
    Ok(from_output(bytes, secrets)?)
}

/// Reads what Terraform printed, as text or as JSON.
pub fn from_output(bytes: Vec<u8>, secrets: &mut Secrets) -> Result<Vec<LoadedPlan>, ReadError> {
    let decoded = source::decode(&bytes);
    let damage = decoded.error();
    let loaded = |mut model: Model| {
        model.gaps.extend(damage.iter().map(|damage| {
            Gap::new(GapKind::IncompletePlan, format!("some characters of the plan are lost, since {damage}"))
        }));
        let folder = model.plan.as_ref().and_then(|info| info.unit.as_ref()).map(PathBuf::from);
        // The name comes from the input, so it may not lead out of the current folder.
        let folder = folder.filter(|folder| folder.is_relative() && !source::normalize(folder).starts_with(".."));
        LoadedPlan { model, source: None, folder }
    };
    Ok(plan::read(&decoded.text, secrets)?.into_iter().map(loaded).collect())
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Error {
        Error::Message(error.to_string())
    }
}
