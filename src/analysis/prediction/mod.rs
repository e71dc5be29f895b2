//! What a policy that the plan shows as `(known after apply)` will be.

mod documents;
mod pairing;
mod stale;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

pub(super) use documents::{DocumentRenderer, fill_unknowns, parse_json_template};

use super::Analysis;
use crate::catalog;
use crate::model::{Action, Instance, InstanceId};
use crate::policy::Policy;
use crate::value::{Text, Value};

/// What ties an attribute to its predicted value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// The plan's own arguments, or the evaluated config.
    Evaluated,
    /// Plan JSON's one reference. It does not show whether the expression does more than pass the document on.
    Reference,
    /// Likeness to the old value, or a like name.
    Inferred,
}

/// Why a value may turn out otherwise.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// A sentence about the place where the value comes from.
    Source(String),
    UnknownValues(usize),
    Sensitive,
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Doubt::Source(sentence) => f.write_str(sentence),
            Doubt::UnknownValues(1) => f.write_str("1 value is not known until apply."),
            Doubt::UnknownValues(count) => write!(f, "{count} values are not known until apply."),
            Doubt::Sensitive => f.write_str("Part of it is sensitive."),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Predicted {
    /// For a data source its document, and for an attribute its new value.
    pub value: Value,
    /// The deferred document that an attribute takes its value from.
    pub source: Option<InstanceId>,
    pub basis: Basis,
    pub uncertainties: Vec<Doubt>,
}

impl Predicted {
    pub fn is_certain(&self) -> bool {
        self.uncertainties.is_empty() && self.basis != Basis::Inferred
    }

    /// Whether the apply will find that the policy means what it did.
    pub fn is_certainly_same_policy(&self, before: &Value) -> bool {
        self.is_certain() && Policy::parse(before).is_some_and(|before| Some(before) == Policy::parse(&self.value))
    }
}

#[derive(Debug, Default)]
pub struct Predictions {
    documents: FxHashMap<InstanceId, Predicted>,
    attributes: FxHashMap<InstanceId, Vec<(Text, Predicted)>>,
    first_users: FxHashMap<InstanceId, (InstanceId, Text)>,
}

impl Predictions {
    pub fn new(analysis: &Analysis) -> Predictions {
        let (model, mut renderer) = (analysis.model, DocumentRenderer::new(analysis));
        let mut predictions = Predictions::default();
        for (id, _, _) in model.changes().filter(|(_, _, planned)| planned.action == Action::Read) {
            predictions.documents.extend(renderer.render(id).map(|document| (id, document)));
        }
        let has_documents = !predictions.documents.is_empty();
        if !has_documents && !model.evidence().has_config() {
            return predictions;
        }

        let mut unpaired = Vec::new();
        for (id, instance, _) in model.changes().filter(|(_, instance, _)| instance.address.is_managed()) {
            for name in open_attributes(instance, has_documents) {
                match instance.declared.as_ref().map(|declared| declared.get(name)) {
                    Some(Value::Null) => {}
                    Some(declared) if declared.any_operand(&mut is_opaque) => unpaired.push((id, name)),
                    Some(declared) => {
                        let predicted = renderer.attribute(instance.after().get(name), declared);
                        predictions.add(id, name, predicted.filter(|new| is_policy(instance, name, new)));
                    }
                    None => unpaired.push((id, name)),
                }
            }
        }
        for (id, name, predicted) in pairing::pair(analysis, &predictions.documents, &unpaired) {
            predictions.add(id, name, Some(predicted));
        }
        predictions
    }

    fn add(&mut self, id: InstanceId, name: &str, predicted: Option<Predicted>) {
        if let Some(predicted) = predicted {
            if let Some(document) = predicted.source {
                self.first_users.entry(document).or_insert((id, name.into()));
            }
            self.attributes.entry(id).or_default().push((name.into(), predicted));
        }
    }

    pub fn of_document(&self, id: InstanceId) -> Option<&Predicted> {
        self.documents.get(&id)
    }

    /// An attribute whose prediction comes from this document.
    pub fn first_attribute_using(&self, document: InstanceId) -> Option<&(InstanceId, Text)> {
        self.first_users.get(&document)
    }

    pub fn of_attribute(&self, id: InstanceId, attribute: &str) -> Option<&Predicted> {
        self.attributes.get(&id)?.iter().find(|(name, _)| name == attribute).map(|(_, predicted)| predicted)
    }
}

/// The attributes with an unknown value that may be a policy. Any attribute may take a deferred document.
fn open_attributes(instance: &Instance, has_documents: bool) -> impl Iterator<Item = &Text> {
    let holds_policies = has_documents || catalog::policy_attributes(instance.resource_type()).next().is_some();
    let attributes = holds_policies.then(|| instance.after().as_map()).flatten().into_iter().flat_map(|map| map.iter());
    attributes.filter(|(_, value)| value.has_unknown()).map(|(name, _)| name)
}

/// The path to the policy within an attribute, where the catalog knows one, and whether it names principals.
fn policy_in(instance: &Instance, attribute: &str) -> Option<(Option<&'static str>, bool)> {
    catalog::policy_attributes(instance.resource_type()).find_map(|(path, kind)| {
        let (name, inner) = path.split_once('.').map_or((path, None), |(name, inner)| (name, Some(inner)));
        (name == attribute).then_some((inner, kind != catalog::PolicyKind::Identity))
    })
}

fn is_policy(instance: &Instance, attribute: &str, predicted: &Predicted) -> bool {
    predicted.source.is_some() || policy_in(instance, attribute).is_some()
}

/// Whether the evaluator lost track of the value, as it does at a module that is not installed.
fn is_opaque(value: &Value) -> bool {
    *value == Value::opaque()
}
