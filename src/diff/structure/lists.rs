//! Compares two lists or sets, and shows the elements that change, go, come or move.
//!
//! If one `ingress` block of twenty gets another port, Terraform removes the block and adds it again. This pairs the
//! two, and shows only the port.

use super::{difference, maps, marked_if_forcing};
use crate::diff::pairing::{self, Pair, Pairing};
use crate::diff::place::Place;
use crate::diff::tree::{Label, Node};
use crate::diff::{Mark, one_line, whole};
use crate::value::{Map, Value};

/// An element without a name is identified by this many of its unchanged members at most.
const MAX_IDENTIFYING_MEMBERS: usize = 4;
/// A longer value would make the line that identifies an element hard to read.
const MAX_IDENTIFYING_WIDTH: usize = 39;

pub fn differences(old: &[Value], new: &[Value], place: &Place) -> Vec<Node> {
    // One block on each side needs no index.
    if let Some(old_block) = only_block(old)
        && let Some(new_block) = only_block(new)
        && !pairing::have_different_names(old_block, new_block)
    {
        let block_place = place.element(0);
        let nodes = maps::differences(old_block, new_block, &block_place);
        return nodes.into_iter().map(|node| marked_if_forcing(node, &block_place)).collect();
    }

    let pairing = Pairing::of(old, new);
    let mut nodes: Vec<Node> = pairing.changed.iter().filter_map(|pair| changed_element(pair, place)).collect();
    for (mark, elements) in [(Mark::Removed, &pairing.removed), (Mark::Added, &pairing.added)] {
        for element in elements {
            let element_place = place.element(element.index);
            let node = whole::element(mark, element.index, element.value, &element_place);
            nodes.push(marked_if_forcing(node, &element_place));
        }
    }

    if pairing.is_reordered() && !place.is_set {
        if let Some(both_lists) = both_on_one_line(old, new, place) {
            let note = if nodes.is_empty() { "only the order changes" } else { "the order changes too" };
            return vec![Node::changed(Label::None, both_lists).with_note(note)];
        }
        nodes.extend(moved_elements(&pairing.unchanged, place));
    } else if !place.is_compact() {
        nodes.extend(pairing.unchanged.iter().map(|pair| unchanged_element(pair, place)));
    }
    nodes
}

/// The block in a list that has just one. A text plan ends a list with a hidden element wherever some block of the
/// resource is hidden, of whatever type. That element is ignored unless the block has a name, and so likely has
/// siblings.
fn only_block(elements: &[Value]) -> Option<&Map> {
    match elements {
        [block] => block.as_map(),
        [block, last] if last.is_hidden() && pairing::name_of(block).is_none() => block.as_map(),
        _ => None,
    }
}

fn changed_element(pair: &Pair, list_place: &Place) -> Option<Node> {
    let index = pair.new.index.to_string();
    let label = Label::Element(pair.name.as_deref().unwrap_or(&index));
    let mut node = difference(label, pair.old.value, pair.new.value, &list_place.element(pair.new.index))?;
    // An index says little about an element of a set, and the compact diff leaves out the members that would.
    if pair.name.is_none() && list_place.is_compact() && !node.children.is_empty() {
        node.children.extend(identifying_note(pair));
    }
    Some(node)
}

/// A line such as "where from_port = 443, protocol = tcp", made of short members that stay the same.
fn identifying_note(pair: &Pair) -> Option<Node> {
    let mut conditions = Vec::new();
    for (key, value) in pair.new.value.as_map()?.iter() {
        if conditions.len() == MAX_IDENTIFYING_MEMBERS {
            break;
        }
        if pair.old.value.get(key) == value
            && value.as_bool().is_none()
            && let Some(text) = value.to_text()
            && (1..=MAX_IDENTIFYING_WIDTH).contains(&text.len())
            && !text.contains('\n')
        {
            conditions.push(format!("{key} = {text}"));
        }
    }
    if conditions.is_empty() { None } else { Some(Node::note(format!("where {}", conditions.join(", ")))) }
}

fn unchanged_element(pair: &Pair, list_place: &Place) -> Node {
    whole::element(Mark::Context, pair.new.index, pair.new.value, &list_place.element(pair.new.index))
}

fn both_on_one_line(old: &[Value], new: &[Value], place: &Place) -> Option<(String, String)> {
    let old_line = one_line::if_it_fits(&Value::list(old.iter().cloned()), place)?;
    let new_line = one_line::if_it_fits(&Value::list(new.iter().cloned()), place)?;
    Some((old_line, new_line))
}

/// Shows the fewest unchanged elements whose moves explain the new order. The full diff has the others between them.
fn moved_elements(unchanged: &[Pair], place: &Place) -> Vec<Node> {
    let old_indexes: Vec<usize> = unchanged.iter().map(|pair| pair.old.index).collect();
    let indexes_in_order = pairing::longest_increasing_subsequence(&old_indexes);
    let mut nodes = Vec::new();
    for pair in unchanged {
        if indexes_in_order.binary_search(&pair.old.index).is_err() {
            nodes.push(moved_element(pair, place));
        } else if !place.is_compact() {
            nodes.push(unchanged_element(pair, place));
        }
    }
    nodes
}

fn moved_element(pair: &Pair, list_place: &Place) -> Node {
    let mut element = unchanged_element(pair, list_place);
    // The name in its heading is enough to recognise it by.
    if list_place.is_compact() && pairing::name_of(pair.new.value).is_some() {
        element.children.clear();
    }
    let title = format!("[{}] moves to [{}]", pair.old.index, pair.new.index);
    Node::heading(Label::Title(&title), vec![element])
}
