//! The fixers, with the layout of their edits and the check of the result.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| whyplan::fuzzing::fix(bytes));
