//! The value of a reference to a whole instance, such as `aws_vpc.main` or `module.app["eu"]`.
//!
//! In Terraform that is an object. Here it is an unknown value that holds only the address, and an attribute or an
//! output is evaluated when it is picked. Evaluating them all at once would find cycles that Terraform does not have.

use super::Evaluator;
use super::instances::{DeclarationInInstance, ModuleInstanceId};
use crate::config::declaration::DeclarationKind;
use crate::config::symbolic::named_unknown;
use crate::value::{Address, AttrPath, Key, Term, Text, Timing, Unknown, Value};

pub(super) fn whole_resource_instance(instance: Address) -> Value {
    Value::unknown(Term::Attribute { instance, path: AttrPath::default() }, Timing::Unclear)
}

pub(super) fn whole_module_instance(address: Text) -> Value {
    named_unknown(address, Timing::Unclear)
}

/// Turns a representative instance such as `aws_subnet.all[*]` into one with a key, such as `aws_subnet.all[0]`.
pub(super) fn instance_with_key(representative: &Value, key: Key) -> Value {
    match representative.as_unknown().map(Unknown::term) {
        Some(Term::Attribute { instance, .. }) => whole_resource_instance(instance.with_key(key)),
        Some(Term::Input(address)) => whole_module_instance(format!("{}{key}", address.trim_end_matches("[*]")).into()),
        _ => Value::opaque(),
    }
}

impl Evaluator<'_> {
    /// Whether the value is a whole resource instance, or a whole instance of a module that could be read.
    pub(super) fn is_whole_instance(&self, value: &Value) -> bool {
        match value.as_unknown().map(Unknown::term) {
            Some(Term::Attribute { path, .. }) => path.0.is_empty(),
            _ => self.as_module_instance(value).is_some(),
        }
    }

    pub(super) fn as_module_instance(&self, value: &Value) -> Option<ModuleInstanceId> {
        let Term::Input(address) = value.as_unknown()?.term() else { return None };
        self.modules.find(address)
    }

    /// Turns a whole module instance into the object of all its outputs, for a use such as `keys(module.app)`. Any
    /// other value stays as it is.
    pub(super) fn module_as_outputs(&mut self, value: Value) -> Value {
        let Some(module) = self.as_module_instance(&value) else { return value };
        let mut outputs = Vec::new();
        for (declaration, output) in self.call_of(module).module.declarations_of(DeclarationKind::Output) {
            outputs.push((output.name.clone(), self.value_of(DeclarationInInstance { module, declaration })));
        }
        Value::map(outputs)
    }
}
