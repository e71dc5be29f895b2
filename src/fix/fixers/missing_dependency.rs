//! Replaces the string or the lookup by which a child names its parent with a reference.

use super::expressions::{bodies_at, possible_values};
use super::origins::Origins;
use crate::analysis::{Finding, Severity, keys};
use crate::catalog::{self, AttributeKind};
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::fix::{Context, Fix};
use crate::model::Instance;
use crate::syntax::{Expr, ExprKind};
use crate::value::{Key, Value};

/// One block that names another, with each instance and its parent.
struct Link<'a, 'f> {
    child: Site<'a>,
    parent: Site<'a>,
    handle: &'f str,
    pairs: Vec<(&'a Instance, &'a Instance)>,
}

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    let annotations = finding.annotations.as_chunks().0;
    let [child, parent] = annotations.first()?;
    let pairs =
        annotations.iter().map(|[child, parent]| Some((&cx.model[child.instance?], &cx.model[parent.instance?])));
    let link = Link {
        child: cx.site_of_annotation(child)?,
        parent: cx.site_of_annotation(parent)?,
        handle: parent.argument.as_deref()?,
        pairs: pairs.collect::<Option<_>>()?,
    };
    let declared =
        cx.model.of_block(link.pairs.first()?.0.address.block()).iter().filter(|&&id| cx.model[id].declared.is_some());
    if declared.count() != link.pairs.len() {
        return None;
    }

    if link.parent_may_be_absent() {
        let reason = format!(
            "Nothing in the config says that `{}` exists whenever `{}` does, and a reference fails without it.",
            link.pairs.first()?.1.address,
            link.child.name()
        );
        return Some(Fix::manual(&finding.help, reason, Vec::new()));
    }

    let summary = format!("Let `{}` refer to `{}`.", link.child.name(), link.parent.name());
    let mut fix = Fix::safe(summary, "no change from this: only the order of creating and destroying differs");
    let is_lookup = link.child.block.kind.text == "data";
    if is_lookup && link.child.block.label(0) == link.parent.block.label(0) {
        fix.summary = format!("Refer to `{}` in place of `{}`.", link.parent.name(), link.child.name());
        link.replace_lookup(&mut fix)?;
    } else {
        link.replace_string(&mut fix, child.argument.as_deref()?)?;
        if is_lookup {
            fix.refuse(format!("Any pending change to `{}` would then defer the read.", link.parent.name()));
        }
    }
    if finding.severity == Severity::Note {
        fix.risk(format!("The name may be meant for another object than `{}`.", link.parent.name()));
    }
    if link.parent.value(link.handle).is_none() && link.pairs.iter().any(|(_, parent)| parent.action().is_replace()) {
        fix.risk(format!("This plan replaces `{}`, and so would replace what refers to it.", link.parent.name()));
    }
    Some(fix)
}

impl<'a> Link<'a, '_> {
    /// Whether an input decides on the parent's instances, and the child is there regardless.
    fn parent_may_be_absent(&self) -> bool {
        let is_repeated = self.child.value("count").or(self.child.value("for_each")).is_some();
        !is_repeated && self.child.call == self.parent.call && Origins::of_instances(self.parent).input.is_some()
    }

    fn replace_string(&self, fix: &mut Fix, argument: &str) -> Option<()> {
        let (bodies, name) = bodies_at(&self.child.block.body, argument);
        let mut home = self.child;
        let written: Vec<&Expr> = bodies.iter().filter_map(|body| body.value(name)).collect();
        let mut value = self.pick(home, argument, &written);
        let graph = &home.cx.model.graph;
        let around_parent: Vec<_> = graph.enclosing_modules(self.parent.node()?).collect();
        // A parent outside the child's module can only be named by the call that passes the string in.
        while home.call.is_some_and(|call| !around_parent.contains(&call)) {
            let (caller, passed) = home.definition(value?).filter(|(caller, _)| caller.call != home.call)?;
            (home, value) = (caller, self.pick(caller, argument, &[passed]));
        }
        if self.is_whole_list(argument, home, value?) {
            return None;
        }
        let is_in_child = home.block.span == self.child.block.span;
        let reference = format!("{}{}.{}", self.parent.name(), self.index(fix, is_in_child)?, self.handle);
        let reference = self.exposed(fix, home, reference)?;
        fix.replace(home, value?.span, reference);
        for expr in written {
            fix.declare(self.child, Change::Respells(expr.span));
        }
        fix.holds_for_any_caller = home.call.is_none();
        Some(())
    }

    /// Of the members of a list, the one that names the parent.
    fn pick(&self, site: Site<'a>, argument: &str, values: &[&'a Expr]) -> Option<&'a Expr> {
        let members: Vec<&Expr> = values.iter().copied().flat_map(possible_values).collect();
        let named =
            self.pairs.first()?.1.declared.as_ref().map(|declared| declared.get(self.handle)).and_then(Value::as_str);
        let written =
            self.parent.value(self.handle).filter(|_| site.call == self.parent.call).map(|it| site.text(it.span));
        let names_it =
            |member: &Expr| (named.is_some() && member.as_str() == named) || Some(site.text(member.span)) == written;
        match members.as_slice() {
            [only] if self.has_one_value(argument) => Some(only),
            _ => members.into_iter().find(|member| names_it(member)),
        }
    }

    /// A lone expression may still give several names, in a loop or as a whole list.
    fn has_one_value(&self, argument: &str) -> bool {
        let mut declared = self.pairs.iter().filter_map(|(child, _)| child.declared.as_ref());
        declared.all(|arguments| keys::values_at(arguments, argument).len() == 1)
    }

    /// Whether the argument takes a list, and this expression is that list and not one of its elements.
    fn is_whole_list(&self, argument: &str, site: Site<'a>, expr: &Expr) -> bool {
        let mut declared = self.pairs.iter().filter_map(|(child, _)| child.declared.as_ref());
        let takes_list = declared.any(|arguments| arguments.get(argument).as_items().is_some());
        let mut is_element = self.child.value(argument).is_some_and(|list| matches!(list.kind, ExprKind::Tuple(_)));
        site.block.body.walk(&mut |around| {
            is_element |= matches!(around.kind, ExprKind::Tuple(_)) && around.span.contains(expr.span);
        });
        takes_list && !is_element
    }

    /// What picks the parent's instance, for every instance of the child.
    fn index(&self, fix: &mut Fix, is_in_child: bool) -> Option<&'static str> {
        let (argument, index) = match self.pairs.first()?.1.address.key() {
            Key::None => return Some(""),
            _ if self.parent.value("count").is_some() => ("count", "[count.index]"),
            _ => ("for_each", "[each.key]"),
        };
        let in_step = self.pairs.iter().all(|(child, parent)| child.address.key() == parent.address.key());
        let [ours, theirs] = [self.child, self.parent].map(|site| site.value(argument).map(|it| site.text(it.span)));
        if ours != theirs {
            fix.risk(format!("With other inputs, `{}` may lack the instance that is referred to.", self.parent.name()));
        }
        (is_in_child && in_step && ours.is_some() && self.child.call == self.parent.call).then_some(index)
    }

    /// Hands a reference up through outputs, until it can be written at `home`.
    fn exposed(&self, fix: &mut Fix, home: Site, mut reference: String) -> Option<String> {
        let mut site = self.parent;
        while site.call != home.call {
            let call = site.caller().filter(|call| call.value("count").or(call.value("for_each")).is_none())?;
            let mut outputs = site.siblings().filter(|it| it.block.kind.text == "output");
            let existing = outputs.find(|it| it.value("value").is_some_and(|value| it.text(value.span) == reference));
            let name = existing.and_then(|output| output.block.label(0)).map(str::to_owned).unwrap_or_else(|| {
                let noun = self.parent.noun();
                let name = fix.fresh_name(site, "output", &format!("{noun}_{}", self.handle));
                fix.add_after(site, &format!("output \"{name}\" {{\nvalue = {reference}\n}}"));
                name
            });
            (site, reference) = (call, format!("{}.{name}", call.name()));
        }
        Some(reference)
    }

    fn replace_lookup(&self, fix: &mut Fix) -> Option<()> {
        let (data, kind) = (self.child, self.parent.block.label(0)?);
        // Both have one instance, or the same keys, so any index after the name stays valid.
        let is_repeated = data.value("count").or(data.value("for_each")).is_some();
        if data.call != self.parent.call || self.index(fix, true)?.is_empty() == is_repeated {
            return None;
        }
        let lookup = catalog::lookup(&format!("data.{kind}"))?;
        for found in data.uses(&data.name()).into_iter().filter(|found| !found.is_in_depends_on()) {
            let (step, name) = found.steps.iter().find_map(|step| Some((step, step.as_attribute()?)))?;
            match lookup.same_as(name) {
                Some(same) if same == name => {}
                Some(same) => fix.replace_sharing_block(found.site, step.span, format!(".{same}")),
                None if catalog::attribute_kind(kind, name) == Some(AttributeKind::Computed) => {
                    fix.risk(format!("`{name}` may differ between the lookup and the resource."));
                }
                // Anything else may exist only on the lookup, or be read from it because it is changed outside.
                None => return None,
            }
        }
        fix.rename_references(data, &data.name(), &self.parent.name());
        // Any other argument may make the lookup give something else than the resource does.
        let is_meta = |name: &str| ["count", "for_each", "provider", "depends_on", "region"].contains(&name);
        fix.remove_block(data, |name| is_meta(name) || lookup.by.paths().any(|path| path == name));
        Some(())
    }
}
