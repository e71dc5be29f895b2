//! Follows the references in a config, to find all that a block depends on.
//!
//! A dependency can lead through locals, variables, outputs and module calls: a resource that uses `var.vpc_id` depends
//! on whatever its module call passes for that, and on whatever is in the call's `depends_on`.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::model::{Graph, NodeId, NodeKind, Reference};
use crate::source::Span;

/// [`ReferenceSearch::nearby_dependencies_of`] follows a chain through at most this many changing blocks.
const MAX_CHANGING_BLOCKS_IN_CHAIN: usize = 16;

/// Something in a config that can be waited for.
///
/// A module call is two of them. What is inside it waits for its start, and what refers to it waits for its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Milestone {
    /// A block or a named value is done. For a module call, so is everything inside it.
    Done(NodeId),
    /// A module call's `count`, `for_each` and `depends_on` are done, so that what is inside it can start.
    ModuleStarted(NodeId),
}

impl Milestone {
    fn node(self) -> NodeId {
        let (Milestone::Done(node) | Milestone::ModuleStarted(node)) = self;
        node
    }
}

/// One reference in a chain of references.
#[derive(Clone, Copy, Debug)]
pub struct ReferenceStep<'a> {
    /// The block or named value that has the reference.
    pub from: NodeId,
    /// The argument that has it. `None` for the step between a module call and what is inside it.
    pub argument: Option<&'a str>,
    pub span: Option<Span>,
}

/// Calls `visit` with each milestone that `milestone` waits for directly, and the reference that makes it wait.
pub fn visit_direct_dependencies<'a>(
    graph: &'a Graph,
    milestone: Milestone,
    mut visit: impl FnMut(Milestone, ReferenceStep<'a>),
) {
    let from = milestone.node();
    let node = &graph[from];
    let is_module_start = matches!(milestone, Milestone::ModuleStarted(_));
    let mut visit_references = |argument: &'a str, references: &[Reference]| {
        for reference in references {
            let step = ReferenceStep { from, argument: Some(argument), span: reference.span };
            visit(Milestone::Done(reference.target), step);
        }
    };
    for argument in &node.arguments {
        // A module's other arguments delay only what uses the variables that they set.
        if !is_module_start || matches!(argument.name.as_str(), "count" | "for_each") {
            visit_references(&argument.name, &argument.references);
            visit_references(&argument.name, &argument.whole_modules);
        }
    }
    visit_references("depends_on", &node.depends_on);
    visit_references("replace_triggered_by", &node.lifecycle.replace_triggered_by);

    let nesting_step = ReferenceStep { from, argument: None, span: node.span };
    if node.kind == NodeKind::Module && !is_module_start {
        for &member in graph.members(from) {
            visit(Milestone::Done(member), nesting_step);
        }
    }
    if let Some(enclosing_module) = node.module {
        visit(Milestone::ModuleStarted(enclosing_module), nesting_step);
    }
}

/// A breadth-first search along references. It keeps what it has visited, so it can be paused and continued.
pub struct ReferenceSearch<'a> {
    graph: &'a Graph,
    queue: VecDeque<Queued>,
    visited: FxHashMap<Milestone, Arrival<'a>>,
}

/// A milestone whose own dependencies are still to be visited.
struct Queued {
    milestone: Milestone,
    changing_blocks_in_chain: usize,
}

/// How the search first came to a milestone.
#[derive(Clone, Copy)]
struct Arrival<'a> {
    previous: Milestone,
    step: ReferenceStep<'a>,
}

impl<'a> ReferenceSearch<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        ReferenceSearch { graph, queue: VecDeque::new(), visited: FxHashMap::default() }
    }

    pub fn starting_at(graph: &'a Graph, start: Milestone) -> Self {
        let mut search = ReferenceSearch::new(graph);
        search.queue.push_back(Queued { milestone: start, changing_blocks_in_chain: 0 });
        search
    }

    /// The resources and data sources that a block depends on, however indirectly, without those that an earlier call
    /// has returned. Calling it for many blocks therefore takes linear time in all.
    pub fn new_dependencies_of(&mut self, block: NodeId) -> Vec<NodeId> {
        self.nearby_dependencies_of(block, &|_| false)
    }

    /// Like [`Self::new_dependencies_of`], but it leaves a chain after [`MAX_CHANGING_BLOCKS_IN_CHAIN`] changing
    /// blocks.
    ///
    /// The blocks further on are still waited for, by way of the nearer ones. Listing them for each block of a long
    /// chain would take quadratic time.
    pub fn nearby_dependencies_of(&mut self, block: NodeId, is_changing: &dyn Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut dependencies = Vec::new();
        self.queue.push_back(Queued { milestone: Milestone::Done(block), changing_blocks_in_chain: 0 });
        while let Some(queued) = self.queue.pop_front() {
            self.expand(queued, is_changing, |node| dependencies.push(node));
        }
        dependencies.retain(|&node| self.graph[node].is_resource_or_data());
        dependencies
    }

    /// The shortest chain of references from `start`, where this search started, to `goal`. It searches only as far as
    /// it must.
    pub fn shortest_chain(&mut self, start: Milestone, goal: Milestone) -> Option<Vec<ReferenceStep<'a>>> {
        while !self.visited.contains_key(&goal)
            && let Some(queued) = self.queue.pop_front()
        {
            self.expand(queued, &|_| false, |_| {});
        }
        let mut chain = Vec::new();
        let mut current = goal;
        while current != start {
            let arrival = self.visited.get(&current)?;
            chain.push(arrival.step);
            current = arrival.previous;
        }
        chain.reverse();
        Some(chain)
    }

    /// Runs the search to its end, and returns every milestone that its start waits for.
    pub fn into_all_dependencies(mut self) -> impl Iterator<Item = Milestone> {
        while let Some(queued) = self.queue.pop_front() {
            self.expand(queued, &|_| false, |_| {});
        }
        self.visited.into_keys()
    }

    /// A measure of the work that the search has done.
    pub fn visited_count(&self) -> usize {
        self.visited.len()
    }

    /// Visits and queues the direct dependencies of one milestone, and passes each that is new to `on_new_node`.
    fn expand(&mut self, queued: Queued, is_changing: &dyn Fn(NodeId) -> bool, mut on_new_node: impl FnMut(NodeId)) {
        visit_direct_dependencies(self.graph, queued.milestone, |dependency, step| {
            let Entry::Vacant(entry) = self.visited.entry(dependency) else { return };
            entry.insert(Arrival { previous: queued.milestone, step });
            on_new_node(dependency.node());

            let changing_blocks_in_chain =
                queued.changing_blocks_in_chain + usize::from(is_changing(dependency.node()));
            if changing_blocks_in_chain < MAX_CHANGING_BLOCKS_IN_CHAIN {
                self.queue.push_back(Queued { milestone: dependency, changing_blocks_in_chain });
            }
        });
    }
}
