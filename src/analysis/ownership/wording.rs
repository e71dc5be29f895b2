//! The phrases that the ownership rules and the cause `two-owners` share.

use super::claim::claiming_attributes;
use super::member::{Member, describe};
use crate::catalog::{self, ClaimRow, Mode, Trait};
use crate::value::Address;

/// The resource, with the argument that makes the claim.
pub fn subject(row: &ClaimRow, address: &Address) -> String {
    match row.attribute {
        Some(attribute) => format!("`{attribute}` in `{address}`"),
        None => format!("`{address}`"),
    }
}

/// "managed policies of the role", to follow "all" or "the".
pub fn set_name(row: &ClaimRow) -> String {
    let set = row.set.strip_prefix("one named ").or(row.set.strip_prefix("one ")).unwrap_or(row.set);
    set.replace(" an ", " the ").replace(" a ", " the ")
}

/// An ARN by the name that ends it; anything else as it is.
pub fn short_name(text: &str) -> &str {
    text.rsplit_once('/')
        .filter(|(_, last)| text.starts_with("arn:") && !last.contains('}'))
        .map_or(text, |(_, last)| last)
}

pub fn owner_label(row: &ClaimRow) -> &'static str {
    match row.mode {
        Mode::Exclusive => "removes what it does not list",
        Mode::Slot => "writes the whole value",
        Mode::Adjusts => "changes it at run time",
        Mode::Additive => "adds its own",
    }
}

pub fn adds_label<'a>(members: impl IntoIterator<Item = &'a Member>) -> String {
    format!("adds {}", describe(members).map_or_else(|| "its own".into(), |names| names.replace('`', "")))
}

/// The types that add one member each to the same set, as `` `a` or `b` ``.
pub fn additive_types(row: &'static ClaimRow, kind: &str) -> Option<String> {
    let is_standalone = |other: &&ClaimRow| {
        other.mode == Mode::Additive && other.attribute.is_none() && !catalog::has_trait(other.kind, Trait::DeleteKeeps)
    };
    let family =
        kind.rsplit_once("_iam_").map_or("*", |(family, _)| family.split_once('_').map_or("*", |(_, rest)| rest));
    let mut types: Vec<String> = catalog::rivals_of(row)
        .filter(is_standalone)
        .map(|other| format!("`{}`", other.kind.replace('*', family)))
        .collect();
    types.retain(|name| !name.ends_with("_binding`"));
    types.dedup();
    types.truncate(3);
    let last = types.pop()?;
    Some(if types.is_empty() { last } else { format!("{} or {last}", types.join(", ")) })
}

/// How to end a fight over a set.
pub fn one_owner(row: &'static ClaimRow, kind: &str) -> String {
    let list = claiming_attributes(row).first().map_or_else(|| "it".into(), |name| format!("`{name}`"));
    match (row.attribute, additive_types(row, kind)) {
        _ if catalog::has_trait(kind, Trait::DeleteKeeps) => format!("Add what is missing to {list}."),
        (Some(attribute), _) if row.when == catalog::When::Always => {
            format!("Put `{attribute}` in `ignore_changes`: it claims the set even when it is left out.")
        }
        (Some(attribute), Some(types)) => format!("Delete `{attribute}` and declare each entry with {types}."),
        (None, Some(types)) => replace_with(&types),
        (_, None) => "Declare all of them in one place.".into(),
    }
}

/// How to stop evicting members that are managed elsewhere.
pub fn share_with_outsiders(row: &'static ClaimRow, kind: &str) -> String {
    match (row.attribute, additive_types(row, kind)) {
        (None, Some(types)) if !catalog::has_trait(kind, Trait::DeleteKeeps) => replace_with(&types),
        (_, Some(types)) => format!("If that should stay, list it here, or declare each entry with {types} instead."),
        (_, None) => "If that should stay, list it here.".into(),
    }
}

fn replace_with(types: &str) -> String {
    format!(
        "Use {types} instead, and forget the old resource in a `removed` block with `destroy = false`: \
         destroying it would remove every member."
    )
}

/// How to end a fight over a slot.
pub fn one_writer(row: &ClaimRow, rival: &ClaimRow) -> String {
    match (row.attribute.or(rival.attribute), rival.mode) {
        (Some(attribute), Mode::Adjusts) => format!("Put `{attribute}` in `ignore_changes`."),
        (Some(attribute), _) => format!("Delete `{attribute}` and keep all of its content in the separate resource."),
        (None, _) => "Merge them into one resource, and forget the other in a `removed` block with `destroy = false`: \
                      destroying it would clear the value."
            .into(),
    }
}
