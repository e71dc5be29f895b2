//! The report of `whyplan fix`: each fix that it made or left to the user, and the diff of each file.

mod of_finding;
mod unified_diff;

use serde::Serialize;

pub use of_finding::ShownFix;

use super::{Builder, FORMAT_VERSION, FixLevel, Location, RuleId};
use crate::analysis::Annotation;
use crate::fix::{Fix, FixResult, Mask, Patch, Patcher, Proposal, RewrittenFile, Safety, sensitive_literals};
use crate::model::Model;
use crate::source::Span;
use unified_diff::{DiffSide, hunks};

/// Whether a run of `whyplan fix` changes the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixMode {
    Write,
    /// `--diff` only shows the changes.
    Preview,
}

#[derive(Debug, Serialize)]
pub struct FixReport {
    pub format_version: u32,
    /// False for a preview.
    pub written: bool,
    /// The applied fixes come first.
    pub fixes: Vec<FixEntry>,
    pub files: Vec<FileDiff>,
}

#[derive(Debug, Serialize)]
pub struct FixEntry {
    pub rule: RuleId,
    pub fix: FixLevel,
    /// Whether its edits are part of the report's `files`.
    pub applied: bool,
    pub summary: String,
    /// What an unsafe fix risks, or why a manual one is manual.
    pub caveat: Option<String>,
    /// Completes "The next plan should show ...".
    pub next_plan: Option<String>,
    pub notes: Vec<String>,
    /// Commands or HCL to use by hand.
    pub steps: Vec<String>,
    /// For a manual fix, the edits that whyplan did not make.
    pub edits: Vec<FileDiff>,
    pub location: Option<Location>,
}

#[derive(Debug, Serialize)]
pub struct FileDiff {
    pub file: String,
    /// The hunks of a unified diff, with sensitive values masked.
    pub diff: String,
}

/// What it takes to show the edits of fixes. Both parts are slow to set up, so the fixes of one report share them.
pub struct EditFormatter {
    /// Hides the sensitive values in source text.
    mask: Mask,
    /// Turns a fix's edits into the formatted text that `whyplan fix` would write.
    patcher: Patcher,
}

impl EditFormatter {
    pub fn new(sensitive_literals: &[String]) -> EditFormatter {
        EditFormatter { mask: Mask::new(sensitive_literals), patcher: Patcher::default() }
    }
}

impl FixLevel {
    fn of(fix: &Fix) -> FixLevel {
        match fix.safety {
            Safety::Safe => FixLevel::Safe,
            Safety::Unsafe(_) => FixLevel::Unsafe,
            Safety::Manual(_) => FixLevel::Manual,
        }
    }
}

impl Builder<'_> {
    pub fn edit_formatter(&self, model: &Model) -> EditFormatter {
        EditFormatter::new(&sensitive_literals(model, self.sources))
    }

    pub fn fixes(&self, result: &FixResult, mode: FixMode) -> FixReport {
        let formatter = EditFormatter::new(&result.sensitive_text.literals);
        let mut fixes = Vec::new();
        for proposal in &result.applied {
            fixes.push(FixEntry { applied: true, ..self.fix_entry(proposal, proposal.original_span, &formatter) });
        }
        for proposal in &result.not_applied {
            // What is left to do is shown where the user will find it, which the written fixes may have moved.
            let span = match mode {
                FixMode::Write => proposal.finding.primary().and_then(|annotation| annotation.span),
                FixMode::Preview => proposal.original_span,
            };
            fixes.push(self.fix_entry(proposal, span, &formatter));
        }

        let patches: Vec<Patch> = result.files.values().map(whole_file_patch).collect();
        let files = self.file_diffs(&patches, &formatter.mask);
        FixReport { format_version: FORMAT_VERSION, written: mode == FixMode::Write, fixes, files }
    }

    /// The entry of a fix that is not applied. `span` is where its finding is to be shown.
    fn fix_entry(&self, proposal: &Proposal, span: Option<Span>, formatter: &EditFormatter) -> FixEntry {
        let Proposal { finding, fix, .. } = proposal;
        let mask = &formatter.mask;
        let caveat = match &fix.safety {
            Safety::Safe => None,
            Safety::Unsafe(sentence) | Safety::Manual(sentence) => Some(self.masked_text(sentence, mask)),
        };
        let next_plan = if fix.next_plan.is_empty() { None } else { Some(self.masked_text(&fix.next_plan, mask)) };
        let patches_to_make_by_hand = if fix.is_manual() { formatter.patcher.patches(fix) } else { None };
        FixEntry {
            rule: finding.rule(),
            fix: FixLevel::of(fix),
            applied: false,
            summary: self.masked_text(&fix.summary, mask),
            caveat,
            next_plan,
            notes: fix.notes.iter().map(|note| self.masked_text(note, mask)).collect(),
            steps: fix.steps.iter().map(|step| self.masked_text(step, mask)).collect(),
            edits: self.file_diffs(&patches_to_make_by_hand.unwrap_or_default(), mask),
            location: finding.primary().map(|annotation| self.fix_location(annotation, span, mask)),
        }
    }

    /// The line of source is left out, because the model that says what to mask in it is gone by now.
    fn fix_location(&self, annotation: &Annotation, span: Option<Span>, mask: &Mask) -> Location {
        let location = self.location(&Model::default(), &Annotation { span, ..annotation.clone() });
        Location {
            source: None,
            address: self.masked_text(&location.address, mask),
            label: self.masked_text(&location.label, mask),
            ..location
        }
    }

    /// Text that may quote the config, without its sensitive literals or any other secret.
    fn masked_text(&self, text: &str, mask: &Mask) -> String {
        self.text(&mask.apply(text))
    }

    /// The patches of one file must be next to each other, in the order of the file.
    fn file_diffs(&self, patches: &[Patch], mask: &Mask) -> Vec<FileDiff> {
        let by_file = patches.chunk_by(|patch, next| patch.file.id == next.file.id);
        by_file.filter_map(|patches| self.file_diff(patches, mask)).collect()
    }

    fn file_diff(&self, patches: &[Patch], mask: &Mask) -> Option<FileDiff> {
        let mut diff = String::new();
        // Each patch shifts the line numbers of those after it on the new side.
        let mut lines_gained: isize = 0;
        for patch in patches {
            let old = DiffSide {
                source: patch.old_text(),
                masked: self.masked_text(patch.old_text(), mask),
                lines_before: patch.lines_before(),
            };
            let new = DiffSide {
                source: &patch.text,
                masked: self.masked_text(&patch.text, mask),
                lines_before: patch.lines_before().saturating_add_signed(lines_gained),
            };
            diff += &hunks(&old, &new);
            lines_gained += new.source.lines().count() as isize - old.source.lines().count() as isize;
        }
        Some(FileDiff { file: self.path(&patches.first()?.file.path), diff })
    }
}

fn whole_file_patch(file: &RewrittenFile) -> Patch {
    Patch { file: file.original.clone(), range: 0..file.original.text.len(), text: file.new_text.clone() }
}
