//! Changes that bear on access and that data/grants.tsv does not describe. Each is reported as not analysed.

use super::arguments::{Arguments, TypeFacts, Types};
use super::values::{Side, Values};
use super::{Gap, Risk};
use crate::analysis::changed::changed;
use crate::analysis::words;
use crate::catalog::bearing::{ArgumentBearing, TypeBearing};
use crate::catalog::grants::Claim;
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, InstanceId};
use crate::value::first_name;

/// A reason names this many arguments, and counts the others.
const MAX_NAMED: usize = 4;

pub fn gaps(values: &Values, types: &mut Types) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for (id, instance, _) in values.analysis.model.changes().filter(|(_, instance, _)| instance.address.is_managed()) {
        let facts = types.of(instance);
        let change = Change { values, id, facts, bearing: facts.bearing(instance) };
        gaps.extend(match values.action(id) {
            Action::Create => change.created(),
            Action::Delete => change.deleted(),
            Action::Update => change.edited(),
            Action::Replace { .. } => change.replaced(),
            Action::Unrecognised => change.unrecognised(),
            Action::NoOp | Action::Read | Action::Forget => None,
        });
    }
    for lost_child in values.analysis.lost_children() {
        let instance = &values.analysis.model[lost_child.child];
        let facts = types.of(instance);
        let change = Change { values, id: lost_child.child, facts, bearing: facts.bearing(instance) };
        gaps.extend(change.lost_with(lost_child.parent));
    }
    gaps
}

struct Change<'c, 'q, 'a> {
    values: &'c Values<'q, 'a>,
    id: InstanceId,
    facts: &'c TypeFacts,
    bearing: TypeBearing,
}

impl Change<'_, '_, '_> {
    fn is_modelled(&self) -> bool {
        !self.facts.rows.is_empty()
    }

    fn created(&self) -> Option<Gap> {
        let arguments = self.arguments();
        let giving = giving(&arguments);
        let (may_gain, may_lose) = match self.bearing {
            _ if self.is_modelled() => (false, false),
            TypeBearing::Grant => (true, false),
            TypeBearing::Limit => (switches_off(&arguments, ArgumentBearing::Limit, Side::After), true),
            TypeBearing::Policy => (!switches_off(&arguments, ArgumentBearing::Grant, Side::After), true),
            TypeBearing::Principal | TypeBearing::Ordinary | TypeBearing::Unrelated => (false, false),
        };
        let may_lose = may_lose && !self.values.parents.is_new(self.id, &[]);
        let risk = Risk::of(may_lose, may_gain || !giving.is_empty())?;
        let subject = if may_gain || may_lose { "creating it".into() } else { format!("its {}", listed(&giving)) };
        Some(self.gap(&subject, risk))
    }

    fn deleted(&self) -> Option<Gap> {
        let risk = match self.bearing {
            TypeBearing::Principal if !self.shows_all_its_access() => Risk::Loss,
            _ if self.is_modelled() => return None,
            TypeBearing::Grant => Risk::Loss,
            TypeBearing::Limit if self.values.parents.is_deleted(self.id) => return None,
            TypeBearing::Limit => Risk::Gain,
            TypeBearing::Policy if self.values.parents.is_deleted(self.id) => {
                let arguments = self.facts.arguments(&self.values.analysis.model[self.id]);
                if switches_off(&arguments, ArgumentBearing::Grant, Side::Before) {
                    return None;
                }
                Risk::Loss
            }
            TypeBearing::Policy => Risk::Either,
            TypeBearing::Principal | TypeBearing::Ordinary | TypeBearing::Unrelated => return None,
        };
        Some(self.gap("deleting it", risk))
    }

    /// It goes with its parent, and has no line in the plan.
    fn lost_with(&self, parent: InstanceId) -> Option<Gap> {
        let risk = match self.bearing {
            _ if self.is_modelled() => return None,
            TypeBearing::Grant | TypeBearing::Principal => Risk::Loss,
            TypeBearing::Limit => Risk::Gain,
            TypeBearing::Policy => Risk::Either,
            TypeBearing::Ordinary | TypeBearing::Unrelated => return None,
        };
        let parent = &self.values.analysis.model[parent].address;
        Some(self.gap(&format!("losing it with the old `{parent}`"), risk))
    }

    /// Whether the rows of a principal list what it has, as they do for a role or a managed policy.
    fn shows_all_its_access(&self) -> bool {
        self.facts.rows.iter().any(|row| row.claim == Claim::Copy || row.gives.is_document())
    }

    fn edited(&self) -> Option<Gap> {
        let resource_type = self.values.analysis.model[self.id].resource_type();
        let arguments = self.arguments();
        let mut paths = Vec::new();
        let mut risks = Vec::new();
        for (path, argument) in &arguments {
            if let Some(risk) = argument.risk(resource_type, path) {
                paths.push(path.as_str());
                risks.push(risk);
            }
        }
        let risk = risks.into_iter().reduce(Risk::and)?;
        Some(self.gap(&format!("the change to {}", listed(&paths)), risk))
    }

    fn replaced(&self) -> Option<Gap> {
        let risk = match self.bearing {
            // The new one has a new id, and starts without what the old one was given.
            TypeBearing::Principal if !self.shows_all_its_access() => {
                if giving(&self.arguments()).is_empty() {
                    Risk::Loss
                } else {
                    Risk::Either
                }
            }
            TypeBearing::Grant | TypeBearing::Limit | TypeBearing::Policy if !self.is_modelled() => Risk::Either,
            _ => return self.edited(),
        };
        Some(self.gap("replacing it", risk))
    }

    fn unrecognised(&self) -> Option<Gap> {
        if self.bearing.is_about_access() && !self.is_modelled() {
            return Some(self.gap("its action", Risk::Either));
        }
        self.edited()
    }

    /// Those that really change, as opposed to what the provider works out again.
    fn arguments(&self) -> Arguments {
        let model = self.values.analysis.model;
        let mut arguments = self.facts.arguments(&model[self.id]);
        if !arguments.is_empty() {
            let real = changed(model, self.id).real;
            arguments.retain(|path, _| {
                let name = first_name(path);
                let kind = catalog::attribute_kind(model[self.id].resource_type(), name);
                let is_real = real.iter().any(|attribute| attribute.name == name);
                is_real && kind != Some(AttributeKind::Computed) && !self.is_yet_to_be_read_back(name)
            });
        }
        arguments
    }

    /// Text alone does not tell an unknown block that the config writes from one that the provider will fill in.
    fn is_yet_to_be_read_back(&self, name: &str) -> bool {
        let model = self.values.analysis.model;
        let instance = &model[self.id];
        instance.action().creates()
            && instance.after().get(name).is_unknown()
            && model.is_written(self.id, name).is_none()
            && catalog::claims_of(instance.resource_type()).any(|claim| claim.attribute == Some(name))
    }

    fn gap(&self, subject: &str, risk: Risk) -> Gap {
        let effect = match risk {
            Risk::Loss => "take access away",
            Risk::Gain => "give access",
            Risk::Either => "give access or take it away",
        };
        Gap { through: self.id, reason: format!("{subject} may {effect}"), risk }
    }
}

fn switches_off(arguments: &Arguments, bearing: ArgumentBearing, side: Side) -> bool {
    arguments.values().any(|argument| argument.bearing() == bearing && argument.is_switched_off(side))
}

/// The paths of the arguments that give access after the apply.
fn giving(arguments: &Arguments) -> Vec<&str> {
    let giving = arguments.iter().filter(|(path, argument)| argument.gives(path.contains('.')));
    giving.map(|(path, _)| path.as_str()).collect()
}

/// Such as "`acl`, `grant` and `policy`".
pub fn listed(paths: &[&str]) -> String {
    words::list_up_to(MAX_NAMED, paths)
}
