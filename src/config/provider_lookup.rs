//! Finds the provider configuration that a resource uses, by following what the module calls pass down.
//!
//! A resource with `provider = aws.replica`, in a module called with `providers = { aws.replica = aws.eu }`, uses the
//! caller's `aws.eu`.

use super::blocks::{configures_provider, provider_name};
use super::declaration::Declaration;
use super::module::Module;
use super::references::{computed_key, static_name};
use super::tree::{CallId, DeclarationInCall, Tree};
use crate::syntax::{Expr, ExprKind};
use crate::value::Text;

pub(super) struct UsedProvider<'a> {
    /// Such as `aws.eu`, or `module.app.aws` for a `provider` block in a called module.
    pub name: Text,
    pub instance_key: Option<ProviderInstanceKey<'a>>,
}

/// The expression by which OpenTofu picks one instance of a provider, such as `each.key` in `aws.regional[each.key]`.
pub(super) struct ProviderInstanceKey<'a> {
    pub expr: &'a Expr,
    /// Where it is written: 0 in the resource, 1 in the `module` block that calls the resource's module, and so on.
    pub calls_up: usize,
}

pub(super) fn provider_of(tree: &Tree, resource: DeclarationInCall) -> UsedProvider<'_> {
    let written = tree[resource].body().value("provider");
    let mut name = written.and_then(static_name).unwrap_or_else(|| default_provider(&tree[resource]));
    let mut instance_key = written.and_then(computed_key).map(|expr| ProviderInstanceKey { expr, calls_up: 0 });

    let mut call = resource.call;
    let mut calls_up = 0;
    while let Some(calling_block) = tree[call].calling_block {
        calls_up += 1;
        let passed = passed_provider(tree, call, &name);
        if let Some(expr) = passed.and_then(computed_key) {
            instance_key = Some(ProviderInstanceKey { expr, calls_up });
        }
        if let Some(name_in_caller) = passed.and_then(static_name) {
            name = name_in_caller;
        } else if has_own_configuration(&tree[call].module, &name) {
            name = [tree[call].prefix.as_str(), &name].concat().into();
            break;
        }
        call = calling_block.call;
    }
    UsedProvider { name, instance_key }
}

/// Without a `provider` argument, Terraform takes the first word of the resource type.
fn default_provider(resource: &Declaration) -> Text {
    resource.resource_type.split('_').next().unwrap_or_default().into()
}

/// What the `providers` argument of the calling block gives for a name that the called module uses.
fn passed_provider<'a>(tree: &'a Tree, call: CallId, name: &Text) -> Option<&'a Expr> {
    let ExprKind::Object(entries) = &tree.passed_argument(call, "providers")?.kind else { return None };
    let entry = entries.iter().find(|entry| static_name(&entry.key).as_ref() == Some(name))?;
    Some(&entry.value)
}

fn has_own_configuration(module: &Module, name: &str) -> bool {
    module.unnamed_blocks("provider").any(|block| provider_name(block) == name && configures_provider(block))
}
