//! Bounds on the work for one root module, so that no config can exhaust time, memory or the stack.
//!
//! All are far above real use. docs/evaluation.md lists them for users.

pub const MAX_MODULE_DEPTH: usize = 64;
/// Declarations under one root module, counted again for each call of their module.
pub const MAX_NODES: usize = 400_000;
/// Instances that one `count` or `for_each` makes.
pub const MAX_REPETITIONS: usize = 50_000;
/// Instances of all resources and modules together.
pub const MAX_INSTANCES: usize = 200_000;
/// A step is the unit of the evaluator's work: about one expression evaluated, or a few values built. Steps are counted
/// in place of time so that the result is the same on every machine.
pub const MAX_STEPS: usize = 10_000_000;
/// Expressions in progress at once, across references. A worker's stack has room for this many.
pub const MAX_NESTING: usize = 16_384;
/// The size of one value when it is written out, in the units of [`Value::own_size`](crate::value::Value::own_size).
pub const MAX_VALUE_SIZE: usize = 1_000_000;
/// Collections inside collections. Values are walked by recursion.
pub const MAX_VALUE_DEPTH: usize = 512;
