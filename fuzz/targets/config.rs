//! The HCL parser with the evaluator and the rules.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| whyplan::fuzzing::config(bytes));
