//! Reads from the source code whether a value can be null or blank in any run.
//!
//! An argument may be null where a function or a `for_each` may not. So code that moves from one to the other needs a
//! `coalesce` or a `compact` around it, unless it provably has a value.

use crate::fix::fixers::expressions::possible_values;
use crate::fix::fixers::origins::Origins;
use crate::fix::site::Site;
use crate::syntax::{Expr, ExprKind};

/// How many locals are followed to their definitions. There must be a limit, since locals can refer to each other.
const MAX_LOCALS_FOLLOWED: u32 = 2;

/// None of these ever returns null.
const FUNCTIONS_THAT_GIVE_A_LIST: [&str; 8] =
    ["coalesce", "compact", "concat", "distinct", "flatten", "keys", "setunion", "values"];

/// The name of an input, such as a root variable, through which a list could be null in another run.
pub fn input_that_may_make_list_null<'a>(site: Site<'a>, list: &'a Expr) -> Option<String> {
    if list_is_never_null(site, list, MAX_LOCALS_FOLLOWED) { None } else { Origins::of(site, list).input }
}

/// False means only that the source does not prove it.
fn list_is_never_null<'a>(site: Site<'a>, list: &'a Expr, locals_left: u32) -> bool {
    let list = list.unwrapped();
    match &list.kind {
        ExprKind::Tuple(_) | ExprKind::For(_) => true,
        ExprKind::Conditional(conditional) => {
            list_is_never_null(site, &conditional.then, locals_left)
                && list_is_never_null(site, &conditional.otherwise, locals_left)
        }
        ExprKind::Call(call) => FUNCTIONS_THAT_GIVE_A_LIST.contains(&call.name.text.as_str()),
        _ => referenced_list_is_never_null(site, list, locals_left),
    }
}

/// An attribute of a resource is taken to have a value. A local is judged by its definition, and a variable can be null
/// unless it has `nullable = false`.
fn referenced_list_is_never_null<'a>(site: Site<'a>, reference: &'a Expr, locals_left: u32) -> bool {
    let Some((target, steps)) = site.target(reference) else { return false };
    if !steps.is_empty() {
        return target.block.kind.text == "resource";
    }
    match target.local {
        Some(local) => locals_left > 0 && list_is_never_null(target, &local.value, locals_left - 1),
        None => target.value("nullable").is_some_and(|nullable| matches!(nullable.kind, ExprKind::Bool(false))),
    }
}

/// Whether a string or a number is written out, or read from a resource.
pub fn scalar_is_never_null<'a>(site: Site<'a>, expr: &'a Expr) -> bool {
    match &expr.unwrapped().kind {
        ExprKind::String(_) | ExprKind::Template(_) | ExprKind::Number(_) | ExprKind::Unary(..) => true,
        _ => site.target(expr).is_some_and(|(target, _)| target.block.kind.text == "resource"),
    }
}

/// Whether `null` or `""` is among the values that an expression spells out, as in `var.on ? "arn" : ""`.
pub fn has_blank_alternative(expr: &Expr) -> bool {
    possible_values(expr).iter().any(|value| matches!(value.kind, ExprKind::Null) || value.as_str() == Some(""))
}
