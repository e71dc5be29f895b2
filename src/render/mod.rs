//! Prints reports. Nothing here sees more than the report.

mod alerts;
mod github;
mod graph;
mod html;
mod json;
pub mod manual;
mod markdown;
pub mod order;
mod outline;
mod sarif;
mod terminal;
mod words;

use std::io::{self, Write};
use std::path::PathBuf;

pub use json::pretty as write_json;
pub use terminal::fixes::write as write_fixes;
pub use terminal::manual::{index as manual_index, manual_page};
pub use words::{distinct, printable};

use crate::report::{Report, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
    Github,
    Html,
}

pub struct Options {
    pub format: Format,
    /// JSON holds every finding all the same.
    pub min_severity: Severity,
    /// The terminal's, in columns.
    pub width: usize,
    pub color: bool,
    /// The most characters that Markdown may have.
    pub max_size: usize,
    /// The current folder within the repository. GitHub takes paths from the repository's root.
    pub folder: PathBuf,
}

impl Options {
    fn in_repository(&self, file: &str) -> String {
        let mut folder = self.folder.clone();
        let mut file = file;
        while let Some(rest) = file.strip_prefix("../")
            && folder.pop()
        {
            file = rest;
        }
        folder.join(file).to_string_lossy().replace('\\', "/")
    }
}

/// There are several reports where the input held several plans.
pub fn write(out: &mut dyn Write, reports: &[Report], options: &Options) -> io::Result<()> {
    match options.format {
        Format::Text => terminal::write(out, reports, options),
        Format::Json => json::write(out, reports),
        Format::Markdown => markdown::write(out, reports, options),
        Format::Sarif => sarif::write(out, reports, options),
        Format::Github => github::write(out, reports, options),
        Format::Html => html::write(out, reports, options),
    }
}
