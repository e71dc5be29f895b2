//! Checks that Terraform accepts the `for_each` of each new resource, in every call of its module.

use rustc_hash::FxHashSet;

use super::Doubt;
use super::declared::Declarations;
use crate::analysis::Analysis;
use crate::config::Evaluated;
use crate::fix::fixers::origins::Origins;
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::fix::{Context, UseIndex};
use crate::model::NodeId;
use crate::syntax::ExprKind;

pub fn doubts(after: &Evaluated, declarations: &Declarations) -> Vec<Doubt> {
    let model = &after.model;
    let late: FxHashSet<NodeId> = model.config.iter().flat_map(|config| &config.late_keys).map(|it| it.node).collect();
    let analysis = Analysis::new(model);
    let use_index = UseIndex::default();
    let cx = Context::new(&analysis, &after.tree, &use_index);

    let mut doubts = Vec::new();
    for (id, node) in model.graph.nodes() {
        // The fixer has judged the root module's blocks, which have no other call.
        if node.module.is_none() || node.argument("for_each").is_none() {
            continue;
        }
        let mut declared = declarations.about(model, id).iter();
        let Some(&(fix, _)) = declared.find(|(_, change)| **change == Change::Adds) else { continue };
        let trouble = if late.contains(&id) {
            "its keys may be known only after apply".to_owned()
        } else if let Some(variable) = cx.site(id).and_then(sensitive_keys) {
            format!("`{variable}` is sensitive")
        } else {
            continue;
        };
        let risk = format!("Terraform may refuse the new `for_each` of `{}`, since {trouble}.", node.symbol);
        doubts.push(Doubt { fix_positions: vec![fix], risk });
    }
    doubts
}

/// The members of a set are its keys. A map may hold sensitive values.
fn sensitive_keys(site: Site) -> Option<String> {
    let collection = site.value("for_each")?;
    match &collection.kind {
        ExprKind::Call(call) if call.name.text == "toset" => Origins::of(site, collection).sensitive,
        _ => None,
    }
}
