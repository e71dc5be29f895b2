//! Gives the owner the members that standalone resources add.

use super::additive::{redirect_uses, weigh_lost_meta_arguments};
use super::inline;
use super::source::{Repetition, loop_variable, may_be_null_through};
use super::{Dispute, Rival};
use crate::analysis::{order, words};
use crate::catalog::{self, Mode, Trait};
use crate::fix::Fix;
use crate::fix::fixers::origins::Origins;
use crate::fix::intent::Change;
use crate::fix::site::Site;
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
        fix.declare_argument(site, name);
        fix.declare(site, Change::MovesMembers(claim.row.set));
        return Some(fix);
    }
    if dispute.rivals.iter().any(|rival| needs_owner(dispute, rival)) {
        return None;
    }
    let summary = format!("Move {rivals} into `{name}` of `{}`, and forget the standalone form.", site.name());
    let mut fix = Fix::safe(summary, format!("{rivals} forgotten, with nothing removed from `{}`", site.name()));
    match site.block.body.attribute(name) {
        Some(list) if claim.row.member.single() == Some(name) => {
            let items = dispute.rivals.iter().map(|rival| copy_of_member(&mut fix, rival, name));
            let items = items.collect::<Option<Vec<_>>>()?;
            extend_list(&mut fix, dispute, list, &items);
        }
        Some(_) => return None,
        None => {
            let is_sibling = |kind: &str, label| kind == name || (kind == "dynamic" && label == Some(name));
            let last = site.block.body.blocks.iter().rfind(|block| is_sibling(&block.kind.text, block.label(0)))?;
            weigh_new_claim(&mut fix, site, name);
            let blocks = dispute.rivals.iter().map(|rival| inline::block(&mut fix, dispute, rival, name));
            let blocks: String = blocks.collect::<Option<_>>()?;
            fix.replace(site, Span { start: last.span.end, ..last.span }, blocks);
        }
    }
    fix.declare_argument(site, name);
    fix.declare(site, Change::MovesMembers(claim.row.set));
    for rival in &dispute.rivals {
        weigh_lost_meta_arguments(&mut fix, rival.site, site);
        fix.forget(rival.site, &rival.site.name());
        // Each argument was copied or named as a risk above.
        fix.remove_block(rival.site, |name| rival.site.value(name).is_some());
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

/// An owner without any block claims nothing, and leaves alone what others add. One block ends that.
fn weigh_new_claim(fix: &mut Fix, owner: Site, name: &str) {
    let body = &owner.block.body;
    if body.blocks_of(name).next().is_some() {
        return;
    }
    let generators = body.blocks_of("dynamic").filter(|block| block.label(0) == Some(name));
    let inputs = generators.map(|block| Origins::of(owner, block.body.value("for_each")?).input);
    if let Some([input, ..]) = inputs.collect::<Option<Vec<_>>>().as_deref() {
        fix.risk(format!(
            "Where `{input}` gives `{}` no `{name}` block, it would start to remove whatever it does not list.",
            owner.name()
        ));
    }
}

fn copy_of_member(fix: &mut Fix, rival: &Rival, list: &str) -> Option<Item> {
    let site = rival.site;
    let member = rival.claim.row.member.single()?;
    // A resource that takes a whole list or map has no one value to copy.
    if member == list {
        return None;
    }
    for name in site.block.body.attributes.iter().map(|attribute| attribute.name.text.as_str()) {
        if name != member && !rival.is_placement(name) {
            fix.risk(format!("`{list}` has no place for `{name}`, so that of `{}` is lost.", site.name()));
        }
    }
    let repetition = Repetition::of(site);
    let [key, value] = ["key", "value"].map(|wish| loop_variable(site, wish));
    let code = repetition.bindings(&key, &value).expr(site, site.value(member)?);
    Some(match repetition.collection(site) {
        None => Item::One(code),
        Some(collection) => Item::Many(format!("[for {key}, {value} in {collection} : {code}]")),
    })
}

fn extend_list<'a>(fix: &mut Fix, dispute: &Dispute<'a>, list: &'a Attribute, items: &[Item]) {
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
    if let Some(input) = may_be_null_through(site, &list.value) {
        fix.risk(format!("`setunion` fails if `{input}` makes `{}` null.", list.name.text));
    }
    let lists = items.iter().map(|item| match item {
        Item::One(code) => format!("[{code}]"),
        Item::Many(code) => code.clone(),
    });
    fix.replace(site, span, format!("setunion({}, {})", site.text(span), lists.collect::<Vec<_>>().join(", ")));
}

/// Whether the rival's code depends on the owner, so that moving it there would make a cycle.
fn needs_owner(dispute: &Dispute, rival: &Rival) -> bool {
    let (model, body) = (dispute.cx.model, &rival.site.block.body);
    let (Some(owner), Some(node)) = (dispute.site.node(), model.node(rival.claim.id)) else { return true };
    let becomes_flag = |name: &str| body.attribute(name).is_some_and(|it| inline::flag(dispute, rival, it).is_some());
    let is_moved =
        |name: &str| ["count", "for_each"].contains(&name) || !(rival.is_placement(name) || becomes_flag(name));
    let moved = node.arguments.iter().filter(|argument| is_moved(&argument.name));
    let mut targets = moved.flat_map(|argument| &argument.references).map(|reference| reference.target);
    let mut chains = order::ReferenceChains::new(&model.graph);
    targets.any(|target| target == owner || chains.depends(target, owner))
}
