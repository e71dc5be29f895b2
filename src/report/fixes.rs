//! What `whyplan fix` did, and the fix that goes with a finding.

use serde::Serialize;
use similar::TextDiff;

use super::{Builder, Edit, FORMAT_VERSION, Finding, FixLevel, Location, Region, RuleId};
use crate::analysis;
use crate::fix::{Context, Fix, Mask, Outcome, Proposal, Safety, propose, sensitive_literals};
use crate::model::Model;
use crate::source::{SourceFile, Span};

#[derive(Debug, Serialize)]
pub struct FixReport {
    pub format_version: u32,
    /// False for a preview.
    pub written: bool,
    pub fixes: Vec<FixEntry>,
    pub files: Vec<FileDiff>,
}

#[derive(Debug, Serialize)]
pub struct FixEntry {
    pub rule: RuleId,
    pub fix: FixLevel,
    pub applied: bool,
    pub summary: String,
    /// What an unsafe fix risks, or why a manual one is manual.
    pub caveat: Option<String>,
    pub next_plan: Option<String>,
    pub notes: Vec<String>,
    /// For a manual fix: commands or HCL, and the edits that whyplan did not make.
    pub steps: Vec<String>,
    pub edits: Vec<FileDiff>,
    pub location: Option<Location>,
}

#[derive(Debug, Serialize)]
pub struct FileDiff {
    pub file: String,
    /// The hunks of a unified diff, with sensitive values masked.
    pub diff: String,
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
    pub fn fixes(&self, outcome: &Outcome, written: bool) -> FixReport {
        let mask = Mask::new(&outcome.sensitive_literals);
        let applied = outcome.applied.iter().map(|proposal| self.entry(proposal, true, &mask));
        let left = outcome.left.iter().map(|proposal| self.entry(proposal, false, &mask));
        let files = outcome.files.values().map(|(file, text)| self.diff(file, text, &mask)).collect();
        FixReport { format_version: FORMAT_VERSION, written, fixes: applied.chain(left).collect(), files }
    }

    fn entry(&self, Proposal { finding, fix, .. }: &Proposal, applied: bool, mask: &Mask) -> FixEntry {
        let text = |text: &String| self.text(&mask.apply(text));
        let by_hand = fix.is_manual().then(|| fix.rewritten()).flatten().unwrap_or_default();
        let location =
            finding.parties.first().map(|party| Location { source: None, ..self.location(&Model::default(), party) });
        FixEntry {
            rule: finding.rule,
            fix: FixLevel::of(fix),
            applied,
            summary: text(&fix.summary),
            caveat: match &fix.safety {
                Safety::Safe => None,
                Safety::Unsafe(sentence) | Safety::Manual(sentence) => Some(text(sentence)),
            },
            next_plan: Some(&fix.next_plan).filter(|it| !it.is_empty()).map(text),
            notes: fix.notes.iter().map(text).collect(),
            steps: fix.steps.iter().map(text).collect(),
            edits: by_hand.iter().map(|(file, new)| self.diff(file, new, mask)).collect(),
            location,
        }
    }

    fn diff(&self, file: &SourceFile, new: &str, mask: &Mask) -> FileDiff {
        let [old, new] = [&file.text, new].map(|text| self.text(&mask.apply(text)));
        FileDiff { file: self.path(&file.path), diff: TextDiff::from_lines(&old, &new).unified_diff().to_string() }
    }

    /// Without a config to edit, the fix is manual. The edits take a parse of each file, so they are made only if wanted.
    pub fn finding_with_fix(
        &self,
        model: &Model,
        cx: Option<Context>,
        finding: &analysis::Finding,
        wants_edits: bool,
    ) -> Finding {
        let mut reported = self.finding(model, finding);
        if let Some(fix) = cx.and_then(|cx| propose(cx, finding)) {
            self.add_fix(&mut reported, model, &fix, wants_edits);
        }
        reported
    }

    fn add_fix(&self, finding: &mut Finding, model: &Model, fix: &Fix, wants_edits: bool) {
        finding.fix = FixLevel::of(fix);
        if !wants_edits || fix.is_manual() {
            return;
        }
        let files = fix.rewritten().unwrap_or_default();
        let edits: Vec<Edit> = files.iter().flat_map(|(file, new)| self.edits(file, new)).collect();
        let mask = Mask::new(&sensitive_literals(model, self.sources));
        // A masked edit would write the mask into the config.
        if edits.iter().all(|edit| self.text(&mask.apply(&edit.text)) == edit.text) {
            finding.edits = edits;
        }
    }

    fn edits(&self, file: &SourceFile, new: &str) -> Vec<Edit> {
        let lines: Vec<&str> = new.split_inclusive('\n').collect();
        let old_lines: Vec<&str> = file.text.split_inclusive('\n').collect();
        let start = |index: usize| file.line_span(index as u32 + 1).map_or(file.text.len() as u32, |line| line.start);
        let changes = similar::capture_diff_slices(similar::Algorithm::Myers, &old_lines, &lines);
        let edit = |change: &similar::DiffOp| {
            let span =
                Span { file: file.id, start: start(change.old_range().start), end: start(change.old_range().end) };
            let text = lines.get(change.new_range()).unwrap_or_default().concat();
            Edit { file: self.path(&file.path), region: Region::of(file, span), text }
        };
        changes.iter().filter(|change| change.tag() != similar::DiffTag::Equal).map(edit).collect()
    }
}
