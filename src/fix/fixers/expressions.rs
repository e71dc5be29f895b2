//! Reads the shape of HCL expressions and nested blocks, for the fixers that must find the part to rewrite.

use crate::config::split_reference;
use crate::syntax::{Body, Expr, ExprKind, Step, StepKind};

/// The functions whose result holds nothing but their arguments, or the elements of those.
const PASS_THROUGH_FUNCTIONS: [&str; 9] =
    ["coalesce", "compact", "concat", "distinct", "flatten", "one", "tolist", "toset", "try"];

/// The bodies in which a dotted path's last name can be set, and that name. For `route.gateway_id` these are the body
/// of each `route` block and the `content` of each `dynamic "route"`.
pub fn bodies_at<'a, 'p>(body: &'a Body, path: &'p str) -> (Vec<&'a Body>, &'p str) {
    let Some((block_type, rest_of_path)) = path.split_once('.') else {
        return (vec![body], path);
    };
    let dynamic_blocks = body.blocks_of("dynamic").filter(|block| block.label(0) == Some(block_type));
    let contents = dynamic_blocks.flat_map(|block| block.body.blocks_of("content"));

    let mut bodies = Vec::new();
    for block in body.blocks_of(block_type).chain(contents) {
        let (inner_bodies, _) = bodies_at(&block.body, rest_of_path);
        bodies.extend(inner_bodies);
    }
    (bodies, rest_of_path.rsplit('.').next().unwrap_or(rest_of_path))
}

/// The expressions that may become the value, or one of its elements, unchanged. Those of `concat([a], x ? [b] : c)`
/// are `a`, `b` and `c`.
pub fn possible_values(expr: &Expr) -> Vec<&Expr> {
    let expr = expr.unwrapped();
    match &expr.kind {
        ExprKind::Tuple(items) => items.iter().flat_map(possible_values).collect(),
        ExprKind::Conditional(conditional) => {
            [possible_values(&conditional.then), possible_values(&conditional.otherwise)].concat()
        }
        ExprKind::For(for_expr) if for_expr.key.is_none() => possible_values(&for_expr.value),
        ExprKind::Call(call) if PASS_THROUGH_FUNCTIONS.contains(&call.name.text.as_str()) => {
            call.arguments.iter().flat_map(possible_values).collect()
        }
        _ => vec![expr],
    }
}

/// The arguments, if the expression is a call of this function. A call that ends in `...` does not show them all.
pub fn call_arguments<'a>(expr: &'a Expr, function: &str) -> Option<&'a [Expr]> {
    match &expr.unwrapped().kind {
        ExprKind::Call(call) if call.name.text == function && !call.expand_last => Some(&call.arguments),
        _ => None,
    }
}

/// The argument of `values(...)`, or else the expression itself.
pub fn without_values(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Call(call) if call.name.text == "values" => call.arguments.first().unwrap_or(expr),
        _ => expr,
    }
}

/// The attribute that the steps after a resource's name read, past any index or splat: `id` of `[0].id` or `[*].id`.
pub fn first_attribute(steps: &[Step]) -> Option<&str> {
    steps.iter().find_map(|step| match &step.kind {
        StepKind::Splat(inner_steps) => first_attribute(inner_steps),
        _ => step.as_attribute(),
    })
}

/// The attribute that an expression such as `subnet.vpc_id` or `subnets[*].vpc_id` reads in its last step.
pub fn last_attribute(expr: &Expr) -> Option<&str> {
    let ExprKind::Traversal(_, steps) = &expr.kind else { return None };
    first_attribute(std::slice::from_ref(steps.last()?))
}

/// The expression between the brackets, if the step is an index.
pub fn index_of(step: &Step) -> Option<&Expr> {
    match &step.kind {
        StepKind::Index(index) => Some(index),
        _ => None,
    }
}

/// Whether a reference picks its instance by a loop variable, as `aws_subnet.app[name].id` does by `name`.
pub fn is_indexed_by(expr: &Expr, variable: &str) -> bool {
    let Some((_, [first_step, ..])) = split_reference(expr) else { return false };
    index_of(first_step).is_some_and(|index| matches!(&index.kind, ExprKind::Variable(name) if name == variable))
}

/// The block's `count` or `for_each`, whichever it has.
pub fn count_or_for_each(body: &Body) -> Option<&Expr> {
    body.value("count").or(body.value("for_each"))
}
