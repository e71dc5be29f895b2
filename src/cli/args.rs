//! The commands, and the flags that several of them share. A command's own flags are in its file.

use std::ffi::OsString;

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};

use super::explain::ExplainArgs;
use super::manual::{CompletionsArgs, RuleArgs};
use crate::analysis::Severity;
use crate::render::Format;

/// Says why a Terraform or OpenTofu plan changes what it does, and who loses access.
#[derive(Debug, Parser)]
#[command(name = "whyplan", version, disable_version_flag = true, args_conflicts_with_subcommands = true)]
#[command(after_help = "Start with:\n  terraform plan 2>&1 | whyplan")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub explain: ExplainArgs,
    #[command(flatten)]
    pub global: GlobalArgs,
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long, action = ArgAction::Version)]
    version: (),
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show what a plan really changes, why, and who loses access (the default)
    Explain(ExplainArgs),
    /// Find the traps in a config, without init, credentials or a network
    Check(super::check::CheckArgs),
    /// Rewrite a config so that its findings go away and nobody loses access
    Fix(super::fix::FixArgs),
    /// Run `terraform plan` and explain the result with its config: the fullest answer
    Plan(super::plan::PlanArgs),
    /// Show in what order a plan destroys, and why
    Order(super::order::OrderArgs),
    /// Print the manual page of a rule or a cause
    Rule(RuleArgs),
    /// Run the language server, which shows findings and offers fixes in an editor
    Lsp(super::lsp::LspArgs),
    /// Print a script that completes whyplan's commands in a shell
    Completions(CompletionsArgs),
    /// Print the man page
    Man,
}

/// Accepts `--color WHEN` beside a bare `--color`, and the colour flags in front of a command. clap can do neither
/// while a plan's name may stand in a command's place.
pub fn canonical(mut args: Vec<OsString>) -> Vec<OsString> {
    let own = args.iter().take_while(|arg| *arg != "--").count();
    let is_choice = |pair: &[OsString]| matches!(pair, [flag, when] if flag == "--color" && When::from_str(&when.to_string_lossy(), false).is_ok());
    if let Some(at) = args[..own].windows(2).position(is_choice) {
        let when = args.remove(at + 1);
        args[at] = format!("--color={}", when.display()).into();
    }
    let is_color = |arg: &&OsString| *arg == "--no-color" || arg.to_string_lossy().starts_with("--color");
    let flags = args.iter().skip(1).take_while(is_color).count();
    if args.get(flags + 1).and_then(|arg| arg.to_str()).is_some_and(Command::has_subcommand) {
        args[1..flags + 2].rotate_right(1);
    }
    args
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum When {
    Auto,
    Always,
    Never,
}

#[derive(Debug, Args)]
pub struct GlobalArgs {
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    color: Option<When>,
    /// Never use colour
    #[arg(long, global = true, overrides_with = "color")]
    no_color: bool,
    /// Accepted for terraform-landscape's sake. Errors always name their cause
    #[arg(short = 't', long, global = true, hide = true)]
    trace: bool,
}

impl GlobalArgs {
    pub fn apply_color(&self) {
        match self.color {
            _ if self.no_color => anstream::ColorChoice::Never,
            Some(When::Never) => anstream::ColorChoice::Never,
            Some(When::Always) => anstream::ColorChoice::Always,
            Some(When::Auto) | None => anstream::ColorChoice::Auto,
        }
        .write_global();
    }
}

#[derive(Clone, Debug, Args)]
pub struct OutputArgs {
    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    /// Leave out findings below this severity. JSON always holds every finding
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "warning")]
    pub min_severity: Severity,
    /// The most characters that a Markdown report may have. The default is 65536, GitHub's limit for a comment
    #[arg(long, value_name = "CHARACTERS", value_parser = clap::value_parser!(u32).range(1000..))]
    pub max_size: Option<u32>,
}

impl OutputArgs {
    /// The lowest severity of the findings that the report shows.
    pub fn lowest_shown(&self) -> Severity {
        if self.format == Format::Json { Severity::Note } else { self.min_severity }
    }

    /// Whether the report holds each fix as text edits.
    pub fn wants_edits(&self) -> bool {
        self.format == Format::Sarif
    }
}
