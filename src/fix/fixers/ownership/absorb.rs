//! Gives the owner the members that standalone resources add.

use super::additive::redirect_uses;
use super::source::{Bindings, META_ARGUMENTS, Repetition, loop_variable};
use super::{Dispute, Rival};
use crate::analysis::{order, words};
use crate::catalog::{self, Inlining, Mode, Trait, When};
use crate::config::split_reference;
use crate::fix::Fix;
use crate::source::Span;
use crate::syntax::{Attribute, ExprKind};

pub fn fix(dispute: &Dispute) -> Option<Fix> {
    let Dispute { claim, site, .. } = *dispute;
    let is_standalone = |rival: &Rival| rival.claim.row.mode == Mode::Additive && rival.claim.row.attribute.is_none();
    if dispute.rivals.is_empty() || !dispute.rivals.iter().all(|rival| rival.is_movable && is_standalone(rival)) {
        return None;
    }
    let (name, rivals) = (claim.argument()?, words::list(dispute.rivals.iter().map(|rival| rival.site.name())));
    // An `_exclusive` resource only lists what the standalone ones go on managing.
    if catalog::has_trait(claim.address.resource_type(), Trait::DeleteKeeps) {
        let mut fix = Fix::safe(format!("List {rivals} in `{}`.", site.name()), dispute.settled());
        let items = dispute.rivals.iter().map(reference_to_member).collect::<Option<Vec<_>>>()?;
        extend_list(&mut fix, dispute, site.block.body.attribute(name)?, &items);
        return Some(fix);
    }
    if dispute.rivals.iter().any(|rival| needs_owner(dispute, rival)) {
        return None;
    }
    let summary = format!("Move {rivals} into `{name}` of `{}`, and forget the standalone form.", site.name());
    let mut fix = Fix::safe(summary, format!("{rivals} forgotten, with nothing removed from `{}`", site.name()));
    match site.block.body.attribute(name) {
        Some(list) if claim.row.member.single() == Some(name) => {
            let items = dispute.rivals.iter().map(copy_of_member).collect::<Option<Vec<_>>>()?;
            extend_list(&mut fix, dispute, list, &items);
        }
        Some(_) => return None,
        None => {
            let is_sibling = |kind: &str, label| kind == name || (kind == "dynamic" && label == Some(name));
            let last = site.block.body.blocks.iter().rfind(|block| is_sibling(&block.kind.text, block.label(0)))?;
            let blocks = dispute.rivals.iter().map(|rival| inline_block(&mut fix, dispute, rival, name));
            let blocks: String = blocks.collect::<Option<_>>()?;
            fix.replace(site, Span { start: last.span.end, ..last.span }, blocks);
        }
    }
    for rival in &dispute.rivals {
        fix.forget(rival.site, &rival.site.name());
        fix.remove(rival.site, rival.site.block.span);
        redirect_uses(&mut fix, rival.site, &[site.name()]);
    }
    Some(fix)
}

/// Items for a list: one value, or a list of them.
enum Item {
    One(String),
    Many(String),
}

fn reference_to_member(rival: &Rival) -> Option<Item> {
    let (name, member) = (rival.site.name(), rival.claim.row.member.single()?);
    Some(match Repetition::of(rival.site) {
        Repetition::Once => Item::One(format!("{name}.{member}")),
        Repetition::Count(_) => Item::Many(format!("{name}[*].{member}")),
        Repetition::ForEach(_) => Item::Many(format!("values({name})[*].{member}")),
    })
}

fn copy_of_member(rival: &Rival) -> Option<Item> {
    let (site, repetition) = (rival.site, Repetition::of(rival.site));
    let [key, value] = ["key", "value"].map(|wish| loop_variable(site, wish));
    let code = repetition.bindings(&key, &value).expr(site, site.value(rival.claim.row.member.single()?)?);
    Some(match repetition.collection(site) {
        None => Item::One(code),
        Some(collection) => Item::Many(format!("[for {key}, {value} in {collection} : {code}]")),
    })
}

fn extend_list(fix: &mut Fix, dispute: &Dispute, list: &Attribute, items: &[Item]) {
    let (site, span) = (dispute.site, list.value.span);
    let singles: Vec<&str> =
        items.iter().filter_map(|it| if let Item::One(code) = it { Some(code.as_str()) } else { None }).collect();
    if let ExprKind::Tuple(present) = &list.value.kind
        && singles.len() == items.len()
    {
        let joint = if site.text(span).contains('\n') { ",\n" } else { ", " };
        return match present.last() {
            Some(last) => {
                fix.replace(site, Span { start: last.span.end, ..last.span }, format!("{joint}{}", singles.join(joint)))
            }
            None => fix.replace(site, span, format!("[{}]", singles.join(", "))),
        };
    }
    let lists = items.iter().map(|item| match item {
        Item::One(code) => format!("[{code}]"),
        Item::Many(code) => code.clone(),
    });
    fix.replace(site, span, format!("setunion({}, {})", site.text(span), lists.collect::<Vec<_>>().join(", ")));
}

/// The arguments that say where a member goes, which its inline form does not have.
fn is_placement(rival: &Rival, name: &str) -> bool {
    let row = rival.claim.row;
    let selects = matches!(row.when, When::Is(path, _) | When::IsNot(path, _) if path == name);
    selects || row.target.paths().any(|path| path == name) || META_ARGUMENTS.contains(&name) || name == "region"
}

/// Whether an argument is just the owner's id, as in a rule that lets a group talk to itself.
fn is_owner_itself(dispute: &Dispute, attribute: &Attribute) -> bool {
    split_reference(attribute.value.unwrapped()).is_some_and(|(name, _)| name == dispute.site.name())
}

/// Whether the rival's code depends on the owner, so that moving it there would make a cycle.
fn needs_owner(dispute: &Dispute, rival: &Rival) -> bool {
    let (model, body) = (dispute.cx.model, &rival.site.block.body);
    let (Some(owner), Some(node)) = (dispute.site.node(), model.node(rival.claim.id)) else { return true };
    let inlining =
        dispute.claim.argument().and_then(|block| catalog::inlining(rival.claim.address.resource_type(), block));
    let becomes_flag = |name: &str| {
        inlining.and_then(Inlining::parent_flag).is_some()
            && body.attribute(name).is_some_and(|it| is_owner_itself(dispute, it))
    };
    let is_moved =
        |name: &str| ["count", "for_each"].contains(&name) || !(is_placement(rival, name) || becomes_flag(name));
    let moved = node.arguments.iter().filter(|argument| is_moved(&argument.name));
    let mut targets = moved.flat_map(|argument| &argument.references).map(|reference| reference.target);
    let mut chains = order::Chains::new(&model.graph);
    targets.any(|target| target == owner || chains.depends(target, owner))
}

fn inline_block(fix: &mut Fix, dispute: &Dispute, rival: &Rival, block: &str) -> Option<String> {
    let (site, repetition) = (rival.site, Repetition::of(rival.site));
    let inlining = catalog::inlining(rival.claim.address.resource_type(), block)?;
    let bindings: Bindings = repetition.bindings(&format!("{block}.key"), &format!("{block}.value"));
    let mut lines = String::new();
    for attribute in site.block.body.attributes.iter().filter(|it| !is_placement(rival, &it.name.text)) {
        let Some((name, takes_list)) = inlining.argument(&attribute.name.text) else {
            fix.notes.push(format!(
                "`{block}` has no `{}`, so that of `{}` is no longer managed.",
                attribute.name.text,
                site.name()
            ));
            continue;
        };
        let code = bindings.expr(site, &attribute.value);
        let is_never_null = match &attribute.value.kind {
            ExprKind::String(_) | ExprKind::Template(_) | ExprKind::Number(_) => true,
            _ => site.target(&attribute.value).is_some_and(|(target, _)| target.block.kind.text == "resource"),
        };
        let default = inlining.defaults().find(|(required, _)| *required == name).map(|(_, value)| value);
        lines += &match (inlining.parent_flag().filter(|_| is_owner_itself(dispute, attribute)), default) {
            (Some(flag), _) => format!("{flag} = true\n"),
            _ if takes_list && is_never_null => format!("{name} = [{code}]\n"),
            _ if takes_list => format!("{name} = compact([{code}])\n"),
            (_, Some(default)) if !is_never_null => format!("{name} = coalesce({code}, {default})\n"),
            _ => format!("{name} = {code}\n"),
        };
    }
    for (name, value) in inlining.defaults().filter(|(name, _)| site.value(name).is_none()) {
        lines += &format!("{name} = {value}\n");
    }
    Some(match repetition.collection(site) {
        None => format!("\n\n{block} {{\n{lines}}}"),
        Some(collection) => format!("\n\ndynamic \"{block}\" {{\nfor_each = {collection}\n\ncontent {{\n{lines}}}\n}}"),
    })
}
