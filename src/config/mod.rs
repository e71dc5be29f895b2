//! Loads a configuration, evaluates it symbolically and lowers it into the model.

mod discover;
mod eval;
mod functions;
mod graph;
mod inputs;
mod limits;
mod load;
mod module;
mod operators;
mod references;
mod resolver;
mod root_module;
mod saved;
mod sensitive;
mod symbolic;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod timing;
mod tree;
mod variant;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use inputs::{Inputs, VariableFlag};
pub use load::{Loader, is_config_name};
pub use module::{Module, ParsedFile, block_type, provider_name};
pub use references::{split_reference, static_name};
pub use resolver::{FindModule, ModuleResolver};
pub use root_module::RootModule;
pub use saved::unpack_saved;
pub use tree::Tree;
pub use variant::{EvaluatedVariant, Variant};

use crate::model::{ConfigInfo, Gap, GapKind, Graph, Model};
use crate::value::Text;
use inputs::Given;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its variables take their given values, and then their defaults.
    Root,
    /// A module that nobody calls. Every variable is unknown.
    Library,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there are no .tf files in {0}")]
    NoConfig(String),
    #[error("cannot read {0}: {1}")]
    Path(String, io::Error),
    #[error("cannot read the variable file {0}: {1}")]
    VariableFile(String, io::Error),
    #[error("--var takes NAME=VALUE")]
    NotAnAssignment,
    #[error("the value given for the variable `{0}` is not valid HCL: {1}")]
    VariableValue(String, String),
}

/// One root module with everything that it calls.
#[derive(Debug)]
pub struct Evaluated {
    pub model: Model,
    /// The sensitive strings that were met. The model holds tokens in their place.
    pub secrets: Vec<Text>,
    pub tree: Tree,
    pub variable_files: Vec<ParsedFile>,
    /// Filled only by [`Loader::evaluate_for_any_input`].
    pub values: eval::Values,
}

impl Evaluated {
    /// Every file that was parsed for this root module, once.
    pub fn files(&self) -> impl Iterator<Item = &ParsedFile> {
        let mut seen = rustc_hash::FxHashSet::default();
        let modules = self.tree.modules().filter(move |module| seen.insert(std::sync::Arc::as_ptr(module)));
        modules.flat_map(|module| &module.files).chain(&self.variable_files)
    }
}

impl Loader<'_> {
    /// A plan of this config settles what the config leaves open: variables, attributes and instance keys.
    pub fn evaluate(&self, dir: &Path, inputs: &Inputs, role: Role, plan: Option<&Model>) -> Result<Evaluated, Error> {
        let root = self.module_with_files(dir)?;
        let given = match role {
            Role::Root => Given::read(self, &root, inputs)?,
            Role::Library => Given::default(),
        };
        let workspace = inputs.workspace.as_deref();
        let request = eval::Request { given: &given, workspace, plan, purpose: eval::Purpose::ThisRun };
        Ok(self.run(root, role, request).0)
    }

    /// Leaves the root variables and the workspace unknown, so that the result holds in every environment.
    pub fn evaluate_for_any_input(&self, dir: &Path, role: Role) -> Result<Evaluated, Error> {
        let root = self.module_with_files(dir)?;
        let given = &Given::default();
        let request = eval::Request { given, workspace: None, plan: None, purpose: eval::Purpose::AnyInput };
        Ok(self.run(root, role, request).0)
    }

    fn module_with_files(&self, dir: &Path) -> Result<Arc<Module>, Error> {
        let module = self.module(dir);
        if module.files.is_empty() && module.gaps.is_empty() {
            return Err(Error::NoConfig(shown(dir)));
        }
        Ok(module)
    }

    fn run(&self, root: Arc<Module>, role: Role, request: eval::Request) -> (Evaluated, eval::Compared) {
        let eval::Request { given, workspace, plan, purpose } = request;
        let mut info =
            ConfigInfo { root: root.dir.clone(), is_library: role == Role::Library, ..ConfigInfo::default() };
        let mut graph = Graph::default();
        let tree = Tree::build(self, root, &mut graph);
        graph::describe(&tree, given, &mut graph, &mut info);
        let setting = eval::Setting { loader: self, tree: &tree, graph: &graph, given, workspace, plan, purpose };
        let outcome = eval::run(setting, &mut info);

        let mut model = Model::new(outcome.instances, graph);
        model.providers = outcome.providers;
        model.gaps = tree.uninstalled.iter().map(|(symbol, _)| not_installed(symbol)).collect();
        let unread = tree.modules().flat_map(|module| &module.gaps);
        let mut seen = rustc_hash::FxHashSet::default();
        let others = unread.chain(&given.gaps).chain(&tree.gaps).chain(&outcome.gaps);
        model.gaps.extend(others.filter(|gap| seen.insert(*gap)).cloned());
        let mut evaluated = Evaluated {
            model,
            secrets: outcome.secrets,
            tree,
            variable_files: given.files.clone(),
            values: outcome.values,
        };
        info.files =
            evaluated.files().enumerate().map(|(place, it)| (it.source.id, (place, it.source.clone()))).collect();
        evaluated.model.config = Some(info);
        (evaluated, outcome.compared)
    }
}

fn not_installed(module: &str) -> Gap {
    Gap::new(GapKind::ModuleNotInstalled, format!("`{module}` is not installed, so its resources were not checked"))
}

/// A path for a sentence.
pub fn shown(path: &Path) -> String {
    if path.as_os_str().is_empty() { "the current folder".into() } else { path.to_string_lossy().replace('\\', "/") }
}
