//! What IAM and Organizations define about policies (data/iam-rules.tsv).

use std::sync::LazyLock;

use super::table::rows;

pub(super) const TABLE: &str = include_str!("../../data/iam-rules.tsv");

static FACTS: LazyLock<Vec<[&str; 3]>> = LazyLock::new(|| rows(TABLE).collect());

fn find(fact: &str, name: &str) -> Option<&'static str> {
    let row = FACTS.iter().find(|row| row[0] == fact && row[1].eq_ignore_ascii_case(name));
    row.map(|[.., value]| *value)
}

/// Whether no request lacks this condition key, so that `IfExists` changes nothing.
pub fn is_in_every_request(key: &str) -> bool {
    find("key in every request", key).is_some()
}

/// Whether the service refuses a resource policy with a statement that has no `Resource`.
pub fn needs_resource(service: &str) -> bool {
    find("needs Resource", service).is_some()
}

/// Whether a principal is the unique id of a role or a user.
pub fn is_unique_id(principal: &str) -> bool {
    principal.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        && principal.get(..4).is_some_and(|prefix| find("unique id", prefix).is_some())
}

/// Whose permissions a type of organization policy limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Controls {
    /// A service control policy. An action needs an Allow in one of those attached at each level.
    Principals,
    /// A resource control policy. AWS keeps one attached that allows everything, so only a Deny counts.
    Resources,
    /// It configures a service, as a tag policy does.
    Nothing,
}

pub fn controls(policy_type: &str) -> Option<Controls> {
    match find("organization policy", policy_type)? {
        "principals" => Some(Controls::Principals),
        "resources" => Some(Controls::Resources),
        "nothing" => Some(Controls::Nothing),
        _ => None,
    }
}

/// What an organization policy controls, if it is one of AWS's own that allow everything.
pub fn full_access_policy(id: &str) -> Option<Controls> {
    controls(find("allows everything", id)?)
}
