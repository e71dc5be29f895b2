//! `volatile-value`: an argument is new on every run, and nothing ignores it.

use rustc_hash::FxHashMap;

use super::merging::merge_instances;
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity};
use crate::catalog;
use crate::model::{Action, Instance, InstanceId, Model, NodeId, Origin};
use crate::source::Span;
use crate::value::{AttrPath, Operator, Step, Term, Value};

/// A part of an argument that is new on every run.
pub struct Volatile<'a> {
    pub path: AttrPath,
    pub function: &'a str,
    /// False where it is only one of the values that the argument may take.
    pub is_certain: bool,
}

#[derive(Clone, Debug)]
pub struct VolatileValue;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let model = analysis.model;
    let (mut findings, mut reads, mut calls) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
    for (id, instance) in model.instances().filter(|(_, instance)| may_recur(instance)) {
        let mut parts = unignored(model, id);
        parts.sort_by_key(|part| (part.path.0.first().cloned(), !part.is_certain));
        parts.dedup_by_key(|part| part.path.0.first().cloned());
        for part in parts {
            if instance.address.is_data() {
                reads.insert(instance.address.as_str(), findings.len());
            }
            let key = (model.node_id(id), part.path.0.first().cloned(), part.function);
            findings.push(finding(model, id, &part, *calls.entry(key).or_insert_with(|| call(model, id, &part))));
        }
    }
    if !reads.is_empty() {
        add_readers(model, &reads, &mut findings);
    }
    merge_instances(findings).into_iter().chain(in_providers(model)).collect()
}

/// A plan in which the resource stays as it is, or goes away, shows that nothing recurs.
fn may_recur(instance: &Instance) -> bool {
    instance.planned.is_none() || !matches!(instance.action(), Action::NoOp | Action::Delete | Action::Forget)
}

/// The volatile parts of an instance's arguments that `ignore_changes` leaves in.
pub fn unignored(model: &Model, id: InstanceId) -> Vec<Volatile<'_>> {
    let mut parts = Vec::new();
    if let Some(declared) = model[id].declared.as_ref().filter(|declared| declared.any(&mut is_volatile)) {
        collect(declared, &AttrPath::default(), true, &mut parts);
    }
    let ignored = model.node(id).map_or(&[][..], |node| &node.lifecycle.ignore_changes);
    // Positions in a dynamic block are not known, so they play no part in the match.
    let names =
        |path: &AttrPath| path.0.iter().filter(|step| matches!(step, Step::Name(_))).cloned().collect::<Vec<_>>();
    parts.retain(|part| {
        let path = names(&part.path);
        let is_write_only = matches!(path.last(), Some(Step::Name(name)) if name.ends_with("_wo"));
        !is_write_only
            && !ignored.iter().map(names).any(|ignored| path.starts_with(&ignored) || ignored.starts_with(&path))
    });
    parts
}

fn is_volatile(value: &Value) -> bool {
    value.as_unknown().is_some_and(|unknown| unknown.is_volatile())
}

fn collect<'a>(value: &'a Value, path: &AttrPath, is_certain: bool, parts: &mut Vec<Volatile<'a>>) {
    let mut each = |values: &mut dyn Iterator<Item = &'a Value>, is_certain| {
        values.for_each(|value| collect(value, path, is_certain, parts));
    };
    match (value, value.as_call()) {
        (Value::Map(map), _) => {
            let volatile = map.iter().filter(|(_, part)| part.any(&mut is_volatile));
            volatile.for_each(|(key, part)| collect(part, &path.then(Step::Name(key.clone())), is_certain, parts));
        }
        (Value::List(items) | Value::Set(items), _) => {
            let volatile = items.iter().enumerate().filter(|(_, part)| part.any(&mut is_volatile));
            volatile.for_each(|(index, part)| collect(part, &path.then(Step::Index(index)), is_certain, parts));
        }
        (_, Some((Operator::Function("merge" | "concat" | "tomap" | "tolist" | "toset" | "sensitive"), operands))) => {
            each(&mut operands.iter(), is_certain);
        }
        (_, Some((Operator::Conditional, [_, arms @ ..]) | (Operator::Function("try" | "coalesce"), arms))) => {
            each(&mut arms.iter(), false)
        }
        (_, Some((Operator::Index, [arms @ Value::Map(_), _]))) => each(&mut arms.children(), false),
        (_, Some((Operator::For, [_, Value::Null, element, _]))) => {
            collect(element, &path.then(Step::Index(0)), false, parts)
        }
        _ => parts.extend(source(value).map(|(function, always)| Volatile {
            path: path.clone(),
            function,
            is_certain: is_certain && always,
        })),
    }
}

/// The volatile function that a single value is computed from, and whether it always is.
fn source(value: &Value) -> Option<(&str, bool)> {
    let possibly = |(function, _)| (function, false);
    let Value::Unknown(unknown) = value else { return value.children().find_map(source) };
    match value.as_call() {
        _ if !unknown.is_volatile() => None,
        Some((operator @ Operator::Function(function), _)) if operator.is_volatile() => Some((function, true)),
        // A test on the clock gives the same answer on most runs.
        Some((Operator::Conditional, [_, arms @ ..]) | (Operator::Function("try" | "coalesce"), arms)) => {
            arms.iter().find_map(source).map(possibly)
        }
        Some((Operator::Function("lookup"), [_, _, fallback])) => source(fallback).map(possibly),
        // Which part of the collection these take is not known.
        Some((
            Operator::Index
            | Operator::For
            | Operator::Filtered
            | Operator::Instances
            | Operator::Function("lookup" | "element" | "length" | "keys" | "timecmp"),
            _,
        )) => None,
        _ => unknown.term().operands().iter().find_map(source),
    }
}

/// The local, variable or output that calls the function, if any, and the argument that holds the call.
type Call = (Option<NodeId>, Option<Span>);

/// It is the same for all the instances of a block.
fn call(model: &Model, id: InstanceId, part: &Volatile) -> Option<Call> {
    let trails = model.graph.trace(model.node_id(id)?, part.path.attribute().unwrap_or_default());
    trails.iter().find_map(|trail| match trail.origin {
        Origin::Call { function, argument } if function == part.function => {
            Some((trail.via.last().copied(), argument.span))
        }
        _ => None,
    })
}

fn finding(model: &Model, id: InstanceId, part: &Volatile, call: Option<Call>) -> Finding {
    let (instance, Volatile { path, function, .. }) = (&model[id], part);
    let (argument, kind) = (path.attribute().unwrap_or_default(), instance.address.kind());
    let comes = if part.is_certain { "comes" } else { "can come" };
    let lead = format!("`{path}` of `{}` {comes} from `{function}()`", instance.address.block());
    let then = if part.is_certain { "so" } else { "and whenever it does," };
    let steady = if matches!(*function, "uuid" | "bcrypt") { "random_id" } else { "time_static" };
    let replacement = match *function {
        "bcrypt" => "Use the `bcrypt_hash` of a `random_password`".to_owned(),
        _ => format!("Take the value from a `{steady}` resource, which keeps it in the state"),
    };
    let ignore = format!("{replacement}, or add `{path}` to `ignore_changes`.");
    let (severity, message, help) = if instance.address.is_data() {
        let when = if *function == "plantimestamp" {
            "gives a new result in every plan"
        } else {
            "is read during every apply"
        };
        (Severity::Note, format!("{lead}, {then} the data source {when}."), format!("{replacement}."))
    } else if catalog::is_trigger(kind, argument) {
        let help =
            "If it should run only on a change, trigger it with a hash of what it depends on, such as `filesha256()`.";
        (Severity::Note, format!("{lead}, {then} it runs again on every apply."), help.to_owned())
    } else if *function == "plantimestamp" {
        (
            Severity::Warning,
            format!("{lead}, {then} the resource changes each time the clock moves that value on."),
            ignore,
        )
    } else {
        let message =
            format!("{lead}, {then} it is unknown in every plan and every apply updates or replaces the resource.");
        (if part.is_certain { Severity::Error } else { Severity::Warning }, message, ignore)
    };

    let (label, opening) = (format!("calls {function}()"), format!("{function}("));
    let finding = Finding::new(Problem::VolatileValue(VolatileValue), severity, message, help);
    match call {
        Some((Some(via), span)) => finding
            .at(Annotation::instance(model, id, Some(argument), "uses it"))
            .at(Annotation::node(model, via, None, label).with_span(span).narrowed(model, &opening)),
        _ => finding.at(Annotation::instance(model, id, Some(argument), label)
            .with_span(call.and_then(|(_, span)| span))
            .narrowed(model, &opening)),
    }
}

/// A data source that is read on every apply does harm only through the resources that use its result.
fn add_readers(model: &Model, reads: &FxHashMap<&str, usize>, findings: &mut [Finding]) {
    let read_in = |value: &Value| {
        let mut position = None;
        value.any_operand(&mut |part| {
            if let Some(Term::Attribute { instance, .. }) = part.as_unknown().map(|unknown| unknown.term()) {
                position = reads.get(instance.as_str()).copied();
            }
            position.is_some()
        });
        position
    };
    for (id, instance) in model.instances().filter(|(_, it)| it.address.is_managed() && may_recur(it)) {
        for (argument, value) in instance.declared.iter().filter_map(Value::as_map).flat_map(|map| map.iter()) {
            let mut ignored = model.node(id).into_iter().flat_map(|node| &node.lifecycle.ignore_changes);
            if let Some(finding) = read_in(value).and_then(|position| findings.get_mut(position))
                && finding.severity == Severity::Note
                && !ignored.any(|path| path.attribute().is_none_or(|name| name == argument))
                && !catalog::is_trigger(instance.address.kind(), argument)
            {
                finding.severity = Severity::Warning;
                finding
                    .message
                    .push_str(&format!(" `{}` uses its result, and so is in every plan.", instance.address.block()));
                finding.annotations.push(Annotation::instance(model, id, Some(argument), "uses its result"));
            }
        }
    }
}

/// Default tags and labels go onto every resource of the provider.
fn in_providers(model: &Model) -> impl Iterator<Item = Finding> {
    let providers = model.config.iter().flat_map(|config| &config.providers);
    providers.flat_map(|provider| {
        let defaults = provider.spans.iter().filter(|(name, _)| name.starts_with("default_"));
        defaults.filter_map(|(name, span)| {
            let mut parts = Vec::new();
            collect(provider.arguments.get(name), &AttrPath::of(name), true, &mut parts);
            let ignored = provider.arguments.get("ignore_tags");
            let Volatile { path, function, is_certain } = parts.first().filter(|_| ignored.is_null())?;
            let message = format!(
                "`{path}` of the provider `{}` comes from `{function}()`, so every apply changes every resource that takes these defaults.",
                provider.name
            );
            let severity = if *is_certain && *function != "plantimestamp" { Severity::Error } else { Severity::Warning };
            let address = format!("provider.{}", provider.name).into();
            let annotation = Annotation { address, span: Some(*span), label: "is new on every run".into(), ..Annotation::default() };
            Some(Finding::new(Problem::VolatileValue(VolatileValue), severity, message, "Remove it from the defaults, or give it a fixed value.").at(annotation))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::findings;
    use super::*;

    #[test]
    fn severity_follows_where_the_value_ends_up() {
        let resource =
            |kind: &str, body: &str| format!("variable \"open\" {{}}\nresource \"{kind}\" \"it\" {{\n{body}\n}}\n");
        let topic = |body: &str| resource("aws_sns_topic", body);
        let stamped = "tags = merge(var.open, { At = timestamp() })";
        let data = "data \"x\" \"sas\" { start = timestamp() }\n";
        for (main, want) in [
            (topic("name = \"a-${formatdate(\"YYYY\", timestamp())}\""), &[Severity::Error][..]),
            (topic(stamped), &[Severity::Error]),
            (topic(&format!("{stamped}\nlifecycle {{ ignore_changes = [tags[\"Other\"]] }}")), &[Severity::Error]),
            (topic(&format!("{stamped}\nlifecycle {{ ignore_changes = [tags[\"At\"]] }}")), &[]),
            (topic(&format!("{stamped}\nlifecycle {{ ignore_changes = all }}")), &[]),
            (
                topic("count = 3\nname = uuid()") + "resource \"x\" \"follows\" { name = aws_sns_topic.it[0].name }",
                &[Severity::Error],
            ),
            (topic("name = var.open ? uuid() : \"a\""), &[Severity::Warning]),
            (topic("name = false ? uuid() : \"a\""), &[]),
            (topic("name = plantimestamp()"), &[Severity::Warning]),
            (topic("name = merge(var.open, { At = timestamp() }).name"), &[]),
            (topic("password_wo = uuid()\nprovisioner \"local-exec\" { command = timestamp() }"), &[]),
            (resource("null_resource", "triggers = { always = timestamp() }"), &[Severity::Note]),
            (data.to_owned(), &[Severity::Note]),
            (topic("name = data.x.sas.token") + data, &[Severity::Warning]),
            ("provider \"aws\" {\n default_tags { tags = { At = timestamp() } }\n}".into(), &[Severity::Error]),
        ] {
            assert_eq!(
                findings(crate::analysis::RuleId::VolatileValue, &main)
                    .iter()
                    .map(|it| it.severity)
                    .collect::<Vec<_>>(),
                want,
                "{main}"
            );
        }
    }
}
