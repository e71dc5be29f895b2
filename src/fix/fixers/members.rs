//! The expressions that an argument's value is made of.

use crate::syntax::{Body, Expr, ExprKind};

/// The bodies that hold a dotted path's last name, and that name. A `dynamic` block counts as what it generates.
pub fn bodies_at<'a, 'p>(body: &'a Body, path: &'p str) -> (Vec<&'a Body>, &'p str) {
    let Some((block, rest)) = path.split_once('.') else { return (vec![body], path) };
    let generators = body.blocks_of("dynamic").filter(|it| it.label(0) == Some(block));
    let nested = body.blocks_of(block).chain(generators.flat_map(|it| it.body.blocks_of("content")));
    (nested.flat_map(|it| bodies_at(&it.body, rest).0).collect(), rest.rsplit('.').next().unwrap_or(rest))
}

/// The expressions that may become the value, or one of its elements, unchanged.
pub fn members(expr: &Expr) -> Vec<&Expr> {
    let expr = expr.unwrapped();
    match &expr.kind {
        ExprKind::Tuple(items) => items.iter().flat_map(members).collect(),
        ExprKind::Conditional(it) => [members(&it.then), members(&it.otherwise)].concat(),
        ExprKind::For(it) if it.key.is_none() => members(&it.value),
        ExprKind::Call(call) => match call.name.text.as_str() {
            "coalesce" | "compact" | "concat" | "distinct" | "flatten" | "one" | "tolist" | "toset" | "try" => {
                call.arguments.iter().flat_map(members).collect()
            }
            _ => vec![expr],
        },
        _ => vec![expr],
    }
}
