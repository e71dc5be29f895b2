//! Paths that say which part of a value is secret. The empty path stands for the whole value.
//!
//! With `password = local.login.secret`, only the path `secret` of `local.login` is followed, so that the user name
//! beside it can still be shown.

use crate::config::references::step_name;
use crate::syntax::{Step, StepKind};
use crate::value::Text;

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathStep {
    /// The member with this name. It passes through lists, as the catalog's paths do.
    Name(Text),
    /// Every element or member, where the index or the key is not known.
    Any,
}

impl PathStep {
    pub fn name(name: &str) -> PathStep {
        PathStep::Name(name.into())
    }
}

/// What is left of a path inside the member with this name. `None` if the path leads elsewhere.
pub fn path_inside<'p>(path: &'p [PathStep], name: &str) -> Option<&'p [PathStep]> {
    match path {
        [] => Some(path),
        [PathStep::Name(wanted), ..] if wanted != name => None,
        [_, rest @ ..] => Some(rest),
    }
}

/// The path into the start of a reference, given the path into its result: the path `c` of `x.a.b` is `a.b.c` of `x`.
pub fn path_through(steps: &[Step], result_path: &[PathStep]) -> Vec<PathStep> {
    let mut path = Vec::new();
    for step in steps {
        path.push(step_name(step).map_or(PathStep::Any, PathStep::name));
        if let StepKind::Splat(element_steps) = &step.kind {
            // The result is a list again, so the path into it says nothing about the start.
            path.extend(path_through(element_steps, &[]));
            return path;
        }
    }
    path.extend_from_slice(result_path);
    path
}
