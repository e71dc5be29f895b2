//! Writes `moved` and `removed` blocks, which change Terraform's state and leave the real objects alone.
//!
//! Each comes with the `terraform state` commands that do its job on a version that cannot read the block.

use super::quote::shell_quoted;
use crate::fix::intent::{Fix, Move, NeededFeature};
use crate::fix::site::Site;
use crate::fix::version::Feature;
use crate::value::{Key, strip_keys};

impl Fix {
    /// Writes a `moved` block below the site. The addresses are whole, as in a plan, and lie in the site's module or in
    /// one that it calls.
    pub fn moved(&mut self, site: Site, from: &str, to: &str) {
        let first_new_edit = self.edits.len();
        let relative_from = relative_to_module(site, from);
        let relative_to = relative_to_module(site, to);
        self.add_after(site, &format!("moved {{\nfrom = {relative_from}\nto = {relative_to}\n}}"));
        self.moves.push(Move { from: from.into(), to: to.into() });

        let fallback_commands = vec![format!("terraform state mv {} {}", shell_quoted(from), shell_quoted(to))];
        self.mark_edits_as_needing(first_new_edit, &NeededFeature { feature: Feature::Moved, fallback_commands });
    }

    /// Writes a `removed` block below the site, which drops a resource from the state without destroying it.
    /// `block` is the resource's name in the site's module, such as `aws_iam_policy_attachment.old`.
    pub fn forget(&mut self, site: Site, block: &str) {
        let first_new_edit = self.edits.len();
        self.add_after(site, &format!("removed {{\nfrom = {block}\n\nlifecycle {{\ndestroy = false\n}}\n}}"));

        let fallback_commands = state_rm_commands(site, block);
        self.mark_edits_as_needing(first_new_edit, &NeededFeature { feature: Feature::Removed, fallback_commands });
    }
}

/// One command for each instance of the enclosing module. An address without its last key covers all the instances of
/// the resource there.
fn state_rm_commands(site: Site, block: &str) -> Vec<String> {
    let model = site.cx.model;
    let mut commands = Vec::new();
    for &id in model.of_block(&site.symbol(block)) {
        let resource = model[id].address.with_key(Key::default());
        commands.push(format!("terraform state rm {}", shell_quoted(resource.as_str())));
    }
    commands.dedup();
    commands
}

/// An address as the site's module has to write it: in `module.app`, `module.app["a"].aws_vpc.x` is `aws_vpc.x`.
fn relative_to_module<'a>(site: Site, address: &'a str) -> &'a str {
    let Some(call) = site.call else { return address };
    let module_symbol = &site.cx.model.graph[call].symbol;
    // The address has instance keys and the symbol has none, so each dot is tried as the end of the module's part.
    for (dot, _) in address.match_indices('.') {
        let prefix = address.get(..dot).unwrap_or_default();
        if strip_keys(prefix) == *module_symbol {
            return address.get(dot + 1..).unwrap_or_default();
        }
    }
    address
}
