//! The difference between two policies, by meaning. Reordered statements and respelled values are no change.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashSet;

use super::item::{Item, Items};
use super::normal_form::Policy;
use super::pairing::Pairing;
use super::statement::{Element, Elements, Statement};
use crate::value::Value;

#[derive(Debug, Default, PartialEq)]
pub struct PolicyDiff {
    /// `Version`, `Id`, and `Statement` for whole statements that are unknown or sensitive.
    pub header: Vec<ElementChange>,
    /// The removed statements, then the others in their new order.
    pub statements: Vec<StatementChange>,
    /// How many statements stay as they are.
    pub unchanged: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementStatus {
    Added,
    Removed,
    Changed,
}

#[derive(Debug, PartialEq)]
pub struct StatementChange {
    pub status: StatementStatus,
    pub label: StatementLabel,
    /// Only those that differ, which is all of them for an added or a removed statement.
    pub elements: Vec<ElementChange>,
}

/// What sets a statement apart from the others. The first of these that the statement allows is used.
#[derive(Debug, PartialEq)]
pub enum StatementLabel {
    Sid(String),
    /// A few words with one of its actions, such as `Allow s3:GetObject, ...`.
    Description(String),
    Effect(String),
    Anonymous,
}

impl fmt::Display for StatementLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            StatementLabel::Sid(text) | StatementLabel::Description(text) | StatementLabel::Effect(text) => {
                f.write_str(text)
            }
            StatementLabel::Anonymous => f.write_str("statement"),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct ElementChange {
    pub element: Element,
    pub removed: Vec<Value>,
    pub added: Vec<Value>,
    /// How many visible values stay.
    pub kept: usize,
}

impl PolicyDiff {
    pub fn new(before: &Policy, after: &Policy) -> PolicyDiff {
        let old: FxHashSet<&Statement> = before.statements.iter().collect();
        let new: FxHashSet<&Statement> = after.statements.iter().collect();
        let only_new = statements_not_in(&after.statements, &old);
        let unchanged = new.len() - only_new.len() + after.hidden;
        let pairing = Pairing::new(statements_not_in(&before.statements, &new), only_new);

        let nothing = Statement::default();
        let mut statements = Vec::new();
        for removed in pairing.removed() {
            statements.push(statement_change(StatementStatus::Removed, removed, &nothing));
        }
        for (statement, origin) in pairing.new_with_origins() {
            statements.push(match origin {
                Some(origin) => statement_change(StatementStatus::Changed, origin, statement),
                None => statement_change(StatementStatus::Added, &nothing, statement),
            });
        }
        let header = element_changes(&header_with_unseen(before), &header_with_unseen(after));
        PolicyDiff { header, statements, unchanged }
    }

    pub fn is_empty(&self) -> bool {
        self.header.is_empty() && self.statements.is_empty()
    }
}

/// In the order written, and each only once.
fn statements_not_in<'a>(statements: &'a [Statement], excluded: &FxHashSet<&Statement>) -> Vec<&'a Statement> {
    let mut seen = FxHashSet::default();
    statements.iter().filter(|&statement| !excluded.contains(statement) && seen.insert(statement)).collect()
}

/// Statements that are unknown or sensitive cannot be compared by their elements, so they are shown in the header.
fn header_with_unseen(policy: &Policy) -> Elements {
    let mut header = policy.header.clone();
    if !policy.unseen.is_empty() {
        let unseen = policy.unseen.iter().map(|value| Item { written: value.clone(), meaning: value.clone() });
        header.insert(Element::Other("Statement".into()), unseen.collect());
    }
    header
}

fn statement_change(status: StatementStatus, old: &Statement, new: &Statement) -> StatementChange {
    let label = if status == StatementStatus::Removed { label(old, new) } else { label(new, old) };
    StatementChange { status, label, elements: element_changes(&old.elements, &new.elements) }
}

/// `counterpart` is the same statement on the other side of the change.
fn label(statement: &Statement, counterpart: &Statement) -> StatementLabel {
    if let Some(sid) = statement.sid() {
        return StatementLabel::Sid(sid.to_owned());
    }
    let effect = statement.items(&Element::Effect).find(|effect| !effect.written.is_hidden());
    let effect = effect.map(|effect| effect.written.bare());
    let actions: Vec<&Item> = statement.items(&Element::Action).filter(|action| !action.written.is_hidden()).collect();
    // An action that both sides have names the statement better than one that changes.
    let counterpart_actions = counterpart.elements.get(&Element::Action);
    let kept = actions.iter().find(|action| counterpart_actions.is_some_and(|items| items.contains(action)));
    let Some(action) = kept.or(actions.first()) else {
        return effect.map_or(StatementLabel::Anonymous, StatementLabel::Effect);
    };
    let more = if actions.len() > 1 { ", ..." } else { "" };
    let subject = effect.as_deref().unwrap_or("statement with");
    StatementLabel::Description(format!("{subject} {}{more}", action.written.bare()))
}

fn element_changes(old: &Elements, new: &Elements) -> Vec<ElementChange> {
    let elements: BTreeSet<&Element> = new.keys().chain(old.keys()).collect();
    let mut changes = Vec::new();
    for element in elements {
        let old_items = old.get(element);
        let new_items = new.get(element);
        if old_items == new_items {
            continue;
        }
        changes.push(ElementChange {
            element: element.clone(),
            removed: values_not_in(old_items, new_items),
            added: values_not_in(new_items, old_items),
            kept: count_visible_in_both(old_items, new_items),
        });
    }
    changes
}

fn count_visible_in_both(old: Option<&Items>, new: Option<&Items>) -> usize {
    let (Some(old), Some(new)) = (old, new) else { return 0 };
    old.intersection(new).filter(|item| !item.written.is_hidden()).count()
}

/// An empty list is shown as a value, since it does not mean what a missing element does.
fn values_not_in(items: Option<&Items>, excluded: Option<&Items>) -> Vec<Value> {
    let Some(items) = items else { return Vec::new() };
    if items.is_empty() {
        return vec![Value::list([])];
    }
    items.difference(excluded.unwrap_or(&Items::default())).map(|item| item.written.clone()).collect()
}
