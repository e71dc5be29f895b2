//! Checks that Terraform accepts the `for_each` of each new resource, in every call of its module.
//!
//! A fix may turn `users = var.users` into `for_each = toset(var.users)`. A list argument takes any strings, but the
//! keys of a `for_each` must be known while planning and must not be sensitive. One caller may pass such values and
//! another not.

use rustc_hash::FxHashSet;

use super::Doubt;
use super::declared::Declarations;
use crate::analysis::Analysis;
use crate::config::Evaluated;
use crate::fix::fixers::origins::Origins;
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::fix::{Context, UseIndex};
use crate::model::{Model, NodeId};
use crate::syntax::ExprKind;

/// One doubt for each new block in a called module whose `for_each` Terraform may refuse.
pub fn doubts(after: &Evaluated, declarations: &Declarations) -> Vec<Doubt> {
    let model = &after.model;
    let keyed_after_apply = blocks_with_keys_known_after_apply(model);
    let analysis = Analysis::new(model);
    let use_index = UseIndex::default();
    let cx = Context::new(&analysis, &after.tree, &use_index);

    let mut doubts = Vec::new();
    for (id, node) in model.graph.nodes() {
        // The fixer has judged the root module's blocks itself, and they have no other call.
        if node.module.is_none() || node.argument("for_each").is_none() {
            continue;
        }
        let Some(fix_position) = declarations.fix_declaring(model, id, &Change::Adds) else { continue };
        let reason = if keyed_after_apply.contains(&id) {
            "its keys may be known only after apply".to_owned()
        } else if let Some(variable) = cx.site(id).and_then(sensitive_variable_in_keys) {
            format!("`{variable}` is sensitive")
        } else {
            continue;
        };
        let risk = format!("Terraform may refuse the new `for_each` of `{}`, since {reason}.", node.symbol);
        doubts.push(Doubt { fix_positions: vec![fix_position], risk });
    }
    doubts
}

fn blocks_with_keys_known_after_apply(model: &Model) -> FxHashSet<NodeId> {
    model.config.iter().flat_map(|config| &config.keys_after_apply).map(|keys| keys.node).collect()
}

/// A sensitive variable that a `for_each = toset(...)` reads. The elements of a set are its keys, whereas a map may
/// well hold sensitive values under harmless keys.
fn sensitive_variable_in_keys(site: Site) -> Option<String> {
    let collection = site.value("for_each")?;
    match &collection.kind {
        ExprKind::Call(call) if call.name.text == "toset" => Origins::of(site, collection).sensitive,
        _ => None,
    }
}
