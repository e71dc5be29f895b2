//! Deals with what depends on a resource block that a fix removes, and with what the block itself depended on.

use rustc_hash::FxHashSet;

use crate::fix::Fix;
use crate::fix::site::Site;
use crate::syntax::ExprKind;

/// Has each `depends_on` that names the removed block name its successors. Any other reference reads an attribute,
/// which has no successor, so then the fix is left to the user.
pub fn redirect_references(fix: &mut Fix, removed: Site, successors: &[String]) {
    let removed_name = removed.name();
    for reference in removed.uses(&removed_name) {
        // A reference inside the removed block goes away with it.
        if reference.site.block.span == removed.block.span {
            continue;
        }
        let referrer = reference.site.name();
        let would_depend_on_itself = successors.contains(&referrer);
        if reference.is_in_depends_on() && !successors.is_empty() && !would_depend_on_itself {
            fix.replace_sharing_block(reference.site, reference.expr.span, successors.join(", "));
        } else {
            fix.refuse(format!("`{referrer}` refers to `{removed_name}`, so that reference needs a new source first."));
        }
    }
}

/// The code of a removed block moves into its successor, but its `provider` and `depends_on` do not. This makes the fix
/// unsafe where that loses something.
pub fn check_lost_meta_arguments(fix: &mut Fix, removed: Site, successor: Site) {
    if provider_of(removed) != provider_of(successor) {
        fix.risk(format!(
            "`{}` has another provider configuration than `{}`, which may lack the rights for its work.",
            removed.name(),
            successor.name()
        ));
    }
    if let Some(lost) = first_lost_dependency(removed, successor) {
        fix.risk(format!("`{}` waits for `{lost}`, and `{}` does not.", removed.name(), successor.name()));
    }
}

fn provider_of(site: Site<'_>) -> Option<&str> {
    site.value("provider").map(|provider| site.text(provider.span))
}

/// Of the entries in the removed block's `depends_on` that the successor does not depend on, the alphabetically first.
fn first_lost_dependency<'a>(removed: Site<'a>, successor: Site) -> Option<&'a str> {
    let dependencies = depends_on_entries(removed);
    if dependencies.is_empty() {
        return None;
    }
    let mut kept: FxHashSet<String> = depends_on_entries(successor).into_iter().map(str::to_owned).collect();
    // A reference makes Terraform wait just as `depends_on` does, and the successor need not wait for itself.
    kept.extend(successor.all_uses_in_block().into_keys());
    kept.insert(successor.name());
    dependencies.into_iter().filter(|dependency| !kept.contains(*dependency)).min()
}

fn depends_on_entries(site: Site<'_>) -> Vec<&str> {
    match site.value("depends_on").map(|list| &list.kind) {
        Some(ExprKind::Tuple(entries)) => entries.iter().map(|entry| site.text(entry.span)).collect(),
        _ => Vec::new(),
    }
}
