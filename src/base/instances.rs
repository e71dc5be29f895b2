//! Whether an evaluated config has the instance at an address of the plan.

use rustc_hash::FxHashMap;

use crate::config::EvaluatedVariant;
use crate::model::{Instance, InstanceId, Model};
use crate::value::{Address, AttrPath, Term, Value, segments, strip_keys};

/// The key that the evaluator gives an instance whose `count` or `for_each` is not known.
const ANY_KEY: &str = "[*]";

/// Whether a config has an instance. An id is that of the config's model, and not the plan's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence<'a> {
    Declared(InstanceId),
    /// Under a condition or with keys that are not known.
    Possible(InstanceId),
    /// In a module that could not be read, with the arguments of its call.
    InUnreadModule(&'a Value),
    Absent,
}

impl Presence<'_> {
    pub fn id(self) -> Option<InstanceId> {
        match self {
            Presence::Declared(id) | Presence::Possible(id) => Some(id),
            Presence::InUnreadModule(_) | Presence::Absent => None,
        }
    }
}

/// An evaluated config, in which the plan's addresses can be looked up.
pub struct Instances<'a> {
    pub config: &'a EvaluatedVariant,
    pub model: &'a Model,
    /// For each block, the instances that stand for all those whose keys are not known.
    generic: FxHashMap<&'a str, Vec<InstanceId>>,
}

impl<'a> Instances<'a> {
    pub fn of(config: &'a EvaluatedVariant) -> Instances<'a> {
        let mut generic: FxHashMap<&str, Vec<InstanceId>> = FxHashMap::default();
        for (id, instance) in config.model.instances() {
            if instance.address.as_str().contains(ANY_KEY) {
                generic.entry(instance.address.block()).or_default().push(id);
            }
        }
        Instances { config, model: &config.model, generic }
    }

    pub fn presence(&self, address: &Address) -> Presence<'a> {
        if let Some(id) = self.model.find(address.as_str()) {
            return if self.model[id].guard.is_always() { Presence::Declared(id) } else { Presence::Possible(id) };
        }
        let mut generic = self.generic.get(address.block()).into_iter().flatten();
        if let Some(&id) = generic.find(|&&id| stands_for(self.model[id].address.as_str(), address.as_str())) {
            return Presence::Possible(id);
        }
        // The block was read and has no such key. Only a block that was not read can be in an unread module.
        if self.model.graph.find(address.block()).is_some() {
            return Presence::Absent;
        }
        match self.innermost_remote_call(address) {
            Some((call, arguments)) if !self.config.folders.contains_key(&strip_keys(call)) => {
                Presence::InUnreadModule(arguments)
            }
            _ => Presence::Absent,
        }
    }

    pub fn find(&self, address: &Address) -> Option<&'a Instance> {
        self.presence(address).id().map(|id| &self.model[id])
    }

    /// Whether its `ignore_changes` names an attribute, or a part of it.
    pub fn ignores(&self, instance: &Instance, name: &str) -> bool {
        let Some(node) = self.model.graph.find(instance.address.block()) else { return false };
        let lifecycle = &self.model.graph[node].lifecycle;
        lifecycle.ignores(&AttrPath::of(name)) || lifecycle.ignores_some_of(name)
    }

    /// What decides whether an instance exists: its conditions, and each `count` and `for_each` around it that is
    /// unknown.
    pub fn repetition(&self, id: InstanceId) -> Vec<&'a Value> {
        let instance = &self.model[id];
        let mut values: Vec<&Value> = instance.guard.0.iter().map(|(test, _)| test).collect();
        for (block, _) in instance.address.keyed_blocks() {
            values.extend(self.config.unknown_repetitions.get(block));
        }
        values
    }

    /// Whether what decides the instance's existence could not be evaluated, as opposed to being unknown.
    pub fn has_failed_repetition(&self, id: InstanceId) -> bool {
        self.repetition(id).into_iter().any(is_opaque)
    }

    /// The address and the arguments of each call of a remote module around an instance, outermost first.
    pub fn remote_calls(&self, address: &Address) -> Vec<(&'a str, &'a Value)> {
        let mut calls = Vec::new();
        if self.config.remote_calls.is_empty() {
            return calls;
        }
        let mut outer = String::new();
        for pair in segments(address.module()).unwrap_or_default().chunks(2) {
            let [_, (name, key)] = pair else { break };
            let written = format!("{outer}module.{name}{key}");
            let generic = format!("{outer}module.{name}{ANY_KEY}");
            let remote_calls = &self.config.remote_calls;
            let found =
                remote_calls.get_key_value(written.as_str()).or_else(|| remote_calls.get_key_value(generic.as_str()));
            calls.extend(found.map(|(call, arguments)| (call.as_str(), arguments)));
            outer = format!("{}.", found.map_or(written.as_str(), |(call, _)| call.as_str()));
        }
        calls
    }

    fn innermost_remote_call(&self, address: &Address) -> Option<(&'a str, &'a Value)> {
        self.remote_calls(address).pop()
    }
}

/// Whether an address in which some keys are `[*]` covers another of the same block.
fn stands_for(generic: &str, address: &str) -> bool {
    let (Some(patterns), Some(parts)) = (segments(generic), segments(address)) else { return false };
    patterns.iter().zip(&parts).all(|((_, pattern), (_, key))| *pattern == ANY_KEY || pattern == key)
}

/// Whether some part of a value could not be evaluated.
pub fn is_opaque(value: &Value) -> bool {
    value.any_operand(&mut |part| part.as_unknown().is_some_and(|unknown| *unknown.term() == Term::Opaque))
}
