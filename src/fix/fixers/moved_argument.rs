//! Moves a value to the argument under which the provider reads it back, such as `gateway_id` to `nat_gateway_id`.
//!
//! Only some values are read back there, so each block is judged by what it can hold.

use super::expressions::{bodies_at, first_attribute, possible_values};
use super::origins::Origins;
use crate::analysis::{keys, names};
use crate::catalog::{self, Spelling};
use crate::fix::Fix;
use crate::fix::site::Site;
use crate::syntax::{Attribute, Body, Expr, ExprKind};
use crate::value::Value;

/// Past this many locals or module inputs, the evaluated values decide.
const MAX_DEFINITIONS: u32 = 1;

/// Which of an expression's possible values belong under the other argument, as far as its source shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Moves {
    All,
    Nothing,
    Part,
    Unknown,
}

pub fn fix<'a>(fix: &mut Fix, site: Site<'a>, spelling: &Spelling, other: &str) {
    let (bodies, name) = bodies_at(&site.block.body, spelling.attribute);
    let is_list = site.block.label(0).and_then(|kind| catalog::is_set(kind, spelling.attribute)) == Some(true);
    let every_value_moves = every_value_moves(site, spelling);
    for body in bodies {
        let Some(attribute) = body.attribute(name) else { continue };
        if body.value(other).is_some() && !is_list {
            continue;
        }
        // A block on one line has room for one argument.
        let has_room = site.text(body.span).contains('\n');
        match moves(site, &attribute.value, spelling, MAX_DEFINITIONS) {
            Moves::All => rename(fix, site, body, attribute, other),
            Moves::Part if !is_list && has_room => split(fix, site, attribute, spelling, other),
            Moves::Unknown if every_value_moves => {
                rename(fix, site, body, attribute, other);
                if let Some(input) = Origins::of(site, &attribute.value).input {
                    fix.risk(format!("With another `{input}`, the value may be one that belongs in `{name}`."));
                }
            }
            _ => {}
        }
    }
}

fn rename(fix: &mut Fix, site: Site, body: &Body, attribute: &Attribute, other: &str) {
    let Some(present) = body.value(other) else { return fix.replace(site, attribute.name.span, other) };
    let both = format!("setunion({}, {})", site.text(present.span), site.text(attribute.value.span));
    fix.replace(site, present.span, both);
    fix.remove(site, attribute.span);
    fix.risk(format!("`{}` and `{other}` are joined, which fails if either is ever null.", attribute.name.text));
}

/// Gives each branch of a conditional to the argument that it belongs in.
fn split<'a>(fix: &mut Fix, site: Site<'a>, attribute: &'a Attribute, spelling: &Spelling, other: &str) {
    let ExprKind::Conditional(it) = &attribute.value.kind else { return };
    let condition = site.text(it.condition.span);
    let first = format!("{condition} ? {} : null", site.text(it.then.span));
    let second = format!("{condition} ? null : {}", site.text(it.otherwise.span));
    let (staying, moving) = match [&it.then, &it.otherwise].map(|it| moves(site, it, spelling, MAX_DEFINITIONS)) {
        [Moves::Nothing, Moves::All] => (first, second),
        [Moves::All, Moves::Nothing] => (second, first),
        _ => return,
    };
    fix.replace(site, attribute.span, format!("{} = {staying}\n{other} = {moving}", attribute.name.text));
}

fn moves<'a>(site: Site<'a>, value: &'a Expr, spelling: &Spelling, definitions: u32) -> Moves {
    let filled = possible_values(value).into_iter().filter(|member| !matches!(member.kind, ExprKind::Null));
    let each = filled.map(|member| member_moves(site, member, spelling, definitions));
    let both = |one, other| match (one, other) {
        _ if one == other => one,
        (Moves::Unknown, Moves::All) | (Moves::All, Moves::Unknown) => Moves::Unknown,
        _ => Moves::Part,
    };
    each.reduce(both).unwrap_or(Moves::Nothing)
}

fn member_moves<'a>(site: Site<'a>, member: &'a Expr, spelling: &Spelling, definitions: u32) -> Moves {
    let is_misread = if let Some(text) = member.as_str() {
        spelling.misreads_text(text)
    } else if let Some((home, definition)) = site.definition(member)
        && definitions > 0
    {
        return moves(home, definition, spelling, definitions - 1);
    } else if let Some((target, steps)) = site.target(member)
        && matches!(target.block.kind.text.as_str(), "resource" | "data")
        && let Some((kind, attribute)) = target.block.label(0).zip(first_attribute(steps))
    {
        spelling.misreads_reference(kind, attribute)
    } else {
        return Moves::Unknown;
    };
    if is_misread { Moves::All } else { Moves::Nothing }
}

/// Whether each value that this run gives the argument, in any instance or nested block, is read back elsewhere.
fn every_value_moves(site: Site, spelling: &Spelling) -> bool {
    let model = site.cx.model;
    let is_misread = |value: Value| match (value.as_str(), names::reference(&value)) {
        (Some(text), _) => spelling.misreads_text(text),
        (_, Some((address, attribute))) => spelling.misreads_reference(address.resource_type(), attribute),
        _ => false,
    };
    let instances = model.of_block(&site.symbol(&site.name())).iter();
    let declared = instances.filter_map(|&id| model[id].declared.as_ref());
    declared.flat_map(|arguments| keys::values_at(arguments, spelling.attribute)).all(is_misread)
}
