//! Writes a standalone rule, route or entry as a block inside its parent.

use super::source::{Bindings, Repetition};
use super::{Dispute, Rival};
use crate::catalog::{self, Inlining, Ports};
use crate::config::split_reference;
use crate::fix::Fix;
use crate::fix::edit::literal;
use crate::fix::fixers::expressions::first_attribute;
use crate::fix::fixers::origins::Origins;
use crate::fix::site::Site;
use crate::syntax::{Attribute, Expr, ExprKind};
use crate::value::Text;

/// The block's code, with the empty line that goes before it.
pub fn block(fix: &mut Fix, dispute: &Dispute, rival: &Rival, block: &str) -> Option<String> {
    let site = rival.site;
    let inlining = inlining(dispute, rival)?;
    let repetition = Repetition::of(site);
    let bindings = repetition.bindings(&format!("{block}.key"), &format!("{block}.value"));
    let ports = catalog::ports(rival.claim.address.resource_type());
    // The provider makes up a name that is left out, and the block could not say it.
    if rival.claim.row.member.single().is_some_and(|member| site.value(member).is_none()) {
        return None;
    }

    let mut lines = String::new();
    for attribute in site.block.body.attributes.iter().filter(|it| !rival.is_placement(&it.name.text)) {
        let written = attribute.name.text.as_str();
        let Some((name, takes_list)) = inlining.argument(written) else {
            fix.risk(format!("`{block}` has no `{written}`, so that of `{}` is no longer managed.", site.name()));
            continue;
        };
        let code = bindings.expr(site, &attribute.value);
        lines += &if let Some(flag) = flag(dispute, rival, attribute) {
            format!("{flag} = true\n")
        } else if let Some(ports) = ports.filter(|ports| ports.arguments().any(|port| port == written)) {
            format!("{name} = {}\n", port(rival, ports, &bindings, Some(&attribute.value))?)
        } else if !takes_list {
            format!("{name} = {code}\n")
        } else if is_never_null(site, &attribute.value) {
            format!("{name} = [{code}]\n")
        } else {
            format!("{name} = compact([{code}])\n")
        };
    }
    if let Some(ports) = ports {
        for name in ports.arguments().filter(|name| site.value(name).is_none()) {
            let code = port(rival, ports, &bindings, None)?;
            // The block must spell out what the rule left open, and only AWS knows how it reads such a rule back.
            if code != Ports::NONE {
                fix.risk(format!(
                    "`{}` names no ports, and the block must. If AWS reads the rule back another way, the apply \
                     revokes it and adds it again.",
                    site.name()
                ));
            }
            lines += &format!("{name} = {code}\n");
        }
    }
    fix.writes_for_each |= !matches!(repetition, Repetition::Once);
    Some(match repetition.collection(site) {
        None => format!("\n\n{block} {{\n{lines}}}"),
        Some(collection) => format!("\n\ndynamic \"{block}\" {{\nfor_each = {collection}\n\ncontent {{\n{lines}}}\n}}"),
    })
}

fn inlining(dispute: &Dispute, rival: &Rival) -> Option<&'static Inlining> {
    let parent = dispute.claim.address.resource_type();
    catalog::inlining(rival.claim.address.resource_type(), parent, dispute.claim.argument()?)
}

/// The flag that stands for an argument which is the owner's own id, as in a rule that lets a group talk to itself.
pub fn flag(dispute: &Dispute, rival: &Rival, attribute: &Attribute) -> Option<&'static str> {
    let (name, steps) = split_reference(attribute.value.unwrapped())?;
    if name != dispute.site.name() || first_attribute(steps) != dispute.claim.row.target.single() {
        return None;
    }
    inlining(dispute, rival)?.parent_flag(&attribute.name.text)
}

fn is_never_null<'a>(site: Site<'a>, expr: &'a Expr) -> bool {
    match &expr.unwrapped().kind {
        ExprKind::String(_) | ExprKind::Template(_) | ExprKind::Number(_) | ExprKind::Unary(..) => true,
        _ => site.target(expr).is_some_and(|(target, _)| target.block.kind.text == "resource"),
    }
}

/// The code for a port. A standalone rule may leave it out, and ignores it where the protocol has none. A block
/// requires it, and takes only 0 there.
fn port<'a>(rival: &Rival<'a>, ports: &Ports, bindings: &Bindings, written: Option<&'a Expr>) -> Option<String> {
    let site = rival.site;
    let protocol = site.value(ports.protocol)?;
    let possible = possible_protocols(rival, ports, protocol);
    let can_be = |name: &str| possible.as_ref().is_none_or(|all| all.iter().any(|it| it.eq_ignore_ascii_case(name)));
    if !ports.protocols().any(can_be) {
        return Some(Ports::NONE.to_owned());
    }
    let default = ports.defaults().find(|(protocol, _)| can_be(protocol)).map(|(_, default)| default);
    let code = match (written, default) {
        (Some(value), Some(default)) if !is_never_null(site, value) => {
            format!("coalesce({}, {default})", bindings.expr(site, value))
        }
        (Some(value), _) => bindings.expr(site, value),
        (None, default) => default.unwrap_or(Ports::NONE).to_owned(),
    };
    let always_has_ports = possible.is_some_and(|all| all.iter().all(|protocol| ports.apply_to(protocol)));
    if always_has_ports || code == Ports::NONE {
        return Some(code);
    }
    let with_ports = ports.protocols().map(literal).collect::<Vec<_>>().join(", ");
    Some(format!("contains([{with_ports}], lower({})) ? {code} : {}", bindings.expr(site, protocol), Ports::NONE))
}

/// Every protocol that the rule can have, or `None` if another run may give it any.
fn possible_protocols<'a>(rival: &Rival<'a>, ports: &Ports, protocol: &'a Expr) -> Option<Vec<Text>> {
    let site = rival.site;
    let origins = Origins::of(site, protocol);
    // Each caller of a module may pass another one.
    let is_literal = matches!(protocol.kind, ExprKind::String(_) | ExprKind::Number(_));
    if origins.input.is_some() || (site.call.is_some() && !is_literal) {
        return None;
    }
    let model = site.cx.model;
    let instances = model.of_block(rival.claim.address.block()).iter();
    let declared = instances.filter_map(|&id| model[id].declared.as_ref());
    declared.map(|arguments| arguments.get(ports.protocol).to_text()).collect()
}
