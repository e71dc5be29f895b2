//! Remembers the last two results of a slow function.
//!
//! The cause of a change, the search for its secrets and its diff each read both of its sides, one right after the other.

use std::cell::RefCell;

pub struct LastTwo<K, V>(RefCell<[Option<(K, V)>; 2]>);

impl<K: Clone + PartialEq, V: Clone> LastTwo<K, V> {
    pub const fn new() -> Self {
        LastTwo(RefCell::new([None, None]))
    }

    pub fn get_or_compute(&self, key: &K, compute: impl FnOnce() -> V) -> V {
        if let Some((_, value)) = self.0.borrow().iter().flatten().find(|(known, _)| known == key) {
            return value.clone();
        }
        let value = compute();
        let [newer, older] = &mut *self.0.borrow_mut();
        *older = newer.replace((key.clone(), value.clone()));
        value
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn computes_only_what_is_not_among_the_last_two() {
        let results = super::LastTwo::new();
        let mut computed = Vec::new();
        for key in [1, 2, 1, 2, 3, 1] {
            results.get_or_compute(&key, || computed.push(key));
        }
        assert_eq!(computed, [1, 2, 3, 1]);
    }
}
