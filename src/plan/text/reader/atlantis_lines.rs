//! What each line of Atlantis means for the plans around it.
//!
//! A heading such as ``### 1. dir: `network` workspace: `default` `` ends the plan above it and names the one below.

use super::{FoundPlan, Reader};
use crate::model::{Diagnostic, Incomplete, Runner};
use crate::plan::text::atlantis::{Comment, Line};

impl<'a> Reader<'a> {
    pub(super) fn read_atlantis_line(&mut self, line: Line<'a>, text: &str) {
        match line {
            Line::Opening { command, projects, folder } => {
                self.end_atlantis_comment();
                self.atlantis_comment = Some(Comment::new(command, projects));
                self.unit_name = None;
                if let Some(folder) = folder {
                    self.start_project(folder);
                }
            }
            Line::Heading { folder } => self.start_project(folder),
            Line::Listed { folder } => {
                self.end_project();
                self.unit_name = project_name(folder);
            }
            Line::Failure => self.add_atlantis_failure(text),
            Line::Totals { with_changes, failed } => self.check_totals(with_changes, failed),
            Line::ContinuesInNext => self.comment().awaits_continuation = true,
            Line::ContinuesPrevious => self.continue_comment(),
        }
    }

    /// The comment being read. A paste may lack its first line, so any other line of Atlantis starts one too.
    fn comment(&mut self) -> &mut Comment {
        self.atlantis_comment.get_or_insert_default()
    }

    fn add_atlantis_failure(&mut self, text: &str) {
        self.draft.info.add_incomplete(Incomplete::RunFailed(Runner::Atlantis));
        let summary = text.replace("**", "");
        self.draft.info.diagnostics.push(Diagnostic { is_error: true, summary, ..Diagnostic::default() });
    }

    fn check_totals(&mut self, with_changes: usize, failed: usize) {
        self.end_project();
        if let Some(reason) = self.comment().check_totals(with_changes, failed) {
            self.draft.info.add_incomplete(reason);
            self.end_plan();
        }
    }

    /// Atlantis splits long output over several comments. A continuation that was not announced lacks its first part.
    fn continue_comment(&mut self) {
        if !self.comment().awaits_continuation {
            self.draft.info.add_incomplete(Incomplete::Truncated);
        }
        self.comment().awaits_continuation = false;
    }

    fn start_project(&mut self, folder: &'a str) {
        self.end_project();
        self.unit_name = project_name(folder);
        self.comment().add_heading();
    }

    /// Ends the plan being read, and records a missing plan if the project's heading had none below it.
    fn end_project(&mut self) {
        self.end_plan();
        let Some(comment) = &mut self.atlantis_comment else { return };
        if comment.awaits_plan {
            comment.awaits_plan = false;
            let reason = Incomplete::NeverPlanned(Runner::Atlantis);
            self.plans.push(FoundPlan::Missing { reason, unit: self.unit_name });
        }
        self.unit_name = None;
    }

    /// Ends the plan being read and the comment around it, if any, and records what the comment promised and lacks.
    pub(super) fn end_atlantis_comment(&mut self) {
        if self.atlantis_comment.as_ref().is_some_and(|comment| comment.awaits_continuation) {
            self.draft.info.add_incomplete(Incomplete::Truncated);
        }
        self.end_project();
        if let Some(comment) = self.atlantis_comment.take()
            && let Some(reason) = comment.missing_plans()
        {
            self.plans.push(FoundPlan::Missing { reason, unit: None });
        }
    }
}

/// A project is named after its folder. The one at the root of the repository needs no name.
fn project_name(folder: &str) -> Option<&str> {
    if folder == "." { None } else { Some(folder) }
}
