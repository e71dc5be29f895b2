//! Prints reports. Nothing here sees more than the report.

mod json;
mod outline;
mod terminal;
mod words;

use std::io::{self, Write};

pub use words::printable;

use crate::report::{Report, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub struct Options {
    pub format: Format,
    /// JSON holds every finding all the same.
    pub min_severity: Severity,
    /// The terminal's, in columns.
    pub width: usize,
    pub color: bool,
}

/// There are several reports where the input held several plans.
pub fn write(out: &mut dyn Write, reports: &[Report], options: &Options) -> io::Result<()> {
    match options.format {
        Format::Text => terminal::write(out, reports, options),
        Format::Json => json::write(out, reports),
    }
}
