//! Commits, folders and files, read through one `git cat-file --batch`.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::command::{Running, git};
use crate::model::base::Commit;
use crate::source::MAX_FILE_BYTES;

pub struct Objects {
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    _process: Running,
    commits: FxHashMap<String, Arc<CommitObject>>,
    /// Most folders are the same from one commit to the next.
    folders: FxHashMap<String, Arc<Folder>>,
    /// Whether a commit named a file that this clone lacks, as a partial clone may.
    pub has_missed_a_file: bool,
}

pub struct CommitObject {
    pub commit: Commit,
    pub parents: Vec<String>,
    tree: String,
}

pub type Folder = BTreeMap<String, TreeEntry>;

#[derive(Clone)]
pub struct TreeEntry {
    pub kind: EntryKind,
    pub hash: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
    Submodule,
}

impl Objects {
    pub fn start(top: &Path) -> io::Result<Objects> {
        let mut command = git(top);
        let mut process =
            Running::start(command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let requests = process.0.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let answers = BufReader::new(process.0.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let (commits, folders) = Default::default();
        Ok(Objects { requests, answers, _process: process, commits, folders, has_missed_a_file: false })
    }

    /// An object's hash and content.
    fn object(&mut self, name: &str) -> io::Result<(String, Vec<u8>)> {
        if name.contains(['\n', '\r']) {
            return Err(io::ErrorKind::NotFound.into());
        }
        self.requests.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        // The header is `HASH TYPE SIZE`, or else the name and why there is no such object.
        let mut fields = header.split_whitespace();
        let hash = fields.next().unwrap_or_default().to_owned();
        let size: u64 = fields.next_back().and_then(|size| size.parse().ok()).ok_or(io::ErrorKind::NotFound)?;

        // A line end follows the content.
        let mut answer = (&mut self.answers).take(size + 1);
        if size > MAX_FILE_BYTES {
            io::copy(&mut answer, &mut io::sink())?;
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut content = Vec::new();
        answer.read_to_end(&mut content)?;
        content.pop();
        Ok((hash, content))
    }

    pub fn file(&mut self, hash: &str) -> io::Result<Vec<u8>> {
        let found = self.object(hash).map(|(_, content)| content);
        self.has_missed_a_file |= found.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::FileTooLarge);
        found
    }

    pub fn commit(&mut self, revision: &str) -> Option<Arc<CommitObject>> {
        if let Some(known) = self.commits.get(revision) {
            return Some(Arc::clone(known));
        }
        let (hash, content) = self.object(&format!("{revision}^{{commit}}")).ok()?;
        let text = String::from_utf8_lossy(&content);
        let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let values = |name| headers.lines().filter_map(move |line| line.strip_prefix(name)).map(str::to_owned);
        let commit = Arc::new(CommitObject {
            commit: Commit { hash, subject: message.lines().next().unwrap_or_default().to_owned() },
            parents: values("parent ").collect(),
            tree: values("tree ").next()?,
        });
        self.commits.insert(revision.to_owned(), Arc::clone(&commit));
        Some(commit)
    }

    /// What a commit has in a folder, which is given from the top and without links.
    pub fn folder(&mut self, commit: &str, path: &Path) -> Option<Arc<Folder>> {
        let top = self.commit(commit)?.tree.clone();
        let mut folder = self.tree(&top)?;
        for name in path {
            let entry = folder.get(&*name.to_string_lossy()).filter(|entry| entry.kind == EntryKind::Folder)?;
            folder = self.tree(&entry.hash.clone())?;
        }
        Some(folder)
    }

    fn tree(&mut self, hash: &str) -> Option<Arc<Folder>> {
        if let Some(known) = self.folders.get(hash) {
            return Some(Arc::clone(known));
        }
        let folder = Arc::new(parse_tree(&self.file(hash).ok()?, hash.len() / 2)?);
        self.folders.insert(hash.to_owned(), Arc::clone(&folder));
        Some(folder)
    }
}

/// Each entry is a mode, a space, a name, a zero byte and the bytes of a hash.
fn parse_tree(mut rest: &[u8], hash_length: usize) -> Option<Folder> {
    let mut folder = Folder::new();
    while !rest.is_empty() {
        let (text, after) = rest.split_at_checked(memchr::memchr(0, rest)?)?;
        let (hash, after) = after.get(1..)?.split_at_checked(hash_length)?;
        let text = String::from_utf8_lossy(text);
        let (mode, name) = text.split_once(' ')?;
        let kind = match mode {
            "40000" => EntryKind::Folder,
            "120000" => EntryKind::Link,
            "160000" => EntryKind::Submodule,
            _ => EntryKind::File,
        };
        let digits =
            hash.iter().flat_map(|byte| [byte >> 4, byte & 15]).filter_map(|digit| char::from_digit(digit.into(), 16));
        folder.insert(name.to_owned(), TreeEntry { kind, hash: digits.collect() });
        rest = after;
    }
    Some(folder)
}
