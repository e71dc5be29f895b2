//! Pairs the elements of two lists: equal ones first, then by name, then by likeness.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::value::{Map, Text, Value};

/// Members that, by convention across providers and documents, name their element.
const NAME_KEYS: [&str; 9] = ["name", "key", "sid", "role", "device_name", "rule_no", "id", "path", "namespace"];

/// Each element is compared for likeness with at most this many others.
const MAX_CANDIDATES: usize = 32;

type Item<'a> = (usize, &'a Value);

pub struct Pair<'a> {
    /// The position in the new list.
    pub index: usize,
    pub name: Option<Text>,
    pub before: &'a Value,
    pub after: &'a Value,
}

#[derive(Default)]
pub struct Paired<'a> {
    pub alike: Vec<Pair<'a>>,
    pub removed: Vec<Item<'a>>,
    pub added: Vec<Item<'a>>,
    /// The old and the new place of each element that stays the same, in the new order.
    pub equal: Vec<(Item<'a>, Item<'a>)>,
    /// Whether elements that stay the same stand in another order.
    pub reordered: bool,
}

pub fn pair<'a>(old: &'a [Value], new: &'a [Value]) -> Paired<'a> {
    let shown = |items: &'a [Value]| items.iter().enumerate().filter(|(_, item)| !item.is_hidden()).collect();
    let mut paired = Paired { removed: shown(old), added: shown(new), ..Paired::default() };
    // A text plan hides members only of the elements that it has paired itself, and it lists both sides in one order.
    let is_paired = |item: &Value| item.any(&mut |part| part.as_map().is_some_and(Map::is_partial)).then_some(());
    for ((_, before), (index, after)) in paired.take_matches(is_paired) {
        paired.alike.push(Pair { index, name: name_of(after), before, after });
    }
    paired.equal = paired.take_matches(Some);
    paired.reordered = !paired.equal.is_sorted_by_key(|((index, _), _)| *index);
    for ((_, before), (index, after)) in paired.take_matches(name_of) {
        paired.alike.push(Pair { index, name: name_of(after), before, after });
    }
    paired.take_similar();
    paired.alike.sort_by_key(|pair| pair.index);
    paired
}

impl<'a> Paired<'a> {
    /// Takes out the elements of both sides that have the same key, in the new list's order.
    fn take_matches<K: Eq + std::hash::Hash>(
        &mut self,
        key: impl Fn(&'a Value) -> Option<K>,
    ) -> Vec<(Item<'a>, Item<'a>)> {
        if self.removed.is_empty() || self.added.is_empty() {
            return Vec::new();
        }
        let mut positions: FxHashMap<K, SmallVec<[usize; 2]>> = FxHashMap::default();
        for (position, (_, item)) in self.removed.iter().enumerate().rev() {
            if let Some(key) = key(item) {
                // Growing would hash every element again.
                positions.reserve(position + 1);
                positions.entry(key).or_default().push(position);
            }
        }
        if positions.is_empty() {
            return Vec::new();
        }
        let mut left: Vec<Option<Item>> = self.removed.drain(..).map(Some).collect();
        let mut matches = Vec::new();
        self.added.retain(|&new| {
            let position = key(new.1).and_then(|key| positions.get_mut(&key)?.pop());
            let old = position.and_then(|position| left.get_mut(position)?.take());
            matches.extend(old.map(|old| (old, new)));
            old.is_none()
        });
        self.removed = left.into_iter().flatten().collect();
        matches
    }

    fn take_similar(&mut self) {
        let mut left: VecDeque<Item> = self.removed.drain(..).collect();
        self.added.retain(|&(index, after)| {
            let scores = left.iter().take(MAX_CANDIDATES).map(|(_, before)| likeness(before, after));
            let best = scores.enumerate().filter(|(_, score)| *score >= 50).min_by_key(|(_, score)| 100 - score);
            let old = best.and_then(|(position, _)| left.remove(position));
            self.alike.extend(old.map(|(_, before)| Pair { index, name: None, before, after }));
            old.is_none()
        });
        self.removed = left.into();
    }
}

/// A longest subsequence of distinct numbers that rises. The others are the fewest whose moves explain the order.
pub fn longest_rising(numbers: &[usize]) -> Vec<usize> {
    // For each length, the lowest number that ends a rising subsequence so long.
    let mut ends: Vec<usize> = Vec::new();
    let mut predecessors: FxHashMap<usize, usize> = FxHashMap::default();
    for &number in numbers {
        let length = ends.partition_point(|&end| end < number);
        if let Some(&predecessor) = length.checked_sub(1).and_then(|shorter| ends.get(shorter)) {
            predecessors.insert(number, predecessor);
        }
        match ends.get_mut(length) {
            Some(end) => *end = number,
            None => ends.push(number),
        }
    }
    let mut rising: Vec<usize> =
        std::iter::successors(ends.last().copied(), |number| predecessors.get(number).copied()).collect();
    rising.reverse();
    rising
}

/// From 0 to 100.
fn likeness(before: &Value, after: &Value) -> usize {
    match (before, after) {
        (Value::Map(old), Value::Map(new)) => {
            let is_telling = |value: &Value| !value.is_blank() && !value.is_unknown() && value.as_bool() != Some(false);
            let (mut same, mut all) = (0, 0);
            for (_, old, new) in old.beside(new) {
                if !new.is_unknown() && (is_telling(old) || is_telling(new)) {
                    all += 1;
                    same += usize::from(old == new);
                }
            }
            // Two entries of a name and a value are not alike just because their values are.
            let score = (same * 100usize).checked_div(all).unwrap_or(50);
            if named_differently(old, new) && all <= 2 { 0 } else { score }
        }
        (Value::Json(_), Value::Json(_)) | (Value::List(_), Value::List(_)) => 50,
        (Value::String(old), Value::String(new)) if is_document(old) && is_document(new) => 50,
        // Only side by side does it show that `1` turns into `"1"`.
        _ if before.to_text().is_some_and(|text| Some(text) == after.to_text()) => 100,
        _ => 0,
    }
}

fn is_document(text: &str) -> bool {
    text.starts_with('{') || text.contains('\n')
}

pub fn name_of(item: &Value) -> Option<Text> {
    name_in(item.as_map()?)
}

fn name_in(map: &Map) -> Option<Text> {
    let named = |wanted: &str| map.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted))?.1.to_text();
    NAME_KEYS.iter().filter_map(|key| named(key)).find(|name| (1..=80).contains(&name.len()))
}

pub fn named_differently(old: &Map, new: &Map) -> bool {
    matches!((old.get("name"), new.get("name")), (Some(Value::String(old)), Some(Value::String(new))) if old != new)
}
