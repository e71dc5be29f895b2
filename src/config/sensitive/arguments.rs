//! Lists the places in a config whose values Terraform is not known to print, and follows each back to its literals.
//!
//! Terraform prints an `aws_db_instance`'s `engine` in a plan, so a report may quote it. It hides the `password`, and
//! it never prints the arguments of a `provider` block.

use rustc_hash::FxHashSet;

use super::flow::Flow;
use super::literals::SensitiveLiterals;
use super::path::PathStep;
use super::planned::HiddenPaths;
use super::scope::Scope;
use super::secrecy::Secrecy;
use crate::catalog::{self, Trait};
use crate::config::declaration::DeclarationKind;
use crate::config::inputs::{AssignedValue, RootAssignments};
use crate::config::tree::{CallId, ModuleCall, Tree};
use crate::model::{Graph, NodeId};
use crate::syntax::{Block, Body, ExprKind};
use crate::value::NameHint;

/// Follows every value that is not known to be printed.
pub fn find_sensitive_literals(
    tree: &Tree,
    assignments: &RootAssignments,
    graph: &Graph,
    hidden: &HiddenPaths,
) -> SensitiveLiterals {
    let mut flow = Flow::new(tree, assignments);
    let referenced = referenced_nodes(graph);
    for (call_id, call) in tree.calls() {
        follow_named_values(&mut flow, call_id, call, &referenced);
        // The files are read and not the declarations, since they still hold what an override file replaces.
        for file in &call.module.files {
            let may_call_sensitive = file.source.text.contains("sensitive");
            for block in &file.blocks {
                follow_block(&mut flow, tree, call_id, block, hidden);
                if may_call_sensitive {
                    follow_sensitive_calls(&mut flow, call_id, &block.body);
                }
            }
        }
    }
    follow_undeclared_variables(&mut flow, tree, assignments);
    flow.finish()
}

fn referenced_nodes(graph: &Graph) -> FxHashSet<NodeId> {
    let arguments = graph.nodes().flat_map(|(_, node)| &node.arguments);
    arguments.flat_map(|argument| &argument.references).map(|reference| reference.target).collect()
}

/// Follows the values that a variable file sets for variables that the root module does not declare. Nothing shows
/// what they are for, and in JSON they can share a line with a value that is quoted.
fn follow_undeclared_variables<'a>(flow: &mut Flow<'a>, tree: &Tree, assignments: &'a RootAssignments) {
    let root_module = tree.modules().next();
    for (name, assignment) in assignments.iter() {
        let is_declared = root_module.is_some_and(|root| root.find(DeclarationKind::Variable, name).is_some());
        if !is_declared && let AssignedValue::Expression(expr) = &assignment.value {
            flow.follow_expression(expr, &Scope::of_module(CallId::ROOT), &[], Secrecy::Suspect);
        }
    }
}

/// Follows the variables, outputs and locals that are marked sensitive, named like a secret, or unused. Any other is
/// reached from the places that use it, and is as secret as they are.
fn follow_named_values(flow: &mut Flow, call_id: CallId, call: &ModuleCall, referenced: &FxHashSet<NodeId>) {
    for (id, declaration) in call.module.declarations() {
        let secrecy = match declaration.kind {
            DeclarationKind::Variable | DeclarationKind::Output if declaration.is_sensitive() => Secrecy::Marked,
            DeclarationKind::Variable if NameHint::of(&declaration.name) == NameHint::Secret => Secrecy::Suspect,
            DeclarationKind::Variable | DeclarationKind::Local if !referenced.contains(&call.node(id)) => {
                Secrecy::Unproven.inside(&declaration.name)
            }
            _ => continue,
        };
        flow.follow_declaration(call_id, id, &[], secrecy);
    }
}

fn follow_block<'a>(flow: &mut Flow<'a>, tree: &Tree, call_id: CallId, block: &'a Block, hidden: &HiddenPaths) {
    let call = &tree[call_id];
    let scope = Scope::of_block(call_id, &block.body);
    let name = block.label(0).unwrap_or_default();
    match block.kind.text.as_str() {
        "resource" | "data" => follow_resource(flow, call, block, &scope, hidden),
        "variable" => {
            let variable = call.module.find(DeclarationKind::Variable, name);
            if variable.is_some_and(|id| call.module[id].is_sensitive()) {
                flow.follow_body(&block.body, &scope, &[PathStep::name("default")], Secrecy::Marked);
            }
        }
        "module" => {
            let module_call = call.module.find(DeclarationKind::ModuleCall, name);
            let is_loaded = module_call.is_some_and(|id| call.child(id).is_some());
            // Without the module's source, nothing shows where its arguments end up.
            if !is_loaded {
                flow.follow_body(&block.body, &scope, &[], Secrecy::Unproven);
            }
        }
        "locals" | "output" | "moved" | "import" => {}
        // No plan shows the settings of a provider or a backend, or the arguments of an ephemeral resource.
        _ => flow.follow_body(&block.body, &scope, &[], Secrecy::Unproven),
    }
}

/// Follows the arguments of a resource or a data source that a plan hides or leaves out.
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
    let catalog_type = if is_data { format!("data.{resource_type}") } else { resource_type.to_owned() };

    for path in catalog::sensitive_paths(&catalog_type) {
        let path: Vec<PathStep> = path.split('.').map(PathStep::name).collect();
        flow.follow_body(body, scope, &path, Secrecy::Hidden);
    }
    let address = format!("{}{catalog_type}.{}", call.prefix, block.label(1).unwrap_or_default());
    for path in hidden.of(&address) {
        flow.follow_body(body, scope, path, Secrecy::Hidden);
    }
    follow_write_only(flow, body, scope);

    // Without a schema, any argument could be one that the provider hides.
    let has_schema = catalog::attribute_kind(&catalog_type, "id").is_some();
    if !has_schema && !catalog::has_trait(&catalog_type, Trait::Pure) {
        let secrecy = if is_data { Secrecy::Unproven } else { Secrecy::Unproven.inside(resource_type) };
        flow.follow_body(body, scope, &[], secrecy);
    }
    for name in ["connection", "provisioner"] {
        flow.follow_body(body, scope, &[PathStep::name(name)], Secrecy::Unproven);
    }
    // Terraform prints a provisioner's command but not its environment, so secrets are passed there.
    flow.follow_body(body, scope, &[PathStep::name("provisioner"), PathStep::name("environment")], Secrecy::Suspect);
}

/// Providers end the name of each write-only argument in `_wo`.
fn follow_write_only<'a>(flow: &mut Flow<'a>, body: &'a Body, scope: &Scope<'a>) {
    for attribute in body.attributes.iter().filter(|attribute| attribute.name.text.ends_with("_wo")) {
        flow.follow_expression(&attribute.value, scope, &[], Secrecy::Hidden);
    }
    for block in &body.blocks {
        follow_write_only(flow, &block.body, scope);
    }
}

/// Follows the arguments of each call to `sensitive()` and `nonsensitive()` in a block.
fn follow_sensitive_calls<'a>(flow: &mut Flow<'a>, call_id: CallId, body: &'a Body) {
    let scope = Scope::of_block(call_id, body);
    body.walk(&mut |expr| {
        let ExprKind::Call(call) = &expr.kind else { return };
        let secrecy = match call.name.text.trim_start_matches("core::") {
            "sensitive" => Secrecy::Marked,
            "nonsensitive" => Secrecy::Released,
            _ => return,
        };
        for argument in &call.arguments {
            flow.follow_expression(argument, &scope, &[], secrecy);
        }
    });
}
