//! Reads files from the real file system.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::files::{Entry, Files, MAX_FILE_BYTES};

#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Opening a pipe would block, so the kind of file is checked first.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
        }
        require_small(metadata.len())?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        // A file can be larger than its metadata said, if it is growing or is made by the kernel.
        require_small(bytes.len() as u64)?;
        Ok(bytes)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(dot_if_empty(dir))? {
            let entry = entry?;
            let file_type = entry.file_type()?;
            let is_dir = file_type.is_dir() || (file_type.is_symlink() && entry.path().is_dir());
            let name = entry.file_name().to_string_lossy().into_owned();
            entries.push(Entry { name, is_dir, is_link: file_type.is_symlink() });
        }
        entries.sort_unstable();
        Ok(entries)
    }

    fn is_dir(&self, path: &Path) -> bool {
        dot_if_empty(path).is_dir()
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(dot_if_empty(path))
    }

    fn exists(&self, path: &Path) -> bool {
        dot_if_empty(path).exists()
    }
}

fn require_small(size: u64) -> io::Result<()> {
    if size > MAX_FILE_BYTES {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than {} MB", MAX_FILE_BYTES >> 20)));
    }
    Ok(())
}

/// The empty path is the current folder here, but the system does not accept it.
fn dot_if_empty(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_disk_refuses_what_is_not_a_small_regular_file() {
        let dir = tempfile::tempdir().unwrap();
        let huge = dir.path().join("huge.tf");
        fs::File::create(&huge).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
        assert_eq!(Disk.read(&huge).unwrap_err().to_string(), "it is larger than 64 MB");
        assert_eq!(Disk.read(dir.path()).unwrap_err().to_string(), "it is not a regular file");
    }
}
