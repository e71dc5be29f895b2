//! Why a data source is read during apply and not while planning.

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::changed::{changed, leaves};
use super::upstream::{ValueSource, share_module_instances};
use super::{Analysis, Annotation};
use crate::model::{Action, Graph, InstanceId, Model, Node, NodeId, NodeKind, Reason, Reference};
use crate::value::Text;

/// A walk upstream stops after this many blocks, so that thousands of data sources on one chain stay cheap.
const MAX_UPSTREAM: usize = 2048;

/// What makes a data source wait for a managed resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WaitReason {
    /// This argument refers to it directly. The same reference through a local does not wait.
    Reference(Text),
    DependsOn,
    /// The `depends_on` of this enclosing module call.
    Module(NodeId),
    /// A precondition or postcondition makes it wait for everything upstream.
    Condition,
}

#[derive(Debug)]
pub enum Deferral {
    /// An argument is not known until apply.
    Unknown {
        argument: Text,
        source: ValueSource,
    },
    Waits {
        on: InstanceId,
        reason: WaitReason,
    },
    /// The input shows no reference, but this change is the only one that fits.
    Inferred(InstanceId),
    Check,
    Unseen,
}

/// What each module call with `depends_on` waits for, worked out once for all the data sources inside it.
pub(super) struct ModuleWaits(FxHashMap<NodeId, OnceLock<Vec<NodeId>>>);

impl ModuleWaits {
    pub(super) fn new(graph: &Graph) -> ModuleWaits {
        let waiting = graph.nodes().filter(|(_, node)| node.kind == NodeKind::Module && !node.depends_on.is_empty());
        ModuleWaits(waiting.map(|(module, _)| (module, OnceLock::new())).collect())
    }
}

impl WaitReason {
    /// The place in the config that makes the data source wait for a block.
    pub fn annotation(&self, model: &Model, data: InstanceId, on: Option<NodeId>) -> Annotation {
        let reference_in = |node: Option<&Node>| {
            let references = node.into_iter().flat_map(|node| {
                node.arguments.iter().flat_map(|argument| &argument.references).chain(&node.depends_on)
            });
            references.filter(|reference| Some(reference.target) == on).find_map(|reference| reference.span)
        };
        match self {
            WaitReason::Reference(argument) => Annotation::instance(model, data, Some(argument), "refers to it")
                .with_span(reference_in(model.node(data))),
            WaitReason::DependsOn => {
                let entry = model.node(data).and_then(|node| node.depends_on.first()?.span);
                Annotation::instance(model, data, Some("depends_on"), "waits for it").with_span(entry)
            }
            WaitReason::Module(module) => {
                let entry = model.graph[*module].depends_on.first().and_then(|entry| entry.span);
                Annotation::node(model, *module, Some("depends_on"), "holds back the module's reads").with_span(entry)
            }
            WaitReason::Condition => Annotation::instance(model, data, None, "has a condition"),
        }
    }
}

/// A resource stands for itself and a data source for nothing. Anything else brings in all that is upstream of it.
fn depended_on(graph: &Graph, entries: &[Reference]) -> Vec<NodeId> {
    let (blocks, others): (Vec<_>, Vec<_>) =
        entries.iter().map(|entry| entry.target).partition(|&target| graph[target].is_resource_or_data());
    let resources = blocks.into_iter().filter(|&block| graph[block].kind == NodeKind::Resource);
    resources.chain(managed_upstream(graph, others)).collect()
}

fn managed_upstream(graph: &Graph, start: Vec<NodeId>) -> Vec<NodeId> {
    let mut seen: FxHashSet<NodeId> = start.iter().copied().collect();
    let (mut order, mut next) = (start, 0);
    while let Some(&id) = order.get(next).filter(|_| next < MAX_UPSTREAM) {
        next += 1;
        let references =
            graph[id].arguments.iter().flat_map(|argument| &argument.references).chain(&graph[id].depends_on);
        let upstream = graph.members(id).iter().copied().chain(references.map(|reference| reference.target));
        order.extend(upstream.filter(|&upstream| seen.insert(upstream)));
    }
    // A module that could not be read stands for the resources in it.
    let is_unread = |id: NodeId| graph[id].kind == NodeKind::Module && graph.members(id).is_empty();
    order.retain(|&id| graph[id].kind == NodeKind::Resource || is_unread(id));
    order
}

/// The changes that could be behind a deferral when no reference shows which one is.
#[derive(Default)]
pub struct Suspects {
    /// Those that do not merely follow an unknown value.
    all: Vec<InstanceId>,
    creating: Vec<InstanceId>,
    by_name: FxHashMap<Text, InstanceId>,
}

impl Suspects {
    pub fn new(model: &Model) -> Suspects {
        let mut suspects = Suspects::default();
        for (id, instance, planned) in model.changes().filter(|(_, instance, _)| instance.address.is_managed()) {
            let only_follows = || changed(model, id).real.iter().all(|attribute| attribute.after.has_unknown());
            match planned.action {
                Action::NoOp => continue,
                Action::Update | Action::Replace { .. }
                    if matches!(planned.reason, None | Some(Reason::CannotUpdate)) && only_follows() =>
                {
                    continue;
                }
                action if action.creates() => suspects.creating.push(id),
                _ => {}
            }
            suspects.all.push(id);
            for name in ["arn", "id", "name", "bucket"].iter().filter_map(|name| instance.after().get(name).as_str()) {
                suspects.by_name.entry(name.into()).or_insert(id);
            }
        }
        suspects
    }

    /// Whether a change has a known reason of its own, and does not merely follow an unknown value.
    pub fn is_root(&self, id: InstanceId) -> bool {
        self.all.binary_search(&id).is_ok()
    }

    pub fn has_root(&self) -> bool {
        !self.all.is_empty()
    }
}

impl Analysis<'_> {
    /// Terraform's own reason is only a hint: 0.12 blames unknown values even where every argument is known.
    pub fn deferral(&self, id: InstanceId) -> Deferral {
        let model = self.model;
        if model[id].planned.as_ref().is_some_and(|planned| planned.reason == Some(Reason::CheckNested)) {
            return Deferral::Check;
        }
        let unknown = self.unknown_argument(id);
        let follows_a_read =
            matches!(&unknown, Some(Deferral::Unknown { source, .. }) if model[source.instance].address.is_data());
        match (unknown, self.pending_wait(id)) {
            (Some(unknown), Some(waits)) => {
                if follows_a_read && !matches!(waits, Deferral::Waits { reason: WaitReason::Module(_), .. }) {
                    waits
                } else {
                    unknown
                }
            }
            (unknown, waits) => unknown
                .or(waits)
                .or_else(|| self.likely_culprit(id).map(Deferral::Inferred))
                .unwrap_or(Deferral::Unseen),
        }
    }

    fn unknown_argument(&self, id: InstanceId) -> Option<Deferral> {
        let mut unknown = changed(self.model, id).real.into_iter().filter(|argument| argument.after.has_unknown());
        unknown.find_map(|argument| {
            let sources = self.unknown_sources(id, argument.name, &self.trails(id, argument.name));
            let source = sources.into_iter().min_by_key(|source| self.model[source.instance].address.is_data())?;
            Some(Deferral::Unknown { argument: argument.name.clone(), source })
        })
    }

    pub fn pending_wait(&self, id: InstanceId) -> Option<Deferral> {
        let model = self.model;
        let pending =
            |&block: &NodeId| self.pending().of_block(model, &model.graph[block].symbol).iter().take(MAX_UPSTREAM);
        let is_beside =
            |&&on: &&InstanceId| share_module_instances(model[id].address.module(), model[on].address.module());
        self.waits(model.node_id(id)?).into_iter().find_map(|(through, blocks)| {
            Some(Deferral::Waits { on: *blocks.iter().flat_map(pending).find(is_beside)?, reason: through })
        })
    }

    /// The managed resources that put a data source off to apply whenever any of their instances has a pending change.
    /// With a plan these are the ones that have one. Without, one that exists stands for each way of waiting.
    pub fn waits(&self, data: NodeId) -> Vec<(WaitReason, Cow<'_, [NodeId]>)> {
        let (model, graph, node) = (self.model, &self.model.graph, &self.model.graph[data]);
        let telling = |blocks: Vec<NodeId>| -> Vec<NodeId> {
            let changes = |&block: &NodeId| !self.pending().of_block(model, &graph[block].symbol).is_empty();
            let exists = |&block: &NodeId| {
                graph[block].kind == NodeKind::Module || !model.of_block(&graph[block].symbol).is_empty()
            };
            match model.plan {
                Some(_) => blocks.iter().copied().filter(changes).take(MAX_UPSTREAM).collect(),
                None => blocks.iter().copied().find(exists).into_iter().collect(),
            }
        };
        let of_module = |module: NodeId| {
            let blocks = self.module_waits().0.get(&module)?;
            let blocks = blocks.get_or_init(|| telling(depended_on(graph, &graph[module].depends_on)));
            Some((WaitReason::Module(module), Cow::from(blocks)))
        };
        let mut waits: Vec<_> = graph.enclosing_modules(data).filter_map(of_module).collect();
        let mut add = |through, blocks| waits.push((through, telling(blocks).into()));
        add(WaitReason::DependsOn, depended_on(graph, &node.depends_on));
        for argument in &node.arguments {
            let targets = argument.references.iter().map(|reference| reference.target);
            let resources = targets.filter(|&target| graph[target].kind == NodeKind::Resource);
            add(WaitReason::Reference(argument.name.clone()), resources.collect());
        }
        if node.lifecycle.has_conditions {
            add(WaitReason::Condition, managed_upstream(graph, vec![data]));
        }
        waits
    }

    fn likely_culprit(&self, id: InstanceId) -> Option<InstanceId> {
        let (suspects, arguments) = (self.suspects(), changed(self.model, id).real);
        let is_unknown = arguments.iter().any(|argument| argument.after.has_unknown());
        let named = || {
            arguments.iter().flat_map(|argument| leaves(argument.after)).find_map(|leaf| {
                let is_arn = leaf.starts_with("arn:");
                let last_part = leaf.trim_end_matches(['*', '/', ':']).rsplit(['/', ':']).next().filter(|_| is_arn);
                [leaf.trim_end_matches(['*', '/', ':'])]
                    .into_iter()
                    .chain(last_part)
                    .find_map(|name| suspects.by_name.get(name).copied())
            })
        };
        let is_whole = self.model.evidence().shows_every_change();
        match (suspects.all.as_slice(), suspects.creating.as_slice()) {
            ([only], _) if is_whole => Some(*only),
            (_, [only]) if is_whole && is_unknown && self.model[id].address.module().is_empty() => Some(*only),
            _ if is_unknown => None,
            _ => named(),
        }
    }
}
