//! What one evaluation of a root module is given. None of it changes while the evaluation runs.

use super::inputs::RootAssignments;
use super::load::Loader;
use super::tree::Tree;
use crate::model::{Graph, Model};
use crate::value::Map;

/// What the caller chooses for an evaluation, beside the root module itself.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub assignments: &'a RootAssignments,
    /// The value of `terraform.workspace`. `None` leaves it unknown.
    pub workspace: Option<&'a str>,
    /// A plan of this config, which supplies values that the config leaves unknown.
    pub plan: Option<&'a Model>,
    pub purpose: Purpose<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// The config as this run's variables make it.
    ThisRun,
    /// The root variables stay unknown and do not take their defaults, so the result holds in every environment.
    AnyInput,
    /// One side of a comparison. The root variables in the map have these values, whatever the files say.
    Comparison(&'a Map),
}

impl Purpose<'_> {
    pub fn is_any_input(self) -> bool {
        matches!(self, Purpose::AnyInput)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Purpose::Comparison(_))
    }
}

/// A request together with the config that was loaded for it.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub loader: &'a Loader<'a>,
    pub tree: &'a Tree,
    pub graph: &'a Graph,
    pub request: Request<'a>,
}
