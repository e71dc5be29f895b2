//! Applies Terraform's ordering rules to a plan, which gives the graph of its operations.
//!
//! If a subnet depends on a VPC:
//!
//! - the subnet is destroyed before the VPC is destroyed or written;
//! - the subnet is written after the VPC is destroyed or written.
//!
//! `create_before_destroy` reverses each of those rules that is between a write and the destroy that it applies to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::dependencies::{BlockId, BlockList, Dependencies, addresses_in_state, module_path};
use super::operation_graph::{Operation, OperationGraph, OperationGroup, Phase};
use super::reference_search::ReferenceSearch;
use crate::model::{Action, InstanceId, Model};

/// All that is computed once about the order of a plan. [`Order`](super::Order) is the way to read it.
#[derive(Default)]
pub struct Schedule {
    pub(super) dependencies: Dependencies,
    /// The blocks under `create_before_destroy`, whether they set it or inherit it from a dependent.
    create_before_destroy: FxHashSet<BlockId>,
    pub(super) operations: OperationGraph,
    /// True if the config has too many dependencies. All the other fields are empty then.
    pub(super) is_past_limit: bool,
}

impl Schedule {
    pub fn new(model: &Model) -> Schedule {
        let changing: Vec<InstanceId> =
            model.instances().filter(|(_, instance)| has_operation(instance.action())).map(|(id, _)| id).collect();
        let Some(dependencies) = Dependencies::read(model, &changing) else {
            return Schedule { is_past_limit: true, ..Schedule::default() };
        };
        let mut schedule = Schedule {
            dependencies,
            create_before_destroy: create_before_destroy_blocks(model, &changing),
            ..Schedule::default()
        };

        let changes = schedule.changes(model, &changing);
        let mut operations = OperationGraph::default();
        for change in &changes {
            change.add_operations(&mut operations);
        }
        for change in &changes {
            change.order_replacement(&mut operations);
            change.order_by_dependencies(&mut operations, &schedule.dependencies);
        }
        operations.compute_steps();
        schedule.operations = operations;
        schedule
    }

    /// Whether an instance's destroy is under `create_before_destroy`.
    pub(super) fn destroys_after_writes(&self, model: &Model, id: InstanceId) -> bool {
        match model[id].action() {
            Action::Replace { create_first, .. } => create_first,
            // A deposed object is left over from an earlier replacement that created first.
            _ => model[id].is_deposed() || self.create_before_destroy.contains(&BlockId::of(model, id)),
        }
    }

    fn changes<'a>(&self, model: &'a Model, changing: &[InstanceId]) -> Vec<Change<'a>> {
        let mut first_in_module: FxHashMap<&str, InstanceId> = FxHashMap::default();
        let mut changes = Vec::new();
        for &id in changing {
            let module = model[id].address.module();
            let module_instance =
                if module.is_empty() { None } else { Some(*first_in_module.entry(module).or_insert(id)) };
            let destroy_phase =
                if self.destroys_after_writes(model, id) { Phase::DestroyAfterWrites } else { Phase::Destroy };
            changes.push(Change { model, id, module_instance, destroy_phase });
        }
        changes
    }
}

fn has_operation(action: Action) -> bool {
    action.destroys() || writes(action)
}

fn writes(action: Action) -> bool {
    action.creates() || matches!(action, Action::Update | Action::Read)
}

/// The blocks that set `create_before_destroy`, and all that they depend on, since Terraform passes it on to those.
fn create_before_destroy_blocks(model: &Model, changing: &[InstanceId]) -> FxHashSet<BlockId> {
    let mut blocks = FxHashSet::default();
    let mut search = ReferenceSearch::new(&model.graph);
    for (setter, _) in model.graph.nodes().filter(|(_, node)| node.lifecycle.create_before_destroy) {
        blocks.extend(BlockId::of_node(model, setter));
        for dependency in search.new_dependencies_of(setter) {
            blocks.extend(BlockId::of_node(model, dependency));
        }
    }
    // Plan JSON does not show `lifecycle`, but a replacement shows whether it creates first.
    for &id in changing {
        if matches!(model[id].action(), Action::Replace { create_first: true, .. }) {
            blocks.insert(BlockId::of(model, id));
        }
    }
    // The state also remembers what those blocks depended on before the config was edited.
    let mut dependencies_in_state = Vec::new();
    for block in &blocks {
        let addresses = addresses_in_state(block.first_instance(model)).unwrap_or_default();
        dependencies_in_state.extend(addresses.iter().filter_map(|address| BlockId::at_address(model, address)));
    }
    blocks.extend(dependencies_in_state);
    blocks
}

/// An instance that the apply destroys, writes or both.
struct Change<'a> {
    model: &'a Model,
    id: InstanceId,
    /// The module instance that it is in, identified by the first change in that. `None` for the root module.
    module_instance: Option<InstanceId>,
    /// The phase that its destroy is in, if it has one.
    destroy_phase: Phase,
}

impl Change<'_> {
    fn add_operations(&self, graph: &mut OperationGraph) {
        let action = self.model[self.id].action();
        if action.destroys() {
            graph.add(Operation::Destroy(self.id), &self.own_groups(self.destroy_phase));
        }
        if writes(action) {
            graph.add(Operation::Write(self.id), &self.own_groups(Phase::Write));
        }
    }

    /// An operation is in the group of its whole block. In a called module, it is in that of its module instance too.
    fn own_groups(&self, phase: Phase) -> Vec<OperationGroup> {
        let block = BlockId::of(self.model, self.id);
        let mut groups = vec![OperationGroup { block, module_instance: None, phase }];
        if self.module_instance.is_some() {
            groups.push(OperationGroup { block, module_instance: self.module_instance, phase });
        }
        groups
    }

    /// Orders the destroy of the old object and the write of the new one at the same address.
    fn order_replacement(&self, graph: &mut OperationGraph) {
        let instance = &self.model[self.id];
        if !instance.action().destroys() {
            return;
        }
        // A deposed object is an instance of its own in the model, and the address leads to the current one.
        let write = Operation::Write(self.model.find(instance.address.as_str()).unwrap_or(self.id));
        let destroy = Operation::Destroy(self.id);
        if self.destroy_phase == Phase::DestroyAfterWrites {
            graph.put_in_sequence(write, destroy);
        } else {
            graph.put_in_sequence(destroy, write);
        }
    }

    /// Adds the rules from the top of this file. The graph ignores a rule about an operation that does not exist.
    fn order_by_dependencies(&self, graph: &mut OperationGraph, dependencies: &Dependencies) {
        let destroy = Operation::Destroy(self.id);
        let write = Operation::Write(self.id);
        let for_destroy = blocks_in(dependencies.for_destroy(self.model, self.id));
        // Every rule that involves a destroy follows the dependencies in the state. Under `create_before_destroy` the
        // destroy moves after the write: a subnet is first pointed at the new VPC, and then the old VPC goes.
        for &block in for_destroy {
            graph.put_before(destroy, self.group_in(block, Phase::Destroy));
            graph.put_before(destroy, self.group_in(block, Phase::DestroyAfterWrites));
            if self.destroy_phase == Phase::DestroyAfterWrites {
                graph.put_after(destroy, self.group_in(block, Phase::Write));
            } else {
                graph.put_before(destroy, self.group_in(block, Phase::Write));
            }
            graph.put_after(write, self.group_in(block, Phase::Destroy));
            graph.put_before(write, self.group_in(block, Phase::DestroyAfterWrites));
        }

        // Writes wait for each other by the references in the config.
        for &block in blocks_in(dependencies.in_config(self.model, self.id)) {
            graph.put_after(write, self.group_in(block, Phase::Write));
        }
        // The config inside plan JSON lacks the references that lead through locals, and the state's list has them.
        if !self.model.evidence().shows_locals() {
            for &block in for_destroy {
                graph.put_after(write, self.group_in(block, Phase::Write));
            }
        }
    }

    /// The operations of a block that a dependency on it applies to. If the block is in the same module as this
    /// instance, those are only the ones in the same module instance.
    fn group_in(&self, block: BlockId, phase: Phase) -> OperationGroup {
        let is_in_same_module = self.module_instance.is_some()
            && module_path(&block.first_instance(self.model).address) == module_path(&self.model[self.id].address);
        let module_instance = if is_in_same_module { self.module_instance } else { None };
        OperationGroup { block, module_instance, phase }
    }
}

fn blocks_in(list: Option<&BlockList>) -> &[BlockId] {
    list.map_or(&[], |blocks| blocks)
}
