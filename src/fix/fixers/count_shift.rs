//! Turns `count` over a list into `for_each`, so that an instance keeps its address when its neighbours change.

use rustc_hash::FxHashSet;

use super::listed::Listed;
use super::missing_move::{in_root, state_mv};
use crate::analysis::readdress::Pair;
use crate::fix::site::{Site, Use};
use crate::fix::{Context, Fix};
use crate::model::{Action, InstanceId};
use crate::source::Span;
use crate::syntax::{Expr, StepKind};
use crate::value::{Key, Text};

pub fn fix(cx: Context, pair: &Pair) -> Option<Fix> {
    let (model, site) = (cx.model, cx.site_of(pair.new)?);
    let block = model[pair.new].address.block();
    // The plan still has the indexes once the block has keys.
    if site.value("for_each").is_some() && matches!(model[pair.new].address.key(), Key::Index(_)) {
        return None;
    }
    let instances: Vec<InstanceId> =
        model.of_block(block).iter().copied().filter(|&id| !model[id].after().is_null()).collect();
    let is_own_count = model[pair.old].address.module() == model[pair.new].address.module() && !site.is_installed();
    let Some((list, keys)) = is_own_count.then(|| Listed::read(site, &instances)).flatten() else {
        return Some(by_hand(cx, block));
    };

    let summary = format!("Key `{}` by name with `for_each`, and move each instance that stays.", site.name());
    let mut fix = Fix::safe(summary, format!("only what really comes or goes in `{block}`"));
    fix.risk("The `moved` blocks fit this plan's state. Another workspace with another list needs its own.");
    list.convert(&mut fix);
    for found in site.uses(&site.name()).into_iter().filter(|found| found.site.block.kind.text != "moved") {
        update_reference(&mut fix, &list, found);
    }
    let (root, readdressing) = (in_root(cx, pair.new)?, cx.analysis.readdressing());
    for (&id, key) in instances.iter().zip(keys) {
        let keeps_its_own = model[id].action() != Action::Create && readdressing.went_to(id).is_none();
        if let Some(old) = readdressing.came_from(id).map(|pair| pair.old).or(keeps_its_own.then_some(id)) {
            fix.moved(root, model[old].address.as_str(), model[id].address.with_key(Key::Name(key)).as_str());
        }
    }
    let written = &model.config.as_ref()?.moved;
    if written.iter().any(|moved| crate::value::strip_keys(&moved.from) == block) {
        fix.refuse("Other `moved` blocks already start at its instances.");
    }
    Some(fix)
}

/// Gives a reference the value that it had, which was a list.
fn update_reference(fix: &mut Fix, list: &Listed, found: Use) {
    let Use { site, expr, head, steps } = found;
    let name = site.text(head);
    let is_in = |value: Option<&Expr>| value.is_some_and(|value| value.span.contains(expr.span));
    let is_trigger =
        site.block.body.blocks_of("lifecycle").any(|block| is_in(block.body.value("replace_triggered_by")));
    let needs_address = is_trigger || site.block.kind.text == "import";
    match steps.first().map(|step| (&step.kind, step.span)) {
        None if is_trigger || is_in(site.value("depends_on")) => {}
        Some(_) if is_in(site.value("depends_on")) => fix.replace(site, expr.span, name),
        _ if needs_address => {
            fix.refuse(format!("`{}` names an instance where no expression may stand.", site.text(expr.span)))
        }
        Some((StepKind::Index(index), span)) => fix.replace(site, span, format!("[{}]", list.key_at(index))),
        Some((StepKind::Splat(each), span)) => {
            let rest = each.first().map_or("", |first| site.text(Span { start: first.span.start, ..span }));
            fix.replace(site, head.to(span), list.in_order(name, rest));
        }
        None if list.is_unconditional() && is_counted(site, expr) => fix.replace(site, head, list.text()),
        _ => fix.replace(site, head, list.in_order(name, "")),
    }
}

fn is_counted(site: Site, expr: &Expr) -> bool {
    let mut found = false;
    site.block.body.walk(&mut |around| {
        found |= super::listed::call(around, "length")
            .is_some_and(|arguments| arguments.iter().any(|it| it.span == expr.span));
    });
    found
}

/// Slides the objects in the state instead. Each goes by way of a spare address, so the order does not matter.
fn by_hand(cx: Context, block: &str) -> Fix {
    let (model, readdressing) = (cx.model, cx.analysis.readdressing());
    let pairs: Vec<&Pair> =
        readdressing.pairs().iter().filter(|pair| model[pair.new].address.block() == block).collect();
    let moved: FxHashSet<InstanceId> = pairs.iter().map(|pair| pair.old).collect();
    let is_in_the_way = |id: &InstanceId| model[*id].action() != Action::Create && !moved.contains(id);
    let dropped: Vec<InstanceId> = pairs.iter().map(|pair| pair.new).filter(is_in_the_way).collect();
    let spare = |id: InstanceId, purpose: &str| -> Text {
        let address = &model[id].address;
        let name = format!("{}_{purpose}", address.name());
        crate::value::Address::new(
            address.module(),
            address.mode(),
            address.resource_type(),
            &name,
            address.key().clone(),
        )
        .as_str()
        .into()
    };
    let address = |id: InstanceId| model[id].address.as_str();
    let away = dropped.iter().map(|&id| state_mv(address(id), &spare(id, "dropped")));
    let out = pairs.iter().map(|pair| state_mv(address(pair.old), &spare(pair.old, "moving")));
    let back = pairs.iter().map(|pair| state_mv(&spare(pair.old, "moving"), address(pair.new)));
    Fix::manual(
        format!("Slide the instances of `{block}` in the state, so that only what really goes is destroyed."),
        "whyplan rewrites only `count = length(LIST)` on a resource of this config, with an argument that names each element.",
        away.chain(out).chain(back).collect(),
    )
}
