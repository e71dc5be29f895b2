//! HCL text to a tree with spans, errors and comments. Knows nothing of Terraform.

mod ast;
mod walk;

pub use ast::*;

/// The deepest tree that the parser builds. Each operator in a chain counts as a level.
pub const MAX_DEPTH: u32 = 256;
