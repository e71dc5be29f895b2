//! Finds the config that a plan was made from, and joins the two.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Error;
use super::input::LoadedPlan;
use super::variables::VariableArgs;
use crate::analysis::{ConfigMatch, config_match};
use crate::config::{self, Evaluated, Loader, Role, VariableFlag, is_config_name, shown};
use crate::model::{Gap, GapKind, Model};
use crate::source::{Disk, Files, Memory, Sources};
use crate::value::Secrets;

#[derive(Clone, Debug, Default, Args)]
pub struct ConfigChoice {
    /// The plan's root module [default: the current folder, if it matches the plan]
    #[arg(long, value_name = "DIR")]
    pub config: Option<PathBuf>,
    /// Use the plan alone
    #[arg(long, conflicts_with = "config")]
    pub no_config: bool,
}

pub enum Configured {
    /// Its gaps say why, if there was a config that did not match.
    Alone(Box<Model>),
    /// Its model holds the plan too.
    Joined(Box<Evaluated>),
}

impl Configured {
    pub fn model(&self) -> &Model {
        match self {
            Configured::Alone(model) => model,
            Configured::Joined(evaluated) => &evaluated.model,
        }
    }
}

pub fn attach(
    plan: LoadedPlan,
    choice: &ConfigChoice,
    variables: &VariableArgs,
    sources: &Sources,
    secrets: &mut Secrets,
) -> Result<Configured, Error> {
    let LoadedPlan { mut model, source, folder } = plan;
    if choice.no_config {
        return Ok(Configured::Alone(model.into()));
    }
    let is_named = choice.config.is_some();
    let folder = choice.config.clone().or(folder.filter(|folder| folder.is_dir())).unwrap_or_default();
    // The folder has tfvars and templates, which a saved plan lacks, so it is preferred while it is the same.
    let saved = source.filter(|_| !is_named).and_then(|members| config::unpack_saved(&members));
    let saved = saved.filter(|saved| !is_on_disk(saved, &folder, Path::new("")));
    let (loader, root) = match &saved {
        Some(saved) => (Loader::new(saved, sources).without_data_files(), Path::new("")),
        None => (Loader::new(&Disk, sources), folder.as_path()),
    };
    let mut inputs = variables.inputs();
    if saved.is_some() {
        // A saved plan holds no variable files, and needs none: it has the values themselves.
        inputs.flags.retain(|flag| matches!(flag, VariableFlag::Value(_)));
    }
    let mut evaluated = match loader.evaluate(root, &inputs, Role::Root, Some(&model)) {
        Err(config::Error::NoConfig(_)) if !is_named => return Ok(Configured::Alone(model.into())),
        evaluated => evaluated?,
    };
    evaluated.secrets.iter().for_each(|secret| secrets.add(secret));
    for (_, instance, _) in model.changes() {
        secrets.add_credentials_in(instance.after());
    }
    if !evaluated.secrets.is_empty() {
        crate::plan::conceal_predecessors(&model, secrets);
    }

    let difference = match config_match(&model, &evaluated.model) {
        _ if saved.is_some() => None,
        ConfigMatch::Differs(difference) => Some(difference),
        ConfigMatch::Unrelated if !is_named => return Ok(Configured::Alone(model.into())),
        ConfigMatch::Matches | ConfigMatch::Unrelated => None,
    };
    if let Some(difference) = difference {
        if let Some(info) = &mut model.plan {
            info.config_differs = true;
        }
        model.gaps.push(Gap::new(
            GapKind::MismatchedConfig,
            format!("the config in {} does not match the plan and was not used: {difference}", shown(root)),
        ));
        return Ok(Configured::Alone(model.into()));
    }
    evaluated.model = model.with_config(evaluated.model);
    if let Some(config) = &mut evaluated.model.config {
        config.is_from_saved_plan = saved.is_some();
    }
    Ok(Configured::Joined(evaluated.into()))
}

/// Whether the folder still has each of the saved files as it was.
fn is_on_disk(saved: &Memory, folder: &Path, below: &Path) -> bool {
    saved.list(below).unwrap_or_default().iter().all(|entry| {
        let path = below.join(&entry.name);
        match entry.is_dir {
            true => is_on_disk(saved, folder, &path),
            false => !is_config_name(&entry.name) || Disk.read(&folder.join(&path)).ok() == saved.read(&path).ok(),
        }
    })
}
