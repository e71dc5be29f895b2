//! Principals as patterns. Each starts with its type, so that one type never matches another.

use super::normal::Item;
use super::wildcard;
use crate::value::Value;

pub const AWS: &str = "AWS";
const CANONICAL_USERS: &str = "CanonicalUser:*";
const ORIGIN_ACCESS_IDENTITIES: &str = "AWS:arn:*:iam::cloudfront:user/*";

/// `None` for a principal that IAM refuses. `kind` is empty where the policy gives none.
pub fn pattern(kind: &str, principal: &Item, is_trust: bool) -> Option<Item> {
    if kind.is_empty() || principal.meaning.is_hidden() || matches!(principal.meaning, Value::Secret(_)) {
        return Some(principal.clone());
    }
    match principal.meaning.as_str() {
        // In a trust policy this leaves out services and identity providers.
        Some("*") if kind == AWS && is_trust => {}
        Some("*") if kind == AWS => return Some(principal.clone()),
        Some(name) if wildcard::is_pattern(name) => return None,
        Some(name) if kind == AWS && (name.contains(":oidc-provider/") || name.contains(":saml-provider/")) => {
            return None;
        }
        _ => {}
    }
    let meaning = Value::concat([format!("{kind}:").into(), principal.meaning.clone()]);
    Some(Item { written: principal.written.clone(), meaning })
}

/// The account that a role, a user or a session belongs to.
pub fn account(principal: &Item) -> Option<Item> {
    let parts: Vec<&str> = principal.meaning.as_str()?.splitn(7, ':').collect();
    match parts[..] {
        [AWS, "arn", _, "iam" | "sts", "", account, _] => pattern(AWS, &Item::exact(&account.into()), false),
        _ => None,
    }
}

/// The principals that may be this one under another name. S3 reads a canonical user back as an ARN.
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
