//! The command line. Standard streams, child processes and writing files live here and nowhere else.

mod args;
mod baseline;
mod check;
mod commit;
mod dry_run;
mod explain;
mod fix;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod input;
mod lsp;
mod manual;
mod order;
mod output;
mod pipe;
mod plan;
mod saved;
mod silence;
mod variables;
mod with_config;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use args::{Cli, Command};

/// Walking nested values and expressions is recursive, within limits that this much stack covers.
const STACK_BYTES: usize = 256 << 20;

/// How a command ended. The later ones win where several plans give different ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine,
    /// `check` found something, or a gate tripped.
    Flagged,
    Failed,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    /// A sentence for the user that names the cause, and what to do where that is not plain.
    #[error("{0}")]
    Message(String),
    #[error("{0}")]
    Config(#[from] crate::config::Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

/// Runs the command that the process was started with.
pub fn run() -> ExitCode {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global().ok();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(status);
    ExitCode::from(match worker.map_or_else(|_| status(), |worker| worker.join().unwrap_or(Status::Failed)) {
        Status::Fine => 0,
        Status::Failed => 1,
        Status::Flagged => 2,
    })
}

fn status() -> Status {
    let cli = match Cli::try_parse_from(args::canonical(std::env::args_os().collect())) {
        Ok(cli) => cli,
        Err(usage) => {
            usage.print().ok();
            // clap's own status for bad usage is 2, which here means findings.
            return if usage.use_stderr() { Status::Failed } else { Status::Fine };
        }
    };
    match dispatch(cli) {
        Ok(status) => status,
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Status::Fine,
        Err(error) => {
            writeln!(io::stderr(), "whyplan: {}", crate::render::printable(&error.to_string())).ok();
            Status::Failed
        }
    }
}

fn dispatch(cli: Cli) -> Result<Status, Error> {
    cli.global.apply_color();
    match cli.command.unwrap_or(Command::Explain(cli.explain)) {
        Command::Check(args) => check::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Fix(args) => fix::run(&args),
        Command::Order(args) => order::run(&args),
        Command::Plan(args) => plan::run(&args),
        Command::Rule(args) => manual::rule(&args),
        Command::Lsp(args) => lsp::run(&args),
        Command::Completions(args) => manual::completions(&args),
        Command::Man => manual::man_page(),
    }
}
