//! Replaces an exclusive claim with one additive resource for each member.

use rustc_hash::FxHashSet;

use super::Dispute;
use super::source::{Bindings, META_ARGUMENTS, Repetition, may_be_null_through};
use super::spread::{Keys, Members, Spread};
use crate::analysis::ownership::wording::short_name;
use crate::analysis::ownership::{Claim, Member};
use crate::analysis::{names, words};
use crate::catalog::{self, ClaimRow, Mode, Part, Trait};
use crate::config::split_reference;
use crate::fix::Fix;
use crate::fix::fixers::expressions::{first_attribute, is_indexed_by, possible_values, without_values};
use crate::fix::fixers::origins::Origins;
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::syntax::{Attribute, Block, Expr, ExprKind, Step, StepKind};
use crate::value::{Timing, Value};

/// The rows of the same set whose resource can be created while its member is there already.
fn harmless_rows(claim: &Claim) -> impl Iterator<Item = &'static ClaimRow> {
    catalog::rivals_of(claim.row).filter(|row| {
        row.mode == Mode::Additive && row.attribute.is_none() && catalog::has_trait(row.kind, Trait::Idempotent)
    })
}

/// Whether a claim is a whole resource that owns a set, and additive resources can take its place.
pub fn can_replace_resource(claim: &Claim) -> bool {
    claim.row.mode == Mode::Exclusive
        && claim.row.attribute.is_none()
        && !catalog::has_trait(claim.address.resource_type(), Trait::DeleteKeeps)
        && harmless_rows(claim).next().is_some()
}

/// `managed_policy_arns` and `inline_policy`.
pub fn from_argument(dispute: &Dispute) -> Option<Fix> {
    let Dispute { claim, site, .. } = *dispute;
    let (name, row) = (claim.argument()?, harmless_rows(claim).next()?);
    let (target, handle, argument) = (row.target.single()?, claim.row.target.single()?, row.member.single()?);
    let body = &site.block.body;
    let blocks: Vec<&Block> = body.blocks.iter().filter(|block| block_name(block) == Some(name)).collect();
    let members = match (body.attribute(name), claim.row.member.single() == Some(name)) {
        (Some(attribute), true) => listed(dispute, attribute),
        (None, false) if !blocks.is_empty() => {
            let filled = blocks.iter().filter(|block| !block.body.attributes.is_empty());
            filled.map(|block| nested(block, argument)).collect::<Option<_>>()?
        }
        _ => return None,
    };
    let summary = format!("Replace `{name}` in `{}` with one `{}` for each entry.", site.name(), row.kind);
    let mut fix = Fix::safe(summary, format!("only new `{}` resources, which adopt what is there already", row.kind));
    let common =
        |_: &Bindings, index: &str| format!("{}{target} = {}{index}.{handle}\n", provider_line(site), site.name());
    let spread = Spread { site, kind: row.kind, argument, common: &common };
    for members in &members {
        weigh_keys(&mut fix, site, members);
        spread.write(&mut fix, members);
    }
    if blocks.iter().any(|block| may_be_left_blank(dispute, block, name)) {
        fix.risk(format!("An `{name}` block may be left blank, and Terraform refuses a blank `{}`.", row.kind));
    }
    let spans = body.attribute(name).map(|attribute| attribute.span).into_iter().chain(blocks.iter().map(|it| it.span));
    spans.for_each(|span| fix.remove(site, span));
    fix.declare_argument(site, name);
    declare_members(&mut fix, dispute);
    if let Some(found) = site.uses(&site.name()).iter().find(|found| first_attribute(found.steps) == Some(name)) {
        fix.risk(format!(
            "`{}` reads `{name}`, which would then hold whatever the provider last saw.",
            found.site.name()
        ));
    }
    fix.notes.push(format!("{}{}", dispute.ends_exclusive_claim(), exclusive_offer(dispute).unwrap_or_default()));
    fix.holds_for_any_caller = true;
    Some(fix)
}

/// Whether a nested block is switched off by null or empty arguments, in this run or by a condition.
fn may_be_left_blank(dispute: &Dispute, block: &Block, name: &str) -> bool {
    let mut values = block.body.attributes.iter().flat_map(|attribute| possible_values(&attribute.value));
    if values.any(is_blank_literal) {
        return true;
    }
    let model = dispute.cx.this_run;
    let declared = model.of_block(dispute.claim.address.block()).iter().filter_map(|&id| model[id].declared.as_ref());
    let mut blocks = declared.flat_map(|arguments| arguments.get(name).items());
    blocks.any(|block| block.children().any(Value::is_blank))
}

fn is_blank_literal(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Null) || expr.as_str() == Some("")
}

/// `aws_iam_policy_attachment`, `aws_iam_group_membership` and `google_*_iam_binding`.
pub fn from_resource(dispute: &Dispute) -> Option<Fix> {
    let Dispute { claim, site, .. } = *dispute;
    let ([part], None) = (claim.row.member.parts.as_slice(), claim.row.member.block) else { return None };
    let (old, lists) = (site.name(), part.paths().collect::<Vec<_>>());
    let mut fix =
        Fix::safe("", format!("`{old}` forgotten and its grants adopted by new resources, with nothing to destroy"));
    let (mut kinds, mut written) = (Vec::new(), Vec::new());
    for attribute in lists.iter().filter_map(|name| site.block.body.attribute(name)) {
        let argument = attribute.name.text.strip_suffix('s')?;
        let row = harmless_rows(claim).find(|row| row.member.single() == Some(argument))?;
        // A pattern's `*` stands for the same family in both types.
        let kind = match claim.row.kind.split_once('*').zip(row.kind.split_once('*')) {
            Some(((_, old), (_, new))) => format!("{}{new}", claim.address.resource_type().strip_suffix(old)?),
            None => row.kind.to_owned(),
        };
        let common = |bindings: &Bindings, _: &str| target_lines(site, claim.row, row, &lists, bindings);
        let spread = Spread { site, kind: &kind, argument, common: &common };
        for members in listed(dispute, attribute) {
            weigh_keys(&mut fix, site, &members);
            written.push(spread.write(&mut fix, &members));
        }
        kinds.push(kind);
    }
    fix.summary = format!("Replace `{old}` with {}, and forget it without removing anyone.", words::list(&kinds));
    fix.forget(site, &old);
    let is_family = claim.row.target.parts.contains(&Part::Family);
    // The copy of a `dynamic` block has a `for_each` too.
    fix.writes_for_each |= is_family && site.block.body.blocks_of("dynamic").next().is_some();
    // `name` only labels the old resource in the state. A Google binding's other arguments and `condition` are copied.
    fix.remove_block(site, |name| {
        let is_argument = site.value(name).is_some();
        lists.contains(&name)
            || META_ARGUMENTS.contains(&name)
            || claim.row.target.single() == Some(name)
            || ["name", "condition"].contains(&name)
            || (is_family && is_argument)
    });
    declare_members(&mut fix, dispute);
    redirect_uses(&mut fix, site, &written);
    fix.notes.push(dispute.ends_exclusive_claim());
    fix.holds_for_any_caller = true;
    (!kinds.is_empty()).then_some(fix)
}

fn declare_members(fix: &mut Fix, dispute: &Dispute) {
    fix.declare(dispute.site, Change::MovesMembers(dispute.claim.row.set));
    for (claim, group) in dispute.claims() {
        for member in claim.members.all().iter().filter(|member| member.identifies()) {
            if group.adding(member).next().is_none() {
                fix.new_members.insert((claim.target.clone(), member.clone()));
            }
        }
    }
}

/// Whatever waited for the old resource now waits for the new ones. Its attributes have no successor.
pub fn redirect_uses(fix: &mut Fix, site: Site, successors: &[String]) {
    let old = site.name();
    for found in site.uses(&old).into_iter().filter(|found| found.site.block.span != site.block.span) {
        let is_cycle = successors.contains(&found.site.name());
        if found.is_in_depends_on() && !successors.is_empty() && !is_cycle {
            fix.replace_sharing_block(found.site, found.expr.span, successors.join(", "));
        } else {
            fix.refuse(format!(
                "`{}` refers to `{old}`, so that reference needs a new source first.",
                found.site.name()
            ));
        }
    }
}

/// The code of `old` moves into `successor`, and its `provider` and `depends_on` do not.
pub fn weigh_lost_meta_arguments(fix: &mut Fix, old: Site, successor: Site) {
    if provider_of(old) != provider_of(successor) {
        fix.risk(format!(
            "`{}` has another provider configuration than `{}`, which may lack the rights for its work.",
            old.name(),
            successor.name()
        ));
    }
    if old.value("depends_on").is_none() {
        return;
    }
    let waits_for = |site: Site| match site.value("depends_on").map(|list| &list.kind) {
        Some(ExprKind::Tuple(items)) => items.iter().map(|item| site.text(item.span).to_owned()).collect(),
        _ => FxHashSet::default(),
    };
    let mut kept = waits_for(successor);
    kept.extend(successor.all_uses_in_block().into_keys());
    kept.insert(successor.name());
    if let Some(lost) = waits_for(old).difference(&kept).min() {
        fix.risk(format!("`{}` waits for `{lost}`, and `{}` does not.", old.name(), successor.name()));
    }
}

fn provider_of(site: Site<'_>) -> Option<&str> {
    site.value("provider").map(|provider| site.text(provider.span))
}

fn provider_line(site: Site) -> String {
    site.block.body.attribute("provider").map(|line| format!("{}\n", site.text(line.span))).unwrap_or_default()
}

/// What names the target, copied from the exclusive resource into an additive one.
fn target_lines(site: Site, old: &ClaimRow, new: &ClaimRow, lists: &[&str], bindings: &Bindings) -> String {
    let body = &site.block.body;
    let mut lines = provider_line(site);
    if let Some((from, to)) = old.target.single().zip(new.target.single()) {
        let code = body.value(from).map(|value| bindings.expr(site, value)).unwrap_or_default();
        let takes_list = catalog::is_set(new.kind, to) == Some(true);
        lines += &if takes_list { format!("{to} = [{code}]\n") } else { format!("{to} = {code}\n") };
    }
    let is_family = old.target.parts.contains(&Part::Family);
    let is_copied = |name: &str| is_family && !lists.contains(&name) && !META_ARGUMENTS.contains(&name);
    for attribute in body.attributes.iter().filter(|attribute| is_copied(&attribute.name.text)) {
        lines += &format!("{} = {}\n", attribute.name.text, bindings.expr(site, &attribute.value));
    }
    for block in body.blocks.iter().filter(|block| block.kind.text != "lifecycle" && is_family) {
        lines += &format!("\n{}\n", bindings.block(site, block));
    }
    lines + &body.attribute("depends_on").map(|line| format!("\n{}\n", site.text(line.span))).unwrap_or_default()
}

fn block_name(block: &Block) -> Option<&str> {
    if block.kind.text == "dynamic" { block.label(0) } else { Some(&block.kind.text) }
}

fn nested<'a>(block: &'a Block, key: &str) -> Option<Members<'a>> {
    if block.kind.text != "dynamic" {
        return Some(Members::Block { arguments: &block.body.attributes, name: name_for(block.body.value(key)?) });
    }
    let content = &block.body.blocks_of("content").next()?.body;
    let iterator = block.body.value("iterator").and_then(Expr::as_reference).map(|(name, _)| name).or(block.label(0))?;
    let (collection, key) = (block.body.value("for_each")?, content.value(key)?);
    Some(Members::Dynamic { collection, iterator, arguments: &content.attributes, key })
}

fn listed<'a>(dispute: &Dispute<'a>, attribute: &'a Attribute) -> Vec<Members<'a>> {
    let (model, name) = (dispute.cx.model, attribute.name.text.as_str());
    // A value of this run counts too, where the fix is made for any input.
    let mut values: Vec<&Value> = Vec::new();
    for model in [model, dispute.cx.this_run] {
        let instances = model.of_block(dispute.claim.address.block()).iter();
        values.extend(instances.filter_map(|&id| Some(model[id].declared.as_ref()?.get(name))));
    }
    let site = dispute.site;
    // The provider skips an empty entry of a list, and refuses it as an argument.
    let may_have_blanks =
        values.iter().flat_map(|value| value.items()).any(Value::is_blank) || has_blank_entry(&attribute.value);
    if let ExprKind::Tuple(items) = &attribute.value.unwrapped().kind
        && !may_have_blanks
    {
        let is_added = added_elsewhere(dispute, name, items.len());
        let wanted = items.iter().zip(is_added).filter(|(_, is_added)| !is_added);
        let name = |value| {
            if items.len() == 1 && dispute.claim.row.attribute.is_none() { String::new() } else { name_for(value) }
        };
        return wanted.map(|(value, _)| Members::One { value, name: name(value) }).collect();
    }
    let is_late = |part: &Value| part.as_unknown().is_some_and(|unknown| unknown.timing() != Timing::Plan);
    let origins = Origins::of(site, &attribute.value);
    let is_late_now = values.iter().any(|value| value.any(&mut |part| is_late(part)));
    let may_be_late = is_late_now || (origins.input.is_some() && origins.computed.is_some());
    let keys = match may_be_late {
        true => keys_of_resource(site, &attribute.value).unwrap_or(Keys::Positions),
        false => Keys::Values,
    };
    let is_module_input = site.call.is_some() && split_reference(&attribute.value).is_some();
    let may_be_null = is_module_input
        || values.iter().any(|value| value.as_items().is_none())
        || may_be_null_through(site, &attribute.value).is_some();
    vec![Members::List { list: &attribute.value, keys, may_be_null, may_have_blanks }]
}

/// Whether a list that is written out has an entry such as `var.on ? "arn" : ""`.
fn has_blank_entry(list: &Expr) -> bool {
    let ExprKind::Tuple(items) = &list.unwrapped().kind else { return false };
    items.iter().flat_map(possible_values).any(is_blank_literal)
}

/// Where a list has one element for each instance of a resource, the keys of those instances.
fn keys_of_resource<'a>(site: Site<'a>, list: &'a Expr) -> Option<Keys<'a>> {
    let is_repeated_resource = |expr: &'a Expr| {
        site.target(expr).is_some_and(|(target, _)| {
            target.block.kind.text == "resource" && !matches!(Repetition::of(target), Repetition::Once)
        })
    };
    let is_whole = |expr: &'a Expr| is_repeated_resource(expr) && matches!(split_reference(expr), Some((_, [])));
    let list = list.unwrapped();
    match &list.kind {
        ExprKind::For(it) if it.key.is_none() => {
            if it.condition.as_ref().is_some_and(|condition| Origins::of(site, condition).computed.is_some()) {
                return None;
            }
            let collection = if it.key_name.is_some() { &it.collection } else { without_values(&it.collection) };
            if is_whole(collection) {
                // A filter on the instance's own attributes may be decided only after apply.
                return it.condition.is_none().then_some(Keys::Instances(it));
            }
            let picks_instance = is_repeated_resource(&it.value) && is_indexed_by(&it.value, &it.value_name.text);
            let is_early = Origins::of(site, collection).computed.is_none();
            (it.key_name.is_none() && picks_instance && is_early).then_some(Keys::Names(it))
        }
        ExprKind::Traversal(base, steps) => {
            let (last, before) = steps.split_last()?;
            let StepKind::Splat(each) = &last.kind else { return None };
            let resource = match before {
                [] if is_whole(without_values(base)) => without_values(base).span,
                [name] if is_repeated_resource(list) => base.span.to(name.span),
                _ => return None,
            };
            match each.as_slice() {
                [attribute] if attribute.as_attribute().is_some() => {
                    Some(Keys::Splat { resource, attribute: attribute.span })
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// For each element of a literal list, whether additive resources already declare it for every instance of the owner.
fn added_elsewhere(dispute: &Dispute, list: &str, length: usize) -> Vec<bool> {
    let (model, rows) = (dispute.cx.model, Vec::from_iter(harmless_rows(dispute.claim)));
    // Another caller of a module may have no such resources.
    let mut is_added = vec![dispute.site.call.is_none(); length];
    for (claim, group) in dispute.claims() {
        let is_beside =
            |rival: &&Claim| rows.iter().any(|row| std::ptr::eq(*row, rival.row)) && claim.guard.implies(&rival.guard);
        let is_declared = |member: Member| member.identifies() && group.adding(&member).any(|rival| is_beside(&rival));
        // A plan sorts the list, so a position names an element only in the config's own value.
        let declared = model[claim.id].declared.as_ref().map_or(&[][..], |declared| declared.get(list).items());
        for (index, is_added) in is_added.iter_mut().enumerate() {
            let member =
                |value| Member::new(model, claim.address.kind(), claim.row, vec![names::resolve(model, value)]);
            *is_added &=
                declared.len() == length && declared.get(index).is_some_and(|value| is_declared(member(value)));
        }
    }
    is_added
}

/// A few words for a resource's name, from the value that it holds.
fn name_for(value: &Expr) -> String {
    let words = match (value.as_str(), split_reference(value)) {
        (Some(text), _) => short_name(text).rsplit(':').next().and_then(|it| it.split('@').next()).map(str::to_owned),
        (_, Some((_, [Step { kind: StepKind::Index(key), .. }, ..]))) if key.as_str().is_some() => {
            key.as_str().map(str::to_owned)
        }
        (_, Some((name, _))) if !name.starts_with("each.") => name.rsplit('.').next().map(str::to_owned),
        _ => None,
    };
    snake_case(&words.unwrap_or_default())
}

/// `AmazonSNSRead` gives `amazon_sns_read`.
fn snake_case(text: &str) -> String {
    let letters: Vec<char> = format!(" {text} ").chars().collect();
    let letter = |window: &[char]| match *window {
        [before, letter, after] if letter.is_uppercase() && (!before.is_uppercase() || after.is_lowercase()) => {
            format!("_{}", letter.to_lowercase())
        }
        [_, letter, _] => letter.to_lowercase().to_string().replace('-', "_"),
        _ => String::new(),
    };
    letters.windows(3).map(letter).collect()
}

/// Notes what could go wrong with the keys of the new `for_each`.
fn weigh_keys<'a>(fix: &mut Fix, site: Site<'a>, members: &Members<'a>) {
    let keyed_by = match *members {
        Members::One { .. } | Members::Block { .. } => return,
        Members::List { keys: Keys::Positions, .. } => {
            return fix.risk(
                "Some entries are known only after apply, so the new resources are keyed by position. \
                 Removing or inserting an entry then takes the later ones away for a moment.",
            );
        }
        Members::List { list, .. } => vec![list],
        Members::Dynamic { collection, key, .. } => {
            if let Some(computed) = Origins::of(site, key).computed {
                fix.risk(format!("The new `for_each` fails while `{computed}` is not known."));
            }
            vec![collection, key]
        }
    };
    if let Some(variable) = keyed_by.into_iter().find_map(|expr| Origins::of(site, expr).sensitive) {
        fix.risk(format!("`{variable}` is sensitive, and Terraform refuses such a value in `for_each`."));
    }
}

/// The `_exclusive` resource that keeps the old behaviour, for a person to complete.
fn exclusive_offer(dispute: &Dispute) -> Option<String> {
    let Dispute { claim, site, .. } = *dispute;
    let row = catalog::rivals_of(claim.row).find(|row| row.mode == Mode::Exclusive && row.attribute.is_none())?;
    let (target, list, kind) = (row.target.single()?, row.member.single()?, row.kind);
    let offer = format!(" To keep that, add an `{kind}` whose `{list}` has every one");
    if !matches!(Repetition::of(site), Repetition::Once) || site.call.is_some() {
        return Some(format!("{offer}."));
    }
    let rivals = dispute.rivals.iter().filter(|rival| rival.site.call.is_none());
    let theirs = rivals.map(|rival| Some(format!("{}.{}", rival.claim.address, rival.claim.row.member.single()?)));
    let ours = claim.members.all().iter().map(|member| member.values().next().map(Value::to_string));
    let items: String = ours.chain(theirs).flatten().map(|item| format!("    {item},\n")).collect();
    let (label, handle) = (site.block.label(1)?, claim.row.target.single()?);
    Some(format!(
        "{offer}:\nresource \"{kind}\" \"{label}\" {{\n  {target} = {}.{handle}\n  {list} = [\n{items}  ]\n}}",
        site.name()
    ))
}
