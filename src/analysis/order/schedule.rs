//! Builds the waits of an apply from the dependencies in state and in the config.
//!
//! Where A depends on B: A is destroyed before B is destroyed or written, and A is written after B is written or
//! destroyed. `create_before_destroy` turns round every wait between a write and that destroy.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::references::Search;
use super::waits::{Batch, Operation, Phase, Waits};
use crate::model::{Action, InstanceId, Model, NodeId};
use crate::value::{Address, strip_keys};

/// Where every block of a large module waits for every block of another, their number grows with the square.
const MAX_DEPENDENCIES: usize = 1_000_000;
const MAX_REFERENCES_FOLLOWED: usize = 20_000_000;

/// A block, by its first instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(pub InstanceId);

impl Block {
    fn named(model: &Model, name: &str) -> Option<Block> {
        model.of_block(name).first().copied().map(Block)
    }

    pub fn of(model: &Model, id: InstanceId) -> Block {
        Block(model.first_of_block(id))
    }
}

/// Blocks that the plan does something with, sorted.
pub type Blocks = Arc<[Block]>;

#[derive(Default)]
pub struct Schedule {
    pub(super) in_state: FxHashMap<InstanceId, Blocks>,
    in_config: FxHashMap<NodeId, Blocks>,
    /// Blocks under `create_before_destroy`, their own or a dependent's.
    create_first: FxHashSet<Block>,
    pub(super) waits: Waits,
    pub(super) has_cycle: bool,
    /// Past a limit. It then has no waits.
    pub(super) is_too_large: bool,
    dependency_count: usize,
    references_followed: usize,
}

fn writes(action: Action) -> bool {
    action.creates() || matches!(action, Action::Update | Action::Read)
}

/// The module calls in a block's name, such as `module.app.`.
pub fn module_path(address: &Address) -> &str {
    let own = address.name().len() + address.kind().len() + 1;
    address.block().get(..address.block().len().saturating_sub(own)).unwrap_or_default()
}

impl Schedule {
    pub fn new(model: &Model) -> Schedule {
        let busy = model.instances().filter(|(_, instance)| instance.action().destroys() || writes(instance.action()));
        let busy: Vec<InstanceId> = busy.map(|(id, _)| id).collect();
        let active: FxHashSet<Block> = busy.iter().map(|&id| Block::of(model, id)).collect();
        // Each instance of a called module is known by the first resource in it.
        let mut modules: FxHashMap<&str, InstanceId> = FxHashMap::default();
        let mut module_of = |id: InstanceId| {
            let module = model[id].address.module();
            (!module.is_empty()).then(|| *modules.entry(module).or_insert(id))
        };
        let placed: Vec<_> = busy.iter().map(|&id| (id, module_of(id))).collect();

        let mut schedule = Schedule { waits: Waits::with_capacity(busy.len()), ..Schedule::default() };
        schedule.in_state.reserve(busy.len());
        schedule.in_config.reserve(active.len());
        for &id in &busy {
            schedule.read_dependencies(model, id, &active);
            if schedule.dependency_count > MAX_DEPENDENCIES || schedule.references_followed > MAX_REFERENCES_FOLLOWED {
                return Schedule { is_too_large: true, ..Schedule::default() };
            }
        }
        schedule.spread_create_first(model, &busy);
        placed.iter().for_each(|&(id, module)| schedule.add_operations(model, id, module));
        placed.iter().for_each(|&(id, module)| schedule.add_waits(model, id, module));
        schedule.has_cycle = !schedule.waits.settle();
        schedule
    }

    pub(super) fn destroys_after_writes(&self, model: &Model, id: InstanceId) -> bool {
        match model[id].action() {
            Action::Replace { create_first, .. } => create_first,
            _ => model[id].is_deposed() || self.create_first.contains(&Block::of(model, id)),
        }
    }

    pub(super) fn declared_dependencies(&self, model: &Model, id: InstanceId) -> Option<&Blocks> {
        self.in_config.get(&model.node_id(id)?)
    }

    pub(super) fn dependencies(&self, model: &Model, id: InstanceId) -> Option<&Blocks> {
        self.in_state.get(&id).or_else(|| self.declared_dependencies(model, id))
    }

    fn read_dependencies(&mut self, model: &Model, id: InstanceId, active: &FxHashSet<Block>) {
        let own = Block::of(model, id);
        let sorted = |mut blocks: Vec<Block>| {
            blocks.retain(|block| *block != own && active.contains(block));
            blocks.sort_unstable();
            blocks.dedup();
            if blocks.is_empty() { Blocks::default() } else { Blocks::from(blocks) }
        };
        if let Some(recorded) = model[id].planned.as_ref().and_then(|planned| planned.depends_on.as_ref()) {
            // Early 0.12 wrote the names relative to the module.
            let relative = |name: &str| strip_keys(&format!("{}{name}", module_path(&model[id].address)));
            let find = |name: &str| Block::named(model, name).or_else(|| Block::named(model, &relative(name)));
            self.in_state.insert(id, sorted(recorded.iter().filter_map(|name| find(name)).collect()));
        }
        if let Some(node) = model.node_id(id).filter(|node| !self.in_config.contains_key(node)) {
            let block = |node: NodeId| Block::named(model, &model.graph[node].symbol);
            let is_busy = |node| block(node).is_some_and(|block| active.contains(&block));
            let mut search = Search::new(&model.graph);
            let blocks = sorted(search.upstream_within(node, &is_busy).into_iter().filter_map(block).collect());
            // What the state spells out is bounded by the size of the plan.
            self.dependency_count += blocks.len().saturating_sub(self.in_state.get(&id).map_or(0, |it| it.len()));
            self.references_followed += search.points_reached();
            self.in_config.insert(node, blocks);
        }
    }

    fn spread_create_first(&mut self, model: &Model, busy: &[InstanceId]) {
        let setters = model.graph.nodes().filter(|(_, node)| node.lifecycle.create_before_destroy).map(|(id, _)| id);
        let mut search = Search::new(&model.graph);
        let nodes = setters.flat_map(|setter| search.upstream(setter).into_iter().chain([setter]));
        let mut blocks: FxHashSet<Block> =
            nodes.filter_map(|id| Block::named(model, &model.graph[id].symbol)).collect();
        // Plan JSON does not show `lifecycle`, but its replacements do.
        let replaced =
            busy.iter().filter(|&&id| matches!(model[id].action(), Action::Replace { create_first: true, .. }));
        blocks.extend(replaced.map(|&id| Block::of(model, id)));
        // The state also remembers what they depended on before the edit.
        let samples: Vec<Block> = blocks.iter().copied().collect();
        let recorded = samples.iter().filter_map(|block| model[block.0].planned.as_ref()?.depends_on.as_ref());
        blocks.extend(recorded.flatten().filter_map(|name| Block::named(model, name)));
        self.create_first = blocks;
    }

    fn add_operations(&mut self, model: &Model, id: InstanceId, module: Option<InstanceId>) {
        let block = Block::of(model, id).0;
        // The root module has one instance, so its batch is that of all instances.
        let modules = [None].into_iter().chain(module.map(Some));
        let batches = |phase| modules.clone().map(move |module| Batch { block, module, phase });
        if model[id].action().destroys() {
            let phase = if self.destroys_after_writes(model, id) { Phase::LateDestroy } else { Phase::Destroy };
            self.waits.add(Operation::Destroy(id), batches(phase));
        }
        if writes(model[id].action()) {
            self.waits.add(Operation::Write(id), batches(Phase::Write));
        }
    }

    fn add_waits(&mut self, model: &Model, id: InstanceId, module: Option<InstanceId>) {
        let address = &model[id].address;
        let (destroy, write, late) =
            (Operation::Destroy(id), Operation::Write(id), self.destroys_after_writes(model, id));
        let recorded = self.dependencies(model, id).cloned().unwrap_or_default();
        let declared = self.declared_dependencies(model, id).cloned().unwrap_or_default();
        let waits = &mut self.waits;
        let batch = |Block(block), phase| {
            let is_sibling = || module_path(&model[block].address) == module_path(address);
            Batch { block, module: module.filter(|_| is_sibling()), phase }
        };

        if model[id].action().destroys() {
            let successor = Operation::Write(model.find(address.as_str()).unwrap_or(id));
            if late { waits.put_in_turn(successor, destroy) } else { waits.put_in_turn(destroy, successor) }
        }
        for &block in recorded.iter() {
            waits.put_before(destroy, batch(block, Phase::Destroy));
            waits.put_before(destroy, batch(block, Phase::LateDestroy));
            if late {
                waits.put_after(destroy, batch(block, Phase::Write));
            } else {
                waits.put_before(destroy, batch(block, Phase::Write));
            }
            waits.put_after(write, batch(block, Phase::Destroy));
            waits.put_before(write, batch(block, Phase::LateDestroy));
        }
        // Plan JSON has no locals, so without the config the state's list is the fuller one.
        let fuller = if !model.evidence().has_config() { &*recorded } else { &[] };
        for &block in declared.iter().chain(fuller) {
            waits.put_after(write, batch(block, Phase::Write));
        }
    }
}
