//! The values that the model does not keep: those of locals, variables, outputs, `count` and `for_each`.

use rustc_hash::FxHashMap;

use super::{Env, Evaluator};
use crate::config::module::ItemKind;
use crate::model::NodeId;
use crate::value::Value;

/// Each list has one value for each instance of the enclosing module.
#[derive(Debug, Default)]
pub struct Values {
    arguments: FxHashMap<NodeId, Vec<(&'static str, Vec<Value>)>>,
    module_instances: FxHashMap<NodeId, Vec<Value>>,
    /// False if the values were not asked for, or if the evaluation ran into its limit.
    pub is_whole: bool,
}

impl Values {
    /// A local, a variable or an output has one argument, named `value`.
    pub fn get(&self, node: NodeId, argument: &str) -> Option<&[Value]> {
        let (_, values) = self.arguments.get(&node)?.iter().find(|(name, _)| *name == argument)?;
        Some(values)
    }

    /// What a reference to a whole module call gives, which shows its instance keys.
    pub fn instances(&self, call: NodeId) -> &[Value] {
        self.module_instances.get(&call).map_or(&[], Vec::as_slice)
    }

    fn push(&mut self, node: NodeId, argument: &'static str, value: Value) {
        let arguments = self.arguments.entry(node).or_default();
        match arguments.iter_mut().find(|(name, _)| *name == argument) {
            Some((_, values)) => values.push(value),
            None => arguments.push((argument, vec![value])),
        }
    }
}

impl Evaluator<'_> {
    /// Evaluates what no resource has asked for, too.
    pub(super) fn values(&mut self) -> Values {
        let mut values = Values::default();
        for scope in 0..self.scopes.len() {
            let call = self.call_of(scope);
            for (index, (item, &node)) in call.module.items.iter().zip(&call.nodes).enumerate() {
                if matches!(item.kind, ItemKind::Local | ItemKind::Variable | ItemKind::Output) {
                    values.push(node, "value", self.value_of(scope, index));
                    continue;
                }
                if item.kind == ItemKind::Call {
                    values.module_instances.entry(node).or_default().push(self.value_of(scope, index));
                }
                for name in ["count", "for_each"] {
                    if let Some(expr) = item.body().value(name) {
                        values.push(node, name, self.settle(node, Env::of(scope), |it, env| it.eval(expr, env)));
                    }
                }
            }
        }
        values.is_whole = !self.is_spent();
        values
    }
}
