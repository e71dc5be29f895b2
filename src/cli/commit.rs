//! Writes the files that `fix` changed, so that all of them change or none.
//!
//! Each new file is first written in full beside its target, and only then are they all renamed into place. No system
//! renames several files at once, so a journal beside them lets the next run finish if this one is killed in between.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Error;
use crate::source::{Disk, Files};

const JOURNAL: &str = ".whyplan-journal";
const JOURNAL_VERSION: u32 = 1;

/// The bytes that a file had when it was read, and those that it is to have.
pub struct Replacement {
    /// With links resolved, so that a link stays a link.
    pub path: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    /// A root module's folder, which is where the next run looks.
    root: PathBuf,
    files: Vec<JournalEntry>,
}

#[derive(Serialize, Deserialize)]
struct JournalEntry {
    path: PathBuf,
    old_digest: Vec<u8>,
    new_digest: Vec<u8>,
}

#[derive(Debug)]
struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

/// `root` is the folder of a root module that uses the files.
pub fn replace_all(files: &[Replacement], root: &Path) -> Result<(), Error> {
    // The renames take an instant, which Ctrl-C can wait for. It only sets a flag that nothing reads.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::new(AtomicBool::new(false))).ok();
    let journal = Journal::new(files, Disk.resolve(root)?);
    let result = prepare(files, &journal).and_then(|()| rename_into_place(files));
    journal.clean_up();
    result.map_err(|WriteError { path, cause }| {
        Error::Message(format!("cannot write {}: {cause}. No file was changed.", path.display()))
    })
}

/// Completes the work of a run that was killed among its renames. True if there was one in this folder.
pub fn finish_interrupted(dir: &Path) -> Result<bool, Error> {
    let journal_path = dir.join(JOURNAL);
    let Ok(bytes) = Disk.read(&journal_path) else { return Ok(false) };
    let Ok(journal) = serde_json::from_slice::<Journal>(&bytes) else {
        // The kill came while the journal was written, and so before any rename.
        fs::remove_file(journal_path)?;
        return Ok(false);
    };
    let pending: Vec<&JournalEntry> = journal.files.iter().filter(|entry| !entry.is_done()).collect();
    if journal.version != JOURNAL_VERSION || !pending.iter().all(|entry| entry.can_be_finished()) {
        return Err(Error::Message(format!(
            "an earlier `whyplan fix` was killed while writing, and its files have changed since. \
             Check the files that {} lists, then delete it",
            journal_path.display()
        )));
    }
    for entry in pending {
        fs::rename(new_copy(&entry.path), &entry.path)?;
    }
    journal.clean_up();
    Ok(true)
}

impl Journal {
    fn new(files: &[Replacement], root: PathBuf) -> Journal {
        let entries = files.iter().map(|file| JournalEntry {
            path: file.path.clone(),
            old_digest: digest(&file.old),
            new_digest: digest(&file.new),
        });
        Journal { version: JOURNAL_VERSION, root, files: entries.collect() }
    }

    /// The journal is written to the root module and beside each file, so that a run in any of those folders finds it.
    fn paths(&self) -> BTreeSet<PathBuf> {
        let beside_files = self.files.iter().map(|entry| entry.path.with_file_name(JOURNAL));
        beside_files.chain([self.root.join(JOURNAL)]).collect()
    }

    fn write_to(&self, path: &Path) -> io::Result<()> {
        create(path, &serde_json::to_vec(self)?, None)
    }

    /// The journal goes first, so that none is ever left that names copies which are gone.
    fn clean_up(&self) {
        for path in self.paths() {
            fs::remove_file(path).ok();
        }
        for entry in &self.files {
            fs::remove_file(new_copy(&entry.path)).ok();
            fs::remove_file(old_copy(&entry.path)).ok();
        }
    }
}

impl JournalEntry {
    fn is_done(&self) -> bool {
        has_digest(&self.path, &self.new_digest)
    }

    /// Whether the file and its new copy are both still as the killed run left them.
    fn can_be_finished(&self) -> bool {
        has_digest(&self.path, &self.old_digest) && has_digest(&new_copy(&self.path), &self.new_digest)
    }
}

/// Does all that can fail for lack of space or permission, without changing any file.
fn prepare(files: &[Replacement], journal: &Journal) -> Result<(), WriteError> {
    for file in files {
        write_copies(file).map_err(|cause| WriteError { path: file.path.clone(), cause })?;
    }
    for file in files {
        require_unchanged(file).map_err(|cause| WriteError { path: file.path.clone(), cause })?;
    }
    // A single rename happens wholly or not at all, and needs no journal.
    if files.len() > 1 {
        for path in journal.paths() {
            journal.write_to(&path).map_err(|cause| WriteError { path, cause })?;
        }
    }
    Ok(())
}

fn write_copies(file: &Replacement) -> io::Result<()> {
    let metadata = fs::metadata(&file.path)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    create(&new_copy(&file.path), &file.new, Some(&metadata))?;
    // With the old bytes already on the disk, going back needs no space.
    create(&old_copy(&file.path), &file.old, Some(&metadata))
}

fn require_unchanged(file: &Replacement) -> io::Result<()> {
    if Disk.read(&file.path)? != file.old {
        return Err(io::Error::other("it changed after whyplan read it"));
    }
    Ok(())
}

/// Writes a file through to the disk, with the owner and the permissions of `original` where one is given.
fn create(path: &Path, bytes: &[u8], original: Option<&fs::Metadata>) -> io::Result<()> {
    // Something left under this name may be a link, which must not be written through.
    fs::remove_file(path).ok();
    let mut file = fs::File::create_new(path)?;
    if let Some(original) = original {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            std::os::unix::fs::fchown(&file, Some(original.uid()), Some(original.gid())).ok();
        }
        file.set_permissions(original.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()
}

/// If one rename fails, the files that were already replaced get their old bytes back.
fn rename_into_place(files: &[Replacement]) -> Result<(), WriteError> {
    for (done, file) in files.iter().enumerate() {
        if let Err(cause) = fs::rename(new_copy(&file.path), &file.path) {
            for replaced in files.iter().take(done) {
                fs::rename(old_copy(&replaced.path), &replaced.path).ok();
            }
            return Err(WriteError { path: file.path.clone(), cause });
        }
    }
    Ok(())
}

fn new_copy(path: &Path) -> PathBuf {
    hidden_beside(path, "new")
}

fn old_copy(path: &Path) -> PathBuf {
    hidden_beside(path, "old")
}

/// Such as `.main.tf.whyplan-new`. Terraform does not load a file whose name starts with a dot.
fn hidden_beside(path: &Path, suffix: &str) -> PathBuf {
    path.with_file_name(format!(".{}.whyplan-{suffix}", path.file_name().unwrap_or_default().to_string_lossy()))
}

fn digest(bytes: &[u8]) -> Vec<u8> {
    Sha256::digest(bytes).to_vec()
}

fn has_digest(path: &Path, expected: &[u8]) -> bool {
    Disk.read(path).is_ok_and(|bytes| digest(&bytes) == expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two_files(dir: &Path) -> [Replacement; 2] {
        ["a.tf", "b.tf"].map(|name| {
            fs::write(dir.join(name), "old").unwrap();
            Replacement { path: dir.join(name), old: b"old".into(), new: b"new".into() }
        })
    }

    fn contents(dir: &Path) -> Vec<String> {
        let read = |name: &str| fs::read_to_string(dir.join(name)).unwrap_or_default();
        Disk.list(dir).unwrap().iter().map(|entry| format!("{}={}", entry.name, read(&entry.name))).collect()
    }

    #[test]
    fn a_file_that_changed_meanwhile_stops_them_all() {
        let dir = tempfile::tempdir().unwrap();
        let files = two_files(dir.path());
        fs::write(&files[1].path, "edited").unwrap();
        assert!(replace_all(&files, dir.path()).unwrap_err().to_string().contains("it changed after whyplan read it"));
        assert_eq!(contents(dir.path()), ["a.tf=old", "b.tf=edited"]);
    }

    #[test]
    fn a_file_that_cannot_be_staged_stops_them_all() {
        let dir = tempfile::tempdir().unwrap();
        let files = two_files(dir.path());
        fs::create_dir(new_copy(&files[1].path)).unwrap();
        assert!(replace_all(&files, dir.path()).is_err());
        assert_eq!(contents(dir.path()), [".b.tf.whyplan-new=", "a.tf=old", "b.tf=old"]);
    }

    #[test]
    fn the_next_run_finishes_after_a_kill_between_renames() {
        let dir = tempfile::tempdir().unwrap();
        let files = two_files(dir.path());
        prepare(&files, &Journal::new(&files, dir.path().into())).unwrap();
        rename_into_place(&files[..1]).unwrap();
        assert!(finish_interrupted(dir.path()).unwrap());
        assert_eq!(contents(dir.path()), ["a.tf=new", "b.tf=new"]);
    }
}
