//! What the providers' schemas say about attributes (data/schema.tsv).

use super::table::search_sorted;

pub(super) const TABLE: &str = include_str!("../../data/schema.tsv");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AttributeKind {
    /// Only the provider sets it: unknown until the object exists.
    Computed,
    /// The provider fills it in when the config does not: unknown until apply if unset.
    OptionalComputed,
    /// Null if unset, or a fixed default that the schema does not tell. Also the answer for a nested block, and for
    /// a name that this version of the provider does not have.
    Argument,
}

#[derive(Clone, Copy)]
pub(super) enum Column {
    Computed,
    OptionalComputed,
    Sets,
    Sensitive,
    Identity,
}

pub(super) fn column(kind: &str, column: Column) -> impl Iterator<Item = &'static str> + use<> {
    search_sorted(TABLE, kind).into_iter().flat_map(move |(_, line)| cell(line, column))
}

fn cell(line: &'static str, column: Column) -> impl Iterator<Item = &'static str> {
    line.split('\t').nth(column as usize).unwrap_or_default().split_ascii_whitespace()
}

/// The kind of a managed type's top-level attribute, or `None` for a data source or a type with no schema here.
pub fn attribute_kind(kind: &str, attribute: &str) -> Option<AttributeKind> {
    let (_, line) = search_sorted(TABLE, kind).filter(|_| !kind.starts_with("data."))?;
    let listed = |column| cell(line, column).any(|name| name == attribute);
    Some(if attribute == "id" || listed(Column::Computed) {
        AttributeKind::Computed
    } else if listed(Column::OptionalComputed) {
        AttributeKind::OptionalComputed
    } else {
        AttributeKind::Argument
    })
}

/// Whether the collection at a dotted path without indexes (`ingress.cidr_blocks`) is a set, so that its order means
/// nothing. `None` where the table cannot tell: an unknown type, or a path more than three names deep.
pub fn is_set(kind: &str, path: &str) -> Option<bool> {
    let (_, line) = search_sorted(TABLE, kind).filter(|_| path.split('.').count() <= 3)?;
    let listed = cell(line, Column::Sets).any(|set| set == path);
    (listed || !kind.starts_with("data.")).then_some(listed)
}
