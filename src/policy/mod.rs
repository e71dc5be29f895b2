//! IAM policies, apart from the resources that hold them.
//!
//! - [`Policy`] is the normal form of a document, and [`PolicyDiff`] the difference between two.
//! - [`PolicySet`] holds statements as IAM applies them, and multiplies them out into single [`Permission`]s.
//! - [`uncovered`] says which part of a permission other statements do not give, and [`opposed`] which part meets a
//!   statement with the other effect.
//! - [`renderer`] builds the document of a data source such as `aws_iam_policy_document` from its arguments.

mod applied;
mod condition;
mod coverage;
mod diff;
mod dimension;
mod document;
mod item;
mod matching;
mod normal_form;
mod opposed;
mod pairing;
mod patterns;
mod permission;
mod policy_set;
mod principal;
mod proof;
mod statement;
#[cfg(test)]
mod tests;
mod variables;
mod wildcard;

pub use applied::{AttachedTo, Flaw};
pub use coverage::{Uncovered, uncovered};
pub use diff::{ElementChange, PolicyDiff, StatementChange, StatementLabel, StatementStatus};
pub use document::{is_document, renderer};
pub use item::Item;
pub use matching::HIDDEN;
pub use normal_form::Policy;
pub use opposed::{is_denied, opposed};
pub use patterns::Range;
pub use permission::Permission;
pub use policy_set::PolicySet;
pub use proof::Proof;
pub use statement::Element;
