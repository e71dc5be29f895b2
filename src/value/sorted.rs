//! A map in one sorted vector, for the many that hold a few large entries. A tree's first node has room for eleven.

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SortedMap<K, V>(Vec<(K, V)>);

impl<K, V> Default for SortedMap<K, V> {
    fn default() -> Self {
        SortedMap(Vec::new())
    }
}

/// Of sorted entries with one key, `merge` is given the later and then the earlier, which is the one that stays.
pub(super) fn merge_equal_keys<K: Eq, V>(entries: &mut Vec<(K, V)>, mut merge: impl FnMut(&mut V, &mut V)) {
    entries.dedup_by(|later, earlier| {
        let is_same = later.0 == earlier.0;
        if is_same {
            merge(&mut later.1, &mut earlier.1);
        }
        is_same
    });
}

impl<K: Ord, V> SortedMap<K, V> {
    /// See [`merge_equal_keys`].
    pub fn merging(mut entries: Vec<(K, V)>, merge: impl FnMut(&mut V, &mut V)) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        merge_equal_keys(&mut entries, merge);
        entries.shrink_to_fit();
        SortedMap(entries)
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.0.get(self.0.binary_search_by(|(other, _)| other.cmp(key)).ok()?).map(|(_, value)| value)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn contains_key(&self, key: &K) -> bool {
        self.get(key).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> + Clone {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.0.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.0.iter().map(|(_, value)| value)
    }
}

/// Of two entries with one key, the later value wins.
impl<K: Ord, V> From<Vec<(K, V)>> for SortedMap<K, V> {
    fn from(entries: Vec<(K, V)>) -> Self {
        SortedMap::merging(entries, std::mem::swap)
    }
}
