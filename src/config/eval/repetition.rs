//! Reads from the value of a `count`, a `for_each` or an `enabled` which instances it makes.
//!
//! The value need not be known. `count = var.on ? 1 : 0` makes the instance `[0]`, which exists if `var.on` is true.

use std::collections::{BTreeMap, BTreeSet};

use super::Evaluator;
use super::instances::Each;
use crate::config::declaration::Declaration;
use crate::config::limits::{MAX_INSTANCES, MAX_REPETITIONS};
use crate::config::operators::{to_number, to_test};
use crate::config::symbolic::{Branches, FilteredEntry, filtered_entries};
use crate::source::Span;
use crate::syntax::Attribute;
use crate::value::{Key, Operator, Value};

/// The argument that decides how many instances a block has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repetition {
    Count,
    ForEach,
    /// OpenTofu's `lifecycle { enabled = ... }`.
    Enabled,
}

impl Repetition {
    /// The argument that a block has, if any.
    pub fn of(block: &Declaration) -> Option<(Repetition, &Attribute)> {
        let body = block.body();
        if let Some(count) = body.attribute("count") {
            return Some((Repetition::Count, count));
        }
        if let Some(for_each) = body.attribute("for_each") {
            return Some((Repetition::ForEach, for_each));
        }
        let enabled = body.blocks_of("lifecycle").find_map(|lifecycle| lifecycle.body.attribute("enabled"))?;
        Some((Repetition::Enabled, enabled))
    }
}

/// An instance that exists if its test holds.
pub(super) struct PossibleInstance {
    /// `each.value`. It is null without `for_each`.
    pub each_value: Value,
    pub test: Value,
}

impl PossibleInstance {
    pub fn certain(each_value: Value) -> PossibleInstance {
        PossibleInstance { each_value, test: Value::Bool(true) }
    }
}

pub(super) type PossibleInstances = BTreeMap<Key, PossibleInstance>;

/// What `each.key` or `count.index` is for an instance with this key.
pub(super) fn key_as_value(key: &Key) -> Value {
    match key {
        Key::Index(index) => (*index as i64).into(),
        Key::Name(name) => Value::String(name.clone()),
        Key::None | Key::Any => Value::Null,
    }
}

pub(super) fn each_for_key(key: &Key, each_value: Value) -> Each {
    Each { key: key_as_value(key), value: each_value, is_representative: false }
}

impl Evaluator<'_> {
    /// Every instance that the value may make. `None` if their keys are not known, or if they are too many.
    pub(super) fn possible_instances(
        &mut self,
        repetition: Repetition,
        value: &Value,
        span: Span,
    ) -> Option<PossibleInstances> {
        self.steps += 1;
        if self.is_out_of_steps() {
            return None;
        }
        if let Some(branches) = Branches::of(value) {
            return self.possible_instances_of_branches(repetition, &branches, span);
        }

        let count = match repetition {
            Repetition::Count => known_count(value)?,
            Repetition::ForEach | Repetition::Enabled => value.children().count(),
        };
        self.steps += count.min(MAX_REPETITIONS);
        if count > MAX_REPETITIONS || count + self.resources.count() + self.modules.count() > MAX_INSTANCES {
            self.info.is_past_limit = true;
            self.gaps.add(span, "it makes too many instances, so one was checked in place of all");
            return None;
        }

        match repetition {
            Repetition::Count => Some(instances_of_count(count)),
            Repetition::Enabled => instances_of_enabled(value),
            Repetition::ForEach => match value.as_call() {
                // A `try` with one operand only marks that Terraform sees no part of it while planning.
                Some((Operator::Function("try"), [wrapped])) => self.possible_instances(repetition, wrapped, span),
                _ => instances_of_for_each(value),
            },
        }
    }

    /// The instances of all arms together. Each exists if an arm that has its key is picked.
    fn possible_instances_of_branches(
        &mut self,
        repetition: Repetition,
        branches: &Branches,
        span: Span,
    ) -> Option<PossibleInstances> {
        let mut arms = Vec::with_capacity(branches.arms.len());
        for arm in &branches.arms {
            // A null would be an error, so that arm is never the one picked.
            if arm.is_null() {
                arms.push(PossibleInstances::new());
            } else {
                arms.push(self.possible_instances(repetition, arm, span)?);
            }
        }

        let keys: BTreeSet<&Key> = arms.iter().flat_map(PossibleInstances::keys).collect();
        let mut merged = PossibleInstances::new();
        for key in keys {
            let mut each_values = Vec::with_capacity(arms.len());
            let mut tests = Vec::with_capacity(arms.len());
            for instance in arms.iter().map(|arm| arm.get(key)) {
                each_values.push(instance.map(|instance| instance.each_value.clone()));
                tests.push(Some(instance.map_or(Value::Bool(false), |instance| instance.test.clone())));
            }
            let instance =
                PossibleInstance { each_value: branches.with_arms(each_values)?, test: branches.with_arms(tests)? };
            merged.insert(key.clone(), instance);
        }
        Some(merged)
    }
}

/// `None` for a count that is unknown or negative. One that is no `i64` is taken to be past every limit.
fn known_count(value: &Value) -> Option<usize> {
    let Ok(Some(number)) = to_number(value) else { return None };
    usize::try_from(number.as_i64().unwrap_or(i64::MAX)).ok()
}

fn instances_of_count(count: usize) -> PossibleInstances {
    (0..count as u64).map(|index| (Key::Index(index), PossibleInstance::certain(Value::Null))).collect()
}

fn instances_of_enabled(value: &Value) -> Option<PossibleInstances> {
    let test = to_test(value).ok()?;
    let mut instances = PossibleInstances::new();
    if test != Value::Bool(false) {
        instances.insert(Key::None, PossibleInstance { each_value: Value::Null, test });
    }
    Some(instances)
}

fn instances_of_for_each(collection: &Value) -> Option<PossibleInstances> {
    let mut instances = PossibleInstances::new();
    match collection {
        Value::Map(map) if !map.is_partial() => {
            for (key, value) in map.iter() {
                instances.insert(Key::Name(key.clone()), PossibleInstance::certain(value.clone()));
            }
        }
        // Terraform takes no list here. But a plan has no types, so a set that came from one is a list.
        Value::Set(members) | Value::List(members) => {
            for member in members.iter() {
                instances.insert(Key::Name(member.to_text()?), PossibleInstance::certain(member.clone()));
            }
        }
        _ => return instances_of_for_each_term(collection),
    }
    Some(instances)
}

/// A `for` over known elements has known keys, even if its `if` is unknown.
fn instances_of_for_each_term(collection: &Value) -> Option<PossibleInstances> {
    match collection.as_call()? {
        (Operator::Filtered, [entries]) => instances_of_filtered(entries, |entry| entry.key),
        (Operator::Function("toset"), [list]) => match list.as_call()? {
            (Operator::Filtered, [entries]) => instances_of_filtered(entries, |entry| entry.value),
            _ => None,
        },
        _ => None,
    }
}

/// `None` if a key is unknown, or if two entries share one so that no single test says whether the instance exists.
fn instances_of_filtered<'v>(
    entries: &'v Value,
    key_of: fn(FilteredEntry<'v>) -> &'v Value,
) -> Option<PossibleInstances> {
    let mut instances = PossibleInstances::new();
    for entry in filtered_entries(entries) {
        let instance = PossibleInstance { each_value: entry.value.clone(), test: entry.test.clone() };
        instances.insert(Key::Name(key_of(entry).to_text()?), instance);
    }
    if instances.len() == entries.items().len() { Some(instances) } else { None }
}
