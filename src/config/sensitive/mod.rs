//! Keeps sensitive values out of the model, and finds the source text that would show them.

mod arguments;
mod flow;
mod planned;
mod unparsed;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::ParsedFile;
use super::context::{Context, Request};
use crate::model::{ConfigInfo, Instance};
use crate::source::{Span, Spans};
use crate::value::{Secret, Text, Value, is_ordinary};
use planned::HiddenPaths;

/// Turns the strings and numbers in a value into tokens, so that nothing computed from them can show them.
/// Keys, booleans and what is blank stay, since `count` and `for_each` often hang on them.
pub(super) fn conceal(value: &Value, secrets: &mut Vec<Text>) -> Value {
    if let Value::Map(map) = value {
        secrets.extend(map.keys().filter(|key| !is_ordinary(key)).cloned());
    }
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

/// Marks the source that must not be shown, and adds the secrets that only the plan or the flow of values gives away.
pub(super) fn mark_source(context: Context, instances: &[Instance], info: &mut ConfigInfo, secrets: &mut Vec<Text>) {
    let Context { tree, graph, request: Request { assignments, plan, .. }, .. } = context;
    let hidden = plan.map(HiddenPaths::in_plan).unwrap_or_default();
    let mut found = arguments::follow_all(tree, assignments, graph, &hidden);
    if let Some(plan) = plan {
        planned::drop_shown(plan, &mut found.doubtful);
        planned::add_unseen_values(plan, instances, secrets);
    }
    secrets.append(&mut found.secrets);
    info.sensitive_spans.extend(found.spans);
    info.sensitive_spans.extend(found.doubtful.iter().map(|literal| literal.span));

    let mut seen = FxHashSet::default();
    let modules = tree.modules().filter(|module| seen.insert(Arc::as_ptr(module)));
    let config_files: Vec<&ParsedFile> = modules.flat_map(|module| &module.files).collect();
    let mut unparsed = Vec::new();
    for file in &config_files {
        unparsed.extend(unparsed::in_broken_blocks(file));
        unparsed.extend(unparsed::in_comments(file, &info.sensitive_spans));
    }
    for file in &assignments.files {
        unparsed.extend(unparsed::lines_with_errors(file));
        unparsed.extend(unparsed::in_comments(file, &info.sensitive_spans));
    }
    info.sensitive_spans.extend(unparsed);

    let mut keys = found.marked_keys;
    keys.retain(|key| !found.released_keys.contains(key));
    for file in config_files {
        drop_keys_in_the_open(file, &info.sensitive_spans, &mut keys);
    }
    info.sensitive_keys = keys;
}

/// A key that the config names in the open, as in `var.login.username`, is no secret.
fn drop_keys_in_the_open(file: &ParsedFile, masked: &Spans, keys: &mut FxHashSet<Text>) {
    if keys.is_empty() {
        return;
    }
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
    let mut start = 0;
    for piece in file.source.text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let span = Span { file: file.source.id, start, end: start + word.len() as u32 };
        if keys.contains(word) && masked.overlapping(span).is_empty() {
            keys.remove(word);
        }
        start += piece.len() as u32;
    }
}
