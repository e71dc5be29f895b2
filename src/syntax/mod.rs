//! HCL text to a tree with spans, errors and comments. Knows nothing of Terraform.

mod ast;
mod body;
mod cursor;
mod expression;
mod json;
mod template;
#[cfg(test)]
mod tests;
mod walk;

pub use ast::*;
pub use cursor::is_identifier;
pub use json::{JsonShape, parse_json};

use crate::source::SourceFile;
use cursor::Cursor;

/// The deepest tree that the parser builds. Each operator in a chain counts as a level.
pub const MAX_DEPTH: u32 = 256;

pub fn parse(file: &SourceFile) -> Document {
    Cursor::new(&file.text, file.id, 0).document(|_| {})
}

/// Hands over each top-level block and keeps none, so that the whole tree of a large file is never in memory.
pub fn parse_streaming(file: &SourceFile, mut take: impl FnMut(Block)) -> Document {
    Cursor::new(&file.text, file.id, 0).document(|blocks| blocks.drain(..).for_each(&mut take))
}

/// A whole file as a template, as `templatefile` reads it.
pub fn parse_template(file: &SourceFile) -> Result<Expr, SyntaxError> {
    Cursor::new(&file.text, file.id, 0).whole_template().map_err(|error| *error)
}

/// A whole file as one expression, such as the value of `--var`.
pub fn parse_expression(file: &SourceFile) -> Result<Expr, SyntaxError> {
    Cursor::new(&file.text, file.id, 0).whole_expression().map_err(|error| *error)
}
