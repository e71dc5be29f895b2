//! Finds the callers of a module that lie outside the folders being fixed.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::{Loader, is_config_name};
use crate::source::{Files, Sources};
use crate::syntax::Expr;

/// The search stops here, in case it has started in a home folder.
const MAX_FOLDERS: usize = 20_000;

/// A file that calls a module's folder, or that is a link to another file.
struct User {
    /// With links resolved.
    file: PathBuf,
    dir: PathBuf,
}

pub struct Callers<'a> {
    files: &'a dyn Files,
    current_dir: &'a Path,
    users: OnceLock<FxHashMap<PathBuf, Vec<User>>>,
}

impl<'a> Callers<'a> {
    pub fn new(files: &'a dyn Files, current_dir: &'a Path) -> Self {
        Callers { files, current_dir, users: OnceLock::new() }
    }

    /// A folder that loads this file, directly or through other modules, and was not analysed.
    pub fn outside(&self, file: &Path, is_loaded: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
        let users = self.users.get_or_init(|| {
            let repository = file.ancestors().find(|dir| self.files.exists(&dir.join(".git")));
            let top = repository.or(Some(self.current_dir).filter(|dir| file.starts_with(dir)));
            top.map(|top| self.scan(top)).unwrap_or_default()
        });
        let (mut open, mut seen) = (vec![file, file.parent()?], FxHashSet::default());
        while let Some(used) = open.pop() {
            for user in users.get(used).into_iter().flatten() {
                if !is_loaded(&user.file) {
                    return Some(user.dir.strip_prefix(self.current_dir).unwrap_or(&user.dir).to_owned());
                }
                open.extend(seen.insert(&user.dir).then_some(user.dir.as_path()));
            }
        }
        None
    }

    fn scan(&self, top: &Path) -> FxHashMap<PathBuf, Vec<User>> {
        let mut users: FxHashMap<PathBuf, Vec<User>> = FxHashMap::default();
        let mut dirs = vec![top.to_owned()];
        for _ in 0..MAX_FOLDERS {
            let Some(dir) = dirs.pop() else { break };
            let entries = self.files.list(&dir).unwrap_or_default();
            let below = entries
                .iter()
                .filter(|it| it.is_dir && !it.is_link && !it.name.starts_with('.') && it.name != "node_modules");
            dirs.extend(below.rev().map(|entry| dir.join(&entry.name)));

            // A file of the folder's own tells whether the folder was analysed. A link does not.
            let configs = || entries.iter().filter(|entry| !entry.is_dir && is_config_name(&entry.name));
            let Some(own) = configs().min_by_key(|entry| entry.is_link) else { continue };
            let sources = Sources::default();
            let module = Loader::new(self.files, &sources).module(&dir);
            let calls = module.files.iter().flat_map(|file| &file.blocks).filter(|block| block.kind.text == "module");
            let called = calls
                .filter_map(|call| call.body.value("source").and_then(Expr::as_str))
                .filter(|it| it.starts_with('.'));
            let linked = configs().filter(|entry| entry.is_link).map(|entry| entry.name.as_str());
            let resolve = |name: &str| self.files.resolve(&dir.join(name)).ok();
            for (used, file) in called.chain(linked).filter_map(|name| resolve(name).zip(resolve(&own.name))) {
                users.entry(used).or_default().push(User { file, dir: dir.clone() });
            }
        }
        users
    }
}
