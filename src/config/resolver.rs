//! Finds the folder that holds a remote module. A local path needs no resolver, since Terraform reads it in place.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::source::Files;

/// A `module` block whose source is not a local path.
pub struct RemoteCall<'a> {
    /// Such as `module.app.module.db`, without instance keys.
    pub symbol: &'a str,
    pub source: Option<&'a str>,
    pub version: Option<&'a str>,
}

/// Gives the folder of each remote module under one root module, or `None` for one that is not at hand.
pub type FindModule<'a> = Box<dyn Fn(&RemoteCall) -> Option<PathBuf> + 'a>;

pub trait ModuleResolver: Sync {
    /// Called once for each root module, so that a manifest is read once however many calls there are.
    fn for_root<'a>(&'a self, files: &'a dyn Files, root: &Path) -> FindModule<'a>;
}

/// The modules that `terraform init` put into the root module's `.terraform` folder.
pub struct InstalledModules;

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<ManifestEntry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ManifestEntry {
    /// The names of the calls, such as `app.db`.
    key: String,
    dir: String,
}

impl ModuleResolver for InstalledModules {
    fn for_root<'a>(&'a self, files: &'a dyn Files, root: &Path) -> FindModule<'a> {
        // Without a manifest that can be read, each call is reported as not installed.
        let bytes = files.read(&root.join(".terraform/modules/modules.json")).unwrap_or_default();
        let manifest: Manifest = serde_json::from_slice(&bytes).unwrap_or_default();
        let mut folders = FxHashMap::default();
        for entry in manifest.modules {
            let symbol = format!("module.{}", entry.key.replace('.', ".module."));
            folders.insert(symbol, root.join(entry.dir.replace('\\', "/")));
        }
        Box::new(move |call| folders.get(call.symbol).cloned())
    }
}
