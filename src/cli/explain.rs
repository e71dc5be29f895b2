//! `whyplan explain`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::args::OutputArgs;
use super::input::{self, Explain, LoadedPlan};
use super::silence::{Comments, Settings};
use super::variables::VariableArgs;
use super::with_config::{self, ConfigChoice, Configured};
use super::{Error, Status};
use crate::analysis::{Analysis, Severity};
use crate::fix::{Context, Mentions};
use crate::model::Model;
use crate::report::{Builder, Detail, Gate, Report};
use crate::source::{Disk, Sources};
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
    #[command(flatten)]
    pub config: ConfigChoice,
    /// An earlier plan, to tell which changes came back or flipped since
    #[arg(long, value_name = "PLAN")]
    pub previous: Option<PathBuf>,
    /// Show every address and every value, with nothing folded or cut
    #[arg(long)]
    pub full: bool,
    /// Exit with 2 on any of: access-loss, outside-access-loss, access-gain, destroy, replace, a cause, a rule
    #[arg(long, value_name = "GATES", value_delimiter = ',')]
    pub fail_on: Vec<Gate>,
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
    let previous: Vec<Model> = previous.into_iter().flatten().map(|plan| plan.model).collect();
    get_plans(&mut secrets, &mut |plans, secrets| explain(plans, &previous, options, secrets))
}

fn explain(
    plans: Vec<LoadedPlan>,
    previous: &[Model],
    options: &ExplainOptions,
    secrets: &mut Secrets,
) -> Result<Status, Error> {
    if plans.is_empty() {
        return Ok(gate(&[], &options.fail_on));
    }
    let sources = Sources::default();
    // Every config is read before any report is built, since one may show that a value in another plan is secret.
    let attach = |plan| with_config::attach(plan, &options.config, &options.variables, &sources, secrets);
    let plans = plans.into_iter().map(attach).collect::<Result<Vec<_>, _>>()?;
    let builder = Builder { sources: &sources, secrets, current_dir: &std::env::current_dir().unwrap_or_default() };
    let reports = plans.iter().map(|plan| report(builder, plan, previous, options)).collect::<Result<Vec<_>, _>>()?;
    let printed = super::output::print(&reports, &options.output);
    let status = gate(&reports, &options.fail_on);
    match printed {
        // A reader that closes the pipe early must not open a gate, nor hide that the plan failed.
        Err(Error::Output(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => {}
        printed if status == Status::Fine => printed?,
        _ => {}
    }

    let failed = plans.iter().flat_map(|plan| &plan.model().plan).any(|info| info.failed || info.cut_short);
    // Nothing is explained after this, and freeing a large plan piece by piece is slow.
    std::mem::forget((plans, reports));
    Ok(if failed { Status::Failed } else { status })
}

/// Names each gate that trips, on standard error.
fn gate(reports: &[Report], gates: &[Gate]) -> Status {
    let mut status = Status::Fine;
    for gate in gates {
        if let Some(why) = gate.tripped(reports) {
            writeln!(std::io::stderr(), "whyplan: --fail-on {gate}: {}", crate::render::printable(&why)).ok();
            status = Status::Flagged;
        }
    }
    status
}

fn report(builder: Builder, plan: &Configured, previous: &[Model], options: &ExplainOptions) -> Result<Report, Error> {
    let model = plan.model();
    let analysis = Analysis::new(model);
    let (mut findings, mut gaps) = (analysis.findings(), model.gaps.clone());
    if let Configured::Joined(evaluated) = plan {
        let root = model.config.as_ref().map_or(Path::new(""), |config| &config.root);
        let settings =
            Settings::locate(&Disk, root).map(|path| Settings::read(&Disk, &path)).transpose()?.unwrap_or_default();
        let comments = Comments::of(evaluated);
        findings.retain(|finding| !comments.silences(finding) && !settings.silences(&Disk, builder.sources, finding));
    }
    let (findings, elsewhere): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.concerns_plan(model));
    if elsewhere.iter().any(|finding| finding.severity > Severity::Note) {
        gaps.push(
            "the config has findings in resources that this plan does not change; `whyplan check` shows them".into(),
        );
    }

    fn unit(model: &Model) -> Option<&String> {
        model.plan.as_ref()?.unit.as_ref()
    }
    let previous =
        previous.iter().rfind(|earlier| previous.len() == 1 || unit(model).is_none() || unit(earlier) == unit(model));
    let mentions = Mentions::default();
    let fixes = match plan {
        Configured::Joined(evaluated) => Some(Context::new(&analysis, &evaluated.tree, &mentions)),
        Configured::Alone(_) => None,
    };
    let wants_edits = options.output.format == crate::render::Format::Sarif;
    let preview = wants_edits.then(|| builder.preview(model));
    let findings =
        findings.iter().map(|finding| builder.finding_with_fix(model, fixes, finding, preview.as_ref())).collect();
    let detail = if options.full { Detail::Full } else { Detail::Compact };
    let plan = builder.plan(&analysis, previous, detail);
    gaps.extend(analysis.gaps());
    Ok(Report { plan, ..builder.report(findings, &gaps) })
}
