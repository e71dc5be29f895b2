//! Principals as patterns. `{"Service": "ec2.amazonaws.com"}` becomes `Service:ec2.amazonaws.com`, so that a principal
//! of one type never matches one of another.

use super::item::Item;
use super::wildcard;
use crate::value::Value;

pub const AWS: &str = "AWS";
const CANONICAL_USERS: &str = "CanonicalUser:*";
const ORIGIN_ACCESS_IDENTITIES: &str = "AWS:arn:*:iam::cloudfront:user/*";

/// `{"AWS": "*"}` is anyone at all, except in a trust policy, where it leaves out services and identity providers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PolicyType {
    Trust,
    Other,
}

/// `None` for a principal that IAM refuses. `principal_type` is empty where the policy gives none.
pub fn pattern(principal_type: &str, principal: &Item, policy_type: PolicyType) -> Option<Item> {
    let is_unreadable = principal.meaning.is_hidden() || matches!(principal.meaning, Value::Secret(_));
    if principal_type.is_empty() || is_unreadable {
        return Some(principal.clone());
    }
    let name = principal.meaning.as_str();
    if principal_type == AWS && name == Some("*") {
        return Some(match policy_type {
            PolicyType::Trust => with_type(AWS, principal),
            PolicyType::Other => principal.clone(),
        });
    }
    if name.is_some_and(|name| is_refused(principal_type, name)) {
        return None;
    }
    Some(with_type(principal_type, principal))
}

/// IAM takes no wildcard within a name, and takes an identity provider only under the type `Federated`.
fn is_refused(principal_type: &str, name: &str) -> bool {
    let is_identity_provider = name.contains(":oidc-provider/") || name.contains(":saml-provider/");
    wildcard::is_pattern(name) || (principal_type == AWS && is_identity_provider)
}

pub fn with_type(principal_type: &str, principal: &Item) -> Item {
    let meaning = Value::concat([format!("{principal_type}:").into(), principal.meaning.clone()]);
    Item { written: principal.written.clone(), meaning }
}

/// The pattern of the account that a role, a user or a session belongs to.
pub fn account_of(principal: &Item) -> Option<Item> {
    let parts: Vec<&str> = principal.meaning.as_str()?.splitn(7, ':').collect();
    match parts[..] {
        [AWS, "arn", _, "iam" | "sts", "", account, _] => {
            pattern(AWS, &Item::exact(&account.into()), PolicyType::Other)
        }
        _ => None,
    }
}

/// A pattern for the principals that may be this one under another name. S3 reads the canonical user of a CloudFront
/// origin access identity back as an ARN.
pub fn other_spellings(principal: &Item) -> Option<Item> {
    let name = principal.meaning.as_str()?;
    if wildcard::covers(CANONICAL_USERS, name) {
        Some(Item::exact(&ORIGIN_ACCESS_IDENTITIES.into()))
    } else if wildcard::covers(ORIGIN_ACCESS_IDENTITIES, name) {
        Some(Item::exact(&CANONICAL_USERS.into()))
    } else {
        None
    }
}
