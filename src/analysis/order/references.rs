//! What a block depends on according to the config, and by which chain of references.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::model::{Graph, NodeId, NodeKind, Reference};
use crate::source::Span;

const MAX_BUSY_LINKS: usize = 16;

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

/// Every resource and data source that these blocks wait for, however indirectly, in no order.
pub fn upstream(graph: &Graph, blocks: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
    upstream_within(graph, blocks, &|_| false)
}

/// The same, but a chain is followed through only so many of the blocks that `is_busy`. Those further on are waited for
/// by way of the nearer ones, and listing them all for each link of a long chain would take quadratic time.
pub fn upstream_within(
    graph: &Graph,
    blocks: impl IntoIterator<Item = NodeId>,
    is_busy: &dyn Fn(NodeId) -> bool,
) -> Vec<NodeId> {
    let reached = search(graph, blocks, None, is_busy).into_keys().map(Point::node);
    reached.filter(|&node| graph[node].is_resource_or_data()).collect()
}

/// The shortest way in which `from` depends on `to`, starting at `from`.
pub fn chain(graph: &Graph, from: NodeId, to: NodeId) -> Option<Vec<Link<'_>>> {
    let reached = search(graph, [from], Some(to), &|_| false);
    let (mut at, mut chain) = (Point::End(to), Vec::new());
    while at != Point::End(from) {
        let &(previous, link) = reached.get(&at)?;
        chain.push(link);
        at = previous;
    }
    chain.reverse();
    Some(chain)
}

/// Each point that is reached, with the point and the link that first led there.
fn search<'a>(
    graph: &'a Graph,
    starts: impl IntoIterator<Item = NodeId>,
    goal: Option<NodeId>,
    is_busy: &dyn Fn(NodeId) -> bool,
) -> FxHashMap<Point, (Point, Link<'a>)> {
    let mut queue: VecDeque<(Point, usize)> = starts.into_iter().map(|start| (Point::End(start), 0)).collect();
    let mut reached = FxHashMap::default();
    while let Some((at, busy)) = queue.pop_front() {
        each_need(graph, at, &mut |next, link| {
            reached.entry(next).or_insert_with(|| {
                let busy = busy + usize::from(is_busy(next.node()));
                queue.extend((busy < MAX_BUSY_LINKS).then_some((next, busy)));
                (at, link)
            });
        });
        if goal.is_some_and(|goal| reached.contains_key(&Point::End(goal))) {
            break;
        }
    }
    reached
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
