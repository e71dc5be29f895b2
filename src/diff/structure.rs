//! Walks two values side by side.

use super::decode::{self, Decoded};
use super::tree::{Node, counted};
use super::whole::{element, whole};
use super::{Detail, Mark, Subject, pairing, shorten, spelling, statements, text};
use crate::value::{Map, Secrets, Step, Value};

/// Strings are decoded within strings only this deep, which bounds the work.
const MAX_LAYERS: u8 = 4;

/// What is known about the position of a value inside its attribute.
#[derive(Clone)]
pub struct Place<'a> {
    pub secrets: &'a Secrets,
    pub detail: Detail,
    /// What is left of each path that forces a replacement, sorted.
    forcing: Vec<&'a [Step]>,
    /// How many encodings were undone to get here. Inside a document, null and empty are what the author wrote.
    layers: u8,
    /// Whether the value is a nested block, whose unknown members are mostly ones that the provider computes.
    in_list: bool,
    is_set: bool,
}

impl<'a> Place<'a> {
    pub fn of(subject: &Subject<'a>, secrets: &'a Secrets, detail: Detail) -> Place<'a> {
        let own = subject.replace_paths.iter().filter(|path| path.attribute() == Some(subject.attribute));
        let mut forcing: Vec<_> = own.filter_map(|path| path.0.get(1..)).collect();
        forcing.sort_unstable();
        Place { secrets, detail, forcing, layers: 0, in_list: false, is_set: spelling::is_set(subject) }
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

/// Nothing where the two are the same.
pub fn difference(label: &str, before: &Value, after: &Value, place: &Place) -> Option<Node> {
    if before == after || before.is_hidden() && after.is_hidden() {
        return None;
    }
    let is_absent = |value: &Value| !place.in_document() && value.is_blank();
    let is_one_block = |value: &Value| matches!(value.items(), [Value::Map(_)]);
    let node = match (before, after) {
        _ if before.is_blank() && after.is_blank() => Node::changed(label, shorten::pair(before, after, place.detail)),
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
    if fits(before) && fits(after) {
        return Node::changed(label, shorten::pair(before, after, place.detail));
    }
    // What takes its place is not known, so the old value is not known to change.
    if after.is_unknown() && place.detail == Detail::Compact {
        return Node::changed(label, (summary(before), after.bare()));
    }
    Node::heading(label, vec![whole(Mark::Removed, "", before, place), whole(Mark::Added, "", after, place)])
}

/// A few words for a value that is too large for a line.
fn summary(value: &Value) -> String {
    match value {
        Value::List(items) | Value::Set(items) => format!("({})", counted(items.len(), "element")),
        Value::String(text) if value.embedded_json().is_none() => {
            format!("({})", counted(text.lines().count(), "line"))
        }
        _ => "{...}".into(),
    }
}

fn members(old: &Map, new: &Map, place: &Place) -> Vec<Node> {
    let mut nodes = Vec::new();
    // Members that change in one dull way share a line.
    let mut computed = Vec::new();
    let mut unset = Vec::new();
    let folds = place.detail == Detail::Compact;
    for key in old.keys_of_both(new) {
        let (before, after) = sides(old, new, key);
        let inner = place.member(key);
        if before == after {
            if let Some(value) = after.filter(|value| !value.is_hidden() && !value.is_null()) {
                nodes.extend(unchanged(key, value, &inner));
            }
            continue;
        }
        let may_fold = folds && inner.forcing.is_empty();
        if may_fold && place.in_block() && after == Some(&Value::after_apply()) {
            computed.push(key.as_str());
        } else if may_fold && before.is_some_and(Value::is_blank) && after.is_none_or(Value::is_null) {
            unset.push(key.as_str());
        } else {
            nodes.extend(member(key, before, after, &inner));
        }
    }
    for (keys, words) in [(unset, "empty, and now left out"), (computed, "known after apply")] {
        match keys.as_slice() {
            [] => {}
            [key] => {
                let (before, after) = sides(old, new, key);
                nodes.extend(member(key, before, after, &place.member(key)));
            }
            _ => nodes.push(names_note(words, keys)),
        }
    }
    nodes
}

/// A text plan writes null for a key that one side of a partial map lacks.
fn sides<'v>(old: &'v Map, new: &'v Map, key: &str) -> (Option<&'v Value>, Option<&'v Value>) {
    let present = |map: &'v Map| map.get(key).filter(|value| !(map.is_partial() && value.is_null()));
    (present(old), present(new))
}

fn member(key: &str, before: Option<&Value>, after: Option<&Value>, place: &Place) -> Option<Node> {
    let (mark, value) = match (before, after) {
        (Some(before), Some(after)) => return difference(key, before, after, place),
        (Some(before), None) => (Mark::Removed, before),
        (None, after) => (Mark::Added, after?),
    };
    if value.is_hidden() { None } else { Some(place.marked(whole(mark, key, value, place))) }
}

/// A part that stays beside one that changes. Only the full diff has it.
fn unchanged(label: &str, value: &Value, place: &Place) -> Option<Node> {
    match place.detail {
        Detail::Compact => None,
        Detail::Full => Some(whole(Mark::Context, label, value, place)),
    }
}

/// Such as "known after apply: arn, id".
pub fn names_note<'k>(words: &str, keys: impl IntoIterator<Item = &'k str>) -> Node {
    Node::note(format!("{words}: {}", keys.into_iter().collect::<Vec<_>>().join(", ")))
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
        let is_told_apart = pair.name.is_some() || place.detail == Detail::Full;
        nodes.extend(node.map(|node| if is_told_apart { node } else { identified(node, pair) }));
    }
    for (mark, items) in [(Mark::Removed, &paired.removed), (Mark::Added, &paired.added)] {
        for &(index, item) in items {
            let inner = place.element(index);
            nodes.push(inner.marked(element(mark, index, item, &inner)));
        }
    }
    if paired.reordered && !place.is_set {
        let before = Value::list(old.iter().cloned());
        let after = Value::list(new.iter().cloned());
        if let (Some(before), Some(after)) = (shorten::inline(&before, place), shorten::inline(&after, place)) {
            let words = if nodes.is_empty() { "only the order changes" } else { "the order changes too" };
            return vec![Node::changed("", (before, after)).with_note(words)];
        }
        nodes.extend(moved(&paired, place));
    } else if place.detail == Detail::Full {
        nodes.extend(
            paired.equal.iter().map(|&(_, (index, item))| element(Mark::Context, index, item, &place.element(index))),
        );
    }
    nodes
}

/// The elements that stay the same and change their place among the others.
fn moved(paired: &pairing::Paired, place: &Place) -> Vec<Node> {
    let new_order: Vec<usize> = paired.equal.iter().map(|((old_index, _), _)| *old_index).collect();
    let in_place = pairing::longest_rising(&new_order);
    let mut nodes = Vec::new();
    for &((old_index, _), (index, item)) in &paired.equal {
        if in_place.binary_search(&old_index).is_err() {
            let mut node = element(Mark::Context, index, item, &place.element(index));
            if !node.children.is_empty() && pairing::name_of(item).is_some() && place.detail == Detail::Compact {
                node.children.clear();
            }
            nodes.push(Node::heading(&format!("[{old_index}] moves to [{index}]"), vec![node.apart()]).apart());
        } else if place.detail == Detail::Full {
            nodes.push(element(Mark::Context, index, item, &place.element(index)));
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
            let by_meaning = match place.detail {
                Detail::Compact => statements::difference(label, &old, &new),
                Detail::Full => None,
            };
            let node = by_meaning.or_else(|| difference(label, &old, &new, &inner));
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
        Some((Decoded::Text(old, old_encoding), Decoded::Text(new, encoding), inner)) if old != new => {
            let encoding = if old_encoding == encoding { encoding } else { "decoded; only one side is zipped" };
            return difference(label, &old, &new, &inner).map(|node| node.with_note(encoding));
        }
        _ => {}
    }
    let (Some(old), Some(new)) = (before.as_str(), after.as_str()) else {
        return Some(unlike(label, before, after, place));
    };
    Some(text::difference(label, old, new, place.detail))
}
