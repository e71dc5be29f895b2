//! Turns parallel lists of keys and resources into one map, built by iterating over the resources.

use super::keyed::{each_uses, keys_are_read_elsewhere, merged, objects};
use super::origins::Origins;
use crate::analysis::Finding;
use crate::fix::edit::{literal, object_key};
use crate::fix::site::{Site, Use};
use crate::fix::{Context, Fix};
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, StepKind};
use crate::value::Key;

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    let site = cx.site_of_annotation(finding.annotations.first()?)?;
    let (values, name) = (&site.local?.value, site.name());
    let uses = site.uses(&name);
    let user = uses.first()?.site;
    let for_each = user.value("for_each")?;
    let (labels, lookups) = match call_of(for_each, "zipmap") {
        Some([labels, zipped]) if uses.iter().all(|found| found.expr.span == zipped.span) => (labels, Vec::new()),
        _ => {
            let [labels] = call_of(for_each, "toset")? else { return None };
            (labels, uses.iter().map(|&found| lookup_by_label(found, user, labels)).collect::<Option<_>>()?)
        }
    };
    let label_list = site.definition(labels).filter(|(home, _)| home.local.is_some());
    let keys: Vec<&str> =
        elements(label_list.map_or(labels, |(_, list)| list))?.into_iter().map(Expr::as_str).collect::<Option<_>>()?;
    let items = elements(values).filter(|items| items.len() == keys.len())?;
    if keys.iter().collect::<std::collections::BTreeSet<_>>().len() != keys.len() {
        return None;
    }

    let summary = format!("Make `{name}` one map, built by iterating over the resources.");
    let mut fix = Fix::safe(summary, "0 to add, 0 to change, 0 to destroy");
    let is_looked_up = |span: &Span| lookups.iter().any(|lookup: &Span| lookup.contains(*span));
    let by_value = each_uses(user, "each.value").filter(|span| !lookups.is_empty() && !is_looked_up(span));
    let by_value: Vec<Span> = by_value.collect();
    let keys_matter = !by_value.is_empty()
        || each_uses(user, "each.key").any(|span| !is_looked_up(&span))
        || keys_are_read_elsewhere(user)
        || user.block.kind.text != "resource"
        || !cx.model.evidence().has_plan();

    let mut maps = Vec::new();
    let mut plain = Vec::new();
    for group in groups(site, keys.into_iter().zip(items), &mut plain) {
        maps.push(group.map(&mut fix, user, keys_matter));
    }
    maps.splice(..0, (!plain.is_empty()).then(|| objects(&plain)));
    fix.replace(site, values.span, merged(maps));
    fix.replace(user, for_each.span, name.as_str());
    lookups.iter().for_each(|&span| fix.replace(user, span, "each.value"));
    by_value.into_iter().for_each(|span| fix.replace(user, span, "each.key"));
    if let Some((home, _)) = label_list
        && home.uses(&home.name()).len() == lookups.len() + 1
    {
        fix.remove_local(home);
    }
    Some(fix)
}

fn call_of<'a>(expr: &'a Expr, function: &str) -> Option<&'a [Expr]> {
    match &expr.unwrapped().kind {
        ExprKind::Call(call) if call.name.text == function && !call.expand_last => Some(&call.arguments),
        _ => None,
    }
}

/// The elements of a list that is written out, perhaps in several parts.
fn elements(list: &Expr) -> Option<Vec<&Expr>> {
    match &list.unwrapped().kind {
        ExprKind::Tuple(items) => Some(items.iter().collect()),
        _ => call_of(list, "concat")?.iter().map(elements).collect::<Option<Vec<_>>>().map(|parts| parts.concat()),
    }
}

/// The span of `list[index(labels, each.key)]`, if that is what this use is.
fn lookup_by_label(found: Use, user: Site, labels: &Expr) -> Option<Span> {
    let step = found.steps.first().filter(|_| found.site.block.span == user.block.span)?;
    let StepKind::Index(position) = &step.kind else { return None };
    let [list, wanted] = call_of(position, "index")? else { return None };
    let fits =
        user.text(list.span) == user.text(labels.span) && matches!(user.text(wanted.span), "each.key" | "each.value");
    fits.then(|| found.head.to(step.span))
}

/// The elements that read the same thing from instances of one resource.
struct Group<'a> {
    resource: Site<'a>,
    /// What follows the index, such as `.id`.
    rest: &'a str,
    /// The label and the instance key of each.
    members: Vec<(&'a str, &'a str)>,
}

/// Elements without a literal key into a resource go to `plain`, as entries under their old labels.
fn groups<'a>(
    site: Site<'a>,
    items: impl Iterator<Item = (&'a str, &'a Expr)>,
    plain: &mut Vec<String>,
) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    for (label, item) in items {
        let keyed =
            site.target(item).filter(|(target, _)| target.value("for_each").is_some()).and_then(|(target, steps)| {
                let step = steps.first()?;
                let StepKind::Index(key) = &step.kind else { return None };
                Some((target, key.as_str()?, site.text(Span { start: step.span.end, ..item.span })))
            });
        let Some((resource, key, rest)) = keyed else {
            plain.push(format!("{} = {}", object_key(label), site.text(item.span)));
            continue;
        };
        match groups.iter_mut().find(|group| group.resource.block.span == resource.block.span && group.rest == rest) {
            Some(group) => group.members.push((label, key)),
            None => groups.push(Group { resource, rest, members: vec![(label, key)] }),
        }
    }
    groups
}

impl Group<'_> {
    fn map(&self, fix: &mut Fix, user: Site, keys_matter: bool) -> String {
        let (model, name, rest) = (user.cx.model, self.resource.name(), self.rest);
        let declared = |block: &str| {
            model.of_block(&user.symbol(block)).iter().map(|&id| &model[id]).filter(|it| it.declared.is_some())
        };
        let is_member = |key: &Key| self.members.iter().any(|(_, member)| *key == Key::Name((*member).into()));
        // With other inputs the resource may have further instances, which the old list would leave out.
        let is_whole = declared(&name).count() == self.members.len()
            && declared(&name).all(|it| is_member(it.address.key()))
            && Origins::of_instances(self.resource).input.is_none();
        let mut prefixes = self.members.iter().map(|(label, key)| label.strip_suffix(key));
        let shared_prefix = prefixes.next().flatten().filter(|&first| prefixes.all(|prefix| prefix == Some(first)));

        if !is_whole || (shared_prefix.is_none() && keys_matter) {
            let pairs: Vec<_> =
                self.members.iter().map(|(label, key)| format!("{} = {}", object_key(label), literal(key))).collect();
            let pairs = pairs.join(", ");
            return format!(
                "{{\nfor label, key in {{ {pairs} }} :\nlabel => {name}[key]{rest} if contains(keys({name}), key)\n}}"
            );
        }
        let own_prefix = format!("{}/", self.resource.block.labels.last().map_or("", |label| &label.text));
        let prefix = shared_prefix.unwrap_or(&own_prefix);
        for instance in declared(&user.name()).filter(|_| shared_prefix.is_none()) {
            let member = self.members.iter().find(|(label, _)| *instance.address.key() == Key::Name((*label).into()));
            if let Some((_, key)) = member {
                let new = instance.address.with_key(Key::Name(format!("{prefix}{key}").into()));
                fix.moved(user, instance.address.as_str(), new.as_str());
            }
        }
        fix.notes.push(format!("A new instance of `{name}` now gets its own `{}` too.", user.name()));
        let key = if prefix.is_empty() {
            "key".to_owned()
        } else {
            format!("{}${{key}}\"", literal(prefix).strip_suffix('"').unwrap_or_default())
        };
        format!("{{ for key, item in {name} : {key} => item{rest} }}")
    }
}
