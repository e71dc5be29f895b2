//! `whyplan plan`: runs Terraform, and explains the saved plan with its config.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clap::Args;
use signal_hook::consts::TERM_SIGNALS;

use super::explain::{self, ExplainOptions};
use super::input::{self, LoadedPlan};
use super::pipe::{Event, Feed, Held, Relay, Turn};
use super::{Error, Status, saved};
use crate::config::VariableFlag;
use crate::model::{Gap, GapKind, Incomplete};
use crate::value::Secrets;

#[derive(Clone, Debug, Args)]
pub struct PlanArgs {
    /// The program to run [default: terraform, or else tofu, from the PATH]
    #[arg(long, value_name = "PROGRAM")]
    tool: Option<OsString>,
    #[command(flatten)]
    options: ExplainOptions,
    /// Arguments for `terraform plan`, such as -chdir=DIR, -out=FILE, -var-file=FILE or -detailed-exitcode
    #[arg(last = true, value_name = "ARGS")]
    args: Vec<String>,
}

pub fn run(args: &PlanArgs) -> Result<Status, Error> {
    let mut options = args.options.clone();
    let request = Request::new(&args.args, &mut options)?;
    explain::with_explainer(&options, |secrets, explain| {
        // From here until the plan file is gone, a signal must not end this process.
        let signals = Signals::catch();
        let planned = plan(args, &request, &signals, secrets);
        if signals.release() && planned.is_ok() {
            return Err(interrupted());
        }
        let (plans, status) = planned?;
        Ok(explain(plans, secrets)?.max(status))
    })
}

fn interrupted() -> Error {
    Error::Message("interrupted, so there is no plan to explain".into())
}

/// What the user asked of Terraform.
#[derive(Debug, Default, PartialEq)]
struct Request {
    folder: Option<PathBuf>,
    out: Option<PathBuf>,
    /// Everything after `plan`, but for `-out`.
    args: Vec<OsString>,
}

impl Request {
    /// Variables go both ways, since Terraform and the evaluator must see the same ones.
    fn new(args: &[String], options: &mut ExplainOptions) -> Result<Request, Error> {
        let (mut request, variables) = (Request::default(), &mut options.variables);
        request.args.extend(variables.flags.iter().flat_map(|flag| match flag {
            VariableFlag::Value(assignment) => ["-var".into(), assignment.into()],
            VariableFlag::File(file) => ["-var-file".into(), std::path::absolute(file).unwrap_or(file.clone()).into()],
        }));
        let (mut words, own_flags) = (args.iter(), variables.flags.len());
        while let Some(word) = words.next() {
            let (flag, inline) =
                word.split_once('=').map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
            let name = flag.strip_prefix("--").or_else(|| flag.strip_prefix('-')).unwrap_or_default();
            if name == "json" {
                return Err(Error::Message(
                    "leave out -json. For a JSON report, run `whyplan plan --format json`".into(),
                ));
            }
            if !matches!(name, "chdir" | "out" | "var" | "var-file") {
                request.args.push(word.into());
                continue;
            }
            let value = inline.or_else(|| words.next().map(String::as_str));
            let value = value.ok_or_else(|| Error::Message(format!("-{name} needs a value")))?;
            match name {
                "chdir" => request.folder = Some(value.into()),
                "out" => request.out = Some(value.into()),
                _ => {
                    variables.flags.push(match name {
                        "var" => VariableFlag::Value(value.into()),
                        _ => VariableFlag::File(value.into()),
                    });
                    request.args.extend([format!("-{name}").into(), value.into()]);
                }
            }
        }
        request.folder = request.folder.or_else(|| options.config.config.clone());
        let in_folder = |path: &Path| request.folder.clone().unwrap_or_default().join(path);
        for flag in variables.flags.iter_mut().skip(own_flags) {
            if let VariableFlag::File(file) = flag {
                *file = in_folder(file);
            }
        }
        request.out = request.out.as_deref().map(in_folder);
        Ok(request)
    }
}

/// Runs the plan, and returns what there is to explain with the status that Terraform's own asks for.
fn plan(
    args: &PlanArgs,
    request: &Request,
    signals: &Signals,
    secrets: &mut Secrets,
) -> Result<(Vec<LoadedPlan>, Status), Error> {
    let failed = |what: &str, error: io::Error| Error::Message(format!("cannot {what}: {error}"));
    let scratch = private_folder().map_err(|error| failed("make a temporary folder for the plan", error))?;
    let file = request.out.clone().unwrap_or_else(|| scratch.path().join("tfplan"));
    let file = std::path::absolute(file).map_err(|error| failed("find the plan file", error))?;
    let (tool, mut child, feed) = start(args, request, &file)?;
    let mut relay = Relay::new(args.options.output.format);
    let output = watch(&child, feed, signals, &mut relay, secrets);
    let code = child.wait().map_err(|error| failed("wait for Terraform", error))?.code();
    let output = output.map_err(|error| failed("read Terraform's output", error))?;
    let mut printed = match input::from_output(output.clone(), secrets) {
        Ok(plans) if !signals.came() => plans,
        _ => {
            relay.write(&output, secrets);
            Vec::new()
        }
    };
    let status = match code {
        _ if signals.came() => return Err(interrupted()),
        Some(0) => Status::Fine,
        Some(2) if request.args.iter().any(|arg| arg.to_string_lossy().contains("-detailed-exitcode")) => {
            Status::Flagged
        }
        _ => Status::Failed,
    };
    // A failed plan is saved too, but a file that the user named may be left from an earlier run.
    let is_saved = status != Status::Failed || (request.out.is_none() && file.exists());
    // Without JSON, as from a failed or remote run, the text is still worth explaining.
    let mut plans = match is_saved.then(|| read_saved(&tool, &file, request, secrets)) {
        Some(Ok(plans)) => with_remarks(plans, printed),
        Some(Err(error)) if printed.is_empty() => return Err(error),
        None if printed.is_empty() => return Err(Error::Message(format!("`{} plan` failed", tool.display()))),
        Some(Err(error)) => {
            printed.iter_mut().for_each(|plan| {
                plan.model
                    .gaps
                    .push(Gap::new(GapKind::IncompletePlan, format!("only the plan's text was read: {error}")))
            });
            printed
        }
        None => printed,
    };
    plans.iter_mut().for_each(|plan| plan.folder.clone_from(&request.folder));
    // Before 1.4, the JSON of a plan that failed does not say so.
    let mut infos: Vec<_> = plans.iter_mut().flat_map(|plan| &mut plan.model.plan).collect();
    if status == Status::Failed && !infos.iter().any(|info| info.has_failed()) {
        infos.iter_mut().for_each(|info| info.add_incomplete(Incomplete::Failed));
    }
    Ok((plans, status))
}

fn private_folder() -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("whyplan-").tempdir()?;
    // A release does not unwind, so a bug would leave the plan and its secrets behind.
    let (path, next) = (folder.path().to_owned(), std::panic::take_hook());
    std::panic::set_hook(Box::new(move |panic| {
        std::fs::remove_dir_all(&path).ok();
        next(panic);
    }));
    Ok(folder)
}

fn start(args: &PlanArgs, request: &Request, file: &Path) -> Result<(OsString, Child, Feed), Error> {
    if let Some(folder) = request.folder.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(Error::Message(format!("{} is not a folder", folder.display())));
    }
    let spawn = |tool: &OsStr| {
        let (reader, writer) = io::pipe()?;
        let mut out = OsString::from("-out=");
        out.push(file);
        let mut command = Command::new(tool);
        command.arg("plan").arg(out).args(&request.args).stdout(writer.try_clone()?).stderr(writer);
        // This is what -chdir does, and it also works before 0.14.
        command.current_dir(request.folder.as_deref().unwrap_or(Path::new(".")));
        command.envs(args.options.variables.workspace.iter().map(|name| ("TF_WORKSPACE", name)));
        #[cfg(unix)]
        if !shares_terminal() {
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        io::Result::Ok((tool.into(), command.spawn()?, Feed::new(reader)))
    };
    // A relative path would otherwise be looked for in the other folder.
    let located = |tool: &OsString| match Path::new(tool).components().count() {
        0 | 1 => tool.clone(),
        _ => std::path::absolute(tool).map_or_else(|_| tool.clone(), OsString::from),
    };
    for tool in args.tool.as_ref().map_or_else(|| saved::TOOLS.map(OsString::from).to_vec(), |tool| vec![located(tool)])
    {
        match spawn(&tool) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && args.tool.is_none() => {}
            started => {
                return started.map_err(|error| Error::Message(format!("cannot run {}: {error}", tool.display())));
            }
        }
    }
    Err(Error::Message("neither terraform nor tofu is on the PATH. Name the program with --tool".into()))
}

/// Terraform can only prompt from the terminal's own process group, where Ctrl-C reaches it directly.
fn shares_terminal() -> bool {
    io::stdin().is_terminal()
}

/// Shows progress and prompts, passes interrupts on, and returns what Terraform printed.
fn watch(child: &Child, feed: Feed, signals: &Signals, relay: &mut Relay, secrets: &Secrets) -> io::Result<Vec<u8>> {
    // A second interrupt would make Terraform exit with the lock held, so one that it may have had is not repeated.
    let grace = if shares_terminal() { Duration::from_secs(2) } else { Duration::ZERO };
    let (mut held, mut output, mut due, mut has_heard) = (Held::default(), Vec::new(), None, false);
    loop {
        let event = feed.next()?;
        if signals.take() {
            due = Some(Instant::now() + grace);
            relay.write(b"Waiting for Terraform to stop and release the state lock.\n", secrets);
        }
        if let Event::Output(chunk) = &event {
            has_heard |= memchr::memmem::find(chunk, b"Interrupt received").is_some();
        }
        if due.take_if(|due| *due <= Instant::now()).is_some() && !(has_heard && shares_terminal()) {
            interrupt(child);
        }
        match held.take_in(event)? {
            None => {}
            Some(Turn::Question(text)) => relay.write(&text, secrets),
            Some(Turn::Apply { plan, rest }) => {
                output.extend(plan);
                relay.write(&rest, secrets);
            }
            Some(Turn::End(rest)) => return Ok([output, rest].concat()),
        }
    }
}

#[cfg(unix)]
fn interrupt(child: &Child) {
    if let Ok(id) = i32::try_from(child.id()) {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(id), nix::sys::signal::Signal::SIGINT).ok();
    }
}

/// Windows sends Ctrl-C to every process of the console.
#[cfg(not(unix))]
fn interrupt(_: &Child) {}

fn read_saved(tool: &OsStr, file: &Path, request: &Request, secrets: &mut Secrets) -> Result<Vec<LoadedPlan>, Error> {
    let json = saved::show(tool, "-json", file, request.folder.as_deref());
    let json = json.map_err(|error| Error::Message(format!("`{} show -json` failed: {error}", tool.display())))?;
    let plans = input::from_output(json, secrets)?;
    // An encrypted plan is no zip. Its config is then read from the folder.
    let archive = std::fs::read(file).ok().and_then(|bytes| saved::unzip(&bytes).ok());
    let source = archive.map(|archive| archive.config);
    Ok(plans.into_iter().map(|plan| LoadedPlan { source: source.clone(), ..plan }).collect())
}

/// Only the text has Terraform's warnings and its summary line.
fn with_remarks(mut saved: Vec<LoadedPlan>, mut printed: Vec<LoadedPlan>) -> Vec<LoadedPlan> {
    // A wrapper may plan several folders into one file, which then stands for only one of them.
    if printed.len() > saved.len() {
        for plan in &mut printed {
            plan.model.gaps.push(Gap::new(
                GapKind::IncompletePlan,
                "only the plan's text was read, since the run made several plans",
            ));
        }
        return printed;
    }
    if let ([plan], Some(text)) = (saved.as_mut_slice(), printed.pop().and_then(|plan| plan.model.plan))
        && let Some(info) = &mut plan.model.plan
    {
        info.diagnostics = text.diagnostics;
        info.summary = text.summary;
        info.unread = text.unread;
    }
    saved
}

/// Notes the signals that would end this process, until it is released.
#[derive(Default)]
struct Signals {
    is_released: Arc<AtomicBool>,
    is_new: Arc<AtomicBool>,
    any: Arc<AtomicBool>,
}

impl Signals {
    fn catch() -> Signals {
        let signals = Signals::default();
        #[cfg(unix)]
        let hangup = [signal_hook::consts::SIGHUP];
        #[cfg(not(unix))]
        let hangup = [];
        for &signal in TERM_SIGNALS.iter().chain(&hangup) {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&signals.is_released)).ok();
            signal_hook::flag::register(signal, Arc::clone(&signals.is_new)).ok();
            signal_hook::flag::register(signal, Arc::clone(&signals.any)).ok();
        }
        signals
    }

    /// Whether one came since the last call.
    fn take(&self) -> bool {
        self.is_new.swap(false, Ordering::Relaxed)
    }

    fn came(&self) -> bool {
        self.any.load(Ordering::Relaxed)
    }

    /// Lets signals end the process again, and says whether one came.
    fn release(&self) -> bool {
        self.is_released.store(true, Ordering::Relaxed);
        self.came()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_removes_the_saved_plan_without_unwinding() {
        let folder = super::private_folder().unwrap();
        std::fs::write(folder.path().join("plan"), "secret").unwrap();
        std::panic::catch_unwind(|| panic!("a bug")).unwrap_err();
        assert!(!folder.path().exists());
    }
}
