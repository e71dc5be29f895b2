//! Writes reports to standard output.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};

use super::Error;
use super::args::OutputArgs;
use crate::render::{self, Format, Options};
use crate::report::{Detail, Report};

/// For a pipe or a log, where there is no terminal to ask.
const DEFAULT_WIDTH: usize = 100;
/// The most characters that GitHub takes in a comment.
const DEFAULT_MAX_SIZE: usize = 65_536;

/// There are several reports where the input held several plans.
pub fn print(reports: &[Report], args: &OutputArgs) -> Result<(), Error> {
    let color = args.format == Format::Text && has_color();
    let options = Options {
        format: args.format,
        min_severity: args.min_severity,
        width: width(),
        color,
        max_size: max_size(reports, args),
        folder: folder_in_workspace().unwrap_or_default(),
    };
    match with_stdout(color, |out| render::write(out, reports, &options)) {
        // A reader that has seen enough, such as `head`, must not turn a tripped gate into success.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}

/// `--full` cuts nothing, unless a limit is given too.
fn max_size(reports: &[Report], args: &OutputArgs) -> usize {
    match args.max_size {
        Some(given) => given as usize,
        None if reports.iter().any(|report| report.detail() == Detail::Full) => usize::MAX,
        None => DEFAULT_MAX_SIZE,
    }
}

pub fn with_stdout(color: bool, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let stdout = io::stdout().lock();
    // Old Windows consoles need their colours translated. Plain text goes out untouched, which is faster.
    let mut out = BufWriter::new(if color { AutoStream::always(stdout) } else { AutoStream::always_ansi(stdout) });
    write(&mut out)?;
    out.flush()
}

/// Honours `--color`, `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn has_color() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

pub fn width() -> usize {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|columns| *columns > 0);
    let measured = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    asked.or_else(measured).unwrap_or(DEFAULT_WIDTH)
}

fn folder_in_workspace() -> Option<PathBuf> {
    let workspace = PathBuf::from(std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
    Some(std::env::current_dir().ok()?.canonicalize().ok()?.strip_prefix(workspace).ok()?.into())
}
