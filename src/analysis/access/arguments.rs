//! The arguments of a change that bear on access by their names, and that no row of data/grants.tsv reads.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Risk;
use super::values::{Pair, Side};
use crate::catalog::bearing::{ArgumentBearing, ArgumentRow, Bearings, TypeBearing};
use crate::catalog::grants::{self, Gives, GrantRow};
use crate::diff::{self, Subject};
use crate::model::Instance;
use crate::value::{Text, Value};

/// What the catalog has on one resource type.
pub struct TypeFacts {
    pub rows: Vec<&'static GrantRow>,
    bearings: Bearings,
    /// The dotted paths that the rows read, and the blocks that those are in.
    modelled_paths: BTreeSet<String>,
    modelled_blocks: BTreeSet<String>,
    by_name: RefCell<FxHashMap<Text, Option<&'static ArgumentRow>>>,
}

/// One argument, at any depth. Its values are those of all the blocks that have it, with lists taken apart.
pub struct Argument {
    row: Option<&'static ArgumentRow>,
    values: Pair<BTreeSet<Value>>,
}

/// By dotted path.
pub type Arguments = BTreeMap<String, Argument>;

impl TypeFacts {
    pub fn new(resource_type: &str) -> TypeFacts {
        let rows: Vec<_> = grants::grants_of(resource_type).collect();
        let mut modelled_paths: BTreeSet<String> = rows.iter().flat_map(|row| row.paths()).collect();
        // A custom role is read with the `not_` form of each argument.
        for row in rows.iter().filter(|row| row.gives == Gives::Actions) {
            modelled_paths.extend(row.block.map(String::from));
        }
        let mut modelled_blocks = BTreeSet::new();
        for path in &modelled_paths {
            modelled_blocks.extend(path.match_indices('.').filter_map(|(at, _)| path.get(..at)).map(String::from));
        }
        let bearings = Bearings::of(resource_type);
        TypeFacts { rows, bearings, modelled_paths, modelled_blocks, by_name: RefCell::default() }
    }

    pub fn bearing(&self, instance: &Instance) -> TypeBearing {
        self.bearings.of_object(instance.before(), instance.after())
    }

    /// The arguments that differ between the two sides of a change.
    pub fn arguments(&self, instance: &Instance) -> Arguments {
        self.differences(Pair { before: instance.before(), after: instance.after() })
    }

    pub fn differences(&self, objects: Pair<&Value>) -> Arguments {
        let mut found = Arguments::new();
        let bearing = self.bearings.of_object(objects.before, objects.after);
        // A row with `*` reads every argument.
        if bearing == TypeBearing::Unrelated || self.modelled_paths.contains("*") {
            return found;
        }
        // Where a type is about access, any edit may matter. A new or a deleted one is judged as a whole.
        let counts_all = bearing.is_about_access() && !objects.before.is_null() && !objects.after.is_null();
        for side in Side::BOTH {
            for (name, value) in objects[side].as_map().into_iter().flat_map(|map| map.iter()) {
                if name == "id" || value.is_blank() || value == objects[side.other()].get(name) {
                    continue;
                }
                if counts_all {
                    self.add(&mut found, side, name, self.row(name), value);
                } else {
                    self.search(&mut found, side, "", name, value);
                }
            }
        }
        found
    }

    fn search(&self, found: &mut Arguments, side: Side, block: &str, name: &Text, value: &Value) {
        match self.row(name) {
            Some(row) if matches!(row.bearing, ArgumentBearing::Label | ArgumentBearing::Other) => {}
            Some(row) => self.add(found, side, &joined(block, name), Some(row), value),
            None => {
                for inner in elements(value).iter().filter_map(Value::as_map) {
                    let path = joined(block, name);
                    if self.modelled_paths.contains(&path) {
                        return;
                    }
                    for (name, member) in inner.iter().filter(|(_, member)| !member.is_blank()) {
                        self.search(found, side, &path, name, member);
                    }
                }
            }
        }
    }

    fn add(&self, found: &mut Arguments, side: Side, path: &str, row: Option<&'static ArgumentRow>, value: &Value) {
        if is_label(row) {
            return;
        }
        let rest = self.unmodelled_part(path, value);
        if !rest.is_blank() {
            let argument = found.entry(path.into()).or_insert_with(|| Argument { row, values: Pair::default() });
            argument.values[side].extend(elements(&rest).iter().cloned());
        }
    }

    /// A value without its labels, its empty members and what the rows read of it.
    fn unmodelled_part(&self, path: &str, value: &Value) -> Value {
        if self.modelled_paths.contains(path) {
            return Value::Null;
        }
        if let Some(items) = value.as_items() {
            return Value::list(
                items.iter().map(|item| self.unmodelled_part(path, item)).filter(|rest| !rest.is_blank()),
            );
        }
        let Some(block) = value.as_map() else {
            // The rows tell when they cannot see into a block.
            return if self.modelled_blocks.contains(path) { Value::Null } else { value.clone() };
        };
        let mut members = Vec::new();
        for (name, member) in block.iter().filter(|(name, _)| !is_label(self.row(name))) {
            let rest = self.unmodelled_part(&joined(path, name), member);
            if !rest.is_blank() && rest.as_bool() != Some(false) {
                members.push((name.clone(), rest));
            }
        }
        Value::map(members)
    }

    pub fn row(&self, name: &Text) -> Option<&'static ArgumentRow> {
        *self.by_name.borrow_mut().entry(name.clone()).or_insert_with(|| self.bearings.of_argument(name))
    }
}

impl Argument {
    pub fn bearing(&self) -> ArgumentBearing {
        self.row.map_or(ArgumentBearing::Other, |row| row.bearing)
    }

    /// The values that give or limit something.
    fn in_effect(&self, side: Side) -> BTreeSet<&Value> {
        let is_neutral =
            |value: &Value| value.as_bool() == Some(false) || self.row.is_some_and(|row| row.is_neutral(value));
        self.values[side].iter().filter(|value| !is_neutral(value)).collect()
    }

    /// Whether it gives access after the apply. Unknown values in a block are mostly ones that the provider fills in.
    pub fn gives(&self, is_nested: bool) -> bool {
        matches!(self.bearing(), ArgumentBearing::Grant | ArgumentBearing::Policy)
            && self.in_effect(Side::After).iter().any(|value| !is_nested || !value.is_unknown())
    }

    /// Whether it is written so as to give or limit nothing on that side of the apply.
    pub fn is_switched_off(&self, side: Side) -> bool {
        !self.values[side].is_empty() && self.in_effect(side).is_empty()
    }

    pub fn is_known_on_both_sides(&self) -> bool {
        Side::BOTH
            .into_iter()
            .all(|side| !self.values[side].is_empty() && !self.values[side].iter().any(Value::has_unknown))
    }

    /// Which way its change may go. `None` if it comes to the same.
    pub fn risk(&self, resource_type: &str, path: &str) -> Option<Risk> {
        let before = self.in_effect(Side::Before);
        let after = self.in_effect(Side::After);
        if before == after {
            return None;
        }
        if let (Some(old), Some(new)) = (before.first(), after.first())
            && before.len() == 1
            && after.len() == 1
        {
            let subject = Subject { resource_type, attribute: path, before: old, after: new, replace_paths: &[] };
            if diff::only_spelling(&subject).is_some() {
                return None;
            }
        }
        Some(match self.bearing() {
            _ if after.iter().any(|value| value.has_unknown()) && !before.is_subset(&after) => Risk::Either,
            ArgumentBearing::Grant | ArgumentBearing::Switch if before.is_subset(&after) => Risk::Gain,
            ArgumentBearing::Grant | ArgumentBearing::Switch if after.is_subset(&before) => Risk::Loss,
            ArgumentBearing::Limit if before.is_empty() => Risk::Loss,
            ArgumentBearing::Limit if after.is_empty() => Risk::Gain,
            _ => Risk::Either,
        })
    }
}

fn is_label(row: Option<&ArgumentRow>) -> bool {
    row.is_some_and(|row| row.bearing == ArgumentBearing::Label)
}

fn elements(value: &Value) -> &[Value] {
    value.as_items().unwrap_or(std::slice::from_ref(value))
}

fn joined(block: &str, name: &str) -> String {
    if block.is_empty() { name.into() } else { format!("{block}.{name}") }
}

/// Works out each type's facts once.
#[derive(Default)]
pub struct Types(FxHashMap<Text, TypeFacts>);

impl Types {
    pub fn of(&mut self, instance: &Instance) -> &TypeFacts {
        let resource_type = instance.resource_type();
        self.0.entry(resource_type.into()).or_insert_with(|| TypeFacts::new(resource_type))
    }
}
