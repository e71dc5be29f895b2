//! Finds what differs between a config and its fixed form, beyond what the fixes declare.
//!
//! It goes through every block that an apply acts on, and not only the edited ones. A fix that edits a local, for
//! example, may change a resource in another module that it knows nothing of.

use rustc_hash::FxHashMap;

use super::Doubt;
use super::argument_source::{REPETITION_ARGUMENTS, is_lifecycle_setting, is_repetition};
use super::comparison::{BlockPair, Comparison, MayDiffer};
use super::declared::Declarations;
use crate::config::Evaluated;
use crate::fix::intent::Change;
use crate::fix::root_inputs::RootInputs;
use crate::model::{Model, Node, NodeId, NodeKind, ProviderConfig};
use crate::value::{Text, Value};

/// One doubt for each block or provider configuration that may differ in a way that no fix declares.
pub fn doubts(before: &Evaluated, after: &Evaluated, declarations: &Declarations) -> Vec<Doubt> {
    let mut comparison = Comparison::new(before, after, declarations);
    let mut doubts = Vec::new();
    for (old, node) in before.model.graph.nodes() {
        if is_deployed(node) {
            doubts.extend(first_doubt_about_block(&mut comparison, old));
        }
    }
    doubts.extend(undeclared_new_blocks(&before.model, &after.model, declarations));
    doubts.extend(changed_providers(before, after));
    doubts
}

/// Whether an apply acts on the node itself. Locals, variables and a called module's outputs matter only through what
/// reads them, so a fix is free to change those.
fn is_deployed(node: &Node) -> bool {
    match node.kind {
        NodeKind::Resource | NodeKind::Data | NodeKind::Module => true,
        NodeKind::Output => node.module.is_none(),
        NodeKind::Local | NodeKind::Variable(_) => false,
    }
}

/// Checks that a block of the old config is still there, has the same instances, and has the same arguments.
fn first_doubt_about_block(comparison: &mut Comparison, old: NodeId) -> Option<Doubt> {
    let node = &comparison.before.model.graph[old];
    let Some(block) = comparison.pair(old) else {
        if is_declared(comparison, old, &Change::Removes) {
            return None;
        }
        let fix_positions = fixes_causing(comparison, MayDiffer { edited_code: node.span });
        return Some(Doubt { fix_positions, risk: format!("It also removes `{}`.", node.symbol) });
    };

    if !is_declared(comparison, old, &Change::Rekeys)
        && let Err(difference) = comparison.prove_same_instances(block)
    {
        let inputs = inputs_behind(comparison, block, &REPETITION_ARGUMENTS);
        let risk = inputs.describe_risk(&format!("change which instances `{}` has", node.symbol));
        return Some(Doubt { fix_positions: fixes_causing(comparison, difference), risk });
    }

    for name in comparison.argument_names(block) {
        if must_stay_the_same(comparison, old, &name)
            && let Err(difference) = comparison.prove_same_argument(block, &name)
        {
            let inputs = inputs_behind(comparison, block, &[&name]);
            let risk = inputs.describe_risk(&format!("change `{name}` of `{}`", node.symbol));
            return Some(Doubt { fix_positions: fixes_causing(comparison, difference), risk });
        }
    }
    None
}

/// False for an argument that a fix declares to change, and for one whose effect is compared elsewhere.
fn must_stay_the_same(comparison: &Comparison, old: NodeId, argument: &str) -> bool {
    if is_declared(comparison, old, &Change::Sets(argument.into())) {
        return false;
    }
    // New keys change how ordinary arguments are written, as with `each.value` for `count.index`, but never these.
    let is_meta_argument = is_lifecycle_setting(argument) || argument == "provider";
    if !is_meta_argument && is_declared(comparison, old, &Change::Rekeys) {
        return false;
    }
    // Repetition is judged by the instances that it gives, and a module's input by the blocks that read it.
    !is_repetition(argument) && !is_input_of_loaded_module(&comparison.before.model, old, argument)
}

/// A module that is not installed has no variables in the graph, so its inputs are compared as plain arguments.
fn is_input_of_loaded_module(model: &Model, block: NodeId, argument: &str) -> bool {
    let node = &model.graph[block];
    node.kind == NodeKind::Module && model.graph.find(&format!("{}.var.{argument}", node.symbol)).is_some()
}

fn is_declared(comparison: &Comparison, old: NodeId, change: &Change) -> bool {
    comparison.declarations.declares(&comparison.before.model, old, change)
}

/// The positions of the fixes that edit the code to which a difference was traced.
fn fixes_causing(comparison: &Comparison, difference: MayDiffer) -> Vec<usize> {
    let Some(span) = difference.edited_code else { return Vec::new() };
    comparison.declarations.fixes_editing(&comparison.before.model, span)
}

/// The root inputs that some arguments depend on, before the fixes or after them.
fn inputs_behind(comparison: &Comparison, block: BlockPair, arguments: &[&str]) -> RootInputs {
    let mut inputs = RootInputs::behind(&comparison.before.model, block.old, arguments);
    inputs.add(RootInputs::behind(&comparison.after.model, block.new, arguments));
    inputs
}

fn undeclared_new_blocks(before: &Model, after: &Model, declarations: &Declarations) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    for (id, node) in after.graph.nodes() {
        let is_new = before.graph.find(&node.symbol).is_none();
        if is_new && is_deployed(node) && !declarations.declares(after, id, &Change::Adds) {
            doubts.push(Doubt { fix_positions: Vec::new(), risk: format!("It also adds `{}`.", node.symbol) });
        }
    }
    doubts
}

/// No fix may change, remove or add a provider configuration, since that could move resources to another account or
/// region.
fn changed_providers(before: &Evaluated, after: &Evaluated) -> Vec<Doubt> {
    let old_arguments = provider_arguments(&before.model);
    let new_arguments = provider_arguments(&after.model);
    let mut changed = Vec::new();
    for old in &before.model.providers {
        let has_changed = match new_arguments.get(&old.name) {
            Some(&arguments) => *arguments != old.arguments,
            None => has_provider_block(before, old),
        };
        if has_changed {
            changed.push(old);
        }
    }
    for new in &after.model.providers {
        if !old_arguments.contains_key(&new.name) && has_provider_block(after, new) {
            changed.push(new);
        }
    }
    changed.into_iter().map(doubt_about_provider).collect()
}

fn provider_arguments(model: &Model) -> FxHashMap<&Text, &Value> {
    model.providers.iter().map(|provider| (&provider.name, &provider.arguments)).collect()
}

/// A configuration without a block is in the model only while some resource uses it. It comes and goes with those
/// resources, which are compared themselves.
fn has_provider_block(config: &Evaluated, provider: &ProviderConfig) -> bool {
    let name_without_key = provider.local_name().split('[').next().unwrap_or_default();
    config.tree.modules().any(|module| module.has_provider_block(name_without_key))
}

fn doubt_about_provider(provider: &ProviderConfig) -> Doubt {
    let risk = format!("It may also change the configuration of the provider `{}`.", provider.name);
    Doubt { fix_positions: Vec::new(), risk }
}
