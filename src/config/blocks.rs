//! Reads the parts of a block that Terraform does not evaluate, such as a provider's `alias` or `sensitive = true`.

use crate::syntax::{Block, Body, Expr, ExprKind};
use crate::value::Text;

/// The type of a nested block. Both `ingress { .. }` and `dynamic "ingress" { .. }` have the type `ingress`.
pub fn block_type(block: &Block) -> &str {
    match block.label(0) {
        Some(label) if block.kind.text == "dynamic" => label,
        _ => &block.kind.text,
    }
}

/// The name by which resources refer to a `provider` block, such as `aws` or `aws.eu`.
pub fn provider_name(block: &Block) -> Text {
    let name = block.label(0).unwrap_or_default();
    match block.body.value("alias").and_then(Expr::as_str) {
        Some(alias) => smol_str::format_smolstr!("{name}.{alias}"),
        None => name.into(),
    }
}

/// Whether a `provider` block has arguments of its own. In a called module, a block with nothing but an `alias` only
/// says that the caller must pass that provider.
pub(super) fn configures_provider(block: &Block) -> bool {
    block.body.attributes.iter().any(|attribute| attribute.name.text != "alias")
}

/// An argument that must be written as `true` or `false`. Old configs put these in quotes.
pub(super) fn literal_bool(body: &Body, name: &str) -> Option<bool> {
    match &body.value(name)?.unwrapped().kind {
        ExprKind::Bool(value) => Some(*value),
        ExprKind::String(text) => text.parse().ok(),
        _ => None,
    }
}

/// The elements of an argument that must be written as `[a, b]`, such as `depends_on`. Empty for any other form.
pub(super) fn literal_list<'a>(body: &'a Body, name: &str) -> &'a [Expr] {
    match body.value(name).map(|list| &list.kind) {
        Some(ExprKind::Tuple(elements)) => elements,
        _ => &[],
    }
}
