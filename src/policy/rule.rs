//! A statement as IAM applies it.

use std::fmt;
use std::sync::Arc;

use super::condition::{Alternative, Conditions};
use super::items::Items;
use super::normal::{Element, Item, Policy, Statement};
use super::permission::{PRINCIPAL, Permission, Proof, Range, Side};
use super::{principal, variables};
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
pub(super) struct Rule {
    pub sides: [Side; 3],
    pub conditions: Conditions,
    pub denies: bool,
    pub partial: Option<(usize, usize)>,
    /// Whether it applies to any request.
    pub applies: Proof,
    pub flaw: Option<Flaw>,
}

/// An element and its `Not` form. Each is `None` where the statement lacks it.
#[derive(Default)]
struct Lists {
    listed: Option<Items>,
    excepted: Option<Items>,
}

impl Lists {
    fn is_missing(&self) -> bool {
        self.listed.is_none() && self.excepted.is_none()
    }

    fn has_empty_exceptions(&self) -> bool {
        self.listed.is_none() && self.excepted.as_ref().is_some_and(|items| items.is_empty())
    }

    fn into_side(self, if_missing: Option<&Value>) -> Side {
        let patterns = match (self.listed, &self.excepted) {
            (Some(listed), _) => listed,
            (None, Some(_)) => Items::from_iter([Item::exact(&"*".into())]),
            (None, None) => if_missing.into_iter().map(Item::exact).collect(),
        };
        Side::new(patterns, self.excepted.map_or_else(Arc::default, |items| items.iter().cloned().collect()))
    }
}

impl Rule {
    /// `owner` tells this policy's partly hidden statements from those of other policies.
    pub fn new(statement: &Statement, policy: &Policy, owner: usize, attached_to: AttachedTo) -> Rule {
        let reads_variables = policy.reads_variables();
        let in_version = |items: &Items| -> Items {
            if reads_variables { items.clone() } else { items.iter().map(variables::as_plain_text).collect() }
        };
        let actions = Lists {
            listed: statement.elements.get(&Element::Action).cloned(),
            excepted: statement.elements.get(&Element::NotAction).cloned(),
        };
        let resources = Lists {
            listed: statement.elements.get(&Element::Resource).map(in_version),
            excepted: statement.elements.get(&Element::NotResource).map(in_version),
        };
        let (principals, principal_flaw) = principals(statement);
        let conditions = statement.elements.iter().filter(|(element, _)| element.is_condition());
        let conditions = Conditions::new(conditions.map(|(element, items)| (element, in_version(items))));

        let is_whole = statement.partial.is_none();
        let is_resource_policy = attached_to == AttachedTo::Resource;
        let (applies, flaw) = if is_whole && is_resource_policy && principals.is_missing() {
            (Proof::No, Some(Flaw::NoPrincipal))
        } else if is_whole && resources.is_missing() && (!is_resource_policy || service_needs_resource(statement)) {
            (Proof::No, Some(Flaw::NoResource))
        } else if conditions.never_hold() {
            (Proof::No, None)
        } else if statement.items(&Element::Effect).any(|effect| effect.written.has_unknown()) {
            (Proof::Maybe, Some(Flaw::UnknownEffect))
        } else if [&actions, &resources, &principals].into_iter().any(Lists::has_empty_exceptions) {
            (Proof::Maybe, Some(Flaw::EmptyExceptions))
        } else {
            (Proof::Yes, principal_flaw)
        };

        let hidden = statement.partial.map(|_| Value::hidden());
        let everything = Value::from("*");
        Rule {
            sides: [
                actions.into_side(hidden),
                resources.into_side(hidden.or(Some(&everything))),
                principals.into_side(hidden.or(Some(&everything))),
            ],
            conditions,
            denies: statement.effect().is_some_and(|effect| effect.eq_ignore_ascii_case("Deny")),
            partial: statement.partial.map(|rank| (owner, rank)),
            applies,
            flaw,
        }
    }

    pub fn size(&self) -> usize {
        self.sides.iter().fold(1, |size, side| size.saturating_mul(side.patterns.len()))
    }

    pub fn permissions(&self) -> Vec<Permission> {
        if self.applies == Proof::No {
            return Vec::new();
        }
        let [actions, resources, principals] = &self.sides;
        let mut permissions = Vec::new();
        for principal in principals.ranges() {
            for resource in resources.ranges() {
                permissions.extend(actions.ranges().map(|action| Permission {
                    ranges: [action, resource.clone(), principal.clone()],
                    conditions: self.conditions.clone(),
                    denies: self.denies,
                    partial: self.partial,
                    applies: self.applies,
                }));
            }
        }
        permissions
    }

    /// Whether it covers the permission in everything but the range at `ignored`.
    pub fn covers(&self, permission: &Permission, ignored: Option<usize>) -> Proof {
        match self.covers_ranges(permission, ignored) {
            Proof::No => Proof::No,
            ranges => ranges.min(permission.conditions.imply_one_of(&[self.alternative_to(permission)])),
        }
    }

    /// The same, whatever the conditions.
    pub fn covers_ranges(&self, permission: &Permission, ignored: Option<usize>) -> Proof {
        let hidden_is_same = self.partial == permission.partial;
        // What the text hides of another statement may be a condition.
        let mut proof = if hidden_is_same || self.partial.is_none() { self.applies } else { Proof::Maybe };
        for (axis, (side, range)) in self.sides.iter().zip(&permission.ranges).enumerate() {
            if Some(axis) == ignored || proof == Proof::No {
                continue;
            }
            let mut covered = side.covers(range, hidden_is_same);
            if covered == Proof::No && axis == PRINCIPAL && may_name_otherwise(side, range) {
                covered = Proof::Maybe;
            }
            proof = proof.min(covered);
        }
        proof
    }

    pub fn alternative_to(&self, permission: &Permission) -> Alternative<'_> {
        Alternative { conditions: &self.conditions, hidden_is_same: self.partial == permission.partial }
    }
}

fn may_name_otherwise(principals: &Side, principal: &Range) -> bool {
    let Some(pattern) = principal::other_spellings(&principal.pattern) else { return false };
    principals.shared(&Range { pattern, except: Arc::default() }).next().is_some()
}

fn principals(statement: &Statement) -> (Lists, Option<Flaw>) {
    let is_trust = statement.is_trust() == Proof::Yes;
    let mut lists = Lists::default();
    let mut flaw = None;
    for (element, items) in statement.elements.iter() {
        let (kind, list) = match element {
            Element::Principal(kind) => (kind, &mut lists.listed),
            Element::NotPrincipal(kind) => (kind, &mut lists.excepted),
            _ => continue,
        };
        let mut patterns = list.as_deref().unwrap_or_default().to_vec();
        for item in items {
            let mut kind = kind.as_str();
            if is_trust && kind.is_empty() && item.meaning.as_str() == Some("*") {
                kind = principal::AWS;
                flaw = Some(Flaw::UntypedStarInTrust);
            }
            match principal::pattern(kind, item, is_trust) {
                Some(pattern) => patterns.push(pattern),
                None => flaw = Some(Flaw::InvalidPrincipal),
            }
        }
        *list = Some(patterns.into_iter().collect());
    }
    (lists, flaw)
}

fn service_needs_resource(statement: &Statement) -> bool {
    let actions = statement.items(&Element::Action).filter_map(|action| action.meaning.as_str());
    actions.filter_map(|action| action.split_once(':')).any(|(service, _)| iam::needs_resource(service))
}
