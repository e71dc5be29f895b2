//! The phrases that the ownership rules, their fixes and the cause `two-owners` have in common.

use rustc_hash::FxHashSet;

use super::claimant::Claimant;
use super::member::Member;
use crate::analysis::words;
use crate::catalog::{ClaimRow, Mode};

/// The subject of a sentence about a claim: "`managed_policy_arns` in `aws_iam_role.app`", or just the address if the
/// whole resource makes the claim.
pub fn subject(claimant: &Claimant) -> String {
    let address = &claimant.address;
    match claimant.row.attribute {
        Some(attribute) => format!("`{attribute}` in `{address}`"),
        None => format!("`{address}`"),
    }
}

/// The name of a set or slot, to follow "all" or "the": "managed policies of the role".
pub fn set_name(row: &ClaimRow) -> String {
    let set = row.set.strip_prefix("one named ").or(row.set.strip_prefix("one ")).unwrap_or(row.set);
    set.replace(" an ", " the ").replace(" a ", " the ")
}

/// The names of the first few members for a sentence, or `None` if none of them has a name.
pub fn describe_members<'a>(members: impl IntoIterator<Item = &'a Member>) -> Option<String> {
    let mut seen = FxHashSet::default();
    let mut names = Vec::new();
    for name in members.into_iter().filter_map(Member::name) {
        if seen.insert(name.clone()) {
            names.push(name);
        }
    }
    if names.is_empty() { None } else { Some(words::list(names)) }
}

/// The label of an annotation that says what a claim does to its set or slot.
pub fn effect_label(row: &ClaimRow) -> &'static str {
    match row.mode {
        Mode::Exclusive => "removes what it does not list",
        Mode::Slot => "writes the whole value",
        Mode::Adjusts => "changes it at run time",
        Mode::Additive => "adds its own",
    }
}

/// The label of an annotation on a resource that adds these members.
pub fn adds_label<'a>(members: impl IntoIterator<Item = &'a Member>) -> String {
    match describe_members(members) {
        Some(names) => format!("adds {}", names.replace('`', "")),
        None => "adds its own".to_owned(),
    }
}
