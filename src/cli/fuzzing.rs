//! Entry points for the targets in fuzz/. Each runs a command's driver on its input and renders the report, without
//! any IO.

use std::io::sink;
use std::path::{Path, PathBuf};
use std::sync::Once;

use clap::ValueEnum;

use super::{STACK_BYTES, input};
use crate::config::Inputs;
use crate::driver::{ConfigChoice, Driver, ExplainRequest, FindingFilter, FixDisplay, FixOptions};
use crate::render::{self, Format, Options};
use crate::report::{Detail, FixMode, Report, Severity};
use crate::source::{Memory, Sources};
use crate::syntax;
use crate::value::Secrets;

const EVERY_FIX: FixDisplay = FixDisplay { lowest_severity: Severity::Note, includes_edits: true };

/// Explains plan text or JSON.
pub fn plan(bytes: &[u8]) {
    with_driver(Memory::default(), |driver| {
        let mut secrets = Secrets::default();
        let Ok(plans) = input::from_output(bytes, &mut secrets) else { return };
        let request = ExplainRequest {
            base: crate::driver::BaseChoice::NoBase,
            config: ConfigChoice::NoConfig,
            previous_plans: &[],
            detail: Detail::Compact,
            fix_display: EVERY_FIX,
        };
        if let Ok(explanation) = driver.explain(plans, request, &mut secrets) {
            render_reports(&explanation.reports, bytes);
        }
    });
}

/// Checks a root module of one file, which is also the module that `source = "./child"` calls.
pub fn config(bytes: &[u8]) {
    with_driver(Memory::from_iter([("main.tf", bytes), ("child/main.tf", bytes)]), |driver| {
        if let Ok(report) = driver.check(&[PathBuf::new()], EVERY_FIX, &|_, _| {}) {
            render_reports(&[report], bytes);
        }
    });
}

/// Makes every fix in a root module of one file. What it rewrites must parse.
pub fn fix(bytes: &[u8]) {
    with_driver(Memory::from_iter([("main.tf", bytes)]), |driver| {
        let filter = FindingFilter { lowest_severity: Severity::Note, rules: &[] };
        let Ok(run) = driver.fix(&[PathBuf::new()], None, FixOptions { filter, allows_unsafe: true }) else { return };
        for (path, file) in &run.result.files {
            let rewritten = Sources::default().add(path.clone(), file.new_text.clone());
            assert!(syntax::parse(&rewritten).errors.is_empty());
        }
        let report = driver.fix_report(&run, Secrets::default(), FixMode::Preview);
        render::write_fixes(&mut sink(), &report, width_for(bytes), true).ok();
    });
}

/// The work runs on a thread with the stack that the command has, since the limits on nesting are made for that.
fn with_driver(files: Memory, work: impl FnOnce(&Driver) + Send) {
    static THREAD_POOL: Once = Once::new();
    THREAD_POOL.call_once(|| {
        rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).build_global().ok();
    });
    let sources = Sources::default();
    let driver = Driver::new(&files, &sources, Inputs::default(), Path::new(""));
    rayon::scope(|_| work(&driver));
}

/// The length of the input picks the format, so that every renderer gets its share of inputs.
fn render_reports(reports: &[Report], input: &[u8]) {
    let formats = Format::value_variants();
    let options = Options {
        format: formats.get(input.len() % formats.len()).copied().unwrap_or(Format::Text),
        min_severity: Severity::Note,
        width: width_for(input),
        color: true,
        max_size: 65_536,
        folder: PathBuf::new(),
    };
    render::write(&mut sink(), reports, &options).ok();
}

/// The length of the input picks the width too, from 20 to 119 columns.
fn width_for(input: &[u8]) -> usize {
    20 + input.len() % 100
}
