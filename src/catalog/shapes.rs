//! Computed attributes that follow from other attributes (data/shapes.tsv).

use std::sync::LazyLock;

use super::key::Piece;
use super::table::{ByType, rows};

pub(super) const TABLE: &str = include_str!("../../data/shapes.tsv");

static SHAPES: LazyLock<ByType<(&str, Vec<Piece>)>> = LazyLock::new(|| {
    rows(TABLE).map(|[kind, attribute, template]| (kind, (attribute, Piece::parse(template)))).collect()
});

/// What the attribute will be once the object exists. Terraform still plans it as unknown until then. A piece may
/// name an attribute that has a shape of its own; the tests rule out cycles.
pub fn shape(kind: &str, attribute: &str) -> Option<&'static [Piece]> {
    SHAPES.get(kind).find(|(name, _)| *name == attribute).map(|(_, pieces)| pieces.as_slice())
}

/// The attribute that this one always equals: a role's `id` is its `name`.
pub fn alias(kind: &str, attribute: &str) -> Option<&'static str> {
    match shape(kind, attribute)? {
        [Piece::Attribute { name, .. }] => Some(name),
        _ => None,
    }
}
