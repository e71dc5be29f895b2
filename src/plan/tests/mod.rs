mod twins;

use std::path::{Path, PathBuf};

use super::*;
use crate::model::PlanInfo;

fn read_all(text: &str) -> Result<Vec<Model>, ReadError> {
    read(text.into(), &mut Secrets::default())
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
