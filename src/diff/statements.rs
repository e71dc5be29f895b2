//! Shows how two IAM policies differ, statement by statement.
//!
//! A policy that gains one action takes a line such as `+ ReadLogs  Action  s3:ListBucket`, however its JSON is
//! ordered.

use super::tree::{Label, Node};
use super::{Detail, Mark, counted, one_line};
use crate::policy::{Element, ElementChange, Policy, PolicyDiff, StatementChange, StatementLabel, StatementStatus};
use crate::value::Value;

/// Several values share a line only if none is longer than this. Longer ones, such as ARNs, get a line each.
const MAX_SHARED_VALUE_WIDTH: usize = 44;
/// Nearly every policy has this `Version`, so it is not worth a line.
const CURRENT_VERSION: &str = "2012-10-17";

/// The changes from one JSON document to another, or `None` unless both are policies.
pub fn difference(label: Label, old_document: &Value, new_document: &Value) -> Option<Node> {
    let new = Policy::parse(new_document)?;
    let old = Policy::parse(old_document)?;
    let diff = PolicyDiff::new(&old, &new);
    if diff.is_empty() {
        let note = if new.has_unknown() { "no change in what is known" } else { "no change in meaning" };
        return Some(Node::changed_without_values(label, note));
    }
    let mut children: Vec<Node> = diff.header.iter().map(element_node).collect();
    // A policy's only statement needs no name.
    if let [statement] = diff.statements.as_slice()
        && statement.status == StatementStatus::Changed
        && diff.unchanged == 0
    {
        children.extend(statement.elements.iter().map(element_node));
    } else {
        children.extend(diff.statements.iter().map(statement_node));
    }
    if diff.unchanged > 0 {
        children.push(Node::note(counted(diff.unchanged, "statement") + " unchanged"));
    }
    Some(Node::heading(label, children))
}

/// A policy that is added or removed whole, or `None` if the document is no policy or an empty one.
pub fn whole(mark: Mark, label: Label, document: &Value) -> Option<Node> {
    let policy = Policy::parse(document)?;
    let empty = Policy::default();
    let diff = if mark == Mark::Removed { PolicyDiff::new(&policy, &empty) } else { PolicyDiff::new(&empty, &policy) };
    let header = diff.header.iter().filter(|change| !is_current_version(change));
    let mut children: Vec<Node> = header.map(element_node).collect();
    children.extend(diff.statements.iter().map(statement_node));
    if children.is_empty() { None } else { Some(Node::branch(mark, label, children)) }
}

fn is_current_version(change: &ElementChange) -> bool {
    matches!(&change.element, Element::Other(name) if name == "Version")
        && change.removed.iter().chain(&change.added).all(|version| version.as_str() == Some(CURRENT_VERSION))
}

fn statement_node(statement: &StatementChange) -> Node {
    match statement.status {
        StatementStatus::Added => whole_statement(Mark::Added, statement),
        StatementStatus::Removed => whole_statement(Mark::Removed, statement),
        StatementStatus::Changed => changed_statement(statement),
    }
}

fn changed_statement(statement: &StatementChange) -> Node {
    if let [change] = statement.elements.as_slice()
        && is_one_word(&statement.label)
    {
        return element_node(change).with_title(format!("{}  {}", statement.label, change.element));
    }
    let children = statement.elements.iter().map(element_node).collect();
    Node::heading(Label::Title(&statement.label.to_string()), children)
}

/// A label of one word can share a line with the element that changes. Several words would run into it.
fn is_one_word(label: &StatementLabel) -> bool {
    match label {
        // These are the policy's own values. S3 and KMS allow spaces in a Sid.
        StatementLabel::Sid(value) | StatementLabel::Effect(value) => !value.contains(' '),
        StatementLabel::Anonymous => true,
        StatementLabel::Description(_) => false,
    }
}

/// A statement that is added or removed. Its Effect and its Sid make the title, and the other elements follow below.
fn whole_statement(mark: Mark, statement: &StatementChange) -> Node {
    let (in_title, below_title): (Vec<&ElementChange>, Vec<&ElementChange>) =
        statement.elements.iter().partition(|change| matches!(change.element, Element::Sid | Element::Effect));
    let mut words = Vec::new();
    for change in in_title.into_iter().rev() {
        words.extend(change.removed.iter().chain(&change.added).map(Value::bare));
    }
    let joined_words = words.join("  ");
    let title = if joined_words.is_empty() { "statement" } else { &joined_words };
    Node::branch(mark, Label::Title(title), below_title.into_iter().map(element_node).collect())
}

/// The values that one element, such as `Action`, gains and loses.
fn element_node(change: &ElementChange) -> Node {
    let name = change.element.to_string();
    let label = Label::Title(&name);
    let removed = visible_values(&change.removed);
    let added = visible_values(&change.added);
    match (change.removed.as_slice(), change.added.as_slice()) {
        ([before], [after]) => Node::changed(label, one_line::both_sides(before, after, Detail::Compact)),
        ([], []) => Node::changed_without_values(label, "an empty list comes or goes"),
        ([], _) if can_share_a_line(&added) => Node::leaf(Mark::Added, label, added.join(", ")),
        (_, []) if can_share_a_line(&removed) => Node::leaf(Mark::Removed, label, removed.join(", ")),
        _ => {
            let removed = removed.into_iter().map(|value| Node::leaf(Mark::Removed, Label::None, value));
            let added = added.into_iter().map(|value| Node::leaf(Mark::Added, Label::None, value));
            Node::heading(label, removed.chain(added).collect())
        }
    }
}

fn visible_values(values: &[Value]) -> Vec<String> {
    values.iter().filter(|value| !value.is_hidden()).map(one_line::of_any_length).collect()
}

fn can_share_a_line(values: &[String]) -> bool {
    values.len() == 1 || values.iter().all(|value| value.len() <= MAX_SHARED_VALUE_WIDTH)
}
