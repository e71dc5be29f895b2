//! The value of a Terraform map or object. A plan does not tell the two apart.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Text, Value};

/// Entries sorted by key, as Terraform iterates over them. Cheap to clone.
#[derive(Clone, Debug, Default, Eq, PartialOrd, Ord)]
pub struct Map {
    entries: Arc<[(Text, Value)]>,
    is_partial: bool,
}

impl Map {
    pub fn with_partial(self, is_partial: bool) -> Map {
        Map { is_partial, ..self }
    }

    /// Whether the map may have more entries, which a text plan left out: `# (3 unchanged attributes hidden)`.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        let index = self.entries.binary_search_by(|(name, _)| name.as_str().cmp(key)).ok()?;
        self.entries.get(index).map(|(_, value)| value)
    }

    /// What a key without an entry stands for: hidden in a partial map, and otherwise null.
    pub(super) fn missing_value(&self) -> &'static Value {
        if self.is_partial { Value::hidden() } else { Value::null() }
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

    /// Each key of either map in order, with what [`Value::get`] gives for it in this map and in the other.
    pub fn beside<'a>(&'a self, other: &'a Map) -> impl Iterator<Item = (&'a Text, &'a Value, &'a Value)> {
        let mut left = self.iter().peekable();
        let mut right = other.iter().peekable();
        std::iter::from_fn(move || {
            let order = match (left.peek(), right.peek()) {
                (Some((left_key, _)), Some((right_key, _))) => left_key.cmp(right_key),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            match order {
                Ordering::Less => left.next().map(|(key, value)| (key, value, other.missing_value())),
                Ordering::Greater => right.next().map(|(key, value)| (key, self.missing_value(), value)),
                Ordering::Equal => {
                    let (key, left_value) = left.next()?;
                    let (_, right_value) = right.next()?;
                    Some((key, left_value, right_value))
                }
            }
        })
    }

    /// The keys of either map, sorted, each once.
    pub fn keys_of_both<'a>(&'a self, other: &'a Map) -> impl Iterator<Item = &'a Text> {
        self.beside(other).map(|(key, ..)| key)
    }
}

/// The two sides of a change share most of their maps, which are then equal without a look inside.
impl PartialEq for Map {
    fn eq(&self, other: &Map) -> bool {
        self.is_partial == other.is_partial
            && (Arc::ptr_eq(&self.entries, &other.entries) || self.entries == other.entries)
    }
}

impl Hash for Map {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.entries, self.is_partial).hash(state);
    }
}

/// Of two entries with one key, the later wins, as in Terraform's `merge`.
impl From<Vec<(Text, Value)>> for Map {
    fn from(mut entries: Vec<(Text, Value)>) -> Map {
        if !entries.is_sorted_by(|(left, _), (right, _)| left < right) {
            // The sort is stable and `dedup_by` keeps the first, so the later entries have to come first.
            entries.reverse();
            entries.sort_by(|(left, _), (right, _)| left.cmp(right));
            entries.dedup_by(|(left, _), (right, _)| left == right);
        }
        Map { entries: entries.into(), is_partial: false }
    }
}

impl FromIterator<(Text, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (Text, Value)>>(entries: I) -> Map {
        Vec::from_iter(entries).into()
    }
}
