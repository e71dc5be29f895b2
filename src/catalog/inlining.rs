//! How a standalone resource is written as its parent's inline block (data/inlining.tsv).

use std::sync::LazyLock;

use super::table::{ByType, glob, items, rows};

pub(super) const TABLE: &str = include_str!("../../data/inlining.tsv");

#[derive(Debug)]
pub struct Inlining {
    parent: &'static str,
    block: &'static str,
    arguments: &'static str,
    itself: &'static str,
}

impl Inlining {
    /// The block's name for an argument, and whether it takes a list there. `None` if the block has no such thing.
    pub fn argument<'a>(&self, name: &'a str) -> Option<(&'a str, bool)> {
        items(self.arguments).find_map(|item| match item.split_once('=') {
            Some((old, new)) if old == name => Some((new.trim_matches(['[', ']']), new.starts_with('['))),
            None if glob(item, name) => Some((name, false)),
            _ => None,
        })
    }

    /// The flag that stands for this argument where it is the parent's own id, which the block cannot refer to.
    pub fn parent_flag(&self, argument: &str) -> Option<&'static str> {
        self.itself.strip_prefix(argument)?.strip_prefix('=')
    }
}

static INLININGS: LazyLock<ByType<Inlining>> = LazyLock::new(|| {
    rows(TABLE)
        .map(|[kind, parent, block, arguments, itself]| (kind, Inlining { parent, block, arguments, itself }))
        .collect()
});

pub fn inlining(standalone: &str, parent: &str, block: &str) -> Option<&'static Inlining> {
    INLININGS.get(standalone).find(|row| glob(row.parent, parent) && glob(row.block, block))
}
