//! `whyplan explain`.

use std::path::PathBuf;

use clap::Args;

use super::args::{OutputArgs, VariableArgs};
use super::{Error, Status};

#[derive(Clone, Debug, Args)]
pub struct ExplainArgs {
    /// A plan as text, as JSON or saved with -out. Without one, or with "-", standard input
    #[arg(value_name = "PLAN")]
    pub plans: Vec<PathBuf>,
    #[command(flatten)]
    pub options: ExplainOptions,
}

#[derive(Clone, Debug, Args)]
pub struct ExplainOptions {
    /// The plan's root module [default: the current folder, if it matches the plan]
    #[arg(long, value_name = "DIR")]
    pub config: Option<PathBuf>,
    /// Use the plan alone
    #[arg(long, conflicts_with = "config")]
    pub no_config: bool,
    /// An earlier plan, to tell which changes came back or flipped since
    #[arg(long, value_name = "PLAN")]
    pub previous: Option<PathBuf>,
    #[command(flatten)]
    pub variables: VariableArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

pub fn run(_args: &ExplainArgs) -> Result<Status, Error> {
    Err(Error::Message("no plan reader is built in".into()))
}
