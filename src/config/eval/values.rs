//! The values that the model does not keep: those of locals, variables, outputs, `count` and `for_each`.
//!
//! The proof of a safe fix compares them before and after the edit.

use rustc_hash::FxHashMap;

use super::Evaluator;
use super::env::Env;
use super::instances::DeclarationInInstance;
use crate::config::declaration::DeclarationKind;
use crate::model::NodeId;
use crate::value::Value;

/// Each list has one value for each instance of the enclosing module.
#[derive(Debug, Default)]
pub struct Values {
    arguments: FxHashMap<NodeId, Vec<ArgumentValues>>,
    module_instances: FxHashMap<NodeId, Vec<Value>>,
    /// False if the values were not asked for, or if the evaluation ran out of steps.
    pub is_whole: bool,
}

#[derive(Debug)]
struct ArgumentValues {
    name: &'static str,
    values: Vec<Value>,
}

impl Values {
    /// `argument` is `count` or `for_each` for a block, and `value` for a local, a variable or an output.
    pub fn get(&self, node: NodeId, argument: &str) -> Option<&[Value]> {
        let recorded = self.arguments.get(&node)?.iter().find(|recorded| recorded.name == argument)?;
        Some(&recorded.values)
    }

    /// What a reference to a whole module call gives, which shows its instance keys.
    pub fn instances(&self, call: NodeId) -> &[Value] {
        self.module_instances.get(&call).map_or(&[], Vec::as_slice)
    }

    fn push(&mut self, node: NodeId, name: &'static str, value: Value) {
        let arguments = self.arguments.entry(node).or_default();
        match arguments.iter_mut().find(|recorded| recorded.name == name) {
            Some(recorded) => recorded.values.push(value),
            None => arguments.push(ArgumentValues { name, values: vec![value] }),
        }
    }
}

impl Evaluator<'_> {
    /// Evaluates every declaration, also those that no resource has used.
    pub(super) fn all_values(&mut self) -> Values {
        let mut values = Values::default();
        for module in self.modules.ids() {
            for (declaration, _) in self.call_of(module).module.declarations() {
                self.add_values_of(DeclarationInInstance { module, declaration }, &mut values);
            }
        }
        values.is_whole = !self.is_out_of_steps();
        values
    }

    fn add_values_of(&mut self, declared: DeclarationInInstance, values: &mut Values) {
        let declaration = self.declaration(declared);
        let node = self.node(declared);
        if !declaration.kind.has_instances() {
            values.push(node, "value", self.value_of(declared));
            return;
        }
        if declaration.kind == DeclarationKind::ModuleCall {
            values.module_instances.entry(node).or_default().push(self.value_of(declared));
        }
        for name in ["count", "for_each"] {
            if let Some(expr) = declaration.body().value(name) {
                values.push(node, name, self.eval_top_level(expr, node, Env::of_module(declared.module)));
            }
        }
    }
}
