//! A value that is added or removed whole, shown compactly.

use super::decode::{self, Decoded};
use super::structure::{Place, names_note};
use super::tree::Node;
use super::{Detail, Mark, pairing, shorten, statements, text};
use crate::value::{Map, Value};

pub fn whole(mark: Mark, label: &str, value: &Value, place: &Place) -> Node {
    if let Some(inner) = place.decoded()
        && let Some(decoded) = decode::decode(value, place.secrets)
    {
        match decoded {
            Decoded::Json(document) => {
                if place.detail == Detail::Compact
                    && let Some(policy) = statements::whole(mark, label, &document)
                {
                    return policy;
                }
                return whole(mark, label, &document, &inner);
            }
            Decoded::Text(text, encoding) => return whole(mark, label, &text, &inner).with_note(encoding),
            // Its author's own layout is the most compact.
            Decoded::Yaml(_) => {}
        }
    }
    if let Some(line) = shorten::inline(value, place) {
        return Node::leaf(mark, label, line);
    }
    let children = match value {
        Value::Map(map) => members(mark, map, place),
        Value::List(items) | Value::Set(items) => match &**items {
            [Value::Map(only)] if place.element(0).in_block() => members(mark, only, &place.element(0)),
            _ => elements(mark, items, place),
        },
        _ => text::whole(mark, &value.bare()),
    };
    Node::branch(mark, label, children)
}

fn members(mark: Mark, map: &Map, place: &Place) -> Vec<Node> {
    let mut nodes = Vec::new();
    let mut computed = Vec::new();
    let mut empty = Vec::new();
    let folds = place.in_block() && place.detail == Detail::Compact;
    for (key, value) in map.iter().filter(|(_, value)| shorten::is_worth_showing(value, place)) {
        if folds && *value == Value::after_apply() {
            computed.push(key.as_str());
        } else if folds && value.is_blank() {
            empty.push((key.as_str(), value));
        } else {
            nodes.push(whole(mark, key, value, &place.member(key)));
        }
    }
    match empty.as_slice() {
        [] => {}
        [(key, value)] => nodes.push(whole(mark, key, value, &place.member(key))),
        _ => nodes.push(names_note("empty", empty.iter().map(|(key, _)| *key))),
    }
    if !computed.is_empty() {
        nodes.push(names_note("known after apply", computed));
    }
    nodes
}

fn elements(mark: Mark, items: &[Value], place: &Place) -> Vec<Node> {
    let shown = items.iter().enumerate().filter(|(_, item)| !item.is_hidden());
    shown.map(|(index, item)| element(mark, index, item, &place.element(index))).collect()
}

/// An element that takes several lines gets a heading.
pub fn element(mark: Mark, index: usize, item: &Value, place: &Place) -> Node {
    let mut node = whole(mark, "", item, place);
    if !node.children.is_empty() {
        node.line.label = format!("[{}]", pairing::name_of(item).unwrap_or_else(|| index.to_string().into()));
    }
    node
}
