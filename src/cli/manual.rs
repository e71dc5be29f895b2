//! `whyplan rule`, and the man page and shell completions that describe the command line.

use std::io;

use clap::builder::PossibleValuesParser;
use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Error, Status, output};
use crate::render::{self, manual};

const EXIT_STATUS_SECTION: &str = ".SH \"EXIT STATUS\"\n\
    0 if all is fine. 1 if the job could not be done, or the plan itself failed. \
    2 if check found a warning or an error, or a gate tripped.\n";

#[derive(Debug, Args)]
pub struct RuleArgs {
    /// A rule or a cause. Without one, all are listed
    #[arg(value_parser = rule_and_cause_ids(), hide_possible_values = true)]
    id: Option<String>,
}

#[derive(Debug, Args)]
pub struct CompletionsArgs {
    shell: Shell,
}

fn rule_and_cause_ids() -> PossibleValuesParser {
    PossibleValuesParser::new(manual::RULES.iter().chain(manual::CAUSES).map(|(id, _)| *id))
}

pub fn print_rule(args: &RuleArgs) -> Result<Status, Error> {
    let width = output::width();
    let has_color = output::has_color();
    output::with_stdout(has_color, |out| match args.id.as_deref().and_then(manual::page) {
        Some(page) => render::manual_page(out, page, width, has_color),
        None => render::manual_index(out, width, has_color),
    })?;
    Ok(Status::Fine)
}

/// `whyplan` is clap's description of the whole command line.
pub fn print_completions(args: &CompletionsArgs, mut whyplan: Command) -> Result<Status, Error> {
    // The generator panics where it cannot write, as on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut whyplan, "whyplan", &mut script);
    output::with_stdout(false, |out| out.write_all(&script))?;
    Ok(Status::Fine)
}

/// Prints one man page that holds every command, so that there is one file to install.
pub fn print_man_page(whyplan: Command) -> Result<Status, Error> {
    let mut whyplan = whyplan.disable_help_subcommand(true);
    whyplan.build();
    let mut page = opening_sections(&whyplan)?;
    for command in whyplan.get_subcommands() {
        page += &command_section(command)?;
    }
    page += EXIT_STATUS_SECTION;
    output::with_stdout(false, |out| out.write_all(page.as_bytes()))?;
    Ok(Status::Fine)
}

fn opening_sections(whyplan: &Command) -> io::Result<String> {
    let man = Man::new(whyplan.clone());
    let mut roff = Vec::new();
    man.render_title(&mut roff)?;
    man.render_name_section(&mut roff)?;
    man.render_synopsis_section(&mut roff)?;
    man.render_description_section(&mut roff)?;
    Ok(String::from_utf8_lossy(&roff).into_owned())
}

/// The synopsis, description and options of one command, under one heading.
fn command_section(command: &Command) -> io::Result<String> {
    let man = Man::new(command.clone());
    let mut roff = Vec::new();
    man.render_synopsis_section(&mut roff)?;
    man.render_description_section(&mut roff)?;
    man.render_options_section(&mut roff)?;

    let mut section = format!(".SH \"WHYPLAN {}\"\n", command.get_name().to_uppercase());
    for line in String::from_utf8_lossy(&roff).lines() {
        // The headings that clap writes (`.SH`) become paragraph breaks (`.PP`).
        section += if line.starts_with(".SH") { ".PP" } else { line };
        section += "\n";
    }
    Ok(section)
}
