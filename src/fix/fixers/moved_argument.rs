//! Moves a value to the argument under which the provider reads it back, such as a NAT gateway's id from a route's
//! `gateway_id` to `nat_gateway_id`.
//!
//! An internet gateway's id is right where it is. So each nested block is judged by the values that it can hold.

use super::expressions::{bodies_at, first_attribute, possible_values};
use super::origins::Origins;
use crate::analysis::{keys, names};
use crate::catalog::{self, Spelling};
use crate::fix::Fix;
use crate::fix::site::Site;
use crate::syntax::{Attribute, Body, Expr, ExprKind};
use crate::value::Value;

/// The source is followed through this many locals or module inputs. Past that, this run's values decide.
const MAX_DEFINITIONS: u32 = 1;

/// Which of an expression's possible values belong under the new argument, as far as its source shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ValuesToMove {
    All,
    Nothing,
    /// Some stay, and the others move or are unknown.
    Mixed,
    Unknown,
}

impl ValuesToMove {
    /// The answer for an expression that can give the values of both.
    fn combine(self, other: ValuesToMove) -> ValuesToMove {
        use ValuesToMove::{All, Mixed, Nothing, Unknown};
        match (self, other) {
            (All, All) => All,
            (Nothing, Nothing) => Nothing,
            (All | Unknown, All | Unknown) => Unknown,
            _ => Mixed,
        }
    }
}

/// Adds the edits that move the misread values at the row's attribute to `new_argument`.
pub fn move_argument(fix: &mut Fix, site: Site, spelling: &Spelling, new_argument: &str) {
    let (bodies, old_argument) = bodies_at(&site.block.body, spelling.attribute);
    let resource_type = site.block.label(0);
    let takes_set = resource_type.and_then(|name| catalog::is_set(name, spelling.attribute)) == Some(true);
    let all_move_in_this_run = all_values_move_in_this_run(site, spelling);

    for body in bodies {
        let Some(attribute) = body.attribute(old_argument) else { continue };
        // Two sets can be joined, but two single values cannot.
        if body.value(new_argument).is_some() && !takes_set {
            continue;
        }
        // A block on one line has room for only one argument.
        let can_hold_both = !takes_set && site.text(body.span).contains('\n');
        // Where the source does not show what a value is, this run's values decide. Anything else is left as it is,
        // since a value that moved wrongly would break an argument that works.
        match values_to_move(site, &attribute.value, spelling, MAX_DEFINITIONS) {
            ValuesToMove::All => move_whole_value(fix, site, body, attribute, new_argument),
            ValuesToMove::Mixed if can_hold_both => split_conditional(fix, site, attribute, spelling, new_argument),
            ValuesToMove::Unknown if all_move_in_this_run => {
                move_whole_value(fix, site, body, attribute, new_argument);
                if let Some(input) = Origins::of(site, &attribute.value).input {
                    fix.risk(format!("With another `{input}`, the value may be one that belongs in `{old_argument}`."));
                }
            }
            _ => {}
        }
    }
}

/// Renames the argument, or joins its set to that of the new argument if the body has both.
fn move_whole_value(fix: &mut Fix, site: Site, body: &Body, attribute: &Attribute, new_argument: &str) {
    let Some(existing) = body.value(new_argument) else {
        return fix.replace(site, attribute.name.span, new_argument);
    };
    let union = format!("setunion({}, {})", site.text(existing.span), site.text(attribute.value.span));
    fix.replace(site, existing.span, union);
    fix.remove(site, attribute.span);
    fix.risk(format!("`{}` and `{new_argument}` are joined, which fails if either is ever null.", attribute.name.text));
}

/// Gives each branch of `condition ? a : b` to the argument that it belongs in, with null for the other branch.
fn split_conditional<'a>(
    fix: &mut Fix,
    site: Site<'a>,
    attribute: &'a Attribute,
    spelling: &Spelling,
    new_argument: &str,
) {
    let ExprKind::Conditional(conditional) = &attribute.value.kind else { return };
    let condition = site.text(conditional.condition.span);
    let only_then = format!("{condition} ? {} : null", site.text(conditional.then.span));
    let only_otherwise = format!("{condition} ? null : {}", site.text(conditional.otherwise.span));

    let in_then = values_to_move(site, &conditional.then, spelling, MAX_DEFINITIONS);
    let in_otherwise = values_to_move(site, &conditional.otherwise, spelling, MAX_DEFINITIONS);
    let (staying, moving) = match (in_then, in_otherwise) {
        (ValuesToMove::Nothing, ValuesToMove::All) => (only_then, only_otherwise),
        (ValuesToMove::All, ValuesToMove::Nothing) => (only_otherwise, only_then),
        _ => return,
    };
    fix.replace(site, attribute.span, format!("{} = {staying}\n{new_argument} = {moving}", attribute.name.text));
}

/// A null fits either argument, so it does not count.
fn values_to_move<'a>(site: Site<'a>, expr: &'a Expr, spelling: &Spelling, definitions_left: u32) -> ValuesToMove {
    possible_values(expr)
        .into_iter()
        .filter(|value| !matches!(value.kind, ExprKind::Null))
        .map(|value| judge_value(site, value, spelling, definitions_left))
        .reduce(ValuesToMove::combine)
        .unwrap_or(ValuesToMove::Nothing)
}

fn judge_value<'a>(site: Site<'a>, value: &'a Expr, spelling: &Spelling, definitions_left: u32) -> ValuesToMove {
    if definitions_left > 0
        && let Some((definition_site, definition)) = site.definition(value)
    {
        return values_to_move(definition_site, definition, spelling, definitions_left - 1);
    }
    match is_misread_in_source(site, value, spelling) {
        Some(true) => ValuesToMove::All,
        Some(false) => ValuesToMove::Nothing,
        None => ValuesToMove::Unknown,
    }
}

/// `None` unless the value is a string, or an attribute of a resource or a data source.
fn is_misread_in_source<'a>(site: Site<'a>, value: &'a Expr, spelling: &Spelling) -> Option<bool> {
    if let Some(text) = value.as_str() {
        return Some(spelling.misreads_text(text));
    }
    let (target, steps) = site.target(value)?;
    if !matches!(target.block.kind.text.as_str(), "resource" | "data") {
        return None;
    }
    Some(spelling.misreads_reference(target.block.label(0)?, first_attribute(steps)?))
}

/// Whether each value that this run gives the argument, in any instance or nested block, is read back elsewhere.
fn all_values_move_in_this_run(site: Site, spelling: &Spelling) -> bool {
    let model = site.cx.model;
    let instances = model.of_block(&site.symbol(&site.name()));
    instances.iter().filter_map(|&id| model[id].declared.as_ref()).all(|arguments| {
        keys::values_at(arguments, spelling.attribute).iter().all(|value| is_misread_value(value, spelling))
    })
}

fn is_misread_value(value: &Value, spelling: &Spelling) -> bool {
    if let Some(text) = value.as_str() {
        return spelling.misreads_text(text);
    }
    names::reference(value)
        .is_some_and(|(address, attribute)| spelling.misreads_reference(address.resource_type(), attribute))
}
