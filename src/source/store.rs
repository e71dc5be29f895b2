//! The text of every file that one run has read, and spans that point into it. A finding keeps only a span, from which
//! its file, line and column are looked up when it is shown.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use super::encoding::{Encoding, decode_config};
use super::files::Files;

/// Ids depend on which thread read a file first, so output is never ordered by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

/// A range of bytes in a file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of a later one.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

/// A file as it was read. It never changes: an edited file is added again, with a new id.
#[derive(Debug)]
pub struct SourceFile {
    pub id: FileId,
    pub path: PathBuf,
    pub text: String,
    pub encoding: Encoding,
    /// The offset of each line. Most files have no finding and never need it.
    line_starts: OnceLock<Vec<u32>>,
    /// Lets a column be found without counting. Generated JSON has all its findings on one very long line.
    is_ascii: OnceLock<bool>,
}

impl SourceFile {
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// The line that holds a byte offset, counted from 1.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    /// The bytes of a line, counted from 1, without its line end.
    pub fn line_span(&self, line: u32) -> Option<Span> {
        let whole = self.line_with_its_end(line)?;
        let text = self.text.get(whole.clone())?;
        let length = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text).len();
        Some(Span { file: self.id, start: whole.start as u32, end: (whole.start + length) as u32 })
    }

    /// The line that holds a byte offset, with its line end.
    pub fn line_around(&self, offset: u32) -> Range<usize> {
        self.line_with_its_end(self.line_of(offset)).unwrap_or_default()
    }

    /// The column of a byte offset in characters, counted from 1.
    pub fn column_of(&self, offset: u32) -> u32 {
        let before = self.text.get(self.line_around(offset).start..offset as usize).unwrap_or_default();
        let is_ascii = *self.is_ascii.get_or_init(|| self.text.is_ascii());
        let characters_before = if is_ascii { before.len() } else { before.chars().count() };
        characters_before as u32 + 1
    }

    fn line_with_its_end(&self, line: u32) -> Option<Range<usize>> {
        let index = line.checked_sub(1)? as usize;
        let start = *self.line_starts().get(index)? as usize;
        let end = self.line_starts().get(index + 1).map_or(self.text.len(), |&next_start| next_start as usize);
        Some(start..end)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_newlines).collect()
        })
    }
}

/// Every file read so far. Threads add to it side by side.
#[derive(Debug, Default)]
pub struct Sources {
    files: RwLock<Vec<Arc<SourceFile>>>,
}

impl Sources {
    /// Adds text that did not come from a file as it is, such as a file after an edit.
    pub fn add(&self, path: PathBuf, text: String) -> Arc<SourceFile> {
        self.add_encoded(path, text, Encoding::default())
    }

    /// Reads and decodes a config file. The error does not name the path.
    pub fn load(&self, files: &dyn Files, path: &Path) -> io::Result<Arc<SourceFile>> {
        let (text, encoding) =
            decode_config(&files.read(path)?).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
        Ok(self.add_encoded(path.to_owned(), text, encoding))
    }

    fn add_encoded(&self, path: PathBuf, text: String, encoding: Encoding) -> Arc<SourceFile> {
        let mut files = self.files.write().unwrap_or_else(PoisonError::into_inner);
        let id = FileId(files.len() as u32);
        let file =
            Arc::new(SourceFile { id, path, text, encoding, line_starts: OnceLock::new(), is_ascii: OnceLock::new() });
        files.push(Arc::clone(&file));
        file
    }

    pub fn get(&self, id: FileId) -> Option<Arc<SourceFile>> {
        self.files.read().unwrap_or_else(PoisonError::into_inner).get(id.0 as usize).cloned()
    }
}
