//! Reads a resource's attribute through a local, which Terraform does not wait for. Or drops a module's `depends_on`.

use super::expressions::first_attribute;
use crate::analysis::Finding;
use crate::catalog::{self, Trait};
use crate::fix::site::{Site, Use};
use crate::fix::{Context, Fix};
use crate::model::{NodeId, NodeKind};
use crate::syntax::ExprKind;

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    let of_kind = |kind: NodeKind| {
        finding
            .annotations
            .iter()
            .filter_map(|annotation| annotation.node)
            .find(|&node| cx.model.graph[node].kind == kind)
    };
    match of_kind(NodeKind::Module) {
        Some(call) => drop_depends_on(cx.site(call)?),
        None => route_through_locals(cx, of_kind(NodeKind::Data)?),
    }
}

fn drop_depends_on(call: Site) -> Option<Fix> {
    let summary = format!("Drop `depends_on` from `{}`.", call.name());
    let mut fix = Fix::safe(summary, "the real values of the module's data sources");
    fix.remove(call, call.block.body.attribute("depends_on")?.span);
    fix.risk(
        "The module then waits only for what its arguments refer to, so it may create or look up something too early.",
    );
    fix.holds_for_any_caller = true;
    Some(fix)
}

fn route_through_locals(cx: Context, data: NodeId) -> Option<Fix> {
    let (graph, site) = (&cx.model.graph, cx.site(data)?);
    let node = &graph[data];
    let waits_anyway = node.lifecycle.has_conditions
        || std::iter::once(data).chain(graph.enclosing_modules(data)).any(|node| !graph[node].depends_on.is_empty());
    if waits_anyway || !catalog::has_trait(&format!("data.{}", site.block.label(0)?), Trait::Pure) {
        return None;
    }

    let summary = format!("Let `{}` read its resources through locals.", site.name());
    let mut fix = Fix::safe(summary, format!("the real result of `{}`", site.name()));
    fix.holds_for_any_caller = true;
    let mut resources: Vec<NodeId> = node.arguments.iter().flat_map(|it| &it.references).map(|it| it.target).collect();
    resources.retain(|&target| graph[target].kind == NodeKind::Resource && graph[target].module == node.module);
    resources.sort();
    resources.dedup();

    let (mut definitions, mut routed) = (String::new(), false);
    let mut uses = site.all_uses_in_block();
    for resource in resources.into_iter().filter_map(|resource| cx.site(resource)) {
        let mut locals = locals_beside(resource);
        for found in uses.remove(&resource.name()).unwrap_or_default() {
            if !weigh(&mut fix, resource, found) {
                return Some(stale(site, resource));
            }
            // An index stays behind, since it may be valid only under the data source's own `count` or in a `try`.
            let attribute = found.steps.first().and_then(|step| Some((step.span, step.as_attribute()?)));
            let span = attribute.map_or(found.head, |(span, _)| found.head.to(span));
            let value = site.text(span);
            let name = locals.iter().find(|(known, _)| *known == value).map(|(_, name)| name.clone());
            let name = name.unwrap_or_else(|| {
                let label = resource.block.label(1).unwrap_or_default();
                let wish = format!("{label}_{}", attribute.map_or(resource.noun(), |(_, name)| name));
                let name = fix.fresh_name(site, "local", &wish);
                definitions += &format!("{name} = {value}\n");
                locals.push((value, name.clone()));
                name
            });
            fix.replace(site, span, format!("local.{name}"));
            routed = true;
        }
    }
    if !definitions.is_empty() {
        let reason = "# With a direct reference, any pending change would defer the data source below.";
        fix.add_before(site, &format!("{reason}\nlocals {{\n{definitions}}}"));
    }
    routed.then_some(fix)
}

/// The source and name of each local that is just a reference to the resource.
fn locals_beside(site: Site<'_>) -> Vec<(&str, String)> {
    let local = |found: Use| {
        let locals = &found.site.block.body.attributes;
        let local = locals.get(locals.partition_point(|local| local.span.end <= found.head.start))?;
        Some((site.text(local.value.span), local.name.text.to_string()))
    };
    let uses = site.uses(&site.name()).into_iter();
    uses.filter(|found| found.site.block.kind.text == "locals" && found.parent.is_none()).filter_map(local).collect()
}

/// Notes the risk of trusting the planned value of what is read. False if that value is known to be wrong at times.
fn weigh(fix: &mut Fix, resource: Site, found: Use) -> bool {
    let kind = resource.block.label(0).unwrap_or_default();
    let mut attributes = Vec::from_iter(first_attribute(found.steps));
    if attributes.is_empty() {
        // The whole resource is passed on, so any attribute that the block names may be one of its own.
        found.site.block.body.walk(&mut |expr| {
            if let ExprKind::Traversal(_, steps) = &expr.kind {
                attributes.extend(steps.last().map(std::slice::from_ref).and_then(first_attribute));
            }
        });
    } else if let [attribute] = *attributes {
        let names_it = matches!(attribute.rsplit('_').next(), Some("arn" | "id" | "name"));
        if !names_it && resource.value(attribute).is_none() {
            fix.risk(format!(
                "If the provider plans a wrong `{attribute}` for `{}`, the apply keeps that value.",
                resource.name()
            ));
        }
    }
    attributes.iter().all(|attribute| catalog::stale_after(kind, attribute).next().is_none())
}

fn stale(data: Site, resource: Site) -> Fix {
    Fix::manual(
        format!("Keep the direct reference in `{}`.", data.name()),
        format!(
            "The provider can plan an old value for `{}`, and through a local the apply would keep it.",
            resource.name()
        ),
        Vec::new(),
    )
}
