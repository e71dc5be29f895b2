//! Ignores changes to just the part of an argument that differs on every run.

use std::collections::BTreeSet;

use crate::analysis::Finding;
use crate::catalog;
use crate::fix::edit::literal;
use crate::fix::{Context, Fix};
use crate::model::NodeKind;
use crate::syntax::Body;
use crate::value::{Operator, Term, Unknown, Value};

/// A tag only describes, so freezing one changes nothing that the object does.
const TAG_ARGUMENTS: [&str; 2] = ["tags", "labels"];

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    let annotation = finding.annotations.first()?;
    let (site, node) = (cx.site_of_annotation(annotation)?, &cx.model.graph[annotation.node?]);
    let (kind, argument) = (site.block.label(0)?, annotation.argument.as_deref()?);
    if node.kind != NodeKind::Resource || catalog::is_trigger(kind, argument) {
        return None;
    }
    let mut paths = BTreeSet::new();
    for declared in cx.model.of_block(&node.symbol).iter().filter_map(|&id| cx.model[id].declared.as_ref()) {
        let place = Place { kind, path: String::new(), dotted: String::new() };
        place.in_body(&site.block.body, argument, declared.get(argument), &mut paths);
    }
    let paths = Vec::from_iter(paths);
    let listed = paths.iter().map(|path| format!("`{path}`")).collect::<Vec<_>>().join(", ");
    let mut fix = Fix::safe(
        format!("Ignore changes to {listed} of `{}`.", site.name()),
        format!("no change to {listed} of `{}`", site.name()),
    );
    let calls = node.argument(argument).map_or(&[][..], |argument| &argument.calls);
    fix.holds_for_any_caller = calls.iter().any(|function| Operator::Function(function.as_str()).is_volatile());
    fix.add_to_lifecycle(site, "ignore_changes", &paths);
    if !paths.iter().all(|path| TAG_ARGUMENTS.iter().any(|tags| path.starts_with(&format!("{tags}[\"")))) {
        fix.risk(format!("Terraform will ignore every later edit of {listed} too."));
    }
    for declared in cx.model.of_block(&node.symbol).iter().filter_map(|&id| cx.model[id].declared.as_ref()) {
        if declared.get(argument).any_operand(&mut is_volatile_in_one_arm) {
            fix.risk(format!("Where its condition gives a fixed value, Terraform will ignore edits of {listed} too."));
        }
        if declared.get(argument).any_operand(&mut may_be_overridden) {
            fix.risk(format!("Where a later map in `merge` sets {listed}, Terraform will ignore edits of that too."));
        }
    }
    (!paths.is_empty()).then_some(fix)
}

/// As in `var.stamp ? timestamp() : var.release`. An arm that leaves the tag out gives nothing to edit.
fn is_volatile_in_one_arm(value: &Value) -> bool {
    let Some((Operator::Conditional, [_, arms @ ..])) = value.as_call() else { return false };
    let is_fixed = |arm: &Value| !is_volatile(arm) && !arm.is_blank() && arm.as_map().is_none();
    arms.iter().any(is_volatile) && arms.iter().any(is_fixed)
}

/// As in `merge({ Built = timestamp() }, var.tags)`.
fn may_be_overridden(value: &Value) -> bool {
    let Some((Operator::Function("merge"), maps)) = value.as_call() else { return false };
    maps.iter().skip_while(|map| !is_volatile(map)).any(|map| map.is_unknown() && !is_volatile(map))
}

fn is_volatile(value: &Value) -> bool {
    value.any(&mut |part| part.as_unknown().is_some_and(Unknown::is_volatile))
}

/// A nested block, as `ignore_changes` and as the catalog spell it, each ready to take a further name.
struct Place<'a> {
    kind: &'a str,
    path: String,
    dotted: String,
}

impl Place<'_> {
    fn in_body(&self, body: &Body, name: &str, value: &Value, paths: &mut BTreeSet<String>) {
        let (path, dotted) = (format!("{}{name}", self.path), format!("{}{name}", self.dotted));
        let blocks: Vec<_> = body.blocks_of(name).collect();
        // The members of a set have no positions to name.
        let has_positions = blocks.len() == value.items().len() && catalog::is_set(self.kind, &dotted) == Some(false);
        if !is_volatile(value) {
        } else if let Some(keys) = volatile_keys(value) {
            paths.extend(keys.into_iter().map(|key| format!("{path}[{}]", literal(key))));
        } else if has_positions && !blocks.is_empty() {
            for (index, (block, members)) in blocks.iter().zip(value.items()).enumerate() {
                let place = Place { kind: self.kind, path: format!("{path}[{index}]."), dotted: format!("{dotted}.") };
                let members = members.as_map().into_iter().flat_map(|members| members.iter());
                members.for_each(|(name, value)| place.in_body(&block.body, name, value, paths));
            }
        } else {
            paths.insert(path);
        }
    }
}

/// `None` unless the value is a map whose volatile entries can all be named.
fn volatile_keys(value: &Value) -> Option<Vec<&str>> {
    match (value, value.as_unknown().map(Unknown::term)) {
        (Value::Map(map), _) => {
            Some(map.iter().filter(|(_, it)| is_volatile(it)).map(|(key, _)| key.as_str()).collect())
        }
        (_, Some(Term::Call { operator, args })) if operator.borrowed() == Operator::Function("merge") => args
            .iter()
            .filter(|it| is_volatile(it))
            .map(volatile_keys)
            .collect::<Option<Vec<_>>>()
            .map(|all| all.concat()),
        _ => None,
    }
}
