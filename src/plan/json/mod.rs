//! Reads the output of `terraform show -json`.

mod completeness;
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
use crate::model::{Gap, GapKind, Model, OutputChange, PlanInfo, Tool};
use crate::value::{Address, JsonCursor, Secrets, Text, Value};
use document::{Document, Raw};
use objects::{Objects, decode, decode_after};

/// Why some JSON is no plan.
pub struct Refusal {
    pub error: ReadError,
    /// Whether it may stand where a plan should. The output of `validate -json` or `init -json` does not.
    pub may_hide_a_plan: bool,
}

/// Reads the plans at the start of the text. Returns the text from the first thing on that is no plan, and if that is
/// JSON, why it is none.
pub fn read_leading<'a>(text: &'a str, models: &mut Vec<Model>, secrets: &mut Secrets) -> (&'a str, Option<Refusal>) {
    let mut rest = text;
    while rest.trim_start().starts_with('{') {
        let Some((document, after)) = typed::read(rest.trim_start()) else {
            return (rest, Some(Refusal { error: fault(rest), may_hide_a_plan: true }));
        };
        match lower(&document, secrets) {
            Ok(model) => models.push(model),
            Err(error) => {
                let may_hide_a_plan = match error {
                    ReadError::OtherJson => false,
                    ReadError::EventStream => document.is_event_of_a_plan(),
                    _ => true,
                };
                return (rest, Some(Refusal { error, may_hide_a_plan }));
            }
        }
        rest = after;
    }
    (rest, None)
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
    let mut model = Model::new(instances, graph);
    model.set_providers(|node| provider_of_block.get(&node).cloned());
    model.providers = providers::lower(document)?;
    model.gaps = gaps(document);
    let mut info = PlanInfo {
        tool: tool(document),
        version: document.terraform_version.as_ref().map(|version| version.0.clone()),
        refresh_only: completeness::is_refresh_only(document, &model),
        invocations: document.action_invocations.iter().map(|action| action.address.0.to_string()).collect(),
        variables: variables.into_iter().map(|(name, value)| (name, copies.hide(value))).collect(),
        outputs: outputs.into_iter().map(hide).collect(),
        ..PlanInfo::default()
    };
    for reason in completeness::reasons(document, &model) {
        info.add_incomplete(reason);
    }
    model.plan = Some(info);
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
        if !change.is_no_op() {
            outputs.push(OutputChange { name: name.0.clone(), before, after });
        }
    }
    Ok(outputs)
}

fn gaps(document: &Document<'_>) -> Vec<Gap> {
    let deferred = document.deferred_changes.iter().map(|deferred| &deferred.resource_change.address.0);
    let mut gaps: Vec<_> = deferred.map(|address| super::deferral_gap(address)).collect();
    for _ in &document.deferred_action_invocations {
        gaps.push(Gap::new(GapKind::IncompletePlan, "an action was deferred to a later plan"));
    }
    if document.complete == Some(false) && document.errored != Some(true) && gaps.is_empty() {
        gaps.push(Gap::new(GapKind::IncompletePlan, "the plan was made with -target, so other changes may be pending"));
    }
    gaps
}

fn parse_address(text: &str, entry: usize) -> Result<Address, ReadError> {
    Address::parse(text).ok_or(ReadError::BadEntry(entry + 1))
}
