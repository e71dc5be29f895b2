//! `never-converges`: the provider reads an argument back in another form, so every plan shows the same change again.
//!
//! For example, an argument is given a KMS key's ARN, and the provider stores the bare key id in the state.

use super::local_names::local_address;
use super::merging::merge_instances;
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, keys, names};
use crate::catalog::{self, Instead, Spelling};
use crate::model::{Instance, InstanceId, Model, NodeId};
use crate::value::{Address, Text, Value, first_name};

/// An argument whose value in the config differs from the one in the state, although both mean the same.
#[derive(Clone, Debug)]
pub struct NeverConverges {
    pub address: Address,
    /// The resource's block, if the input shows it.
    pub node: Option<NodeId>,
    /// The top-level argument or nested block that holds the value.
    pub argument: Text,
    pub mismatch: Mismatch,
}

/// How the value in the state comes to differ. This rule finds only the first. The other two are causes of a
/// replacement in a plan, which `fix` turns into findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// A row of the catalog says that the provider reads the value back in another form.
    ReadBackDifferently,
    /// Import could not read the argument, so the state lacks it.
    NotImported,
    /// The two values differ only in whitespace.
    WhitespaceOnly,
}

impl NeverConverges {
    fn message(&self, spelling: &Spelling) -> String {
        let effect = if spelling.replaces { "replaces" } else { "updates" };
        format!(
            "Every apply {effect} `{}` because of `{}`: {}.",
            self.address, spelling.attribute, spelling.explanation
        )
    }
}

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let model = analysis.model;
    let mut findings = Vec::new();
    for (id, instance) in model.instances().filter(|(_, instance)| names::is_live(instance)) {
        let Some(arguments) = configured_arguments(instance) else { continue };
        // A row with nothing to write `instead` only says which values mean the same, and describes no problem.
        for spelling in catalog::spellings(instance.resource_type()).filter(|spelling| spelling.instead.is_some()) {
            let is_ignored = model.node(id).is_some_and(|node| node.lifecycle.ignores_some_of(spelling.attribute));
            if !is_ignored && let Some(value) = first_misread_value(instance, arguments, spelling) {
                findings.extend(finding(model, id, spelling, &value));
            }
        }
    }
    merge_instances(findings)
}

/// Without the config, only the values of an instance that the plan changes are known to come from the config.
fn configured_arguments(instance: &Instance) -> Option<&Value> {
    if instance.declared.is_none() && instance.change().is_some() {
        return Some(instance.after());
    }
    instance.declared.as_ref()
}

/// The first value at the row's attribute that the provider will read back in another form.
fn first_misread_value(instance: &Instance, arguments: &Value, spelling: &Spelling) -> Option<Value> {
    // A plan that leaves the instance alone shows that this version of the provider accepts all its values.
    if !instance.before().is_null() && instance.change().is_none() {
        return None;
    }
    // The same goes for a value that the state holds already, unless it may be what forces a replacement.
    let values_in_state = keys::values_at(instance.before(), spelling.attribute);
    let is_accepted = |value: &Value| values_in_state.contains(value) && !instance.action().is_replace();

    let values = keys::values_at(arguments, spelling.attribute);
    values.into_iter().find(|value| is_misread(spelling, value) && !is_accepted(value))
}

fn is_misread(spelling: &Spelling, value: &Value) -> bool {
    if let Some(text) = value.to_text() {
        return spelling.misreads_text(&text);
    }
    if let Some((address, attribute)) = names::reference(value) {
        return spelling.misreads_reference(address.resource_type(), attribute);
    }
    // A template such as "arn:aws:kms:${var.region}:..." can still match a row's pattern by its known parts. A row
    // that computes a normal form needs the whole text.
    let has_normal_form = spelling.normal("").is_some();
    if value.pieces().len() < 2 || has_normal_form {
        return false;
    }
    // Each unknown piece becomes a character that only a wildcard in the pattern can match.
    let known_parts: String = value.pieces().iter().map(|piece| piece.as_str().unwrap_or("\0")).collect();
    spelling.misreads_text(&known_parts)
}

fn finding(model: &Model, id: InstanceId, spelling: &Spelling, value: &Value) -> Option<Finding> {
    let argument = first_name(spelling.attribute);
    let problem = NeverConverges {
        address: model[id].address.clone(),
        node: model.node_id(id),
        argument: argument.into(),
        mismatch: Mismatch::ReadBackDifferently,
    };
    let message = problem.message(spelling);
    let finding = Finding::new(Problem::NeverConverges(problem), Severity::Error, message, help(spelling, value)?);
    Some(finding.at(Annotation::instance(model, id, Some(argument), "is read back in another form")))
}

/// What to write in place of the value. `None` if the row cannot say that for this value.
fn help(spelling: &Spelling, value: &Value) -> Option<String> {
    let help = match spelling.instead? {
        Instead::Attribute(name) => match names::reference(value) {
            Some((referenced, _)) => format!("Write `{}.{name}`.", local_address(referenced)),
            None => format!("Write the `{name}` of the object itself, from its resource or a data source."),
        },
        Instead::Argument(name) => format!("Rename the argument to `{name}`."),
        Instead::Normal => format!("Write `{}`.", spelling.normal(&value.to_text()?)?),
        Instead::Advice(advice) => format!("Write {advice}."),
    };
    Some(help)
}
