//! Finds the root variables, and the workspace, that a value or a block depends on.
//!
//! These are what differs between the environments of one root module. A fix that relies on `name = "app-${var.env}"`
//! being `app-dev` is unsafe, and its risk names `var.env`.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::analysis::{names, words};
use crate::catalog::{self, When};
use crate::model::{InstanceId, Model, NodeId, NodeKind, Reference};
use crate::value::{Term, Text, Unknown, Value};

const WORKSPACE: &str = "terraform.workspace";

/// A sorted set of names such as `var.env` and `terraform.workspace`.
#[derive(Default)]
pub struct RootInputs {
    names: BTreeSet<Text>,
}

impl RootInputs {
    /// All the inputs that a root module has. One without any describes just one environment.
    pub fn all(model: &Model) -> RootInputs {
        let mut inputs = RootInputs::default();
        for (id, node) in model.graph.nodes() {
            if is_root_variable(model, id) {
                inputs.names.insert(node.symbol.clone());
            }
            if node.arguments.iter().any(|argument| argument.reads_workspace) {
                inputs.names.insert(WORKSPACE.into());
            }
        }
        // Provider blocks are not nodes of the graph.
        if model.providers.iter().any(|provider| provider.arguments.any_operand(&mut is_workspace)) {
            inputs.names.insert(WORKSPACE.into());
        }
        inputs
    }

    /// The inputs that the named arguments of a block depend on, and those that decide which instances it has.
    pub fn behind(model: &Model, block: NodeId, arguments: &[&str]) -> RootInputs {
        let starts = arguments.iter().map(|&name| Dependency { node: block, argument: Some(name) });
        RootInputs::follow_references(model, starts.collect())
    }

    /// The inputs that any argument of a block depends on.
    pub fn behind_block(model: &Model, block: NodeId) -> RootInputs {
        RootInputs::follow_references(model, vec![Dependency { node: block, argument: None }])
    }

    /// The inputs that decide what a resource puts into which set, such as the policy and the role of an attachment.
    pub fn behind_claim(model: &Model, id: InstanceId) -> RootInputs {
        let Some(block) = model.node_id(id) else { return RootInputs::default() };
        let mut arguments = Vec::new();
        for row in catalog::claims_of(model[id].resource_type()) {
            arguments.extend(names::attributes_of(&row.target));
            arguments.extend(names::attributes_of(&row.member));
            if let When::Is(name, _) | When::IsNot(name, _) | When::Has(name) = row.when {
                arguments.push(name);
            }
        }
        RootInputs::behind(model, block, &arguments)
    }

    /// The inputs that occur as terms in a value. The value must come from an evaluation with the inputs unknown.
    pub fn within(value: &Value) -> RootInputs {
        let mut inputs = RootInputs::default();
        // The test never succeeds, so that every operand is visited.
        value.any_operand(&mut |operand| {
            if let Some(name) = input_name(operand) {
                inputs.names.insert(name.clone());
            }
            false
        });
        inputs
    }

    /// Walks the reference graph from some arguments, through locals and module calls, to the root variables.
    fn follow_references<'a>(model: &'a Model, mut pending: Vec<Dependency<'a>>) -> RootInputs {
        let mut inputs = RootInputs::default();
        let mut seen = FxHashSet::default();
        while let Some(dependency) = pending.pop() {
            if !seen.insert(dependency) {
                continue;
            }
            let node = &model.graph[dependency.node];
            if is_root_variable(model, dependency.node) {
                inputs.names.insert(node.symbol.clone());
            }
            // A block exists only where the call of its module does. This takes in the call's `for_each` too.
            if let Some(call) = node.module {
                pending.push(Dependency { node: call, argument: Some("count") });
            }
            for argument in node.arguments.iter().filter(|argument| dependency.includes(&argument.name)) {
                if argument.reads_workspace {
                    inputs.names.insert(WORKSPACE.into());
                }
                pending.extend(argument.references.iter().map(|reference| Dependency::of(model, reference)));
            }
        }
        inputs
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn add(&mut self, more: RootInputs) {
        self.names.extend(more.names);
    }

    /// The sentence for a risk that depends on these inputs. `outcome` completes "it may ...".
    pub fn describe_risk(&self, outcome: &str) -> String {
        if self.is_empty() {
            format!("It may also {outcome}.")
        } else {
            format!("With other values of {}, it may {outcome}.", self.listed())
        }
    }

    /// The names for use in a sentence, such as "`var.env` and `terraform.workspace`".
    pub fn listed(&self) -> String {
        words::list(&self.names)
    }
}

/// The part of a node that some value depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Dependency<'a> {
    node: NodeId,
    /// `None` stands for all the arguments of the node.
    argument: Option<&'a str>,
}

impl<'a> Dependency<'a> {
    /// Reading an argument that a resource's block sets depends on that argument alone. An attribute that the provider
    /// computes may follow from any argument.
    fn of(model: &Model, reference: &'a Reference) -> Dependency<'a> {
        let target = &model.graph[reference.target];
        let attribute = reference.attribute.as_deref();
        let argument = attribute.filter(|name| target.is_resource_or_data() && target.argument(name).is_some());
        Dependency { node: reference.target, argument }
    }

    /// `count` and `for_each` are always included, since they decide which instances there are to read from.
    fn includes(self, argument: &str) -> bool {
        self.argument.is_none_or(|name| name == argument) || matches!(argument, "count" | "for_each")
    }
}

fn is_root_variable(model: &Model, id: NodeId) -> bool {
    let node = &model.graph[id];
    node.module.is_none() && matches!(node.kind, NodeKind::Variable(_))
}

/// The name of the input, if the value is nothing but an unknown input.
fn input_name(value: &Value) -> Option<&Text> {
    match value.as_unknown().map(Unknown::term) {
        Some(Term::Input(name)) => Some(name),
        _ => None,
    }
}

fn is_workspace(value: &Value) -> bool {
    input_name(value).is_some_and(|name| name == WORKSPACE)
}
