//! Turns `count` over a list into `for_each`, so that an instance keeps its address when its neighbours change.
//!
//! Every block that counts over the same list has shifted alike, so all of them are converted together.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::expressions::call_arguments;
use super::listed::Listed;
use super::missing_move::state_mv;
use crate::analysis::readdress::ReaddressedPair;
use crate::analysis::words;
use crate::fix::site::{Site, Use};
use crate::fix::{Context, Fix};
use crate::model::{Action, InstanceId};
use crate::source::Span;
use crate::syntax::{Expr, StepKind};
use crate::value::{Address, Key, Text, strip_keys};

/// By module instance and new index, the index at which the state has that element. `None` for a new element.
type Origins<'a> = BTreeMap<(&'a str, usize), Option<usize>>;

pub fn fix(cx: Context, pair: &ReaddressedPair) -> Option<Fix> {
    let (model, new) = (cx.model, &cx.model[pair.new].address);
    let node = model.node_id(pair.new)?;
    let sites = std::iter::once(node).chain(model.graph.enclosing_modules(node)).filter_map(|node| cx.site(node));
    let index = |site: Site, address| position(address, &site.symbol(&site.name())).map(|(_, index)| index);
    let counted = sites.into_iter().find(|&site| index(site, &model[pair.old].address) != index(site, new));
    // The plan still has the indexes once the block has keys.
    if counted.is_some_and(|site| site.value("for_each").is_some()) {
        let is_indexed = counted.and_then(|site| index(site, new)).is_some();
        return is_indexed.then(Fix::already_made);
    }
    Some(counted.filter(|site| !site.is_installed()).and_then(convert).unwrap_or_else(|| by_hand(cx, new.block())))
}

/// The module instance that a block is in, with its dot, and the block's index in an address at or below it.
fn position<'a>(address: &'a Address, symbol: &str) -> Option<(&'a str, usize)> {
    address.block().strip_prefix(symbol)?;
    let own_name = symbol.rmatch_indices('.').nth(1).map_or(symbol.len(), |(dot, _)| symbol.len() - dot - 1);
    address.as_str().match_indices('[').find_map(|(at, _)| {
        let (block, rest) = address.as_str().split_at_checked(at)?;
        let index = rest.get(1..)?.split(']').next()?.parse().ok().filter(|_| strip_keys(block) == symbol)?;
        Some((block.get(..block.len().checked_sub(own_name)?)?, index))
    })
}

fn convert(counted: Site) -> Option<Fix> {
    let (cx, group) = (counted.cx, group(counted)?);
    let origins = origins(&group)?;
    let (list, keys) =
        group.iter().find_map(|&site| Listed::read(site, &origins.keys().copied().collect::<Vec<_>>()))?;

    let names = words::list(group.iter().map(|site| site.name()));
    let summary = format!("Key {names} by name with `for_each`, and move each instance that stays.");
    let mut fix = Fix::safe(summary, format!("only what really comes or goes in {names}"));
    fix.risk("The `moved` blocks fit this plan's state. Another workspace with another list needs its own.");
    let uses =
        group.iter().flat_map(|site| site.uses(&site.name())).filter(|found| found.site.block.kind.text != "moved");
    let rewritten: Vec<Span> = uses.filter_map(|found| update_reference(&mut fix, &list, &group, found)).collect();
    group.iter().for_each(|&site| list.convert(&mut fix, site, &rewritten));

    let written = &cx.model.config.as_ref()?.moved;
    for site in group.iter().filter(|site| site.block.kind.text != "data") {
        // The indexes belong to this state, so the moves stand in the root module.
        let (name, root) = (site.name(), std::iter::successors(Some(*site), |site| site.caller()).last()?);
        for (((module, _), old), key) in origins.iter().zip(&keys) {
            if let Some(old) = old {
                fix.moved(
                    root,
                    &format!("{module}{name}[{old}]"),
                    &format!("{module}{name}{}", Key::Name(key.clone())),
                );
            }
        }
        if written.iter().any(|moved| strip_keys(&moved.from) == site.symbol(&name)) {
            fix.refuse("Other `moved` blocks already start at its instances.");
        }
    }
    Some(fix)
}

/// The blocks that count over the same list as this one, directly or through one another, in source order.
fn group(site: Site) -> Option<Vec<Site>> {
    fn count(site: Site<'_>) -> Option<&str> {
        let own = site.value("count")?;
        let other = call_arguments(own, "length")
            .and_then(|arguments| site.target(arguments.first()?))
            .filter(|(_, steps)| steps.is_empty());
        Some(site.text(other.and_then(|(other, _)| other.value("count")).unwrap_or(own).span))
    }
    let ours = count(site)?;
    Some(site.siblings().filter(|&other| count(other) == Some(ours)).collect())
}

/// `None` if the blocks disagree about where an element was.
fn origins<'a>(group: &[Site<'a>]) -> Option<Origins<'a>> {
    let cx = group.first()?.cx;
    let (mut origins, mut proven, readdressing) = (Origins::new(), Origins::new(), cx.analysis.readdressing());
    let mut vacated = Vec::new();
    for symbol in group.iter().map(|site| site.symbol(&site.name())) {
        for (id, instance) in
            cx.model.instances().filter(|(_, it)| it.address.is_managed() && it.action() != Action::Delete)
        {
            let Some(slot) = position(&instance.address, &symbol).filter(|_| instance.planned.is_some()) else {
                continue;
            };
            let origin = origins.entry(slot).or_default();
            *origin = origin.or((instance.action() != Action::Create).then_some(slot.1));
            let from = readdressing.came_from(id).and_then(|pair| position(&cx.model[pair.old].address, &symbol));
            match from {
                Some((module, old)) if module != slot.0 || *proven.entry(slot).or_insert(Some(old)) != Some(old) => {
                    return None;
                }
                Some(old) => vacated.push(old),
                None => {}
            }
        }
    }
    vacated.iter().for_each(|slot| origins.get_mut(slot).into_iter().for_each(|origin| *origin = None));
    origins.extend(proven);
    Some(origins)
}

/// Gives a reference the value that it had, which was a list. Returns its span if no `count.index` is left in it.
fn update_reference(fix: &mut Fix, list: &Listed, group: &[Site], found: Use) -> Option<Span> {
    let Use { site, expr, head, steps, .. } = found;
    let (name, is_converted) = (site.text(head), group.iter().any(|member| member.block.span == site.block.span));
    let is_in = |value: Option<&Expr>| value.is_some_and(|value| value.span.contains(expr.span));
    let is_trigger =
        site.block.body.blocks_of("lifecycle").any(|block| is_in(block.body.value("replace_triggered_by")));
    match steps.first().map(|step| (&step.kind, step.span)) {
        _ if is_converted && is_in(site.value("count")) => {}
        None if is_trigger || is_in(site.value("depends_on")) => {}
        Some(_) if is_in(site.value("depends_on")) => fix.replace(site, expr.span, name),
        Some((StepKind::Index(index), span)) if is_converted && site.text(index.span) == "count.index" => {
            fix.replace(site, span, "[each.key]");
            return Some(span);
        }
        _ if is_trigger || site.block.kind.text == "import" => {
            fix.refuse(format!("`{}` names an instance where no expression may stand.", site.text(expr.span)));
        }
        Some((StepKind::Index(index), _)) if is_converted && site.text(index.span).contains("count.index") => {
            fix.refuse(format!("`{}` computes with the position.", site.text(expr.span)));
        }
        Some((StepKind::Index(index), span)) => fix.replace(site, span, format!("[{}]", list.key_at(index))),
        Some((StepKind::Splat(each), span)) => {
            let rest = each.first().map_or("", |first| site.text(Span { start: first.span.start, ..span }));
            fix.replace(site, head.to(span), list.in_order(name, rest));
        }
        None if list.is_unconditional() && is_counted(site, expr) => fix.replace(site, head, list.text()),
        _ => fix.replace(site, head, list.in_order(name, "")),
    }
    None
}

fn is_counted(site: Site, expr: &Expr) -> bool {
    let mut found = false;
    site.block.body.walk(&mut |around| {
        found |=
            call_arguments(around, "length").is_some_and(|arguments| arguments.iter().any(|it| it.span == expr.span));
    });
    found
}

/// Slides the objects in the state instead. Each goes by way of a spare address, so the order does not matter.
fn by_hand(cx: Context, block: &str) -> Fix {
    let (model, readdressing) = (cx.model, cx.analysis.readdressing());
    let pairs: Vec<&ReaddressedPair> =
        readdressing.pairs().iter().filter(|pair| model[pair.new].address.block() == block).collect();
    let moved: FxHashSet<InstanceId> = pairs.iter().map(|pair| pair.old).collect();
    let is_in_the_way = |id: &InstanceId| model[*id].action() != Action::Create && !moved.contains(id);
    let dropped: Vec<InstanceId> = pairs.iter().map(|pair| pair.new).filter(is_in_the_way).collect();
    let spare = |id: InstanceId, purpose: &str| -> Text {
        let address = &model[id].address;
        let name = format!("{}_{purpose}", address.name());
        Address::new(address.module(), address.mode(), address.resource_type(), &name, address.key().clone())
            .as_str()
            .into()
    };
    let address = |id: InstanceId| model[id].address.as_str();
    let away = dropped.iter().map(|&id| state_mv(address(id), &spare(id, "dropped")));
    let out = pairs.iter().map(|pair| state_mv(address(pair.old), &spare(pair.old, "moving")));
    let back = pairs.iter().map(|pair| state_mv(&spare(pair.old, "moving"), address(pair.new)));
    Fix::manual(
        format!("Slide the instances of `{block}` in the state, so that only what really goes is destroyed."),
        "whyplan rewrites only `count = length(LIST)` in this config, where it can tell each element's name.",
        away.chain(out).chain(back).collect(),
    )
}
