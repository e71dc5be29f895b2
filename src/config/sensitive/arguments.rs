//! Decides, for each block of a config, which of its arguments Terraform is known to print.

use rustc_hash::FxHashSet;

use super::flow::{Flow, Found, Part, Scope, Secrecy};
use super::planned::HiddenPaths;
use crate::catalog::{self, Trait};
use crate::config::declaration::DeclarationKind;
use crate::config::inputs::{AssignedValue, RootAssignments};
use crate::config::tree::{CallId, ModuleCall, Tree};
use crate::model::{Graph, NodeId};
use crate::syntax::{Block, Body, ExprKind};
use crate::value::NameHint;

/// Follows every value that is not known to be printed.
pub fn follow_all(tree: &Tree, assignments: &RootAssignments, graph: &Graph, hidden: &HiddenPaths) -> Found {
    let mut flow = Flow::new(tree, assignments);
    let used = used_nodes(graph);
    for (place, call) in tree.calls() {
        follow_values(&mut flow, place, call, &used);
        // The files still hold the arguments that an override file replaces.
        for file in &call.module.files {
            let may_call_sensitive = file.source.text.contains("sensitive");
            for block in &file.blocks {
                follow_block(&mut flow, tree, place, block, hidden);
                if may_call_sensitive {
                    follow_sensitive_calls(&mut flow, place, &block.body);
                }
            }
        }
    }
    // Nothing tells what a value for another module's variable is, and JSON has it on one line with the rest.
    for (name, assignment) in assignments.iter() {
        let is_declared =
            tree.modules().next().is_some_and(|root| root.find(DeclarationKind::Variable, name).is_some());
        if !is_declared && let AssignedValue::Expression(expr) = &assignment.value {
            flow.expression(expr, &Scope::of_module(CallId::ROOT), &[], Secrecy::Suspect);
        }
    }
    flow.finish()
}

fn used_nodes(graph: &Graph) -> FxHashSet<NodeId> {
    let arguments = graph.nodes().flat_map(|(_, node)| &node.arguments);
    arguments.flat_map(|argument| &argument.references).map(|reference| reference.target).collect()
}

/// Variables, outputs and locals are otherwise as secret as what they feed.
fn follow_values(flow: &mut Flow, place: CallId, call: &ModuleCall, used: &FxHashSet<NodeId>) {
    for (index, item) in call.module.declarations() {
        let secrecy = match item.kind {
            DeclarationKind::Variable | DeclarationKind::Output if item.is_sensitive() => Secrecy::Marked,
            DeclarationKind::Variable if NameHint::of(&item.name) == NameHint::Secret => Secrecy::Suspect,
            DeclarationKind::Variable | DeclarationKind::Local if !used.contains(&call.node(index)) => {
                Secrecy::Unproven.inside(&item.name)
            }
            _ => continue,
        };
        flow.item(place, index, &[], secrecy);
    }
}

fn follow_block<'a>(flow: &mut Flow<'a>, tree: &Tree, place: CallId, block: &'a Block, hidden: &HiddenPaths) {
    let call = &tree[place];
    let scope = Scope::of_block(place, &block.body);
    let name = block.label(0).unwrap_or_default();
    match block.kind.text.as_str() {
        "resource" | "data" => follow_resource(flow, call, block, &scope, hidden),
        "variable" => {
            let variable = call.module.find(DeclarationKind::Variable, name);
            if variable.is_some_and(|index| call.module[index].is_sensitive()) {
                flow.body(&block.body, &scope, &[Part::Name("default".into())], Secrecy::Marked);
            }
        }
        "module" => {
            let is_read =
                call.module.find(DeclarationKind::ModuleCall, name).is_some_and(|it| call.child(it).is_some());
            if !is_read {
                flow.body(&block.body, &scope, &[], Secrecy::Unproven);
            }
        }
        "locals" | "output" | "moved" | "import" => {}
        // No plan shows the settings of a provider or a backend, or the arguments of an ephemeral resource.
        _ => flow.body(&block.body, &scope, &[], Secrecy::Unproven),
    }
}

fn follow_resource<'a>(
    flow: &mut Flow<'a>,
    call: &ModuleCall,
    block: &'a Block,
    scope: &Scope<'a>,
    hidden: &HiddenPaths,
) {
    let body = &block.body;
    let is_data = block.kind.text == "data";
    let resource_type = block.label(0).unwrap_or_default();
    let kind = if is_data { format!("data.{resource_type}") } else { resource_type.to_owned() };

    for path in catalog::sensitive_paths(&kind) {
        let path: Vec<Part> = path.split('.').map(|name| Part::Name(name.into())).collect();
        flow.body(body, scope, &path, Secrecy::Hidden);
    }
    for path in hidden.of(&format!("{}{kind}.{}", call.prefix, block.label(1).unwrap_or_default())) {
        flow.body(body, scope, path, Secrecy::Hidden);
    }
    follow_write_only(flow, body, scope);

    let has_schema = catalog::attribute_kind(&kind, "id").is_some();
    if !has_schema && !catalog::has_trait(&kind, Trait::Pure) {
        flow.body(body, scope, &[], if is_data { Secrecy::Unproven } else { Secrecy::Unproven.inside(resource_type) });
    }
    for name in ["connection", "provisioner"] {
        flow.body(body, scope, &[Part::Name(name.into())], Secrecy::Unproven);
    }
    // Terraform prints a provisioner's command but not its environment, so secrets are passed there.
    flow.body(body, scope, &[Part::Name("provisioner".into()), Part::Name("environment".into())], Secrecy::Suspect);
}

/// Providers end the name of each write-only argument in `_wo`.
fn follow_write_only<'a>(flow: &mut Flow<'a>, body: &'a Body, scope: &Scope<'a>) {
    for attribute in body.attributes.iter().filter(|attribute| attribute.name.text.ends_with("_wo")) {
        flow.expression(&attribute.value, scope, &[], Secrecy::Hidden);
    }
    for block in &body.blocks {
        follow_write_only(flow, &block.body, scope);
    }
}

fn follow_sensitive_calls<'a>(flow: &mut Flow<'a>, place: CallId, body: &'a Body) {
    let scope = Scope::of_block(place, body);
    body.walk(&mut |expr| {
        let ExprKind::Call(call) = &expr.kind else { return };
        let secrecy = match call.name.text.trim_start_matches("core::") {
            "sensitive" => Secrecy::Marked,
            "nonsensitive" => Secrecy::Released,
            _ => return,
        };
        for argument in &call.arguments {
            flow.expression(argument, &scope, &[], secrecy);
        }
    });
}
