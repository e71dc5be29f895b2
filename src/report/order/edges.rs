//! Explains why one destroy waits for another, such as "`vpc_id` in `aws_subnet.a` refers to `aws_vpc.main`."
//!
//! The text and the diagrams show the edges block by block, and JSON lists them instance by instance.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::analysis::Annotation;
use crate::analysis::order::{Edge, EdgeOrigin, ReferenceChains, ReferenceStep};
use crate::model::{InstanceId, Model};
use crate::report::{Builder, Location};

/// An edge between two large blocks stands for millions of pairs of instances. Once this many pairs are listed in all,
/// a large edge is listed as one pair of whole blocks.
const MAX_INSTANCE_PAIRS: usize = 20_000;
/// An edge with no more pairs than this is listed in full even then.
const SMALL_EDGE_PAIRS: usize = 16;

/// The block `first` is destroyed before the block `then`.
#[derive(Debug)]
pub struct BlockEdge {
    pub first: String,
    pub then: String,
    /// The reason, as a sentence.
    pub because: String,
    /// The reason in a few words in brackets, for a line that already names the two blocks.
    pub short_reason: String,
    /// One word for the arrow in a diagram, usually the argument that has the reference.
    pub label: String,
    /// The lines of the config that lead from `first` to `then`. It is empty without the config.
    pub chain: Vec<Location>,
}

/// The instance `first` is destroyed before the instance `then`. An address that ends in `[*]` is a whole block.
#[derive(Debug, Serialize)]
pub struct InstanceEdge {
    pub first: String,
    pub then: String,
    pub because: String,
}

/// The edges of an order, in both forms.
#[derive(Default)]
pub struct ExplainedEdges {
    pub between_blocks: Vec<BlockEdge>,
    pub between_instances: Vec<InstanceEdge>,
}

impl Builder<'_> {
    pub(super) fn explain_edges(&self, model: &Model, edges: &[Edge]) -> ExplainedEdges {
        let mut chains = ReferenceChains::new(&model.graph);
        let mut pairs_left = MAX_INSTANCE_PAIRS;
        let mut listed_blocks = FxHashSet::default();
        let mut explained = ExplainedEdges::default();
        for edge in edges {
            let Some(block_edge) = self.block_edge(model, &mut chains, edge) else { continue };
            explained.between_instances.extend(self.instance_edges(model, edge, &block_edge, &mut pairs_left));
            // Two blocks have several edges if their instances differ in the dependencies that the state records.
            if listed_blocks.insert((block_edge.first.clone(), block_edge.then.clone())) {
                explained.between_blocks.push(block_edge);
            }
        }
        explained
    }

    fn block_edge(&self, model: &Model, chains: &mut ReferenceChains, edge: &Edge) -> Option<BlockEdge> {
        let first = *edge.first.first()?;
        let then = *edge.then.first()?;
        let mut chain = Vec::new();
        if edge.origin == EdgeOrigin::Dependency
            && let Some(from) = model.node_id(first)
            && let Some(to) = model.node_id(then)
        {
            chain = chains.between(from, to).unwrap_or_default();
        }

        let reason = EdgeReason::of(model, edge.origin, &chain);
        let first_block = model[first].address.block();
        let then_block = model[then].address.block();
        let locations = chain.iter().map(|step| self.location_of_step(model, step));
        Some(BlockEdge {
            first: self.text(first_block),
            then: self.text(then_block),
            because: self.text(&reason.sentence(first_block, then_block)),
            short_reason: self.text(&reason.in_brackets()),
            label: self.text(reason.label()),
            chain: locations.filter(|location| location.file.is_some()).collect(),
        })
    }

    fn location_of_step(&self, model: &Model, step: &ReferenceStep) -> Location {
        let node = &model.graph[step.from];
        let label = if node.is_resource_or_data() { String::new() } else { format!("in {}", node.symbol) };
        self.location(model, &Annotation::node(model, step.from, step.argument, label).with_span(step.span))
    }

    /// Lists an edge for each pair of its instances, and takes their number from `pairs_left`. If there are too many,
    /// it lists one edge between the whole blocks instead.
    fn instance_edges(
        &self,
        model: &Model,
        edge: &Edge,
        block_edge: &BlockEdge,
        pairs_left: &mut usize,
    ) -> Vec<InstanceEdge> {
        let waiting = WaitingInstances::new(model, edge);
        let pair_count: usize = edge.first.iter().map(|&first| waiting.after(first).len()).sum();
        // No more pairs than instances, as with one instance on either side, cannot make the report outgrow the plan.
        let is_small = pair_count <= SMALL_EDGE_PAIRS.max(edge.first.len() + edge.then.len());
        if !is_small && pair_count > *pairs_left {
            return vec![InstanceEdge {
                first: format!("{}[*]", block_edge.first),
                then: format!("{}[*]", block_edge.then),
                because: block_edge.because.clone(),
            }];
        }
        *pairs_left = pairs_left.saturating_sub(pair_count);

        let mut instance_edges = Vec::new();
        for &first in &edge.first {
            for &then in waiting.after(first) {
                instance_edges.push(InstanceEdge {
                    first: self.destroyed_address(model, first),
                    then: self.destroyed_address(model, then),
                    because: block_edge.because.clone(),
                });
            }
        }
        instance_edges
    }
}

/// Finds which instances on the `then` side of an edge wait for a given one on its `first` side.
struct WaitingInstances<'a> {
    model: &'a Model,
    edge: &'a Edge,
    by_module_instance: FxHashMap<&'a str, Vec<InstanceId>>,
}

impl<'a> WaitingInstances<'a> {
    fn new(model: &'a Model, edge: &'a Edge) -> WaitingInstances<'a> {
        let mut by_module_instance: FxHashMap<&str, Vec<InstanceId>> = FxHashMap::default();
        for &then in &edge.then {
            by_module_instance.entry(model[then].address.module()).or_default().push(then);
        }
        WaitingInstances { model, edge, by_module_instance }
    }

    fn after(&self, first: InstanceId) -> &[InstanceId] {
        if !self.edge.within_module {
            return &self.edge.then;
        }
        self.by_module_instance.get(self.model[first].address.module()).map_or(&[], Vec::as_slice)
    }
}

/// Why one block is destroyed before another. `through` lists the locals, variables and modules between the two.
enum EdgeReason<'a> {
    /// An argument of the first block, which can be `depends_on`, leads to the second.
    Argument { name: &'a str, through: Vec<&'a str> },
    /// The module call around the first block depends on the second.
    ModuleCall { through: Vec<&'a str> },
    /// The state records the dependency, and the input shows no references that lead to it.
    StateOnly,
    /// The second block is under `create_before_destroy`, and waits for a write that waits for the first.
    CreateBeforeDestroy,
}

impl<'a> EdgeReason<'a> {
    fn of(model: &'a Model, origin: EdgeOrigin, chain: &[ReferenceStep<'a>]) -> EdgeReason<'a> {
        if origin == EdgeOrigin::CreateBeforeDestroy {
            return EdgeReason::CreateBeforeDestroy;
        }
        let Some((first_step, later_steps)) = chain.split_first() else { return EdgeReason::StateOnly };
        let through = later_steps.iter().map(|step| model.graph[step.from].symbol.as_str()).collect();
        match first_step.argument {
            Some(name) => EdgeReason::Argument { name, through },
            None => EdgeReason::ModuleCall { through },
        }
    }

    fn sentence(&self, first: &str, then: &str) -> String {
        match self {
            EdgeReason::Argument { name: "depends_on", through } => {
                format!("`depends_on` in `{first}` names `{then}`{}.", through_clause(through))
            }
            EdgeReason::Argument { name, through } => {
                format!("`{name}` in `{first}` refers to `{then}`{}.", through_clause(through))
            }
            EdgeReason::ModuleCall { through } => format!("`{first}` depends on `{then}`{}.", through_clause(through)),
            EdgeReason::StateOnly => format!("The state records that `{first}` depends on `{then}`."),
            EdgeReason::CreateBeforeDestroy => format!(
                "`{then}` is under `create_before_destroy`, and waits for a create or update that follows `{first}`."
            ),
        }
    }

    fn in_brackets(&self) -> String {
        match self {
            EdgeReason::Argument { name, through } => format!("(by its `{name}`{})", through_clause(through)),
            EdgeReason::ModuleCall { through } => format!("({})", through_clause(through).trim_start()),
            EdgeReason::StateOnly => "(recorded in the state)".to_owned(),
            EdgeReason::CreateBeforeDestroy => "(by way of a create or update that it waits for)".to_owned(),
        }
    }

    fn label(&self) -> &str {
        match self {
            EdgeReason::Argument { name, .. } => name,
            EdgeReason::ModuleCall { .. } => "module",
            EdgeReason::StateOnly => "state",
            EdgeReason::CreateBeforeDestroy => "create_before_destroy",
        }
    }
}

/// Such as " through `local.a`, then `local.b`", with a leading space. It is empty for a direct reference.
fn through_clause(symbols: &[&str]) -> String {
    if symbols.is_empty() { String::new() } else { format!(" through `{}`", symbols.join("`, then `")) }
}
