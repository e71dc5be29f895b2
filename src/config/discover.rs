//! Finds what to evaluate under the paths that the user names: root modules, and modules that nobody calls.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::load::{is_config_file, unreadable};
use super::module::{ItemKind, Module};
use super::{Error, Loader, Role, shown};
use crate::model::Gap;
use crate::source::normalize;
use crate::syntax::Expr;

#[derive(Clone, Debug)]
pub struct Target {
    pub dir: PathBuf,
    pub role: Role,
}

#[derive(Debug, Default)]
pub struct Found {
    /// Sorted by folder.
    pub targets: Vec<Target>,
    pub gaps: Vec<Gap>,
}

impl Loader<'_> {
    /// A folder is searched to any depth. A file stands for its own folder alone.
    pub fn discover(&self, paths: &[PathBuf]) -> Result<Found, Error> {
        let (mut modules, mut gaps, mut named) = (Vec::new(), Vec::new(), FxHashSet::default());
        for path in paths {
            let real = self.files.resolve(path).map_err(|error| Error::Path(shown(path), error))?;
            let path = normalize(path);
            if self.files.is_dir(&path) {
                named.insert(real);
                for found in self.search(&path) {
                    found.map(|module| modules.push(module)).unwrap_or_else(|gap| gaps.push(gap));
                }
            } else {
                modules.push(self.module(path.parent().unwrap_or(Path::new(""))));
            }
        }
        modules.sort_by(|a, b| a.dir.cmp(&b.dir));
        let mut seen = FxHashSet::default();
        modules.retain(|module| {
            (!module.files.is_empty() || !module.gaps.is_empty()) && seen.insert(module.real_dir.clone())
        });
        if modules.is_empty() {
            return Err(Error::NoConfig(
                paths.iter().map(|path| shown(&normalize(path))).collect::<Vec<_>>().join(", "),
            ));
        }

        let called: FxHashSet<PathBuf> =
            modules.iter().flat_map(|module| self.called_by(module)).map(|child| child.real_dir.clone()).collect();
        let role = |module: &Module| {
            let is_configured = module.settings("provider").next().is_some() || !module.variable_files.is_empty();
            match called.contains(&module.real_dir) {
                _ if module.has_backend() || named.contains(&module.real_dir) => Some(Role::Root),
                true => None,
                false => Some(if is_configured { Role::Root } else { Role::Library }),
            }
        };
        // Modules that only call each other would be left out, so whatever is not reached is a library too.
        let (chosen, others): (Vec<_>, Vec<_>) = modules.iter().partition(|module| role(module).is_some());
        let (mut reached, mut targets) = (FxHashSet::default(), Vec::new());
        for module in chosen.into_iter().chain(others) {
            if let Some(role) = role(module).or((!reached.contains(&module.real_dir)).then_some(Role::Library)) {
                targets.push(Target { dir: module.dir.clone(), role });
                let mut pending = vec![Arc::clone(module)];
                while let Some(next) = pending.pop() {
                    if reached.insert(next.real_dir.clone()) {
                        pending.extend(self.called_by(&next));
                    }
                }
            }
        }
        targets.sort_by(|a, b| a.dir.cmp(&b.dir));
        Ok(Found { targets, gaps })
    }

    /// Links to folders are not followed, and hidden folders hold only caches and other people's modules.
    fn search(&self, dir: &Path) -> Vec<Result<Arc<Module>, Gap>> {
        let entries = match self.files.list(dir) {
            Ok(entries) => entries,
            Err(error) => return vec![Err(unreadable(dir, &error))],
        };
        let folders = entries
            .par_iter()
            .filter(|it| it.is_dir && !it.is_link && !it.name.starts_with('.') && it.name != "node_modules");
        let mut found: Vec<_> = folders.flat_map_iter(|folder| self.search(&dir.join(&folder.name))).collect();
        found.extend(entries.iter().any(is_config_file).then(|| Ok(self.module(dir))));
        found
    }

    fn called_by<'m>(&'m self, module: &'m Module) -> impl Iterator<Item = Arc<Module>> + 'm {
        let sources =
            module.items_of(ItemKind::Call).filter_map(|(_, call)| call.body().value("source").and_then(Expr::as_str));
        sources.filter_map(|source| Some(self.module(&self.local_source(module, source)?)))
    }
}
