//! Groups the edits into as few evaluations as can still tell their effects apart.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::edits::{BlockName, Edits, Role};
use super::instances::Instances;
use crate::model::base::Target;
use crate::model::{Instance, NodeKind};
use crate::value::{Text, strip_keys};

/// The edits, by their positions, that one evaluation flips.
pub enum Experiment {
    /// An edit that may reach anything, such as one to a local, and so is tried alone.
    One(usize),
    /// Edits to arguments of resources that nothing else reads, at most one for each argument. Each can reach only
    /// the attribute of that name.
    Independent(FxHashMap<(BlockName, Text), usize>),
}

impl Experiment {
    pub fn edits(&self) -> Vec<usize> {
        match self {
            Experiment::One(edit) => vec![*edit],
            Experiment::Independent(edits) => edits.values().copied().collect(),
        }
    }

    /// The edit of this experiment that a difference in it goes back to.
    pub fn edit_behind(&self, now: &Instances, instance: &Instance, target: &Target) -> Option<usize> {
        match (self, target) {
            (Experiment::One(edit), _) => Some(*edit),
            (Experiment::Independent(edits), Target::Attribute(name)) => {
                let call = strip_keys(instance.address.module());
                let folder = now.config.folders.get(&call)?.clone();
                let symbol = format!("{}.{}", instance.resource_type(), instance.address.name());
                edits.get(&(BlockName { folder, symbol }, name.clone())).copied()
            }
            (Experiment::Independent(_), _) => None,
        }
    }
}

/// The experiments that cover every edit to a value. The batches come first, so that a limit on experiments cuts off as
/// few edits as it can.
pub fn plan(edits: &Edits, then: &Instances, now: &Instances) -> Vec<Experiment> {
    let mut read = read_attributes(now);
    read.extend(read_attributes(then));

    let mut batches: Vec<FxHashMap<(BlockName, Text), usize>> = Vec::new();
    let mut single = Vec::new();
    for (position, found) in edits.list.iter().enumerate() {
        let Role::Value { argument } = &found.role else { continue };
        let is_unread = |(block, name): &&(BlockName, Text)| {
            !read.contains(&(block.clone(), None)) && !read.contains(&(block.clone(), Some(name.clone())))
        };
        let Some(argument) = argument.as_ref().filter(is_unread) else {
            single.push(Experiment::One(position));
            continue;
        };
        match batches.iter_mut().find(|batch| !batch.contains_key(argument)) {
            Some(batch) => drop(batch.insert(argument.clone(), position)),
            None => batches.push(FxHashMap::from_iter([(argument.clone(), position)])),
        }
    }
    batches.into_iter().map(Experiment::Independent).chain(single).collect()
}

/// The attributes of resources that some expression refers to. `None` stands for a resource that is read as a whole.
fn read_attributes(config: &Instances) -> FxHashSet<(BlockName, Option<Text>)> {
    let graph = &config.model.graph;
    let mut targets = FxHashSet::default();
    for (_, node) in graph.nodes() {
        for reference in node.arguments.iter().flat_map(|argument| &argument.references) {
            if graph[reference.target].kind == NodeKind::Resource {
                targets.insert((reference.target, reference.attribute.clone()));
            }
        }
    }

    let mut read = FxHashSet::default();
    for (target, attribute) in targets {
        let call = graph[target].module.map_or("", |call| graph[call].symbol.as_str());
        let symbol = graph[target].symbol.strip_prefix(call).unwrap_or_default().trim_start_matches('.').to_owned();
        let folder = config.config.folders.get(call).cloned().unwrap_or_else(PathBuf::new);
        read.insert((BlockName { folder, symbol }, attribute));
    }
    read
}
