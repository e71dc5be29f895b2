//! `whyplan explain`.

use std::path::PathBuf;

use clap::Args;

use super::args::{OutputArgs, VariableArgs};
use super::input::{self, Explain, LoadedPlan};
use super::{Error, Status};
use crate::model::Model;
use crate::value::Secrets;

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
    with_explainer(&args.options, |secrets, explain| {
        input::read(&args.plans, args.options.output.format, secrets, explain)
    })
}

/// Prepares what the options ask for, and leaves getting the plans to the caller.
pub fn with_explainer(
    options: &ExplainOptions,
    get_plans: impl FnOnce(&mut Secrets, &mut Explain<'_>) -> Result<Status, Error>,
) -> Result<Status, Error> {
    let mut secrets = Secrets::default();
    let previous = options.previous.as_ref().map(|path| input::load(path, &mut secrets)).transpose()?;
    let previous = previous.as_ref().and_then(|plans| plans.last()).map(|plan| &plan.model);
    get_plans(&mut secrets, &mut |plans, secrets| report(plans, previous, options, secrets))
}

fn report(
    plans: Vec<LoadedPlan>,
    previous: Option<&Model>,
    options: &ExplainOptions,
    secrets: &mut Secrets,
) -> Result<Status, Error> {
    let sources = crate::source::Sources::default();
    let builder = crate::report::Builder { sources: &sources, secrets, current_dir: &std::env::current_dir()? };
    let report = |model| {
        let analysis = crate::analysis::Analysis::new(model);
        let findings = analysis.findings().iter().map(|finding| builder.finding(model, finding)).collect();
        crate::report::Report { plan: builder.plan(&analysis, previous), ..builder.report(findings, &model.gaps) }
    };
    super::output::print(&plans.iter().map(|plan| report(&plan.model)).collect::<Vec<_>>(), &options.output)?;
    let failed = plans.iter().flat_map(|plan| &plan.model.plan).any(|info| info.failed || info.cut_short);
    Ok(if failed { Status::Failed } else { Status::Fine })
}
