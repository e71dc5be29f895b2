//! Source files and positions in them.

mod store;

pub use store::{FileId, SourceFile, Sources, Span};
