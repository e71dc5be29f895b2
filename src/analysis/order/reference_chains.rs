//! Answers whether one block depends on another in the config, and by which chain of references.
//!
//! For `vpc_id = local.vpc` in a subnet, the chain to the VPC has two steps: the subnet's `vpc_id`, and the local.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reference_search::{Milestone, ReferenceSearch, ReferenceStep, visit_direct_dependencies};
use crate::model::{Graph, NodeId};

/// A local or a module call with this many direct dependencies is a hub.
const MIN_HUB_REFERENCES: usize = 128;
/// The cache of one hub can be as large as the config, so only this many are cached.
const MAX_HUBS: usize = 16;

/// Callers ask about thousands of pairs of blocks, so this keeps what the next call is likely to need.
pub struct ReferenceChains<'a> {
    graph: &'a Graph,
    /// The block that `between` last started from, with its search. Callers ask about one block many times in a row.
    latest_search: Option<(NodeId, ReferenceSearch<'a>)>,
    /// All that each hub depends on. Without it, each block that uses a large local would search all that is behind it.
    hubs: FxHashMap<Milestone, FxHashSet<Milestone>>,
}

impl<'a> ReferenceChains<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        ReferenceChains { graph, latest_search: None, hubs: FxHashMap::default() }
    }

    /// The shortest chain of references by which `from` depends on `to`, starting at `from`.
    pub fn between(&mut self, from: NodeId, to: NodeId) -> Option<Vec<ReferenceStep<'a>>> {
        let start = Milestone::Done(from);
        let mut search = match self.latest_search.take() {
            Some((latest_from, search)) if latest_from == from => search,
            _ => ReferenceSearch::starting_at(self.graph, start),
        };
        let chain = search.shortest_chain(start, Milestone::Done(to));
        self.latest_search = Some((from, search));
        chain
    }

    /// Whether `from` depends on `to`, however indirectly.
    pub fn depends(&mut self, from: NodeId, to: NodeId) -> bool {
        let goal = Milestone::Done(to);
        let mut queue = VecDeque::from([Milestone::Done(from)]);
        let mut seen = FxHashSet::default();
        while let Some(milestone) = queue.pop_front() {
            // The cache has all that the hub leads to, so the search need not go past it.
            if let Some(behind_hub) = self.hubs.get(&milestone) {
                if behind_hub.contains(&goal) {
                    return true;
                }
                continue;
            }
            let mut dependencies = Vec::new();
            visit_direct_dependencies(self.graph, milestone, |dependency, _| dependencies.push(dependency));
            if dependencies.len() >= MIN_HUB_REFERENCES {
                self.cache_hub(milestone);
            }
            if dependencies.contains(&goal) {
                return true;
            }
            queue.extend(dependencies.into_iter().filter(|&dependency| seen.insert(dependency)));
        }
        false
    }

    fn cache_hub(&mut self, hub: Milestone) {
        if self.hubs.len() < MAX_HUBS {
            self.hubs.insert(hub, ReferenceSearch::starting_at(self.graph, hub).into_all_dependencies().collect());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Inputs, testing::evaluate};

    #[test]
    fn the_cache_of_hubs_does_not_change_the_answers() {
        let each =
            |text: &str| (0..MIN_HUB_REFERENCES).map(|at| text.replace('@', &at.to_string())).collect::<String>();
        let main = format!(
            "locals {{\nhub = [{}]\n}}\n{}resource \"x\" \"base\" {{}}\nresource \"x\" \"side\" {{}}\n\
             resource \"x\" \"one\" {{ a = local.hub }}\nresource \"x\" \"two\" {{ a = [local.hub, x.side.id] }}\n",
            each("x.r@.id,"),
            each("resource \"x\" \"r@\" { a = x.base.id }\n"),
        );
        let graph = evaluate(&[("main.tf", &main)], &Inputs::default(), None).0.model.graph;
        let mut chains = ReferenceChains::new(&graph);
        for (from, to, length) in [
            ("x.one", "x.r5", Some(2)),
            ("x.one", "x.base", Some(3)),
            ("x.one", "x.side", None),
            ("x.two", "x.base", Some(3)),
            ("x.two", "x.side", Some(1)),
            ("x.two", "x.one", None),
            ("x.base", "x.r5", None),
        ] {
            let [start, goal] = [from, to].map(|symbol| graph.find(symbol).unwrap());
            assert_eq!(chains.between(start, goal).map(|steps| steps.len()), length, "{from} to {to}");
            assert_eq!(chains.depends(start, goal), length.is_some(), "{from} to {to}");
        }
        assert_eq!(chains.hubs.len(), 1);
    }
}
