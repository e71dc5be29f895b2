//! A grant that is planned as a no-op disappears with its replaced or deleted parent.

use super::merging::merge_instances;
use crate::analysis::hazards::{LossCondition, LostChild};
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, location, objects, words};
use crate::catalog::{self, Trait};
use crate::model::Action;
use crate::value::{Key, Sameness};

#[derive(Clone, Debug)]
pub struct LostWithParent;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    merge_instances(analysis.lost_children().iter().map(|lost_child| finding(analysis, lost_child)).collect())
}

fn finding(analysis: &Analysis, lost_child: &LostChild) -> Finding {
    let model = analysis.model;
    let (child, parent) = (&model[lost_child.child], &model[lost_child.parent]);
    let (kind, parent_noun) = (child.resource_type(), catalog::noun(parent.resource_type()));
    let object = objects::describe(model, lost_child.parent, &objects::before(model, lost_child.parent));
    let (lost, fate) = (catalog::noun(kind), words::action_phrase(parent));
    let is_readdressed = analysis.readdressing().went_to(lost_child.parent).is_some();
    let comes_back = parent.action().is_replace() || is_readdressed;

    let planned = match (child.action(), lost_child.condition) {
        _ if lost_child.location == Sameness::Unknown => format!(
            "The input does not show whether `{}` is in the same {} as `{}`. If it is,",
            child.address,
            location::namespace_noun(parent.resource_type()),
            parent.address
        ),
        (_, Some(LossCondition::IfForced(switch))) => format!(
            "The input does not show `{switch}`. Either `{}` makes the delete of `{}` fail, or",
            child.address, parent.address
        ),
        (_, Some(LossCondition::UnlessRecovered)) => {
            format!("Unless the soft-deleted {parent_noun} is recovered with `{}` in it,", child.address)
        }
        (Action::NoOp, _) if lost_child.certain => format!("The plan leaves `{}` alone, but", child.address),
        (Action::NoOp, _) => format!("The plan leaves `{}` alone. If it belongs where its id suggests,", child.address),
        _ if lost_child.certain => format!("The plan only updates `{}`, but", child.address),
        _ => format!("If its unknown values come back as they were, `{}` is left alone. Then", child.address),
    };
    let after = if comes_back { "Only the next apply brings it back." } else { "The config still asks for it." };
    let message = format!("{planned} the {lost} disappears when {object} {fate}. {after}");
    let (help, example) = match parent.action() {
        _ if is_readdressed => {
            (format!("Add the `moved` block for the {parent_noun}, so that it is not destroyed."), None)
        }
        Action::Replace { .. } if child.address.module() == parent.address.module() => {
            let key = match parent.address.key() {
                key if key != child.address.key() => key.to_string(),
                Key::Name(_) => "[each.key]".to_owned(),
                Key::Index(_) => "[count.index]".to_owned(),
                key => key.to_string(),
            };
            let trigger =
                format!("{}.{}{key}.{}", parent.resource_type(), parent.address.name(), lost_child.trigger(model));
            let example = format!("lifecycle {{\n  replace_triggered_by = [{trigger}]\n}}\n");
            (format!("Have the {lost} replaced together with the {parent_noun}."), Some(example))
        }
        Action::Replace { .. } => (format!("Plan again with `-replace='{}'`.", child.address), None),
        _ => (format!("Keep the {parent_noun}, or remove it from `{}` too.", child.address), None),
    };
    let is_access = catalog::has_trait(kind, Trait::Grant) || catalog::has_trait(kind, Trait::Credential);
    let severity = if lost_child.certain && is_access { Severity::Error } else { Severity::Warning };
    Finding { example, ..Finding::new(Problem::LostWithParent(LostWithParent), severity, message, help) }
        .at(Annotation::instance(
            model,
            lost_child.child,
            Some(lost_child.attribute),
            format!("goes with the {parent_noun}"),
        ))
        .at(Annotation::instance(model, lost_child.parent, None, fate))
}
