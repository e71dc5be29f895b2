//! Reads folders into modules. Each is parsed once in a run, whichever threads and root modules ask for it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::module::{Module, ParsedFile};
use super::resolver::{InstalledModules, ModuleResolver};
use super::shown;
use crate::model::{Gap, GapKind};
use crate::source::{Entry, Files, SourceFile, Sources, normalize};
use crate::syntax::{self, Document, JsonShape};

const CONFIG_SUFFIXES: [&str; 4] = [".tf", ".tf.json", ".tofu", ".tofu.json"];

pub struct Loader<'a> {
    pub(super) files: &'a dyn Files,
    pub(super) sources: &'a Sources,
    pub(super) resolver: &'a dyn ModuleResolver,
    pub(super) has_data_files: bool,
    pub(super) finds_source_to_mask: bool,
    modules: Mutex<FxHashMap<PathBuf, Arc<OnceLock<Arc<Module>>>>>,
    /// The loader of the files before some edits, and the folders that those edits touch.
    unedited: Option<(&'a Loader<'a>, &'a FxHashSet<PathBuf>)>,
}

impl<'a> Loader<'a> {
    pub fn new(files: &'a dyn Files, sources: &'a Sources) -> Loader<'a> {
        Loader {
            files,
            sources,
            resolver: &InstalledModules,
            has_data_files: true,
            finds_source_to_mask: true,
            modules: Mutex::default(),
            unedited: None,
        }
    }

    /// A loader for files that differ from this one's only in some modules. It does not parse the others again.
    pub fn with_edits<'e>(&'e self, files: &'e dyn Files, edited_dirs: &'e FxHashSet<PathBuf>) -> Loader<'e> {
        Loader { unedited: Some((self, edited_dirs)), resolver: self.resolver, ..Loader::new(files, self.sources) }
    }

    /// For evaluations of which nothing is shown. They need not find the source that a report must mask, which is slow.
    pub fn without_masks(self) -> Loader<'a> {
        Loader { finds_source_to_mask: false, ..self }
    }

    /// Takes remote modules from somewhere other than what `terraform init` installed.
    pub fn with_resolver(self, resolver: &'a dyn ModuleResolver) -> Loader<'a> {
        Loader { resolver, ..self }
    }

    /// Takes these modules as they are, and does not read their folders.
    pub fn with_modules(self, modules: impl IntoIterator<Item = Arc<Module>>) -> Loader<'a> {
        let mut by_folder = FxHashMap::default();
        for module in modules {
            by_folder.insert(module.dir.clone(), Arc::new(OnceLock::from(module)));
        }
        Loader { modules: Mutex::new(by_folder), ..self }
    }

    pub fn resolver(&self) -> &'a dyn ModuleResolver {
        self.resolver
    }

    pub fn files(&self) -> &'a dyn Files {
        self.files
    }

    pub fn sources(&self) -> &'a Sources {
        self.sources
    }

    /// For the source in a saved plan. It lacks variable files and templates, so their absence proves nothing.
    pub fn without_data_files(self) -> Loader<'a> {
        Loader { has_data_files: false, ..self }
    }

    /// A folder that is missing or holds no config gives a module without files.
    pub fn module(&self, dir: &Path) -> Arc<Module> {
        let dir = normalize(dir);
        if let Some((unedited, edited_dirs)) = self.unedited
            && !edited_dirs.contains(&dir)
        {
            return unedited.module(&dir);
        }
        let cell =
            Arc::clone(self.modules.lock().unwrap_or_else(PoisonError::into_inner).entry(dir.clone()).or_default());
        Arc::clone(cell.get_or_init(|| Arc::new(self.read_module(dir))))
    }

    fn read_module(&self, dir: PathBuf) -> Module {
        let mut module = Module::default();
        module.real_dir = self.files.resolve(&dir).unwrap_or_else(|_| dir.clone());
        let entries = self.files.list(&dir).unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::NotFound {
                module.gaps.push(unreadable(&dir, &error));
            }
            Vec::new()
        });
        let mut files = Vec::new();
        for entry in entries.iter().filter(|entry| is_config_file(entry) && !is_shadowed(entry, &entries)) {
            let path = dir.join(&entry.name);
            match self.read_source(&path, entry.is_link) {
                Ok(source) => files.push(ParsedFile::new(Arc::clone(&source), parse(&source, &config_shape))),
                Err(error) => module.gaps.push(unreadable(&path, &error)),
            }
        }
        module.variable_files =
            entries.into_iter().map(|entry| entry.name).filter(|name| is_variable_file(name)).collect();
        module.dir = dir;
        module.with_files(files)
    }

    /// A syntax error shows its line, so a link must not turn some private file of the machine into source.
    pub(super) fn read_source(&self, path: &Path, may_be_link: bool) -> io::Result<Arc<SourceFile>> {
        if may_be_link {
            let target = self.files.resolve(path)?;
            let name = target.file_name().unwrap_or_default().to_string_lossy();
            let is_terraform = is_config_name(&name) || is_variable_file(&name);
            if !is_terraform && !self.is_readable(&target, &self.boundary(path.parent().unwrap_or(path))) {
                return Err(io::Error::other("it links to a file outside the repository"));
            }
        }
        self.sources.load(self.files, path)
    }

    /// The repository that holds a folder. Without one, the current folder if that holds it, or else the folder itself.
    pub(super) fn boundary(&self, dir: &Path) -> PathBuf {
        let dir = self.files.resolve(dir).unwrap_or_else(|_| normalize(dir));
        let repository = dir.ancestors().find(|above| self.files.exists(&above.join(".git")));
        let current = || self.files.resolve(Path::new("")).ok().filter(|current| dir.starts_with(current));
        repository.map(Path::to_owned).or_else(current).unwrap_or_else(|| dir.clone())
    }

    /// `.git` is left out because CI systems keep their tokens there.
    pub(super) fn is_readable(&self, resolved: &Path, boundary: &Path) -> bool {
        resolved.strip_prefix(boundary).is_ok_and(|inside| inside.iter().all(|part| part != ".git" && part != ".."))
    }
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Gap {
    Gap::new(GapKind::UnreadConfig, format!("{} could not be read: {error}", shown(path)))
}

pub fn is_config_name(name: &str) -> bool {
    !name.starts_with('.') && CONFIG_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

pub(super) fn is_config_file(entry: &Entry) -> bool {
    !entry.is_dir && is_config_name(&entry.name)
}

fn is_variable_file(name: &str) -> bool {
    name.ends_with(".tfvars") || name.ends_with(".tfvars.json")
}

/// OpenTofu reads `x.tofu` in place of `x.tf`.
fn is_shadowed(entry: &Entry, entries: &[Entry]) -> bool {
    [(".tf", ".tofu"), (".tf.json", ".tofu.json")].iter().any(|(terraform, tofu)| {
        let twin = entry.name.strip_suffix(terraform).map(|stem| [stem, tofu].concat());
        twin.is_some_and(|twin| entries.binary_search_by(|other| other.name.cmp(&twin)).is_ok())
    })
}

pub(super) fn parse(source: &SourceFile, shape: &dyn Fn(&[&str], &str) -> JsonShape) -> Document {
    if source.path.extension().is_some_and(|extension| extension == "json") {
        syntax::parse_json(source, shape)
    } else {
        syntax::parse(source)
    }
}

/// A provider's own nested blocks cannot be told from objects without its schema, so they stay attributes.
fn config_shape(parents: &[&str], key: &str) -> JsonShape {
    let block = |labels| JsonShape::Block { labels };
    match (parents, key) {
        ([], "resource" | "data" | "ephemeral") | (["check"], "data") => block(2),
        ([], "variable" | "output" | "module" | "provider" | "check") => block(1),
        ([], "locals" | "terraform" | "moved" | "removed" | "import") => block(0),
        (["locals"], _) => JsonShape::Template,
        (["terraform"], "backend") | (["resource"], "provisioner") | (_, "dynamic") => block(1),
        (["terraform"], "cloud") | ([_], "lifecycle") | ([.., "dynamic"], "content") => block(0),
        ([.., "lifecycle"], "precondition" | "postcondition") => block(0),
        (["variable"], "type") | (["module"], "providers") | (["moved" | "removed" | "import"], "from" | "to") => {
            JsonShape::Expression
        }
        (["resource" | "data" | "ephemeral" | "import"], "provider") | ([_], "depends_on") => JsonShape::Expression,
        ([.., "lifecycle"], "ignore_changes" | "replace_triggered_by") | ([.., "dynamic"], "iterator") => {
            JsonShape::Expression
        }
        (["variable" | "terraform", ..], _) | (["output"], "description") => JsonShape::Literal,
        _ => JsonShape::Template,
    }
}
