//! The normal form of a whole policy document. Two documents that differ only in spelling or in the order of their
//! statements have equal normal forms.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::item::{Item, Items, one_or_many};
use super::statement::{Element, Elements, Statement, add_element};
use crate::value::{Map, Text, Value};

/// The version of a policy that states none. It has no policy variables.
const OLD_VERSION: &str = "2008-10-17";
const VERSION: Element = Element::Other(Text::new_static("Version"));

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// `Version`, `Id` and whatever else stands beside the statements.
    pub(super) header: Elements,
    /// Whether a text plan hides some of the header.
    hides_header: bool,
    /// In the order written.
    pub statements: Vec<Statement>,
    /// How many places in the list of statements a text plan hides because they do not change.
    pub hidden: usize,
    /// What stands in the place of statements that are unknown or sensitive.
    pub unseen: Vec<Value>,
}

impl Policy {
    /// Reads a document, or a string of JSON that holds one. Anything else is no policy.
    pub fn parse(value: &Value) -> Option<Arc<Policy>> {
        // Every changed string is tried, so most are turned away before they are decoded.
        if value.as_str().is_some_and(|text| !text.contains("Statement")) {
            return None;
        }
        let decoded = value.embedded_json();
        Policy::from_document(decoded.as_ref().unwrap_or(value).as_map()?).map(Arc::new)
    }

    fn from_document(document: &Map) -> Option<Policy> {
        let mut policy = Policy { hides_header: document.is_partial(), ..Policy::default() };
        let mut partial_ranks = 0..;
        for entry in one_or_many(document.get("Statement")?) {
            match entry {
                Value::Map(statement) => {
                    let rank = if has_hidden_part(entry) { partial_ranks.next() } else { None };
                    policy.statements.push(Statement::parse(statement, rank));
                }
                Value::Null => {}
                Value::Unknown(unknown) if unknown.is_hidden() => policy.hidden += 1,
                Value::Unknown(_) | Value::Secret(_) => policy.unseen.push(entry.clone()),
                _ => return None,
            }
        }
        for (name, value) in document.iter() {
            if name != "Statement" && !value.is_blank() {
                add_element(&mut policy.header, Element::Other(name.clone()), value, Item::exact);
            }
        }
        Some(policy)
    }

    /// A policy of which no statement can be seen.
    pub fn unseen(unseen: Vec<Value>) -> Policy {
        Policy { unseen, ..Policy::default() }
    }

    /// The principals that a `Deny` leaves out with `NotPrincipal`. An effect that cannot be seen may be a `Deny`.
    pub fn spared_principals(&self) -> impl Iterator<Item = &Value> {
        let denies = self.statements.iter().filter(|statement| statement.effect() != Some("Allow"));
        let elements = denies.flat_map(|statement| &statement.elements);
        let not_principals = elements.filter(|(element, _)| matches!(element, Element::NotPrincipal(_)));
        not_principals.flat_map(|(_, items)| items.iter()).map(|item| &item.written)
    }

    /// Whether `${...}` is a variable in it. A version that cannot be seen is taken for the current one.
    pub fn reads_variables(&self) -> bool {
        match self.header.get(&VERSION).and_then(|items| items.first()) {
            Some(version) => version.meaning.as_str() != Some(OLD_VERSION),
            None => self.hides_header,
        }
    }

    /// Whether some value is not known until apply. Two such policies may differ although their forms are equal.
    pub fn has_unknown(&self) -> bool {
        self.statements.iter().any(|statement| has_unknown_item(&statement.elements))
            || has_unknown_item(&self.header)
            || self.unseen.iter().any(Value::has_unknown)
    }

    /// Stating the old version means the same as stating none.
    fn header_without_default_version(&self) -> impl Iterator<Item = (&Element, &Items)> {
        let keeps_version = self.reads_variables();
        self.header.iter().filter(move |(element, _)| keeps_version || **element != VERSION)
    }
}

/// Whether the normal forms are equal. Like `==` on values, it takes two unknowns for equal.
impl PartialEq for Policy {
    fn eq(&self, other: &Policy) -> bool {
        self.header_without_default_version().eq(other.header_without_default_version())
            && BTreeSet::from_iter(&self.statements) == BTreeSet::from_iter(&other.statements)
            && BTreeSet::from_iter(&self.unseen) == BTreeSet::from_iter(&other.unseen)
    }
}

fn has_hidden_part(statement: &Value) -> bool {
    statement.any(&mut |part| part.is_hidden() || part.as_map().is_some_and(Map::is_partial))
}

fn has_unknown_item(elements: &Elements) -> bool {
    elements.values().any(|items| items.iter().any(|item| item.written.has_unknown()))
}
