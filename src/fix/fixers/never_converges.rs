//! Writes an argument in the spelling that the provider reads back, such as `aws_kms_key.app.key_id` in place of
//! `aws_kms_key.app.arn`.

use super::expressions::{bodies_at, possible_values};
use super::moved_argument::move_argument;
use crate::analysis::rules::never_converges::NeverConverges;
use crate::catalog::{self, AttributeKind, Instead, Spelling};
use crate::fix::edit::literal;
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::fix::{Context, Fix};
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, Step, StepKind};
use crate::value::first_name;

/// A value is followed through this many locals and module inputs, since locals can refer to each other in a ring.
const MAX_DEFINITIONS: u32 = 8;

/// New text for all of an expression, or for its end.
struct Respelling {
    span: Span,
    text: String,
}

/// A nested block can have several rows in the catalog. The first one that leads to an edit gives the fix.
pub fn fix(cx: Context, problem: &NeverConverges) -> Option<Fix> {
    let site = cx.site(problem.node?)?;
    catalog::spellings(site.block.label(0)?)
        .filter(|spelling| first_name(spelling.attribute) == problem.argument)
        .find_map(|spelling| fix_spelling(site, spelling))
}

/// Respells or moves each value at the row's attribute. `None` if the row names no remedy, or no value can be edited.
fn fix_spelling(site: Site, spelling: &Spelling) -> Option<Fix> {
    let instead = spelling.instead?;
    let summary = format!("Write `{}` of `{}` as the provider reads it back.", spelling.attribute, site.name());
    let mut fix = Fix::safe(summary, format!("no change to `{}`", site.name()));

    let (bodies, argument) = bodies_at(&site.block.body, spelling.attribute);
    for value in bodies.iter().filter_map(|body| body.value(argument)) {
        fix.declare(site, Change::Respells(value.span));
        respell_values(&mut fix, site, value, spelling, 0);
    }
    if let Instead::Argument(new_argument) = instead {
        move_argument(&mut fix, site, spelling, new_argument);
        // A move within a nested block is covered by what is declared above.
        if !spelling.attribute.contains('.') {
            fix.declare_argument(site, argument);
            fix.declare_argument(site, new_argument);
        }
    }
    if fix.edits.is_empty() { None } else { Some(fix) }
}

/// Respells each value that the expression can give. `depth` counts the definitions that were followed to get here.
fn respell_values<'a>(fix: &mut Fix, site: Site<'a>, expr: &'a Expr, spelling: &Spelling, depth: u32) {
    for value in possible_values(expr) {
        match respelling(site, value, spelling) {
            Some(Respelling { span, text }) => fix.replace(site, span, text),
            None => respell_definition(fix, site, value, spelling, depth),
        }
    }
}

/// Follows a reference to a local or a module input, and respells it where it is defined if nothing else reads it.
fn respell_definition<'a>(fix: &mut Fix, site: Site<'a>, reference: &'a Expr, spelling: &Spelling, depth: u32) {
    let Some((definition_site, definition)) = site.definition(reference) else { return };
    let Some((target, _)) = site.target(reference) else { return };
    if site.uses(&target.name()).len() == 1 && depth < MAX_DEFINITIONS {
        return respell_values(fix, definition_site, definition, spelling, depth + 1);
    }
    // The other readers of a local keep it as it is, and this one gets a respelled copy of its definition.
    if target.local.is_some()
        && let Some(Respelling { span, text }) = respelling(definition_site, definition, spelling)
    {
        let unchanged_start = definition_site.text(Span { end: span.start, ..definition.span });
        fix.replace(site, reference.span, format!("{unchanged_start}{text}"));
    }
}

/// `None` unless the expression is a string or a reference that the provider reads back in another form.
fn respelling<'a>(site: Site<'a>, expr: &'a Expr, spelling: &Spelling) -> Option<Respelling> {
    if let Some(text) = expr.as_str() {
        return Some(Respelling { span: expr.span, text: literal(&respell_string(text, spelling)?) });
    }
    match spelling.instead? {
        Instead::Attribute(wanted) if matches!(expr.kind, ExprKind::Traversal(..)) => {
            respell_reference(site, expr, spelling, wanted)
        }
        _ => None,
    }
}

fn respell_string(text: &str, spelling: &Spelling) -> Option<String> {
    if !spelling.misreads_text(text) {
        return None;
    }
    match spelling.instead? {
        Instead::Normal => spelling.normal(text),
        // An ARN cannot be made from a name. The end of an alias's ARN is the alias, and not the id of its key.
        Instead::Attribute(wanted) if wanted != "arn" && !text.contains(":alias/") => {
            let last_segment = text.rsplit(['/', ':']).next()?;
            if spelling.same(text, last_segment) { Some(last_segment.to_owned()) } else { None }
        }
        _ => None,
    }
}

/// Has the reference read the `wanted` attribute of the same object.
fn respell_reference<'a>(site: Site<'a>, reference: &'a Expr, spelling: &Spelling, wanted: &str) -> Option<Respelling> {
    let (target, steps) = site.target(reference)?;
    let resource_type = target.block.label(0)?;
    let step = last_step(steps)?;
    // The attributes of an alias name the alias, and not the object that it stands for.
    if !spelling.misreads_reference(resource_type, step.as_attribute()?) || resource_type.ends_with("_alias") {
        return None;
    }
    let attribute = if has_reliable_attribute(target, resource_type, wanted) {
        wanted
    } else if wanted.ends_with("id") {
        "id"
    } else {
        return None;
    };
    Some(Respelling { span: step.span, text: format!(".{attribute}") })
}

/// Whether the block has the attribute in the provider's own spelling. On a data source, an attribute such as `key_id`
/// may just repeat what was searched for.
fn has_reliable_attribute(target: Site, resource_type: &str, attribute: &str) -> bool {
    let lookup = catalog::lookup(&format!("data.{resource_type}"));
    if attribute == "arn" || lookup.is_some_and(|lookup| lookup.same_as(attribute) == Some(attribute)) {
        return true;
    }
    let is_computed = catalog::attribute_kind(resource_type, attribute) == Some(AttributeKind::Computed);
    target.block.kind.text == "resource" && (is_computed || target.value(attribute).is_some())
}

/// The last step of a reference, which for `[*].arn` is the `.arn` inside the splat.
fn last_step(steps: &[Step]) -> Option<&Step> {
    let step = steps.last()?;
    match &step.kind {
        StepKind::Splat(inner_steps) => last_step(inner_steps),
        _ => Some(step),
    }
}
