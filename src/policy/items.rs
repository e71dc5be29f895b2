//! The values of one element of a statement, as a set.

use std::sync::Arc;

use super::normal::Item;

/// Sorted and without duplicates. Most hold one or two values, for which a tree would take ten times the memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Items(Arc<[Item]>);

impl Items {
    pub fn contains(&self, item: &Item) -> bool {
        self.0.binary_search(item).is_ok()
    }

    pub fn difference<'a>(&'a self, other: &'a Items) -> impl Iterator<Item = &'a Item> {
        self.iter().filter(|item| !other.contains(item))
    }

    pub fn intersection<'a>(&'a self, other: &'a Items) -> impl Iterator<Item = &'a Item> {
        let (fewer, more) = if self.len() <= other.len() { (self, other) } else { (other, self) };
        fewer.iter().filter(|item| more.contains(item))
    }
}

/// Of two spellings of one value, the first is kept.
impl FromIterator<Item> for Items {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Items {
        let items: Arc<[Item]> = items.into_iter().collect();
        if items.is_sorted_by(|a, b| a < b) {
            return Items(items);
        }
        let mut items = items.to_vec();
        items.sort();
        items.dedup();
        Items(items.into())
    }
}

impl std::ops::Deref for Items {
    type Target = [Item];

    fn deref(&self) -> &[Item] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Items {
    type Item = &'a Item;
    type IntoIter = std::slice::Iter<'a, Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
