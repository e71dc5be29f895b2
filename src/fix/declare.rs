//! How a fixer says what it means to change, and what it cannot vouch for.

use super::intent::{Basis, Change, Declaration, Fix};
use super::root_inputs::RootInputs;
use super::site::{Context, Site};
use crate::analysis::words;
use crate::config::block_type;

impl Fix {
    pub(super) fn declare(&mut self, site: Site, change: Change) {
        self.declare_for_block(site, &site.name(), change);
    }

    /// For a block that the fix writes beside the site.
    pub(super) fn declare_for_block(&mut self, site: Site, block: &str, change: Change) {
        if let Some(file) = site.file(site.block.span) {
            self.declarations.push(Declaration { file: file.clone(), block: block.into(), change });
        }
    }

    /// Declares that an argument gets another value, or comes or goes.
    pub(super) fn declare_argument(&mut self, site: Site, name: &str) {
        self.declare(site, Change::Sets(name.into()));
        let node = site.node().map(|node| &site.cx.model.graph[node]);
        if node.is_some_and(|node| node.lifecycle.ignores_some_of(name)) {
            self.risk(format!("`{}` ignores changes to `{name}`, so its value may be out of date.", site.name()));
        }
    }

    /// Removes a resource's or a data source's block. `is_carried_over` says which arguments and nested blocks the fix
    /// has accounted for. Anything else would be dropped with the block, and that is a risk.
    pub(super) fn remove_block(&mut self, site: Site, is_carried_over: impl Fn(&str) -> bool) {
        self.remove(site, site.block.span);
        self.declare(site, Change::Removes);

        let body = &site.block.body;
        let mut dropped: Vec<&str> = body.attributes.iter().map(|attribute| attribute.name.text.as_str()).collect();
        dropped.retain(|name| !is_carried_over(name));
        for block in &body.blocks {
            match block_type(block) {
                "lifecycle" => {
                    dropped.extend(block.body.attributes.iter().map(|setting| setting.name.text.as_str()));
                    dropped.extend(block.body.blocks.iter().map(block_type));
                }
                // Even a copy would not do, since it would run again for each new resource.
                name @ ("provisioner" | "connection") => dropped.push(name),
                name if !is_carried_over(name) => dropped.push(name),
                _ => {}
            }
        }
        dropped.dedup();
        if !dropped.is_empty() {
            self.risk(format!(
                "`{}` has {}, which the rewrite does not carry over.",
                site.name(),
                words::list(dropped)
            ));
        }
    }

    /// Declares that the fix rests on a plan, whose values may be others in an environment with other inputs.
    pub(super) fn rely_on_plan(&mut self, inputs: RootInputs, outcome: &str) {
        self.basis = Basis::Plan;
        if !inputs.is_empty() {
            self.risk(inputs.describe_risk(outcome));
        }
    }

    /// Declares that the fix fits the state of this plan and no other. Only a config with no inputs has just one.
    pub(super) fn rely_on_state(&mut self, cx: Context, outcome: &str) {
        self.rely_on_plan(RootInputs::all(cx.model), outcome);
    }
}
