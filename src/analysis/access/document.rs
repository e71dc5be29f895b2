//! The policy document of a grant, such as the `policy` of an `aws_iam_role_policy`.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::catalog::grants::{self, Gives};
use crate::policy::{AttachedTo, Policy, PolicySet};
use crate::value::Value;

/// A policy that is parsed and indexed on first use. Most policies of a plan belong to principals that do not change,
/// and are never parsed.
pub struct Document {
    /// The JSON text or object. It may be unknown, sensitive or hidden, and it is null for a grant without a document.
    pub value: Value,
    /// Identifies the resource that it comes from, so that the statements which plan text hides in its old version can
    /// be matched with those in its new version, and with no others.
    pub resource_number: usize,
    policy: OnceCell<Arc<Policy>>,
    as_identity_policy: OnceCell<PolicySet>,
    as_resource_policy: OnceCell<PolicySet>,
}

impl Document {
    pub fn new(value: &Value, resource_number: usize) -> Document {
        Document {
            value: value.clone(),
            resource_number,
            policy: OnceCell::new(),
            as_identity_policy: OnceCell::new(),
            as_resource_policy: OnceCell::new(),
        }
    }

    pub fn policy(&self) -> &Policy {
        self.policy.get_or_init(|| parse_policy(&self.value))
    }

    /// The statements, read as a policy that says what a principal may do.
    pub fn as_identity_policy(&self) -> &PolicySet {
        self.as_identity_policy
            .get_or_init(|| PolicySet::new([(self.policy(), self.resource_number)], AttachedTo::Identity))
    }

    /// The statements, read as a policy that says who may use a resource.
    pub fn as_resource_policy(&self) -> &PolicySet {
        self.as_resource_policy
            .get_or_init(|| PolicySet::new([(self.policy(), self.resource_number)], AttachedTo::Resource))
    }

    /// The statements, read in the way that fits the kind of grant.
    pub fn policy_set_for(&self, gives: Gives) -> &PolicySet {
        match gives {
            Gives::ResourceDocument { .. } => self.as_resource_policy(),
            _ => self.as_identity_policy(),
        }
    }

    /// Whether there is a policy, and no statement of it is hidden, sensitive or unknown as a whole.
    pub fn shows_every_statement(&self) -> bool {
        !self.value.is_null() && self.policy().unseen.is_empty() && self.policy().hidden == 0
    }
}

/// Indexes several identity policies as if they were one.
pub fn merge_identity_policies<'d>(documents: impl Iterator<Item = &'d Document>) -> PolicySet {
    PolicySet::new(documents.map(|document| (document.policy(), document.resource_number)), AttachedTo::Identity)
}

fn parse_policy(value: &Value) -> Arc<Policy> {
    if let Some(policy) = Policy::parse(value) {
        return policy;
    }
    // Known JSON without statements, such as `{}`, gives nothing. Any other value may stand for any statements.
    let is_empty = value.is_null() || value.embedded_json().is_some_and(|json| json.is_known());
    let unseen = if is_empty { Vec::new() } else { vec![value.clone()] };
    Arc::new(Policy::unseen(unseen))
}

/// Whether a policy is the one that AWS gives a new topic or key.
pub fn is_aws_default_policy(value: &Value) -> bool {
    value.embedded_json().is_some_and(|policy| policy.get("Id").as_str().is_some_and(grants::is_default_policy))
}

/// Writes an Azure or Google custom role as an IAM policy, so that it can be compared like one.
///
/// `argument` is the list of actions in each block, such as `actions` or `data_actions`. Its name becomes the
/// statement's `Resource`, so that an action never covers a data action.
pub fn custom_role_as_policy(blocks: &[Value], argument: &str) -> Value {
    let statements = blocks.iter().map(|block| custom_role_statement(block, argument));
    Value::map([("Statement", Value::list(statements))])
}

/// Whether a statement's `Resource` is one that [`custom_role_as_policy`] made up, and so means nothing to a reader.
pub fn is_custom_role_resource(resource: &Value) -> bool {
    matches!(resource.as_str(), Some("actions" | "data_actions" | "permissions"))
}

fn custom_role_statement(block: &Value, argument: &str) -> Value {
    // An unknown or hidden block becomes an unknown or hidden statement.
    if block.as_map().is_none() {
        return block.clone();
    }
    let actions = block.get(argument);
    if actions.is_blank() {
        return Value::Null;
    }
    // Hidden exceptions are unchanged, and are read as none so that the actions can still be compared.
    let exceptions = block.get(&format!("not_{argument}"));
    Value::map([
        ("Effect", "Allow".into()),
        ("Action", actions.clone()),
        ("NotAction", if exceptions.is_hidden() { Value::Null } else { exceptions.clone() }),
        ("Resource", argument.into()),
    ])
}
