//! Bounds on the work for one root module. All are far above real use; docs/evaluation.md lists them.

use rustc_hash::FxHashMap;

use crate::value::Value;

pub const MAX_MODULE_DEPTH: usize = 64;
/// Declarations, counted again for each call of their module.
pub const MAX_NODES: usize = 400_000;
/// Of one `count` or `for_each`.
pub const MAX_REPETITIONS: usize = 50_000;
/// Of all resources and modules together.
pub const MAX_INSTANCES: usize = 200_000;
/// One step is about one expression evaluated, or a few values built.
pub const MAX_STEPS: usize = 10_000_000;
/// Expressions in progress at once, across references. A worker's stack has room for this many.
pub const MAX_NESTING: usize = 16_384;
/// Of one value when written out, in the units of [`Value::own_size`].
pub const MAX_VALUE_SIZE: usize = 1_000_000;
pub const MAX_VALUE_DEPTH: usize = 512;

/// Collections at least this large are remembered, so that wrapping one does not cost a walk through it.
const WORTH_REMEMBERING: usize = 48;

/// Measures values. They share their parts, so one that is small in memory can be huge to walk.
#[derive(Default)]
pub struct Scales {
    /// By the address and the number of the elements. The value is kept so that the address is not used again.
    seen: FxHashMap<(usize, usize), (Value, Extent)>,
}

#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub size: usize,
    pub depth: usize,
}

impl Scales {
    /// Adds to `work` for each part that it has not seen before.
    pub fn measure(&mut self, value: &Value, work: &mut usize) -> Extent {
        let identity = match value {
            Value::List(items) | Value::Set(items) => (items.as_ptr() as usize, items.len()),
            Value::Map(map) => (map.entries().as_ptr() as usize, map.len()),
            Value::Json(inner) => (std::sync::Arc::as_ptr(inner) as usize, 0),
            Value::Unknown(unknown) => return Extent { size: unknown.size(), depth: unknown.depth() },
            _ => return Extent { size: value.own_size(), depth: 0 },
        };
        if let Some((_, extent)) = self.seen.get(&identity) {
            return *extent;
        }
        *work += identity.1;
        let mut extent = Extent { size: value.own_size(), depth: 1 };
        for child in value.children() {
            let part = self.measure(child, work);
            extent = Extent { size: extent.size.saturating_add(part.size), depth: extent.depth.max(part.depth + 1) };
        }
        if extent.size >= WORTH_REMEMBERING {
            self.seen.insert(identity, (value.clone(), extent));
        }
        extent
    }
}
