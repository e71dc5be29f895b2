//! Unknown values that are certain to be one of a few.
//!
//! Both `var.is_prod ? a : b` and `{ prod = a, dev = b }[terraform.workspace]` are either `a` or `b`. The evaluator
//! applies an operation to each of those, so `(var.is_prod ? ["x"] : [])[0]` still gives `"x"`.

use super::{conditional, not};
use crate::value::{Map, Operator, Value};

/// A map with more entries than this is not followed entry by entry under an unknown key.
const MAX_ARMS: usize = 32;

/// A value that is one of its arms, picked by an unknown selector.
pub struct Branches<'a> {
    /// The test of a conditional, or the key into a map.
    pub selector: &'a Value,
    /// For a conditional, `then` and `otherwise`. For a map, its values in the order of its keys.
    pub arms: Vec<&'a Value>,
    /// `None` for a conditional.
    map: Option<&'a Map>,
}

impl<'a> Branches<'a> {
    pub fn of(value: &'a Value) -> Option<Branches<'a>> {
        match value.as_call()? {
            (Operator::Conditional, [selector, then, otherwise]) => {
                Some(Branches { selector, arms: vec![then, otherwise], map: None })
            }
            (Operator::Index, [collection, selector]) => Branches::of_map(collection, selector),
            _ => None,
        }
    }

    /// The branches of `collection[selector]`, if the collection is a small map whose keys are all known.
    pub fn of_map(collection: &'a Value, selector: &'a Value) -> Option<Branches<'a>> {
        let map = collection.as_map().filter(|map| map.len() <= MAX_ARMS && !map.is_partial())?;
        Some(Branches { selector, arms: map.values().collect(), map: Some(map) })
    }

    pub fn is_conditional(&self) -> bool {
        self.map.is_none()
    }

    /// Whether both always pick the arm at the same position.
    pub fn picks_same_arm_as(&self, other: &Branches) -> bool {
        let has_same_keys = match (self.map, other.map) {
            (Some(map), Some(other_map)) => map.keys().eq(other_map.keys()),
            (None, None) => true,
            _ => false,
        };
        has_same_keys && self.selector == other.selector && self.selector.identifies()
    }

    /// The same choice between other arms. An arm that is `None` would be an error, so it is taken not to be picked.
    /// The result is `None` if no arm is left.
    pub fn with_arms(&self, arms: Vec<Option<Value>>) -> Option<Value> {
        let mut possible = arms.iter().flatten();
        let first = possible.next()?;
        if possible.all(|arm| arm == first) {
            return Some(first.clone());
        }
        let Some(map) = self.map else {
            let [then, otherwise] = <[Option<Value>; 2]>::try_from(arms).ok()?;
            return Some(conditional(self.selector, then?, otherwise?));
        };

        // A choice between booleans is always stored with `true` first. A test and its opposite then share a term, and
        // guards can be seen to exclude each other.
        let is_negated = *first == Value::Bool(false) && arms.iter().flatten().all(|arm| arm.as_bool().is_some());
        let mut entries = Vec::with_capacity(arms.len());
        for (key, arm) in map.keys().zip(arms) {
            if let Some(arm) = arm {
                entries.push((key.clone(), if is_negated { not(&arm) } else { arm }));
            }
        }
        let choice = Value::apply(Operator::Index, vec![Value::Map(entries.into()), self.selector.clone()]);
        Some(if is_negated { not(&choice) } else { choice })
    }
}
