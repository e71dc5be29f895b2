//! Prints reports. Nothing here sees more than the report.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn write(out: &mut impl Write, reports: &[Report], _format: Format) -> io::Result<()> {
    reports.iter().try_for_each(|report| writeln!(out, "{}", serde_json::to_string_pretty(report)?))
}

/// The text with every control character but a line feed spelled out, so that it cannot drive a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let spell = |c: char| if c.is_control() && c != '\n' { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(spell).collect::<String>().into()
}
