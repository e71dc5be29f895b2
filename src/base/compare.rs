//! How the values of one instance differ between two evaluated configs.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::instances::{Instances, Presence, is_opaque};
use crate::catalog;
use crate::model::base::references;
use crate::model::{Action, Instance, InstanceId, Model};
use crate::value::{Address, AttrPath, Operator, Sameness, Term, Timing, Value};

/// Data sources that read each other are followed this deep.
const MAX_DATA_SOURCE_DEPTH: usize = 64;

/// How sure it is that two values differ, from the least sure to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    None,
    /// One of the two could not be evaluated.
    Unknown,
    /// They are written differently, and may still come to the same.
    Possible,
    Proved,
}

/// The plan, with the new address of each instance that it moves.
pub struct Plan<'a> {
    pub model: &'a Model,
    moved_to: FxHashMap<&'a Address, InstanceId>,
}

impl<'a> Plan<'a> {
    pub fn new(model: &'a Model) -> Plan<'a> {
        let moves = model.changes().filter_map(|(id, _, planned)| Some((planned.moved_from.as_ref()?, id)));
        Plan { model, moved_to: moves.collect() }
    }

    /// By its address now or before a move.
    pub fn find(&self, address: &Address) -> Option<&'a Instance> {
        let id = self.model.find(address.as_str()).or_else(|| self.moved_to.get(address).copied())?;
        Some(&self.model[id])
    }
}

/// What the plan shows at the place that is being compared.
#[derive(Clone, Copy)]
pub struct Planned<'a> {
    pub before: &'a Value,
    pub after: &'a Value,
}

impl<'a> Planned<'a> {
    pub fn of(instance: &'a Instance, attribute: &str) -> Planned<'a> {
        Planned { before: instance.before().get(attribute), after: instance.after().get(attribute) }
    }

    pub fn is_changed(self) -> bool {
        self.before != self.after && !self.after.is_hidden()
    }

    /// One key of the value. `None` unless the plan has a map on both sides, and the plan then rules nothing out.
    fn member(self, name: &str) -> Option<Planned<'a>> {
        let are_maps = self.before.as_map().is_some() && self.after.as_map().is_some();
        are_maps.then(|| Planned { before: self.before.get(name), after: self.after.get(name) })
    }

    /// A plan orders a set in its own way, so only a single block is sure to be the one that the config writes.
    fn only_element(self) -> Option<Planned<'a>> {
        let ([before], [after]) = (self.before.items(), self.after.items()) else { return None };
        Some(Planned { before, after })
    }
}

/// Compares the instances of two evaluated configs.
pub struct Comparison<'a> {
    pub plan: &'a Plan<'a>,
    pub old: &'a Instances<'a>,
    pub new: &'a Instances<'a>,
    /// The result for each data source, which many arguments may refer to.
    data_sources: RefCell<FxHashMap<Address, Difference>>,
    /// How many data sources are being followed. See [`MAX_DATA_SOURCE_DEPTH`].
    depth: RefCell<usize>,
}

impl<'a> Comparison<'a> {
    pub fn new(plan: &'a Plan<'a>, old: &'a Instances<'a>, new: &'a Instances<'a>) -> Comparison<'a> {
        Comparison { plan, old, new, data_sources: RefCell::default(), depth: RefCell::default() }
    }

    /// An attribute differs by its argument, or by a setting of the provider block such as `default_tags`.
    /// With `planned`, a difference in a part that the plan leaves alone does not count.
    pub fn attribute(&self, old: &Instance, new: &Instance, name: &str, planned: Option<Planned>) -> Difference {
        let new_argument = argument(new, name);
        let mut difference = self.values(argument(old, name), new_argument, planned);
        // A provider's maps are merged with the resource's own. Any other setting is only a default.
        if new_argument.is_null() || new_argument.as_map().is_some() {
            for setting in catalog::provider_defaults(new.resource_type(), name) {
                let old_setting = provider_setting(self.old.model, old, setting);
                let new_setting = provider_setting(self.new.model, new, setting);
                difference = difference.max(self.values(old_setting, new_setting, planned));
            }
        }
        difference
    }

    /// Whether an attribute was taken out of `ignore_changes`, which changes it though its value is as it was.
    pub fn stops_ignoring(&self, old: &Instance, new: &Instance, name: &str) -> bool {
        self.old.ignores(old, name) && !self.new.ignores(new, name)
    }

    /// Whether the two differ in having an instance at this address.
    pub fn existence(&self, address: &Address) -> Difference {
        match (self.old.presence(address), self.new.presence(address)) {
            (Presence::Absent, Presence::Absent) | (Presence::Declared(_), Presence::Declared(_)) => Difference::None,
            (Presence::Absent, Presence::Declared(_) | Presence::InUnreadModule(_))
            | (Presence::Declared(_) | Presence::InUnreadModule(_), Presence::Absent) => Difference::Proved,
            // What such a module declares is not known. `remote_calls` compares its arguments instead.
            (Presence::InUnreadModule(_), _) | (_, Presence::InUnreadModule(_)) => Difference::None,
            (Presence::Possible(old), Presence::Possible(new)) => {
                if self.old.repetition(old) == self.new.repetition(new) {
                    Difference::None
                } else {
                    Difference::Possible
                }
            }
            (Presence::Possible(id), _) if self.old.has_failed_repetition(id) => Difference::Unknown,
            (_, Presence::Possible(id)) if self.new.has_failed_repetition(id) => Difference::Unknown,
            _ => Difference::Possible,
        }
    }

    /// How the calls of the remote modules around an instance differ, in their source, version or arguments.
    pub fn remote_calls(&self, address: &Address) -> Difference {
        let old_calls = self.old.remote_calls(address);
        let new_calls = self.new.remote_calls(address);
        most(old_calls.into_iter().zip(new_calls).map(|((_, old), (_, new))| self.values(old, new, None)))
    }

    /// How two values differ. With `planned`, a part that the plan leaves alone does not count.
    pub fn values(&self, old: &Value, new: &Value, planned: Option<Planned>) -> Difference {
        if planned.is_some_and(|planned| !planned.is_changed()) {
            return Difference::None;
        }
        match (old, new) {
            _ if old == new => self.through_data_sources(new),
            (Value::Map(old_map), Value::Map(new_map)) => {
                let member =
                    |name| self.values(old.get(name), new.get(name), planned.and_then(|planned| planned.member(name)));
                most(old_map.keys_of_both(new_map).map(|name| member(name.as_str())))
            }
            (Value::List(old_items) | Value::Set(old_items), Value::List(new_items) | Value::Set(new_items)) => {
                self.lists(old_items, new_items, planned)
            }
            (Value::Json(old), Value::Json(new)) => self.values(old, new, None),
            // A provider may or may not take null and `[]` for the same.
            _ if old.is_blank() && new.is_blank() => Difference::Possible,
            _ => self.single_values(&self.resolved(old), &self.resolved(new)).max(self.through_data_sources(new)),
        }
    }

    fn lists(&self, old: &[Value], new: &[Value], planned: Option<Planned>) -> Difference {
        if old.len() != new.len() {
            return Difference::Proved;
        }
        let planned = if old.len() == 1 { planned.and_then(Planned::only_element) } else { None };
        most(old.iter().zip(new).map(|(old, new)| self.values(old, new, planned)))
    }

    /// Compares two values that cannot be taken apart as maps or lists. Two calls of one function are compared by their
    /// operands.
    fn single_values(&self, old: &Value, new: &Value) -> Difference {
        if old == new {
            return Difference::None;
        }
        match old.compare(new) {
            Sameness::Same => return Difference::None,
            Sameness::Different => return Difference::Proved,
            Sameness::Unknown => {}
        }
        if let (Some((operator, old_operands)), Some((new_operator, new_operands))) = (old.as_call(), new.as_call())
            && operator == new_operator
            && old_operands.len() == new_operands.len()
        {
            let difference = self.lists(old_operands, new_operands, None);
            return match operator {
                // These may leave the operand that differs unused, and a hash says nothing of how it came about.
                Operator::Conditional | Operator::Index | Operator::Digest => difference.min(Difference::Possible),
                _ => difference,
            };
        }
        if is_opaque(old) || is_opaque(new) {
            return Difference::Unknown;
        }
        // What does not exist yet cannot have given the old value, and null is no reference.
        if old.is_null() || new.is_null() || self.refers_to_new_object(new) && !self.refers_to_new_object(old) {
            return Difference::Proved;
        }
        Difference::Possible
    }

    /// With the plan's values in place of references, so that an ARN and a reference to it are the same. Where the plan
    /// has none, with the address after any move.
    fn resolved(&self, value: &Value) -> Value {
        match value.as_unknown().map(|unknown| unknown.term()) {
            Some(Term::Concat(pieces)) => Value::concat(pieces.iter().map(|piece| self.resolved(piece))),
            Some(Term::Attribute { instance, path }) => self.planned_attribute(instance, path),
            _ => value.clone(),
        }
    }

    fn planned_attribute(&self, address: &Address, path: &AttrPath) -> Value {
        let planned = self.plan.find(address);
        if let Some(value) = planned.map(|instance| instance.after().at(&path.0))
            && value.to_text().is_some()
        {
            return value.clone();
        }
        let instance = planned.map_or(address, |instance| &instance.address).clone();
        Value::unknown(Term::Attribute { instance, path: path.clone() }, Timing::Unclear)
    }

    fn refers_to_new_object(&self, value: &Value) -> bool {
        let is_created =
            |address: &Address| self.plan.find(address).is_some_and(|instance| instance.action() == Action::Create);
        references(value).into_iter().any(|(address, _)| is_created(address))
    }

    /// The same reference gives another value if its data source is asked something else, as a policy document is.
    fn through_data_sources(&self, value: &Value) -> Difference {
        let data_sources = references(value).into_iter().filter(|(address, _)| address.is_data());
        most(data_sources.map(|(address, _)| self.data_source(address)))
    }

    fn data_source(&self, address: &Address) -> Difference {
        if let Some(&difference) = self.data_sources.borrow().get(address) {
            return difference;
        }
        let (Some(old), Some(new)) = (self.old.find(address), self.new.find(address)) else { return Difference::None };
        if *self.depth.borrow() >= MAX_DATA_SOURCE_DEPTH {
            return Difference::Unknown;
        }
        // Data sources that refer to each other in a circle meet this entry.
        self.data_sources.borrow_mut().insert(address.clone(), Difference::None);
        *self.depth.borrow_mut() += 1;
        let difference = self.values(declared(old), declared(new), None);
        *self.depth.borrow_mut() -= 1;
        self.data_sources.borrow_mut().insert(address.clone(), difference);
        difference
    }
}

fn most(differences: impl Iterator<Item = Difference>) -> Difference {
    differences.max().unwrap_or(Difference::None)
}

pub fn declared(instance: &Instance) -> &Value {
    instance.declared.as_ref().unwrap_or(Value::null())
}

/// One declared argument. If the arguments as a whole are unknown, so is each of them.
pub fn argument<'a>(instance: &'a Instance, name: &str) -> &'a Value {
    let declared = declared(instance);
    if declared.is_unknown() { declared } else { declared.get(name) }
}

/// A dotted path in the instance's provider block. A nested block on the way is a list of one.
pub fn provider_setting<'a>(model: &'a Model, instance: &Instance, setting: &str) -> &'a Value {
    let Some(provider) = model.providers.iter().find(|provider| provider.name == instance.provider) else {
        return Value::null();
    };
    let mut value = &provider.arguments;
    for name in setting.split('.') {
        value = value.items().first().unwrap_or(value);
        if value.is_unknown() {
            break;
        }
        value = value.get(name);
    }
    value
}
