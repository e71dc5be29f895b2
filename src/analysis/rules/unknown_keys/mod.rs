//! `unknown-keys`: Terraform needs instance keys while planning, and these are known only after apply.

mod rewrite;
#[cfg(test)]
mod tests;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, errors, words};
use crate::model::{Diagnostic, LateKeys, Model, NodeId, Origin, Trail};
use crate::value::{Address, Operator, Term, Value};

const SUMMARIES: [&str; 3] = ["Invalid for_each argument", "Invalid count argument", "'count' cannot be computed"];
/// The same summaries head errors about a wrong type, a null and a sensitive value.
const OTHER_REASONS: [&str; 5] =
    ["is unsuitable", "ensitive value", "must not contain null", "is null", "must be a whole number"];
/// The places shown between a block and the source of its keys.
const MAX_STEPS_SHOWN: usize = 3;

#[derive(Clone, Debug)]
pub struct UnknownKeys;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let model = analysis.model;
    let mut late: Vec<&LateKeys> = model.config.iter().flat_map(|config| &config.late_keys).collect();
    late.sort_by_key(|late| late.node);
    late.dedup_by_key(|late| late.node);
    let by_node: FxHashMap<NodeId, &LateKeys> = late.iter().map(|late| (late.node, *late)).collect();

    let (mut findings, mut failed) = (Vec::new(), FxHashSet::default());
    let places = errors::ArgumentFinder::new(model);
    for error in errors::with_summary(model, &SUMMARIES) {
        let detail = errors::detail(error);
        if OTHER_REASONS.iter().any(|reason| detail.contains(reason)) && !detail.contains("until apply") {
            continue;
        }
        let argument = if error.summary.contains("for_each") { "for_each" } else { "count" };
        let mut nodes = places.arguments(error);
        nodes.retain(|(_, written)| written.name == argument);
        if nodes.iter().any(|(node, _)| by_node.contains_key(node)) {
            failed.extend(nodes.iter().map(|(node, _)| *node));
        } else {
            findings.push(unproved(model, error, argument, nodes.first().map(|(node, _)| *node)));
        }
    }
    // A plan that got to its end has worked out every key.
    if !model.evidence().shows_every_change() {
        findings.extend(late.iter().map(|late| proved(model, late, failed.contains(&late.node))));
    }
    findings
}

fn source_of(late: &LateKeys) -> Option<&Address> {
    match late.cause.as_unknown()?.term() {
        Term::Attribute { instance, .. } => Some(instance),
        _ => None,
    }
}

fn proved(model: &Model, late: &LateKeys, has_failed: bool) -> Finding {
    let (symbol, argument, cause) = (&model.graph[late.node].symbol, late.argument.as_str(), &late.cause);
    let subject = match argument {
        "for_each" => format!("The `for_each` keys of `{symbol}` depend"),
        _ => format!("The `{argument}` of `{symbol}` depends"),
    };
    let source = source_of(late);
    let when = match source {
        _ if has_failed => "Terraform must know the instances while planning, so this plan failed".to_owned(),
        None => "Every plan fails".to_owned(),
        Some(source) if source.is_data() => {
            "The plan fails whenever that data source has to wait for apply, as it does in a new environment".to_owned()
        }
        Some(source) => format!("The plan fails whenever `{}` is new or replaced", source.block()),
    };
    let message = format!("{subject} on `{}`, which is known only after apply. {when}.", shown(cause));
    let severity = if has_failed || source.is_none() { Severity::Error } else { Severity::Warning };

    let trails = model.graph.trace(late.node, argument);
    let trail = trails.iter().find(|trail| match (&trail.origin, source) {
        (Origin::Block(reference), Some(source)) => model.graph[reference.target].symbol == source.block(),
        (Origin::Call { function, .. }, None) => Operator::Function(*function).is_volatile(),
        _ => false,
    });
    let (help, example) = rewrite::for_config(model, late, trail);
    let mut finding = Finding { example, ..Finding::new(Problem::UnknownKeys(UnknownKeys), severity, message, help) };
    finding.annotations.push(Annotation::node(model, late.node, Some(argument), "must be known while planning"));
    finding.annotations.extend(trail.into_iter().flat_map(|trail| steps(model, trail)));
    let maker = source.and_then(|source| model.graph.find(source.block()));
    finding
        .annotations
        .extend(maker.map(|node| Annotation::node(model, node, None, "gives that value only during apply")));
    finding
}

/// A call is shown without its arguments, which may be secret.
fn shown(cause: &Value) -> String {
    match cause.as_call() {
        Some((Operator::Function(function), _)) => format!("{function}()"),
        _ => cause.to_string(),
    }
}

/// The last steps are the ones that show how the value gets in.
fn steps(model: &Model, trail: &Trail) -> Vec<Annotation> {
    let shown = trail.via.iter().skip(trail.via.len().saturating_sub(MAX_STEPS_SHOWN));
    let mut annotations: Vec<_> =
        shown.map(|&node| Annotation::node(model, node, Some("value"), "passes it on")).collect();
    if let (Some(last), Origin::Block(reference)) = (annotations.last_mut(), &trail.origin) {
        (last.span, last.label) = (reference.span.or(last.span), "takes it in".into());
    }
    annotations
}

/// Terraform failed, and the config is not at hand or does not show why.
fn unproved(model: &Model, error: &Diagnostic, argument: &str, node: Option<NodeId>) -> Finding {
    let name = node.map(|node| model.graph[node].symbol.to_string()).or_else(|| errors::block_name(error));
    let block = name.as_ref().map_or_else(|| "a block".to_owned(), |name| format!("`{name}`"));
    let place = if node.is_none() { errors::at_file_and_line(error) } else { String::new() };
    let trails = node.map(|node| model.graph.trace(node, argument)).unwrap_or_default();
    let mut suspects: Vec<NodeId> = (trails.iter())
        .filter_map(|trail| match trail.origin {
            Origin::Block(reference) => Some(reference.target),
            Origin::Unseen(module) => Some(module),
            _ => None,
        })
        .collect();
    suspects.sort();
    suspects.dedup();
    let which = match (suspects.is_empty(), &model.config) {
        (false, _) => format!(" It draws on {}.", words::list(suspects.iter().map(|&node| &model.graph[node].symbol))),
        (true, None) => " With `--config DIR`, whyplan names that value.".to_owned(),
        (true, Some(_)) => String::new(),
    };
    let message = format!(
        "The `{argument}` of {block}{place} depends on a value that is known only after apply, such as the id of a new \
         resource. Terraform must know the instances while planning, so this plan failed.{which}"
    );
    let (help, example) = rewrite::in_general(argument);
    let mut finding = Finding {
        example: Some(example),
        ..Finding::new(Problem::UnknownKeys(UnknownKeys), Severity::Error, message, help)
    };
    let label = "must be known while planning";
    finding.annotations.extend(match node {
        Some(node) => Some(Annotation::node(model, node, Some(argument), label)),
        None => name.map(|name| Annotation { address: name.into(), label: label.into(), ..Annotation::default() }),
    });
    finding.annotations.extend(
        suspects.iter().take(MAX_STEPS_SHOWN).map(|&node| Annotation::node(model, node, None, "may be the source")),
    );
    finding
}
