//! What a reference names, read from its syntax alone.
//!
//! The parser gives `data.aws_vpc.main.id` as the root `data` and the steps `.aws_vpc`, `.main` and `.id`.

use smol_str::SmolStrBuilder;

use super::declaration::DeclarationKind;
use super::module::{DeclarationId, Module};
use crate::syntax::{Expr, ExprKind, Step, StepKind};
use crate::value::{self, AttrPath, Key, Mode, Text};

/// The declaration that a reference starts with, and the steps that follow its name. `None` if the module does not
/// declare it, and for built-in names such as `each.key`.
pub(super) fn resolve<'a>(module: &Module, root: &str, steps: &'a [Step]) -> Option<(DeclarationId, &'a [Step])> {
    let (first, rest) = steps.split_first()?;
    let name = step_name(first)?;
    let declaration = match root {
        "var" => module.find(DeclarationKind::Variable, name),
        "local" => module.find(DeclarationKind::Local, name),
        "module" => module.find(DeclarationKind::ModuleCall, name),
        "data" => return resolve_resource(module, Mode::Data, name, rest),
        "ephemeral" => return resolve_resource(module, Mode::Ephemeral, name, rest),
        "resource" => return resolve_resource(module, Mode::Managed, name, rest),
        "each" | "count" | "path" | "terraform" | "self" => None,
        resource_type => module.find_resource(Mode::Managed, resource_type, name),
    };
    Some((declaration?, rest))
}

/// `steps` starts with the name of the resource.
fn resolve_resource<'a>(
    module: &Module,
    mode: Mode,
    resource_type: &str,
    steps: &'a [Step],
) -> Option<(DeclarationId, &'a [Step])> {
    let (name, rest) = steps.split_first()?;
    Some((module.find_resource(mode, resource_type, step_name(name)?)?, rest))
}

/// How many steps after this root belong to the name: two in `data.aws_vpc.main`, and one in `var.region`.
pub(super) fn steps_in_name(root: &str) -> usize {
    if matches!(root, "data" | "ephemeral") { 2 } else { 1 }
}

/// The name that a reference starts with, such as `data.aws_vpc.main` or `each.value`, and the steps after it.
pub fn split_reference(expr: &Expr) -> Option<(String, &[Step])> {
    let (root, steps) = expr.as_reference()?;
    let (name_steps, rest) = steps.split_at_checked(steps_in_name(root))?;
    let mut name = root.to_owned();
    for step in name_steps {
        name.push('.');
        name.push_str(step.as_attribute()?);
    }
    Some((name, rest))
}

/// The name in `.name` or `["name"]`.
pub(super) fn step_name(step: &Step) -> Option<&str> {
    match &step.kind {
        StepKind::Attribute(name) => Some(name),
        StepKind::Index(key) => key.as_str(),
        StepKind::Splat(_) => None,
    }
}

/// The key in `.name`, `["name"]` or `[0]`. `None` for a key that has to be evaluated.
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

/// The text of a reference that Terraform reads as a name and does not evaluate, such as `aws.eu` in `provider` or
/// `aws_vpc.main[0]` in `moved`. Old configs put these in quotes. The text ends before a key that is not a literal.
pub fn static_name(expr: &Expr) -> Option<Text> {
    let expr = expr.unwrapped();
    let Some((root, steps)) = expr.as_reference() else { return expr.as_str().map(Text::from) };
    let mut name = SmolStrBuilder::new();
    name.push_str(root);
    for step in steps {
        if let Some(attribute) = step.as_attribute() {
            name.push('.');
            name.push_str(attribute);
        } else if let Some(key) = literal_key(step) {
            name.push_str(&key.to_string());
        } else {
            break;
        }
    }
    Some(name.finish())
}

/// The final key of a reference if it has to be evaluated, such as `each.key` in `aws.regional[each.key]`.
pub(super) fn computed_key(expr: &Expr) -> Option<&Expr> {
    let (_, steps) = expr.unwrapped().as_reference()?;
    let last = steps.last()?;
    match &last.kind {
        StepKind::Index(key) if literal_key(last).is_none() => Some(key),
        _ => None,
    }
}

/// The path that an entry of `ignore_changes` names, such as `tags["Name"]`.
pub(super) fn attribute_path(expr: &Expr) -> Option<AttrPath> {
    if let Some(quoted) = expr.as_str() {
        return Some(quoted_attribute_path(quoted));
    }
    let (root, steps) = expr.as_reference()?;
    let mut path = vec![value::Step::Name(root.into())];
    for step in steps {
        match literal_key(step) {
            Some(Key::Name(name)) => path.push(value::Step::Name(name)),
            Some(Key::Index(index)) => path.push(value::Step::Index(index as usize)),
            Some(Key::None | Key::Any) | None => break,
        }
    }
    Some(AttrPath(path.into_iter().collect()))
}

/// Terraform 0.11 wrote a path as `"ingress.0.port"`, and `"*"` for all attributes, which is the empty path here.
fn quoted_attribute_path(quoted: &str) -> AttrPath {
    let names = quoted.split('.').filter(|name| *name != "*");
    let steps = names.map(|name| match name.parse() {
        Ok(index) => value::Step::Index(index),
        Err(_) => value::Step::Name(name.into()),
    });
    AttrPath(steps.collect())
}
