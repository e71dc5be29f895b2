//! The values that a comparison of two configs needs, and that the model does not keep.

use rustc_hash::FxHashMap;

use super::{Env, Evaluator};
use crate::config::module::ItemKind;
use crate::model::NodeId;
use crate::syntax::{Body, Expr};
use crate::value::{Map, Text, Value};

/// Arguments of a `module` block that pass no value to the module.
const WIRING: [&str; 4] = ["count", "for_each", "providers", "depends_on"];

#[derive(Default)]
pub struct Compared {
    pub variables: Map,
    pub remote_calls: FxHashMap<Text, Value>,
    pub unknown_repetitions: FxHashMap<Text, Value>,
}

impl Evaluator<'_> {
    pub(super) fn compared(&mut self) -> Compared {
        let mut variables = Vec::new();
        for (index, variable) in self.call_of(0).module.items_of(ItemKind::Variable) {
            variables.push((variable.name.clone(), self.value_of(0, index)));
        }

        let mut remote_calls = FxHashMap::default();
        for instance in std::mem::take(&mut self.remote_instances) {
            let body = self.item(instance.scope, instance.item).body();
            let node = self.call_of(instance.scope).nodes[instance.item];
            let arguments = self.module_arguments(body, node, Env::of(instance.scope).with_each(&instance.each));
            remote_calls.insert(instance.address, arguments);
        }
        Compared {
            variables: variables.into(),
            remote_calls,
            unknown_repetitions: std::mem::take(&mut self.unknown_repetitions),
        }
    }

    fn module_arguments(&mut self, body: &Body, node: NodeId, env: Env) -> Value {
        let mut arguments = Vec::new();
        for attribute in &body.attributes {
            if !WIRING.contains(&attribute.name.text.as_str()) {
                let value = self.settle(node, env, |evaluator, env| evaluator.eval(&attribute.value, env));
                arguments.push((attribute.name.text.clone(), value));
            }
        }
        Value::map(arguments)
    }
}

/// One instance of a `module` block whose source is not a local path.
pub(super) struct RemoteInstance {
    pub address: Text,
    pub scope: usize,
    pub item: usize,
    pub each: super::Each,
}

pub(super) fn calls_remote_module(body: &Body) -> bool {
    body.value("source").and_then(Expr::as_str).is_some_and(|source| !source.starts_with(['.', '/']))
}
