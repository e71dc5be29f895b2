//! Reads from the source whether an expression may be known only after apply. `aws_subnet.app.id` may, and so may a
//! local that holds it. `var.names` and `data.aws_vpc.main.id` are known while planning.

use crate::fix::site::Site;
use crate::model::{NodeKind, Origin};
use crate::syntax::Expr;

/// Whether the expression is a reference to a managed resource.
pub fn refers_to_resource<'a>(site: Site<'a>, expr: &'a Expr) -> bool {
    site.target(expr).is_some_and(|(target, _)| target.block.kind.text == "resource")
}

/// Whether any part of the expression depends on a resource or on a module's output.
pub fn is_computed<'a>(site: Site<'a>, expr: &'a Expr) -> bool {
    let mut is_computed = false;
    expr.walk(&mut |part| {
        if let Some((target, _)) = site.target(part) {
            is_computed |= gives_computed_value(target);
        }
    });
    is_computed
}

fn gives_computed_value(target: Site) -> bool {
    match target.block.kind.text.as_str() {
        "resource" | "module" => true,
        "data" => false,
        _ => definition_is_computed(target),
    }
}

/// Follows a local or a variable back to where its value starts. What cannot be followed may be computed.
fn definition_is_computed(target: Site) -> bool {
    let graph = &target.cx.model.graph;
    let Some(node) = target.node() else { return false };
    graph.trace(node, "value").iter().any(|trail| match trail.origin {
        Origin::Block(reference) => graph[reference.target].kind == NodeKind::Resource,
        Origin::Unseen(_) => true,
        Origin::Call { .. } | Origin::Leaf(_) => false,
    })
}
