//! Gives the owner the members that standalone resources add.
//!
//! An `aws_security_group_rule` becomes an `ingress` block of its group, and an `azuread_group_member` becomes an entry
//! in its group's `members`. The standalone resources are then forgotten, which leaves the real objects alone.

use super::conflict::{ConflictSites, OtherBlock};
use super::copying::{Repetition, end_of, is_nested_block_named, loop_variable};
use super::{inline_block, nullness, removed_block};
use crate::analysis::{order, words};
use crate::catalog::Mode;
use crate::fix::Fix;
use crate::fix::fixers::origins::Origins;
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::syntax::{Attribute, ExprKind};

/// The code for what one standalone block adds to the owner's list.
enum Addition {
    Element(String),
    /// A list, for a block with `count` or `for_each`.
    List(String),
}

/// Gives `None` unless every other block can move, since one that stayed behind would keep the conflict going.
pub fn fix(conflict: &ConflictSites) -> Option<Fix> {
    let others = &conflict.others;
    if others.is_empty() || !others.iter().all(|other| is_standalone(other) && conflict.can_move_into_owner(other)) {
        return None;
    }
    let argument = conflict.claim.argument()?;
    if conflict.owner_is_made_to_be_exclusive() {
        list_by_reference(conflict, argument)
    } else {
        move_and_forget(conflict, argument)
    }
}

/// Whether the block is a resource that only adds members, such as `aws_route`, and not an argument of a resource that
/// does more.
fn is_standalone(other: &OtherBlock) -> bool {
    other.claim.row.mode == Mode::Additive && other.claim.row.attribute.is_none()
}

/// An `_exclusive` resource only lists the members, and the standalone resources go on managing them.
fn list_by_reference(conflict: &ConflictSites, argument: &str) -> Option<Fix> {
    let site = conflict.site;
    let summary = format!("List {} in `{}`.", names_of_others(conflict), site.name());
    let mut fix = Fix::safe(summary, conflict.next_plan_without_change());
    let additions: Vec<Addition> = conflict.others.iter().map(reference_to_member).collect::<Option<_>>()?;
    extend_list(&mut fix, site, site.block.body.attribute(argument)?, &additions);
    fix.declare_argument(site, argument);
    fix.declare(site, Change::MovesMembers(conflict.claim.row.set));
    Some(fix)
}

/// Copies each standalone block's member into the owner, and puts a `removed` block in its place. Destroying it would
/// delete the real rule or route.
fn move_and_forget(conflict: &ConflictSites, argument: &str) -> Option<Fix> {
    if conflict.others.iter().any(|other| would_make_cycle(conflict, other)) {
        return None;
    }
    let site = conflict.site;
    let others = names_of_others(conflict);
    let summary = format!("Move {others} into `{argument}` of `{}`, and forget the standalone form.", site.name());
    let mut fix = Fix::safe(summary, format!("{others} forgotten, with nothing removed from `{}`", site.name()));
    match site.block.body.attribute(argument) {
        Some(list) => copy_into_list(&mut fix, conflict, list)?,
        None => copy_into_blocks(&mut fix, conflict, argument)?,
    }
    fix.declare_argument(site, argument);
    fix.declare(site, Change::MovesMembers(conflict.claim.row.set));
    for other in &conflict.others {
        removed_block::check_lost_meta_arguments(&mut fix, other.site, site);
        fix.forget(other.site, &other.site.name());
        // Each argument has been copied or named as a risk by now. A nested block has not.
        fix.remove_block(other.site, |name| other.site.value(name).is_some());
        removed_block::redirect_references(&mut fix, other.site, &[site.name()]);
    }
    Some(fix)
}

fn names_of_others(conflict: &ConflictSites) -> String {
    words::list(conflict.others.iter().map(|other| other.site.name()))
}

/// Gives `None` unless the list's elements are the members themselves, as they are not in `ingress = [{ ... }]`.
fn copy_into_list<'a>(fix: &mut Fix, conflict: &ConflictSites<'a>, list: &'a Attribute) -> Option<()> {
    let argument = list.name.text.as_str();
    if conflict.claim.row.member.single() != Some(argument) {
        return None;
    }
    let mut additions = Vec::new();
    for other in &conflict.others {
        additions.push(copy_of_member(fix, other, argument)?);
    }
    extend_list(fix, conflict.site, list, &additions);
    Some(())
}

/// Writes a nested block for each standalone block, after the last one that the owner has.
fn copy_into_blocks(fix: &mut Fix, conflict: &ConflictSites, block_name: &str) -> Option<()> {
    let site = conflict.site;
    let last_block = site.block.body.blocks.iter().rfind(|block| is_nested_block_named(block, block_name))?;
    if let Some(input) = input_that_may_leave_no_block(site, block_name) {
        // An owner without any block claims nothing, and leaves alone what others add. The first block ends that.
        fix.risk(format!(
            "Where `{input}` gives `{}` no `{block_name}` block, it would start to remove whatever it does not list.",
            site.name()
        ));
    }
    let mut code = String::new();
    for other in &conflict.others {
        code += &inline_block::write(fix, conflict, other, block_name)?;
    }
    fix.replace(site, end_of(last_block.span), code);
    Some(())
}

/// If all the owner's blocks of this name are dynamic and each depends on an input, the first of those inputs.
fn input_that_may_leave_no_block(owner: Site, block_name: &str) -> Option<String> {
    let body = &owner.block.body;
    // A block that is written out is there in every run.
    if body.blocks_of(block_name).next().is_some() {
        return None;
    }
    let mut first_input = None;
    for dynamic in body.blocks_of("dynamic").filter(|block| block.label(0) == Some(block_name)) {
        let input = Origins::of(owner, dynamic.body.value("for_each")?).input?;
        first_input.get_or_insert(input);
    }
    first_input
}

/// Code such as `aws_iam_role_policy.app.name`, which reads the member from the standalone resource.
fn reference_to_member(other: &OtherBlock) -> Option<Addition> {
    let resource = other.site.name();
    let attribute = other.claim.row.member.single()?;
    Some(match Repetition::of(other.site) {
        Repetition::Once => Addition::Element(format!("{resource}.{attribute}")),
        Repetition::Count(_) => Addition::List(format!("{resource}[*].{attribute}")),
        Repetition::ForEach(_) => Addition::List(format!("values({resource})[*].{attribute}")),
    })
}

/// Copies the expression that gives the member, for the owner's list of this name.
fn copy_of_member(fix: &mut Fix, other: &OtherBlock, list: &str) -> Option<Addition> {
    let site = other.site;
    let member_argument = other.claim.row.member.single()?;
    // A resource that takes a whole list or map, just as the owner does, has no single value to copy.
    if member_argument == list {
        return None;
    }
    for argument in site.block.body.attributes.iter().map(|attribute| attribute.name.text.as_str()) {
        if argument != member_argument && other.describes_member(argument) {
            fix.risk(format!("`{list}` has no place for `{argument}`, so that of `{}` is lost.", site.name()));
        }
    }
    let repetition = Repetition::of(site);
    let key = loop_variable(site, "key");
    let value = loop_variable(site, "value");
    let code = repetition.substitutions(&key, &value).copy_expr(site, site.value(member_argument)?);
    Some(match repetition.collection(site) {
        None => Addition::Element(code),
        Some(collection) => Addition::List(format!("[for {key}, {value} in {collection} : {code}]")),
    })
}

/// Appends to a list that is written out if every addition is one element, and wraps it in `setunion` otherwise.
fn extend_list<'a>(fix: &mut Fix, site: Site<'a>, list: &'a Attribute, additions: &[Addition]) {
    let span = list.value.span;
    let new_elements: Option<Vec<&str>> = additions.iter().map(Addition::as_element).collect();
    if let ExprKind::Tuple(old_elements) = &list.value.kind
        && let Some(new_elements) = new_elements
    {
        let separator = if site.text(span).contains('\n') { ",\n" } else { ", " };
        match old_elements.last() {
            Some(last) => fix.replace(site, end_of(last.span), format!("{separator}{}", new_elements.join(separator))),
            None => fix.replace(site, span, format!("[{}]", new_elements.join(", "))),
        }
        return;
    }
    if let Some(input) = nullness::input_that_may_make_list_null(site, &list.value) {
        fix.risk(format!("`setunion` fails if `{input}` makes `{}` null.", list.name.text));
    }
    let new_lists: Vec<String> = additions.iter().map(Addition::to_list).collect();
    fix.replace(site, span, format!("setunion({}, {})", site.text(span), new_lists.join(", ")));
}

impl Addition {
    fn as_element(&self) -> Option<&str> {
        match self {
            Addition::Element(code) => Some(code),
            Addition::List(_) => None,
        }
    }

    fn to_list(&self) -> String {
        match self {
            Addition::Element(code) => format!("[{code}]"),
            Addition::List(code) => code.clone(),
        }
    }
}

/// Whether the code that would move into the owner may depend on the owner. Two security groups whose inline rules name
/// each other are such a cycle. A block that is not in the graph cannot be checked, so it counts as one.
fn would_make_cycle(conflict: &ConflictSites, other: &OtherBlock) -> bool {
    let model = conflict.cx.model;
    let Some(owner) = conflict.site.node() else { return true };
    let Some(node) = model.node(other.claim.id) else { return true };
    let mut chains = order::ReferenceChains::new(&model.graph);
    let copied_arguments = node.arguments.iter().filter(|argument| is_copied(conflict, other, &argument.name));
    let mut references = copied_arguments.flat_map(|argument| &argument.references);
    references.any(|reference| reference.target == owner || chains.depends(reference.target, owner))
}

/// Whether the expression of a standalone block's argument ends up in the owner.
fn is_copied(conflict: &ConflictSites, other: &OtherBlock, argument: &str) -> bool {
    // These become the collection of a `dynamic` block or of a `for` expression.
    if argument == "count" || argument == "for_each" {
        return true;
    }
    let attribute = other.site.block.body.attribute(argument);
    let becomes_flag = attribute.is_some_and(|attribute| inline_block::self_flag(conflict, other, attribute).is_some());
    other.describes_member(argument) && !becomes_flag
}
