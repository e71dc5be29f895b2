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

pub fn run(args: &ExplainArgs) -> Result<Status, Error> {
    let (sources, mut secrets) = (crate::source::Sources::default(), crate::value::Secrets::default());
    let path = args.plans.first().cloned().unwrap_or("/dev/stdin".into());
    let models = crate::plan::read(std::fs::read_to_string(path)?, &mut secrets)
        .map_err(|error| Error::Message(error.to_string()))?;
    let builder =
        crate::report::Builder { sources: &sources, secrets: &secrets, current_dir: &std::env::current_dir()? };
    let report = |model| {
        let analysis = crate::analysis::Analysis::new(model);
        let findings = analysis.findings().iter().map(|finding| builder.finding(model, finding)).collect();
        crate::report::Report { plan: builder.plan(&analysis, None), ..builder.report(findings, &model.gaps) }
    };
    super::output::print(&models.iter().map(report).collect::<Vec<_>>(), &args.options.output)?;
    Ok(Status::Fine)
}
