//! Shows a value that has nothing to be compared with, because it is added, removed or unchanged as a whole.
//!
//! A small value takes one line, such as `+ tags  { Name = web }`. A larger one gets a line for each member.

use super::decode::{Decoded, decode};
use super::place::Place;
use super::tree::{Label, Node};
use super::{Mark, one_line, pairing, statements, text};
use crate::value::{Map, Value};

/// The tree for the value, in which every value has this mark.
pub fn node(mark: Mark, label: Label, value: &Value, place: &Place) -> Node {
    if let Some(decoded) = decoded_node(mark, label, value, place) {
        return decoded;
    }
    if let Some(line) = one_line::if_it_fits(value, place) {
        return Node::leaf(mark, label, line);
    }
    let children = match value {
        Value::Map(map) => members(mark, map, place),
        Value::List(list) | Value::Set(list) => elements(mark, list, place),
        _ => text::whole(mark, &value.bare()),
    };
    Node::branch(mark, label, children)
}

/// The tree for one element of a list. If it takes several lines, its name or its index heads them.
pub fn element(mark: Mark, index: usize, value: &Value, place: &Place) -> Node {
    let element = node(mark, Label::None, value, place);
    if element.children.is_empty() {
        return element;
    }
    match pairing::name_of(value) {
        Some(name) => element.with_title(format!("[{name}]")),
        None => element.with_title(format!("[{index}]")),
    }
}

/// The tree for what a string encodes, or `None` if the value is better shown as it is.
fn decoded_node(mark: Mark, label: Label, value: &Value, place: &Place) -> Option<Node> {
    let inside = place.decoded()?;
    match decode(value, place.secrets)? {
        Decoded::Json(document) => {
            if place.is_compact()
                && let Some(policy) = statements::whole(mark, label, &document)
            {
                return Some(policy);
            }
            Some(node(mark, label, &document, &inside))
        }
        Decoded::Base64(decoded) => Some(node(mark, label, &decoded.text, &inside).with_note(decoded.note())),
        // YAML is most compact in its author's own layout.
        Decoded::Yaml(_) => None,
    }
}

/// A line for each member. In a nested block, the compact diff folds the empty ones and the computed ones.
fn members(mark: Mark, map: &Map, place: &Place) -> Vec<Node> {
    let may_fold = place.is_block() && place.is_compact();
    let mut nodes = Vec::new();
    let mut known_after_apply = Vec::new();
    let mut empty = Vec::new();
    for (key, value) in map.iter().filter(|(_, value)| one_line::is_worth_showing(value, place)) {
        if may_fold && *value == Value::after_apply() {
            known_after_apply.push(key.as_str());
        } else if may_fold && value.is_blank() {
            empty.push(key.as_str());
        } else {
            nodes.push(member(mark, key, value, place));
        }
    }
    match empty.as_slice() {
        [] => {}
        [key] => nodes.extend(map.get(key).map(|value| member(mark, key, value, place))),
        keys => nodes.push(Node::note_on_members("empty", keys)),
    }
    if !known_after_apply.is_empty() {
        nodes.push(Node::note_on_members("known after apply", &known_after_apply));
    }
    nodes
}

fn member(mark: Mark, key: &str, value: &Value, map_place: &Place) -> Node {
    node(mark, Label::name(key), value, &map_place.member(key))
}

fn elements(mark: Mark, list: &[Value], place: &Place) -> Vec<Node> {
    // A single nested block needs no index.
    if let [Value::Map(block)] = list
        && !place.is_in_document()
    {
        return members(mark, block, &place.element(0));
    }
    let shown = list.iter().enumerate().filter(|(_, value)| !value.is_hidden());
    shown.map(|(index, value)| element(mark, index, value, &place.element(index))).collect()
}
