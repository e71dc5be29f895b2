//! Writes reports to standard output.

use std::io::{BufWriter, Write};

use super::Error;
use super::args::OutputArgs;
use crate::render;
use crate::report::Report;

/// There are several reports where the input held several plans.
pub fn print(reports: &[Report], args: &OutputArgs) -> Result<(), Error> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    render::write(&mut out, reports, args.format)?;
    Ok(out.flush()?)
}
