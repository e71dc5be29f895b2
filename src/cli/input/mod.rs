//! Loads plans from files and from standard input. What a plan is, text, JSON or a saved zip, follows from its content
//! and never from its name.

mod printed;
pub mod saved;

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

pub use printed::from_output;

use super::Error;
use crate::driver::LoadedPlan;
use crate::value::Secrets;

/// The JSON of a plan with 30,000 changes is about a tenth of this.
pub const MAX_PLAN_BYTES: usize = 1 << 30;
/// The path that stands for standard input.
const STDIN: &str = "-";

/// Whether the only input is standard input that is not a terminal. Terraform may then be waiting at a prompt on the
/// other end, so it must not simply be read to its end.
pub fn is_only_a_pipe(paths: &[PathBuf]) -> bool {
    paths.len() <= 1 && paths.iter().all(|path| path.as_os_str() == STDIN) && !io::stdin().is_terminal()
}

/// The plans in all the files, or without any in standard input. Plans from several files are named after their file.
pub fn load_all(paths: &[PathBuf], secrets: &mut Secrets) -> Result<Vec<LoadedPlan>, Error> {
    match paths {
        [] => load(Path::new(STDIN), secrets),
        [only] => load(only, secrets),
        several => {
            let mut plans = Vec::new();
            for path in several {
                plans.extend(load(path, secrets)?.into_iter().map(|plan| named_after_file(plan, path)));
            }
            Ok(plans)
        }
    }
}

fn named_after_file(mut plan: LoadedPlan, path: &Path) -> LoadedPlan {
    if let Some(info) = &mut plan.model.plan {
        info.unit = Some(match &info.unit {
            Some(unit) => format!("{}: {unit}", path.display()),
            None => path.display().to_string(),
        });
    }
    plan
}

/// The plans in one file, or for `-` in standard input.
pub fn load(path: &Path, secrets: &mut Secrets) -> Result<Vec<LoadedPlan>, Error> {
    if path.as_os_str() == STDIN {
        if io::stdin().is_terminal() {
            writeln!(io::stderr(), "Paste a plan and press Ctrl-D, or run `terraform plan 2>&1 | whyplan`.").ok();
        }
        let bytes = read_limited(io::stdin().lock(), 0).map_err(cannot_read_stdin)?;
        return from_bytes(&bytes, None, secrets);
    }
    let name = path.display();
    let bytes = read_file(path).map_err(|error| Error::Message(format!("cannot read {name}: {error}")))?;
    from_bytes(&bytes, Some(path), secrets).map_err(|error| Error::Message(format!("{name}: {error}")))
}

/// `path` is where the bytes came from, if that was a file.
pub fn from_bytes(bytes: &[u8], path: Option<&Path>, secrets: &mut Secrets) -> Result<Vec<LoadedPlan>, Error> {
    if saved::is_saved_plan(bytes) {
        return saved::load(bytes, path, secrets);
    }
    Ok(from_output(bytes, secrets)?)
}

pub fn cannot_read_stdin(error: io::Error) -> Error {
    Error::Message(format!("cannot read standard input: {error}"))
}

pub fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {} GB", MAX_PLAN_BYTES >> 30))
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    if path.is_dir() {
        return Err(io::Error::other("it is a folder, not a plan. `whyplan check` reads a config"));
    }
    let file = std::fs::File::open(path)?;
    match usize::try_from(file.metadata()?.len()) {
        Ok(size) if size <= MAX_PLAN_BYTES => read_limited(file, size),
        _ => Err(too_large()),
    }
}

/// The limit is checked while reading too, since a pipe or a device states no size.
fn read_limited(reader: impl Read, expected_size: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // With one byte to spare, the buffer need not double just to find the end.
    bytes.try_reserve_exact(expected_size + 1)?;
    reader.take(MAX_PLAN_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_PLAN_BYTES { Err(too_large()) } else { Ok(bytes) }
}
