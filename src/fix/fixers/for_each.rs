//! What the fixers that give a block another `for_each` share: writing maps, and finding the code that reads its keys.

use crate::fix::site::{Site, Use};
use crate::source::Span;
use crate::syntax::ExprKind;

/// HCL for one map that holds the entries of all these maps.
pub fn merge_maps(maps: Vec<String>) -> String {
    if let [only] = maps.as_slice() {
        return only.clone();
    }
    let arguments: String = maps.iter().map(|map| format!("{map},\n")).collect();
    format!("merge(\n{arguments})")
}

/// HCL for an object with these `key = value` entries.
pub fn object_of(entries: &[String]) -> String {
    match entries {
        [] => "{}".to_owned(),
        [only] => format!("{{ {only} }}"),
        _ => format!("{{\n{}\n}}", entries.join("\n")),
    }
}

/// The places in a block that read a name such as `each.key`.
pub fn spans_reading(site: Site, name: &str) -> Vec<Span> {
    site.uses_in_block(name).into_iter().map(|usage| usage.head).collect()
}

/// Whether the module uses the block in any way that could notice other instance keys.
pub fn keys_are_read_elsewhere(site: Site) -> bool {
    site.uses(&site.name()).into_iter().any(|usage| usage.site.block.kind.text != "moved" && may_read_keys(usage))
}

/// `depends_on`, `values(block)`, `length(block)` and `[for instance in block : ...]` are the uses that see no keys.
fn may_read_keys(usage: Use) -> bool {
    if !usage.steps.is_empty() {
        return true;
    }
    if usage.is_in_depends_on() {
        return false;
    }
    let span = usage.expr.span;
    match usage.parent.map(|parent| &parent.kind) {
        Some(ExprKind::For(for_expr)) => for_expr.key_name.is_some() || for_expr.collection.span != span,
        Some(ExprKind::Call(call)) if matches!(call.name.text.as_str(), "values" | "length") => {
            call.arguments.first().is_none_or(|argument| argument.span != span)
        }
        _ => true,
    }
}

/// Whether a provisioner with `when = destroy` has this name in it. Terraform allows few references in those, so the
/// name cannot be replaced with just any expression.
pub fn destroy_provisioner_reads(site: Site, name: &str) -> bool {
    let mut provisioners = site.block.body.blocks_of("provisioner");
    provisioners.any(|block| block.body.value("when").is_some() && site.text(block.span).contains(name))
}
