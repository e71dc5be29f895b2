//! Follows an argument back through locals, variables and outputs to where its value starts.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::{Argument, Graph, NodeId, NodeKind, Reference, Supply};

/// A trace stops here, so that thousands of arguments on one long chain of locals stay cheap.
const MAX_STEPS: usize = 512;

#[derive(Clone, Debug)]
pub enum Origin<'a> {
    /// A resource or a data source.
    Block(&'a Reference),
    /// A function call in this argument.
    Call { function: &'a str, argument: &'a Argument },
    /// A variable or local that refers to nothing further.
    Leaf(NodeId),
    /// The trail is lost: a local in plan JSON, or a module that could not be read.
    Unseen(NodeId),
}

#[derive(Clone, Debug)]
pub struct Trail<'a> {
    /// The locals, variables and outputs on the way, nearest first. Empty for a direct reference.
    pub via: Vec<NodeId>,
    pub origin: Origin<'a>,
}

impl Graph {
    /// Everything that the named argument may draw on, nearest first. It cannot tell which part of a value is used.
    pub fn trace(&self, node: NodeId, argument: &str) -> Vec<Trail<'_>> {
        self.trace_arguments(self[node].arguments.iter().filter(|candidate| candidate.name == argument))
    }

    pub fn trace_arguments<'a>(&'a self, arguments: impl Iterator<Item = &'a Argument>) -> Vec<Trail<'a>> {
        let mut queue: VecDeque<_> = arguments.map(|argument| (argument, Vec::new())).collect();
        let (mut seen, mut trails) = (FxHashSet::default(), Vec::new());
        while let Some((argument, via)) = queue.pop_front() {
            let mut found = |origin| trails.push(Trail { via: via.clone(), origin });
            argument.calls.iter().for_each(|function| found(Origin::Call { function, argument }));
            for reference in &argument.references {
                let (id, target) = (reference.target, &self[reference.target]);
                let is_plain = |value: &Argument| value.references.is_empty() && value.calls.is_empty();
                match (&target.kind, target.arguments.first()) {
                    (NodeKind::Resource | NodeKind::Data, _) => found(Origin::Block(reference)),
                    _ if !seen.insert(id) => {}
                    (NodeKind::Variable(supply), None) if *supply != Supply::Caller => found(Origin::Leaf(id)),
                    (NodeKind::Module, _) | (_, None) => found(Origin::Unseen(id)),
                    (_, Some(value)) if is_plain(value) => found(Origin::Leaf(id)),
                    _ if seen.len() > MAX_STEPS => found(Origin::Unseen(id)),
                    (_, Some(value)) => queue.push_back((value, [via.as_slice(), &[id]].concat())),
                }
            }
        }
        trails
    }
}
