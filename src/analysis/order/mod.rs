//! The order in which an apply destroys and writes. lab/tests/order-graph holds it against Terraform's own graph.

mod edges;
mod references;
mod schedule;
#[cfg(test)]
mod tests;
mod waits;

use rustc_hash::FxHashMap;

pub use edges::{Basis, Edge};
use references::Search;
pub use references::{Link, ReferenceChains};
pub(super) use schedule::Schedule;
use schedule::module_path;
pub use waits::Operation;

use crate::model::{Action, Gap, GapKind, InstanceId, Model, NodeId};

#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub(super) model: &'a Model,
    pub(super) schedule: &'a Schedule,
}

impl<'a> Order<'a> {
    /// Whether `first` is certain to have ended when `then` starts.
    pub fn precedes(self, first: Operation, then: Operation) -> bool {
        self.schedule.waits.precedes(first, then)
    }

    /// Whether the state or the config tells all that an instance depends on. Plan JSON's own config lacks the locals.
    pub fn knows(self, id: InstanceId) -> bool {
        let is_declared = || self.model.evidence().has_config() && self.model.node_id(id).is_some();
        !self.schedule.is_too_large && (self.schedule.in_state.contains_key(&id) || is_declared())
    }

    /// Whether the plan shows the dependencies that the state records for an instance. Its destroy follows those.
    pub fn is_in_state(self, id: InstanceId) -> bool {
        self.schedule.in_state.contains_key(&id)
    }

    /// Why nothing is known of the order, if the config is past the limit.
    pub fn gap(self) -> Option<Gap> {
        self.schedule.is_too_large.then(|| {
            Gap::new(GapKind::PastLimit, "the config has too many dependencies to work out the order of the apply")
        })
    }

    /// Whether some operations wait for each other, which Terraform refuses.
    pub fn has_cycle(self) -> bool {
        self.schedule.has_cycle
    }

    pub fn destroyed(self) -> impl Iterator<Item = InstanceId> {
        self.model.instances().filter(|(_, instance)| instance.action().destroys()).map(|(id, _)| id)
    }

    /// The destroyed instances, each in the step after the last one that it waits for.
    pub fn steps(self) -> Vec<Vec<InstanceId>> {
        let mut steps: Vec<Vec<InstanceId>> = Vec::new();
        for id in self.destroyed() {
            let step = self.schedule.waits.step(Operation::Destroy(id));
            steps.resize_with(steps.len().max(step + 1), Vec::new);
            steps[step].push(id);
        }
        steps.retain(|step| !step.is_empty());
        steps
    }

    /// Whether an instance's destroy waits until its successor and its dependents have been written.
    pub fn destroys_after_writes(self, id: InstanceId) -> bool {
        self.schedule.destroys_after_writes(self.model, id)
    }

    /// For each block under `create_before_destroy`, the block that sets it: itself, or one that depends on it.
    pub fn create_first_sources(self) -> FxHashMap<NodeId, NodeId> {
        let graph = &self.model.graph;
        let mut setters: Vec<NodeId> =
            graph.nodes().filter(|(_, n)| n.lifecycle.create_before_destroy).map(|(id, _)| id).collect();
        setters.sort_by_key(|&id| &graph[id].symbol);
        let mut sources: FxHashMap<NodeId, NodeId> = setters.iter().map(|&id| (id, id)).collect();
        let mut search = Search::new(graph);
        for setter in setters {
            for heir in search.upstream(setter) {
                sources.entry(heir).or_insert(setter);
            }
        }
        sources
    }

    /// The blocks that the config makes a destroyed instance depend on, but its state does not.
    pub fn unrecorded_dependencies(self, id: InstanceId) -> Vec<&'a str> {
        let (model, instance) = (self.model, &self.model[id]);
        // An instance that has left the config was never meant to follow today's references.
        let has_left = instance.is_deposed()
            || instance.planned.as_ref().is_some_and(|plan| plan.action == Action::Delete && plan.reason.is_some());
        match (self.schedule.in_state.get(&id), self.schedule.declared_dependencies(model, id)) {
            (Some(recorded), Some(declared)) if !has_left => {
                let missing = declared.iter().filter(|block| recorded.binary_search(block).is_err());
                missing.map(|block| model[block.0].address.block()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether a dependency between the blocks of two instances joins these two. Instances of one module do not mix.
    pub fn can_join(self, one: InstanceId, other: InstanceId) -> bool {
        let (one, other) = (&self.model[one].address, &self.model[other].address);
        one.module() == other.module() || module_path(one) != module_path(other)
    }
}
