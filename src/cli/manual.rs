//! `whyplan rule`, and the man page and shell completions that describe the command line.

use clap::builder::PossibleValuesParser;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::args::Cli;
use super::{Error, Status, output};
use crate::render::{self, manual};

#[derive(Debug, Args)]
pub struct RuleArgs {
    /// A rule or a cause. Without one, all are listed
    #[arg(value_parser = ids(), hide_possible_values = true)]
    id: Option<String>,
}

#[derive(Debug, Args)]
pub struct CompletionsArgs {
    shell: Shell,
}

fn ids() -> PossibleValuesParser {
    manual::RULES.iter().chain(manual::CAUSES).map(|(id, _)| *id).collect::<Vec<_>>().into()
}

pub fn rule(args: &RuleArgs) -> Result<Status, Error> {
    let (width, color) = (output::width(), output::has_color());
    output::with_stdout(color, |out| match args.id.as_deref().and_then(manual::page) {
        Some(page) => render::manual_page(out, page, width, color),
        None => render::manual_index(out, width, color),
    })?;
    Ok(Status::Fine)
}

pub fn completions(args: &CompletionsArgs) -> Result<Status, Error> {
    // The generator panics where it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "whyplan", &mut script);
    output::with_stdout(false, |out| out.write_all(&script))?;
    Ok(Status::Fine)
}

/// One page that holds every command.
pub fn man_page() -> Result<Status, Error> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let mut page = Vec::new();
    let whole = clap_mangen::Man::new(cli.clone());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    whole.render_description_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).into_owned();
    for command in cli.get_subcommands() {
        let (part, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
        part.render_synopsis_section(&mut text)?;
        part.render_description_section(&mut text)?;
        part.render_options_section(&mut text)?;
        page += &format!(".SH \"WHYPLAN {}\"\n", command.get_name().to_uppercase());
        for line in String::from_utf8_lossy(&text).lines() {
            page.extend([if line.starts_with(".SH") { ".PP" } else { line }, "\n"]);
        }
    }
    page += ".SH \"EXIT STATUS\"\n0 if all is fine. 1 if the job could not be done, or the plan itself failed. \
             2 if check found a warning or an error, or a gate tripped.\n";
    output::with_stdout(false, |out| out.write_all(page.as_bytes()))?;
    Ok(Status::Fine)
}
