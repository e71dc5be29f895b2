mod completeness;
mod json;
mod text;
mod twins;
mod wrapped;

use std::path::{Path, PathBuf};

use super::*;
use crate::model::{Instance, PlanInfo, Planned};

fn read_all(text: &str) -> Result<Vec<Model>, ReadError> {
    read(text, &mut Secrets::default())
}

#[track_caller]
fn read_one(text: &str) -> Model {
    let mut models = read_all(text).unwrap();
    assert_eq!(models.len(), 1);
    models.remove(0)
}

fn info(model: &Model) -> &PlanInfo {
    model.plan.as_ref().unwrap()
}

fn unread(model: &Model) -> Vec<&str> {
    let in_resources = model.instances().flat_map(|(_, instance)| &instance.planned.as_ref().unwrap().unread);
    in_resources.chain(&info(model).unread).map(String::as_str).collect()
}

/// Each change on a line: its address, its action and both values.
fn changes(model: &Model) -> Vec<String> {
    let line = |(_, instance, planned): (_, &Instance, &Planned)| {
        format!("{} {:?}: {:?} -> {:?}", instance.address, planned.action, planned.before, planned.after)
    };
    model.changes().map(line).collect()
}

fn planned<'a>(model: &'a Model, address: &str) -> &'a Planned {
    model[model.find(address).unwrap()].planned.as_ref().unwrap()
}

fn fixture(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

#[test]
fn a_plan_that_is_cut_off_is_never_complete() {
    for path in ["tests/plans/lifecycle/1.15", "tests/plans/shapes/tofu", "tests/plans/blocks/0.12"] {
        let json = fixture(&format!("{path}.json"));
        for end in (1..json.trim_end().len()).step_by(97).filter(|&end| json.is_char_boundary(end)) {
            assert!(matches!(read_all(&json[..end]), Err(ReadError::CutOffJson { .. })), "{path} at {end}");
        }
    }
    // Nothing shows a cut after the `Plan:` line, but by then every change has been read.
    for text in recorded().iter().map(|path| std::fs::read_to_string(path).unwrap()) {
        let whole = read_one(&text);
        let Some(summary) = info(&whole).summary.as_ref().and_then(|line| line.split_once(' ')) else { continue };
        let last = text.rfind(summary.1).unwrap() + summary.1.len();
        for end in (0..last).rev().step_by(last / 25 + 1).filter(|&end| text.is_char_boundary(end)) {
            let models = read_all(&text[..end]).unwrap_or_default();
            assert!(models.iter().all(|model| !info(model).is_complete()), "{}", &text[..end]);
        }
    }
}

/// Every recorded plan in text, in the scenarios and in tests/plans.
fn recorded() -> Vec<PathBuf> {
    let list = |folder: PathBuf| std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let roots = ["scenarios", "tests/plans"].map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
    let is_plan = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "txt")
            && (path.ends_with("plan.txt") || path.with_extension("json").exists())
    };
    let mut paths: Vec<_> = roots.into_iter().flat_map(list).flat_map(list).filter(is_plan).collect();
    paths.sort();
    paths
}
