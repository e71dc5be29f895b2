//! Finds the destroys that should wait for each other and do not.
//!
//! Terraform orders destroys by the dependencies in the state. One is missing there if a child names its parent by a
//! string, as in `role = "ci"`, or if a reference was added to the config and has not been applied or refreshed since.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::analysis::order::Order;
use crate::catalog::Fate;
use crate::model::{InstanceId, Model};

/// Past this many dependencies that the state lacks, only one is listed for each instance. They all have one cause and
/// one fix, and their number can grow with the square of the blocks.
const MAX_UNRECORDED: usize = 1000;

/// Two destroys that can run at the same time, although `first` should end before `then` starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnorderedPair {
    pub first: InstanceId,
    pub then: InstanceId,
    pub reason: ReasonToOrder,
}

/// Why `first` should be destroyed before `then`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReasonToOrder {
    /// `then` is the parent of `first`, which names it in `attribute`.
    Parent { attribute: &'static str, fate: Fate },
    /// `first` depends on `then` in the config, but the state does not record that.
    Unrecorded,
}

pub fn find(analysis: &Analysis) -> Vec<UnorderedPair> {
    let model = analysis.model;
    // The order is costly to compute, and fewer than two destroys have none.
    if model.instances().filter(|(_, instance)| instance.action().destroys()).count() < 2 {
        return Vec::new();
    }
    let order = analysis.order();
    let unrecorded = UnrecordedDependencies::find(model, order);

    let mut unordered_children = Vec::new();
    for pair in analysis.children_of_destroyed().pairs() {
        // A missing order is proved only if all the child's dependencies are known. If the config has the dependency
        // and only the state lacks it, the pair is listed as unrecorded already.
        if pair.is_proved()
            && model[pair.child].action().destroys()
            && order.knows(pair.child)
            && !unrecorded.covers(pair.child, model[pair.parent].address.block())
            && order.destroys_are_unordered(pair.child, pair.parent)
        {
            let reason = ReasonToOrder::Parent { attribute: pair.attribute, fate: pair.fate };
            unordered_children.push(UnorderedPair { first: pair.child, then: pair.parent, reason });
        }
    }
    [unrecorded.pairs, unordered_children].concat()
}

/// The destroys that are unordered because the state lacks a dependency that the config has.
#[derive(Default)]
struct UnrecordedDependencies<'a> {
    pairs: Vec<UnorderedPair>,
    /// For each of `pairs`, the instance and the block that it depends on.
    listed: FxHashSet<(InstanceId, &'a str)>,
    /// The instances whose further dependencies were skipped because of [`MAX_UNRECORDED`].
    past_limit: FxHashSet<InstanceId>,
}

impl<'a> UnrecordedDependencies<'a> {
    fn find(model: &'a Model, order: Order<'a>) -> UnrecordedDependencies<'a> {
        let representatives = Representatives::new(model, order);
        let mut unrecorded = UnrecordedDependencies::default();
        for first in order.destroyed() {
            for block in order.unrecorded_dependencies(first) {
                let has_pair = unrecorded.pairs.last().is_some_and(|last| last.first == first);
                if has_pair && unrecorded.pairs.len() >= MAX_UNRECORDED {
                    unrecorded.past_limit.insert(first);
                    break;
                }
                let Some(then) = representatives.of(block, model[first].address.module()) else { continue };
                if order.block_dependency_applies(first, then) && order.destroys_are_unordered(first, then) {
                    unrecorded.listed.insert((first, block));
                    unrecorded.pairs.push(UnorderedPair { first, then, reason: ReasonToOrder::Unrecorded });
                }
            }
        }
        unrecorded
    }

    /// Whether the missing order between an instance and a block is already accounted for.
    fn covers(&self, first: InstanceId, block: &str) -> bool {
        self.past_limit.contains(&first) || self.listed.contains(&(first, block))
    }
}

/// The first destroyed instance of each block. A dependency is on a whole block, so one instance can stand for all.
#[derive(Default)]
struct Representatives<'a> {
    by_block: FxHashMap<&'a str, InstanceId>,
    by_block_and_module: FxHashMap<(&'a str, &'a str), InstanceId>,
}

impl<'a> Representatives<'a> {
    fn new(model: &'a Model, order: Order) -> Representatives<'a> {
        let mut representatives = Representatives::default();
        for id in order.destroyed() {
            let address = &model[id].address;
            representatives.by_block.entry(address.block()).or_insert(id);
            representatives.by_block_and_module.entry((address.block(), address.module())).or_insert(id);
        }
        representatives
    }

    /// A destroyed instance of the block, from the given module instance if that has one.
    fn of(&self, block: &str, module: &str) -> Option<InstanceId> {
        self.by_block_and_module.get(&(block, module)).or(self.by_block.get(block)).copied()
    }
}
