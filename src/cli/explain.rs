//! `whyplan explain`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use rustc_hash::FxHashMap;

use super::args::OutputArgs;
use super::dry_run::DryRun;
use super::fix::Selection;
use super::input::{self, Explain, LoadedPlan};
use super::silence::{Comments, Settings};
use super::variables::VariableArgs;
use super::with_config::{self, ConfigChoice, Configured};
use super::{Error, Status};
use crate::analysis::{Analysis, Severity};
use crate::config::{Loader, Role};
use crate::fix::{Callers, Context, FindingKey, UseIndex, propose};
use crate::model::{Gap, GapKind, Model};
use crate::report::{Builder, Detail, Finding, Gate, Report};
use crate::source::{Disk, Sources, normalize};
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
    let failed = plans.iter().any(|plan| plan.model().evidence().plan_is_broken());
    let reports = plans.into_iter().map(|plan| report(builder, plan, previous, options));
    let reports = reports.collect::<Result<Vec<_>, _>>()?;
    let printed = super::output::print(&reports, &options.output);
    let status = gate(&reports, &options.fail_on);
    match printed {
        // A reader that closes the pipe early must not open a gate, nor hide that the plan failed.
        Err(Error::Output(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => {}
        printed if status == Status::Fine => printed?,
        _ => {}
    }

    // Nothing is explained after this, and freeing a large report piece by piece is slow.
    std::mem::forget(reports);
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

fn report(builder: Builder, plan: Configured, previous: &[Model], options: &ExplainOptions) -> Result<Report, Error> {
    let model = plan.model();
    let analysis = Analysis::new(model);
    let (mut findings, mut gaps) = (analysis.findings(), model.gaps.clone());
    let mut settings = Settings::default();
    if let Configured::Joined(evaluated) = &plan {
        let root = model.config.as_ref().map_or(Path::new(""), |config| &config.root);
        if let Some(path) = Settings::locate(&Disk, root) {
            settings = Settings::read(&Disk, &path)?;
        }
        let comments = Comments::of(evaluated);
        findings.retain(|finding| !comments.silences(finding) && !settings.silences(&Disk, builder.sources, finding));
    }
    let (findings, elsewhere): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.concerns_plan(model));
    if elsewhere.iter().any(|finding| finding.severity > Severity::Note) {
        gaps.push(Gap::new(
            GapKind::FindingsElsewhere,
            "the config has findings in resources that this plan does not change; `whyplan check` shows them",
        ));
    }

    fn unit(model: &Model) -> Option<&String> {
        model.plan.as_ref()?.unit.as_ref()
    }
    let previous =
        previous.iter().rfind(|earlier| previous.len() == 1 || unit(model).is_none() || unit(earlier) == unit(model));
    let detail = if options.full { Detail::Full } else { Detail::Compact };
    let plan_report = builder.plan(&analysis, previous, detail);
    gaps.extend(analysis.gaps());

    let mut reported: Vec<_> = findings.iter().map(|finding| builder.finding(model, finding)).collect();
    let mut unconfirmed = Vec::new();
    if let Configured::Joined(evaluated) = &plan {
        let use_index = UseIndex::default();
        let cx = Context::new(&analysis, &evaluated.tree, &use_index);
        let preview = options.output.wants_edits().then(|| builder.preview(model));
        for (finding, reported) in findings.iter().zip(&mut reported) {
            match propose(cx, finding) {
                Some(fix) if fix.is_safe() => unconfirmed.push((FindingKey::of(finding), reported)),
                Some(fix) => reported.set_fix(builder.shown_fix(&fix, preview.as_ref())),
                None => {}
            }
        }
    }
    drop(analysis);
    unconfirmed.retain(|(_, finding)| finding.severity >= options.output.lowest_shown());
    match plan {
        Configured::Joined(evaluated) if !unconfirmed.is_empty() => {
            confirm_safe_fixes(builder, evaluated.model, &settings, options, unconfirmed);
        }
        // Freeing a large plan piece by piece is slow, and the process soon ends.
        plan => std::mem::forget(plan),
    }
    Ok(Report { plan: plan_report, ..builder.report(reported, &gaps) })
}

/// Runs in memory what the report's `Fix:` lines say: `whyplan fix --rule`, with the plan for the rules that need it.
fn confirm_safe_fixes(
    builder: Builder,
    model: Model,
    settings: &Settings,
    options: &ExplainOptions,
    findings: Vec<(FindingKey, &mut Finding)>,
) {
    // `fix` reads the folder, which has changed since such a plan was saved.
    let Some(config) = model.config.as_ref().filter(|config| !config.is_from_saved_plan) else { return };
    if settings.excludes(&Disk, &config.root) {
        return;
    }
    let roots = [(config.root.clone(), Role::Root)];
    let settings = FxHashMap::from_iter([(normalize(&config.root), settings)]);
    let loader = Loader::new(&Disk, builder.sources);
    let callers = Callers::new(&loader, builder.current_dir);
    let inputs = options.variables.inputs();

    let (with_plan, without_plan): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|(_, finding)| finding.rule.is_fixed_with_plan());
    let plan = if with_plan.is_empty() { None } else { Some(model.without_config()) };
    for (plan, findings) in [(plan, with_plan), (None, without_plan)] {
        if findings.is_empty() {
            continue;
        }
        let rules: Vec<_> = BTreeSet::from_iter(findings.iter().map(|(_, it)| it.rule)).into_iter().collect();
        let dry_run = DryRun {
            selection: Selection { loader: &loader, lowest: Severity::Note, rules: &rules, settings: &settings },
            inputs: &inputs,
            callers: &callers,
            current_dir: builder.current_dir,
            wants_edits: options.output.wants_edits(),
        };
        let keys: Vec<_> = findings.iter().map(|(key, _)| (0, key.clone())).collect();
        for ((_, finding), fix) in findings.into_iter().zip(dry_run.fixes(&roots, plan, &keys)) {
            finding.set_fix(fix);
        }
    }
}
