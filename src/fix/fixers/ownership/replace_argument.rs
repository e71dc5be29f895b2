//! Replaces an argument that owns a set with one standalone resource for each member.
//!
//! A role's `managed_policy_arns` becomes `aws_iam_role_policy_attachment` resources, and its `inline_policy` blocks
//! become `aws_iam_role_policy` resources.

use super::additive;
use super::conflict::ConflictSites;
use super::copying::{Repetition, Substitutions, is_nested_block_named};
use super::member_source::{self, MemberSource};
use super::new_resources::NewResources;
use super::nullness::has_blank_alternative;
use crate::catalog::{self, Mode};
use crate::fix::Fix;
use crate::fix::fixers::expressions::first_attribute;
use crate::syntax::Block;
use crate::value::Value;

/// Gives `None` if no resource type can adopt a member that exists already, as for a security group's rules.
pub fn fix(conflict: &ConflictSites) -> Option<Fix> {
    let site = conflict.site;
    let argument = conflict.claim.argument()?;
    let new_row = additive::replacement_rows(conflict.claim).next()?;
    let new_type = new_row.kind;
    let member_argument = new_row.member.single()?;
    let blocks: Vec<&Block> =
        site.block.body.blocks.iter().filter(|block| is_nested_block_named(block, argument)).collect();
    let sources = member_sources(conflict, argument, &blocks, member_argument)?;

    let summary = format!("Replace `{argument}` in `{}` with one `{new_type}` for each entry.", site.name());
    let mut fix = Fix::safe(summary, format!("only new `{new_type}` resources, which adopt what is there already"));

    // Each new resource refers back to the owner, as in `role = aws_iam_role.app[each.key].name`.
    let target_argument = new_row.target.single()?;
    let owner_attribute = conflict.claim.row.target.single()?;
    let shared_lines = |_: &Substitutions, index: &str| {
        format!("{}{target_argument} = {}{index}.{owner_attribute}\n", additive::provider_line(site), site.name())
    };
    let new_resources = NewResources { site, resource_type: new_type, member_argument, shared_lines: &shared_lines };
    for source in &sources {
        new_resources.write(&mut fix, source);
    }
    if blocks.iter().any(|block| may_be_blank(conflict, block, argument)) {
        fix.risk(format!("An `{argument}` block may be left blank, and Terraform refuses a blank `{new_type}`."));
    }

    remove_argument(&mut fix, conflict, argument, &blocks);
    fix.notes.push(conflict.note_on_ending_claim() + &advice_to_stay_exclusive(conflict).unwrap_or_default());
    fix.holds_for_any_caller = true;
    Some(fix)
}

/// Gives `None` unless the members are written in the usual way: plain values in a list, and others in nested blocks.
fn member_sources<'a>(
    conflict: &ConflictSites<'a>,
    argument: &str,
    blocks: &[&'a Block],
    member_argument: &str,
) -> Option<Vec<MemberSource<'a>>> {
    let list = conflict.site.block.body.attribute(argument);
    let has_plain_members = conflict.claim.row.member.single() == Some(argument);
    if has_plain_members {
        return Some(member_source::from_list(conflict, list?));
    }
    if list.is_some() || blocks.is_empty() {
        return None;
    }
    // `inline_policy {}` claims the set and has no member.
    let filled_blocks = blocks.iter().filter(|block| !block.body.attributes.is_empty());
    filled_blocks.map(|block| member_source::from_block(block, member_argument)).collect()
}

/// Whether a nested block is switched off by null or empty arguments, in this run or under some condition. The owner
/// skips such a block, but a resource with those arguments fails.
fn may_be_blank(conflict: &ConflictSites, block: &Block, argument: &str) -> bool {
    if block.body.attributes.iter().any(|attribute| has_blank_alternative(&attribute.value)) {
        return true;
    }
    // With the root variables unknown, a blank value that comes from one of them would not show.
    let model = conflict.cx.this_run;
    let instances = model.of_block(conflict.claim.address.block());
    let declared = instances.iter().filter_map(|&id| model[id].declared.as_ref());
    let mut evaluated_blocks = declared.flat_map(|arguments| arguments.get(argument).items());
    evaluated_blocks.any(|evaluated| evaluated.children().any(Value::is_blank))
}

/// Deletes the argument or its nested blocks. Code that reads it, such as `aws_iam_role.app.managed_policy_arns`, no
/// longer gets the written value, so that is a risk.
fn remove_argument(fix: &mut Fix, conflict: &ConflictSites, argument: &str, blocks: &[&Block]) {
    let site = conflict.site;
    if let Some(list) = site.block.body.attribute(argument) {
        fix.remove(site, list.span);
    }
    for block in blocks {
        fix.remove(site, block.span);
    }
    fix.declare_argument(site, argument);
    additive::declare_moved_members(fix, conflict);

    let references = site.uses(&site.name());
    if let Some(reader) = references.iter().find(|reference| first_attribute(reference.steps) == Some(argument)) {
        let reader = reader.site.name();
        fix.risk(format!("`{reader}` reads `{argument}`, which would then hold whatever the provider last saw."));
    }
}

/// A sentence about the `_exclusive` resource that would go on removing the members which are added by hand. For a
/// single owner in the root module, the resource's code follows.
fn advice_to_stay_exclusive(conflict: &ConflictSites) -> Option<String> {
    let site = conflict.site;
    let row = catalog::conflicting_rows(conflict.claim.row)
        .find(|row| row.mode == Mode::Exclusive && row.attribute.is_none())?;
    let exclusive_type = row.kind;
    let target_argument = row.target.single()?;
    let list = row.member.single()?;
    let advice = format!(" To keep that, add an `{exclusive_type}` whose `{list}` has every one");
    if !Repetition::of(site).is_once() || site.call.is_some() {
        return Some(format!("{advice}."));
    }

    let label = site.block.label(1)?;
    let owner = format!("{}.{}", site.name(), conflict.claim.row.target.single()?);
    let entries: String = code_for_all_members(conflict).iter().map(|member| format!("    {member},\n")).collect();
    Some(format!(
        "{advice}:\nresource \"{exclusive_type}\" \"{label}\" {{\n  {target_argument} = {owner}\n  \
         {list} = [\n{entries}  ]\n}}"
    ))
}

/// The owner's members, and references to those that the other blocks of the root module add.
fn code_for_all_members(conflict: &ConflictSites) -> Vec<String> {
    let own_members = conflict.claim.members.all().iter().filter_map(|member| member.values().next());
    let mut members: Vec<String> = own_members.map(Value::to_string).collect();
    for other in conflict.others.iter().filter(|other| other.site.call.is_none()) {
        if let Some(attribute) = other.claim.row.member.single() {
            members.push(format!("{}.{attribute}", other.claim.address));
        }
    }
    members
}
