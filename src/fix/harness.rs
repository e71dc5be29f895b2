//! Every fixer's tests run through here, which holds each fix to the same promises.

use std::path::{Path, PathBuf};

use super::intent::rewrite;
use super::survey::{Purpose, Survey};
use super::{Callers, Fix, Job, Outcome, Patcher, Safety, layout, run};
use crate::analysis::{RuleId, Severity};
use crate::config::{Loader, Role, RootModule};
use crate::source::{Memory, Sources};
use crate::value::Secrets;

/// Fixes the warnings and errors, unsafe fixes included. Gives each fix's safety, and the lines that changed.
#[track_caller]
pub fn check(files: &[(&str, &str)]) -> String {
    check_all(files, None, None)
}

#[track_caller]
pub fn check_with_plan(files: &[(&str, &str)], plan: &str) -> String {
    check_all(files, Some(plan), None)
}

/// With a rule, fixes its findings alone, notes included. Asserts that the result parses, is formatted if the input
/// was, raises no new finding of any severity, and is left alone by a second run.
#[track_caller]
pub fn check_all(files: &[(&str, &str)], plan: Option<&str>, rule: Option<RuleId>) -> String {
    let mut memory = Memory::from_iter(files.iter().copied());
    let (outcome, before) = fix(&memory, plan, rule);
    let mut shown = String::new();
    for fix in outcome.applied.iter().map(AsRef::as_ref).chain(&outcome.left).map(|proposal| &proposal.fix) {
        assert_patches_match_the_rewrite(fix);
        shown += &match &fix.safety {
            Safety::Safe => format!("safe: {}\n", fix.summary),
            Safety::Unsafe(_) => format!("unsafe: {}\n", fix.summary),
            Safety::Manual(reason) => format!("manual: {} {reason}\n", fix.summary),
        };
        shown.extend(fix.steps.iter().filter(|_| !fix.next_plan.is_empty()).map(|step| format!("  {step}\n")));
    }
    for (path, (old, new)) in &outcome.files {
        assert!(is_formatted(new) || !is_formatted(&old.text), "not formatted:\n{new}");
        memory.insert(path, old.encoding.encode(new));
        shown += &format!("--- {}\n", path.display());
        let diff = similar::TextDiff::from_lines(&old.text, new);
        let changes = diff.iter_all_changes().filter(|change| change.tag() != similar::ChangeTag::Equal);
        shown.extend(changes.map(|change| format!("{}{change}", change.tag())));
    }
    let (again, after) = fix(&memory, plan, rule);
    assert!(again.files.is_empty(), "a second run changes more, after:\n{shown}");
    // The engine counts warnings and errors. One note may become two when a block is split.
    assert!(after.iter().all(|rule| before.contains(rule)), "{before:?} became {after:?}:\n{shown}");
    shown
}

/// How safe each fix of a warning or an error turns out to be, the applied ones first.
pub fn safeties(files: &[(&str, &str)]) -> Vec<Safety> {
    let (outcome, _) = fix(&Memory::from_iter(files.iter().copied()), None, None);
    let proposals = outcome.applied.iter().map(AsRef::as_ref).chain(&outcome.left);
    proposals.map(|proposal| proposal.fix.safety.clone()).collect()
}

/// An editor gets the patches, and `whyplan fix` writes the rewrite.
fn assert_patches_match_the_rewrite(fix: &Fix) {
    let patches = Patcher::default().patches(fix).unwrap_or_default();
    for (file, rewritten) in rewrite(&fix.edits).unwrap_or_default() {
        let mut patched = file.text.clone();
        for patch in patches.iter().rev().filter(|patch| patch.file.id == file.id) {
            patched.replace_range(patch.range.clone(), &patch.text);
        }
        assert_eq!(patched, rewritten);
    }
}

/// Also gives the rule of each finding in the config as it was.
fn fix(files: &Memory, plan: Option<&str>, rule: Option<RuleId>) -> (Outcome, Vec<RuleId>) {
    let snapshot = survey(files, &[]).snapshot;
    assert_eq!(snapshot.syntax_errors, 0);
    let plan = plan.map(|text| crate::plan::read(text, &mut Secrets::default()).unwrap().remove(0));
    let outcome = with_job(files, rule, |job| run(job, plan).unwrap());
    (outcome, snapshot.findings.iter().map(|(identity, _)| identity.rule).collect())
}

pub fn survey(files: &Memory, moved_sets: &[&'static str]) -> Survey {
    let purpose = Purpose { moved_sets: moved_sets.iter().copied().collect(), proves_safety: false };
    with_job(files, None, |job| Survey::of(job, job.loader, &job.root_modules[0], &mut None, &purpose).unwrap())
}

fn with_job<T>(files: &Memory, rule: Option<RuleId>, work: impl FnOnce(&Job) -> T) -> T {
    let sources = Sources::default();
    let loader = Loader::new(files, &sources);
    work(&Job {
        loader: &loader,
        root_modules: &[RootModule { dir: PathBuf::new(), role: Role::Root, inputs: Default::default() }],
        select: &|_, all| all.retain(|it| rule.map_or(it.severity >= Severity::Warning, |rule| it.rule() == rule)),
        allows_unsafe: true,
        callers: &Callers::new(&loader, Path::new("")),
    })
}

pub fn is_formatted(text: &str) -> bool {
    let file = Sources::default().add("main.tf".into(), text.to_owned());
    layout::Layout::of(&file).unwrap().lines().all(|line| text[line.range] == *line.formatted)
}
