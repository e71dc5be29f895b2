//! Reads how an owner's members are written, to decide which resources can take their place.
//!
//! A list that is written out gives one resource for each element. Any other list gives one resource with a `for_each`,
//! whose keys must be known while planning. For `[for role in aws_iam_role.all : role.name]` the names may not be, but
//! the keys of `aws_iam_role.all` are.

use super::additive::replacement_rows;
use super::conflict::ConflictSites;
use super::copying::Repetition;
use super::nullness::{has_blank_alternative, input_that_may_make_list_null};
use super::resource_names::name_for_member;
use crate::analysis::names;
use crate::analysis::ownership::{Claim, Member, TargetClaims};
use crate::config::split_reference;
use crate::fix::fixers::expressions::{is_indexed_by, without_values};
use crate::fix::fixers::origins::Origins;
use crate::fix::site::Site;
use crate::source::Span;
use crate::syntax::{Attribute, Block, Expr, ExprKind, For, Step, StepKind};
use crate::value::{Timing, Value};

/// The code that gives one or more members. Each source becomes one resource block.
pub enum MemberSource<'a> {
    /// An element of a list that is written out. `name` holds words for the name of its resource.
    Element {
        value: &'a Expr,
        name: String,
    },
    /// A nested block, whose arguments the resource takes over.
    Block {
        arguments: &'a [Attribute],
        name: String,
    },
    List(ComputedList<'a>),
    Dynamic(DynamicBlock<'a>),
}

/// A list that needs a `for_each`.
pub struct ComputedList<'a> {
    pub expr: &'a Expr,
    pub keys: Keys<'a>,
    pub may_be_null: bool,
    /// The provider skips a null or empty entry in a list, but refuses it as the argument of a resource.
    pub may_have_blanks: bool,
}

pub struct DynamicBlock<'a> {
    /// The block's `for_each`.
    pub collection: &'a Expr,
    pub iterator: &'a str,
    /// The arguments in `content`.
    pub arguments: &'a [Attribute],
    /// The argument that tells the members apart, such as the `name` of an inline policy.
    pub member_name: &'a Expr,
}

/// What the keys of the new `for_each` are.
#[derive(Clone, Copy)]
pub enum Keys<'a> {
    /// The list's elements, which are known while planning.
    Elements,
    /// The keys of the resource that the list loops over: `[for role in aws_iam_role.all : role.name]`.
    OfLoopedResource(&'a For),
    /// The values of a loop variable that picks an instance: `[for name in var.names : aws_iam_role.all[name].id]`.
    LoopVariable(&'a For),
    /// The keys of the resource in a splat: `aws_iam_role.all[*].name`. `attribute` is the `.name` in it.
    OfSplatResource { resource: Span, attribute: Span },
    /// The positions in the list. This is the last resort, because they shift when the list changes.
    Positions,
}

/// Reads a nested block, in which the argument `name_argument` names the member.
pub fn from_block<'a>(block: &'a Block, name_argument: &str) -> Option<MemberSource<'a>> {
    let body = &block.body;
    if block.kind.text != "dynamic" {
        let name = name_for_member(body.value(name_argument)?);
        return Some(MemberSource::Block { arguments: &body.attributes, name });
    }
    let content = &body.blocks_of("content").next()?.body;
    let own_iterator = body.value("iterator").and_then(Expr::as_reference).map(|(name, _)| name);
    Some(MemberSource::Dynamic(DynamicBlock {
        collection: body.value("for_each")?,
        iterator: own_iterator.or(block.label(0))?,
        arguments: &content.attributes,
        member_name: content.value(name_argument)?,
    }))
}

/// Reads an argument of the owner that lists members.
pub fn from_list<'a>(conflict: &ConflictSites<'a>, list: &'a Attribute) -> Vec<MemberSource<'a>> {
    let site = conflict.site;
    let expr = &list.value;
    let values = evaluated_lists(conflict, &list.name.text);
    let mut may_have_blanks = values.iter().flat_map(|value| value.items()).any(Value::is_blank);
    // A list that is written out gives one resource for each element. But an element such as `var.on ? local.arn : ""`
    // may be blank, which a resource would refuse. A `for_each` over `compact(...)` makes no instance for it.
    if let ExprKind::Tuple(elements) = &expr.unwrapped().kind {
        may_have_blanks = may_have_blanks || elements.iter().any(has_blank_alternative);
        if !may_have_blanks {
            return from_elements(conflict, &list.name.text, elements);
        }
    }

    let keys = if may_be_known_only_after_apply(site, expr, &values) {
        keys_from_resource(site, expr).unwrap_or(Keys::Positions)
    } else {
        Keys::Elements
    };
    // The fix must hold for every caller of a module, and one that is not in sight may pass null for `var.arns`. The
    // owner's argument takes null, but the new `for_each` does not.
    let may_be_module_input = site.call.is_some() && split_reference(expr).is_some();
    let may_be_null = may_be_module_input
        || values.iter().any(|value| value.as_items().is_none())
        || input_that_may_make_list_null(site, expr).is_some();
    vec![MemberSource::List(ComputedList { expr, keys, may_be_null, may_have_blanks })]
}

/// The list's value in each instance of the owner. When the fix is made again with the root variables unknown, `model`
/// has those unknown values, which hide a blank or a null that `this_run` shows. So both are read. Otherwise they are
/// one model, and reading it twice does no harm.
fn evaluated_lists<'a>(conflict: &ConflictSites<'a>, argument: &str) -> Vec<&'a Value> {
    let mut values = Vec::new();
    for model in [conflict.cx.model, conflict.cx.this_run] {
        for &id in model.of_block(conflict.claim.address.block()) {
            if let Some(arguments) = &model[id].declared {
                values.push(arguments.get(argument));
            }
        }
    }
    values
}

/// One source for each element that needs a new resource.
fn from_elements<'a>(conflict: &ConflictSites, argument: &str, elements: &'a [Expr]) -> Vec<MemberSource<'a>> {
    // The only successor of a whole resource takes over its name, with nothing added.
    let keeps_name = elements.len() == 1 && conflict.claim.row.attribute.is_none();
    let mut sources = Vec::new();
    for (position, value) in elements.iter().enumerate() {
        if !has_resource_already(conflict, argument, position, elements.len()) {
            let name = if keeps_name { String::new() } else { name_for_member(value) };
            sources.push(MemberSource::Element { value, name });
        }
    }
    sources
}

/// Whether, for every instance of the owner, an additive resource adds the element at this position of the list.
fn has_resource_already(conflict: &ConflictSites, argument: &str, position: usize, list_length: usize) -> bool {
    // Another caller of a module may have no such resource.
    if conflict.site.call.is_some() {
        return false;
    }
    let model = conflict.cx.model;
    conflict.claims_of_owner_block().all(|(claim, target_claims)| {
        // A plan sorts the list, so a position means the same element only in the config's own value.
        let Some(arguments) = &model[claim.id].declared else { return false };
        let elements = arguments.get(argument).items();
        let Some(element) = elements.get(position) else { return false };
        let member = Member::new(model, claim.address.resource_type(), claim.row, vec![names::resolve(model, element)]);
        // If the evaluated list has another length than the written one, their positions do not correspond.
        elements.len() == list_length && is_added_whenever_owner_exists(&member, claim, target_claims)
    })
}

/// Whether a standalone resource adds the member under every condition under which the owner exists. Only then can the
/// member leave the owner's list without a new resource.
fn is_added_whenever_owner_exists(member: &Member, owner: &Claim, target_claims: &TargetClaims) -> bool {
    // The claim must come from a row that could replace the owner. A role's `managed_policy_arns` also adds the role to
    // a policy's set, but it is an owner itself and no standalone resource. Rows are static, so they are compared by
    // address.
    member.identifies()
        && target_claims.adding(member).any(|additive| {
            owner.guard.implies(&additive.guard) && replacement_rows(owner).any(|row| std::ptr::eq(row, additive.row))
        })
}

/// Whether some element is known only after apply in this run, or could be with other inputs.
fn may_be_known_only_after_apply<'a>(site: Site<'a>, list: &'a Expr, values: &[&Value]) -> bool {
    if values.iter().any(|value| value.any(&mut |part| is_unknown_while_planning(part))) {
        return true;
    }
    let origins = Origins::of(site, list);
    // It takes both, as in `var.extra ? [aws_iam_policy.extra.arn] : []`. Without an input, every run has the values
    // that were checked above. Without a computed attribute, no input can select an unknown element.
    origins.input.is_some() && origins.computed.is_some()
}

/// A root variable may be unknown to whyplan, but Terraform knows it while planning, so it does not count.
fn is_unknown_while_planning(value: &Value) -> bool {
    value.as_unknown().is_some_and(|unknown| unknown.timing() != Timing::Plan)
}

/// Where a list has one element for each instance of a resource, the keys of those instances can be used.
fn keys_from_resource<'a>(site: Site<'a>, list: &'a Expr) -> Option<Keys<'a>> {
    let list = list.unwrapped();
    match &list.kind {
        // With a key, as in `{ for ... : key => value }`, the expression gives a map and not a list.
        ExprKind::For(for_expr) if for_expr.key.is_none() => keys_from_loop(site, for_expr),
        ExprKind::Traversal(base, steps) => keys_from_splat(site, list, base, steps),
        _ => None,
    }
}

/// The keys for a `for` expression that runs over a resource's instances, or picks one by its loop variable.
fn keys_from_loop<'a>(site: Site<'a>, for_expr: &'a For) -> Option<Keys<'a>> {
    // A filter on a computed attribute decides only after apply which keys there are.
    if for_expr.condition.as_ref().is_some_and(|condition| Origins::of(site, condition).computed.is_some()) {
        return None;
    }
    // Over `values(...)` a key variable is a position, so the call can be dropped only if there is no such variable.
    let has_key_variable = for_expr.key_name.is_some();
    let collection = if has_key_variable { &for_expr.collection } else { without_values(&for_expr.collection) };
    if is_all_instances_of_resource(site, collection) {
        // A filter on the instance's own attributes may be decided only after apply.
        return if for_expr.condition.is_none() { Some(Keys::OfLoopedResource(for_expr)) } else { None };
    }
    let picks_instance =
        refers_to_repeated_resource(site, &for_expr.value) && is_indexed_by(&for_expr.value, &for_expr.value_name.text);
    // The new loop runs over `toset(collection)`. That would give a key variable another meaning, and its elements
    // become the keys, so they must be known while planning.
    if !has_key_variable && picks_instance && Origins::of(site, collection).computed.is_none() {
        return Some(Keys::LoopVariable(for_expr));
    }
    None
}

/// The keys for a splat that reads one attribute from each instance of a resource. `list` is the whole expression,
/// which consists of `base` and `steps`.
fn keys_from_splat<'a>(site: Site<'a>, list: &'a Expr, base: &'a Expr, steps: &[Step]) -> Option<Keys<'a>> {
    let (last_step, steps_before) = steps.split_last()?;
    let StepKind::Splat(steps_in_splat) = &last_step.kind else { return None };
    let [attribute] = steps_in_splat.as_slice() else { return None };
    attribute.as_attribute()?;
    let resource = match steps_before {
        // This is `values(aws_iam_role.all)[*].name`.
        [] if is_all_instances_of_resource(site, without_values(base)) => without_values(base).span,
        // This is `aws_iam_role.all[*].name`, where the base is only the resource type.
        [name] if refers_to_repeated_resource(site, list) => base.span.to(name.span),
        _ => return None,
    };
    Some(Keys::OfSplatResource { resource, attribute: attribute.span })
}

/// Whether the expression starts with a resource that has `count` or `for_each`.
fn refers_to_repeated_resource<'a>(site: Site<'a>, expr: &'a Expr) -> bool {
    site.target(expr)
        .is_some_and(|(target, _)| target.block.kind.text == "resource" && !Repetition::of(target).is_once())
}

/// Whether the expression is such a resource with no index or attribute after it.
fn is_all_instances_of_resource<'a>(site: Site<'a>, expr: &'a Expr) -> bool {
    refers_to_repeated_resource(site, expr) && matches!(split_reference(expr), Some((_, [])))
}
