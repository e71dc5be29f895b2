//! Finds the instances that an argument takes its value from.
//!
//! For `vpc_id = local.vpc_id` with `vpc_id = aws_vpc.main.id` in `locals`, the reference graph gives a *trail*
//! through `local.vpc_id` to the block `aws_vpc.main`. This module turns trails, which end at blocks, into *sources*,
//! which are instances. Where the input shows no references, it falls back on matching values.

mod old_values;
mod pending;

pub use pending::PendingChanges;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Analysis;
use crate::catalog::{self, Trait};
use crate::model::{Action, InstanceId, Model, NodeId, NodeKind, Origin, Reference, Trail};
use crate::value::{Address, Key, Term, Text, Value};

/// Only this many instances are tried as the source of one reference or value, so that large plans stay linear.
const MAX_CANDIDATES: usize = 64;

/// An instance that an argument takes its value from, or a part of its value.
#[derive(Clone, Debug)]
pub struct ValueSource {
    pub instance: InstanceId,
    /// The attribute that is read. `None` if the reference is to the whole object.
    pub attribute: Option<Text>,
    /// The locals, variables, outputs and pure data sources on the way, nearest first.
    pub via: Vec<NodeId>,
    /// Whether it was found by a matching value alone, with no reference to prove it.
    pub inferred: bool,
}

impl ValueSource {
    pub(super) fn inferred(instance: InstanceId, attribute: Text) -> ValueSource {
        ValueSource { instance, attribute: Some(attribute), via: Vec::new(), inferred: true }
    }

    /// Such as `aws_vpc.main.id`.
    pub fn name(&self, model: &Model) -> String {
        let address = &model[self.instance].address;
        match &self.attribute {
            Some(attribute) => format!("{address}.{attribute}"),
            None => address.to_string(),
        }
    }

    /// The value that is read, given the source's whole object before or after the apply.
    pub fn part<'a>(&self, object: &'a Value) -> &'a Value {
        self.attribute.as_ref().map_or(object, |attribute| object.get(attribute))
    }
}

/// Whether a reference could not be followed to its end, so that the value may have sources that are not found.
pub fn has_lost_trail(trails: &[Trail]) -> bool {
    trails.iter().any(|trail| matches!(trail.origin, Origin::Unseen(_)))
}

/// The first source that is a managed resource, or else the first data source.
pub fn first_preferring_managed(model: &Model, sources: Vec<ValueSource>) -> Option<ValueSource> {
    sources.into_iter().min_by_key(|source| model[source.instance].address.is_data())
}

/// Whether two module paths agree on the keys of the module calls that both are inside. `module.a["x"]` agrees with
/// `module.a["x"].module.b` and with `module.c`, but not with `module.a["y"]`.
pub fn share_module_instances(left: &str, right: &str) -> bool {
    let common_prefix = left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right);
    let last_bracket = common_prefix.map(|(byte, _)| byte).filter(|byte| b"[]".contains(byte)).last();
    // The paths disagree on a key exactly if they start to differ inside brackets.
    last_bracket != Some(b'[')
}

impl<'a> Analysis<'a> {
    /// The trails from an argument to where its value starts.
    ///
    /// A pure data source, such as an `aws_iam_policy_document`, only reshapes its arguments. So if it was read while
    /// planning, the trails go on through it.
    pub fn trails(&self, id: InstanceId, argument: &str) -> Vec<Trail<'a>> {
        let graph = &self.model.graph;
        let Some(block) = self.model.node_id(id) else { return Vec::new() };
        let mut trails = graph.trace(block, argument);
        let mut entered = FxHashSet::default();

        // The list is also the work queue, since one pure data source may refer to another.
        let mut next = 0;
        while let Some(trail) = trails.get(next) {
            next += 1;
            let Origin::Block(reference) = trail.origin else { continue };
            let target = reference.target;
            if !is_pure_and_already_read(self.model, target) || !entered.insert(target) {
                continue;
            }
            let via = [trail.via.as_slice(), &[target]].concat();
            for inner in graph.trace_arguments(graph[target].arguments.iter()) {
                trails.push(Trail { via: [via.as_slice(), &inner.via].concat(), origin: inner.origin });
            }
        }
        trails
    }

    /// Every other instance that an instance's trails may lead to.
    pub fn sources(&self, id: InstanceId, trails: &[Trail]) -> Vec<ValueSource> {
        let mut sources = Vec::new();
        for trail in trails {
            let Origin::Block(reference) = trail.origin else { continue };
            for instance in self.referenced_instances(id, reference) {
                if instance != id {
                    let attribute = reference.attribute.clone();
                    sources.push(ValueSource { instance, attribute, via: trail.via.clone(), inferred: false });
                }
            }
        }
        sources
    }

    /// The instances that a reference in the instance `from` may mean, the likeliest first.
    ///
    /// The graph knows the block that is referred to, but an instance key only where it is written as a literal. For
    /// `aws_subnet.main[each.key]` the likeliest is the subnet with the same key as `from`, and then those that change.
    pub fn referenced_instances(&self, from: InstanceId, reference: &Reference) -> Vec<InstanceId> {
        let model = self.model;
        let from = &model[from].address;
        let block = &model.graph[reference.target].symbol;
        let instances = model.of_block(block);
        let [first, _, ..] = instances else { return instances.to_vec() };

        if let Some(exact) = find_sibling(model, *first, from.module(), &reference.key) {
            return vec![exact];
        }
        let with_same_key = find_sibling(model, *first, from.module(), from.key());
        let changing = self.pending_changes().of_block(model, block).iter().take(MAX_CANDIDATES);
        let unchanged = instances.iter().take(MAX_CANDIDATES).filter(|&&id| model[id].action() == Action::NoOp);

        let mut candidates = Vec::from_iter(with_same_key);
        for &candidate in changing.chain(unchanged) {
            let address = &model[candidate].address;
            let has_fitting_key = reference.key == Key::None || reference.key == *address.key();
            if has_fitting_key
                && share_module_instances(from.module(), address.module())
                && Some(candidate) != with_same_key
            {
                candidates.push(candidate);
            }
        }
        candidates
    }

    /// The changes that make an argument unknown, the likeliest first. The strongest evidence at hand is used:
    ///
    /// 1. The evaluated config names the very instances.
    /// 2. A reference names a block. If the argument's old value matches one of its instances, that one is meant.
    /// 3. The old value matches an instance. This alone counts only where the references cannot be followed.
    pub fn unknown_sources(&self, id: InstanceId, argument: &str, trails: &[Trail]) -> Vec<ValueSource> {
        let model = self.model;
        let mut evaluated = self.sources_in_evaluated_config(id, argument);
        evaluated.retain(|source| may_give_unknown_value(model, source));
        if !evaluated.is_empty() {
            confirm_by_trails(model, &mut evaluated, trails);
            return evaluated;
        }

        let mut by_old_value = self.sources_by_old_value(id, argument);
        confirm_by_trails(model, &mut by_old_value, trails);
        let (inferred, mut sources): (Vec<_>, Vec<_>) = by_old_value.into_iter().partition(|source| source.inferred);

        let matched_blocks: FxHashSet<_> = sources.iter().map(|source| model.node_id(source.instance)).collect();
        for source in self.sources(id, trails) {
            if may_give_unknown_value(model, &source) && !matched_blocks.contains(&model.node_id(source.instance)) {
                sources.push(source);
            }
        }

        let shows_argument = model.node(id).is_some_and(|block| block.argument(argument).is_some());
        let may_have_unseen_references = !shows_argument || has_lost_trail(trails);
        if sources.is_empty() && may_have_unseen_references { inferred } else { sources }
    }

    /// The attributes of other instances that the evaluator kept as terms in an argument, because they are unknown.
    fn sources_in_evaluated_config(&self, id: InstanceId, argument: &str) -> Vec<ValueSource> {
        let Some(declared) = &self.model[id].declared else { return Vec::new() };
        let mut sources = Vec::new();
        declared.get(argument).any_operand(&mut |part| {
            if let Some(Term::Attribute { instance, path }) = part.as_unknown().map(|unknown| unknown.term())
                && let Some(instance) = self.model.find(instance.as_str())
            {
                let attribute = path.attribute().map(Text::from);
                sources.push(ValueSource { instance, attribute, via: Vec::new(), inferred: false });
            }
            // No part ends the search, so that every one is visited.
            false
        });
        sources
    }
}

fn is_pure_and_already_read(model: &Model, block: NodeId) -> bool {
    let node = &model.graph[block];
    if node.kind != NodeKind::Data {
        return false;
    }
    let Some(&first) = model.of_block(&node.symbol).first() else { return false };
    model[first].action() != Action::Read && catalog::has_trait(model[first].address.catalog_type(), Trait::Pure)
}

/// The instance of the same block as `sibling` that is in this module instance and has this key.
fn find_sibling(model: &Model, sibling: InstanceId, module: &str, key: &Key) -> Option<InstanceId> {
    let sibling = &model[sibling].address;
    let address = Address::new(module, sibling.mode(), sibling.resource_type(), sibling.name(), key.clone());
    // The block is in another module than `module`, where a block of the same name would be a different one.
    if address.block() != sibling.block() {
        return None;
    }
    model.find(address.as_str())
}

/// Whether the source has a change that may leave the value unknown until apply.
fn may_give_unknown_value(model: &Model, source: &ValueSource) -> bool {
    let instance = &model[source.instance];
    let value = source.part(instance.after());
    match instance.action() {
        Action::NoOp => false,
        Action::Update => value.has_unknown(),
        // Plan text does not show whether a secret of a new object is known.
        _ => value.has_unknown() || matches!(value, Value::Secret(_)),
    }
}

/// Marks each source whose block a trail leads to as proved, and gives it the way of the shortest such trail.
fn confirm_by_trails(model: &Model, sources: &mut [ValueSource], trails: &[Trail]) {
    let mut nearest_trail: FxHashMap<NodeId, &Trail> = FxHashMap::default();
    for trail in trails {
        if let Origin::Block(reference) = trail.origin {
            nearest_trail.entry(reference.target).or_insert(trail);
        }
    }
    for source in sources {
        if let Some(trail) = model.node_id(source.instance).and_then(|block| nearest_trail.get(&block)) {
            source.via = trail.via.clone();
            source.inferred = false;
        }
    }
}
