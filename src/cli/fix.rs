//! `whyplan fix`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};
use rustc_hash::FxHashMap;

use super::commit::{self, Replacement};
use super::silence::{Comments, Settings};
use super::variables::VariableArgs;
use super::{Error, Status, input, output};
use crate::analysis::{ConfigMatch, Finding, RuleId, Severity, config_match};
use crate::config::{Evaluated, Loader, Role, shown};
use crate::fix::{self, Callers, Job};
use crate::model::Model;
use crate::render;
use crate::report::{Builder, FixReport};
use crate::source::{Disk, SourceFile, Sources, normalize};
use crate::value::Secrets;

#[derive(Clone, Debug, Args)]
pub struct FixArgs {
    /// Folders to search for root modules, or files, which stand for their folder
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// A plan of the root module, for the fixes that depend on what exists
    #[arg(long, value_name = "PLAN")]
    plan: Option<PathBuf>,
    /// Fix only this rule's findings, notes included. May be repeated
    #[arg(long = "rule", value_name = "ID", value_enum, value_delimiter = ',')]
    rules: Vec<RuleId>,
    /// Show the changes and write nothing
    #[arg(long)]
    diff: bool,
    /// Also apply the fixes that carry a risk
    #[arg(long = "unsafe")]
    allows_unsafe: bool,
    /// Leave findings below this severity alone [default: warning, or note with --rule]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    min_severity: Option<Severity>,
    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    format: FixFormat,
    #[command(flatten)]
    variables: VariableArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum FixFormat {
    Text,
    Json,
}

/// Which findings a run of `fix` takes up.
pub struct Selection<'a> {
    pub loader: &'a Loader<'a>,
    pub lowest: Severity,
    /// Empty for all.
    pub rules: &'a [RuleId],
    /// The `whyplan.toml` of each root module that has one, by its normalized folder.
    pub settings: &'a FxHashMap<PathBuf, &'a Settings>,
}

impl Selection<'_> {
    pub fn retain(&self, evaluated: &Evaluated, findings: &mut Vec<Finding>) {
        findings.retain(|it| it.severity >= self.lowest && (self.rules.is_empty() || self.rules.contains(&it.rule())));
        let comments = Comments::of(evaluated);
        findings.retain(|finding| !comments.silences(finding));
        if let Some(config) = &evaluated.model.config
            && let Some(settings) = self.settings.get(&normalize(&config.root))
        {
            findings.retain(|finding| !settings.silences(self.loader.files(), self.loader.sources(), finding));
        }
    }
}

pub fn run(args: &FixArgs) -> Result<Status, Error> {
    let (sources, mut secrets, current_dir) = (Sources::default(), Secrets::default(), std::env::current_dir()?);
    let plan = args.plan.as_deref().map(|path| one_plan(path, &mut secrets)).transpose()?;
    let (roots, settings) = roots(args)?;
    let loader = Loader::new(&Disk, &sources);
    let selection = Selection {
        loader: &loader,
        lowest: args.min_severity.unwrap_or(if args.rules.is_empty() { Severity::Warning } else { Severity::Note }),
        rules: &args.rules,
        settings: &settings.iter().map(|(dir, settings)| (dir.clone(), settings)).collect(),
    };
    let job = Job {
        loader: &loader,
        roots: &roots,
        inputs: &args.variables.inputs(),
        select: &|evaluated, findings| selection.retain(evaluated, findings),
        allows_unsafe: args.allows_unsafe,
        callers: &Callers::new(&loader, &current_dir),
    };
    let mismatch = plan.as_ref().map(|plan| mismatch(&job, plan)).transpose()?.flatten();
    let outcome = fix::run(&job, plan.filter(|_| mismatch.is_none()))?;
    // A fix makes its own plan stale, so running the same command again is no error while nothing is left to do.
    match mismatch {
        Some(message) if outcome.files.is_empty() => {
            drop(writeln!(io::stderr(), "whyplan: {}", render::printable(&message)))
        }
        Some(message) => return Err(Error::Message(format!("{message}. No file was changed"))),
        None => {}
    }
    if let Some((root, _)) = roots.first().filter(|_| !args.diff && !outcome.files.is_empty()) {
        let replacement = |(path, (file, text)): (&PathBuf, &(Arc<SourceFile>, String))| Replacement {
            path: path.clone(),
            old: file.encoding.encode(&file.text),
            new: file.encoding.encode(text),
        };
        commit::replace_all(&outcome.files.iter().map(replacement).collect::<Vec<_>>(), root)?;
    }
    outcome.secrets.iter().for_each(|secret| secrets.add(secret));
    let builder = Builder { sources: &sources, secrets: &secrets, current_dir: &current_dir };
    print(&builder.fixes(&outcome, !args.diff), args.format)?;
    Ok(Status::Fine)
}

fn one_plan(path: &Path, secrets: &mut Secrets) -> Result<Model, Error> {
    let plans = input::load(path, secrets)?;
    match <[_; 1]>::try_from(plans) {
        Ok([plan]) => Ok(plan.model),
        Err(plans) => {
            Err(Error::Message(format!("--plan takes one plan, and {} holds {}", path.display(), plans.len())))
        }
    }
}

fn mismatch(job: &Job, plan: &Model) -> Result<Option<String>, Error> {
    let Some((dir, role)) = job.roots.first() else { return Ok(None) };
    let config = job.loader.evaluate(dir, job.inputs, *role, Some(plan))?.model;
    let ConfigMatch::Differs(difference) = config_match(plan, &config) else { return Ok(None) };
    Ok(Some(format!("the config in {} does not match the plan: {difference}. Make a new plan", shown(dir))))
}

type Roots = (Vec<(PathBuf, Role)>, FxHashMap<PathBuf, Settings>);

/// The modules to fix, and the `whyplan.toml` of each that has one.
fn roots(args: &FixArgs) -> Result<Roots, Error> {
    let (mut roots, mut settings) = Roots::default();
    for target in Loader::new(&Disk, &Sources::default()).discover(&args.paths)?.targets {
        if !args.diff && commit::finish_interrupted(&target.dir)? {
            writeln!(io::stderr(), "whyplan: finished writing the fixes of a run that was killed").ok();
        }
        let file = Settings::locate(&Disk, &target.dir).map(|path| Settings::read(&Disk, &path)).transpose()?;
        if !file.as_ref().is_some_and(|file| file.excludes(&Disk, &target.dir)) {
            settings.extend(file.map(|file| (normalize(&target.dir), file)));
            roots.push((target.dir, target.role));
        }
    }
    if args.plan.is_some() && roots.len() != 1 {
        let count = roots.len();
        roots.retain(|(dir, _)| args.paths.iter().any(|path| normalize(path) == normalize(dir)));
        if roots.len() != 1 {
            let message = format!("a plan belongs to one root module, and {count} were found. Name the plan's folder");
            return Err(Error::Message(message));
        }
    }
    Ok((roots, settings))
}

fn print(report: &FixReport, format: FixFormat) -> io::Result<()> {
    let color = format == FixFormat::Text && output::has_color();
    output::with_stdout(color, |out| match format {
        FixFormat::Text => render::write_fixes(out, report, output::width(), color),
        FixFormat::Json => render::write_json(out, report),
    })
}
