//! Where files come from: the disk, memory, or memory laid over something else.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

/// No configuration file comes near this, and it keeps every offset within a `u32`.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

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
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

#[derive(Clone, Copy, Debug)]
pub struct Disk;

fn or_current(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Opening a pipe would block, so the kind is checked first.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
        }
        let mut bytes = Vec::new();
        if metadata.len() <= MAX_FILE_BYTES {
            bytes.reserve_exact(metadata.len() as usize + 1);
            fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        }
        if metadata.len().max(bytes.len() as u64) > MAX_FILE_BYTES {
            let message = format!("it is larger than {} MB", MAX_FILE_BYTES >> 20);
            return Err(io::Error::new(ErrorKind::FileTooLarge, message));
        }
        Ok(bytes)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(or_current(dir))? {
            let entry = entry?;
            let kind = entry.file_type()?;
            let is_dir = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            let name = entry.file_name().to_string_lossy().into_owned();
            entries.push(Entry { name, is_dir, is_link: kind.is_symlink() });
        }
        entries.sort_unstable();
        Ok(entries)
    }

    fn is_dir(&self, path: &Path) -> bool {
        or_current(path).is_dir()
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(or_current(path))
    }

    fn exists(&self, path: &Path) -> bool {
        or_current(path).exists()
    }
}

/// Files by normalized path. A folder exists when something is in it.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Memory {
    pub fn insert(&mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) {
        self.files.insert(normalize(path.as_ref()), bytes.into());
    }

    /// The paths below a folder, relative to it.
    fn below(&self, dir: &Path) -> impl Iterator<Item = &Path> {
        let dir = normalize(dir);
        let inside = self.files.range(dir.clone()..).map_while(move |(path, _)| path.strip_prefix(&dir).ok());
        inside.filter(|rest| !rest.as_os_str().is_empty())
    }
}

impl<P: AsRef<Path>, B: Into<Vec<u8>>> FromIterator<(P, B)> for Memory {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        let mut memory = Self::default();
        files.into_iter().for_each(|(path, bytes)| memory.insert(path, bytes));
        memory
    }
}

impl Files for Memory {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.get(&normalize(path)).cloned().ok_or_else(|| ErrorKind::NotFound.into())
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>> {
        let entry = |rest: &Path| {
            let mut parts = rest.iter();
            let name = parts.next()?.to_string_lossy().into_owned();
            Some(Entry { name, is_dir: parts.next().is_some(), is_link: false })
        };
        let mut entries: Vec<Entry> = self.below(dir).filter_map(entry).collect();
        entries.dedup();
        if entries.is_empty() { Err(ErrorKind::NotFound.into()) } else { Ok(entries) }
    }

    fn is_dir(&self, path: &Path) -> bool {
        self.below(path).next().is_some()
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let normal = normalize(path);
        if self.files.contains_key(&normal) || self.is_dir(path) { Ok(normal) } else { Err(ErrorKind::NotFound.into()) }
    }
}

/// Unwritten edits over other files. An edit shows through every path that leads to its file.
pub struct Overlay<'a> {
    base: &'a dyn Files,
    edits: Memory,
}

impl<'a> Overlay<'a> {
    pub fn new(base: &'a dyn Files) -> Self {
        Self { base, edits: Memory::default() }
    }

    /// Replaces a file, or adds one to a folder that exists.
    pub fn insert(&mut self, path: &Path, bytes: impl Into<Vec<u8>>) {
        self.edits.insert(self.key(path), bytes);
    }

    fn key(&self, path: &Path) -> PathBuf {
        let in_resolved_parent = || Some(self.base.resolve(path.parent()?).ok()?.join(path.file_name()?));
        self.base.resolve(path).ok().or_else(in_resolved_parent).unwrap_or_else(|| normalize(path))
    }
}

impl Files for Overlay<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.edits.read(&self.key(path)).or_else(|_| self.base.read(path))
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = self.base.list(dir)?;
        entries.extend(self.edits.list(&self.key(dir)).unwrap_or_default());
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|a, b| a.name == b.name);
        Ok(entries)
    }

    fn is_dir(&self, path: &Path) -> bool {
        self.base.is_dir(path)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.base.resolve(path).or_else(|_| self.edits.resolve(&self.key(path)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(files: &dyn Files, dir: &Path) -> Vec<String> {
        let entries = files.list(dir).unwrap().into_iter();
        entries.map(|entry| entry.name + if entry.is_dir { "/" } else { "" }).collect()
    }

    #[test]
    fn memory_has_folders() {
        let files = Memory::from_iter([("main.tf", "a"), ("m/a.tf", "b"), ("m/n/b.tf", "c"), ("m2/c.tf", "d")]);
        assert_eq!(names(&files, Path::new(".")), ["m/", "m2/", "main.tf"]);
        assert_eq!(names(&files, Path::new("m")), ["a.tf", "n/"]);
        assert_eq!(files.read(Path::new("m/n/../a.tf")).unwrap(), b"b");
        assert!(!files.is_dir(Path::new("main.tf")));
    }

    #[test]
    fn an_overlay_replaces_and_adds_without_writing() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("a.tf"), "old").unwrap();
        let mut overlay = Overlay::new(&Disk);
        overlay.insert(&dir.path().join("./a.tf"), "new");
        overlay.insert(&dir.path().join("b.tf"), "added");
        assert_eq!(names(&overlay, dir.path()), ["a.tf", "b.tf"]);
        assert_eq!(overlay.read(&dir.path().join("a.tf")).unwrap(), b"new");
        assert_eq!(Disk.read(&dir.path().join("a.tf")).unwrap(), b"old");
    }

    #[test]
    fn the_disk_refuses_what_is_not_a_small_regular_file() {
        let dir = tempfile::tempdir().unwrap();
        let huge = dir.path().join("huge.tf");
        fs::File::create(&huge).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
        assert_eq!(Disk.read(&huge).unwrap_err().to_string(), "it is larger than 64 MB");
        assert_eq!(Disk.read(dir.path()).unwrap_err().to_string(), "it is not a regular file");
    }
}
