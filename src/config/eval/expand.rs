//! Turns `count`, `for_each` and `enabled` into instances.

use std::collections::BTreeMap;

use super::access::module_handle;
use super::compared::{RemoteInstance, calls_remote_module};
use super::resources::handle;
use super::{Each, Env, Evaluator, Purpose};
use crate::config::limits::{MAX_INSTANCES, MAX_REPETITIONS};
use crate::config::module::{Item, ItemKind};
use crate::config::operators::{number, truth};
use crate::config::symbolic::{Branches, conditional, entries, generic, require, settled};
use crate::config::timing::holds_back_keys;
use crate::model::{Guard, LateKeys};
use crate::source::Span;
use crate::syntax::Attribute;
use crate::value::{Address, Key, Operator, Text, Value};

/// An instance's `each.value`, and the test on which it exists.
type Members = BTreeMap<Key, (Value, Value)>;

#[derive(Clone, Copy, PartialEq)]
enum Repetition {
    Count,
    ForEach,
    /// OpenTofu's `lifecycle { enabled = ... }`.
    Enabled,
}

fn repetition(item: &Item) -> Option<(Repetition, &Attribute)> {
    let body = item.body();
    let enabled = || body.blocks_of("lifecycle").find_map(|lifecycle| lifecycle.body.attribute("enabled"));
    (body.attribute("count").map(|it| (Repetition::Count, it)))
        .or_else(|| body.attribute("for_each").map(|it| (Repetition::ForEach, it)))
        .or_else(|| enabled().map(|it| (Repetition::Enabled, it)))
}

impl Evaluator<'_> {
    /// Makes a block's instances, and gives what a reference to the block sees.
    pub(super) fn expand(&mut self, scope: usize, index: usize) -> Value {
        let Some((kind, attribute)) = repetition(self.item(scope, index)) else {
            return self.instantiate(scope, index, Key::None, Each::default(), &true.into());
        };
        let node = self.call_of(scope).nodes[index];
        let value = self.settle(node, Env::of(scope), |it, env| it.eval(&attribute.value, env));
        let value = self.opened(value);
        let value = self.simplified(value, |it| &it.scopes[scope].guard);
        let block = self.block_address(scope, index);
        let is_late = holds_back_keys(&value).inspect(|&cause| {
            let (block, argument) = (block.clone(), attribute.name.text.clone());
            self.info.late_keys.push(LateKeys { node, block, argument, value: value.clone(), cause: cause.clone() });
        });
        let written =
            self.members(kind, &value, attribute.span).filter(|_| is_late.is_none() || kind != Repetition::ForEach);
        let is_settled =
            written.as_ref().is_some_and(|members| members.values().all(|(_, test)| test.as_bool().is_some()));
        let (members, are_all) = match (self.planned_keys(&block).filter(|_| !is_settled), written) {
            (Some((keys, are_all)), written) => {
                let mut members = written.unwrap_or_default();
                members.retain(|_, _| !are_all || kind == Repetition::Enabled);
                for key in keys.into_iter().take(MAX_REPETITIONS) {
                    let each = self.index(&value, &key_value(&key), attribute.span).ok().filter(|_| !is_set(&value));
                    members.insert(key.clone(), (each.unwrap_or_else(|| key_value(&key)), true.into()));
                }
                (members, are_all && self.item(scope, index).kind != ItemKind::Call)
            }
            (None, Some(written)) => (written, true),
            (None, None) => {
                if matches!(self.setting.purpose, Purpose::Comparison(_)) {
                    self.unknown_repetitions.insert(block.clone(), value.clone());
                }
                let element = generic(&value, 0);
                let each = Each { key: element.key.clone(), value: element.value, is_generic: true };
                if kind == Repetition::Enabled {
                    return self.instantiate(scope, index, Key::None, each, &value);
                }
                let instance = self.instantiate(scope, index, Key::Any, each, &element.test);
                return Value::apply(Operator::Instances, vec![instance, element.key]);
            }
        };

        let mut made = Vec::with_capacity(members.len());
        for (key, (value, test)) in members {
            if settled(&test, &self.scopes[scope].guard) != Some(false) {
                let each = Each { key: key_value(&key), value, is_generic: false };
                made.push((each.key.clone(), self.instantiate(scope, index, key, each, &test), test));
            }
        }
        let seen = are_all.then(|| as_referenced(kind, &made)).flatten();
        seen.unwrap_or_else(|| {
            Value::apply(Operator::Instances, vec![self.handle_of(scope, index, Key::Any), generic(&value, 0).key])
        })
    }

    /// `each` for every instance of a provider block's `for_each`. `None` where the keys are not known.
    pub(super) fn for_each_members(&mut self, collection: Value, span: Span) -> Option<Vec<Each>> {
        let collection = self.opened(collection);
        let members = self.members(Repetition::ForEach, &collection, span)?.into_iter();
        Some(members.map(|(key, (value, _))| Each { key: key_value(&key), value, is_generic: false }).collect())
    }

    /// `None` where the keys are not known.
    fn members(&mut self, kind: Repetition, value: &Value, span: Span) -> Option<Members> {
        self.steps += 1;
        if self.is_spent() {
            return None;
        } else if let Some(branches) = Branches::of(value) {
            // An arm that is null is an error, and so is not the one taken.
            let arms = branches
                .arms
                .iter()
                .map(|arm| if arm.is_null() { Some(Members::new()) } else { self.members(kind, arm, span) });
            let arms = arms.collect::<Option<Vec<_>>>()?;
            let mut members = Members::new();
            for key in arms.iter().flat_map(Members::keys) {
                if !members.contains_key(key) {
                    let found = || arms.iter().map(|arm| arm.get(key));
                    let each = branches.with(found().map(|it| it.map(|(each, _)| each.clone())).collect())?;
                    let tests = found().map(|it| Some(it.map_or(false.into(), |(_, test)| test.clone())));
                    members.insert(key.clone(), (each, branches.with(tests.collect())?));
                }
            }
            return Some(members);
        }
        let named =
            |key: &Value, each: &Value, test: &Value| Some((Key::Name(key.to_text()?), (each.clone(), test.clone())));
        let always = Value::Bool(true);
        let count = match kind {
            Repetition::Count => usize::try_from(number(value).ok()??.as_i64().unwrap_or(i64::MAX)).ok()?,
            _ => value.children().count(),
        };
        self.steps += count.min(MAX_REPETITIONS);
        if count > MAX_REPETITIONS || count + self.objects.len() + self.scopes.len() > MAX_INSTANCES {
            self.info.is_past_limit = true;
            self.gaps.add(span, "it makes too many instances, so one was checked in place of all");
            return None;
        }
        match (kind, value, value.as_call()) {
            (Repetition::Enabled, ..) => {
                let test = truth(value).ok()?;
                Some((test != Value::Bool(false)).then_some((Key::None, (Value::Null, test))).into_iter().collect())
            }
            (Repetition::Count, ..) => {
                Some((0..count as u64).map(|at| (Key::Index(at), (Value::Null, always.clone()))).collect())
            }
            (_, Value::Map(map), _) if !map.is_partial() => {
                Some(map.iter().map(|(key, each)| (Key::Name(key.clone()), (each.clone(), always.clone()))).collect())
            }
            // A plan has no types, so a set that came from one is a list.
            (_, Value::Set(items) | Value::List(items), _) => {
                items.iter().map(|item| named(item, item, &always)).collect()
            }
            (.., Some((Operator::Filtered, [written]))) => {
                let members: Members =
                    entries(written).map(|it| named(it.key, it.value, it.test)).collect::<Option<_>>()?;
                (members.len() == written.items().len()).then_some(members)
            }
            (.., Some((Operator::Function("toset"), [inner]))) => match inner.as_call()? {
                (Operator::Filtered, [written]) => {
                    let members: Members =
                        entries(written).map(|it| named(it.value, it.value, it.test)).collect::<Option<_>>()?;
                    (members.len() == written.items().len()).then_some(members)
                }
                _ => None,
            },
            (.., Some((Operator::Function("try"), [only]))) => self.members(kind, only, span),
            _ => None,
        }
    }

    /// With the keys of the modules around it, and without its own.
    fn block_address(&self, scope: usize, index: usize) -> Text {
        let module = &self.scopes[scope].address;
        self.item(scope, index).symbol(&[module.as_str(), if module.is_empty() { "" } else { "." }].concat())
    }

    fn address_of(&self, scope: usize, index: usize, key: Key) -> Option<Address> {
        let item = self.item(scope, index);
        let ItemKind::Resource(mode) = item.kind else { return None };
        Some(Address::new(&self.scopes[scope].address, mode, &item.resource_type, &item.name, key))
    }

    fn handle_of(&self, scope: usize, index: usize, key: Key) -> Value {
        let module = || module_handle(format!("{}{key}", self.block_address(scope, index)).into());
        self.address_of(scope, index, key.clone()).map_or_else(module, handle)
    }

    fn instantiate(&mut self, scope: usize, index: usize, key: Key, each: Each, test: &Value) -> Value {
        let mut guard: Guard = self.scopes[scope].guard.clone();
        require(&mut guard, test, true);
        self.steps += 8 + guard.0.len();
        if let Some(address) = self.address_of(scope, index, key.clone()) {
            self.add_object(address.clone(), scope, index, each, guard);
            return handle(address);
        }
        let address: Text = format!("{}{key}", self.block_address(scope, index)).into();
        if matches!(self.setting.purpose, Purpose::Comparison(_)) && calls_remote_module(self.item(scope, index).body())
        {
            self.remote_instances.push(RemoteInstance {
                address: address.clone(),
                scope,
                item: index,
                each: each.clone(),
            });
        }
        if let Some(&call) = self.call_of(scope).children.get(&index).filter(|_| !self.is_spent()) {
            self.add_scope(call, address.clone(), Some(scope), each, guard);
        }
        module_handle(address)
    }
}

fn is_set(value: &Value) -> bool {
    value.as_items().is_some() || matches!(value.as_call(), Some((Operator::Function("toset"), _)))
}

fn key_value(key: &Key) -> Value {
    match key {
        Key::Index(index) => (*index as i64).into(),
        Key::Name(name) => Value::String(name.clone()),
        Key::None | Key::Any => Value::Null,
    }
}

/// Instances, each with its key and its test, as a reference sees them. `None` where that cannot be put simply.
fn as_referenced(kind: Repetition, made: &[(Value, Value, Value)]) -> Option<Value> {
    let gathered = |certain_only: bool| {
        let mut kept = made.iter().filter(|(.., test)| !certain_only || test.as_bool().is_some());
        match kind {
            Repetition::Count => Value::list(kept.map(|(_, instance, _)| instance.clone())),
            Repetition::ForEach => {
                Value::map(kept.filter_map(|(key, instance, _)| Some((key.to_text()?, instance.clone()))))
            }
            Repetition::Enabled => kept.next().map_or(Value::Null, |(_, instance, _)| instance.clone()),
        }
    };
    let mut open = made.iter().map(|(.., test)| test).filter(|test| test.as_bool().is_none());
    match open.next() {
        None => Some(gathered(false)),
        Some(test) if open.all(|other| other == test) => Some(conditional(test, gathered(false), gathered(true))),
        Some(_) if kind == Repetition::ForEach => {
            let written = made.iter().map(|(key, instance, test)| Value::list([key, instance, test].map(Value::clone)));
            Some(Value::apply(Operator::Filtered, vec![Value::list(written)]))
        }
        Some(_) => None,
    }
}
