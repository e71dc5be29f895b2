//! The graph of an apply: which operation waits for which.
//!
//! Terraform orders whole blocks. If 3,000 subnets depend on a block of 3,000 VPCs, each subnet waits for each VPC. To
//! avoid nine million edges, the operations of a block form a group with a start vertex before them and an end vertex
//! after them, and a dependency is one edge to one of those.

use rustc_hash::{FxHashMap, FxHashSet};

use super::dependencies::BlockId;
use crate::model::InstanceId;

/// One thing that an apply does. A replacement is two operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operation {
    Destroy(InstanceId),
    /// A create, an update in place, or the read of a data source during apply.
    Write(InstanceId),
}

/// The kinds of operation that Terraform orders by different rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Destroy,
    /// A destroy under `create_before_destroy`.
    DestroyAfterWrites,
    Write,
}

/// The operations of one phase in one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperationGroup {
    pub block: BlockId,
    /// Narrows the group to one instance of the block's module, identified by the first change in that.
    pub module_instance: Option<InstanceId>,
    pub phase: Phase,
}

/// A position in `OperationGraph::vertices`. Only `add_vertex` makes one and no vertex is removed, so each is valid.
type VertexId = usize;

/// An operation, or the start or the end of a group of them.
#[derive(Default)]
struct Vertex {
    /// `None` for the start or the end of a group.
    operation: Option<Operation>,
    /// The vertices that this one waits for directly.
    earlier: Vec<VertexId>,
    /// The vertices that wait for this one directly.
    later: Vec<VertexId>,
    /// The most vertices on any path that leads to this one.
    depth: usize,
    /// The most destroys on any path that leads to this one.
    step: usize,
}

/// The vertices at which a group starts and ends. Most groups have one operation, which then serves as both.
#[derive(Clone, Copy)]
struct GroupBounds {
    start: VertexId,
    end: VertexId,
}

/// The operations of an apply, with an edge from each to those that wait for it.
///
/// To build one, [`add`](Self::add) every operation, then put them in order, and then call
/// [`compute_steps`](Self::compute_steps). Ordering an operation or a group that was never added does nothing.
#[derive(Default)]
pub struct OperationGraph {
    vertices: Vec<Vertex>,
    vertex_of: FxHashMap<Operation, VertexId>,
    groups: FxHashMap<OperationGroup, GroupBounds>,
    has_cycle: bool,
}

impl OperationGraph {
    pub fn add(&mut self, operation: Operation, groups: &[OperationGroup]) {
        let vertex = self.add_vertex(Some(operation));
        self.vertex_of.insert(operation, vertex);
        for &group in groups {
            self.add_to_group(vertex, group);
        }
    }

    fn add_to_group(&mut self, vertex: VertexId, group: OperationGroup) {
        let Some(mut bounds) = self.groups.get(&group).copied() else {
            self.groups.insert(group, GroupBounds { start: vertex, end: vertex });
            return;
        };
        // With its second operation, a group needs a start and an end of its own.
        if bounds.start == bounds.end {
            let first_operation = bounds.start;
            bounds = GroupBounds { start: self.add_vertex(None), end: self.add_vertex(None) };
            self.groups.insert(group, bounds);
            self.put_within(first_operation, bounds);
        }
        self.put_within(vertex, bounds);
    }

    fn put_within(&mut self, vertex: VertexId, bounds: GroupBounds) {
        self.add_edge(bounds.start, vertex);
        self.add_edge(vertex, bounds.end);
    }

    /// Makes every operation of the group wait for `operation`.
    pub fn put_before(&mut self, operation: Operation, group: OperationGroup) {
        let Some(&vertex) = self.vertex_of.get(&operation) else { return };
        let Some(bounds) = self.groups.get(&group) else { return };
        self.add_edge(vertex, bounds.start);
    }

    /// Makes `operation` wait for every operation of the group.
    pub fn put_after(&mut self, operation: Operation, group: OperationGroup) {
        let Some(&vertex) = self.vertex_of.get(&operation) else { return };
        let Some(bounds) = self.groups.get(&group) else { return };
        self.add_edge(bounds.end, vertex);
    }

    /// Makes `then` wait for `first`.
    pub fn put_in_sequence(&mut self, first: Operation, then: Operation) {
        let Some(&first) = self.vertex_of.get(&first) else { return };
        let Some(&then) = self.vertex_of.get(&then) else { return };
        self.add_edge(first, then);
    }

    fn add_vertex(&mut self, operation: Option<Operation>) -> VertexId {
        self.vertices.push(Vertex { operation, ..Vertex::default() });
        self.vertices.len() - 1
    }

    fn add_edge(&mut self, first: VertexId, then: VertexId) {
        self.vertices[first].later.push(then);
        self.vertices[then].earlier.push(first);
    }

    /// Gives each vertex its depth and its step, by visiting it once all that it waits for have been visited.
    pub fn compute_steps(&mut self) {
        let mut unvisited_earlier: Vec<usize> = self.vertices.iter().map(|vertex| vertex.earlier.len()).collect();
        let mut ready: Vec<VertexId> = (0..self.vertices.len()).filter(|&id| unvisited_earlier[id] == 0).collect();
        let mut last_step = 0;
        while let Some(id) = ready.pop() {
            let Vertex { operation, depth, step, .. } = self.vertices[id];
            let next_step = if matches!(operation, Some(Operation::Destroy(_))) { step + 1 } else { step };
            last_step = last_step.max(next_step);
            for later_id in self.vertices[id].later.clone() {
                let later = &mut self.vertices[later_id];
                later.depth = later.depth.max(depth + 1);
                later.step = later.step.max(next_step);
                unvisited_earlier[later_id] -= 1;
                if unvisited_earlier[later_id] == 0 {
                    ready.push(later_id);
                }
            }
        }
        // The vertices in a cycle or after one never became ready. They share one last step.
        for (vertex, unvisited) in self.vertices.iter_mut().zip(unvisited_earlier) {
            if unvisited > 0 {
                vertex.depth = usize::MAX;
                vertex.step = last_step;
                self.has_cycle = true;
            }
        }
    }

    /// Whether some operations wait for each other.
    pub fn has_cycle(&self) -> bool {
        self.has_cycle
    }

    /// The most destroys that must run one after the other before this instance's destroy can start.
    pub fn step_of_destroy(&self, id: InstanceId) -> usize {
        self.vertex_of.get(&Operation::Destroy(id)).map_or(0, |&vertex| self.vertices[vertex].step)
    }

    /// Whether `first` is certain to have ended when `then` starts, which is so if a path leads from one to the other.
    ///
    /// It searches from both ends until they meet, and always continues at the end that has fewer edges to follow.
    /// That way it seldom has to list the thousands of operations in a group.
    pub fn precedes(&self, first: Operation, then: Operation) -> bool {
        let Some(&first) = self.vertex_of.get(&first) else { return false };
        let Some(&then) = self.vertex_of.get(&then) else { return false };
        // Depth never falls along a path, so a vertex outside this range is on no path between the two.
        let useful_depths = self.vertices[first].depth..=self.vertices[then].depth;
        let mut forward = HalfSearch::starting_at(first);
        let mut backward = HalfSearch::starting_at(then);
        while let (Some(&ahead), Some(&behind)) = (forward.pending.last(), backward.pending.last()) {
            let later = &self.vertices[ahead].later;
            let earlier = &self.vertices[behind].earlier;
            let (search, neighbours, opposite_search) = if later.len() <= earlier.len() {
                (&mut forward, later, &backward)
            } else {
                (&mut backward, earlier, &forward)
            };
            search.pending.pop();
            for &neighbour in neighbours {
                if opposite_search.seen.contains(&neighbour) {
                    return true;
                }
                if useful_depths.contains(&self.vertices[neighbour].depth) && search.seen.insert(neighbour) {
                    search.pending.push(neighbour);
                }
            }
        }
        false
    }

    /// The nearest destroys that an instance's destroy waits for by way of at least one write.
    ///
    /// Each edge that it follows takes one from `budget`. When that is used up, it returns what it has found so far.
    pub fn destroys_behind_writes(&self, id: InstanceId, budget: &mut usize) -> Vec<InstanceId> {
        let Some(&vertex) = self.vertex_of.get(&Operation::Destroy(id)) else { return Vec::new() };
        let mut pending = vec![Visit { vertex, has_passed_write: false }];
        let mut seen = FxHashSet::default();
        let mut destroys = Vec::new();
        while let Some(Visit { vertex, has_passed_write }) = pending.pop() {
            for &earlier in &self.vertices[vertex].earlier {
                if *budget == 0 {
                    return destroys;
                }
                *budget -= 1;
                let visit = Visit { vertex: earlier, has_passed_write };
                if !seen.insert(visit) {
                    continue;
                }
                match self.vertices[earlier].operation {
                    Some(Operation::Destroy(destroyed)) if has_passed_write => destroys.push(destroyed),
                    Some(Operation::Destroy(_)) => {}
                    Some(Operation::Write(_)) => pending.push(Visit { vertex: earlier, has_passed_write: true }),
                    None => pending.push(visit),
                }
            }
        }
        destroys
    }
}

/// One of the two depth-first searches in [`OperationGraph::precedes`].
struct HalfSearch {
    pending: Vec<VertexId>,
    seen: FxHashSet<VertexId>,
}

impl HalfSearch {
    fn starting_at(vertex: VertexId) -> HalfSearch {
        HalfSearch { pending: vec![vertex], seen: FxHashSet::from_iter([vertex]) }
    }
}

/// A vertex that [`OperationGraph::destroys_behind_writes`] comes to, and whether there was a write on the way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Visit {
    vertex: VertexId,
    has_passed_write: bool,
}
