//! The object that a policy or another setting is on, where this state manages it.
//!
//! Providers name such a type after its parent's, as `aws_s3_bucket_policy` is, and so is the argument that names the
//! parent. That holds for providers without rows in the catalog too.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::values::Side;
use crate::analysis::Analysis;
use crate::catalog;
use crate::model::{Action, Instance, InstanceId};
use crate::value::{Sameness, Text, Value};

/// More objects than this with one name cannot be told apart.
const MAX_NAMESAKES: usize = 16;

type ByName = FxHashMap<Text, Vec<InstanceId>>;

pub struct Parents<'q, 'a> {
    analysis: &'q Analysis<'a>,
    created_types: FxHashSet<&'a str>,
    /// Each type is indexed when it is first asked for.
    by_type: RefCell<FxHashMap<(&'a str, Side), Rc<ByName>>>,
}

impl<'q, 'a> Parents<'q, 'a> {
    pub fn new(analysis: &'q Analysis<'a>) -> Self {
        let created = analysis.model.changes().filter(|(_, instance, _)| instance.action().creates());
        let created_types = created.map(|(_, instance, _)| instance.resource_type()).collect();
        Parents { analysis, created_types, by_type: RefCell::default() }
    }

    /// The parent that an instance names by a known value on one side of the apply.
    pub fn of(&self, id: InstanceId, side: Side) -> Option<InstanceId> {
        let model = self.analysis.model;
        let instance = &model[id];
        for parent_type in parent_types(instance.resource_type()) {
            let index = self.index(parent_type, side);
            for (_, value) in naming_arguments(object(instance, side), parent_type) {
                let Some(name) = value.as_str() else { continue };
                // Google reads a bucket's name back as `b/name`.
                let namesakes = index.get(name).or_else(|| index.get(name.strip_prefix("b/")?));
                let mut namesakes = namesakes.into_iter().flatten().copied().take(MAX_NAMESAKES);
                let locations = &self.analysis.locations;
                let is_meant =
                    |&parent: &InstanceId| locations.of(id).resolves(value, &locations.of(parent)) == Sameness::Same;
                if let Some(parent) = namesakes.find(is_meant) {
                    return Some(parent);
                }
            }
        }
        None
    }

    /// Whether the parent is deleted too, which ends all access to it whatever becomes of this instance.
    pub fn is_deleted(&self, id: InstanceId) -> bool {
        self.of(id, Side::Before).is_some_and(|parent| {
            let parent = &self.analysis.model[parent];
            parent.action() == Action::Delete && !catalog::delete_keeps(parent.resource_type(), parent.before())
        })
    }

    /// Whether this plan creates the parent, so that nobody has access to it yet. `arguments` name it, where the
    /// catalog tells.
    pub fn is_new(&self, id: InstanceId, arguments: &[&str]) -> bool {
        let model = self.analysis.model;
        if let Some(parent) = self.of(id, Side::After) {
            return model[parent].action() == Action::Create;
        }
        let instance = &model[id];
        let mut arguments = arguments.to_vec();
        for parent_type in parent_types(instance.resource_type()).filter(|kind| self.created_types.contains(kind)) {
            arguments.extend(naming_arguments(instance.after(), parent_type).map(|(name, _)| name.as_str()));
        }
        arguments
            .into_iter()
            .any(|name| instance.after().get(name).has_unknown() && self.waits_for_new_object(id, name))
    }

    fn waits_for_new_object(&self, id: InstanceId, argument: &str) -> bool {
        let (analysis, model) = (self.analysis, self.analysis.model);
        let own_type = model[id].resource_type();
        let sources = analysis.unknown_sources(id, argument, &analysis.trails(id, argument));
        if sources.is_empty() {
            // Text alone does not say what a value waits for, so a new object of the parent's type is taken for it.
            return parent_types(own_type).any(|kind| self.created_types.contains(kind));
        }
        sources.iter().any(|source| {
            let source = &model[source.instance];
            source.action().creates() && provider(source.resource_type()) == provider(own_type)
        })
    }

    fn index(&self, resource_type: &'a str, side: Side) -> Rc<ByName> {
        let mut by_type = self.by_type.borrow_mut();
        Rc::clone(by_type.entry((resource_type, side)).or_insert_with(|| Rc::new(self.by_name(resource_type, side))))
    }

    fn by_name(&self, resource_type: &str, side: Side) -> ByName {
        let model = self.analysis.model;
        let noun = noun(resource_type);
        let own_names = ["name", "id", "identifier"].map(|suffix| format!("{noun}_{suffix}"));
        let mut by_name = ByName::default();
        for &id in model.of_type(resource_type).iter().filter(|&&id| model[id].address.is_managed()) {
            for attribute in ["id", "arn", "url", "name", noun].into_iter().chain(own_names.iter().map(String::as_str))
            {
                if let Some(name) = object(&model[id], side).get(attribute).to_text() {
                    by_name.entry(name).or_default().push(id);
                }
            }
        }
        by_name
    }
}

fn object(instance: &Instance, side: Side) -> &Value {
    if side == Side::Before { instance.before() } else { instance.after() }
}

/// The starts of a type's name, longest first.
fn parent_types(resource_type: &str) -> impl Iterator<Item = &str> {
    resource_type.rmatch_indices('_').filter_map(|(at, _)| resource_type.get(..at)).filter(|start| start.contains('_'))
}

fn naming_arguments<'v>(object: &'v Value, parent_type: &'v str) -> impl Iterator<Item = (&'v Text, &'v Value)> {
    let arguments = object.as_map().into_iter().flat_map(|map| map.iter());
    arguments.filter(move |(name, _)| {
        let suffixes = ["_name", "_id", "_identifier", "_arn", "_url"];
        let stem = suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
        *name == "arn" || noun(stem) == noun(parent_type)
    })
}

/// The last word of a name.
fn noun(name: &str) -> &str {
    name.rsplit('_').next().unwrap_or(name)
}

fn provider(resource_type: &str) -> Option<&str> {
    resource_type.split('_').next()
}
