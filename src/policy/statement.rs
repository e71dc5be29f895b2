//! The normal form of one statement, in which the order of values, the case of actions, and the difference between
//! `"s3:GetObject"` and `["s3:GetObject"]` are gone.

use std::collections::BTreeMap;
use std::fmt;

use super::item::{Item, Items, one_or_many};
use super::proof::Proof;
use crate::value::{Map, Text, Value};

/// A part of a statement that holds a set of values. The variants are in the order in which they are shown.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Element {
    Sid,
    Effect,
    /// With its type, such as `AWS` or `Service`. The type is empty where the policy shows none.
    Principal(Text),
    NotPrincipal(Text),
    Action,
    NotAction,
    Resource,
    NotResource,
    /// One key under one operator, such as `aws:SourceVpc` under `StringEquals`.
    Condition {
        test: Text,
        /// Boxed, since most elements are no condition and would be as large.
        key: Box<Item>,
    },
    /// `Version` and `Id`, a key that IAM does not define, or a part of `Condition` whose keys cannot be seen.
    Other(Text),
}

impl Element {
    pub(super) fn is_condition(&self) -> bool {
        match self {
            Element::Condition { .. } => true,
            Element::Other(name) => name.starts_with("Condition"),
            _ => false,
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Element::Sid => f.write_str("Sid"),
            Element::Effect => f.write_str("Effect"),
            Element::Principal(principal_type) if principal_type.is_empty() => f.write_str("Principal"),
            Element::Principal(principal_type) => write!(f, "Principal {principal_type}"),
            Element::NotPrincipal(principal_type) if principal_type.is_empty() => f.write_str("NotPrincipal"),
            Element::NotPrincipal(principal_type) => write!(f, "NotPrincipal {principal_type}"),
            Element::Action => f.write_str("Action"),
            Element::NotAction => f.write_str("NotAction"),
            Element::Resource => f.write_str("Resource"),
            Element::NotResource => f.write_str("NotResource"),
            Element::Condition { test, key } => write!(f, "Condition {test} {}", key.written.bare()),
            Element::Other(name) => f.write_str(name),
        }
    }
}

/// An element with no items was written as an empty list, which matches nothing. The values that a text plan hides
/// within one list are a single hidden item.
pub type Elements = BTreeMap<Element, Items>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Statement {
    pub elements: Elements,
    /// Set where a text plan hides some of the statement, to its rank among such statements in the policy. The plan
    /// shows the old and the new statement as one diff, so the two have the same rank.
    pub partial: Option<usize>,
}

impl Statement {
    pub(super) fn parse(written: &Map, partial: Option<usize>) -> Statement {
        let mut elements = Elements::new();
        for (name, value) in written.iter() {
            match name.as_str() {
                "Sid" if value.is_blank() => {}
                "Sid" => add_element(&mut elements, Element::Sid, value, Item::exact),
                "Effect" => add_element(&mut elements, Element::Effect, value, Item::exact),
                "Action" => add_element(&mut elements, Element::Action, value, Item::caseless),
                "NotAction" => add_element(&mut elements, Element::NotAction, value, Item::caseless),
                "Resource" => add_element(&mut elements, Element::Resource, value, Item::exact),
                "NotResource" => add_element(&mut elements, Element::NotResource, value, Item::exact),
                "Condition" => add_conditions(&mut elements, value),
                // What these mean depends on the other elements, so they are read last.
                "Principal" | "NotPrincipal" => {}
                _ => add_element(&mut elements, Element::Other(name.clone()), value, Item::exact),
            }
        }
        let is_trust = is_trust(&elements).unwrap_or(Proof::maybe_if(written.is_partial()));
        if let Some(principals) = written.get("Principal") {
            add_principals(&mut elements, Element::Principal, principals, is_trust);
        }
        if let Some(principals) = written.get("NotPrincipal") {
            add_principals(&mut elements, Element::NotPrincipal, principals, is_trust);
        }
        Statement { elements, partial }
    }

    /// Whether it is certain to be a statement of a role's trust policy.
    pub(super) fn is_in_trust_policy(&self) -> bool {
        is_trust(&self.elements) == Some(Proof::Yes)
    }

    pub fn items(&self, element: &Element) -> impl Iterator<Item = &Item> {
        self.elements.get(element).into_iter().flat_map(|items| items.iter())
    }

    /// The values by which a statement can be recognised after an edit. `Allow` and `*` are too common for that.
    pub fn distinctive_values(&self) -> impl Iterator<Item = (&Element, &Item)> {
        let elements = self.elements.iter().filter(|(element, _)| **element != Element::Effect);
        let values = elements.flat_map(|(element, items)| items.iter().map(move |item| (element, item)));
        values.filter(|(_, item)| item.meaning.as_str().is_some_and(|text| text != "*"))
    }

    /// `None` where it is hidden or unknown.
    pub fn effect(&self) -> Option<&str> {
        self.items(&Element::Effect).next()?.written.as_str()
    }

    pub fn sid(&self) -> Option<&str> {
        self.items(&Element::Sid).next()?.written.as_str()
    }
}

/// A statement of a trust policy has actions of STS and no resource. `None` if neither of those elements is there.
fn is_trust(elements: &Elements) -> Option<Proof> {
    if elements.contains_key(&Element::Resource) || elements.contains_key(&Element::NotResource) {
        return Some(Proof::No);
    }
    Some(Proof::any(elements.get(&Element::Action)?.iter().map(is_sts_action)))
}

fn is_sts_action(action: &Item) -> Proof {
    action.meaning.as_str().map_or(Proof::Maybe, |name| Proof::of(name.starts_with("sts:")))
}

/// Adds a value, or a list of values, to an element. Two spellings of one condition key end up in the same element.
pub fn add_element(elements: &mut Elements, element: Element, value: &Value, to_item: fn(&Value) -> Item) {
    if value.is_null() {
        return;
    }
    let added = one_or_many(value).iter().filter(|value| !value.is_null()).map(to_item);
    let items = elements.entry(element).or_default();
    *items = items.iter().cloned().chain(added).collect();
}

/// `element` is `Element::Principal` or `Element::NotPrincipal`.
fn add_principals(elements: &mut Elements, element: fn(Text) -> Element, value: &Value, is_trust: Proof) {
    let Some(by_type) = value.as_map() else {
        // `"*"` and `{"AWS": "*"}` mean the same, except in a trust policy.
        let principal_type = if value.as_str() == Some("*") && is_trust == Proof::No { "AWS" } else { "" };
        add_element(elements, element(principal_type.into()), value, Item::exact);
        return;
    };
    // An element that names nobody is kept as an empty list, which is not the same as a missing element.
    if by_type.values().all(names_nobody) && !by_type.is_partial() {
        let principal_type = by_type.keys().next().cloned().unwrap_or_default();
        add_element(elements, element(principal_type), &Value::list([]), Item::exact);
        return;
    }
    for (principal_type, identifiers) in by_type.iter().filter(|(_, identifiers)| !names_nobody(identifiers)) {
        match principal_type.as_str() {
            "AWS" | "*" => add_element(elements, element("AWS".into()), identifiers, Item::aws_principal),
            _ => add_element(elements, element(principal_type.clone()), identifiers, Item::exact),
        }
    }
}

fn names_nobody(identifiers: &Value) -> bool {
    one_or_many(identifiers).iter().all(Value::is_null)
}

/// Reads `{"StringEquals": {"aws:SourceVpc": "vpc-1"}}`. A part that is unknown or hidden is kept whole.
fn add_conditions(elements: &mut Elements, conditions: &Value) {
    if conditions.is_blank() {
        return;
    }
    let Some(by_test) = conditions.as_map() else {
        add_element(elements, Element::Other("Condition".into()), conditions, Item::exact);
        return;
    };
    for (test, by_key) in by_test.iter() {
        let Some(by_key) = by_key.as_map() else {
            add_element(elements, Element::Other(format!("Condition {test}").into()), by_key, Item::exact);
            continue;
        };
        for (key, values) in by_key.iter() {
            let key = Box::new(Item::caseless(&key.as_str().into()));
            add_element(elements, Element::Condition { test: test.clone(), key }, values, Item::exact);
        }
    }
}
