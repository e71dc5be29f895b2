//! The flags that a config is evaluated with.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::config::{Inputs, VariableFlag};

/// `--var` and `--var-file` stay in one list, since the later of two wins, as in Terraform.
#[derive(Clone, Debug, Default)]
pub struct VariableArgs {
    pub flags: Vec<VariableFlag>,
    pub workspace: Option<String>,
}

#[derive(Args)]
struct Written {
    /// Set a variable of the root module
    #[arg(long = "var", value_name = "NAME=VALUE")]
    vars: Vec<String>,
    /// Read variables from a file
    #[arg(long = "var-file", value_name = "FILE")]
    var_files: Vec<PathBuf>,
    /// The value of terraform.workspace
    #[arg(long, value_name = "NAME")]
    workspace: Option<String>,
}

impl VariableArgs {
    /// The flags, and what Terraform takes from the environment.
    pub fn inputs(&self) -> Inputs {
        let variable = |(name, value): (OsString, OsString)| {
            Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(), value.into_string().ok()?))
        };
        let selected = || std::env::var("TF_WORKSPACE").ok().filter(|name| !name.is_empty());
        Inputs {
            env: std::env::vars_os().filter_map(variable).collect(),
            flags: self.flags.clone(),
            workspace: self.workspace.clone().or_else(selected),
        }
    }
}

impl FromArgMatches for VariableArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<VariableArgs, clap::Error> {
        let Written { vars, var_files, workspace } = Written::from_arg_matches(matches)?;
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let values = places("vars").zip(vars.into_iter().map(VariableFlag::Value));
        let files = places("var_files").zip(var_files.into_iter().map(VariableFlag::File));
        let mut flags: Vec<_> = values.chain(files).collect();
        flags.sort_by_key(|(place, _)| *place);
        Ok(VariableArgs { flags: flags.into_iter().map(|(_, flag)| flag).collect(), workspace })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        VariableArgs::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

impl Args for VariableArgs {
    fn augment_args(command: Command) -> Command {
        Written::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Written::augment_args_for_update(command)
    }
}
