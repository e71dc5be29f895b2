//! The things that grants belong to and refer to, identified as the cloud identifies them.

use super::namespace::Namespace;
use crate::policy::Item;
use crate::value::Value;

/// The kind of an entity that is named as in the `Principal` of an AWS policy: by an ARN, an account id, a service or
/// `*`. The `principal` of an `aws_lambda_permission` is one.
pub const AWS_PRINCIPAL: &str = "aws";
/// The kind of a Kubernetes user, group or service account.
pub const KUBERNETES_SUBJECT: &str = "subject";
/// The kind of an account, a unit or the root of an AWS organization.
pub const ORGANIZATION_TARGET: &str = "account";

/// Anything in the cloud that has grants. It need not be a resource of this state. It is one of:
///
/// - a principal, such as a role, which has its attached policies and its groups;
/// - a managed policy or a custom role, which has its statements and passes them on to whoever has it;
/// - a resource, such as a bucket, which has its resource policy.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entity {
    /// As `data/grants.tsv` spells it, such as `role`, `policy` or `bucket`.
    pub kind: &'static str,
    pub name: Item,
    /// Set only where the config works in several accounts or regions, so that the name alone is ambiguous.
    pub namespace: Option<Namespace>,
}

impl Entity {
    /// The entity of this kind and name, in whichever account or region it may be.
    pub fn anywhere(kind: &'static str, name: &Value) -> Entity {
        Entity { kind, name: comparable_name(name), namespace: None }
    }
}

/// Whether names of this kind are unique in an AWS account, and repeat from one account to the next.
pub fn is_named_per_account(kind: &str) -> bool {
    matches!(kind, "role" | "user" | "group")
}

/// A name that is equal to every other spelling of itself. The IAM of AWS, Azure and Google ignores the case of
/// names.
pub fn comparable_name(name: &Value) -> Item {
    match name.as_str().and_then(azure_role_id) {
        Some(id) => Item { written: name.clone(), ..Item::caseless(&id.into()) },
        None => Item::caseless(name),
    }
}

/// The id at the end of `.../roleDefinitions/ID`. One Azure role has several such paths, which start with different
/// scopes.
fn azure_role_id(path: &str) -> Option<&str> {
    let (parent_path, id) = path.rsplit_once('/')?;
    let (_, collection) = parent_path.rsplit_once('/')?;
    if collection.eq_ignore_ascii_case("roleDefinitions") { Some(id) } else { None }
}
