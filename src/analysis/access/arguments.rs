//! Finds the changed arguments that bear on access, and that no row of `data/grants.tsv` reads.
//!
//! All that is known of such an argument is its name. `data/access-arguments.tsv` gives the *bearing* of a name: an
//! `acl` gives access, a `block_public_acls` limits it, and a `description` is only a label. `data/access-types.tsv`
//! does the same for the names of resource types.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::not_analysed::Risk;
use super::resolved::elements;
use super::side::{BeforeAfter, Side};
use crate::catalog::bearing::{ArgumentBearing, ArgumentRow, Bearings, TypeBearing};
use crate::catalog::grants::{self, Gives, GrantRow};
use crate::diff;
use crate::model::Instance;
use crate::value::{Text, Value};

/// Remembers the facts of each resource type, since finding them matches many patterns against its name.
#[derive(Default)]
pub struct TypeFactsCache(FxHashMap<Text, TypeFacts>);

impl TypeFactsCache {
    pub fn of(&mut self, instance: &Instance) -> &TypeFacts {
        let resource_type = instance.resource_type();
        self.0.entry(resource_type.into()).or_insert_with(|| TypeFacts::new(resource_type))
    }
}

/// What the catalog says about one resource type and access.
pub struct TypeFacts {
    /// Its rows in `data/grants.tsv`. A type that has some is called modelled.
    pub grant_rows: Vec<&'static GrantRow>,
    bearings: Bearings,
    /// The dotted paths that the grant rows read.
    modelled_paths: BTreeSet<String>,
    /// The blocks that those paths lead through.
    modelled_blocks: BTreeSet<String>,
    /// Remembers the row for each argument name, since finding it matches every pattern.
    argument_rows: RefCell<FxHashMap<Text, Option<&'static ArgumentRow>>>,
}

/// The changed arguments of a resource by their dotted paths, such as `template.service_account`.
pub type ChangedArguments = BTreeMap<String, ChangedArgument>;

/// One argument, at any depth.
pub struct ChangedArgument {
    /// `None` if its name says nothing about access.
    row: Option<&'static ArgumentRow>,
    /// Its values in all the blocks that have it. A list counts as its elements.
    values: BeforeAfter<BTreeSet<Value>>,
}

impl TypeFacts {
    fn new(resource_type: &str) -> TypeFacts {
        let grant_rows: Vec<_> = grants::grants_of(resource_type).collect();
        let mut modelled_paths: BTreeSet<String> = grant_rows.iter().flat_map(|row| row.paths()).collect();
        // The whole block of a custom role is read, with the `not_actions` that its row does not name.
        for row in grant_rows.iter().filter(|row| row.gives == Gives::Actions) {
            modelled_paths.extend(row.block.map(String::from));
        }
        let mut modelled_blocks = BTreeSet::new();
        for path in &modelled_paths {
            modelled_blocks.extend(path.match_indices('.').filter_map(|(end, _)| path.get(..end)).map(String::from));
        }
        let bearings = Bearings::of(resource_type);
        TypeFacts { grant_rows, bearings, modelled_paths, modelled_blocks, argument_rows: RefCell::default() }
    }

    pub fn is_modelled(&self) -> bool {
        !self.grant_rows.is_empty()
    }

    /// How the resource as a whole bears on access. That can depend on its values, as on the `kind` of a Kubernetes
    /// manifest.
    pub fn bearing(&self, instance: &Instance) -> TypeBearing {
        self.bearings.of_object(instance.before(), instance.after())
    }

    /// The row of `data/access-arguments.tsv` that matches an argument's name.
    pub fn argument_row(&self, name: &Text) -> Option<&'static ArgumentRow> {
        *self.argument_rows.borrow_mut().entry(name.clone()).or_insert_with(|| self.bearings.of_argument(name))
    }

    pub fn changed_arguments(&self, instance: &Instance) -> ChangedArguments {
        self.differences(BeforeAfter { before: instance.before(), after: instance.after() })
    }

    /// The unmodelled arguments that may bear on access, and in which two objects of this type differ.
    pub fn differences(&self, objects: BeforeAfter<&Value>) -> ChangedArguments {
        let mut changed = ChangedArguments::new();
        let bearing = self.bearings.of_object(objects.before, objects.after);
        let is_fully_modelled = self.modelled_paths.contains("*");
        if bearing == TypeBearing::Unrelated || is_fully_modelled {
            return changed;
        }
        // In a type that is about access, any edited argument may matter. A create or a delete is judged as a whole.
        let is_edit = !objects.before.is_null() && !objects.after.is_null();
        let every_argument_counts = bearing.is_about_access() && is_edit;
        for side in Side::BOTH {
            let Some(object) = objects[side].as_map() else { continue };
            for (name, value) in object.iter() {
                if name == "id" || value.is_blank() || value == objects[side.opposite()].get(name) {
                    continue;
                }
                if every_argument_counts {
                    self.add(&mut changed, side, name, self.argument_row(name), value);
                } else {
                    self.add_by_name(&mut changed, side, "", name, value);
                }
            }
        }
        changed
    }

    /// Adds the argument if its name bears on access. If the name says nothing, does the same for its nested arguments.
    fn add_by_name(&self, changed: &mut ChangedArguments, side: Side, block_path: &str, name: &Text, value: &Value) {
        if let Some(row) = self.argument_row(name) {
            if !matches!(row.bearing, ArgumentBearing::Label | ArgumentBearing::Other) {
                self.add(changed, side, &join_path(block_path, name), Some(row), value);
            }
            return;
        }
        for block in elements(value).iter().filter_map(Value::as_map) {
            let path = join_path(block_path, name);
            // The grant rows read this whole block, so its changes are compared as grants.
            if self.modelled_paths.contains(&path) {
                return;
            }
            for (nested_name, nested_value) in block.iter().filter(|(_, value)| !value.is_blank()) {
                self.add_by_name(changed, side, &path, nested_name, nested_value);
            }
        }
    }

    /// Adds the unmodelled part of an argument's value on one side, if it has one.
    fn add(
        &self,
        changed: &mut ChangedArguments,
        side: Side,
        path: &str,
        row: Option<&'static ArgumentRow>,
        value: &Value,
    ) {
        if is_label(row) {
            return;
        }
        let unmodelled = self.unmodelled_part(path, value);
        if unmodelled.is_blank() {
            return;
        }
        let argument =
            changed.entry(path.into()).or_insert_with(|| ChangedArgument { row, values: BeforeAfter::default() });
        let values = match side {
            Side::Before => &mut argument.values.before,
            Side::After => &mut argument.values.after,
        };
        values.extend(elements(&unmodelled).iter().cloned());
    }

    /// A value without what the grant rows read of it, and without its labels and its empty or false members.
    fn unmodelled_part(&self, path: &str, value: &Value) -> Value {
        if self.modelled_paths.contains(path) {
            return Value::Null;
        }
        if let Some(items) = value.as_items() {
            let parts = items.iter().map(|item| self.unmodelled_part(path, item));
            return Value::list(parts.filter(|part| !part.is_blank()));
        }
        let Some(block) = value.as_map() else {
            // A modelled block that is unknown or sensitive is reported when its grants are read.
            return if self.modelled_blocks.contains(path) { Value::Null } else { value.clone() };
        };
        let mut members = Vec::new();
        for (name, member) in block.iter().filter(|(name, _)| !is_label(self.argument_row(name))) {
            let part = self.unmodelled_part(&join_path(path, name), member);
            if !part.is_blank() && part.as_bool() != Some(false) {
                members.push((name.clone(), part));
            }
        }
        Value::map(members)
    }
}

impl ChangedArgument {
    pub fn bearing(&self) -> ArgumentBearing {
        self.row.map_or(ArgumentBearing::Other, |row| row.bearing)
    }

    /// Whether the argument at this path gives access on a new object.
    pub fn gives_access(&self, path: &str) -> bool {
        if !matches!(self.bearing(), ArgumentBearing::Grant | ArgumentBearing::Policy) {
            return false;
        }
        // An unknown value inside a block is nearly always a default that the provider fills in.
        let is_nested = path.contains('.');
        self.effective_values(Side::After).iter().any(|value| !(is_nested && value.is_unknown()))
    }

    /// Whether it is set, but so as to give or limit nothing, as in `acl = "private"`.
    pub fn is_switched_off(&self, side: Side) -> bool {
        !self.values[side].is_empty() && self.effective_values(side).is_empty()
    }

    pub fn is_known_on_both_sides(&self) -> bool {
        Side::BOTH.into_iter().all(|side| {
            let values = &self.values[side];
            !values.is_empty() && !values.iter().any(Value::has_unknown)
        })
    }

    /// Which way its change may go. `None` if the old and the new values mean the same.
    pub fn risk(&self, resource_type: &str, path: &str) -> Option<Risk> {
        let before = self.effective_values(Side::Before);
        let after = self.effective_values(Side::After);
        if before == after || differ_only_in_spelling(resource_type, path, &before, &after) {
            return None;
        }
        let only_adds = before.is_subset(&after);
        let only_removes = after.is_subset(&before);
        // An unknown value may or may not be the one that seems to be removed.
        if !only_adds && after.iter().any(|value| value.has_unknown()) {
            return Some(Risk::Either);
        }
        // A limit works the other way round: setting one can only take access away, and dropping it only give.
        Some(match self.bearing() {
            ArgumentBearing::Grant | ArgumentBearing::Switch if only_adds => Risk::Gain,
            ArgumentBearing::Grant | ArgumentBearing::Switch if only_removes => Risk::Loss,
            ArgumentBearing::Limit if before.is_empty() => Risk::Loss,
            ArgumentBearing::Limit if after.is_empty() => Risk::Gain,
            _ => Risk::Either,
        })
    }

    /// The values that give or limit something, as opposed to `false`, `"private"` and the like.
    fn effective_values(&self, side: Side) -> BTreeSet<&Value> {
        self.values[side].iter().filter(|value| !self.is_neutral(value)).collect()
    }

    fn is_neutral(&self, value: &Value) -> bool {
        value.as_bool() == Some(false) || self.row.is_some_and(|row| row.is_neutral(value))
    }
}

/// Whether each side has one value, and the two provably mean the same, as JSON with other whitespace does.
fn differ_only_in_spelling(
    resource_type: &str,
    path: &str,
    before: &BTreeSet<&Value>,
    after: &BTreeSet<&Value>,
) -> bool {
    if before.len() != 1 || after.len() != 1 {
        return false;
    }
    let (Some(before), Some(after)) = (before.first(), after.first()) else { return false };
    diff::only_spelling(&diff::Subject { resource_type, attribute: path, before, after, replace_paths: &[] }).is_some()
}

fn is_label(row: Option<&ArgumentRow>) -> bool {
    row.is_some_and(|row| row.bearing == ArgumentBearing::Label)
}

fn join_path(block_path: &str, name: &str) -> String {
    if block_path.is_empty() { name.into() } else { format!("{block_path}.{name}") }
}
