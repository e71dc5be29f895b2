//! Predicts what a policy will be that the plan shows as `(known after apply)`.
//!
//! If a `data.aws_iam_policy_document` is deferred, the plan shows every policy that uses it as unknown. Yet the plan
//! still lists the document's statements, so the document can be rendered here as the provider will render it. That
//! takes two steps:
//!
//! 1. [`documents`] renders each deferred document.
//! 2. Each unknown attribute is tied to its policy: by its expression in the config, or else by [`pairing`].

mod documents;
mod json_template;
mod pairing;
mod similarity;
mod stale_values;
#[cfg(test)]
mod tests;
mod unknowns;

use std::fmt;

use rustc_hash::FxHashMap;

pub(super) use documents::DocumentRenderer;
pub(super) use json_template::parse_json_template;
pub(super) use unknowns::fill_unknowns;

use super::Analysis;
use crate::catalog::{self, PolicyKind};
use crate::model::{Action, Instance, InstanceId};
use crate::policy::Policy;
use crate::value::{Address, Text, Value, split_name};

/// What ties an attribute to its predicted value. The most reliable comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// The plan's own arguments, or the evaluated config.
    Evaluated,
    /// The attribute's only reference in plan JSON. That does not show whether the expression alters the document.
    Reference,
    /// Similarity to the attribute's old value, or a block of the same name.
    Inferred,
}

/// A reason why a value may turn out otherwise than predicted. It is displayed as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Uncertainty {
    /// An argument such as `source_policy_documents` is assumed to pass on the documents that it refers to as they are.
    AssumedUse {
        argument: Text,
        /// Their addresses, as a list for the sentence.
        documents: String,
    },
    /// Plan text may have lost some lines of this document.
    IncompleteText(Address),
    /// The policy contains an attribute that the provider plans as unchanged, although `argument` changes it.
    StaleValue {
        instance: Address,
        argument: &'static str,
        attribute: &'static str,
    },
    /// So many values in it are known only after apply.
    UnknownValues(usize),
    Sensitive,
}

impl fmt::Display for Uncertainty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Uncertainty::AssumedUse { argument, documents } => {
                write!(f, "Plan JSON does not show how `{argument}` uses {documents}.")
            }
            Uncertainty::IncompleteText(document) => write!(f, "Some of the text of `{document}` may be missing."),
            Uncertainty::StaleValue { instance, argument, attribute } => {
                write!(f, "`{instance}` changes its `{argument}`, and the provider still plans its old `{attribute}`.")
            }
            Uncertainty::UnknownValues(1) => f.write_str("1 value is not known until apply."),
            Uncertainty::UnknownValues(count) => write!(f, "{count} values are not known until apply."),
            Uncertainty::Sensitive => f.write_str("Part of it is sensitive."),
        }
    }
}

/// The value that a document or an attribute is expected to have after the apply.
#[derive(Clone, Debug)]
pub struct Predicted {
    /// For a data source its document, and for an attribute its new value.
    pub value: Value,
    /// The deferred document that an attribute takes its value from.
    pub source: Option<InstanceId>,
    pub basis: Basis,
    pub uncertainties: Vec<Uncertainty>,
}

impl Predicted {
    pub fn is_certain(&self) -> bool {
        self.uncertainties.is_empty() && self.basis != Basis::Inferred
    }

    /// Whether the apply is certain to find that the policy means the same as it did `before`.
    pub fn is_certainly_same_policy(&self, before: &Value) -> bool {
        self.is_certain() && Policy::parse(before).is_some_and(|before| Some(before) == Policy::parse(&self.value))
    }
}

/// One top-level attribute of one instance.
#[derive(Clone, Copy, PartialEq, Eq)]
struct InstanceAttribute<'a> {
    id: InstanceId,
    name: &'a Text,
}

/// Every prediction for one plan.
#[derive(Debug, Default)]
pub struct Predictions {
    documents: FxHashMap<InstanceId, Predicted>,
    attributes: FxHashMap<InstanceId, Vec<(Text, Predicted)>>,
    first_attribute_by_document: FxHashMap<InstanceId, (InstanceId, Text)>,
}

impl Predictions {
    pub fn new(analysis: &Analysis) -> Predictions {
        let model = analysis.model;
        let mut renderer = DocumentRenderer::new(analysis);
        let mut predictions = Predictions::default();

        for (id, _, planned) in model.changes() {
            if planned.action == Action::Read
                && let Some(document) = renderer.render(id)
            {
                predictions.documents.insert(id, document);
            }
        }
        // A prediction comes from a deferred document or from an expression in the config, and there is neither.
        if predictions.documents.is_empty() && !model.evidence().has_config() {
            return predictions;
        }

        let without_expression = predictions.add_from_config(analysis, &mut renderer);
        for (attribute, predicted) in
            pairing::pair_with_documents(analysis, &predictions.documents, &without_expression)
        {
            predictions.add(attribute, predicted);
        }
        predictions
    }

    /// Predicts the unknown attributes from their expressions in the config, and returns those that have none to go by.
    fn add_from_config<'a>(
        &mut self,
        analysis: &Analysis<'a>,
        renderer: &mut DocumentRenderer,
    ) -> Vec<InstanceAttribute<'a>> {
        let mut without_expression = Vec::new();
        for (id, instance, _) in analysis.model.changes() {
            if !self.may_have_predictable_attribute(instance) {
                continue;
            }
            for name in unknown_attributes(instance) {
                let attribute = InstanceAttribute { id, name };
                let declared = instance.declared.as_ref().map(|declared| declared.get(name));
                let Some(declared) = declared.filter(|declared| !has_unevaluated_part(declared)) else {
                    without_expression.push(attribute);
                    continue;
                };
                // An unset argument is computed by the provider. Any other JSON counts as a policy only if it contains
                // a deferred document, or if the catalog says that the attribute holds one.
                if !declared.is_null()
                    && let Some(predicted) = renderer.predict_attribute(instance.after().get(name), declared)
                    && (predicted.source.is_some() || PolicyAttribute::of(instance, name).is_some())
                {
                    self.add(attribute, predicted);
                }
            }
        }
        without_expression
    }

    /// Any attribute may take a deferred document. If there is none, only the types that hold policies are looked at,
    /// so that the other objects of a large plan are never decoded.
    fn may_have_predictable_attribute(&self, instance: &Instance) -> bool {
        instance.address.is_managed()
            && (!self.documents.is_empty() || catalog::policy_attributes(instance.resource_type()).next().is_some())
    }

    fn add(&mut self, InstanceAttribute { id, name }: InstanceAttribute, predicted: Predicted) {
        if let Some(document) = predicted.source {
            self.first_attribute_by_document.entry(document).or_insert((id, name.clone()));
        }
        self.attributes.entry(id).or_default().push((name.clone(), predicted));
    }

    /// The policy that a deferred data source will render.
    pub fn of_document(&self, id: InstanceId) -> Option<&Predicted> {
        self.documents.get(&id)
    }

    /// The value that an unknown attribute of a managed resource will have.
    pub fn of_attribute(&self, id: InstanceId, attribute: &str) -> Option<&Predicted> {
        let (_, predicted) = self.attributes.get(&id)?.iter().find(|(name, _)| name == attribute)?;
        Some(predicted)
    }

    /// The first instance and attribute whose prediction comes from this document.
    pub fn first_attribute_using(&self, document: InstanceId) -> Option<&(InstanceId, Text)> {
        self.first_attribute_by_document.get(&document)
    }
}

fn unknown_attributes(instance: &Instance) -> Vec<&Text> {
    let Some(attributes) = instance.after().as_map() else { return Vec::new() };
    attributes.iter().filter(|(_, value)| value.has_unknown()).map(|(name, _)| name).collect()
}

/// Whether the evaluator lost track of some part of a value, as it does at a module that is not installed.
fn has_unevaluated_part(value: &Value) -> bool {
    value.any_operand(&mut |part| *part == Value::opaque())
}

/// What the catalog knows about a top-level attribute that holds a policy.
#[derive(Clone, Copy)]
struct PolicyAttribute {
    /// If the attribute is a list of blocks, the member of each that holds a policy, such as the `policy` of an
    /// `inline_policy`.
    block_member: Option<&'static str>,
    /// Trust and resource policies have a `Principal` in their statements, and identity policies do not.
    names_principals: bool,
}

impl PolicyAttribute {
    fn of(instance: &Instance, attribute: &str) -> Option<PolicyAttribute> {
        for (path, policy_kind) in catalog::policy_attributes(instance.resource_type()) {
            let (name, block_member) = split_name(path);
            if name == attribute {
                return Some(PolicyAttribute { block_member, names_principals: policy_kind != PolicyKind::Identity });
            }
        }
        None
    }
}
