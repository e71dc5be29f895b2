//! The object that a `google_*_iam_*` resource is on. Each family names it by other arguments.

use rustc_hash::FxHashSet;

use super::values::Values;
use crate::catalog::{self, AttributeKind, Part};
use crate::model::{Action, InstanceId, Model};
use crate::value::{Text, Timing, Value};

/// The provider fills these in from its own configuration, so one side of a change often lacks them.
const PLACES: [&str; 3] = ["region", "location", "zone"];

/// The arguments that name the object.
pub fn arguments(model: &Model, id: InstanceId) -> Vec<Text> {
    let (instance, kind) = (&model[id], model[id].resource_type());
    let names_object = |name: &&Text| match name.as_str() {
        "project" => true,
        "service" => family(kind).contains("service"),
        // Old providers keep the policy that was there before.
        "restore_policy" => false,
        name => {
            !Part::NOT_FAMILY.contains(&name)
                && !PLACES.contains(&name)
                && catalog::attribute_kind(kind, name) != Some(AttributeKind::Computed)
        }
    };
    let objects = [instance.before(), instance.after()].into_iter().chain(&instance.declared);
    let mut names: Vec<_> = objects.filter_map(Value::as_map).flat_map(|map| map.keys()).collect();
    let project = Text::new_static("project");
    names
        .extend((catalog::attribute_kind(kind, &project) == Some(AttributeKind::OptionalComputed)).then_some(&project));
    names.sort();
    names.dedup();
    names.into_iter().filter(names_object).cloned().collect()
}

/// Such as `pubsub topic orders in shop`. `in_id` is the object's path, for a text plan that hides the arguments.
pub fn object_name(values: &Values, id: InstanceId, object: &Value, in_id: Option<&str>) -> Value {
    let model = values.analysis.model;
    let shown = |name: &str| Some(object.get(name)).filter(|value| !value.is_blank() && !value.is_hidden());
    let names: Vec<_> =
        arguments(model, id).iter().filter(|name| *name != "project").filter_map(|name| shown(name)).collect();
    let in_path = |path: &str| Some(Value::from(path.strip_prefix("projects/")?.split('/').next()?));
    let project = shown("project").and_then(|project| {
        if !project.is_unknown() || model.is_written(id, "project") == Some(true) {
            return Some(short(project));
        }
        let by_provider = || match values.cloud.facts(id, "project").collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(Value::String(only.clone())),
            _ => Some(project.clone()),
        };
        names.iter().find_map(|name| in_path(name.as_str()?)).or_else(by_provider)
    });
    let project = project.or_else(|| in_path(in_id.filter(|_| object.get("project").is_hidden())?));

    let mut parts = vec![family(model[id].resource_type()).trim_start_matches("google_").replace('_', " ").into()];
    for (at, name) in names.iter().enumerate() {
        parts.extend([if at == 0 { " " } else { "/" }.into(), short(name)]);
    }
    let is_project = family(model[id].resource_type()) == "google_project";
    if names.is_empty() && !(is_project && project.is_some()) {
        parts.extend([
            " ".into(),
            in_id.map_or_else(|| values.term(id, "id", Timing::Plan), |path| short(&path.into())),
        ]);
    }
    parts.extend(project.into_iter().flat_map(|project| [if is_project { " " } else { " in " }.into(), project]));
    Value::concat(parts)
}

/// The Google objects that the plan creates, by their type and by each of their plain values.
pub struct NewObjects<'a>(FxHashSet<(&'a str, Value)>);

impl<'a> NewObjects<'a> {
    pub fn new(model: &'a Model) -> Self {
        let created = model.changes().map(|(_, instance, _)| instance).filter(|new| new.action() == Action::Create);
        let values = created.filter(|new| new.resource_type().starts_with("google_")).flat_map(|new| {
            new.after()
                .children()
                .filter(|value| value.as_str().is_some())
                .map(|value| (new.resource_type(), short(value)))
        });
        NewObjects(values.collect())
    }

    /// Whether the resource is on one of them.
    pub fn include(&self, model: &'a Model, id: InstanceId) -> bool {
        let (instance, arguments) = (&model[id], arguments(model, id));
        let mut names = arguments.iter().filter(|name| *name != "project" || arguments.len() == 1);
        names.all(|name| self.0.contains(&(family(instance.resource_type()), short(instance.after().get(name)))))
    }
}

/// The type of the object: `google_pubsub_topic` for `google_pubsub_topic_iam_member`.
fn family(resource_type: &str) -> &str {
    resource_type.rsplit_once("_iam_").map_or(resource_type, |(family, _)| family)
}

/// Google reads a short name back as a path, so only the end counts.
fn short(name: &Value) -> Value {
    name.as_str().and_then(|text| text.rsplit('/').next()).map_or(name.clone(), Value::from)
}
