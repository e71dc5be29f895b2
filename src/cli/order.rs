//! `whyplan order`.

use std::path::PathBuf;

use clap::Args;

use super::variables::VariableArgs;
use super::with_config::{self, ConfigChoice};
use super::{Error, Status, input, output};
use crate::analysis::Analysis;
use crate::render::order::{self, OrderFormat};
use crate::report::Builder;
use crate::source::Sources;
use crate::value::Secrets;

#[derive(Clone, Debug, Args)]
pub struct OrderArgs {
    /// A plan saved with -out, as JSON, or as text beside its config. "-" is standard input
    #[arg(value_name = "PLAN", default_value = "-")]
    plan: PathBuf,
    #[command(flatten)]
    config: ConfigChoice,
    #[command(flatten)]
    variables: VariableArgs,
    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    format: OrderFormat,
}

pub fn run(args: &OrderArgs) -> Result<Status, Error> {
    let (sources, mut secrets) = (Sources::default(), Secrets::default());
    let [plan] = <[_; 1]>::try_from(input::load(&args.plan, &mut secrets)?).map_err(|plans| {
        Error::Message(format!("the input holds {} plans, and each has its own order. Give one at a time", plans.len()))
    })?;
    let plan = with_config::attach(plan, &args.config, &args.variables, &sources, &mut secrets)?;
    let model = plan.model();
    if model.evidence().plan_is_broken() {
        return Err(Error::Message(
            "the plan failed or was cut short, so it has no order. `whyplan explain` says more".into(),
        ));
    }
    let analysis = Analysis::new(model);
    let order = analysis.order();
    if let Some(gap) = order.gap() {
        return Err(Error::Message(gap.message));
    }
    if order.destroyed().nth(1).is_some() && !order.destroyed().any(|id| order.knows(id)) {
        return Err(Error::Message(
            "this plan does not show what its resources depend on. Save it with `terraform plan -out=tfplan` and run \
             `whyplan order tfplan`, or name a config that still declares them with --config DIR"
                .into(),
        ));
    }
    let builder =
        Builder { sources: &sources, secrets: &secrets, current_dir: &std::env::current_dir().unwrap_or_default() };
    let (report, color) = (builder.order(&analysis), args.format == OrderFormat::Text && output::has_color());
    output::with_stdout(color, |out| order::write(out, &report, args.format, output::width(), color))?;
    Ok(Status::Fine)
}
