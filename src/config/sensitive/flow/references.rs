//! Follows a reference, such as `var.password` or `module.db.password`, to the expressions that give it its value.

use super::Flow;
use crate::catalog::{self, Trait};
use crate::config::declaration::DeclarationKind;
use crate::config::inputs::AssignedValue;
use crate::config::module::DeclarationId;
use crate::config::references::{resolve, step_name};
use crate::config::sensitive::path::{PathStep, path_through};
use crate::config::sensitive::scope::{Binding, Loop, Scope};
use crate::config::sensitive::secrecy::Secrecy;
use crate::config::tree::{CallId, DeclarationInCall};
use crate::syntax::Step;
use crate::value::Mode;

impl<'a> Flow<'a> {
    /// `root` is the first name of the reference, such as `var` or `each`, and `steps` are the rest.
    pub(super) fn follow_reference(
        &mut self,
        root: &str,
        steps: &[Step],
        scope: &Scope<'a>,
        path: &[PathStep],
        secrecy: Secrecy,
    ) {
        if let Some(enclosing_loop) = scope.find_loop(root) {
            self.follow_loop_element(enclosing_loop, steps, path, secrecy);
            return;
        }
        let module = &self.tree[scope.call].module;
        let Some((id, remaining_steps)) = resolve(module, root, steps) else { return };
        let declaration = &module[id];
        let path = path_through(remaining_steps, path);
        match declaration.kind {
            DeclarationKind::ModuleCall => self.follow_module_outputs(scope.call, id, &path, secrecy),
            DeclarationKind::Local | DeclarationKind::Variable | DeclarationKind::Output => {
                self.follow_declaration(scope.call, id, &path, secrecy);
            }
            // A template or a policy document passes its arguments on to its result.
            DeclarationKind::Resource(Mode::Data) if catalog::has_trait(&declaration.catalog_type(), Trait::Pure) => {
                self.queue_data_source(scope.call, id);
            }
            DeclarationKind::Resource(_) => {}
        }
    }

    /// Follows a reference such as `each.value.password` into every element of the loop's collection.
    fn follow_loop_element(&mut self, enclosing_loop: &Loop<'a>, steps: &[Step], path: &[PathStep], secrecy: Secrecy) {
        let steps_into_element = match enclosing_loop.binding {
            Binding::Element => steps,
            Binding::KeyAndValue => {
                if steps.first().and_then(step_name) == Some("key") {
                    return;
                }
                steps.get(1..).unwrap_or_default()
            }
        };
        let mut collection_path = vec![PathStep::Any];
        collection_path.extend(path_through(steps_into_element, path));
        self.queue_definition(enclosing_loop.collection, enclosing_loop.outer.clone(), &collection_path, secrecy);
    }

    /// Follows the output that the path names, or else every output of the called module.
    fn follow_module_outputs(&mut self, caller: CallId, block: DeclarationId, path: &[PathStep], secrecy: Secrecy) {
        let tree = self.tree;
        let Some(child) = tree[caller].child(block) else { return };
        let body = tree[caller].module[block].body();
        let has_instance_key = body.attribute("count").is_some() || body.attribute("for_each").is_some();
        let path_in_instance = if has_instance_key { path.get(1..).unwrap_or_default() } else { path };
        let module = &tree[child].module;
        if let [PathStep::Name(name), path_in_output @ ..] = path_in_instance
            && let Some(output) = module.find(DeclarationKind::Output, name)
        {
            self.follow_declaration(child, output, path_in_output, secrecy);
            return;
        }
        for (output, _) in module.declarations_of(DeclarationKind::Output) {
            self.follow_declaration(child, output, &[], secrecy);
        }
    }

    /// Follows everything that gives a local, an output or a variable a value. That includes a default that is
    /// overridden, since it is still in the source.
    pub fn follow_declaration(&mut self, call: CallId, id: DeclarationId, path: &[PathStep], secrecy: Secrecy) {
        let declaration = &self.tree[call].module[id];
        let is_variable = declaration.kind == DeclarationKind::Variable;
        let own_value = match declaration.local() {
            Some(local) => Some(&local.value),
            None => declaration.body().value(if is_variable { "default" } else { "value" }),
        };
        if let Some(expr) = own_value {
            self.queue_definition(expr, Scope::of_module(call), path, secrecy);
        }
        if is_variable {
            self.follow_assignments(call, &declaration.name, path, secrecy);
        }
    }

    /// Follows what a variable is given from outside: a `module` block's argument, or a root module's `.tfvars` and
    /// flags.
    fn follow_assignments(&mut self, call: CallId, variable: &str, path: &[PathStep], secrecy: Secrecy) {
        let tree = self.tree;
        if let Some(DeclarationInCall { call: caller, declaration: block }) = tree[call].calling_block {
            if let Some(argument) = tree.passed_argument(call, variable) {
                let scope = Scope::of_block(caller, tree[caller].module[block].body());
                self.queue_definition(argument, scope, path, secrecy);
            }
            return;
        }
        for assignment in self.assignments.of_variable(variable) {
            match &assignment.value {
                AssignedValue::Expression(expr) => self.queue_definition(expr, Scope::of_module(call), path, secrecy),
                AssignedValue::Text(value) if secrecy.is_certain() => {
                    self.literals.add_secret_text(&value.to_text().unwrap_or_default());
                }
                AssignedValue::Text(_) => {}
            }
        }
    }
}
