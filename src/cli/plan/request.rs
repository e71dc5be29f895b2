//! Reads the arguments that are meant for Terraform, as in `whyplan plan -- -chdir=prod -var-file=prod.tfvars`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::cli::explain::ExplainOptions;
use crate::cli::{Error, Status};
use crate::config::VariableFlag;

/// What the user asked of Terraform.
#[derive(Debug, Default)]
pub struct Request {
    /// The folder to run in, from `-chdir` or else `--config`.
    pub folder: Option<PathBuf>,
    /// Where to keep the saved plan, from `-out`.
    pub out: Option<PathBuf>,
    pub workspace: Option<String>,
    /// The other arguments for `terraform plan`.
    pub args: Vec<OsString>,
}

impl Request {
    /// Terraform and whyplan's evaluator must see the same variables. So those in `options` are passed on to Terraform,
    /// and those among `args` are added to `options`.
    pub fn parse(args: &[String], options: &mut ExplainOptions) -> Result<Request, Error> {
        let mut request = Request {
            folder: options.config.config.clone(),
            workspace: options.variables.workspace.clone(),
            args: options.variables.flags.iter().flat_map(as_terraform_args).collect(),
            ..Request::default()
        };
        let variables = request.read_args(args)?;
        // Terraform reads paths from the folder that it runs in, which is known only now.
        request.out = request.out.as_deref().map(|file| request.in_folder(file));
        for variable in variables {
            options.variables.flags.push(match variable {
                VariableFlag::File(file) => VariableFlag::File(request.in_folder(&file)),
                value => value,
            });
        }
        Ok(request)
    }

    /// Notes the flags that matter to whyplan and passes the rest on. Returns the `-var` and `-var-file` flags.
    fn read_args(&mut self, args: &[String]) -> Result<Vec<VariableFlag>, Error> {
        let mut variables = Vec::new();
        let mut words = args.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let (name, inline_value) = split_flag(word);
            let mut value = || {
                inline_value.or_else(|| words.next()).ok_or_else(|| Error::Message(format!("-{name} needs a value")))
            };
            match name {
                "json" => {
                    let message = "leave out -json. For a JSON report, run `whyplan plan --format json`";
                    return Err(Error::Message(message.into()));
                }
                "chdir" => self.folder = Some(value()?.into()),
                "out" => self.out = Some(value()?.into()),
                "var" => {
                    let assignment = value()?;
                    self.args.extend(["-var".into(), assignment.into()]);
                    variables.push(VariableFlag::Value(assignment.into()));
                }
                "var-file" => {
                    let file = value()?;
                    self.args.extend(["-var-file".into(), file.into()]);
                    variables.push(VariableFlag::File(file.into()));
                }
                _ => self.args.push(word.into()),
            }
        }
        Ok(variables)
    }

    fn in_folder(&self, path: &Path) -> PathBuf {
        self.folder.as_deref().unwrap_or(Path::new("")).join(path)
    }

    /// With `-detailed-exitcode`, Terraform exits with 2 for a plan that has changes. Without it, 2 is a failure.
    pub fn status_for_exit_code(&self, exit_code: Option<i32>) -> Status {
        let is_detailed = self.args.iter().any(|arg| arg.to_string_lossy().contains("-detailed-exitcode"));
        match exit_code {
            Some(0) => Status::Fine,
            Some(2) if is_detailed => Status::Flagged,
            _ => Status::Failed,
        }
    }
}

/// Splits `-name=value` or `--name`. The name is empty for a word that is no flag.
fn split_flag(word: &str) -> (&str, Option<&str>) {
    let Some(flag) = word.strip_prefix("--").or_else(|| word.strip_prefix('-')) else { return ("", None) };
    match flag.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (flag, None),
    }
}

/// A file's path is made absolute, since Terraform may run in another folder.
fn as_terraform_args(variable: &VariableFlag) -> [OsString; 2] {
    match variable {
        VariableFlag::Value(assignment) => ["-var".into(), assignment.into()],
        VariableFlag::File(file) => ["-var-file".into(), std::path::absolute(file).unwrap_or(file.clone()).into()],
    }
}
