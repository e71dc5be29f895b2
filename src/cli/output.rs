//! Writes reports to standard output, in the format, width and colour that the flags and the terminal ask for.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use clap::Args;

use crate::driver::FixDisplay;
use crate::render::{self, Format, Options};
use crate::report::{Detail, Report, Severity};

/// The width for a pipe or a log, where there is no terminal to ask.
const DEFAULT_WIDTH: usize = 100;
/// The most characters that GitHub takes in a comment.
const DEFAULT_MAX_SIZE: usize = 65_536;

#[derive(Clone, Debug, Args)]
pub struct OutputArgs {
    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    /// Leave out findings below this severity. JSON always holds every finding
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "warning")]
    pub min_severity: Severity,
    /// The most characters that a Markdown report may have. The default is 65536, GitHub's limit for a comment
    #[arg(long, value_name = "CHARACTERS", value_parser = clap::value_parser!(u32).range(1000..))]
    pub max_size: Option<u32>,
}

impl OutputArgs {
    /// What a report in this format shows of its fixes.
    pub fn fix_display(&self) -> FixDisplay {
        FixDisplay {
            lowest_severity: if self.format == Format::Json { Severity::Note } else { self.min_severity },
            includes_edits: self.format == Format::Sarif,
        }
    }
}

/// There are several reports where the input held several plans.
pub fn print_reports(reports: &[Report], args: &OutputArgs) -> io::Result<()> {
    let options = Options {
        format: args.format,
        min_severity: args.min_severity,
        width: width(),
        color: args.format == Format::Text && has_color(),
        max_size: max_size(reports, args),
        folder: current_dir_in_github_workspace().unwrap_or_default(),
    };
    match with_stdout(options.color, |out| render::write(out, reports, &options)) {
        // A reader that has seen enough, such as `head`, must not hide a tripped gate or a failed plan.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// `--full` cuts nothing, unless a limit is given too.
fn max_size(reports: &[Report], args: &OutputArgs) -> usize {
    if let Some(max_size) = args.max_size {
        return max_size as usize;
    }
    let is_full = reports.iter().any(|report| report.detail() == Detail::Full);
    if is_full { usize::MAX } else { DEFAULT_MAX_SIZE }
}

/// Lets `write` print to buffered standard output. `has_color` says whether it will print colour codes.
pub fn with_stdout(has_color: bool, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let stdout = io::stdout().lock();
    // Old Windows consoles need their colours translated. Plain text goes out untouched, which is faster.
    let mut out = BufWriter::new(if has_color { AutoStream::always(stdout) } else { AutoStream::always_ansi(stdout) });
    write(&mut out)?;
    out.flush()
}

/// Whether standard output takes colour, by `--color`, `NO_COLOR`, `CLICOLOR_FORCE` and the terminal.
pub fn has_color() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// The number of columns to wrap at. `COLUMNS` comes before the terminal's own width.
pub fn width() -> usize {
    let requested: Option<usize> = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    if let Some(columns) = requested
        && columns > 0
    {
        return columns;
    }
    terminal_size::terminal_size_of(io::stdout()).map_or(DEFAULT_WIDTH, |(width, _)| usize::from(width.0))
}

/// GitHub places an annotation by its path from the top of the checkout, and a report's paths start at the current folder.
fn current_dir_in_github_workspace() -> Option<PathBuf> {
    let workspace = PathBuf::from(std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
    let current_dir = std::env::current_dir().ok()?.canonicalize().ok()?;
    current_dir.strip_prefix(workspace).ok().map(PathBuf::from)
}
