//! A grant as the cloud knows it, apart from the Terraform resources that declare it.
//!
//! An `aws_iam_role_policy_attachment` and an entry in a role's `managed_policy_arns` can declare the same attachment.
//! Both are read as equal [`Grant`]s, so moving it from one to the other is neither a loss nor a gain.

use super::entity::{Entity, comparable_name};
use crate::catalog::grants::Gives;
use crate::policy::Item;
use crate::value::Value;

/// The fact that an entity has a privilege, such as that role `ci` has the policy `ReadOnlyAccess`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Grant {
    pub entity: Entity,
    pub privilege: Privilege,
}

/// What a grant gives: an attached policy, an assigned role, a group, a key, a boundary or a policy document.
///
/// The content of a document is no part of this, so an edited inline policy is still the same privilege.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Privilege {
    /// As `data/grants.tsv` spells it, such as `policy`, `inline policy` or `access key`.
    pub kind: &'static str,
    pub gives: Gives,
    /// Null for a document, which is told apart by its slot.
    pub name: Item,
    pub scope: Scope,
    /// Tells apart two like privileges that can exist side by side, as the names of two inline policies do.
    pub slot: Value,
}

impl Privilege {
    /// The policy, role or group whose own grants come with this privilege of `entity`.
    pub fn target(&self, entity: &Entity) -> Option<Entity> {
        let kind = self.gives.target()?;
        // An IAM group is in the account of its members. Every other target has a name that is unique everywhere.
        let namespace = if kind == "group" { entity.namespace.clone() } else { None };
        Some(Entity { kind, name: self.name.clone(), namespace })
    }

    /// Where the privilege applies for someone who gets it by a grant in the `outer` scope. The permissions of a
    /// custom role have no scope of their own, and apply wherever the role is assigned.
    pub fn scope_within(&self, outer: &Scope) -> Scope {
        if self.scope == Scope::default() { outer.clone() } else { self.scope.clone() }
    }
}

/// Where and when a privilege applies. The default is everywhere and always.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope {
    /// Such as an Azure resource group, a Google project or a Lambda function. Null stands for everywhere.
    pub on: Item,
    /// Null stands for always.
    pub condition: Value,
}

impl Scope {
    pub fn unconditional(on: Item) -> Scope {
        Scope { on, condition: Value::Null }
    }
}

impl Default for Scope {
    fn default() -> Scope {
        Scope::unconditional(comparable_name(&Value::Null))
    }
}

/// All the grants that an exclusive or authoritative resource owns, whether it lists them or not.
///
/// | resource | `entity` | `privilege.name` | matches |
/// |---|---|---|---|
/// | `aws_iam_role_policy_attachments_exclusive` | the role | null | every policy of the role |
/// | `google_project_iam_binding` | `None` | the role | every member of the role in the project |
/// | `google_project_iam_policy` | `None` | null | every grant in the project |
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GrantPattern {
    pub entity: Option<Entity>,
    pub privilege: Privilege,
}

impl GrantPattern {
    /// The three patterns that match a grant, one for each line of the table above.
    pub fn all_matching(entity: Option<&Entity>, privilege: &Privilege) -> [GrantPattern; 3] {
        let in_any_slot = Privilege { slot: Value::Null, ..privilege.clone() };
        let of_any_name = Privilege { name: comparable_name(&Value::Null), ..in_any_slot.clone() };
        let under_any_condition =
            Privilege { scope: Scope::unconditional(privilege.scope.on.clone()), ..of_any_name.clone() };
        [
            GrantPattern { entity: entity.cloned(), privilege: of_any_name },
            GrantPattern { entity: None, privilege: in_any_slot },
            GrantPattern { entity: None, privilege: under_any_condition },
        ]
    }
}
