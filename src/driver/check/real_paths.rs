//! The paths of source files with links resolved, by which two root modules agree that they load the same file.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::driver::Driver;
use crate::source::{FileId, Files, Sources};

/// Resolving a path takes system calls, so each file is resolved once.
pub struct RealPaths<'a> {
    files: &'a dyn Files,
    sources: &'a Sources,
    resolved: FxHashMap<FileId, PathBuf>,
}

impl<'a> RealPaths<'a> {
    pub fn new(driver: &Driver<'a>) -> RealPaths<'a> {
        RealPaths { files: driver.files(), sources: driver.sources(), resolved: FxHashMap::default() }
    }

    /// A path that cannot be resolved is given as it is.
    pub fn of(&mut self, file: FileId) -> PathBuf {
        let real_path = self.resolved.entry(file).or_insert_with(|| {
            let path = self.sources.get(file).map(|source| source.path.clone()).unwrap_or_default();
            self.files.resolve(&path).unwrap_or(path)
        });
        real_path.clone()
    }
}
