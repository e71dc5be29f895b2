//! Why each change happens: a cause for every changed attribute, and a headline for the resource.

mod consequence;
mod deferred;
mod drift;
mod edited;
mod equivalent;
mod follows;
mod history;
mod imported;
mod lookup;
mod requested;
mod shared_facts;
mod volatile;
mod whole;

use serde::Serialize;

pub use consequence::Consequence;
pub use drift::saved_value;
pub use history::History;
pub use requested::is_destroy_plan;

use super::changed::{ChangedAttribute, changed};
use super::{Analysis, Annotation};
use crate::model::{Action, Instance, InstanceId, Model, Planned, Reason, Trail};

/// In order of precedence: the first that applies wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Requested,
    TwoOwners,
    Readdressed,
    Imported,
    Equivalent,
    Volatile,
    Drift,
    Deferred,
    Cascade,
    Lookup,
    Edited,
    Unexplained,
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The causes that an attribute can have, tried in order. One of the last two always answers.
const ATTRIBUTE_CAUSES: &[fn(&Question) -> Option<Diagnosis>] = &[
    shared_facts::two_owners,
    imported::explain,
    equivalent::explain,
    volatile::explain,
    drift::explain,
    follows::unknown_value,
    volatile::by_elimination,
    follows::known_value,
    lookup::explain,
    edited::explain,
];

#[derive(Clone, Debug)]
pub struct Diagnosis {
    pub cause: Cause,
    pub reason: String,
    pub next_step: Option<String>,
    pub annotations: Vec<Annotation>,
    /// The change that this one directly follows from.
    pub follows_from: Option<InstanceId>,
    /// Whether `because` says no more than the diff does.
    pub is_obvious: bool,
}

impl Diagnosis {
    fn new(cause: Cause, because: impl Into<String>) -> Diagnosis {
        Diagnosis {
            cause,
            reason: because.into(),
            next_step: None,
            annotations: Vec::new(),
            follows_from: None,
            is_obvious: false,
        }
    }

    fn then(self, next_step: impl Into<String>) -> Diagnosis {
        Diagnosis { next_step: Some(next_step.into()), ..self }
    }

    fn at(mut self, roots: impl IntoIterator<Item = Annotation>) -> Diagnosis {
        self.annotations.extend(roots);
        self
    }

    fn following(self, change: InstanceId) -> Diagnosis {
        Diagnosis { follows_from: Some(change), ..self }
    }

    fn obvious(self) -> Diagnosis {
        Diagnosis { is_obvious: true, ..self }
    }
}

#[derive(Debug)]
pub struct Explanation<'a> {
    pub headline: Diagnosis,
    /// An attribute has no cause of its own where the whole resource comes, goes or changes its address.
    pub attributes: Vec<(ChangedAttribute<'a>, Option<Diagnosis>)>,
    pub noise: Vec<ChangedAttribute<'a>>,
    pub consequence: Consequence,
}

/// One changed attribute, with what every cause needs to judge it.
struct Question<'q, 'a> {
    analysis: &'q Analysis<'a>,
    model: &'a Model,
    id: InstanceId,
    instance: &'a Instance,
    planned: &'a Planned,
    attribute: &'q ChangedAttribute<'a>,
    trails: Vec<Trail<'a>>,
}

impl Question<'_, '_> {
    /// The argument's own line, if the config is at hand.
    fn here(&self, label: &str) -> Option<Annotation> {
        self.model.config.as_ref()?;
        Some(Annotation::instance(self.model, self.id, Some(self.attribute.name), label))
            .filter(|annotation| annotation.span.is_some())
    }

    /// Whether the provider may work the value out for the new object, so that being unknown proves nothing.
    fn may_be_recomputed(&self) -> bool {
        self.planned.action.is_replace()
            && !decides(self.planned, self.attribute)
            && self.model.is_written(self.id, self.attribute.name) != Some(true)
    }

    /// "replaces it" or "updates it".
    fn effect(&self) -> &'static str {
        if self.attribute.forces_replacement { "replaces it" } else { "updates it" }
    }
}

impl<'a> Analysis<'a> {
    pub fn explain(&self, id: InstanceId, planned: &'a Planned) -> Explanation<'a> {
        let (model, instance) = (self.model, &self.model[id]);
        let mut changed = changed(model, id);
        let readdressed = shared_facts::readdressed(self, id);
        if let Some(pair) = self.readdressing().came_from(id).filter(|_| planned.action == Action::Create) {
            changed.keep_only_news(instance, model[pair.old].before());
        }
        let stays = matches!(planned.action, Action::Update | Action::Replace { .. }) && readdressed.is_none();
        let cause_of = |attribute: &ChangedAttribute<'a>| {
            let question = Question {
                analysis: self,
                model,
                id,
                instance,
                planned,
                attribute,
                trails: self.trails(id, attribute.name),
            };
            ATTRIBUTE_CAUSES.iter().find_map(|cause| cause(&question)).unwrap_or_else(|| follows::untraced(&question))
        };
        // A new object lacks the blocks that the provider had filled in by default, which looks just like an edit.
        let is_reset = |attribute: &ChangedAttribute| {
            planned.action.is_replace()
                && !attribute.forces_replacement
                && attribute.after.is_blank()
                && !attribute.before.items().is_empty()
        };
        let causes: Vec<Option<Diagnosis>> =
            changed.real.iter().map(|attribute| (stays && !is_reset(attribute)).then(|| cause_of(attribute))).collect();
        let attributes: Vec<_> = changed.real.into_iter().zip(causes).collect();

        let headline = requested::explain(self, id, planned)
            .or_else(|| shared_facts::undone_by_owner(self, id))
            .or(readdressed)
            .or_else(|| whole::explain(self, id, planned))
            .or_else(|| headline(planned, &attributes))
            .unwrap_or_else(|| whole::without_attributes(self, id, planned, &changed.noise));
        let consequence = consequence::of(model, id, planned, headline.cause, &attributes);
        Explanation { headline, attributes, noise: changed.noise, consequence }
    }
}

/// A replacement is explained by what forces it. Text loses the mark on some lists and the JSON of 0.x has none, and then
/// any attribute may be the one.
fn decides(planned: &Planned, attribute: &ChangedAttribute) -> bool {
    let is_marked = !planned.replace_paths.is_empty() || !matches!(planned.reason, None | Some(Reason::CannotUpdate));
    attribute.forces_replacement || !(planned.action.is_replace() && is_marked)
}

/// Beside a real edit, the causes that change nothing real give way.
fn headline(planned: &Planned, attributes: &[(ChangedAttribute, Option<Diagnosis>)]) -> Option<Diagnosis> {
    let deciding = attributes.iter().filter(|(attribute, _)| decides(planned, attribute));
    let causes: Vec<&Diagnosis> = deciding.filter_map(|(_, why)| why.as_ref()).collect();
    let is_edited = causes.iter().any(|why| why.cause == Cause::Edited);
    let rank = |why: &&&Diagnosis| {
        let gives_way = match why.cause {
            Cause::Equivalent | Cause::Unexplained => true,
            Cause::Imported | Cause::Volatile | Cause::Deferred => is_edited,
            _ => false,
        };
        // An attribute that cannot be explained may be a real change, so the rest must not call the whole harmless.
        (gives_way, why.cause == Cause::Equivalent, why.cause, why.is_obvious)
    };
    causes.iter().min_by_key(rank).map(|&why| why.clone())
}
