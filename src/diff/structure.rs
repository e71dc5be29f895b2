//! Walks two values side by side.

use super::decode::{self, Decoded};
use super::tree::Node;
use super::whole::{element, whole};
use super::{Mark, Subject, pairing, shorten, spelling, statements, text};
use crate::value::{Map, Secrets, Step, Value};

/// Strings are decoded within strings only this deep, which bounds the work.
const MAX_LAYERS: u8 = 4;

/// What is known about the position of a value inside its attribute.
#[derive(Clone)]
pub struct Place<'a> {
    pub secrets: &'a Secrets,
    /// What is left of each path that forces a replacement, sorted.
    forcing: Vec<&'a [Step]>,
    /// How many encodings were undone to get here. Inside a document, null and empty are what the author wrote.
    layers: u8,
    /// Whether the value is a nested block, whose unknown members are mostly ones that the provider computes.
    in_list: bool,
    is_set: bool,
}

impl<'a> Place<'a> {
    pub fn of(subject: &Subject<'a>, secrets: &'a Secrets) -> Place<'a> {
        let own = subject.replace_paths.iter().filter(|path| path.attribute() == Some(subject.attribute));
        let mut forcing: Vec<_> = own.filter_map(|path| path.0.get(1..)).collect();
        forcing.sort_unstable();
        Place { secrets, forcing, layers: 0, in_list: false, is_set: spelling::is_set(subject) }
    }

    fn inside(&self, in_list: bool, step: impl FnOnce() -> Option<Step>) -> Place<'a> {
        let mut forcing = Vec::new();
        if let Some(step) = (!self.forcing.is_empty()).then(step).flatten() {
            let later = self.forcing.iter().skip(self.forcing.partition_point(|path| path.first() < Some(&step)));
            forcing.extend(later.map_while(|path| path.strip_prefix(std::slice::from_ref(&step))));
        }
        Place { forcing, in_list, is_set: false, ..*self }
    }

    pub fn member(&self, key: &str) -> Place<'a> {
        self.inside(false, || Some(Step::Name(key.into())))
    }

    pub fn element(&self, index: usize) -> Place<'a> {
        self.inside(true, || Some(Step::Index(index)))
    }

    /// The place inside a string, unless strings are nested too deep.
    pub fn decoded(&self) -> Option<Place<'a>> {
        (self.layers < MAX_LAYERS).then(|| Place { layers: self.layers + 1, ..self.inside(false, || None) })
    }

    pub fn in_document(&self) -> bool {
        self.layers > 0
    }

    pub fn in_block(&self) -> bool {
        self.in_list && !self.in_document()
    }

    fn forces(&self) -> bool {
        self.forcing.first().is_some_and(|path| path.is_empty())
    }

    fn marked(&self, mut node: Node) -> Node {
        node.line.forces |= self.forces();
        node
    }
}

/// Nothing where the two are the same, or differ only as null and empty do.
pub fn difference(label: &str, before: &Value, after: &Value, place: &Place) -> Option<Node> {
    if before == after || before.is_hidden() && after.is_hidden() {
        return None;
    }
    let is_absent = |value: &Value| !place.in_document() && value.is_blank();
    let is_one_block = |value: &Value| matches!(value.items(), [Value::Map(_)]);
    let node = match (before, after) {
        _ if is_absent(before) && is_absent(after) && !place.forces() => return None,
        _ if before.is_blank() && after.is_blank() => Node::changed(label, shorten::pair(before, after)),
        (Value::Secret(_), Value::Secret(_)) => Node::changed(label, (before.to_string(), "(another)".into())),
        _ if is_absent(before) && is_one_block(after) => whole(Mark::Added, label, after, place),
        _ if is_absent(after) && is_one_block(before) => whole(Mark::Removed, label, before, place),
        (Value::Map(old), Value::Map(new)) => heading(label, members(old, new, place))?,
        (Value::List(old) | Value::Set(old), Value::List(new) | Value::Set(new)) => {
            heading(label, elements(old, new, place))?
        }
        _ if is_absent(before) => whole(Mark::Added, label, after, place),
        _ if is_absent(after) => whole(Mark::Removed, label, before, place),
        (Value::String(_) | Value::Json(_), Value::String(_) | Value::Json(_)) => strings(label, before, after, place)?,
        _ => unlike(label, before, after, place),
    };
    Some(place.marked(node))
}

fn heading(label: &str, mut children: Vec<Node>) -> Option<Node> {
    children.sort_by_cached_key(|child| !child.forces());
    (!children.is_empty()).then(|| Node::heading(label, children))
}

/// Two values with no structure in common.
fn unlike(label: &str, before: &Value, after: &Value, place: &Place) -> Node {
    let fits = |value: &Value| shorten::inline(value, place).is_some();
    if fits(before) && fits(after) || after.is_unknown() {
        return Node::changed(label, shorten::pair(before, after));
    }
    Node::heading(label, vec![whole(Mark::Removed, "", before, place), whole(Mark::Added, "", after, place)])
}

fn members(old: &Map, new: &Map, place: &Place) -> Vec<Node> {
    let (mut nodes, mut computed, mut padding) = (Vec::new(), Vec::new(), Vec::new());
    for key in old.keys_of_both(new) {
        // A text plan writes null for a key that one side of a partial map lacks.
        let [before, after] = [old, new].map(|map| map.get(key).filter(|value| !(map.is_partial() && value.is_null())));
        if before == after {
            continue;
        }
        let inner = place.member(key);
        if place.in_block() && inner.forcing.is_empty() && after.is_some_and(|after| *after == Value::after_apply()) {
            computed.push((key.as_str(), before.unwrap_or(Value::null())));
            continue;
        }
        // An API hands a document back with empty lists that its author never wrote.
        if place.in_document() && after.is_none() && before.and_then(Value::as_items).is_some_and(<[_]>::is_empty) {
            padding.push(key.as_str());
            continue;
        }
        let one_sided = |mark, value: &Value| {
            let is_noise = value.is_hidden() || !place.in_document() && value.is_blank() && value.as_str().is_none();
            (!is_noise).then(|| inner.marked(whole(mark, key, value, &inner)))
        };
        nodes.extend(match (before, after) {
            (Some(before), Some(after)) => difference(key, before, after, &inner),
            (Some(before), None) => one_sided(Mark::Removed, before),
            (None, after) => after.and_then(|after| one_sided(Mark::Added, after)),
        });
    }
    match padding.as_slice() {
        [] => {}
        [key] => nodes.push(whole(Mark::Removed, key, &Value::list([]), &place.member(key))),
        _ => nodes.push(Node::note(format!("empty lists left out: {}", padding.join(", ")))),
    }
    match computed.as_slice() {
        [] => {}
        [(key, before)] => nodes.extend(difference(key, before, &Value::after_apply(), &place.member(key))),
        _ => nodes.push(computed_note(computed.iter().map(|(key, _)| *key))),
    }
    nodes
}

pub fn computed_note<'k>(keys: impl Iterator<Item = &'k str>) -> Node {
    Node::note(format!("known after apply: {}", keys.collect::<Vec<_>>().join(", ")))
}

fn elements(old: &[Value], new: &[Value], place: &Place) -> Vec<Node> {
    // One block on each side needs no index.
    if let Some((before, after)) = only_block(old).zip(only_block(new))
        && !pairing::named_differently(before, after)
    {
        let inner = place.element(0);
        return members(before, after, &inner).into_iter().map(|node| inner.marked(node)).collect();
    }
    let paired = pairing::pair(old, new);
    let mut nodes = Vec::new();
    for pair in &paired.alike {
        let label = format!("[{}]", pair.name.as_deref().unwrap_or(&pair.index.to_string()));
        let node = difference(&label, pair.before, pair.after, &place.element(pair.index));
        nodes.extend(node.map(|node| if pair.name.is_some() { node } else { identified(node, pair) }));
    }
    for (mark, items) in [(Mark::Removed, &paired.removed), (Mark::Added, &paired.added)] {
        for &(index, item) in items {
            let inner = place.element(index);
            nodes.push(inner.marked(element(mark, index, item, &inner)));
        }
    }
    if paired.reordered && !place.is_set {
        let words = if nodes.is_empty() { "only the order changes" } else { "the order changes too" };
        let (before, after) = (Value::list(old.iter().cloned()), Value::list(new.iter().cloned()));
        match (shorten::inline(&before, place), shorten::inline(&after, place)) {
            (Some(before), Some(after)) => return vec![Node::changed("", (before, after)).with_note(words)],
            _ => nodes.push(Node::note(words.into())),
        }
    }
    nodes
}

/// A text plan ends a list with a hidden element wherever some block of the resource is hidden, of whatever type.
fn only_block(items: &[Value]) -> Option<&Map> {
    match items {
        [Value::Map(block)] => Some(block),
        [only @ Value::Map(block), last] if last.is_hidden() && pairing::name_of(only).is_none() => Some(block),
        _ => None,
    }
}

/// An index says little about an element of a set, so a few of its unchanged members are shown too.
fn identified(mut node: Node, pair: &pairing::Pair) -> Node {
    let members = pair.after.as_map().into_iter().flat_map(Map::iter);
    let unchanged = members.filter(|(key, value)| pair.before.get(key) == *value && value.as_bool().is_none());
    let short = |value: &Value| value.to_text().filter(|text| (1..40).contains(&text.len()) && !text.contains('\n'));
    let shown: Vec<_> =
        unchanged.filter_map(|(key, value)| Some(format!("{key} = {}", short(value)?))).take(4).collect();
    if !shown.is_empty() && !node.children.is_empty() {
        node.children.push(Node::note(format!("where {}", shown.join(", "))));
    }
    node
}

fn strings(label: &str, before: &Value, after: &Value, place: &Place) -> Option<Node> {
    let decoded = place
        .decoded()
        .and_then(|inner| Some((decode::decode(before, place.secrets)?, decode::decode(after, place.secrets)?, inner)));
    match decoded {
        Some((Decoded::Json(old), Decoded::Json(new), inner)) => {
            let node = statements::difference(label, &old, &new).or_else(|| difference(label, &old, &new, &inner));
            return node.or_else(|| {
                // Inside another value, nothing else would tell why that value is listed.
                Some(Node::new(Mark::Changed, label, None, None).with_note("the same JSON, laid out differently"))
            });
        }
        Some((Decoded::Yaml(old), Decoded::Yaml(new), inner)) if old.comments == new.comments => {
            if let Some(node) = difference(label, &old.value, &new.value, &inner) {
                return Some(node);
            }
        }
        Some((Decoded::Text(old, encoding), Decoded::Text(new, _), inner)) if old != new => {
            return difference(label, &old, &new, &inner).map(|node| node.with_note(encoding));
        }
        _ => {}
    }
    let (Some(old), Some(new)) = (before.as_str(), after.as_str()) else {
        return Some(unlike(label, before, after, place));
    };
    Some(text::difference(label, old, new))
}
