//! An argument that the provider reads back in another form, so that every plan shows it again.

use super::merging::merge_instances;
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, keys, names};
use crate::catalog::{self, Instead, Spelling};
use crate::model::{InstanceId, Model};
use crate::value::Value;

/// One value that will not settle. `spelling.attribute` is its dotted path and `spelling.instead` the way out.
struct Misread {
    id: InstanceId,
    spelling: &'static Spelling,
    value: Value,
}

#[derive(Clone, Debug)]
pub struct NeverConverges;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    merge_instances(misreads(analysis.model).iter().filter_map(|found| finding(analysis.model, found)).collect())
}

fn misreads(model: &Model) -> Vec<Misread> {
    let mut found = Vec::new();
    for (id, instance) in model.instances().filter(|(_, instance)| names::is_live(instance)) {
        // Without the config, only a value that the plan writes is known to come from it.
        let Some(object) = instance.declared.as_ref().or_else(|| instance.change().map(|_| instance.after())) else {
            continue;
        };
        for spelling in catalog::spellings(instance.resource_type()).filter(|spelling| spelling.instead.is_some()) {
            if model.node(id).is_some_and(|node| node.lifecycle.ignores_some_of(spelling.attribute)) {
                continue;
            }
            // A plan that holds the value already, and leaves it alone, shows that this provider version accepts it.
            let settled = keys::values_at(instance.before(), spelling.attribute);
            let is_settled = |value: &Value| {
                let is_untouched = !instance.before().is_null() && instance.change().is_none();
                is_untouched || (settled.contains(value) && !instance.action().is_replace())
            };
            let values = keys::values_at(object, spelling.attribute);
            let value = values.into_iter().find(|value| is_misread(spelling, value) && !is_settled(value));
            found.extend(value.map(|value| Misread { id, spelling, value }));
        }
    }
    found
}

fn is_misread(spelling: &Spelling, value: &Value) -> bool {
    match (value.to_text(), names::reference(value)) {
        (Some(text), _) => spelling.misreads_text(&text),
        (_, Some((address, attribute))) => spelling.misreads_reference(address.resource_type(), attribute),
        // Only the known parts of a built string can be judged, so each unknown part is left out.
        _ if value.pieces().len() > 1 && spelling.normal("").is_none() => spelling
            .misreads_text(&value.pieces().iter().map(|piece| piece.as_str().unwrap_or("\0")).collect::<String>()),
        _ => false,
    }
}

fn finding(model: &Model, Misread { id, spelling, value }: &Misread) -> Option<Finding> {
    let (address, path) = (&model[*id].address, spelling.attribute);
    let effect = if spelling.replaces { "replaces" } else { "updates" };
    let message = format!("Every apply {effect} `{address}` because of `{path}`: {}.", spelling.why);
    let help = match (spelling.instead?, names::reference(value)) {
        (Instead::Attribute(name), Some((owner, _))) => {
            format!("Write `{}.{name}`.", owner.as_str().trim_start_matches(owner.module()).trim_start_matches('.'))
        }
        (Instead::Attribute(name), _) => {
            format!("Write the `{name}` of the object itself, from its resource or a data source.")
        }
        (Instead::Argument(name), _) => format!("Rename the argument to `{name}`."),
        (Instead::Normal, _) => format!("Write `{}`.", spelling.normal(&value.to_text()?)?),
        (Instead::Advice(advice), _) => format!("Write {advice}."),
    };
    let annotation = Annotation::instance(model, *id, path.split('.').next(), "is read back in another form");
    Some(Finding::new(Problem::NeverConverges(NeverConverges), Severity::Error, message, help).at(annotation))
}
