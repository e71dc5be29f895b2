//! Source files and positions in them.

mod encoding;
mod files;
mod store;

pub use encoding::{Encoding, decode, decode_lossy};
pub use files::{Disk, Entry, Files, Memory, Overlay, normalize};
pub use store::{FileId, SourceFile, Sources, Span};
