//! The one way in which configs are read, so that the same code runs on the disk, on the members of a saved plan, and on
//! edits that are not written yet.

use std::io;
use std::path::{Component, Path, PathBuf};

/// No configuration file comes near this, and it keeps every offset within a `u32`.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// A file or a folder inside a folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    /// True for a link to a folder too.
    pub is_dir: bool,
    pub is_link: bool,
}

pub trait Files: Sync {
    /// The bytes of a regular file of at most [`MAX_FILE_BYTES`].
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// What a folder holds, sorted by name. The empty path is the current folder.
    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>>;

    fn is_dir(&self, path: &Path) -> bool;

    /// The one spelling of a path that exists, with links followed.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf>;

    fn exists(&self, path: &Path) -> bool {
        self.resolve(path).is_ok()
    }
}

/// Removes `.` and folds `a/..` without looking at the disk. The current folder becomes the empty path.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => {
                normal.pop();
            }
            _ => normal.push(component),
        }
    }
    normal
}
