//! The reader of plan text, with the analysis and the renderers.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if bytes.starts_with(b"{") {
        return Corpus::Reject;
    }
    whyplan::fuzzing::plan(bytes);
    Corpus::Keep
});
