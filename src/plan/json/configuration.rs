//! Lowers the plan's `configuration` into the reference graph.
//!
//! For `role = aws_iam_role.app.name`, the plan says which block the argument refers to. It does not show the values of
//! locals, the functions that are called, or any position in a file.

use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{Block, Document, decode};
use super::expression::{Arguments, Expression};
use super::providers;
use super::references::Scope;
use crate::model::{Argument, Graph, NodeId, NodeKind, Supply};
use crate::plan::ReadError;
use crate::value::{NameHint, Secrets, Text, is_ordinary};

pub struct Lowered {
    pub graph: Graph,
    /// The provider configuration of each block, where the plan names it reliably.
    pub provider_of_block: FxHashMap<NodeId, Text>,
}

/// Also adds the values of sensitive variables to `secrets`.
pub fn lower(document: &Document<'_>, secrets: &mut Secrets) -> Result<Lowered, ReadError> {
    let with_arguments = document.provider_blocks().filter(|(_, block)| block.expressions.is_some());
    let mut builder = Builder {
        graph: Graph::default(),
        provider_of_block: FxHashMap::default(),
        configured_providers: with_arguments.map(|(key, _)| key.clone()).collect(),
        sensitive_variables: Vec::new(),
        secrets,
    };
    if let Some(module) = document.root_module() {
        let root = Scope::root(module);
        builder.add_nodes(&root);
        builder.add_references(&root)?;
        builder.conceal_root_variables(document)?;
    }
    for check in &document.checks {
        if let Some(id) = builder.graph.find(&check.address.to_display) {
            builder.graph[id].lifecycle.has_conditions = true;
        }
    }
    Ok(Lowered { graph: builder.graph, provider_of_block: builder.provider_of_block })
}

struct Builder<'a> {
    graph: Graph,
    provider_of_block: FxHashMap<NodeId, Text>,
    /// The keys of the provider configurations that have arguments.
    configured_providers: FxHashSet<Text>,
    /// The variables of all modules that are declared with `sensitive = true`.
    sensitive_variables: Vec<NodeId>,
    secrets: &'a mut Secrets,
}

impl Builder<'_> {
    /// The first pass over a module and those that it calls, so that a reference finds a block that comes later.
    fn add_nodes(&mut self, scope: &Scope<'_>) {
        self.graph.reserve(scope.module.resources.len());
        for block in &scope.module.resources {
            scope.resource_node(&mut self.graph, &block.address);
        }
        for name in scope.module.outputs.keys() {
            scope.node(&mut self.graph, NodeKind::Output, name);
        }
        for (name, block) in &scope.module.module_calls {
            let call = scope.node(&mut self.graph, NodeKind::Module, name);
            if let Some(module) = &block.module {
                self.add_nodes(&scope.child(name, call, module));
            }
        }
    }

    /// The second pass, which gives each node its arguments.
    fn add_references(&mut self, scope: &Scope<'_>) -> Result<(), ReadError> {
        for block in &scope.module.resources {
            self.add_resource(scope, block)?;
        }
        for (name, variable) in &scope.module.variables {
            let id = scope.variable_node(&mut self.graph, name);
            if variable.sensitive {
                self.sensitive_variables.push(id);
                self.secrets.conceal(&decode(variable.default)?);
            }
        }
        for (name, output) in &scope.module.outputs {
            let id = scope.node(&mut self.graph, NodeKind::Output, name);
            let value = scope.argument(&mut self.graph, "value", &Expression::parse(output.expression)?, &[]);
            self.graph[id].arguments = vec![value];
            self.graph[id].depends_on = scope.dependencies(&mut self.graph, &output.depends_on);
        }
        for (name, block) in &scope.module.module_calls {
            self.add_module_call(scope, name, block)?;
        }
        Ok(())
    }

    fn add_resource(&mut self, scope: &Scope<'_>, block: &Block<'_>) -> Result<(), ReadError> {
        let id = scope.resource_node(&mut self.graph, &block.address);
        let arguments = self.resolve_block(scope, id, block, &Arguments::parse(block.expressions)?)?;
        // A plan can have tens of thousands of blocks, so no room is left for more arguments.
        self.graph[id].arguments.reserve_exact(arguments.len());
        self.graph[id].arguments.extend(arguments);
        // Where a module has no provider block, old plans give its own name for any of the caller's configurations.
        let key = &block.provider_config_key;
        if !providers::is_in_child_module(key) || self.configured_providers.contains(key) {
            self.provider_of_block.insert(id, providers::name(key));
        }
        Ok(())
    }

    /// Each argument of a `module` block becomes the value of a variable inside the module.
    fn add_module_call(&mut self, scope: &Scope<'_>, name: &str, block: &Block<'_>) -> Result<(), ReadError> {
        let call = scope.node(&mut self.graph, NodeKind::Module, name);
        let written = Arguments::parse(block.expressions)?;
        let inputs = self.resolve_block(scope, call, block, &written)?;
        let Some(module) = &block.module else { return Ok(()) };
        for (variable_name, expression) in &written.0 {
            if module.variables.get(variable_name).is_some_and(|variable| variable.sensitive) {
                self.secrets.conceal(&decode(expression.constant)?);
            }
        }
        let child = scope.child(name, call, module);
        for input in inputs {
            let id = child.node(&mut self.graph, NodeKind::Variable(Supply::Caller), &input.name);
            self.graph[id].arguments = vec![Argument { name: "value".into(), ..input }];
        }
        self.add_references(&child)
    }

    /// Gives the node its `depends_on`, `count` and `for_each`, and returns the block's other arguments.
    fn resolve_block(
        &mut self,
        scope: &Scope<'_>,
        id: NodeId,
        block: &Block<'_>,
        written: &Arguments<'_>,
    ) -> Result<Vec<Argument>, ReadError> {
        self.graph[id].depends_on = scope.dependencies(&mut self.graph, &block.depends_on);
        let mut each_references = Vec::new();
        for (name, raw) in [("count", block.count_expression), ("for_each", block.for_each_expression)] {
            if raw.is_some() {
                let argument = scope.argument(&mut self.graph, name, &Expression::parse(raw)?, &[]);
                each_references.clone_from(&argument.references);
                self.graph[id].arguments.push(argument);
            }
        }
        let mut arguments = Vec::with_capacity(written.0.len());
        for (name, expression) in &written.0 {
            // An argument that is set to null counts as not written.
            if !expression.is_null {
                arguments.push(scope.argument(&mut self.graph, name, expression, &each_references));
            }
        }
        Ok(arguments)
    }

    /// Follows each sensitive variable back to the root variables that feed it, which carry no mark themselves.
    ///
    /// The plan does not show whether such a variable is the secret or only stands beside it in a template. So it is
    /// concealed only if its name or its value looks like a secret.
    fn conceal_root_variables(&mut self, document: &Document<'_>) -> Result<(), ReadError> {
        let mut pending = std::mem::take(&mut self.sensitive_variables);
        let mut visited = FxHashSet::default();
        while let Some(id) = pending.pop() {
            let node = &self.graph[id];
            if node.is_resource_or_data() || !visited.insert(id) {
                continue;
            }
            let references = node.arguments.iter().flat_map(|argument| &argument.references);
            pending.extend(references.map(|reference| reference.target));
            let Some(name) = node.symbol.strip_prefix("var.") else { continue };
            let Some(variable) = document.variables.get(name) else { continue };
            let value = decode(variable.value)?;
            let has_secret_name = matches!(NameHint::of(name), NameHint::Secret | NameHint::Suspect);
            if has_secret_name || value.as_str().is_some_and(|text| !is_ordinary(text)) {
                self.secrets.conceal(&value);
            }
        }
        Ok(())
    }
}
