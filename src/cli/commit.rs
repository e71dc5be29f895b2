//! Replaces several files so that all of them change or none.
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
    /// Each file, with the digests of its old and its new bytes.
    files: Vec<(PathBuf, Vec<u8>, Vec<u8>)>,
}

/// Terraform does not load a file whose name starts with a dot.
fn beside(path: &Path, role: &str) -> PathBuf {
    path.with_file_name(format!(".{}.whyplan-{role}", path.file_name().unwrap_or_default().to_string_lossy()))
}

fn digest(bytes: &[u8]) -> Vec<u8> {
    Sha256::digest(bytes).to_vec()
}

impl Journal {
    fn places(&self) -> BTreeSet<PathBuf> {
        self.files.iter().map(|(path, ..)| path.with_file_name(JOURNAL)).chain([self.root.join(JOURNAL)]).collect()
    }

    fn clean_up(&self) {
        let copies = self.files.iter().flat_map(|(path, ..)| [beside(path, "new"), beside(path, "old")]);
        self.places().into_iter().chain(copies).for_each(|path| drop(fs::remove_file(path)));
    }
}

pub fn replace_all(files: &[Replacement], root: &Path) -> Result<(), Error> {
    // The renames take an instant, which Ctrl-C can wait for.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::new(AtomicBool::new(false))).ok();
    let entries = files.iter().map(|file| (file.path.clone(), digest(&file.old), digest(&file.new)));
    let journal = Journal { version: JOURNAL_VERSION, root: Disk.resolve(root)?, files: entries.collect() };
    let result = prepare(files, &journal).and_then(|()| swap(files));
    journal.clean_up();
    result.map_err(|(path, error)| {
        Error::Message(format!("cannot write {}: {error}. No file was changed.", path.display()))
    })
}

type Failure = (PathBuf, io::Error);

fn each(files: &[Replacement], step: impl Fn(&Replacement) -> io::Result<()>) -> Result<(), Failure> {
    files.iter().try_for_each(|file| step(file).map_err(|error| (file.path.clone(), error)))
}

fn prepare(files: &[Replacement], journal: &Journal) -> Result<(), Failure> {
    each(files, |file| {
        let metadata = fs::metadata(&file.path)?;
        if metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        create(&beside(&file.path, "new"), &file.new, Some(&metadata))?;
        // With the old bytes already on the disk, going back needs no space.
        create(&beside(&file.path, "old"), &file.old, Some(&metadata))
    })?;
    each(files, |file| match Disk.read(&file.path)? == file.old {
        true => Ok(()),
        false => Err(io::Error::other("it changed after whyplan read it")),
    })?;
    let write = |path: &Path| create(path, &serde_json::to_vec(journal)?, None);
    let needed = journal.places().into_iter().filter(|_| files.len() > 1);
    needed.into_iter().try_for_each(|path| write(&path).map_err(|error| (path, error)))
}

fn create(path: &Path, bytes: &[u8], like: Option<&fs::Metadata>) -> io::Result<()> {
    // Something left under this name may be a link, which must not be written through.
    fs::remove_file(path).ok();
    let mut file = fs::File::create_new(path)?;
    if let Some(metadata) = like {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            std::os::unix::fs::fchown(&file, Some(metadata.uid()), Some(metadata.gid())).ok();
        }
        file.set_permissions(metadata.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()
}

fn swap(files: &[Replacement]) -> Result<(), Failure> {
    each(files, |file| fs::rename(beside(&file.path, "new"), &file.path)).inspect_err(|_| {
        for file in files.iter().filter(|file| !beside(&file.path, "new").exists()) {
            fs::rename(beside(&file.path, "old"), &file.path).ok();
        }
    })
}

/// Completes the work of a run that was killed among its renames. True if there was one in this folder.
pub fn finish_interrupted(dir: &Path) -> Result<bool, Error> {
    let place = dir.join(JOURNAL);
    let Ok(bytes) = Disk.read(&place) else { return Ok(false) };
    let Ok(journal) = serde_json::from_slice::<Journal>(&bytes) else {
        // The kill came while the journal was written, and so before any rename.
        return Ok(fs::remove_file(place).map(|()| false)?);
    };
    let holds = |path: &Path, wanted: &[u8]| Disk.read(path).is_ok_and(|bytes| digest(&bytes) == wanted);
    let pending: Vec<_> = journal.files.iter().filter(|(path, _, new)| !holds(path, new)).collect();
    let is_intact = pending.iter().all(|(path, old, new)| holds(path, old) && holds(&beside(path, "new"), new));
    if journal.version != JOURNAL_VERSION || !is_intact {
        return Err(Error::Message(format!(
            "an earlier `whyplan fix` was killed while writing, and its files have changed since. \
             Check the files that {} lists, then delete it",
            place.display()
        )));
    }
    for (path, ..) in pending {
        fs::rename(beside(path, "new"), path)?;
    }
    journal.clean_up();
    Ok(true)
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
        fs::create_dir(beside(&files[1].path, "new")).unwrap();
        assert!(replace_all(&files, dir.path()).is_err());
        assert_eq!(contents(dir.path()), [".b.tf.whyplan-new=", "a.tf=old", "b.tf=old"]);
    }

    #[test]
    fn the_next_run_finishes_after_a_kill_between_renames() {
        let dir = tempfile::tempdir().unwrap();
        let files = two_files(dir.path());
        let entries = files.iter().map(|file| (file.path.clone(), digest(b"old"), digest(b"new")));
        prepare(&files, &Journal { version: JOURNAL_VERSION, root: dir.path().into(), files: entries.collect() })
            .unwrap();
        swap(&files[..1]).unwrap();
        assert!(finish_interrupted(dir.path()).unwrap());
        assert_eq!(contents(dir.path()), ["a.tf=new", "b.tf=new"]);
    }
}
