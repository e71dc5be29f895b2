//! The phrases that the ownership rules and the cause `two-owners` share.

use super::claim::claiming_attributes;
use super::member::{Member, describe_members};
use crate::catalog::{self, ClaimRow, Mode, Trait, When};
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
    format!("adds {}", describe_members(members).map_or_else(|| "its own".into(), |names| names.replace('`', "")))
}

/// What to tell the author of an exclusive claim.
pub struct Advice<'a> {
    pub row: &'static ClaimRow,
    pub kind: &'a str,
    /// The lists that the owner uses, such as `roles`.
    pub lists: &'a [&'static str],
}

impl Advice<'_> {
    /// How to end a fight over the set.
    pub fn one_owner(&self) -> String {
        let list = claiming_attributes(self.row).first().map_or_else(|| "it".into(), |name| format!("`{name}`"));
        match (self.row.attribute, self.additive_types()) {
            _ if self.is_deliberate() => format!("Add what is missing to {list}."),
            (Some(attribute), _) if self.row.when == When::Always => {
                format!("Put `{attribute}` in `ignore_changes`: it claims the set even when it is left out.")
            }
            (Some(attribute), Some(types)) if self.entries_can_be_created_twice() => {
                format!("Delete `{attribute}` and declare each entry with {types}.")
            }
            (Some(attribute), Some(types)) => format!(
                "Move every entry into `{attribute}` and forget the standalone ones with `removed`. Or delete \
                 `{attribute}`, declare each entry with {types}, and import those that exist."
            ),
            (None, Some(_)) => self.share(),
            (_, None) => "Declare all of them in one place.".into(),
        }
    }

    /// How to stop evicting members that are managed elsewhere.
    pub fn share(&self) -> String {
        match (self.row.attribute, self.additive_types()) {
            (None, Some(types)) if !self.is_deliberate() => {
                format!("Use {types} instead, and forget this resource in a `removed` block with `destroy = false`.")
            }
            (_, Some(types)) => format!("List what should stay, or declare each entry with {types} instead."),
            (_, None) => "List what should stay.".into(),
        }
    }

    fn entries_can_be_created_twice(&self) -> bool {
        catalog::rivals_of(self.row)
            .any(|row| row.mode == Mode::Additive && catalog::has_trait(row.kind, Trait::Idempotent))
    }

    fn is_deliberate(&self) -> bool {
        catalog::has_trait(self.kind, Trait::DeleteKeeps)
    }

    /// The types that add one member each to the same set.
    fn additive_types(&self) -> Option<String> {
        let mut rows: Vec<&ClaimRow> = catalog::rivals_of(self.row).collect();
        let owns_a_set =
            |kind| catalog::claims_of(kind).any(|row| row.mode == Mode::Exclusive && row.attribute.is_none());
        rows.retain(|row| row.mode == Mode::Additive && row.attribute.is_none() && !owns_a_set(row.kind));
        // `roles` calls for the type that takes a `role`.
        let is_needed = |row: &&ClaimRow| self.lists.iter().any(|list| list.strip_suffix('s') == row.member.single());
        let are_all_needed = claiming_attributes(self.row).len() > 1 && rows.iter().any(is_needed);
        if are_all_needed {
            rows.retain(is_needed);
        }
        let family = self.kind.rsplit_once("_iam_").and_then(|(family, _)| family.split_once('_'));
        let name = |row: &&ClaimRow| format!("`{}`", row.kind.replace('*', family.map_or("*", |(_, rest)| rest)));
        let names: Vec<String> = rows.iter().take(3).map(name).collect();
        (!names.is_empty()).then(|| names.join(if are_all_needed { " and " } else { " or " }))
    }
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
