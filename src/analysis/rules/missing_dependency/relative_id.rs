//! Compares an ARN or an Azure resource id that a config builds by hand with the one that a resource will get.
//!
//! In `"arn:aws:iam::${var.account}:role/app"` the account is unknown, but the rest still shows which role is meant.

use crate::analysis::names;
use crate::catalog::{self, Trait};
use crate::value::Value;

/// An ARN or an Azure resource id without the parts that come from the provider configuration.
pub struct RelativeId {
    /// Such as `iam:role/app` or `resourcegroups/app`.
    pub text: String,
    /// Whether the whole id is provably in the provider's own account or subscription.
    pub is_in_own_account: bool,
}

impl RelativeId {
    pub fn of(value: &Value) -> Option<RelativeId> {
        // The first character rules out most values before their whole text is built.
        if !value.identifies() || !value.pieces().first()?.as_str()?.starts_with(['a', '/']) {
            return None;
        }
        let text = value.bare();
        if text.starts_with("arn:") { RelativeId::of_arn(&text) } else { RelativeId::of_azure_id(&text, value) }
    }

    fn of_arn(arn: &str) -> Option<RelativeId> {
        let fields: Vec<&str> = arn.splitn(6, ':').collect();
        let [_arn, _partition, service, _region, account, resource] = fields[..] else { return None };
        // No config creates what AWS manages, such as `arn:aws:iam::aws:policy/ReadOnlyAccess`.
        if account == "aws" {
            return None;
        }
        // Every child in the catalog that names its parent by an ARN must be in the parent's account.
        Some(RelativeId { text: format!("{service}:{resource}"), is_in_own_account: true })
    }

    /// A scope can be in any subscription. It is in the provider's own if the subscription comes from a data source
    /// such as `azurerm_client_config`.
    fn of_azure_id(id: &str, value: &Value) -> Option<RelativeId> {
        let (_subscription, path) = id.strip_prefix("/subscriptions/")?.split_once('/')?;
        // In `"/subscriptions/${...}/..."` the subscription is the template's second piece.
        let subscription = value.pieces().get(1).and_then(names::reference);
        let is_in_own_account =
            subscription.is_some_and(|(source, _)| catalog::has_trait(source.catalog_type(), Trait::Constant));
        Some(RelativeId { text: path.to_lowercase(), is_in_own_account })
    }
}
