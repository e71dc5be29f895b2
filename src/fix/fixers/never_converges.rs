//! Writes an argument in the spelling that the provider reads back.

use super::expressions::{bodies_at, possible_values};
use super::moved_argument;
use crate::analysis::Finding;
use crate::catalog::{self, AttributeKind, Instead, Spelling};
use crate::fix::edit::literal;
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::fix::{Context, Fix};
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, Step, StepKind};

/// Locals can refer to each other in a ring.
const MAX_DEFINITIONS: u32 = 8;

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    let annotation = finding.annotations.first()?;
    let site = cx.site_of_annotation(annotation)?;
    let is_about_it = |spelling: &&Spelling| spelling.attribute.split('.').next() == annotation.argument.as_deref();
    catalog::spellings(site.block.label(0)?).filter(is_about_it).find_map(|spelling| {
        let summary = format!("Write `{}` of `{}` as the provider reads it back.", spelling.attribute, site.name());
        let mut fix = Fix::safe(summary, format!("no change to `{}`", site.name()));
        let (bodies, name) = bodies_at(&site.block.body, spelling.attribute);
        for value in bodies.iter().filter_map(|body| body.value(name)) {
            fix.declare(site, Change::Respells(value.span));
            respell(&mut fix, site, value, spelling, 0);
        }
        if let Instead::Argument(other) = spelling.instead? {
            moved_argument::fix(&mut fix, site, spelling, other);
            if !spelling.attribute.contains('.') {
                fix.declare_argument(site, name);
                fix.declare_argument(site, other);
            }
        }
        (!fix.edits.is_empty()).then_some(fix)
    })
}

/// Follows a local or a module input to its definition, as long as nothing else reads it.
fn respell<'a>(fix: &mut Fix, site: Site<'a>, value: &'a Expr, spelling: &Spelling, depth: u32) {
    for member in possible_values(value) {
        if let Some((span, text)) = respelled(site, member, spelling) {
            fix.replace(site, span, text);
        } else if let Some(((home, definition), (declared, _))) = site.definition(member).zip(site.target(member)) {
            if site.uses(&declared.name()).len() == 1 && depth < MAX_DEFINITIONS {
                respell(fix, home, definition, spelling, depth + 1);
            } else if let Some((span, text)) =
                respelled(home, definition, spelling).filter(|_| declared.local.is_some())
            {
                fix.replace(
                    site,
                    member.span,
                    format!("{}{text}", home.text(Span { end: span.start, ..definition.span })),
                );
            }
        }
    }
}

/// The end of an expression, and what to write in its place.
fn respelled<'a>(site: Site<'a>, expr: &'a Expr, spelling: &Spelling) -> Option<(Span, String)> {
    match (&expr.kind, spelling.instead?) {
        (ExprKind::String(text), Instead::Normal) if spelling.misreads_text(text) => {
            Some((expr.span, literal(&spelling.normal(text)?)))
        }
        // The end of an alias's ARN is the alias, and not the id of what it stands for.
        (ExprKind::String(text), Instead::Attribute(name)) if spelling.misreads_text(text) && name != "arn" => {
            let end =
                text.rsplit(['/', ':']).next().filter(|end| spelling.same(text, end) && !text.contains(":alias/"))?;
            Some((expr.span, literal(end)))
        }
        (ExprKind::Traversal(..), Instead::Attribute(name)) => {
            let (target, steps) = site.target(expr)?;
            let (kind, last) = (target.block.label(0)?, last_step(steps)?);
            // On a data source, an attribute such as `key_id` is what was searched for, in any spelling.
            let lookup = catalog::lookup(&format!("data.{kind}"));
            let has_it = name == "arn"
                || lookup.is_some_and(|lookup| lookup.same_as(name) == Some(name))
                || target.block.kind.text == "resource"
                    && (target.value(name).is_some()
                        || catalog::attribute_kind(kind, name) == Some(AttributeKind::Computed));
            let name = if has_it { name } else { name.ends_with("id").then_some("id")? };
            let is_misread = spelling.misreads_reference(kind, last.as_attribute()?);
            (is_misread && !kind.ends_with("_alias")).then(|| (last.span, format!(".{name}")))
        }
        _ => None,
    }
}

fn last_step(steps: &[Step]) -> Option<&Step> {
    match &steps.last()?.kind {
        StepKind::Splat(each) => last_step(each),
        _ => steps.last(),
    }
}
