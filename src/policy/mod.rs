//! IAM policies: their normal form, the difference between two, and how the provider renders a document.

mod diff;
mod document;
mod normal;
#[cfg(test)]
mod tests;
pub mod wildcard;

pub use diff::{ElementChange, PolicyDiff, StatementChange, StatementStatus};
pub use document::render_document;
pub use normal::{Element, Item, Policy, Statement};
