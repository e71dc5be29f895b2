//! Reads the output of `terraform show -json`.

mod configuration;
mod document;
mod expression;
mod objects;
mod providers;
mod resources;
mod typed;

use serde::de::IgnoredAny;
use serde_json::error::Category;

use super::ReadError;
use crate::model::{Model, OutputChange, PlanInfo, Tool};
use crate::value::{Address, JsonCursor, Secrets, Text, Value};
use document::{Document, Raw};
use objects::{Objects, decode, decode_after};

/// The text holds one document or several in a row.
pub fn read(text: &str, secrets: &mut Secrets) -> Result<Vec<Model>, ReadError> {
    let (mut rest, mut models) = (text, Vec::new());
    // A wrapper or a code fence may go on after the last document.
    while rest.trim_start().starts_with('{') {
        let (document, after) = typed::read(rest.trim_start()).ok_or_else(|| fault(text))?;
        models.push(lower(&document, secrets)?);
        rest = after;
    }
    if models.is_empty() { Err(ReadError::OtherJson) } else { Ok(models) }
}

/// Why a text could not be read. serde's own messages quote the input.
fn fault(text: &str) -> ReadError {
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    while text.get(documents.byte_offset()..).is_some_and(|rest| rest.trim_start().starts_with('{'))
        && let Some(document) = documents.next()
    {
        if let Err(error) = document {
            let (line, column) = (error.line(), error.column());
            return match error.classify() {
                Category::Eof => ReadError::CutOffJson { line, column },
                _ => ReadError::InvalidJson { line, column },
            };
        }
    }
    let first = JsonCursor::new(text).skip().unwrap_or_default();
    if Value::from_json(first).is_none() { ReadError::BadValue } else { ReadError::OtherJson }
}

fn lower(document: &Document<'_>, secrets: &mut Secrets) -> Result<Model, ReadError> {
    document.must_be_a_plan()?;
    let variables = variables(document, secrets)?;
    let outputs = outputs(document, secrets)?;
    let (graph, provider_of_block) = configuration::lower(document, secrets)?;
    let mut objects = Objects::new(secrets);
    let mut instances = resources::lower(document, &mut objects)?;
    let copies = objects.finish(&mut instances);
    let hide = |output: OutputChange| OutputChange {
        before: copies.hide(output.before),
        after: copies.hide(output.after),
        ..output
    };
    let failed = document.errored == Some(true);
    let mut model = Model::new(instances, graph);
    model.set_providers(|node| provider_of_block.get(&node).cloned());
    model.providers = providers::lower(document)?;
    model.gaps = gaps(document);
    model.plan = Some(PlanInfo {
        tool: tool(document),
        version: document.terraform_version.as_ref().map(|version| version.0.clone()),
        complete: !failed && document.deferred_changes.is_empty(),
        failed,
        variables: variables.into_iter().map(|(name, value)| (name, copies.hide(value))).collect(),
        outputs: outputs.into_iter().map(hide).collect(),
        ..PlanInfo::default()
    });
    Ok(model)
}

fn tool(document: &Document<'_>) -> Tool {
    let mut providers = document.resource_changes.iter().flatten().filter_map(|change| change.provider_name);
    if providers.any(|name| name.get().starts_with("\"registry.opentofu.org/")) {
        Tool::OpenTofu
    } else {
        Tool::Terraform
    }
}

/// The values carry no mask. Only the configuration says which variables are sensitive.
fn variables(document: &Document<'_>, secrets: &mut Secrets) -> Result<Vec<(Text, Value)>, ReadError> {
    let declared = document.configuration.as_ref().map(|configuration| &configuration.root_module.variables);
    let mut variables = Vec::new();
    for (name, variable) in &document.variables {
        let value = decode(variable.value)?;
        let is_sensitive = declared.and_then(|all| all.get(name)).is_some_and(|declared| declared.sensitive);
        variables.push((name.0.clone(), if is_sensitive { secrets.conceal(&value) } else { value }));
    }
    Ok(variables)
}

fn outputs(document: &Document<'_>, secrets: &mut Secrets) -> Result<Vec<OutputChange>, ReadError> {
    let declared = document.configuration.as_ref().map(|configuration| &configuration.root_module.outputs);
    let saved = document.prior_state.as_ref().map(|state| &state.values.outputs);
    for output in saved.into_iter().flat_map(|saved| saved.values()).filter(|output| output.sensitive) {
        secrets.conceal(&decode(output.value)?);
    }
    let mut outputs = Vec::new();
    for (name, change) in &document.output_changes {
        let is_marked = |mask: Raw<'_>| mask.is_some_and(|mask| mask.get().contains("true"));
        let is_sensitive = is_marked(change.before_sensitive)
            || is_marked(change.after_sensitive)
            || declared.and_then(|all| all.get(name)).is_some_and(|output| output.sensitive)
            || saved.and_then(|all| all.get(name)).is_some_and(|output| output.sensitive);
        let [before, after] = [decode(change.before)?, decode_after(change)?]
            .map(|value| if is_sensitive { secrets.conceal(&value) } else { value });
        if change.actions.iter().any(|action| action.0 != "no-op") {
            outputs.push(OutputChange { name: name.0.clone(), before, after });
        }
    }
    Ok(outputs)
}

fn gaps(document: &Document<'_>) -> Vec<String> {
    let deferred = document.deferred_changes.iter().map(|deferred| &deferred.resource_change.address.0);
    let mut gaps: Vec<_> = deferred.map(|address| super::deferral_gap(address)).collect();
    gaps.extend(document.action_invocations.iter().map(|action| super::invocation_gap(&action.address.0)));
    if document.complete == Some(false) && document.errored != Some(true) && document.deferred_changes.is_empty() {
        gaps.push("the plan was made with -target, so other changes may be pending".into());
    }
    gaps
}

fn parse_address(text: &str, entry: usize) -> Result<Address, ReadError> {
    Address::parse(text).ok_or(ReadError::BadEntry(entry + 1))
}
