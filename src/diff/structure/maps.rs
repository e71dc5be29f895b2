//! Compares two maps, objects or nested blocks, key by key.
//!
//! A replaced resource often has many members that say little. The compact diff folds those into one line, such as
//! "known after apply: arn, id".

use super::{difference, marked_if_forcing};
use crate::diff::place::Place;
use crate::diff::tree::{Label, Node};
use crate::diff::{Mark, whole};
use crate::value::{Map, Value};

/// One key of either map. A side is `None` if its map lacks the key.
struct Member<'a> {
    key: &'a str,
    before: Option<&'a Value>,
    after: Option<&'a Value>,
}

impl Member<'_> {
    fn becomes_known_after_apply(&self) -> bool {
        self.after == Some(&Value::after_apply())
    }

    fn was_empty_and_is_left_out(&self) -> bool {
        self.before.is_some_and(Value::is_blank) && self.after.is_none_or(Value::is_null)
    }
}

pub fn differences(old: &Map, new: &Map, place: &Place) -> Vec<Node> {
    let mut nodes = Vec::new();
    let mut known_after_apply = Vec::new();
    let mut left_out = Vec::new();
    for key in old.keys_of_both(new) {
        let member = Member { key: key.as_str(), before: value_in(old, key), after: value_in(new, key) };
        let member_place = place.member(key);
        let may_fold = place.is_compact() && !member_place.is_on_replace_path();
        if member.before == member.after {
            nodes.extend(unchanged_member(&member, &member_place));
        } else if may_fold && place.is_block() && member.becomes_known_after_apply() {
            known_after_apply.push(member);
        } else if may_fold && member.was_empty_and_is_left_out() {
            left_out.push(member);
        } else {
            nodes.extend(changed_member(&member, &member_place));
        }
    }
    nodes.extend(folded("empty, and now left out", &left_out, place));
    nodes.extend(folded("known after apply", &known_after_apply, place));
    nodes
}

/// In a partial map, which comes from plan text, null stands for a key that is known to be absent.
fn value_in<'a>(map: &'a Map, key: &str) -> Option<&'a Value> {
    let value = map.get(key)?;
    if map.is_partial() && value.is_null() { None } else { Some(value) }
}

/// Only the full diff shows the members that stay the same.
fn unchanged_member(member: &Member, place: &Place) -> Option<Node> {
    let value = member.after?;
    if place.is_compact() || value.is_hidden() || value.is_null() {
        return None;
    }
    Some(whole::node(Mark::Context, Label::name(member.key), value, place))
}

fn changed_member(member: &Member, place: &Place) -> Option<Node> {
    let label = Label::name(member.key);
    let (mark, value) = match (member.before, member.after) {
        (Some(before), Some(after)) => return difference(label, before, after, place),
        (Some(before), None) => (Mark::Removed, before),
        (None, Some(after)) => (Mark::Added, after),
        (None, None) => return None,
    };
    if value.is_hidden() {
        return None;
    }
    Some(marked_if_forcing(whole::node(mark, label, value, place), place))
}

/// One line for members that change in the same way. A single one is shown as usual, since folding would save nothing.
fn folded(words: &str, members: &[Member], map_place: &Place) -> Option<Node> {
    match members {
        [] => None,
        [member] => changed_member(member, &map_place.member(member.key)),
        _ => {
            let keys: Vec<&str> = members.iter().map(|member| member.key).collect();
            Some(Node::note_on_members(words, &keys))
        }
    }
}
