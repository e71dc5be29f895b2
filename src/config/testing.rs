//! Evaluates small configs for the tests of this layer and of those below it.

use std::path::Path;

use super::{Evaluated, Inputs, Loader, Role};
use crate::model::Model;
use crate::source::{Memory, Sources};

pub fn evaluate(files: &[(&str, &str)], inputs: &Inputs, plan: Option<&Model>) -> (Evaluated, Sources) {
    let (files, sources) = (Memory::from_iter(files.iter().copied()), Sources::default());
    let evaluated = Loader::new(&files, &sources).evaluate(Path::new(""), inputs, Role::Root, plan).unwrap();
    for file in evaluated.tree.modules().flat_map(|module| &module.files) {
        assert_eq!(file.errors, [], "in {}", file.source.path.display());
    }
    (evaluated, sources)
}

/// The model of a root module that is this one file.
pub fn model(main: &str) -> Model {
    evaluate(&[("main.tf", main)], &Inputs::default(), None).0.model
}
