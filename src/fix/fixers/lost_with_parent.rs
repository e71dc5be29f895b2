//! Has a child replaced whenever its parent is.

use super::missing_move;
use super::origins::Origins;
use crate::analysis::Finding;
use crate::analysis::hazards::LostChild;
use crate::analysis::objects::naming_attributes;
use crate::fix::edit::shell_quoted;
use crate::fix::root_inputs::RootInputs;
use crate::fix::site::Site;
use crate::fix::{Context, Fix};
use crate::model::Model;
use crate::syntax::{ExprKind, StepKind};
use crate::value::{Key, Sameness};

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    let model = cx.model;
    let (child, parent) = (finding.annotations.first()?.instance?, finding.annotations.get(1)?.instance?);
    if cx.analysis.readdressing().went_to(parent).is_some() {
        return missing_move::keep(cx, parent);
    }
    let (node, parent_node) = (model.node(child)?, model.node_id(parent)?);
    let is_written = node.lifecycle.replace_triggered_by.iter().any(|trigger| trigger.target == parent_node);
    if is_written {
        return Some(Fix::already_made());
    } else if !model[parent].action().is_replace() {
        return None;
    }
    let is_ours = |it: &&LostChild| {
        model.node_id(it.child) == model.node_id(child) && model.node_id(it.parent) == Some(parent_node)
    };
    let lost_children: Vec<&LostChild> = cx.analysis.lost_children().iter().filter(is_ours).collect();
    let (site, parent_site, first) = (cx.site_of(child)?, cx.site(parent_node)?, lost_children.first()?);
    let summary = format!("Replace `{}` whenever `{}` is replaced.", site.name(), parent_site.name());

    let by_hand = |reason: &str| {
        let mut flags: Vec<String> = lost_children
            .iter()
            .map(|it| format!(" -replace={}", shell_quoted(model[it.child].address.as_str())))
            .collect();
        flags.dedup();
        let summary = format!("Replace `{}` in the same apply as `{}`.", node.symbol, model.graph[parent_node].symbol);
        Some(Fix::manual(summary, reason, vec![format!("terraform apply{}", flags.concat())]))
    };
    if site.call != parent_site.call {
        return by_hand("`replace_triggered_by` cannot name a resource in another module.");
    } else if site.is_installed() {
        return by_hand("Both are in a module that is not part of this config.");
    } else if cx.analysis.order().destroys_after_writes(child) {
        return by_hand("Under `create_before_destroy`, a replacement would remove what it has just created.");
    }
    let Some(key) = parent_key(model, site, parent_site, &lost_children) else {
        return by_hand("`replace_triggered_by` takes only a literal key, `each.key` or `count.index`, and none fits.");
    };
    let mut fix = Fix::safe(summary, format!("`{}` as replaced too", node.symbol));
    if lost_children.iter().any(|lost_child| lost_child.location != Sameness::Same) {
        fix.risk(format!("`{}` may belong to a namesake in another account or region.", site.name()));
    }
    if lost_children.iter().any(|lost_child| lost_child.condition.is_some()) {
        fix.risk(format!("`{}` might outlive its parent, and this destroys it for certain.", site.name()));
    }
    fix.add_to_lifecycle(
        site,
        "replace_triggered_by",
        &[format!("{}{key}.{}", parent_site.name(), first.trigger(model))],
    );
    // It holds elsewhere only if the child always belongs to this parent, and the parent is always there.
    let names_it = node
        .argument(first.attribute)
        .is_some_and(|it| it.references.iter().all(|to| to.target == parent_node) && !it.references.is_empty());
    fix.holds_for_any_caller = names_it && key.is_empty();
    // Without a reference, only this plan's values show that it is this parent.
    let mut inputs = RootInputs::default();
    if !names_it {
        inputs.add(RootInputs::behind(model, model.node_id(child)?, &[first.attribute]));
        inputs.add(RootInputs::behind(model, parent_node, &naming_attributes(model[parent].resource_type())));
    }
    fix.rely_on_plan(inputs, &format!("replace `{}` along with an object that is not its parent", site.name()));
    // A plain reference fails without its instance already. One in a condition or a `try` does not.
    let is_plain = site.value(first.attribute).is_some_and(|value| value.unwrapped().as_reference().is_some());
    let repeats_alike = ["count", "for_each"].iter().all(|name| {
        site.value(name).map(|it| site.text(it.span)) == parent_site.value(name).map(|it| site.text(it.span))
    });
    if !is_plain
        && !repeats_alike
        && let Some(input) = Origins::of_instances(parent_site).input
    {
        fix.risk(format!("With another `{input}`, `{}{key}` may not exist, and the plan fails.", parent_site.name()));
    }
    if model[child].after().get(first.attribute).items().len() > 1 {
        fix.risk(format!("While it is replaced, the others in `{}` are without it for a moment.", first.attribute));
    }
    Some(fix)
}

/// The key, with its brackets, by which every instance of the child finds its own parent.
fn parent_key(model: &Model, child: Site, parent: Site, lost_children: &[&LostChild]) -> Option<String> {
    let first = lost_children.first()?;
    let parent_address = &model[first.parent].address;
    if *parent_address.key() == Key::None {
        return Some(String::new());
    }
    let argument = child.value(first.attribute)?;
    let written =
        child.uses_in_block(&parent.name()).into_iter().filter(|found| argument.span.contains(found.expr.span));
    let allowed = written.filter_map(|found| match &found.steps.first()?.kind {
        StepKind::Index(key) => {
            let is_literal = matches!(key.kind, ExprKind::String(_) | ExprKind::Number(_));
            let text = child.text(key.span);
            (is_literal || matches!(text, "each.key" | "count.index")).then(|| format!("[{text}]"))
        }
        _ => None,
    });
    if let [only] = &allowed.collect::<Vec<_>>()[..] {
        return Some(only.clone());
    }
    // As with `for_each = aws_iam_role.this`, where the reference is `each.value`.
    let siblings =
        model.of_block(model[first.child].address.block()).iter().filter(|&&id| model[id].declared.is_some());
    let has_twin = |key: &Key| model.find(parent_address.with_key(key.clone()).as_str()).is_some();
    let is_parallel = lost_children.iter().all(|it| model[it.child].address.key() == model[it.parent].address.key())
        && siblings
            .map(|&id| &model[id].address)
            .filter(|it| it.module() == parent_address.module())
            .all(|it| has_twin(it.key()));
    is_parallel.then(|| if child.value("for_each").is_some() { "[each.key]" } else { "[count.index]" }.to_owned())
}
