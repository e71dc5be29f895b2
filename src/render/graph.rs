//! The trees from root causes to their effects, small enough to draw.

use rustc_hash::FxHashMap;

use super::words;
use crate::report::{Access, Action, Change, Effect, PlanReport};

/// More effects of one change than this are drawn as one node.
const MAX_CHILDREN: usize = 6;
/// Longer chains are cut.
const MAX_DEPTH: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Cause,
    /// With its position among the plan's changes.
    Change(Action, usize),
    Loss,
    More,
}

/// Nodes come parents first, each followed by its descendants.
pub struct Node {
    pub kind: Kind,
    pub title: String,
    pub detail: String,
    pub parent: Option<usize>,
    pub depth: usize,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// How many root causes with effects did not fit.
    pub left_out: usize,
}

struct Effects<'a> {
    followers: FxHashMap<&'a str, Vec<(usize, &'a Change)>>,
    losses: FxHashMap<&'a str, Vec<&'a Access>>,
}

impl Graph {
    /// Only changes that lead to another change or to a loss of access are drawn, those with a loss first.
    pub fn of(plan: &PlanReport, max_nodes: usize) -> Graph {
        let mut effects = Effects { followers: FxHashMap::default(), losses: FxHashMap::default() };
        for row in plan.access.iter().filter(|row| row.effect != Effect::Gains && !row.already_happened) {
            effects.losses.entry(&row.through).or_default().push(row);
        }
        let mut roots: Vec<(bool, usize, &Change)> = Vec::new();
        for (index, change) in plan.changes.iter().enumerate() {
            match &change.follows {
                Some(parent) => effects.followers.entry(parent).or_default().push((index, change)),
                None => roots.push((false, index, change)),
            }
            if let Some((has_loss, ..)) = roots.last_mut() {
                *has_loss |= effects.losses.contains_key(change.address.as_str());
            }
        }
        roots.retain(|(has_loss, _, root)| *has_loss || effects.followers.contains_key(root.address.as_str()));
        roots.sort_by_key(|(has_loss, ..)| !has_loss);

        let mut graph = Graph::default();
        for (_, index, root) in roots {
            if graph.nodes.len() + 2 >= max_nodes {
                graph.left_out += 1;
                continue;
            }
            let cause = graph.add(None, Kind::Cause, root.cause.to_string(), String::new());
            graph.add_change(cause, index, root, &effects, max_nodes);
        }
        graph
    }

    fn add(&mut self, parent: Option<usize>, kind: Kind, title: String, detail: String) -> usize {
        let depth = parent.and_then(|parent| self.nodes.get(parent)).map_or(0, |parent| parent.depth + 1);
        self.nodes.push(Node { kind, title, detail, parent, depth });
        self.nodes.len() - 1
    }

    fn add_change(&mut self, parent: usize, index: usize, change: &Change, effects: &Effects, max_nodes: usize) {
        let action = words::action(change.action);
        let detail = if change.follows.is_some() { format!("{action}, {}", change.cause) } else { action.into() };
        let node = self.add(Some(parent), Kind::Change(change.action, index), change.address.clone(), detail);
        let losses = effects.losses.get(change.address.as_str()).map_or(&[][..], Vec::as_slice);
        let followers = effects.followers.get(change.address.as_str()).map_or(&[][..], Vec::as_slice);
        let is_deep = self.nodes.last().is_some_and(|last| last.depth >= MAX_DEPTH);
        let mut drawn = 0;
        let has_room = |graph: &Graph, drawn: usize| !is_deep && drawn < MAX_CHILDREN && graph.nodes.len() < max_nodes;
        for row in losses {
            if has_room(self, drawn) {
                let detail = format!("{} {}", words::effect(row), words::grant(row));
                self.add(Some(node), Kind::Loss, words::principal(row), detail);
                drawn += 1;
            }
        }
        for (index, follower) in followers {
            if has_room(self, drawn) {
                self.add_change(node, *index, follower, effects, max_nodes);
                drawn += 1;
            }
        }
        let more = losses.len() + followers.len() - drawn;
        if more > 0 {
            self.add(Some(node), Kind::More, format!("{more} more"), String::new());
        }
    }
}
