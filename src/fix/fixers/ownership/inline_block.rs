//! Writes a standalone rule, route or entry as a nested block of its owner.
//!
//! The two forms differ in small ways, which `data/inlining.tsv` and `data/ports.tsv` list. For example,
//! `cidr_ipv4 = "10.0.0.0/8"` of an `aws_vpc_security_group_ingress_rule` is `cidr_blocks = ["10.0.0.0/8"]` in an
//! `ingress` block.

use super::conflict::{ConflictSites, OtherBlock};
use super::copying::{Repetition, Substitutions};
use super::nullness::scalar_is_never_null;
use crate::catalog::{self, Inlining, Ports};
use crate::config::split_reference;
use crate::fix::Fix;
use crate::fix::edit::literal;
use crate::fix::fixers::expressions::first_attribute;
use crate::fix::fixers::origins::Origins;
use crate::syntax::{Attribute, Expr, ExprKind};
use crate::value::Text;

/// Turns the arguments of one standalone block into those of a nested block.
struct ArgumentWriter<'a, 'c> {
    conflict: &'c ConflictSites<'a>,
    standalone: &'c OtherBlock<'a>,
    block_name: &'c str,
    inlining: &'static Inlining,
    /// It is `None` for a type without ports.
    ports: Option<&'static Ports>,
    substitutions: Substitutions,
}

/// The code of the nested block, with an empty line before it. A block with `count` or `for_each` gives a dynamic one.
/// `None` if the resource cannot be written as such a block, and then there is no fix.
pub fn write<'a>(
    fix: &mut Fix,
    conflict: &ConflictSites<'a>,
    standalone: &OtherBlock<'a>,
    block_name: &str,
) -> Option<String> {
    let site = standalone.site;
    // A member that one argument identifies has a name, as an `aws_iam_role_policy` has. The provider makes up one that
    // is left out, and the nested block could not repeat it.
    if standalone.claim.row.member.single().is_some_and(|name| site.value(name).is_none()) {
        return None;
    }
    let repetition = Repetition::of(site);
    let writer = ArgumentWriter {
        conflict,
        standalone,
        block_name,
        inlining: inlining(conflict, standalone)?,
        ports: catalog::ports(standalone.claim.address.resource_type()),
        substitutions: repetition.substitutions(&format!("{block_name}.key"), &format!("{block_name}.value")),
    };
    let arguments = writer.written_arguments(fix)? + &writer.omitted_ports(fix)?;

    let Some(collection) = repetition.collection(site) else {
        return Some(format!("\n\n{block_name} {{\n{arguments}}}"));
    };
    // A caller that passes a computed value can make the new `for_each` fail, so the session has to know of it.
    fix.writes_for_each = true;
    Some(format!("\n\ndynamic \"{block_name}\" {{\nfor_each = {collection}\n\ncontent {{\n{arguments}}}\n}}"))
}

/// The catalog's row for writing this type as a block of this owner. Without one, the rule is not moved.
fn inlining(conflict: &ConflictSites, standalone: &OtherBlock) -> Option<&'static Inlining> {
    let owner_type = conflict.claim.address.resource_type();
    catalog::inlining(standalone.claim.address.resource_type(), owner_type, conflict.claim.argument()?)
}

/// The flag that takes the place of an argument which is the owner's own id. A security group cannot refer to itself,
/// so a rule that lets it talk to itself says `self = true`.
pub fn self_flag(conflict: &ConflictSites, standalone: &OtherBlock, attribute: &Attribute) -> Option<&'static str> {
    let (resource, steps) = split_reference(attribute.value.unwrapped())?;
    if resource != conflict.site.name() || first_attribute(steps) != conflict.claim.row.target.single() {
        return None;
    }
    inlining(conflict, standalone)?.parent_flag(&attribute.name.text)
}

impl<'a> ArgumentWriter<'a, '_> {
    /// A line for each argument that the standalone block has.
    fn written_arguments(&self, fix: &mut Fix) -> Option<String> {
        let site = self.standalone.site;
        let mut lines = String::new();
        for attribute in &site.block.body.attributes {
            let old_name = attribute.name.text.as_str();
            if !self.standalone.describes_member(old_name) {
                continue;
            }
            let Some((name, takes_list)) = self.inlining.argument(old_name) else {
                let block = self.block_name;
                fix.risk(format!("`{block}` has no `{old_name}`, so that of `{}` is no longer managed.", site.name()));
                continue;
            };
            lines += &if let Some(flag) = self_flag(self.conflict, self.standalone, attribute) {
                format!("{flag} = true\n")
            } else if let Some(ports) = self.ports.filter(|ports| ports.arguments().any(|port| port == old_name)) {
                format!("{name} = {}\n", self.port(ports, Some(&attribute.value))?)
            } else if takes_list {
                format!("{name} = {}\n", self.as_list(&attribute.value))
            } else {
                format!("{name} = {}\n", self.copy(&attribute.value))
            };
        }
        Some(lines)
    }

    /// A line for each port that the standalone rule leaves out, since the nested block requires them.
    fn omitted_ports(&self, fix: &mut Fix) -> Option<String> {
        let site = self.standalone.site;
        let mut lines = String::new();
        let Some(ports) = self.ports else { return Some(lines) };
        for name in ports.arguments().filter(|name| site.value(name).is_none()) {
            let code = self.port(ports, None)?;
            // `Ports::NONE` is what a block says for a protocol without ports. Any other code fills in a default.
            if code != Ports::NONE {
                fix.risk(format!(
                    "`{}` names no ports, and the block must. If AWS reads the rule back another way, the apply \
                     revokes it and adds it again.",
                    site.name()
                ));
            }
            lines += &format!("{name} = {code}\n");
        }
        Some(lines)
    }

    fn copy(&self, expr: &Expr) -> String {
        self.substitutions.copy_expr(self.standalone.site, expr)
    }

    /// A list of the one value, which is empty if the value is null.
    fn as_list(&self, value: &'a Expr) -> String {
        let code = self.copy(value);
        if scalar_is_never_null(self.standalone.site, value) {
            format!("[{code}]")
        } else {
            format!("compact([{code}])")
        }
    }

    /// The code for a port. A standalone rule may leave it out, and ignores it for a protocol without ports. A nested
    /// block requires it, and takes only 0 for such a protocol.
    fn port(&self, ports: &Ports, written: Option<&'a Expr>) -> Option<String> {
        let site = self.standalone.site;
        let protocol = site.value(ports.protocol)?;
        let possible = self.possible_protocols(ports, protocol);
        if !ports.protocols().any(|name| possible.may_be(name)) {
            return Some(Ports::NONE.to_owned());
        }

        // What a port that is left out stands for, such as -1 for every ICMPv6 type. The protocols of one resource type
        // that have such a default all have the same, so the first will do. The others require their ports.
        let default = ports.defaults().find(|(name, _)| possible.may_be(name)).map(|(_, default)| default);
        let code = match written {
            None => default.unwrap_or(Ports::NONE).to_owned(),
            Some(port) => match default {
                Some(default) if !scalar_is_never_null(site, port) => {
                    format!("coalesce({}, {default})", self.copy(port))
                }
                _ => self.copy(port),
            },
        };
        // The protocol needs testing at run time only if it may be one without ports, and the port is not 0 anyway.
        if code == Ports::NONE || possible.all_have_ports(ports) {
            return Some(code);
        }
        let with_ports = ports.protocols().map(literal).collect::<Vec<_>>().join(", ");
        Some(format!("contains([{with_ports}], lower({})) ? {code} : {}", self.copy(protocol), Ports::NONE))
    }

    /// The protocols of this run count only if no other caller of the module and no other input can change them.
    fn possible_protocols(&self, ports: &Ports, protocol: &'a Expr) -> PossibleProtocols {
        let site = self.standalone.site;
        let is_literal = matches!(protocol.kind, ExprKind::String(_) | ExprKind::Number(_));
        let may_differ_by_caller = site.call.is_some() && !is_literal;
        if may_differ_by_caller || Origins::of(site, protocol).input.is_some() {
            return PossibleProtocols::Any;
        }
        let model = site.cx.model;
        let instances = model.of_block(self.standalone.claim.address.block());
        let declared = instances.iter().filter_map(|&id| model[id].declared.as_ref());
        let protocols: Option<Vec<Text>> = declared.map(|arguments| arguments.get(ports.protocol).to_text()).collect();
        protocols.map_or(PossibleProtocols::Any, PossibleProtocols::OneOf)
    }
}

/// The protocols that a rule can have, in any of its instances and in any run.
enum PossibleProtocols {
    Any,
    OneOf(Vec<Text>),
}

impl PossibleProtocols {
    fn may_be(&self, name: &str) -> bool {
        match self {
            PossibleProtocols::Any => true,
            PossibleProtocols::OneOf(protocols) => protocols.iter().any(|protocol| protocol.eq_ignore_ascii_case(name)),
        }
    }

    fn all_have_ports(&self, ports: &Ports) -> bool {
        match self {
            PossibleProtocols::Any => false,
            PossibleProtocols::OneOf(protocols) => protocols.iter().all(|protocol| ports.apply_to(protocol)),
        }
    }
}
