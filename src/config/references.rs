//! What an expression names, read from its syntax alone.

use smol_str::SmolStrBuilder;

use super::module::{ItemKind, Module};
use crate::syntax::{Expr, ExprKind, Step, StepKind};
use crate::value::{self, AttrPath, Key, Mode, Text};

/// The item that a reference starts with, and the steps that follow its name.
pub(super) fn resolve<'a>(module: &Module, root: &str, steps: &'a [Step]) -> Option<(usize, &'a [Step])> {
    let name = |index: usize| step_name(steps.get(index)?);
    let (kind, resource_type, taken) = match root {
        "var" => (ItemKind::Variable, "", 1),
        "local" => (ItemKind::Local, "", 1),
        "module" => (ItemKind::Call, "", 1),
        "data" => (ItemKind::Resource(Mode::Data), name(0)?, 2),
        "ephemeral" => (ItemKind::Resource(Mode::Ephemeral), name(0)?, 2),
        "resource" => (ItemKind::Resource(Mode::Managed), name(0)?, 2),
        "each" | "count" | "path" | "terraform" | "self" => return None,
        _ => (ItemKind::Resource(Mode::Managed), root, 1),
    };
    Some((module.find(kind, resource_type, name(taken - 1)?)?, steps.get(taken..)?))
}

/// The name that a reference starts with, such as `data.aws_vpc.main` or `each.value`, and the steps after it.
pub fn split_reference(expr: &Expr) -> Option<(String, &[Step])> {
    let (root, steps) = expr.as_reference()?;
    let (named, rest) = steps.split_at_checked(if matches!(root, "data" | "ephemeral") { 2 } else { 1 })?;
    let parts: Option<Vec<&str>> = std::iter::once(Some(root)).chain(named.iter().map(Step::as_attribute)).collect();
    Some((parts?.join("."), rest))
}

/// `.name` or `["name"]`.
pub(super) fn step_name(step: &Step) -> Option<&str> {
    match &step.kind {
        StepKind::Attribute(name) => Some(name),
        StepKind::Index(key) => key.as_str(),
        StepKind::Splat(_) => None,
    }
}

pub(super) fn literal_key(step: &Step) -> Option<Key> {
    match &step.kind {
        StepKind::Attribute(name) => Some(Key::Name(name.clone())),
        StepKind::Index(key) => match &key.kind {
            ExprKind::String(name) => Some(Key::Name(name.clone())),
            ExprKind::Number(digits) => digits.parse().ok().map(Key::Index),
            _ => None,
        },
        StepKind::Splat(_) => None,
    }
}

/// A reference that stands for itself, such as `aws.eu` or `aws_vpc.main[0]`. Old configs put them in quotes.
/// It ends before a key that is not a literal.
pub fn static_name(expr: &Expr) -> Option<Text> {
    let expr = expr.unwrapped();
    let Some((root, steps)) = expr.as_reference() else { return expr.as_str().map(Text::from) };
    let mut spelled = SmolStrBuilder::new();
    spelled.push_str(root);
    for step in steps {
        match (step.as_attribute(), literal_key(step)) {
            (Some(name), _) => [".", name].into_iter().for_each(|part| spelled.push_str(part)),
            (None, Some(key)) => spelled.push_str(&key.to_string()),
            (None, None) => break,
        }
    }
    Some(spelled.finish())
}

/// The key that [`static_name`] ends before.
pub(super) fn computed_key(expr: &Expr) -> Option<&Expr> {
    let last = expr.unwrapped().as_reference()?.1.last()?;
    match &last.kind {
        StepKind::Index(key) if literal_key(last).is_none() => Some(key),
        _ => None,
    }
}

/// An entry of `ignore_changes`.
pub(super) fn attribute_path(expr: &Expr) -> Option<AttrPath> {
    if let Some(quoted) = expr.as_str() {
        let step = |name: &str| name.parse().map_or_else(|_| value::Step::Name(name.into()), value::Step::Index);
        return Some(AttrPath(quoted.split('.').filter(|name| *name != "*").map(step).collect()));
    }
    let (root, steps) = expr.as_reference()?;
    let steps = steps.iter().map_while(|step| match literal_key(step)? {
        Key::Name(name) => Some(value::Step::Name(name)),
        Key::Index(index) => Some(value::Step::Index(index as usize)),
        Key::None | Key::Any => None,
    });
    Some(AttrPath(std::iter::once(value::Step::Name(root.into())).chain(steps).collect()))
}
