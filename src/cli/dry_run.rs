//! Runs `fix` in memory for `check` and `explain`, which call a fix safe only if `fix` then writes it.

use std::path::{Path, PathBuf};

use super::fix::Selection;
use crate::config::{Inputs, Role};
use crate::fix::{self, Callers, FindingKey, Job};
use crate::model::Model;
use crate::report::{Builder, Preview, ShownFix};
use crate::value::Secrets;

pub struct DryRun<'a> {
    pub selection: Selection<'a>,
    pub inputs: &'a Inputs,
    pub callers: &'a Callers<'a>,
    pub current_dir: &'a Path,
    /// Whether each fix comes with its edits, as SARIF and editors need.
    pub wants_edits: bool,
}

impl DryRun<'_> {
    /// The fix of each of these findings, which are given with the position of their root module. It is manual where
    /// `fix` would not meet the finding, or would fail.
    pub fn fixes(
        &self,
        roots: &[(PathBuf, Role)],
        plan: Option<Model>,
        findings: &[(usize, FindingKey)],
    ) -> Vec<ShownFix> {
        let loader = self.selection.loader;
        let job = Job {
            loader,
            roots,
            inputs: self.inputs,
            select: &|evaluated, findings| self.selection.retain(evaluated, findings),
            allows_unsafe: false,
            callers: self.callers,
        };
        let Ok(outcome) = fix::dry_run(&job, plan) else { return vec![ShownFix::default(); findings.len()] };

        let mut secrets = Secrets::default();
        let mut preview = None;
        if self.wants_edits {
            outcome.secrets.iter().for_each(|secret| secrets.add(secret));
            preview = Some(Preview::new(&outcome.sensitive_literals));
        }
        let builder = Builder { sources: loader.sources(), secrets: &secrets, current_dir: self.current_dir };
        let shown = |finding| outcome.fixes.get(finding).map(|fix| builder.shown_fix(fix, preview.as_ref()));
        findings.iter().map(|finding| shown(finding).unwrap_or_default()).collect()
    }
}
