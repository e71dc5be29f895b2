//! Finds the object that a policy or another setting is on, where this state manages that object.
//!
//! This goes by a convention of names, so it also works for providers that the catalog does not know. The type of the
//! parent is a prefix of the child's type, and the child names it in an argument called after the parent's last word:
//! an `aws_s3_bucket_policy` names its `aws_s3_bucket` in `bucket`.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::analysis::access::side::Side;
use crate::analysis::upstream::ValueSource;
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Instance, InstanceId, Model};
use crate::value::{Sameness, Text, Value};

/// A look-up tries this many objects of one name, so that thousands of them do not make it quadratic.
const MAX_NAMESAKES: usize = 16;
/// The endings of an argument that names the parent, as in `queue_url` or `key_id`.
const NAMING_SUFFIXES: [&str; 5] = ["_name", "_id", "_identifier", "_arn", "_url"];

type InstancesByName = FxHashMap<Text, Vec<InstanceId>>;

pub struct Parents<'r, 'm> {
    analysis: &'r Analysis<'m>,
    created_types: FxHashSet<&'m str>,
    /// Each type is indexed on first use, since few types are ever looked up.
    names_by_type: RefCell<FxHashMap<(&'m str, Side), Rc<InstancesByName>>>,
}

impl<'r, 'm> Parents<'r, 'm> {
    pub fn new(analysis: &'r Analysis<'m>) -> Self {
        let created = analysis.model.changes().filter(|(_, instance, _)| instance.action().creates());
        let created_types = created.map(|(_, instance, _)| instance.resource_type()).collect();
        Parents { analysis, created_types, names_by_type: RefCell::default() }
    }

    /// The parent that a child names by a known value on one side of the apply.
    pub fn parent_of(&self, child: InstanceId, side: Side) -> Option<InstanceId> {
        let instance = &self.analysis.model[child];
        for parent_type in possible_parent_types(instance.resource_type()) {
            let by_name = self.names_of_type(parent_type, side);
            for (_, name) in naming_arguments(object_on(instance, side), parent_type) {
                if let Some(parent) = self.find_by_name(&by_name, name, child) {
                    return Some(parent);
                }
            }
        }
        None
    }

    /// Whether the plan deletes the parent, which ends all access to it whatever becomes of the child.
    pub fn is_parent_deleted(&self, child: InstanceId) -> bool {
        let Some(parent) = self.parent_of(child, Side::Before) else { return false };
        let parent = &self.analysis.model[parent];
        parent.action() == Action::Delete && !catalog::delete_keeps(parent.resource_type(), parent.before())
    }

    /// Whether the plan is proved to create the parent, so that nobody has access to it yet. `catalog_arguments` are
    /// the arguments that name the parent according to the catalog, if it knows the child's type.
    pub fn is_parent_new(&self, child: InstanceId, catalog_arguments: &[&str]) -> bool {
        let model = self.analysis.model;
        if let Some(parent) = self.parent_of(child, Side::After) {
            return model[parent].action() == Action::Create;
        }
        let instance = &model[child];
        // No known name leads to a parent, so look for an unknown one that comes from a new object.
        let mut arguments = catalog_arguments.to_vec();
        for parent_type in possible_parent_types(instance.resource_type()) {
            if self.created_types.contains(parent_type) {
                arguments.extend(naming_arguments(instance.after(), parent_type).map(|(name, _)| name.as_str()));
            }
        }
        arguments
            .into_iter()
            .any(|argument| instance.after().get(argument).has_unknown() && self.refers_to_new_parent(child, argument))
    }

    /// Whether the input proves that an unknown argument is the name of a parent that the plan creates.
    ///
    /// A new bucket in the same plan is no proof: `bucket = (known after apply)` may as well come from a deferred
    /// lookup of an existing bucket. It takes a reference, so plan text without the config never proves it.
    fn refers_to_new_parent(&self, child: InstanceId, argument: &str) -> bool {
        let model = self.analysis.model;
        // A template such as `"${aws_s3_bucket.new.id}-logs"` names some other object.
        if model[child].declared.as_ref().is_some_and(|declared| declared.get(argument).pieces().len() > 1) {
            return false;
        }
        let sources = self.analysis.unknown_sources(child, argument, &self.analysis.trails(child, argument));
        !sources.is_empty() && sources.iter().all(|source| is_new_parent(model, source, model[child].resource_type()))
    }

    /// The object that the child means by the name, in the child's own account and region.
    fn find_by_name(&self, by_name: &InstancesByName, name: &Value, child: InstanceId) -> Option<InstanceId> {
        let text = name.as_str()?;
        // Google reads a bucket's name back as `b/name`.
        let namesakes = by_name.get(text).or_else(|| by_name.get(text.strip_prefix("b/")?))?;
        let locations = &self.analysis.locations;
        let mut candidates = namesakes.iter().copied().take(MAX_NAMESAKES);
        candidates.find(|&parent| locations.of(child).resolves(name, &locations.of(parent)) == Sameness::Same)
    }

    fn names_of_type(&self, resource_type: &'m str, side: Side) -> Rc<InstancesByName> {
        let mut names_by_type = self.names_by_type.borrow_mut();
        let by_name = names_by_type
            .entry((resource_type, side))
            .or_insert_with(|| Rc::new(index_by_name(self.analysis.model, resource_type, side)));
        Rc::clone(by_name)
    }
}

/// Whether a value comes from a new object that can be the parent of a child of this type. A new sibling does not
/// count, since the id of an `aws_s3_bucket_versioning` is the name of a bucket that may have existed for years.
fn is_new_parent(model: &Model, source: &ValueSource, child_type: &str) -> bool {
    let instance = &model[source.instance];
    if source.inferred || !instance.action().creates() {
        return false;
    }
    let source_type = instance.resource_type();
    let has_parent_type = possible_parent_types(child_type).any(|parent_type| parent_type == source_type);
    // An object's own ARN names it whatever its type is, as a table's does in an `aws_dynamodb_resource_policy`.
    let is_own_arn = source.attribute.as_deref() == Some("arn")
        && catalog::attribute_kind(source_type, "arn") == Some(AttributeKind::Computed);
    has_parent_type || is_own_arn
}

/// Lists the managed instances of a type under every value that a child may name them by.
fn index_by_name(model: &Model, resource_type: &str, side: Side) -> InstancesByName {
    let noun = last_word(resource_type);
    let compound_attributes = ["name", "id", "identifier"].map(|suffix| format!("{noun}_{suffix}"));
    let mut attributes = vec!["id", "arn", "url", "name", noun];
    attributes.extend(compound_attributes.iter().map(String::as_str));

    let mut by_name = InstancesByName::default();
    for &id in model.of_type(resource_type).iter().filter(|&&id| model[id].address.is_managed()) {
        for attribute in &attributes {
            if let Some(name) = object_on(&model[id], side).get(attribute).to_text() {
                by_name.entry(name).or_default().push(id);
            }
        }
    }
    by_name
}

fn object_on(instance: &Instance, side: Side) -> &Value {
    match side {
        Side::Before => instance.before(),
        Side::After => instance.after(),
    }
}

/// The prefixes of a type, longest first: `aws_s3_bucket` and `aws_s3` for `aws_s3_bucket_policy`.
fn possible_parent_types(child_type: &str) -> impl Iterator<Item = &str> {
    let prefixes = child_type.rmatch_indices('_').filter_map(|(end, _)| child_type.get(..end));
    // A prefix without an underscore, such as `aws`, is only the provider's name.
    prefixes.filter(|prefix| prefix.contains('_'))
}

/// The arguments of a child that are called as if they named a parent of that type, with their values.
fn naming_arguments<'v>(child: &'v Value, parent_type: &'v str) -> impl Iterator<Item = (&'v Text, &'v Value)> {
    let arguments = child.as_map().into_iter().flat_map(|map| map.iter());
    arguments.filter(move |(argument, _)| is_naming_argument(argument, parent_type))
}

/// Whether an argument is called after the parent's type, as `queue_url` is after `aws_sqs_queue`. A plain `arn` names
/// the parent too, as in `aws_sns_topic_policy`.
fn is_naming_argument(argument: &str, parent_type: &str) -> bool {
    let stem = NAMING_SUFFIXES.iter().find_map(|suffix| argument.strip_suffix(suffix)).unwrap_or(argument);
    argument == "arn" || last_word(stem) == last_word(parent_type)
}

fn last_word(name: &str) -> &str {
    name.rsplit('_').next().unwrap_or(name)
}
