//! Hashes of syntax that leave out where it stands and how it is laid out, so that two versions can be compared.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::syntax::{Block, Body, Expr, ExprKind, For, Name, Step, StepKind, TemplatePart};

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn expr(expression: &Expr) -> u64 {
    let expression = expression.unwrapped();
    let own = match &expression.kind {
        ExprKind::Bool(value) => hash(value),
        ExprKind::Number(text) | ExprKind::String(text) | ExprKind::Variable(text) => hash(text),
        ExprKind::Template(parts) => return template(parts),
        ExprKind::Traversal(base, path) => return hash((expr(base), steps(path))),
        ExprKind::Call(call) => hash((&call.name.text, call.expand_last)),
        ExprKind::Unary(operator, _) => hash(operator),
        ExprKind::Binary(operator, ..) => hash(operator),
        ExprKind::For(written) => for_head(written),
        ExprKind::Null | ExprKind::Tuple(_) | ExprKind::Object(_) | ExprKind::Conditional(_) | ExprKind::Parens(_) => 0,
    };
    let mut children = Vec::new();
    expression.for_each_child(&mut |child| children.push(expr(child)));
    hash((std::mem::discriminant(&expression.kind), own, children))
}

/// One hash for each entry of an object, and a single one for anything else.
pub fn expr_parts(expression: &Expr) -> Vec<u64> {
    match &expression.unwrapped().kind {
        ExprKind::Object(items) => items.iter().map(|item| hash((expr(&item.key), expr(&item.value)))).collect(),
        _ => vec![expr(expression)],
    }
}

/// The names that a `for` binds, and what it makes.
pub fn for_head(written: &For) -> u64 {
    hash((loop_names(&written.key_name, &written.value_name), written.key.is_some(), written.grouped))
}

fn loop_names(key: &Option<Name>, value: &Name) -> u64 {
    hash((key.as_ref().map(|name| &name.text), &value.text))
}

pub fn steps(path: &[Step]) -> u64 {
    let step = |step: &Step| match &step.kind {
        StepKind::Attribute(name) => hash(("attribute", name)),
        StepKind::Index(key) => hash(("index", expr(key))),
        StepKind::Splat(each) => hash(("splat", steps(each))),
    };
    hash(path.iter().map(step).collect::<Vec<_>>())
}

fn template(parts: &[TemplatePart]) -> u64 {
    let part = |part: &TemplatePart| match part {
        TemplatePart::Literal(text) => hash(("literal", text)),
        TemplatePart::Interpolation(inner) => expr(inner),
        TemplatePart::If(test) => hash((expr(&test.condition), template(&test.then), template(&test.otherwise))),
        TemplatePart::For(each) => {
            hash((loop_names(&each.key_name, &each.value_name), expr(&each.collection), template(&each.body)))
        }
    };
    hash(parts.iter().map(part).collect::<Vec<_>>())
}

pub fn body(body: &Body) -> u64 {
    hash(body_parts(body))
}

/// One hash for each argument and nested block.
pub fn block_parts(block: &Block) -> Vec<u64> {
    body_parts(&block.body)
}

fn body_parts(inside: &Body) -> Vec<u64> {
    let mut parts: Vec<u64> = inside.attributes.iter().map(|it| hash((&it.name.text, expr(&it.value)))).collect();
    // The order of arguments means nothing. That of nested blocks does.
    parts.sort_unstable();
    for nested in &inside.blocks {
        parts.push(hash((&nested.kind.text, nested.label(0), body(&nested.body))));
    }
    parts
}
