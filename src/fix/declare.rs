//! How a fixer says what it means to change, and which of its assumptions may fail in another environment.
//!
//! The proof compares the config before and after a fix, and any difference that was not declared here makes the fix
//! unsafe. A fixer that adds `ignore_changes`, for example, declares that it sets `lifecycle.ignore_changes`.

use super::intent::{Basis, Change, Declaration, Fix};
use super::root_inputs::RootInputs;
use super::site::{Context, Site};
use crate::analysis::words;
use crate::config::block_type;
use crate::syntax::Body;

impl Fix {
    /// Declares a change to the site's own block.
    pub(super) fn declare(&mut self, site: Site, change: Change) {
        self.declare_for_block(site, &site.name(), change);
    }

    /// Declares a change to another block in the site's file, such as a new one that has no site yet.
    /// `block` is its name within the module, such as `aws_iam_role_policy_attachment.app`.
    pub(super) fn declare_for_block(&mut self, site: Site, block: &str, change: Change) {
        if let Some(file) = site.file(site.block.span) {
            self.declarations.push(Declaration { file: file.clone(), block: block.into(), change });
        }
    }

    /// Declares that an argument is added, is removed or gets another value.
    ///
    /// Under `ignore_changes` the written value may not be the deployed one. Moving it elsewhere would then deploy it,
    /// so that is recorded as a risk.
    pub(super) fn declare_argument(&mut self, site: Site, name: &str) {
        self.declare(site, Change::Sets(name.into()));
        let Some(node) = site.node() else { return };
        if site.cx.model.graph[node].lifecycle.ignores_some_of(name) {
            self.risk(format!("`{}` ignores changes to `{name}`, so its value may be out of date.", site.name()));
        }
    }

    /// Removes the block of a resource or a data source, and declares that.
    ///
    /// `is_carried_over` says, by name, which arguments and nested blocks the fix has written elsewhere or knows to be
    /// needless. Anything else would be lost with the block, so it is recorded as a risk.
    pub(super) fn remove_block(&mut self, site: Site, is_carried_over: impl Fn(&str) -> bool) {
        self.remove(site, site.block.span);
        self.declare(site, Change::Removes);

        let lost = lost_with_block(&site.block.body, is_carried_over);
        if !lost.is_empty() {
            self.risk(format!("`{}` has {}, which the rewrite does not carry over.", site.name(), words::list(lost)));
        }
    }

    /// Declares that the fix relies on values in the plan, which depend on `inputs`. If there are any such inputs,
    /// another environment may have other values, so the fix is unsafe.
    ///
    /// `outcome` says what could then go wrong, and completes "With other values of `var.env`, it may ...".
    pub(super) fn rely_on_plan(&mut self, inputs: RootInputs, outcome: &str) {
        self.basis = Basis::Plan;
        if !inputs.is_empty() {
            self.risk(inputs.describe_risk(outcome));
        }
    }

    /// Declares that the fix fits only the state that this plan was made from, as when it writes real ids into `moved`
    /// blocks. It stays safe only in a root module with no inputs at all, since any other may have several states.
    pub(super) fn rely_on_state(&mut self, cx: Context, outcome: &str) {
        self.rely_on_plan(RootInputs::all(cx.model), outcome);
    }
}

/// The names of the arguments, nested blocks and lifecycle settings in a body that no new code takes over.
fn lost_with_block(body: &Body, is_carried_over: impl Fn(&str) -> bool) -> Vec<&str> {
    let mut lost = Vec::new();
    for attribute in &body.attributes {
        if !is_carried_over(&attribute.name.text) {
            lost.push(attribute.name.text.as_str());
        }
    }
    for block in &body.blocks {
        let name = block_type(block);
        // Even a copy of a provisioner would not do, since it would run again for each new resource.
        let is_for_provisioning = matches!(name, "provisioner" | "connection");
        if name == "lifecycle" {
            lost.extend(block.body.attributes.iter().map(|setting| setting.name.text.as_str()));
            lost.extend(block.body.blocks.iter().map(block_type));
        } else if is_for_provisioning || !is_carried_over(name) {
            lost.push(name);
        }
    }
    lost.dedup();
    lost
}
