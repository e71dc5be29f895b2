//! IAM policies: their normal form, the difference between two, and how the provider renders a document.

mod among;
mod coverage;
mod diff;
mod document;
mod items;
mod normal;
mod permission;
#[cfg(test)]
mod tests;
mod wildcard;

pub use coverage::{Rules, Uncovered, is_denied, uncovered};
pub use diff::{ElementChange, PolicyDiff, StatementChange, StatementStatus};
pub use document::{is_document, renderer};
pub use normal::{Element, Item, Policy};
pub use permission::{HIDDEN, Permission, Proof};
