//! What each landmark means for the plan being read.
//!
//! Terraform prints the parts of a plan in a fixed order. So a landmark that comes too early for that order, such as a
//! refresh line after a `Plan:` line, is the start of the next plan.

use super::Reader;
use crate::model::{Incomplete, Tool};
use crate::plan::ReadError;
use crate::plan::text::draft::Section;
use crate::plan::text::instances::RefreshLine;
use crate::plan::text::landmark::{Landmark, applied_step};
use crate::plan::text::{body, diagnostic};

impl<'a> Reader<'a> {
    /// Reads the landmark at the cursor, whose line is `text`, and the lines that belong to it.
    pub(super) fn read_landmark(&mut self, landmark: Landmark<'a>, text: &'a str) -> Result<(), ReadError> {
        if landmark == Landmark::Diagnostic {
            self.read_diagnostic(text);
            return Ok(());
        }
        self.cursor.advance();
        self.has_unfinished_run = false;
        if let Landmark::Refresh { address, id, is_deposed } = landmark {
            if !is_deposed {
                self.add_refresh_line(RefreshLine { address, id }, text);
            }
            return Ok(());
        }
        self.update_draft(landmark, text)?;
        if text.contains("OpenTofu") {
            self.draft.info.tool = Tool::OpenTofu;
        }
        // Many landmarks are the first line of a paragraph, whose other lines must be recognised as boilerplate.
        self.boilerplate.accepts(text);
        Ok(())
    }

    fn update_draft(&mut self, landmark: Landmark<'a>, text: &'a str) -> Result<(), ReadError> {
        match landmark {
            Landmark::DriftSection => self.start_section(Section::Drift),
            Landmark::Legend => self.start_section(Section::Legend),
            Landmark::Actions => self.start_section(Section::Actions),
            Landmark::Failure => {
                self.start_section(Section::Actions);
                self.draft.info.add_incomplete(Incomplete::Failed);
            }
            Landmark::Outputs => self.read_outputs()?,
            Landmark::Counts => self.end_with_counts(text),
            Landmark::NoChanges => self.end_with_no_changes(text),
            Landmark::OnlyOutputs => self.end_with_only_outputs(),
            Landmark::RefreshOnly => {
                self.draft.info.refresh_only = true;
                self.draft.has_end = true;
            }
            Landmark::Approval { is_destroy } => self.draft.info.says_destroy |= is_destroy,
            Landmark::Applying => self.add_apply_line(text),
            Landmark::ErrorStatus => self.mark_incomplete(self.draft.reason_for_error(), text),
            Landmark::Crash => self.mark_incomplete(Incomplete::Crashed, text),
            Landmark::Interrupt => self.mark_incomplete(Incomplete::Interrupted, text),
            Landmark::Truncation => self.mark_incomplete(Incomplete::Truncated, text),
            Landmark::Deferral => self.mark_incomplete(Incomplete::Deferred, text),
            // `read_landmark` handles these two itself.
            Landmark::Refresh { .. } | Landmark::Diagnostic => {}
        }
        Ok(())
    }

    /// Enters a section that comes before a plan's changes. If the plan being read is past it, that plan is over.
    fn enter_section(&mut self, section: Section) {
        let is_past = self.draft.has_end || self.draft.has_changes() || self.draft.section > section;
        let is_repeated = section != Section::Refresh && section == self.draft.section;
        if is_past || is_repeated {
            self.end_plan();
        }
        self.draft.section = section;
    }

    /// Enters a section at its heading, which proves that the text has the start of the plan.
    fn start_section(&mut self, section: Section) {
        self.enter_section(section);
        self.draft.has_start = true;
    }

    fn add_refresh_line(&mut self, line: RefreshLine<'a>, text: &str) {
        // Only a plan refreshes state, whereas a data source may also be read by the apply of the plan just read.
        if self.draft.has_end && !text.contains(": Refreshing state") {
            self.reads_after_end.push(line);
        } else {
            self.enter_section(Section::Refresh);
            self.draft.refresh_lines.push(line);
        }
    }

    fn add_apply_line(&mut self, text: &str) {
        self.applied_steps.extend(applied_step(text));
        self.reads_after_end.clear();
        self.draft.is_applying = true;
        self.draft.info.says_destroy |= text.starts_with("Destroy complete!");
        self.draft.keep_unread(text);
    }

    fn end_with_counts(&mut self, text: &'a str) {
        // Atlantis repeats the line below the plan.
        if self.draft.info.summary.as_deref() == Some(text) {
            return;
        }
        if self.draft.has_end {
            self.end_plan();
        }
        self.counts_lines.insert(text);
        self.draft.end_with_summary(text);
    }

    fn end_with_no_changes(&mut self, text: &str) {
        // Atlantis repeats the line below the plan.
        if self.atlantis_comment.is_some() && self.draft.says_no_changes() {
            return;
        }
        // The line stands where the legend would, so it is both the start and the end of its plan.
        self.start_section(Section::Legend);
        self.draft.end_with_summary(text);
    }

    fn end_with_only_outputs(&mut self) {
        // Without a `Plan:` line the outputs are all that the plan has, so nothing is missing above them.
        if !self.draft.has_end && !self.draft.info.outputs.is_empty() {
            self.draft.has_start = true;
        }
        self.draft.has_end = true;
    }

    fn read_outputs(&mut self) -> Result<(), ReadError> {
        // A plan that changes resources has its `Plan:` line before its outputs. Without it, these are the next plan's.
        let lacks_counts =
            self.draft.section >= Section::Legend && !self.draft.has_end && !self.draft.info.has_failed();
        let has_outputs_already = !self.draft.info.outputs.is_empty();
        if lacks_counts || has_outputs_already || self.draft.says_no_changes() {
            self.end_plan();
        }
        let (outputs, notes) = body::read_outputs(&mut self.cursor)?;
        self.draft.info.outputs.extend(outputs);
        self.draft.has_cut_body |= notes.is_cut || !notes.unread.is_empty();
        self.draft.info.unread.extend(notes.unread);
        Ok(())
    }

    /// Records why the plan is not complete, and keeps the line that says so for the user.
    fn mark_incomplete(&mut self, reason: Incomplete, text: &str) {
        self.draft.info.add_incomplete(reason);
        self.draft.keep_unread(text);
    }

    fn read_diagnostic(&mut self, text: &str) {
        let lines_left = self.cursor.lines.len();
        let Some(diagnostic) = diagnostic::read(&mut self.cursor) else {
            // The cursor has moved already if the line was the top of an empty box.
            if self.cursor.lines.len() == lines_left {
                self.draft.keep_unread(text);
                self.cursor.advance();
            }
            return;
        };
        if diagnostic.is_error {
            self.has_unfinished_run = false;
            self.draft.info.add_incomplete(self.draft.reason_for_error());
        }
        self.draft.info.diagnostics.push(diagnostic);
    }
}
