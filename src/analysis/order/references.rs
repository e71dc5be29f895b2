//! What a block depends on according to the config, and by which chain of references.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Graph, NodeId, NodeKind, Reference};
use crate::source::Span;

const MAX_BUSY_LINKS: usize = 16;
/// A local or a module that needs this many others is a hub. What the first few hubs lead to is remembered.
const MIN_HUB_NEEDS: usize = 128;
const MAX_HUBS: usize = 16;

/// A module call plays two parts: what is inside waits for its start, and what names it waits for its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Point {
    End(NodeId),
    ModuleStart(NodeId),
}

impl Point {
    fn node(self) -> NodeId {
        let (Point::End(node) | Point::ModuleStart(node)) = self;
        node
    }
}

/// One step of a chain of references.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub from: NodeId,
    /// The argument that holds the reference. `None` between a module call and what is inside it.
    pub argument: Option<&'a str>,
    pub span: Option<Span>,
}

/// A search upstream, nearest first, which can be taken up again.
pub struct Search<'a> {
    graph: &'a Graph,
    /// Each with the number of busy blocks on the way to it.
    queue: VecDeque<(Point, usize)>,
    /// Each point with the point and the link that first led there.
    reached: FxHashMap<Point, (Point, Link<'a>)>,
}

impl<'a> Search<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Search { graph, queue: VecDeque::new(), reached: FxHashMap::default() }
    }

    /// Every resource and data source that the block waits for, however indirectly, and that was not found before.
    pub fn upstream(&mut self, block: NodeId) -> Vec<NodeId> {
        self.upstream_within(block, &|_| false)
    }

    /// The same, but a chain is followed through only so many of the blocks that `is_busy`. Those further on are waited
    /// for by way of the nearer ones, and listing them all for each link of a long chain would take quadratic time.
    pub fn upstream_within(&mut self, block: NodeId, is_busy: &dyn Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut found = Vec::new();
        self.queue.push_back((Point::End(block), 0));
        while self.step(is_busy, &mut |node| found.push(node)) {}
        found.retain(|&node| self.graph[node].is_resource_or_data());
        found
    }

    pub fn points_reached(&self) -> usize {
        self.reached.len()
    }

    /// Follows the needs of one point. False if none is left.
    fn step(&mut self, is_busy: &dyn Fn(NodeId) -> bool, found: &mut impl FnMut(NodeId)) -> bool {
        let Some((at, busy)) = self.queue.pop_front() else { return false };
        each_need(self.graph, at, &mut |next, link| {
            self.reached.entry(next).or_insert_with(|| {
                let busy = busy + usize::from(is_busy(next.node()));
                self.queue.extend((busy < MAX_BUSY_LINKS).then_some((next, busy)));
                found(next.node());
                (at, link)
            });
        });
        true
    }

    fn starting_at(graph: &'a Graph, start: Point) -> Self {
        Search { queue: VecDeque::from([(start, 0)]), ..Search::new(graph) }
    }

    fn go_on(&mut self) -> bool {
        self.step(&|_| false, &mut |_| {})
    }
}

/// Tells whether and how one block depends on another. It keeps what the next question is likely to need.
pub struct ReferenceChains<'a> {
    graph: &'a Graph,
    latest: Option<(NodeId, Search<'a>)>,
    hubs: FxHashMap<Point, FxHashSet<Point>>,
}

impl<'a> ReferenceChains<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        ReferenceChains { graph, latest: None, hubs: FxHashMap::default() }
    }

    /// The shortest way in which `from` depends on `to`, starting at `from`.
    pub fn between(&mut self, from: NodeId, to: NodeId) -> Option<Vec<Link<'a>>> {
        self.latest.take_if(|(start, _)| *start != from);
        let (_, search) = self.latest.get_or_insert_with(|| (from, Search::starting_at(self.graph, Point::End(from))));
        while !search.reached.contains_key(&Point::End(to)) && search.go_on() {}
        let (mut at, mut chain) = (Point::End(to), Vec::new());
        while at != Point::End(from) {
            let &(previous, link) = search.reached.get(&at)?;
            chain.push(link);
            at = previous;
        }
        chain.reverse();
        Some(chain)
    }

    pub fn depends(&mut self, from: NodeId, to: NodeId) -> bool {
        let (goal, mut needs) = (Point::End(to), Vec::new());
        let (mut queue, mut seen) = (VecDeque::from([Point::End(from)]), FxHashSet::default());
        while let Some(at) = queue.pop_front() {
            needs.clear();
            match self.hubs.get(&at) {
                Some(beyond) => needs.extend(beyond.get(&goal)),
                None => each_need(self.graph, at, &mut |next, _| needs.push(next)),
            }
            if needs.len() >= MIN_HUB_NEEDS && self.hubs.len() < MAX_HUBS {
                let mut search = Search::starting_at(self.graph, at);
                while search.go_on() {}
                self.hubs.insert(at, search.reached.into_keys().collect());
            }
            if needs.contains(&goal) {
                return true;
            }
            queue.extend(needs.iter().filter(|&&next| seen.insert(next)));
        }
        false
    }
}

fn each_need<'a>(graph: &'a Graph, at: Point, found: &mut impl FnMut(Point, Link<'a>)) {
    let (from, node) = (at.node(), &graph[at.node()]);
    let mut follow = |argument: &'a str, references: &[Reference]| {
        for reference in references {
            found(Point::End(reference.target), Link { from, argument: Some(argument), span: reference.span });
        }
    };
    for argument in &node.arguments {
        if at == Point::End(from) || matches!(argument.name.as_str(), "count" | "for_each") {
            follow(&argument.name, &argument.references);
            follow(&argument.name, &argument.whole_modules);
        }
    }
    follow("depends_on", &node.depends_on);
    follow("replace_triggered_by", &node.lifecycle.replace_triggered_by);

    let nesting = Link { from, argument: None, span: node.span };
    if at == Point::End(from) && node.kind == NodeKind::Module {
        graph.members(from).iter().for_each(|&member| found(Point::End(member), nesting));
    }
    if let Some(module) = node.module {
        found(Point::ModuleStart(module), nesting);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Inputs, testing::evaluate};

    #[test]
    fn what_is_remembered_does_not_change_the_answers() {
        let each = |text: &str| (0..MIN_HUB_NEEDS).map(|at| text.replace('@', &at.to_string())).collect::<String>();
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
            assert_eq!(chains.between(start, goal).map(|links| links.len()), length, "{from} to {to}");
            assert_eq!(chains.depends(start, goal), length.is_some(), "{from} to {to}");
        }
        assert_eq!(chains.hubs.len(), 1);
    }
}
