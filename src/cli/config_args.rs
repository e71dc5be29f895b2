//! The flags that say where a plan's config is.

use std::path::PathBuf;

use clap::Args;

use crate::driver::ConfigChoice;

#[derive(Clone, Debug, Default, Args)]
pub struct ConfigArgs {
    /// The plan's root module [default: the current folder, if it matches the plan]
    #[arg(long, value_name = "DIR")]
    pub config: Option<PathBuf>,
    /// Use the plan alone
    #[arg(long, conflicts_with = "config")]
    pub no_config: bool,
}

impl ConfigArgs {
    pub fn choice(&self) -> ConfigChoice<'_> {
        if self.no_config {
            return ConfigChoice::NoConfig;
        }
        self.config.as_deref().map_or(ConfigChoice::Automatic, ConfigChoice::Folder)
    }
}
