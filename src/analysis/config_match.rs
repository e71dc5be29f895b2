//! Whether a config is the one that a plan was made from. Tracing through another one would point at wrong lines.

use rustc_hash::FxHashSet;

use super::changed::{changed, leaves};
use crate::model::{Action, Instance, InstanceId, Model, Reason};

#[derive(Debug, PartialEq, Eq)]
pub enum ConfigMatch {
    Matches,
    /// Nothing speaks against it, and nothing for it.
    Unrelated,
    /// A clause that names one difference.
    Differs(String),
}

pub fn config_match(plan: &Model, config: &Model) -> ConfigMatch {
    let is_json = plan.evidence().shows_unchanged();
    let mut is_related = plan.plan.as_ref().is_some_and(|plan| plan.diagnostics.iter().any(|found| found.is_error));
    for (id, instance) in plan.instances() {
        let block = instance.address.block();
        let is_declared = config.graph.find(block).is_some();
        let is_dropped = instance.planned.as_ref().is_some_and(|planned| {
            matches!(planned.reason, Some(Reason::NoResourceConfig | Reason::NoModule)) && planned.moved_from.is_none()
        });
        let must_be_declared = match instance.action() {
            Action::Delete | Action::Forget | Action::Unrecognised => false,
            // Text also refreshes what a later, missing part of it destroys, and state keeps old data sources.
            Action::NoOp => is_json && instance.address.is_managed() && plan.node(id).is_some(),
            _ => true,
        };
        if must_be_declared && !is_declared && !is_in_unread_module(config, block) {
            return ConfigMatch::Differs(format!("it does not declare `{block}`"));
        }
        if is_dropped && config.find(instance.address.as_str()).is_some_and(|id| config[id].guard.is_always()) {
            return ConfigMatch::Differs(format!("it still declares `{block}`"));
        }
        if let Some(argument) = outdated_argument(plan, id, instance, config) {
            return ConfigMatch::Differs(format!("it has the old `{argument}` of `{}`", instance.address));
        }
        is_related |= is_declared || is_in_unread_module(config, block);
    }
    if is_related { ConfigMatch::Matches } else { ConfigMatch::Unrelated }
}

/// Whether the config calls a module around this block, but could not be followed into it.
fn is_in_unread_module(config: &Model, block: &str) -> bool {
    let calls = block.rmatch_indices('.').filter_map(|(end, _)| config.graph.find(block.get(..end)?));
    calls.take(1).any(|call| config.graph.members(call).is_empty())
}

/// An argument that the config spells out with the very value that the plan changes away from.
fn outdated_argument<'a>(plan: &'a Model, id: InstanceId, instance: &Instance, config: &Model) -> Option<&'a str> {
    if !matches!(instance.action(), Action::Update | Action::Replace { .. }) {
        return None;
    }
    let twin = config.find(instance.address.as_str())?;
    let (declared, node) = (config[twin].declared.as_ref()?, config.node(twin)?);
    let is_literal = |name: &str| node.argument(name).is_some_and(|argument| argument.is_literal);
    let mut literal = changed(plan, id).real.into_iter().filter(|attribute| is_literal(attribute.name));
    let outdated = literal.find(|attribute| {
        let [written, old, new] = [declared.get(attribute.name), attribute.before, attribute.after]
            .map(|value| FxHashSet::from_iter(leaves(value)));
        let mut added = new.difference(&old).peekable();
        added.peek().is_some()
            && !added.any(|leaf| written.contains(leaf))
            && old.difference(&new).any(|leaf| written.contains(leaf))
    })?;
    Some(outdated.name)
}
