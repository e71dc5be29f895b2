//! Prints the order of a plan's destroys.

mod graph;
mod text;

use std::io::{self, Write};

use super::json;
use crate::report::order::OrderReport;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OrderFormat {
    Text,
    Json,
    Mermaid,
    Dot,
}

pub fn write(
    out: &mut dyn Write,
    report: &OrderReport,
    format: OrderFormat,
    width: usize,
    color: bool,
) -> io::Result<()> {
    match format {
        OrderFormat::Text => text::write(out, report, width, color),
        OrderFormat::Json => json::pretty(out, report),
        OrderFormat::Mermaid => graph::mermaid(out, report),
        OrderFormat::Dot => graph::dot(out, report),
    }
}
