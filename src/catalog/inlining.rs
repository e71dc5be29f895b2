//! How a standalone resource is written as its parent's inline block (data/inlining.tsv).

use std::sync::LazyLock;

use super::table::{ByType, glob, items, rows};

pub(super) const TABLE: &str = include_str!("../../data/inlining.tsv");

#[derive(Debug)]
pub struct Inlining {
    block: &'static str,
    renames: &'static str,
    defaults: &'static str,
    drops: &'static str,
}

impl Inlining {
    /// The block's name for an argument, and whether it takes a list there. `None` if the block has no such thing.
    pub fn argument<'a>(&self, name: &'a str) -> Option<(&'a str, bool)> {
        let new = pairs(self.renames).find(|(old, _)| *old == name).map_or(name, |(_, new)| new);
        items(self.drops).all(|dropped| dropped != name).then(|| (new.trim_matches(['[', ']']), new.starts_with('[')))
    }

    /// The flag by which the block names its own parent, which it cannot refer to.
    pub fn parent_flag(&self) -> Option<&'static str> {
        pairs(self.renames).find(|(old, _)| *old == "@parent").map(|(_, flag)| flag)
    }

    /// Arguments that only the block requires, with their values as HCL.
    pub fn defaults(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        pairs(self.defaults)
    }
}

fn pairs(cell: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    items(cell).filter_map(|pair| pair.split_once('='))
}

static INLININGS: LazyLock<ByType<Inlining>> = LazyLock::new(|| {
    rows(TABLE)
        .map(|[kind, block, renames, defaults, drops]| (kind, Inlining { block, renames, defaults, drops }))
        .collect()
});

pub fn inlining(standalone: &str, block: &str) -> Option<&'static Inlining> {
    INLININGS.get(standalone).find(|row| glob(row.block, block))
}
