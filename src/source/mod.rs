//! Source files and positions in them.

mod encoding;
mod files;
mod spans;
mod store;

pub use encoding::decode;
pub use files::{Disk, Entry, Files, Memory, Overlay, normalize};
pub use spans::Spans;
pub use store::{FileId, SourceFile, Sources, Span};
