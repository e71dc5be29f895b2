//! A statement as IAM applies it: with the defaults for the elements that it leaves out, and with a note of whatever
//! AWS would refuse in it.

use std::fmt;
use std::sync::Arc;

use super::condition::{Alternative, Conditions};
use super::dimension::{Dimension, PerDimension};
use super::item::{Item, Items};
use super::matching::HiddenValues;
use super::normal_form::Policy;
use super::patterns::{PatternList, Range};
use super::permission::{PartialStatementId, Permission};
use super::principal::{self, PolicyType};
use super::proof::Proof;
use super::statement::{Element, Statement};
use super::variables;
use crate::catalog::iam;
use crate::value::Value;

/// What a policy is attached to, which decides the elements that its statements need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttachedTo {
    Identity,
    Resource,
}

/// Why it is not certain what AWS makes of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Flaw {
    UnknownEffect,
    EmptyExceptions,
    NoResource,
    NoPrincipal,
    InvalidPrincipal,
    UntypedStarInTrust,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Flaw::UnknownEffect => "the `Effect` of a statement is not known",
            Flaw::EmptyExceptions => {
                "a statement has an empty `NotAction`, `NotResource` or `NotPrincipal`, which may match all or nothing"
            }
            Flaw::NoResource => "a statement has no `Resource`, which AWS refuses",
            Flaw::NoPrincipal => "a statement has no `Principal`, which AWS refuses",
            Flaw::InvalidPrincipal => "a principal has a wildcard in its name or the wrong type, which AWS refuses",
            Flaw::UntypedStarInTrust => r#"a trust policy takes `{"AWS": "*"}`, and AWS may refuse `"Principal": "*"`"#,
        })
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct AppliedStatement {
    pub lists: PerDimension<PatternList>,
    pub conditions: Conditions,
    pub denies: bool,
    /// Set where a text plan shows it only in part.
    pub partial: Option<PartialStatementId>,
    /// Whether it applies to any request.
    pub applies: Proof,
    pub flaw: Option<Flaw>,
}

impl AppliedStatement {
    /// `policy_number` keeps this policy's partly hidden statements apart from those of other policies.
    pub fn new(statement: &Statement, policy: &Policy, policy_number: usize, attached_to: AttachedTo) -> Self {
        let (principal, principal_flaw) = written_principals(statement);
        let written = PerDimension {
            action: written_actions(statement),
            resource: written_resources(statement, policy),
            principal,
        };
        let conditions = statement.elements.iter().filter(|(element, _)| element.is_condition());
        let conditions =
            Conditions::new(conditions.map(|(element, items)| (element, in_current_version(items, policy))));

        let (applies, flaw) = if let Some(flaw) = missing_element(statement, &written, attached_to) {
            (Proof::No, Some(flaw))
        } else if conditions.never_hold() {
            (Proof::No, None)
        } else if statement.items(&Element::Effect).any(|effect| effect.written.has_unknown()) {
            (Proof::Maybe, Some(Flaw::UnknownEffect))
        } else if Dimension::ALL.iter().any(|&dimension| written[dimension].has_empty_exceptions()) {
            (Proof::Maybe, Some(Flaw::EmptyExceptions))
        } else {
            (Proof::Yes, principal_flaw)
        };
        AppliedStatement {
            lists: PerDimension::from_fn(|dimension| written[dimension].to_patterns(if_missing(statement, dimension))),
            conditions,
            denies: statement.effect().is_some_and(|effect| effect.eq_ignore_ascii_case("Deny")),
            partial: statement.partial.map(|rank| PartialStatementId { policy_number, rank }),
            applies,
            flaw,
        }
    }

    /// How many permissions its lists multiply out to.
    pub fn count_permissions(&self) -> usize {
        Dimension::ALL.iter().fold(1, |count, &dimension| count.saturating_mul(self.lists[dimension].patterns.len()))
    }

    pub fn permissions(&self) -> Vec<Permission> {
        if self.applies == Proof::No {
            return Vec::new();
        }
        let combinations = PerDimension::from_fn(|dimension| self.lists[dimension].ranges()).combinations();
        let to_permission = |ranges| Permission {
            ranges,
            conditions: self.conditions.clone(),
            denies: self.denies,
            partial: self.partial,
            applies: self.applies,
        };
        combinations.into_iter().map(to_permission).collect()
    }

    /// Whether it applies to every request that the permission does. An `ignored` dimension is not compared.
    pub fn covers(&self, permission: &Permission, ignored: Option<Dimension>) -> Proof {
        let covers_ranges = self.covers_but_for_conditions(permission, ignored);
        if covers_ranges == Proof::No {
            return Proof::No;
        }
        covers_ranges.min(permission.conditions.imply_one_of(&[self.as_alternative(permission)]))
    }

    pub fn covers_but_for_conditions(&self, permission: &Permission, ignored: Option<Dimension>) -> Proof {
        let hidden = self.hidden_values(permission);
        // What the text hides of another statement may be a condition.
        let may_hide_condition = self.partial.is_some() && hidden == HiddenValues::MayDiffer;
        let mut proof = if may_hide_condition { Proof::Maybe } else { self.applies };
        for dimension in Dimension::ALL {
            if proof != Proof::No && Some(dimension) != ignored {
                proof = proof.min(self.covers_range(dimension, &permission.ranges[dimension], hidden));
            }
        }
        proof
    }

    fn covers_range(&self, dimension: Dimension, range: &Range, hidden: HiddenValues) -> Proof {
        let covers = self.lists[dimension].covers(range, hidden);
        if covers == Proof::No && dimension == Dimension::Principal {
            return Proof::maybe_if(self.may_name_principal_otherwise(range));
        }
        covers
    }

    fn may_name_principal_otherwise(&self, principal: &Range) -> bool {
        let Some(pattern) = principal::other_spellings(&principal.pattern) else { return false };
        self.lists.principal.overlapping(&Range { pattern, except: Arc::default() }).next().is_some()
    }

    /// Its conditions, to be compared with those of the permission.
    pub fn as_alternative(&self, permission: &Permission) -> Alternative<'_> {
        Alternative { conditions: &self.conditions, hidden: self.hidden_values(permission) }
    }

    /// Whether a text plan hides the same values in this statement as in that of the permission.
    pub fn hidden_values(&self, permission: &Permission) -> HiddenValues {
        if self.partial == permission.partial { HiddenValues::Same } else { HiddenValues::MayDiffer }
    }
}

/// An element and its `Not` form, such as `Action` and `NotAction`. Each is `None` where the statement lacks it.
#[derive(Default)]
struct WrittenLists {
    listed: Option<Items>,
    excepted: Option<Items>,
}

impl WrittenLists {
    fn is_missing(&self) -> bool {
        self.listed.is_none() && self.excepted.is_none()
    }

    fn has_empty_exceptions(&self) -> bool {
        self.listed.is_none() && self.excepted.as_ref().is_some_and(|items| items.is_empty())
    }

    fn to_patterns(&self, if_missing: Option<Item>) -> PatternList {
        let patterns = match (&self.listed, &self.excepted) {
            (Some(listed), _) => listed.clone(),
            (None, Some(_)) => Items::from_iter([Item::star()]),
            (None, None) => Items::from_iter(if_missing),
        };
        PatternList::new(patterns, self.excepted.as_deref().map(Arc::from).unwrap_or_default())
    }
}

/// The pattern that stands for an element that is not there. Without a resource or a principal, a statement is about
/// whatever its policy is attached to.
fn if_missing(statement: &Statement, dimension: Dimension) -> Option<Item> {
    if statement.partial.is_some() {
        return Some(Item::exact(Value::hidden()));
    }
    match dimension {
        Dimension::Action => None,
        Dimension::Resource | Dimension::Principal => Some(Item::star()),
    }
}

fn written_actions(statement: &Statement) -> WrittenLists {
    WrittenLists {
        listed: statement.elements.get(&Element::Action).cloned(),
        excepted: statement.elements.get(&Element::NotAction).cloned(),
    }
}

fn written_resources(statement: &Statement, policy: &Policy) -> WrittenLists {
    WrittenLists {
        listed: statement.elements.get(&Element::Resource).map(|items| in_current_version(items, policy)),
        excepted: statement.elements.get(&Element::NotResource).map(|items| in_current_version(items, policy)),
    }
}

/// The items as a policy of the current version would write them.
fn in_current_version(items: &Items, policy: &Policy) -> Items {
    if policy.reads_variables() { items.clone() } else { items.iter().map(variables::escape_variables).collect() }
}

/// The principals of all types together, without those that AWS refuses.
fn written_principals(statement: &Statement) -> (WrittenLists, Option<Flaw>) {
    let policy_type = if statement.is_in_trust_policy() { PolicyType::Trust } else { PolicyType::Other };
    let mut lists = WrittenLists::default();
    let mut flaw = None;
    for (element, items) in &statement.elements {
        let (written_type, list) = match element {
            Element::Principal(written_type) => (written_type, &mut lists.listed),
            Element::NotPrincipal(written_type) => (written_type, &mut lists.excepted),
            _ => continue,
        };
        let mut patterns = list.as_deref().unwrap_or_default().to_vec();
        for item in items.iter() {
            let mut principal_type = written_type.as_str();
            if policy_type == PolicyType::Trust && written_type.is_empty() && item.meaning.as_str() == Some("*") {
                principal_type = principal::AWS;
                flaw = Some(Flaw::UntypedStarInTrust);
            }
            match principal::pattern(principal_type, item, policy_type) {
                Some(pattern) => patterns.push(pattern),
                None => flaw = Some(Flaw::InvalidPrincipal),
            }
        }
        *list = Some(patterns.into_iter().collect());
    }
    (lists, flaw)
}

/// An element that AWS requires and the statement lacks. A partly hidden statement may have it out of sight.
fn missing_element(
    statement: &Statement,
    written: &PerDimension<WrittenLists>,
    attached_to: AttachedTo,
) -> Option<Flaw> {
    if statement.partial.is_some() {
        return None;
    }
    if attached_to == AttachedTo::Resource && written.principal.is_missing() {
        return Some(Flaw::NoPrincipal);
    }
    if written.resource.is_missing() && (attached_to == AttachedTo::Identity || service_needs_resource(statement)) {
        return Some(Flaw::NoResource);
    }
    None
}

/// Some services take a resource policy without `Resource`, and others refuse it.
fn service_needs_resource(statement: &Statement) -> bool {
    let actions = statement.items(&Element::Action).filter_map(|action| action.meaning.as_str());
    actions.filter_map(|action| action.split_once(':')).any(|(service, _)| iam::needs_resource(service))
}
