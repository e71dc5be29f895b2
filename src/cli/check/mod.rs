//! `whyplan check`.

mod checker;
mod groups;
mod progress;
mod safe_fixes;

use std::path::PathBuf;

use clap::Args;

pub use checker::Checker;

use super::args::OutputArgs;
use super::variables::VariableArgs;
use super::{Error, Status};
use crate::analysis::Severity;
use crate::config::Loader;
use crate::source::{Disk, Sources};

#[derive(Clone, Debug, Args)]
pub struct CheckArgs {
    /// Folders to search for root modules, or files, which stand for their folder
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub variables: VariableArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub baseline: super::baseline::BaselineArgs,
}

pub fn run(args: &CheckArgs) -> Result<Status, Error> {
    let current_dir =
        std::env::current_dir().map_err(|error| Error::Message(format!("cannot read the current folder: {error}")))?;
    let (sources, inputs) = (Sources::default(), args.variables.inputs());
    let checker = Checker {
        files: &Disk,
        sources: &sources,
        inputs: &inputs,
        current_dir: &current_dir,
        wants_edits: args.output.wants_edits(),
        lowest_shown: args.output.lowest_shown(),
    };
    let progress = progress::Progress::start();
    // The process ends with this command, and freeing every syntax tree first would only make it slower.
    let loader = std::mem::ManuallyDrop::new(Loader::new(&Disk, &sources));
    let report = checker.check(&loader, &args.paths, &|done, total| progress.show(done, total));
    drop(progress);
    let mut report = report?;
    args.baseline.apply(&mut report)?;
    if let Some(checked) = &mut report.checked {
        checked.paths = args.paths.iter().map(|path| path.display().to_string()).collect();
    }

    let threshold = args.output.min_severity.max(Severity::Warning);
    let is_flagged = report.findings.iter().any(|finding| finding.severity >= threshold);
    super::output::print(&[report], &args.output)?;
    Ok(if is_flagged { Status::Flagged } else { Status::Fine })
}
