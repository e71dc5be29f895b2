//! Keeps sensitive values out of the model, and finds the source text that would show them.

use rustc_hash::FxHashSet;

use super::inputs::{Given, Written};
use super::module::{ItemKind, block_type};
use super::tree::Tree;
use crate::catalog;
use crate::model::{ConfigInfo, Graph, NodeId};
use crate::source::Span;
use crate::syntax::{Body, Expr, ExprKind};
use crate::value::{Secret, Text, Value};

/// Turns the strings and numbers in a value into tokens, so that nothing computed from them can show them.
/// Keys, booleans and what is blank stay, since `count` and `for_each` often hang on them.
pub(super) fn conceal(value: &Value, secrets: &mut Vec<Text>) -> Value {
    let mut each = |part: &Value| conceal(part, secrets);
    match value {
        Value::List(items) => Value::list(items.iter().map(each)),
        Value::Set(items) => Value::set(items.iter().map(each)),
        Value::Map(map) => Value::map(map.iter().map(|(key, part)| (key.clone(), each(part)))),
        Value::Json(inner) => Value::Json(each(inner).into()),
        // The known parts of a term may be the secret, but a bare reference holds none.
        Value::Unknown(unknown) if !unknown.term().operands().is_empty() => {
            Value::call("sensitive", vec![value.clone()])
        }
        _ => match value.to_text().filter(|text| !text.is_empty() && value.as_bool().is_none()) {
            Some(text) => {
                let secret = Secret::declared(&text);
                secrets.extend(value.as_str().is_some().then_some(text));
                Value::Secret(secret)
            }
            None => value.clone(),
        },
    }
}

/// Conceals what lies at a dotted path, in every element of the lists on the way.
pub(super) fn conceal_at(value: &Value, path: &str, secrets: &mut Vec<Text>) -> Value {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match value {
        _ if path.is_empty() => conceal(value, secrets),
        Value::List(items) => Value::list(items.iter().map(|item| conceal_at(item, path, secrets))),
        Value::Map(map) if map.get(name).is_some() => Value::map(map.iter().map(|(key, part)| {
            (key.clone(), if key == name { conceal_at(part, rest, secrets) } else { part.clone() })
        })),
        _ => value.clone(),
    }
}

/// Adds the expressions of sensitive arguments, variables and outputs, and of all that feeds them.
pub(super) fn mark_spans(tree: &Tree, given: &Given, graph: &Graph, info: &mut ConfigInfo) {
    // Which variable a broken line was meant to set cannot be told.
    for file in &given.files {
        let line = |span: Span| file.source.line_span(file.source.line_of(span.start));
        info.sensitive_spans.extend(file.errors.iter().filter_map(|error| line(error.span)));
    }
    let mut feeding: Vec<NodeId> = Vec::new();
    for call in &tree.calls {
        for (item, &id) in call.module.items.iter().zip(&call.nodes) {
            let mut spans = Vec::new();
            match item.kind {
                ItemKind::Resource(_) => {
                    catalog::sensitive_paths(&item.catalog_type())
                        .for_each(|path| spans_at(item.body(), path, &mut spans));
                }
                ItemKind::Variable | ItemKind::Output if item.is_sensitive() => feeding.push(id),
                _ => {}
            }
            if graph[id].arguments.iter().flat_map(|argument| &argument.calls).any(|function| function == "sensitive") {
                let mut wrapped = |expr: &Expr| match &expr.kind {
                    ExprKind::Call(call) if call.name.text == "sensitive" => {
                        spans.extend(call.arguments.iter().map(|it| it.span))
                    }
                    _ => {}
                };
                match item.local() {
                    Some(local) => local.value.walk(&mut wrapped),
                    None => item.body().walk(&mut wrapped),
                }
            }
            if spans.is_empty() {
                continue;
            }
            info.sensitive_spans.extend(spans.iter().copied());
            let is_inside = |span: Span| spans.iter().any(|secret: &Span| secret.contains(span));
            for argument in &graph[id].arguments {
                let references = argument.references.iter().filter(|reference| reference.span.is_some_and(is_inside));
                feeding.extend(references.map(|reference| reference.target));
            }
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(id) = feeding.pop() {
        let node = &graph[id];
        let Some(declared) = tree.declaration(id).filter(|_| !node.is_resource_or_data() && seen.insert(id)) else {
            continue;
        };
        let body = &declared.block.body;
        let mut written = vec![
            declared.attribute.map(|local| &local.value).or_else(|| body.value("default").or(body.value("value"))),
        ];
        if let ("variable", Some(name)) = (declared.block.kind.text.as_str(), declared.block.label(0)) {
            match node.module.and_then(|caller| tree.declaration(caller)) {
                Some(caller) => written.push(caller.block.body.value(name)),
                None => written.extend(given.all(name).iter().map(|assignment| match &assignment.value {
                    Written::Expression(expr) => Some(expr),
                    Written::Text(_) => None,
                })),
            }
        }
        // A bare reference shows nothing, and is what the reader needs in order to follow a trace.
        let shows_text = |expr: &&Expr| expr.unwrapped().as_reference().is_none();
        info.sensitive_spans.extend(written.into_iter().flatten().filter(shows_text).map(|expr| expr.span));
        let value = node.argument("value").filter(|_| declared.block.kind.text != "module");
        feeding.extend(value.iter().flat_map(|value| &value.references).map(|reference| reference.target));
    }
}

fn spans_at(body: &Body, path: &str, spans: &mut Vec<Span>) {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    spans.extend(body.value(name).map(|value| value.span));
    for block in body.blocks.iter().filter(|block| block_type(block) == name) {
        let content = block.body.blocks_of("content").next().filter(|_| block.kind.text == "dynamic").unwrap_or(block);
        if rest.is_empty() { spans.push(content.body.span) } else { spans_at(&content.body, rest, spans) }
    }
}
