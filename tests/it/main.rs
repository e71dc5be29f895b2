//! End-to-end tests of the binary, linked as one test executable.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod docs;
mod explain;
mod fix;
mod gates;
mod layers;
mod order;
mod scenarios;
mod support;
