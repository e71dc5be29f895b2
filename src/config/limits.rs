//! Bounds on the work for one root module. All are far above real use; docs/evaluation.md lists them.

use rustc_hash::FxHashMap;

use super::symbolic::{Branches, digest};
use super::timing::holds_back;
use crate::value::{Operator, Timing, Value};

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

/// Past these a term is kept only as a digest. Those that stand for a collection may hold whole tables of settings.
const MAX_TERM_SIZE: usize = 2_000;
const MAX_COLLECTION_TERM_SIZE: usize = 100_000;
const MAX_TERM_DEPTH: usize = 128;
/// Of conditionals inside conditionals. Each operation on such a value is done once for every arm.
const MAX_OUTCOMES: usize = 48;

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
    pub has_unknown: bool,
    pub has_late: bool,
    pub has_volatile: bool,
}

impl Scales {
    /// Adds to `work` for each part that it has not seen before.
    pub fn measure(&mut self, value: &Value, work: &mut usize) -> Extent {
        let identity = match value {
            Value::List(items) | Value::Set(items) => (items.as_ptr() as usize, items.len()),
            Value::Map(map) => (map.entries().as_ptr() as usize, map.len()),
            Value::Json(inner) => (std::sync::Arc::as_ptr(inner) as usize, 0),
            Value::Unknown(unknown) => {
                let (has_late, has_volatile) = (unknown.timing() == Timing::Apply, unknown.is_volatile());
                return Extent {
                    size: unknown.size(),
                    depth: unknown.depth(),
                    has_unknown: true,
                    has_late,
                    has_volatile,
                };
            }
            _ => return Extent { size: value.own_size(), ..Extent::default() },
        };
        self.measure_collection(value, identity, work)
    }

    fn measure_collection(&mut self, value: &Value, identity: (usize, usize), work: &mut usize) -> Extent {
        if let Some((_, extent)) = self.seen.get(&identity) {
            return *extent;
        }
        *work += identity.1;
        let mut extent = Extent { size: value.own_size(), depth: 1, ..Extent::default() };
        value.children().for_each(|child| {
            let part = self.measure(child, work);
            extent.size = extent.size.saturating_add(part.size);
            extent.depth = extent.depth.max(part.depth + 1);
            extent.has_unknown |= part.has_unknown;
            extent.has_late |= part.has_late;
            extent.has_volatile |= part.has_volatile;
        });
        if extent.size >= WORTH_REMEMBERING {
            self.seen.insert(identity, (value.clone(), extent));
        }
        extent
    }
}

/// Terms share their operands, so they can double at each step. An unknown value loses little by being a digest: it
/// is still the same as itself, and still waits for what it waited for.
pub fn abridged(value: Value) -> Value {
    fn outcomes(value: &Value) -> usize {
        Branches::of(value).map_or(1, |branches| branches.arms.into_iter().map(outcomes).sum())
    }
    let Value::Unknown(unknown) = &value else { return value };
    let is_collection = || {
        matches!(value.as_call(), Some((Operator::For | Operator::Filtered | Operator::Function("toset" | "try"), _)))
            || Branches::of(&value).is_some()
    };
    let fits = unknown.size() <= MAX_TERM_SIZE || (unknown.size() <= MAX_COLLECTION_TERM_SIZE && is_collection());
    if fits && unknown.depth() <= MAX_TERM_DEPTH && (unknown.size() <= MAX_OUTCOMES || outcomes(&value) <= MAX_OUTCOMES)
    {
        return value;
    }
    match (unknown.size() <= MAX_VALUE_SIZE).then(|| holds_back(&value)).flatten() {
        Some(late) if late.own_size() < MAX_OUTCOMES => {
            Value::apply(Operator::Digest, vec![digest(&value), late.clone()])
        }
        _ => digest(&value),
    }
}
