//! Resource instances: what they declare, and what a reference to one of their attributes yields.

use super::oracle::Planned;
use super::{Each, Env, Evaluator, Slot};
use crate::catalog::{self, AttributeKind};
use crate::config::block_type;
use crate::config::sensitive::conceal_at;
use crate::config::timing::holds_back_part;
use crate::model::{Guard, Instance, NodeKind};
use crate::syntax::Body;
use crate::value::{Address, AttrPath, Mode, Step, Term, Text, Timing, Value};

/// What Terraform reads itself, and so is no argument of the provider's.
const META_ARGUMENTS: [&str; 7] =
    ["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"];

pub(super) struct Object {
    address: Address,
    scope: usize,
    item: usize,
    each: Each,
    guard: Guard,
    /// One for each attribute, and then one for each nested block. Blocks of one type share the first of theirs.
    slots: Vec<Slot>,
    /// When a data source is read.
    timing: Option<Timing>,
}

/// The whole instance as a value.
pub(super) fn handle(instance: Address) -> Value {
    Value::unknown(Term::Attribute { instance, path: AttrPath::default() }, Timing::Unclear)
}

fn argument_names(body: &Body) -> impl Iterator<Item = &str> {
    body.attributes.iter().map(|attribute| attribute.name.text.as_str()).chain(body.blocks.iter().map(block_type))
}

impl<'a> Evaluator<'a> {
    pub(super) fn add_object(&mut self, address: Address, scope: usize, item: usize, each: Each, guard: Guard) {
        let body = self.item(scope, item).body();
        let slots =
            if self.is_spent() { Vec::new() } else { vec![Slot::Empty; body.attributes.len() + body.blocks.len()] };
        self.steps += slots.len();
        self.object_by_address.insert(address.clone(), self.objects.len());
        self.objects.push(Object { address, scope, item, each, guard, slots, timing: None });
    }

    fn body_of(&self, object: usize) -> &'a Body {
        self.item(self.objects[object].scope, self.objects[object].item).body()
    }

    /// In the order of the config.
    pub(super) fn instances(&mut self) -> Vec<Instance> {
        let mut order: Vec<usize> = (0..self.objects.len()).collect();
        order.sort_by_key(|&object| (self.scopes[self.objects[object].scope].call, self.objects[object].item));
        let mut instances = Vec::with_capacity(order.len());
        for object in order {
            let declared = Some(self.declared(object));
            let provider = self.provider(object);
            let Object { address, guard, .. } = &self.objects[object];
            if address.mode() != Mode::Ephemeral {
                instances.push(Instance {
                    address: address.clone(),
                    provider,
                    guard: guard.clone(),
                    declared,
                    planned: None,
                });
            }
        }
        instances
    }

    fn provider(&mut self, object: usize) -> Text {
        let Object { mut scope, item, .. } = self.objects[object];
        let node = self.call_of(scope).nodes[item];
        let (name, key) = self.setting.tree.provider_of(self.scopes[scope].call, self.item(scope, item));
        let Some((levels, key)) = key else { return name };
        let mut each = self.objects[object].each.clone();
        for _ in 0..levels {
            (each, scope) = (self.scopes[scope].each.clone(), self.scopes[scope].parent.unwrap_or(0));
        }
        let key = self.settle(node, Env::of(scope).with_each(&each), |it, env| it.eval(key, env));
        // Without its key, the name stands for any of the provider's instances.
        if key.identifies() { format!("{name}[{key}]").into() } else { name }
    }

    fn declared(&mut self, object: usize) -> Value {
        if self.is_spent() {
            return Value::opaque();
        }
        let body = self.body_of(object);
        let mut entries: Vec<(Text, Value)> = Vec::with_capacity(self.objects[object].slots.len());
        let mut block_types = rustc_hash::FxHashSet::default();
        for (slot, name) in argument_names(body).enumerate().filter(|(_, name)| !META_ARGUMENTS.contains(name)) {
            let is_block = slot >= body.attributes.len();
            if !is_block || block_types.insert(name) {
                entries.extend(
                    Some((name.into(), self.argument(object, slot))).filter(|(_, it)| !is_block || !it.is_null()),
                );
            }
        }
        let mut declared = Value::Map(entries.into());
        for path in
            catalog::sensitive_paths(&self.item(self.objects[object].scope, self.objects[object].item).catalog_type())
        {
            declared = conceal_at(&declared, path, &mut self.secrets);
        }
        declared
    }

    fn argument(&mut self, object: usize, slot: usize) -> Value {
        let body = self.body_of(object);
        let block = slot.checked_sub(body.attributes.len()).and_then(|block| body.blocks.get(block));
        match self.objects[object].slots.get_mut(slot) {
            Some(Slot::Done(value)) => return value.clone(),
            Some(Slot::Busy) => return self.cycle(body.attributes.get(slot).map_or(body.span, |it| it.span)),
            Some(empty) => *empty = Slot::Busy,
            None => return Value::opaque(),
        }
        let Object { scope, item, .. } = self.objects[object];
        let (each, node) = (self.objects[object].each.clone(), self.call_of(scope).nodes[item]);
        let value =
            self.settle(node, Env::of(scope).with_each(&each), |it, env| match (body.attributes.get(slot), block) {
                (Some(attribute), _) => it.eval(&attribute.value, env),
                (_, first) => {
                    it.steps += body.blocks.len() / 8;
                    let same = body.blocks.iter().filter(|other| Some(block_type(other)) == first.map(block_type));
                    it.blocks(&same.collect::<Vec<_>>(), env)
                }
            });
        let value = self.simplified(value, |it| &it.objects[object].guard);
        self.objects[object].slots[slot] = Slot::Done(value.clone());
        value
    }

    pub(super) fn attribute(&mut self, address: &Address, path: AttrPath) -> Value {
        let planned = self.planned_attribute(address, &path.0);
        let object = self.object_by_address.get(address).copied();
        let name = path.attribute().unwrap_or_default();
        let written = object.and_then(|object| self.written(object, name, &path.0));
        let timing = match (planned, written) {
            (Some(Planned::Known(value)), written) if !value.is_null() || written.is_none() => return value,
            // A value that differs on every run is this resource's fault. What reads it only follows.
            (_, Some(written)) if self.measure(&written).has_volatile => Timing::Apply,
            (_, Some(written)) => return written,
            (Some(Planned::Unknown(timing)), _) => timing,
            _ if address.is_managed() => self.timing_of_unwritten(address, &path),
            _ => object.map_or(Timing::Unclear, |object| self.timing_of_read(object)),
        };
        Value::unknown(Term::Attribute { instance: address.clone(), path }, timing)
    }

    /// What the config writes at a path. A nested block also has attributes that the provider sets, so only a single
    /// argument of one is ever given.
    fn written(&mut self, object: usize, name: &str, path: &[Step]) -> Option<Value> {
        let body = self.body_of(object);
        let slot =
            argument_names(body).position(|written| written == name).filter(|_| !META_ARGUMENTS.contains(&name))?;
        if slot >= body.attributes.len() && !matches!(path, [_, .., Step::Name(_)]) {
            return None;
        }
        let whole = self.argument(object, slot);
        let value = whole.at(path.get(1..)?);
        let holds_blocks = slot >= body.attributes.len()
            && (value.is_hidden() || value.items().iter().any(|it| it.as_map().is_some()));
        Some(value.clone()).filter(|value| !value.is_null() && !holds_blocks && !value.is_hidden())
    }

    fn timing_of_unwritten(&self, address: &Address, path: &AttrPath) -> Timing {
        let (kind, name) = (address.resource_type(), path.attribute().unwrap_or_default());
        let is_identifier = |name: &str| matches!(name, "id" | "arn" | "principal_id");
        match catalog::attribute_kind(kind, name) {
            _ if catalog::is_known_early(kind, name) => Timing::Unclear,
            Some(AttributeKind::Computed) => Timing::Apply,
            // Providers fill in many of these while planning, such as a region, but a name only once it is made.
            Some(AttributeKind::OptionalComputed) if name == "name" && self.object_by_address.contains_key(address) => {
                Timing::Apply
            }
            _ if matches!(path.0.last(), Some(Step::Name(last)) if is_identifier(last)) => Timing::Apply,
            _ => Timing::Unclear,
        }
    }

    /// A data source is read during apply while an argument is unknown or something that it waits for is new.
    fn timing_of_read(&mut self, object: usize) -> Timing {
        if let Some(timing) = self.objects[object].timing {
            return timing;
        }
        self.objects[object].timing = Some(Timing::Unclear);
        let (graph, Object { scope, item, .. }) = (self.setting.graph, &self.objects[object]);
        let id = self.call_of(*scope).nodes[*item];
        let is_deferred = self.is_planned_as_deferred(&self.objects[object].address).unwrap_or_else(|| {
            let mut direct = graph[id].arguments.iter().flat_map(|argument| &argument.references);
            let mut explicit =
                std::iter::once(id).chain(graph.enclosing_modules(id)).flat_map(|node| &graph[node].depends_on);
            direct.any(|it| graph[it.target].kind == NodeKind::Resource)
                || explicit.any(|it| matches!(graph[it.target].kind, NodeKind::Resource | NodeKind::Module))
                || holds_back_part(&self.declared(object)).is_some()
        });
        let timing = if is_deferred { Timing::Apply } else { Timing::Plan };
        self.objects[object].timing = Some(timing);
        timing
    }
}
