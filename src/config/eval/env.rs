//! What names mean where an expression stands.

use super::instances::{Each, ModuleInstanceId};
use crate::value::Value;

/// The environment of an expression. It only borrows from the stack, so entering a loop allocates nothing.
#[derive(Clone, Copy)]
pub(super) struct Env<'e> {
    /// The module instance whose variables, locals and resources are in sight.
    pub module: ModuleInstanceId,
    /// `None` outside the arguments of an instance.
    pub each: Option<&'e Each>,
    pub innermost_loop_variable: Option<&'e LoopVariable<'e>>,
    /// The second argument of `templatefile` or `templatestring`. In such a template it replaces the module's names.
    pub template_variables: Option<&'e Value>,
    /// How many loops over unknown collections enclose the expression. An unknown `count` or `for_each` is one of them.
    pub unknown_loop_depth: usize,
}

/// A name that a `for` or a `dynamic` block introduces, such as `name` in `[for name in var.names : upper(name)]`.
pub(super) struct LoopVariable<'e> {
    pub name: &'e str,
    pub value: &'e Value,
    pub outer: Option<&'e LoopVariable<'e>>,
}

impl<'e> Env<'e> {
    pub fn of_module(module: ModuleInstanceId) -> Env<'e> {
        Env { module, each: None, innermost_loop_variable: None, template_variables: None, unknown_loop_depth: 0 }
    }

    /// The environment of the arguments of one instance of a block in this module.
    pub fn of_instance(module: ModuleInstanceId, each: &'e Each) -> Env<'e> {
        Env { each: Some(each), unknown_loop_depth: usize::from(each.is_representative), ..Env::of_module(module) }
    }

    pub fn with_loop_variable(self, variable: &'e LoopVariable<'e>) -> Env<'e> {
        Env { innermost_loop_variable: Some(variable), ..self }
    }

    /// The value of the innermost loop variable with this name.
    pub fn loop_variable(self, name: &str) -> Option<&'e Value> {
        let mut variables = std::iter::successors(self.innermost_loop_variable, |variable| variable.outer);
        variables.find(|variable| variable.name == name).map(|variable| variable.value)
    }
}
