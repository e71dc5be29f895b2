//! A map or an object.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::sorted::merge_equal_keys;
use super::{Text, Value};

/// Entries sorted by key, as Terraform iterates over them.
#[derive(Clone, Debug, Default, Eq, PartialOrd, Ord)]
pub struct Map {
    entries: Arc<[(Text, Value)]>,
    partial: bool,
}

impl Map {
    /// Marks the map as one of which a text plan may have hidden unchanged entries.
    pub fn with_partial(self, partial: bool) -> Map {
        Map { partial, ..self }
    }

    pub fn is_partial(&self) -> bool {
        self.partial
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        // Most keys differ in length, which is quicker to compare than their order.
        if self.entries.len() <= 24 {
            let is_key = |name: &str| name.len() == key.len() && key_order(name, key).is_eq();
            return self.entries.iter().find(|(name, _)| is_key(name)).map(|(_, value)| value);
        }
        let index = self.entries.binary_search_by(|(name, _)| key_order(name, key)).ok()?;
        self.entries.get(index).map(|(_, value)| value)
    }

    pub fn entries(&self) -> &[(Text, Value)] {
        &self.entries
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Text, &Value)> {
        self.entries.iter().map(|(key, value)| (key, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Text> {
        self.entries.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.entries.iter().map(|(_, value)| value)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// What [`Value::get`] gives for each key of either map, in one pass through both.
    pub fn beside<'a>(&'a self, other: &'a Map) -> impl Iterator<Item = (&'a Text, &'a Value, &'a Value)> {
        let absent = |map: &Map| if map.partial { Value::hidden() } else { Value::null() };
        let (mut left, mut right) = (self.iter().peekable(), other.iter().peekable());
        std::iter::from_fn(move || {
            let order = match (left.peek(), right.peek()) {
                (Some((a, _)), Some((b, _))) if a == b => Ordering::Equal,
                (Some((a, _)), Some((b, _))) => key_order(a, b),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let (own, others) = (left.next_if(|_| order.is_le()), right.next_if(|_| order.is_ge()));
            let key = own.or(others)?.0;
            Some((key, own.map_or(absent(self), |own| own.1), others.map_or(absent(other), |others| others.1)))
        })
    }

    /// The keys of either map, sorted, each once.
    pub fn keys_of_both<'a>(&'a self, other: &'a Map) -> impl Iterator<Item = &'a Text> {
        self.beside(other).map(|(key, ..)| key)
    }
}

/// The order of strings. Their first bytes mostly settle it, which saves a call.
#[inline]
fn key_order(a: &str, b: &str) -> Ordering {
    a.bytes().next().cmp(&b.bytes().next()).then_with(|| a.cmp(b))
}

/// The two sides of a change share most of their maps, which are then equal without a look inside.
impl PartialEq for Map {
    fn eq(&self, other: &Map) -> bool {
        self.partial == other.partial && (Arc::ptr_eq(&self.entries, &other.entries) || self.entries == other.entries)
    }
}

impl Hash for Map {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.entries, self.partial).hash(state);
    }
}

/// Of two entries with one key, the later wins.
impl From<Vec<(Text, Value)>> for Map {
    fn from(mut entries: Vec<(Text, Value)>) -> Map {
        if !entries.is_sorted_by(|a, b| key_order(&a.0, &b.0).is_lt()) {
            entries.sort_by(|a, b| key_order(&a.0, &b.0));
            merge_equal_keys(&mut entries, std::mem::swap);
        }
        Map { entries: entries.into(), partial: false }
    }
}

/// Takes entries off the end of a vector, with one allocation where they are in order.
impl From<std::vec::Drain<'_, (Text, Value)>> for Map {
    fn from(entries: std::vec::Drain<'_, (Text, Value)>) -> Map {
        match entries.as_slice().is_sorted_by(|a, b| key_order(&a.0, &b.0).is_lt()) {
            true => Map { entries: entries.collect(), partial: false },
            false => entries.collect(),
        }
    }
}

impl FromIterator<(Text, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (Text, Value)>>(entries: I) -> Map {
        Vec::from_iter(entries).into()
    }
}
