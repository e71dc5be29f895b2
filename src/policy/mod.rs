//! IAM policies: their normal form, the difference between two, and how the provider renders a document.

mod among;
mod condition;
mod coverage;
mod diff;
mod document;
mod items;
mod normal;
mod permission;
mod principal;
mod rule;
#[cfg(test)]
mod tests;
mod variables;
mod wildcard;

pub use coverage::{Rules, Uncovered, is_denied, opposed, uncovered};
pub use diff::{ElementChange, PolicyDiff, StatementChange, StatementStatus};
pub use document::{is_document, renderer};
pub use normal::{Element, Item, Policy};
pub use permission::{HIDDEN, Permission, Proof};
pub use rule::AttachedTo;
