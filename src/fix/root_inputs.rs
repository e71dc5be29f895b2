//! The root variables and the workspace that a value depends on. They may differ from one environment to the next.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::analysis::{names, words};
use crate::catalog::{self, When};
use crate::model::{InstanceId, Model, NodeId, NodeKind};
use crate::value::{Term, Text, Unknown, Value};

const WORKSPACE: &str = "terraform.workspace";
const REPETITION: [&str; 2] = ["count", "for_each"];

/// Names such as `var.env`, in order.
#[derive(Default)]
pub struct RootInputs(BTreeSet<Text>);

impl RootInputs {
    /// All that a root module has. Without any, it describes just one environment.
    pub fn all(model: &Model) -> RootInputs {
        let mut inputs = RootInputs::default();
        for (id, node) in model.graph.nodes() {
            if is_root_variable(model, id) {
                inputs.0.insert(node.symbol.clone());
            }
            if node.arguments.iter().any(|argument| argument.reads_workspace) {
                inputs.0.insert(WORKSPACE.into());
            }
        }
        if model.providers.iter().any(|provider| provider.arguments.any_operand(&mut is_workspace)) {
            inputs.0.insert(WORKSPACE.into());
        }
        inputs
    }

    /// Those that reach some arguments of a block, or decide which instances it has.
    pub fn behind(model: &Model, block: NodeId, arguments: &[&str]) -> RootInputs {
        RootInputs::reached_from(model, arguments.iter().map(|&name| (block, Some(name))).collect())
    }

    /// Those that reach any argument of a block.
    pub fn behind_block(model: &Model, block: NodeId) -> RootInputs {
        RootInputs::reached_from(model, vec![(block, None)])
    }

    /// Those that decide what a resource puts into which set, such as the role and the policy of an attachment.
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

    /// Those that a value is made of, where it was evaluated with the inputs unknown.
    pub fn within(value: &Value) -> RootInputs {
        let mut inputs = RootInputs::default();
        value.any_operand(&mut |part| {
            if let Some(Term::Input(name)) = part.as_unknown().map(Unknown::term) {
                inputs.0.insert(name.clone());
            }
            false
        });
        inputs
    }

    /// Follows references from arguments of nodes. `None` stands for all the arguments of a node.
    fn reached_from<'a>(model: &'a Model, mut open: Vec<(NodeId, Option<&'a str>)>) -> RootInputs {
        let mut inputs = RootInputs::default();
        let mut seen = FxHashSet::default();
        while let Some((id, name)) = open.pop() {
            if !seen.insert((id, name)) {
                continue;
            }
            let node = &model.graph[id];
            if is_root_variable(model, id) {
                inputs.0.insert(node.symbol.clone());
            }
            if let Some(call) = node.module {
                open.push((call, Some("count")));
            }
            for argument in &node.arguments {
                if name.is_some_and(|name| argument.name != name) && !REPETITION.contains(&argument.name.as_str()) {
                    continue;
                }
                if argument.reads_workspace {
                    inputs.0.insert(WORKSPACE.into());
                }
                for reference in &argument.references {
                    // An attribute that the provider computes may follow from any argument.
                    let target = &model.graph[reference.target];
                    let written = reference.attribute.as_deref().filter(|name| target.argument(name).is_some());
                    open.push((reference.target, written.filter(|_| target.is_resource_or_data())));
                }
            }
        }
        inputs
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: RootInputs) {
        self.0.extend(other.0);
    }

    /// Completes "It may ..." with the inputs on which that hangs.
    pub fn describe_risk(&self, outcome: &str) -> String {
        if self.is_empty() {
            format!("It may also {outcome}.")
        } else {
            format!("With other values of {}, it may {outcome}.", self.listed())
        }
    }

    /// Such as "`var.env` and `terraform.workspace`".
    pub fn listed(&self) -> String {
        words::list(&self.0)
    }
}

fn is_root_variable(model: &Model, id: NodeId) -> bool {
    let node = &model.graph[id];
    node.module.is_none() && matches!(node.kind, NodeKind::Variable(_))
}

fn is_workspace(value: &Value) -> bool {
    value.as_unknown().is_some_and(|unknown| matches!(unknown.term(), Term::Input(name) if name == WORKSPACE))
}
