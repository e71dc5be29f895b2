//! Entry points for the targets in fuzz/. Each takes its input all the way to a rendered report, without any IO.

use std::path::{Path, PathBuf};
use std::sync::Once;

use clap::ValueEnum;

use crate::analysis::{Analysis, Severity};
use crate::config::{Inputs, Loader, Role};
use crate::fix::{Callers, Job};
use crate::model::Model;
use crate::render::{self, Format, Options};
use crate::report::{Builder, Report};
use crate::source::{Memory, Sources};
use crate::value::Secrets;

/// Plan text or JSON.
pub fn plan(bytes: &[u8]) {
    with_full_stack(|| {
        let mut secrets = Secrets::default();
        for plan in super::input::from_output(bytes.into(), &mut secrets).unwrap_or_default() {
            render(&plan.model, &Sources::default(), &secrets, bytes.len());
        }
    });
}

/// A root module of one file, which is also the module that `source = "./child"` calls.
pub fn config(bytes: &[u8]) {
    with_full_stack(|| {
        let (files, sources) = (Memory::from_iter([("main.tf", bytes), ("child/main.tf", bytes)]), Sources::default());
        if let Ok(evaluated) =
            Loader::new(&files, &sources).evaluate(Path::new(""), &Inputs::default(), Role::Root, None)
        {
            let mut secrets = Secrets::default();
            evaluated.secrets.iter().for_each(|secret| secrets.add(secret));
            render(&evaluated.model, &sources, &secrets, bytes.len());
        }
    });
}

/// Every fix for a root module of one file. What it rewrites must parse.
pub fn fix(bytes: &[u8]) {
    with_full_stack(|| {
        let (files, sources, mut secrets) =
            (Memory::from_iter([("main.tf", bytes)]), Sources::default(), Secrets::default());
        let loader = Loader::new(&files, &sources);
        let job = Job {
            loader: &loader,
            roots: &[(PathBuf::new(), Role::Root)],
            inputs: &Inputs::default(),
            select: &|_, _| {},
            allows_unsafe: true,
            callers: &Callers::new(&loader, Path::new("")),
        };
        let Ok(outcome) = crate::fix::run(&job, None) else { return };
        for (file, text) in outcome.files.values() {
            assert!(crate::syntax::parse(&sources.add(file.path.clone(), text.clone())).errors.is_empty());
        }
        outcome.secrets.iter().for_each(|secret| secrets.add(secret));
        let report =
            Builder { sources: &sources, secrets: &secrets, current_dir: Path::new("") }.fixes(&outcome, false);
        render::write_fixes(&mut std::io::sink(), &report, 20 + bytes.len() % 100, true).ok();
    });
}

/// The limits on nesting are made for the stack that the command has.
fn with_full_stack(work: impl FnOnce() + Send) {
    static POOL: Once = Once::new();
    POOL.call_once(|| {
        drop(rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(super::STACK_BYTES).build_global())
    });
    rayon::scope(|_| work());
}

/// `choice` picks the format, so that every renderer gets its share of inputs.
fn render(model: &Model, sources: &Sources, secrets: &Secrets, choice: usize) {
    let (analysis, builder) = (Analysis::new(model), Builder { sources, secrets, current_dir: Path::new("") });
    let findings = analysis.findings().iter().map(|finding| builder.finding(model, finding)).collect();
    let report =
        Report { plan: builder.plan(&analysis, None, Default::default()), ..builder.report(findings, &model.gaps) };
    let format = Format::value_variants()[choice % Format::value_variants().len()];
    let options = Options {
        format,
        min_severity: Severity::Note,
        width: 20 + choice % 100,
        color: true,
        max_size: 65_536,
        folder: Default::default(),
    };
    render::write(&mut std::io::sink(), &[report], &options).ok();
}
