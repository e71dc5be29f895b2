//! Which operation of an apply waits for which.
//!
//! Terraform orders whole blocks, so each instance of one waits for each instance of another. A junction stands for
//! the start or the end of a block's operations, which keeps the number of arrows linear.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::InstanceId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operation {
    Destroy(InstanceId),
    /// A create, an update in place, or a read put off to apply.
    Write(InstanceId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Destroy,
    /// Under `create_before_destroy`.
    LateDestroy,
    Write,
}

/// The operations of one phase in a block: in one instance of its module, or in all. Both go by their first instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Batch {
    pub block: InstanceId,
    pub module: Option<InstanceId>,
    pub phase: Phase,
}

#[derive(Default)]
struct Vertex {
    /// `None` for a junction.
    operation: Option<Operation>,
    earlier: Vec<usize>,
    later: Vec<usize>,
    /// The longest run of vertices before this one.
    depth: usize,
    /// The longest run of destroys before this one.
    step: usize,
}

#[derive(Default)]
pub struct Waits {
    vertices: Vec<Vertex>,
    operations: FxHashMap<Operation, usize>,
    /// Each batch's start and end. For a batch of one operation, both are that operation.
    junctions: FxHashMap<Batch, (usize, usize)>,
}

impl Waits {
    pub fn with_capacity(operations: usize) -> Waits {
        let mut waits = Waits::default();
        waits.vertices.reserve(operations);
        waits.operations.reserve(operations);
        waits.junctions.reserve(operations);
        waits
    }

    /// All operations are added before any is put in order.
    pub fn add(&mut self, operation: Operation, batches: impl Iterator<Item = Batch>) {
        let vertex = self.vertex(Some(operation));
        self.operations.insert(operation, vertex);
        for batch in batches {
            let (mut start, mut end) = *self.junctions.entry(batch).or_insert((vertex, vertex));
            if start == vertex {
                continue;
            }
            if start == end {
                let first = start;
                (start, end) = (self.vertex(None), self.vertex(None));
                self.junctions.insert(batch, (start, end));
                self.put_between(start, first, end);
            }
            self.put_between(start, vertex, end);
        }
    }

    fn put_between(&mut self, start: usize, vertex: usize, end: usize) {
        self.join(Some(start), Some(vertex));
        self.join(Some(vertex), Some(end));
    }

    pub fn put_before(&mut self, operation: Operation, batch: Batch) {
        self.join(self.find(operation), self.junctions.get(&batch).map(|&(start, _)| start));
    }

    pub fn put_after(&mut self, operation: Operation, batch: Batch) {
        self.join(self.junctions.get(&batch).map(|&(_, end)| end), self.find(operation));
    }

    pub fn put_in_turn(&mut self, first: Operation, then: Operation) {
        self.join(self.find(first), self.find(then));
    }

    /// Works out the steps. Returns false if some operations wait for each other; those then share the last step.
    pub fn settle(&mut self) -> bool {
        let mut waiting: Vec<usize> = self.vertices.iter().map(|vertex| vertex.earlier.len()).collect();
        let mut ready: Vec<usize> = (0..waiting.len()).filter(|&vertex| waiting[vertex] == 0).collect();
        let mut last_step = 0;
        while let Some(at) = ready.pop() {
            let Vertex { operation, depth, step, .. } = self.vertices[at];
            let step = step + usize::from(matches!(operation, Some(Operation::Destroy(_))));
            last_step = last_step.max(step);
            for next in self.vertices[at].later.clone() {
                let vertex = &mut self.vertices[next];
                (vertex.depth, vertex.step) = (vertex.depth.max(depth + 1), vertex.step.max(step));
                waiting[next] -= 1;
                ready.extend((waiting[next] == 0).then_some(next));
            }
        }
        for (vertex, _) in self.vertices.iter_mut().zip(&waiting).filter(|(_, left)| **left > 0) {
            (vertex.depth, vertex.step) = (usize::MAX, last_step);
        }
        waiting.iter().all(|&left| left == 0)
    }

    pub fn step(&self, operation: Operation) -> usize {
        self.find(operation).map_or(0, |vertex| self.vertices[vertex].step)
    }

    /// Whether `first` is certain to have ended when `then` starts.
    pub fn precedes(&self, first: Operation, then: Operation) -> bool {
        let (Some(first), Some(then)) = (self.find(first), self.find(then)) else { return false };
        // Both ends spread in turn, so a junction with thousands of operations on one side is seldom opened.
        let (mut ahead, mut behind) = (vec![first], vec![then]);
        let (mut after_first, mut before_then) = (FxHashSet::from_iter([first]), FxHashSet::from_iter([then]));
        let between = self.vertices[first].depth..=self.vertices[then].depth;
        while let (Some(&forward), Some(&backward)) = (ahead.last(), behind.last()) {
            let (later, earlier) = (&self.vertices[forward].later, &self.vertices[backward].earlier);
            let (neighbours, pending, seen, goal) = if later.len() <= earlier.len() {
                (later, &mut ahead, &mut after_first, &before_then)
            } else {
                (earlier, &mut behind, &mut before_then, &after_first)
            };
            pending.pop();
            if neighbours.iter().any(|vertex| goal.contains(vertex)) {
                return true;
            }
            pending.extend(neighbours.iter().filter(|&&v| between.contains(&self.vertices[v].depth) && seen.insert(v)));
        }
        false
    }

    /// The destroys that an operation waits for only by way of a write. Each vertex visited takes one from `budget`.
    pub fn destroys_behind_writes(&self, operation: Operation, budget: &mut usize) -> Vec<InstanceId> {
        let mut pending: Vec<(usize, bool)> = self.find(operation).map(|vertex| (vertex, false)).into_iter().collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some((at, past_write)) = pending.pop() {
            for &earlier in &self.vertices[at].earlier {
                let Some(left) = budget.checked_sub(1) else { return found };
                *budget = left;
                match self.vertices[earlier].operation {
                    _ if !seen.insert((earlier, past_write)) => {}
                    Some(Operation::Destroy(id)) => found.extend(past_write.then_some(id)),
                    Some(Operation::Write(_)) => pending.push((earlier, true)),
                    None => pending.push((earlier, past_write)),
                }
            }
        }
        found
    }

    fn find(&self, operation: Operation) -> Option<usize> {
        self.operations.get(&operation).copied()
    }

    fn vertex(&mut self, operation: Option<Operation>) -> usize {
        self.vertices.push(Vertex { operation, ..Vertex::default() });
        self.vertices.len() - 1
    }

    fn join(&mut self, first: Option<usize>, then: Option<usize>) {
        if let (Some(first), Some(then)) = (first, then) {
            self.vertices[first].later.push(then);
            self.vertices[then].earlier.push(first);
        }
    }
}
