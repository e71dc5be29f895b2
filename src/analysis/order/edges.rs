//! The edges between destroys, block by block, without those that follow from others.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::schedule::{Block, Blocks, module_path};
use super::{Operation, Order};
use crate::model::InstanceId;

/// The search for edges that lead through a create stops after this many vertices. The steps do not depend on it.
const DETOUR_BUDGET: usize = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// `first` depends on `then` in the state.
    State,
    /// The plan does not show the state, and the config has the dependency.
    Config,
    /// `then` is under `create_before_destroy` and waits for a write that waits for `first`.
    CreateFirst,
}

/// Each of `first` is destroyed before each of `then`. Both lists are within one block, and not empty.
#[derive(Debug)]
pub struct Edge {
    pub first: Vec<InstanceId>,
    pub then: Vec<InstanceId>,
    /// It holds only within each instance of the module that the two share.
    pub within_module: bool,
    pub basis: Basis,
}

/// The destroyed instances of a block.
#[derive(Default)]
struct Doomed<'a> {
    instances: Vec<InstanceId>,
    path: &'a str,
    modules: FxHashSet<&'a str>,
    /// Its instances by what they depend on, which is nearly always the same.
    cohorts: BTreeMap<Blocks, Vec<InstanceId>>,
    step: usize,
}

impl Doomed<'_> {
    /// Whether an order that leads through this block reaches all of another.
    fn reaches_all_of(&self, other: &Doomed) -> bool {
        self.path != other.path || other.modules.is_subset(&self.modules)
    }
}

impl Order<'_> {
    pub fn edges(self) -> Vec<Edge> {
        let mut blocks: BTreeMap<Block, Doomed> = BTreeMap::new();
        for id in self.destroyed() {
            let address = &self.model[id].address;
            let block = blocks.entry(Block::of(self.model, id)).or_default();
            block.instances.push(id);
            block.path = module_path(address);
            block.modules.insert(address.module());
            block
                .cohorts
                .entry(self.schedule.dependencies(self.model, id).cloned().unwrap_or_default())
                .or_default()
                .push(id);
            block.step = block.step.max(self.schedule.waits.step(Operation::Destroy(id)));
        }
        let mut edges = Vec::new();
        for block in blocks.values() {
            for (dependencies, first) in &block.cohorts {
                let recorded = first.iter().all(|id| self.schedule.in_state.contains_key(id));
                let basis = if recorded { Basis::State } else { Basis::Config };
                for then in nearest(block, dependencies, &blocks) {
                    let within_module = block.path == then.path;
                    edges.push(Edge { first: first.clone(), then: then.instances.clone(), within_module, basis });
                }
            }
        }
        edges.extend(self.detours());
        edges
    }

    fn detours(self) -> Vec<Edge> {
        let mut budget = DETOUR_BUDGET;
        let mut edges: Vec<Edge> = Vec::new();
        let mut known: FxHashMap<(Vec<InstanceId>, Block), usize> = FxHashMap::default();
        for then in self.destroyed().filter(|&id| self.destroys_after_writes(id)) {
            let block = Block::of(self.model, then);
            let mut earlier: BTreeMap<Block, Vec<InstanceId>> = BTreeMap::new();
            for first in self.schedule.waits.destroys_behind_writes(Operation::Destroy(then), &mut budget) {
                let depends = self
                    .schedule
                    .dependencies(self.model, first)
                    .is_some_and(|blocks| blocks.binary_search(&block).is_ok());
                if !(depends && self.can_join(first, then)) {
                    earlier.entry(Block::of(self.model, first)).or_default().push(first);
                }
            }
            for mut first in earlier.into_values() {
                first.sort_unstable();
                let index = *known.entry((first.clone(), block)).or_insert_with(|| {
                    edges.push(Edge { first, then: Vec::new(), within_module: false, basis: Basis::CreateFirst });
                    edges.len() - 1
                });
                edges[index].then.push(then);
            }
        }
        edges
    }
}

/// The state lists indirect dependencies too. These are the ones that no other of them already leads to.
fn nearest<'b, 'a>(
    block: &Doomed,
    dependencies: &[Block],
    blocks: &'b BTreeMap<Block, Doomed<'a>>,
) -> Vec<&'b Doomed<'a>> {
    let mut targets: Vec<(Block, &Doomed)> =
        dependencies.iter().filter_map(|name| Some((*name, blocks.get(name)?))).collect();
    targets.sort_by_key(|(_, target)| target.step);
    let (mut implied, mut kept) = (FxHashSet::default(), Vec::new());
    for (name, target) in targets {
        if implied.contains(&name) {
            continue;
        }
        kept.push(target);
        if target.cohorts.len() == 1 && target.reaches_all_of(block) {
            let beyond = target.cohorts.keys().flat_map(|names| names.iter());
            implied
                .extend(beyond.copied().filter(|name| blocks.get(name).is_some_and(|far| target.reaches_all_of(far))));
        }
    }
    kept
}
