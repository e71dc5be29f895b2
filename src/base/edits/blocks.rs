//! Pairs the top-level blocks of a module's two versions. The file that a block stands in plays no part.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fingerprint;
use super::syntax::pair_by_key;
use crate::config::{Module, provider_name, static_name};
use crate::syntax::Block;
use crate::value::{Text, strip_keys};

/// At least one of the two is there.
pub struct BlockPair {
    pub old: Option<Arc<Block>>,
    pub new: Option<Arc<Block>>,
}

/// What a top-level block is, as far as edits go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockRole {
    /// A resource, a data source or a module call.
    MakesInstances,
    /// A local, a variable or an output.
    Definition,
    Provider,
    /// `moved`, `removed` or `import`, which are about the state and have no value.
    StateChange,
}

pub fn role(block: &Block) -> BlockRole {
    match block.kind.text.as_str() {
        "locals" | "variable" | "output" => BlockRole::Definition,
        "provider" => BlockRole::Provider,
        "moved" | "removed" | "import" => BlockRole::StateChange,
        _ => BlockRole::MakesInstances,
    }
}

/// The name of a block within its module: `aws_iam_role.app`, `local.tags`, `provider.aws.eu`.
pub fn symbol(block: &Block) -> String {
    let labels: Vec<&str> = block.labels.iter().map(|label| label.text.as_str()).collect();
    let labels = labels.join(".");
    match block.kind.text.as_str() {
        "resource" => labels,
        "variable" => format!("var.{labels}"),
        "provider" => format!("provider.{}", provider_name(block)),
        "locals" => format!("local.{}", block.body.attributes.first().map_or("", |local| &local.name.text)),
        kind if labels.is_empty() => kind.to_owned(),
        kind => format!("{kind}.{labels}"),
    }
}

/// The address in `from` or `to`.
pub fn address(block: &Block, argument: &str) -> Option<Text> {
    static_name(block.body.value(argument)?)
}

/// Pairs blocks by their names, and then joins those that were renamed.
pub fn pair(old: &Module, new: &Module) -> Vec<BlockPair> {
    let old_blocks = old.blocks();
    let new_blocks = new.blocks();
    // A block without a name is the same only while all of it is.
    let key = |block: &Arc<Block>| match role(block) {
        BlockRole::StateChange => (symbol(block), fingerprint::body(&block.body)),
        _ => (symbol(block), 0),
    };
    let pairs = pair_by_key(&old_blocks, &new_blocks, key).into_iter();
    let mut pairs: Vec<BlockPair> =
        pairs.map(|(old, new)| BlockPair { old: old.cloned(), new: new.cloned() }).collect();
    join_renamed(&mut pairs, &moves(&new_blocks));
    pairs
}

/// The old name of each block that a `moved` block leads to.
fn moves(blocks: &[Arc<Block>]) -> FxHashMap<Text, Text> {
    let mut old_names = FxHashMap::default();
    for moved in blocks.iter().filter(|block| block.kind.text == "moved") {
        if let (Some(from), Some(to)) = (address(moved, "from"), address(moved, "to")) {
            old_names.insert(strip_keys(&to), strip_keys(&from));
        }
    }
    old_names
}

/// Joins a removed block and an added one that are one block under a new name: a `moved` block says so, or nothing
/// but the name differs. Blocks that are only alike stay apart, since they may be the work of two people.
fn join_renamed(pairs: &mut Vec<BlockPair>, old_names: &FxHashMap<Text, Text>) {
    let mut removed_by_name = FxHashMap::default();
    let mut removed_by_content = FxHashMap::default();
    for (position, pair) in pairs.iter().enumerate() {
        if let (Some(old), None) = (&pair.old, &pair.new)
            && role(old) == BlockRole::MakesInstances
        {
            removed_by_name.insert(symbol(old), position);
            removed_by_content.entry(content(old)).or_insert(position);
        }
    }
    for position in 0..pairs.len() {
        let (None, Some(new)) = (&pairs[position].old, &pairs[position].new) else { continue };
        let by_move = old_names.get(symbol(new).as_str()).and_then(|old_name| removed_by_name.get(old_name.as_str()));
        let Some(&removed) = by_move.or_else(|| removed_by_content.get(&content(new))) else { continue };
        if pairs[removed].old.as_ref().is_some_and(|old| old.kind.text == new.kind.text) {
            pairs[position].old = pairs[removed].old.take();
        }
    }
    pairs.retain(|pair| pair.old.is_some() || pair.new.is_some());
}

/// All of a block but its name.
fn content(block: &Block) -> (Text, Option<Text>, u64) {
    let resource_type = block.labels.iter().rev().nth(1).map(|label| label.text.clone());
    (block.kind.text.clone(), resource_type, fingerprint::body(&block.body))
}
