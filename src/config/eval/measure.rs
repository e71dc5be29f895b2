//! Measures how large a value would be if it were written out, without walking the same part twice.
//!
//! Values share their parts, so one that is small in memory can be huge to walk.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::value::{Timing, Value};

/// Collections at least this large are remembered, so that wrapping one in another does not cost a walk through it.
const MIN_REMEMBERED_SIZE: usize = 48;

#[derive(Clone, Copy, Default)]
pub(super) struct Measurement {
    pub size: usize,
    pub depth: usize,
    pub has_unknown: bool,
    pub has_known_after_apply: bool,
    /// Whether some part differs on every run, as `timestamp()` does.
    pub has_volatile: bool,
}

impl Measurement {
    fn add_child(&mut self, child: Measurement) {
        self.size = self.size.saturating_add(child.size);
        self.depth = self.depth.max(child.depth + 1);
        self.has_unknown |= child.has_unknown;
        self.has_known_after_apply |= child.has_known_after_apply;
        self.has_volatile |= child.has_volatile;
    }
}

/// Identifies a collection by where its elements are in memory, which all its clones have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Allocation {
    address: usize,
    elements: usize,
}

struct Remembered {
    measurement: Measurement,
    /// Holding the value keeps its address from being used for another.
    _value: Value,
}

#[derive(Default)]
pub(super) struct Measurer {
    remembered: FxHashMap<Allocation, Remembered>,
}

impl Measurer {
    /// Adds one to `steps` for each element that has to be walked.
    pub fn measure(&mut self, value: &Value, steps: &mut usize) -> Measurement {
        let allocation = match value {
            Value::List(items) | Value::Set(items) => {
                Allocation { address: items.as_ptr() as usize, elements: items.len() }
            }
            Value::Map(map) => Allocation { address: map.entries().as_ptr() as usize, elements: map.len() },
            Value::Json(encoded) => Allocation { address: Arc::as_ptr(encoded) as usize, elements: 0 },
            Value::Unknown(unknown) => {
                return Measurement {
                    size: unknown.size(),
                    depth: unknown.depth(),
                    has_unknown: true,
                    has_known_after_apply: unknown.timing() == Timing::Apply,
                    has_volatile: unknown.is_volatile(),
                };
            }
            _ => return Measurement { size: value.own_size(), ..Measurement::default() },
        };
        self.measure_collection(value, allocation, steps)
    }

    fn measure_collection(&mut self, value: &Value, allocation: Allocation, steps: &mut usize) -> Measurement {
        if let Some(remembered) = self.remembered.get(&allocation) {
            return remembered.measurement;
        }
        *steps += allocation.elements;
        let mut measurement = Measurement { size: value.own_size(), depth: 1, ..Measurement::default() };
        for child in value.children() {
            measurement.add_child(self.measure(child, steps));
        }
        if measurement.size >= MIN_REMEMBERED_SIZE {
            self.remembered.insert(allocation, Remembered { measurement, _value: value.clone() });
        }
        measurement
    }
}
