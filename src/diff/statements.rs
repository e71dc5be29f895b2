//! IAM policies, statement by statement.

use super::tree::{Node, counted};
use super::{Detail, Mark, shorten};
use crate::policy::{Element, ElementChange, Policy, PolicyDiff, StatementChange, StatementStatus};
use crate::value::Value;

/// Values longer than this, such as ARNs, get a line each.
const SHORT_VALUE: usize = 44;

/// Nothing unless both are policies.
pub fn difference(label: &str, old: &Value, new: &Value) -> Option<Node> {
    let new = Policy::parse(new)?;
    let diff = PolicyDiff::new(&*Policy::parse(old)?, &new);
    if diff.is_empty() {
        let note = if new.has_unknown() { "no change in what is known" } else { "no change in meaning" };
        return Some(Node::new(Mark::Changed, label, None, None).with_note(note));
    }
    let mut children: Vec<Node> = diff.header.iter().map(|change| element(change).apart()).collect();
    match diff.statements.as_slice() {
        // The only statement needs no name.
        [only] if diff.unchanged == 0 && only.status == StatementStatus::Changed => {
            children.extend(only.elements.iter().map(element));
        }
        statements => children.extend(statements.iter().map(statement)),
    }
    children.extend((diff.unchanged > 0).then(|| Node::note(counted(diff.unchanged, "statement") + " unchanged")));
    Some(Node::heading(label, children))
}

pub fn whole(mark: Mark, label: &str, document: &Value) -> Option<Node> {
    let (policy, nothing) = (Policy::parse(document)?, Policy::default());
    let diff =
        if mark == Mark::Removed { PolicyDiff::new(&policy, &nothing) } else { PolicyDiff::new(&nothing, &policy) };
    // Nearly every policy has the one current version.
    let is_current_version = |change: &ElementChange| {
        matches!(&change.element, Element::Other(name) if name == "Version")
            && change.removed.iter().chain(&change.added).all(|version| version.as_str() == Some("2012-10-17"))
    };
    let header = diff.header.iter().filter(|change| !is_current_version(change));
    let children: Vec<Node> =
        header.map(|change| element(change).apart()).chain(diff.statements.iter().map(statement)).collect();
    (!children.is_empty()).then(|| Node::branch(mark, label, children))
}

fn statement(change: &StatementChange) -> Node {
    let mark = match change.status {
        StatementStatus::Added => Mark::Added,
        StatementStatus::Removed => Mark::Removed,
        StatementStatus::Changed => {
            let mut children: Vec<Node> = change.elements.iter().map(element).collect();
            // A label with a space is no Sid but a description, which must not run into the part that changes.
            if let ([only], false) = (children.as_mut_slice(), change.label.contains(' ')) {
                only.line.label = format!("{}  {}", change.label, only.line.label);
                return children.swap_remove(0);
            }
            return Node::heading(&change.label, children).apart();
        }
    };
    let (title, rest): (Vec<_>, Vec<_>) =
        change.elements.iter().partition(|change| matches!(change.element, Element::Sid | Element::Effect));
    let words = title.iter().rev().flat_map(|change| change.removed.iter().chain(&change.added)).map(Value::bare);
    let title = words.collect::<Vec<_>>().join("  ");
    Node::branch(mark, if title.is_empty() { "statement" } else { &title }, rest.into_iter().map(element).collect())
        .apart()
}

fn element(change: &ElementChange) -> Node {
    let label = change.element.to_string();
    let shown = |values: &[Value]| -> Vec<String> {
        values.iter().filter(|value| !value.is_hidden()).map(shorten::single).collect()
    };
    let (removed, added) = (shown(&change.removed), shown(&change.added));
    let fits_a_line = |values: &[String]| values.len() == 1 || values.iter().all(|value| value.len() <= SHORT_VALUE);
    let node = match (change.removed.as_slice(), change.added.as_slice()) {
        ([before], [after]) => Node::changed(&label, shorten::pair(before, after, Detail::Compact)),
        ([], []) => Node::new(Mark::Changed, &label, None, None).with_note("an empty list comes or goes"),
        ([], _) if fits_a_line(&added) => Node::leaf(Mark::Added, &label, added.join(", ")),
        (_, []) if fits_a_line(&removed) => Node::leaf(Mark::Removed, &label, removed.join(", ")),
        _ => {
            let removed = removed.into_iter().map(|value| Node::leaf(Mark::Removed, "", value));
            let added = added.into_iter().map(|value| Node::leaf(Mark::Added, "", value));
            Node::heading(&label, removed.chain(added).collect())
        }
    };
    node.apart()
}
