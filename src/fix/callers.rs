//! Finds the callers of a module that lie outside the folders being fixed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::{Loader, is_config_name};
use crate::syntax::Expr;

/// The search stops here, in case it has started in a home folder.
const MAX_FOLDERS: usize = 20_000;

/// A quoted path that starts with `./` or `../`. Finding these is much quicker than parsing a whole repository.
const RELATIVE_PATH: &str = r#""(\.\.?(?:[/\\][^"\n]*)?)""#;

/// A folder that may call a module's folder, or that has a link to another file.
struct User {
    /// A file of that folder, with links resolved.
    file: PathBuf,
    dir: PathBuf,
    is_link: bool,
}

/// The ways in which another folder's use of a file counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Through {
    Links,
    CallsAndLinks,
}

pub struct Callers<'a> {
    loader: &'a Loader<'a>,
    /// Where the search starts, outside a Git repository.
    current_dir: &'a Path,
    /// By the folder that is searched, and then by the folder or file that is used.
    users: Mutex<FxHashMap<PathBuf, Arc<Users>>>,
}

type Users = FxHashMap<PathBuf, Vec<User>>;

impl<'a> Callers<'a> {
    pub fn new(loader: &'a Loader<'a>, current_dir: &'a Path) -> Self {
        Callers { loader, current_dir, users: Mutex::default() }
    }

    /// A folder that loads this file, directly or through other modules, was not analysed, and is of concern.
    pub(super) fn outside(
        &self,
        file: &Path,
        through: Through,
        is_loaded: &dyn Fn(&Path) -> bool,
        is_of_concern: &dyn Fn(&Path) -> bool,
    ) -> Option<PathBuf> {
        let users = self.users_around(file)?;
        let mut open = vec![file, file.parent()?];
        let mut seen = FxHashSet::default();
        while let Some(used) = open.pop() {
            for user in users.get(used).into_iter().flatten() {
                let dir = user.dir.strip_prefix(self.current_dir).unwrap_or(&user.dir);
                if !user.is_link && (through == Through::Links || !self.calls(dir, used)) {
                    continue;
                }
                if !is_loaded(&user.file) && is_of_concern(dir) {
                    return Some(dir.to_owned());
                }
                if seen.insert(&user.dir) {
                    open.push(&user.dir);
                }
            }
        }
        None
    }

    fn users_around(&self, file: &Path) -> Option<Arc<Users>> {
        let repository = file.ancestors().find(|dir| self.loader.files().exists(&dir.join(".git")));
        let top = match repository {
            Some(repository) => repository,
            None if file.starts_with(self.current_dir) => self.current_dir,
            None => return None,
        };
        let mut searched = self.users.lock().unwrap_or_else(PoisonError::into_inner);
        Some(Arc::clone(searched.entry(top.to_owned()).or_insert_with(|| Arc::new(self.search(top)))))
    }

    /// Whether the path that a folder mentions is really the source of a module.
    fn calls(&self, dir: &Path, called: &Path) -> bool {
        let module = self.loader.module(dir);
        let blocks = module.files.iter().flat_map(|file| &file.blocks).filter(|block| block.kind.text == "module");
        let mut sources = blocks.filter_map(|call| call.body.value("source").and_then(Expr::as_str));
        sources.any(|source| self.resolve(dir, source).is_some_and(|resolved| resolved == called))
    }

    fn resolve(&self, dir: &Path, path: &str) -> Option<PathBuf> {
        self.loader.files().resolve(&dir.join(path.replace('\\', "/"))).ok()
    }

    fn search(&self, top: &Path) -> Users {
        let mut users = Users::default();
        let Ok(relative_path) = Regex::new(RELATIVE_PATH) else { return users };
        let mut dirs = vec![top.to_owned()];
        for _ in 0..MAX_FOLDERS {
            let Some(dir) = dirs.pop() else { break };
            let entries = self.loader.files().list(&dir).unwrap_or_default();
            let below = entries
                .iter()
                .filter(|it| it.is_dir && !it.is_link && !it.name.starts_with('.') && it.name != "node_modules");
            dirs.extend(below.rev().map(|entry| dir.join(&entry.name)));

            // A file of the folder's own tells whether the folder was analysed. A link does not.
            let configs: Vec<_> = entries.iter().filter(|it| !it.is_dir && is_config_name(&it.name)).collect();
            let own = configs.iter().min_by_key(|entry| entry.is_link);
            let Some(file) = own.and_then(|own| self.resolve(&dir, &own.name)) else { continue };
            let mut mentioned = BTreeSet::new();
            for config in configs {
                if config.is_link {
                    mentioned.insert((config.name.clone(), true));
                }
                let bytes = self.loader.files().read(&dir.join(&config.name)).unwrap_or_default();
                for (_, [path]) in relative_path.captures_iter(&bytes).map(|found| found.extract()) {
                    mentioned.insert((String::from_utf8_lossy(path).into_owned(), false));
                }
            }
            for (path, is_link) in mentioned {
                if let Some(used) = self.resolve(&dir, &path) {
                    users.entry(used).or_default().push(User { file: file.clone(), dir: dir.clone(), is_link });
                }
            }
        }
        users
    }
}
