//! Lowers the plan's `configuration` into the graph. It has references, but no locals, functions or positions.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{Block, Document, Module, Name};
use super::expression::{Expression, Expressions, parse};
use super::objects::decode;
use crate::model::{Argument, Graph, Node, NodeId, NodeKind, Reference, Supply};
use crate::plan::ReadError;
use crate::value::{Key, NameHint, Secrets, Text, is_ordinary, segments};

/// A reference to a whole module stands for each of its outputs, unless there are too many to tell anything.
const MAX_OUTPUTS: usize = 64;

/// The graph, and the provider configuration of each block where the plan names it.
pub fn lower(document: &Document<'_>, secrets: &mut Secrets) -> Result<(Graph, FxHashMap<NodeId, Text>), ReadError> {
    let blocks = document.configuration.iter().flat_map(|configuration| &configuration.provider_config);
    let configured = blocks.filter(|(_, block)| block.expressions.is_some()).map(|(key, _)| key.0.clone()).collect();
    let mut builder = Builder {
        graph: Graph::default(),
        providers: FxHashMap::default(),
        configured,
        sensitive: Vec::new(),
        secrets,
    };
    if let Some(configuration) = &document.configuration {
        let root = Scope { prefix: "", call: None, module: &configuration.root_module };
        builder.declare(root);
        builder.link(root)?;
        builder.conceal_root_variables(document)?;
    }
    for check in &document.checks {
        if let Some(id) = builder.graph.find(&check.address.to_display.0) {
            builder.graph[id].lifecycle.has_conditions = true;
        }
    }
    Ok((builder.graph, builder.providers))
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    /// Such as `module.app.`, and empty for the root.
    prefix: &'a str,
    call: Option<NodeId>,
    module: &'a Module<'a>,
}

struct Builder<'a> {
    graph: Graph,
    providers: FxHashMap<NodeId, Text>,
    /// The keys of the provider configurations that have arguments.
    configured: FxHashSet<Text>,
    /// The sensitive variables of all modules.
    sensitive: Vec<NodeId>,
    secrets: &'a mut Secrets,
}

impl Builder<'_> {
    /// Finds the node, or else adds it.
    fn node(&mut self, scope: Scope<'_>, kind: NodeKind, name: &str) -> NodeId {
        let word = match kind {
            NodeKind::Resource | NodeKind::Data => "",
            NodeKind::Local => "local.",
            NodeKind::Variable(_) => "var.",
            NodeKind::Output => "output.",
            NodeKind::Module => "module.",
        };
        let symbol: Cow<str> = match [scope.prefix, word] {
            ["", ""] => name.into(),
            _ => [scope.prefix, word, name].concat().into(),
        };
        self.graph.find(&symbol).unwrap_or_else(|| self.graph.add(Node::new(symbol.into(), kind, scope.call, None)))
    }

    fn resource(&mut self, scope: Scope<'_>, address: &str) -> NodeId {
        self.node(scope, if address.starts_with("data.") { NodeKind::Data } else { NodeKind::Resource }, address)
    }

    fn variable(&mut self, scope: Scope<'_>, name: &str) -> NodeId {
        self.node(scope, NodeKind::Variable(if scope.call.is_some() { Supply::Default } else { Supply::Unseen }), name)
    }

    fn declare(&mut self, scope: Scope<'_>) {
        self.graph.reserve(scope.module.resources.len());
        for block in &scope.module.resources {
            self.resource(scope, &block.address.0);
        }
        for name in scope.module.outputs.keys() {
            self.node(scope, NodeKind::Output, &name.0);
        }
        for (name, block) in &scope.module.module_calls {
            let call = Some(self.node(scope, NodeKind::Module, &name.0));
            if let Some(module) = &block.module {
                self.declare(Scope { prefix: &format!("{}module.{}.", scope.prefix, name.0), call, module });
            }
        }
    }

    fn link(&mut self, scope: Scope<'_>) -> Result<(), ReadError> {
        self.providers.reserve(scope.module.resources.len());
        for block in &scope.module.resources {
            let id = self.resource(scope, &block.address.0);
            let mut arguments = self.link_block(scope, id, block, &parse(block.expressions)?)?;
            arguments.splice(..0, std::mem::take(&mut self.graph[id].arguments));
            self.graph[id].arguments = arguments;
            // Where a module has no provider block, old plans give its own name for any of the caller's configurations.
            let key = &block.provider_config_key;
            if !key.0.contains(':') || self.configured.contains(&key.0) {
                self.providers.insert(id, super::providers::name(&key.0));
            }
        }
        for (name, variable) in &scope.module.variables {
            let id = self.variable(scope, &name.0);
            if variable.sensitive {
                self.sensitive.push(id);
                self.secrets.conceal(&decode(variable.default)?);
            }
        }
        for (name, output) in &scope.module.outputs {
            let id = self.node(scope, NodeKind::Output, &name.0);
            self.graph[id].arguments = vec![self.argument(scope, "value".into(), &parse(output.expression)?, &[])];
            self.graph[id].depends_on = self.dependencies(scope, &output.depends_on);
        }
        scope.module.module_calls.iter().try_for_each(|(name, block)| self.link_call(scope, name, block))
    }

    /// A root variable that feeds a module's sensitive variable carries no mark itself. The plan does not show whether
    /// it is the secret or only stands beside it in a template, so its name or its looks must say so.
    fn conceal_root_variables(&mut self, document: &Document<'_>) -> Result<(), ReadError> {
        let mut seen = FxHashSet::default();
        while let Some(id) = self.sensitive.pop() {
            let node = &self.graph[id];
            if node.is_resource_or_data() || !seen.insert(id) {
                continue;
            }
            let references = node.arguments.iter().flat_map(|argument| &argument.references);
            self.sensitive.extend(references.map(|reference| reference.target));
            let Some(name) = node.symbol.strip_prefix("var.") else { continue };
            let Some(variable) = document.variables.get(&Name(name.into())) else { continue };
            let value = decode(variable.value)?;
            let has_secret_name = matches!(NameHint::of(name), NameHint::Secret | NameHint::Suspect);
            if has_secret_name || value.as_str().is_some_and(|text| !is_ordinary(text)) {
                self.secrets.conceal(&value);
            }
        }
        Ok(())
    }

    fn link_call(&mut self, scope: Scope<'_>, name: &Name, block: &Block<'_>) -> Result<(), ReadError> {
        let (call, expressions) = (self.node(scope, NodeKind::Module, &name.0), parse(block.expressions)?);
        let inputs = self.link_block(scope, call, block, &expressions)?;
        let Some(module) = &block.module else { return Ok(()) };
        let inner = Scope { prefix: &format!("{}module.{}.", scope.prefix, name.0), call: Some(call), module };
        for (name, expression) in &expressions.0 {
            if module.variables.get(&Name(name.clone())).is_some_and(|variable| variable.sensitive) {
                self.secrets.conceal(&decode(expression.constant)?);
            }
        }
        for input in inputs {
            let id = self.node(inner, NodeKind::Variable(Supply::Caller), &input.name);
            self.graph[id].arguments = vec![Argument { name: "value".into(), ..input }];
        }
        self.link(inner)
    }

    /// Gives the node its meta-arguments, and returns the other arguments.
    fn link_block(
        &mut self,
        scope: Scope<'_>,
        id: NodeId,
        block: &Block<'_>,
        expressions: &Expressions<'_>,
    ) -> Result<Vec<Argument>, ReadError> {
        self.graph[id].depends_on = self.dependencies(scope, &block.depends_on);
        let mut each = Vec::new();
        for (name, raw) in [("count", block.count_expression), ("for_each", block.for_each_expression)] {
            if raw.is_some() {
                let argument = self.argument(scope, name.into(), &parse(raw)?, &[]);
                each.clone_from(&argument.references);
                self.graph[id].arguments.push(argument);
            }
        }
        // An argument set to null counts as not written.
        let written = expressions.0.iter().filter(|(_, expression)| !expression.is_null);
        let mut arguments = Vec::with_capacity(expressions.0.len());
        arguments.extend(written.map(|(name, expression)| self.argument(scope, name.clone(), expression, &each)));
        Ok(arguments)
    }

    fn dependencies(&mut self, scope: Scope<'_>, names: &[Name]) -> Vec<Reference> {
        names.iter().filter_map(|name| self.reference(scope, &name.0)).collect()
    }

    fn argument(&mut self, scope: Scope<'_>, name: Text, expression: &Expression<'_>, each: &[Reference]) -> Argument {
        let mut texts: Vec<&Text> = expression.references.iter().collect();
        texts.sort_unstable();
        texts.dedup();
        let mut references = Vec::with_capacity(texts.len());
        for text in &texts {
            if let Some(reference) = self.reference(scope, text) {
                references.extend(self.outputs_of(scope, &reference).unwrap_or_else(|| vec![reference]));
            }
        }
        if texts.iter().any(|text| text.starts_with("each.")) {
            references.extend_from_slice(each);
        }
        Argument { name, references, is_literal: !expression.is_computed, ..Argument::default() }
    }

    fn outputs_of(&self, scope: Scope<'_>, whole: &Reference) -> Option<Vec<Reference>> {
        let call = Some(&self.graph[whole.target]).filter(|node| node.kind == NodeKind::Module)?;
        let name = Name(call.symbol.rsplit('.').next()?.into());
        let outputs = &scope.module.module_calls.get(&name)?.module.as_ref()?.outputs;
        let find = |name: &Name| self.graph.find(&format!("{}.output.{}", call.symbol, name.0));
        let references = outputs.keys().filter_map(find).map(|target| Reference { target, ..whole.clone() });
        (1..=MAX_OUTPUTS).contains(&outputs.len()).then(|| references.collect())
    }

    fn reference(&mut self, scope: Scope<'_>, text: &str) -> Option<Reference> {
        let segments = segments(text)?;
        let find = |parts: &[&str]| self.graph.find(&parts.concat());
        let prefix = scope.prefix;
        let (target, key, rest) = match segments.as_slice() {
            [("var", _), (name, _), rest @ ..] => (self.variable(scope, name), "", rest),
            [("local", _), (name, _), rest @ ..] => (self.node(scope, NodeKind::Local, name), "", rest),
            [("module", _), (name, key), rest @ ..] => {
                match rest.first().and_then(|(output, _)| find(&[prefix, "module.", name, ".output.", output])) {
                    Some(output) => (output, *key, rest.get(1..)?),
                    None => (find(&[prefix, "module.", name])?, *key, rest),
                }
            }
            [("data", _), (kind, _), (name, key), rest @ ..] => {
                (find(&[prefix, "data.", kind, ".", name])?, *key, rest)
            }
            [(kind, _), (name, key), rest @ ..] => (find(&[prefix, kind, ".", name])?, *key, rest),
            _ => return None,
        };
        let attribute = rest.first().map(|(name, _)| Text::from(*name));
        Some(Reference { target, key: Key::parse(key).unwrap_or_default(), attribute, span: None })
    }
}
