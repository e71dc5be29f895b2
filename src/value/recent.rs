//! Remembers the last few results of a slow function, for callers that ask about one value in a row.

use std::cell::RefCell;
use std::collections::VecDeque;

/// The two sides of a change.
const CAPACITY: usize = 2;

pub struct Recent<K, V>(RefCell<VecDeque<(K, V)>>);

impl<K: Clone + PartialEq, V: Clone> Recent<K, V> {
    pub const fn new() -> Self {
        Recent(RefCell::new(VecDeque::new()))
    }

    pub fn get(&self, key: &K, work_out: impl FnOnce() -> V) -> V {
        if let Some((_, value)) = self.0.borrow().iter().find(|(known, _)| known == key) {
            return value.clone();
        }
        let value = work_out();
        let mut entries = self.0.borrow_mut();
        entries.truncate(CAPACITY - 1);
        entries.push_front((key.clone(), value.clone()));
        value
    }
}

#[cfg(test)]
mod tests {
    use super::Recent;

    #[test]
    fn works_out_only_what_is_not_among_the_last_two() {
        let (recent, mut asked) = (Recent::new(), Vec::new());
        for key in [1, 2, 1, 2, 3, 2, 1] {
            let double = || {
                asked.push(key);
                key * 2
            };
            assert_eq!(recent.get(&key, double), key * 2);
        }
        assert_eq!(asked, [1, 2, 3, 1]);
    }
}
