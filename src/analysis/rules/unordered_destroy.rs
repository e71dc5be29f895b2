//! A child and its parent are destroyed with no edge between them, or the config has a dependency that state lacks.

use super::merging::merge_instances;
use crate::analysis::hazards::{ReasonToOrder, UnorderedPair};
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity};
use crate::catalog::{self, Fate};
use crate::model::Model;

#[derive(Clone, Debug)]
pub struct UnorderedDestroy;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    merge_instances(analysis.unordered_destroys().iter().map(|pair| finding(analysis.model, pair)).collect())
}

fn finding(model: &Model, pair: &UnorderedPair) -> Finding {
    let (first, then) = (&model[pair.first].address, &model[pair.then].address);
    let ReasonToOrder::Parent { attribute, fate } = pair.reason else {
        let message = format!(
            "The config makes `{first}` depend on `{then}`, but the state does not, and destroys follow the state. The \
             two are destroyed at the same time."
        );
        let help = "Plan without `-refresh=false`, or apply the config once, so that the state records the dependency.";
        return Finding::new(Problem::UnorderedDestroy(UnorderedDestroy), Severity::Warning, message, help)
            .at(Annotation::instance(model, pair.first, None, "has the dependency in the config only"))
            .at(Annotation::instance(model, pair.then, None, "does not wait for it"));
    };
    let (child_noun, noun) = (catalog::noun(first.resource_type()), catalog::noun(then.resource_type()));
    let (severity, risk) = match fate {
        Fate::Gone => (Severity::Warning, format!("If the {noun} goes first, deleting the {child_noun} can fail.")),
        Fate::Blocks | Fate::Forced => {
            (Severity::Warning, format!("Deleting the {noun} fails if the {child_noun} is still there."))
        }
        Fate::Stays => (Severity::Note, format!("For a moment the {child_noun} may name a {noun} that is gone.")),
    };
    let message = format!("`{first}` belongs to `{then}`, but nothing orders their destroys. {risk}");
    let was_moved = model[pair.then].planned.as_ref().is_some_and(|planned| planned.moved_from.is_some());
    let help = match model.node(pair.first) {
        _ if was_moved => format!("Apply the move of the {noun} on its own first, so that the state follows it."),
        None if model.evidence().shows_references() => {
            format!("Destroy the {child_noun} first, with `-target='{first}'`.")
        }
        _ => format!("Take `{attribute}` from a reference to the {noun}, not from a string or a lookup."),
    };
    Finding::new(Problem::UnorderedDestroy(UnorderedDestroy), severity, message, help)
        .at(Annotation::instance(model, pair.first, Some(attribute), format!("names the {noun}")))
        .at(Annotation::instance(model, pair.then, None, "does not wait for it"))
}
