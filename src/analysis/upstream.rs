//! The instances that an argument draws its value from.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Analysis;
use super::changed::{changed, leaves};
use crate::catalog::{self, Trait};
use crate::model::{Action, InstanceId, Model, NodeId, NodeKind, Origin, Reference, Trail};
use crate::value::{Key, Term, Text, Value};

/// Of a block with more instances than this, only the first are tried, so that large plans stay linear.
const MAX_CANDIDATES: usize = 64;
/// Shorter values match by chance.
const MIN_TELLING_LENGTH: usize = 4;
/// A version is short, so it matches only an argument that is named as one.
const VERSION: &str = "version";

#[derive(Clone, Debug)]
pub struct ValueSource {
    pub instance: InstanceId,
    pub attribute: Option<Text>,
    /// The locals, variables, outputs and pure data sources on the way, nearest first.
    pub via: Vec<NodeId>,
    /// Found by a matching value alone, with no reference to prove it.
    pub inferred: bool,
}

impl ValueSource {
    /// Such as `aws_vpc.main.id`.
    pub fn name(&self, model: &Model) -> String {
        let address = &model[self.instance].address;
        self.attribute.as_ref().map_or_else(|| address.to_string(), |attribute| format!("{address}.{attribute}"))
    }

    /// The part of the source's object that is read.
    pub fn part<'a>(&self, object: &'a Value) -> &'a Value {
        self.attribute.as_ref().map_or(object, |attribute| object.get(attribute))
    }
}

/// A computed attribute that a change makes unknown.
struct Holder {
    instance: InstanceId,
    attribute: Text,
    /// Whether it only repeats one of the resource's own unknown arguments, and so is not where the value starts.
    is_copy: bool,
}

/// Indexes over the instances that the plan changes.
#[derive(Default)]
pub struct Pending {
    /// Each block goes by its first instance.
    by_block: FxHashMap<InstanceId, SmallVec<[InstanceId; 4]>>,
    /// The ids, ARNs and other computed values that a change makes unknown, by the value that they have now.
    by_old_value: FxHashMap<Text, Vec<Holder>>,
    /// Changes that bring a new unknown value into the plan.
    makers_of_unknowns: Vec<InstanceId>,
    has_reads: bool,
}

impl Pending {
    pub fn new(model: &Model) -> Pending {
        let mut pending = Pending::default();
        for (id, instance, planned) in model.changes().filter(|(_, _, planned)| planned.action != Action::NoOp) {
            pending.by_block.entry(model.first_of_block(id)).or_default().push(id);
            pending.has_reads |= planned.action == Action::Read;
            if !instance.after().has_unknown() {
                continue;
            }
            if instance.before().is_null() && planned.action.creates() {
                pending.makers_of_unknowns.push(id);
                continue;
            }
            let changed = changed(model, id);
            if changed.noise.iter().any(|attribute| attribute.after.has_unknown()) || planned.action.creates() {
                pending.makers_of_unknowns.push(id);
            }
            let is_copy =
                |value: &Value| changed.real.iter().any(|real| real.before == value && real.after.is_unknown());
            for attribute in changed.noise.iter().filter(|noise| noise.after.is_unknown()) {
                let is_handle = |text: &&str| {
                    (text.len() >= MIN_TELLING_LENGTH && is_handle(attribute.name)) || attribute.name == VERSION
                };
                if let Some(text) = attribute.before.as_str().filter(is_handle) {
                    let holders = pending.by_old_value.entry(text.into()).or_default();
                    let is_copy = is_copy(attribute.before);
                    let at = if is_copy || holders.len() > MAX_CANDIDATES { holders.len() } else { 0 };
                    holders.insert(at, Holder { instance: id, attribute: attribute.name.clone(), is_copy });
                }
            }
        }
        pending
    }

    pub fn of_block(&self, model: &Model, block: &str) -> &[InstanceId] {
        model.of_block(block).first().and_then(|first| self.by_block.get(first)).map_or(&[], SmallVec::as_slice)
    }

    pub fn has_reads(&self) -> bool {
        self.has_reads
    }

    pub fn makers_of_unknowns(&self) -> &[InstanceId] {
        &self.makers_of_unknowns
    }
}

/// Whether others are likely to refer to an object by this attribute, unlike a status or an account number.
fn is_handle(attribute: &str) -> bool {
    let last_word = attribute.rsplit('_').next().unwrap_or_default();
    !attribute.starts_with("owner")
        && matches!(
            last_word,
            "id" | "arn"
                | "name"
                | "url"
                | "uri"
                | "link"
                | "email"
                | "endpoint"
                | "address"
                | "ip"
                | "fqdn"
                | "hex"
                | "output"
        )
}

impl<'a> Analysis<'a> {
    /// Where an argument's value starts. Pure data sources that were read while planning are looked through.
    pub fn trails(&self, id: InstanceId, argument: &str) -> Vec<Trail<'a>> {
        let (model, graph) = (self.model, &self.model.graph);
        let mut trails = model.node_id(id).map(|node| graph.trace(node, argument)).unwrap_or_default();
        let mut seen = FxHashSet::default();
        let mut next = 0;
        while let Some(trail) = trails.get(next) {
            next += 1;
            let Origin::Block(reference) = trail.origin else { continue };
            let target = &graph[reference.target];
            let is_pure = |&read: &InstanceId| {
                model[read].action() != Action::Read && catalog::has_trait(model[read].address.kind(), Trait::Pure)
            };
            if target.kind == NodeKind::Data
                && model.of_block(&target.symbol).first().is_some_and(is_pure)
                && seen.insert(reference.target)
            {
                let via = [trail.via.as_slice(), &[reference.target]].concat();
                let inner = graph.trace_arguments(target.arguments.iter()).into_iter();
                trails.extend(inner.map(|inner| Trail { via: [via.as_slice(), &inner.via].concat(), ..inner }));
            }
        }
        trails
    }

    /// Every instance that the trails may lead to from this instance.
    pub fn sources(&self, id: InstanceId, trails: &[Trail]) -> Vec<ValueSource> {
        let mut sources = Vec::new();
        for trail in trails {
            let Origin::Block(reference) = trail.origin else { continue };
            let source = |instance| ValueSource {
                instance,
                attribute: reference.attribute.clone(),
                via: trail.via.clone(),
                inferred: false,
            };
            sources.extend(self.instances_meant(id, reference).into_iter().filter(|&other| other != id).map(source));
        }
        sources
    }

    /// The instances that a reference may mean, seen from one instance. The likeliest is first.
    pub fn instances_meant(&self, from: InstanceId, reference: &Reference) -> Vec<InstanceId> {
        let (model, from) = (self.model, &self.model[from].address);
        let block = &model.graph[reference.target].symbol;
        let all = model.of_block(block);
        let [first, _, ..] = all else { return all.to_vec() };
        let sample = &model[*first].address;
        let beside = |key: &Key| {
            let address = crate::value::Address::new(
                from.module(),
                sample.mode(),
                sample.resource_type(),
                sample.name(),
                key.clone(),
            );
            model.find(address.as_str()).filter(|_| address.block() == block)
        };
        if let Some(only) = beside(&reference.key) {
            return vec![only];
        }
        let fits = |other: &InstanceId| {
            let other = &model[*other].address;
            share_module_instances(from.module(), other.module())
                && (reference.key == Key::None || reference.key == *other.key())
        };
        let pending = self.pending().of_block(model, block).iter().take(MAX_CANDIDATES);
        let unchanged = all.iter().take(MAX_CANDIDATES).filter(|&&other| model[other].action() == Action::NoOp);
        let same_key = beside(from.key());
        same_key
            .into_iter()
            .chain(pending.chain(unchanged).copied().filter(|other| fits(other) && Some(*other) != same_key))
            .collect()
    }

    /// The pending changes that make an argument unknown, the likeliest first.
    pub fn unknown_sources(&self, id: InstanceId, argument: &str, trails: &[Trail]) -> Vec<ValueSource> {
        let model = self.model;
        let is_unknown = |source: &ValueSource| {
            let from = &model[source.instance];
            let value = source.part(from.after());
            // Text hides whether a new resource's secret is known.
            from.action() != Action::NoOp
                && (value.has_unknown() || (matches!(value, Value::Secret(_)) && from.action() != Action::Update))
        };
        let block_of = |trail: &Trail| if let Origin::Block(to) = trail.origin { Some(to.target) } else { None };
        let nearest: FxHashMap<_, _> =
            trails.iter().rev().filter_map(|trail| Some((block_of(trail)?, trail))).collect();
        let with_trail =
            |source: ValueSource| match model.node_id(source.instance).and_then(|block| nearest.get(&block)) {
                Some(trail) => ValueSource { via: trail.via.clone(), inferred: false, ..source },
                None => source,
            };

        let evaluated: Vec<ValueSource> =
            self.evaluated_sources(id, argument).into_iter().filter(is_unknown).map(with_trail).collect();
        if !evaluated.is_empty() {
            return evaluated;
        }
        let (matched, inferred): (Vec<_>, Vec<_>) =
            self.sources_by_old_value(id, argument).into_iter().map(with_trail).partition(|source| !source.inferred);
        let referred = self.sources(id, trails).into_iter().filter(is_unknown);
        let known: FxHashSet<_> = matched.iter().map(|known| model.node_id(known.instance)).collect();
        let mut found: Vec<ValueSource> =
            referred.filter(|source| !known.contains(&model.node_id(source.instance))).collect();
        found.splice(..0, matched);
        let is_lost = trails.iter().any(|trail| matches!(trail.origin, Origin::Unseen(_)))
            || model.node(id).is_none_or(|node| node.argument(argument).is_none());
        if found.is_empty() && is_lost { inferred } else { found }
    }

    /// The attributes of other instances that the evaluator left symbolic in an argument.
    fn evaluated_sources(&self, id: InstanceId, argument: &str) -> Vec<ValueSource> {
        let mut sources = Vec::new();
        let declared = self.model[id].declared.as_ref().map_or(Value::null(), |declared| declared.get(argument));
        declared.any_operand(&mut |part| {
            if let Some(Term::Attribute { instance, path }) = part.as_unknown().map(|unknown| unknown.term())
                && let Some(instance) = self.model.find(instance.as_str())
            {
                sources.push(ValueSource {
                    instance,
                    attribute: path.attribute().map(Text::from),
                    via: Vec::new(),
                    inferred: false,
                });
            }
            false
        });
        sources
    }

    /// The changing instances whose id or ARN the argument holds now and does not keep.
    pub(super) fn sources_by_old_value(&self, id: InstanceId, argument: &str) -> Vec<ValueSource> {
        let instance = &self.model[id];
        let kept: FxHashSet<Text> = leaves(instance.after().get(argument)).into_iter().collect();
        let mut sources = Vec::new();
        for leaf in leaves(instance.before().get(argument)).iter().filter(|leaf| !kept.contains(*leaf)) {
            // An ARN is often followed by `/*` or `:*`.
            let heads = leaf.rmatch_indices(['/', ':']).take(2).filter_map(|(at, _)| leaf.get(..at));
            // A name often ends in a random suffix.
            let suffix = leaf
                .rsplit(|c: char| !c.is_alphanumeric())
                .next()
                .filter(|last| last.contains(|c: char| c.is_ascii_digit()));
            let holder = std::iter::once(leaf.as_str()).chain(heads).chain(suffix).find_map(|text| {
                let holders = self.pending().by_old_value.get(text)?.iter().take(MAX_CANDIDATES);
                // A bucket and its settings all have its name as their id, and only the bucket can be the source.
                let rank = |id: InstanceId| (self.model[id].resource_type().len(), id);
                let is_peer = holders.clone().any(|holder| holder.instance == id);
                holders
                    .filter(|it| it.instance != id && (it.attribute != VERSION || argument.ends_with(VERSION)))
                    .filter(|it| !(is_peer && it.is_copy && rank(it.instance) > rank(id)))
                    .min_by_key(|it| {
                        let copy_rank = it.is_copy.then(|| rank(it.instance));
                        (!argument.ends_with(it.attribute.as_str()), it.attribute == "id", copy_rank)
                    })
            });
            sources.extend(holder.map(|holder| ValueSource {
                instance: holder.instance,
                attribute: Some(holder.attribute.clone()),
                via: Vec::new(),
                inferred: true,
            }));
        }
        sources
    }
}

/// Whether two module instances agree on the keys of the calls that both are inside.
pub fn share_module_instances(a: &str, b: &str) -> bool {
    let common = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b);
    common.filter(|(byte, _)| b"[]".contains(byte)).last().is_none_or(|(bracket, _)| bracket == b']')
}
