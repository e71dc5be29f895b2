//! What `whyplan fix` did, and the fix that goes with a finding.

use serde::Serialize;
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffableStr, TextDiff};

use super::{Builder, Edit, FORMAT_VERSION, Finding, FixLevel, Location, Region, RuleId};
use crate::analysis::Annotation;
use crate::fix::{Fix, Mask, Outcome, Patch, Patcher, Proposal, Safety, sensitive_literals};
use crate::model::Model;
use crate::source::Span;
use crate::value::Secrets;

/// Whether a run of `whyplan fix` changes the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixMode {
    Write,
    /// `--diff`.
    Preview,
}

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

/// What a finding in a report says about its fix.
#[derive(Clone, Debug)]
pub struct ShownFix {
    level: FixLevel,
    edits: Vec<Edit>,
}

impl Default for ShownFix {
    fn default() -> ShownFix {
        ShownFix { level: FixLevel::Manual, edits: Vec::new() }
    }
}

impl Finding {
    pub fn set_fix(&mut self, fix: ShownFix) {
        self.fix = fix.level;
        self.edits = fix.edits;
    }
}

/// What it takes to show the edits of one report.
pub struct Preview {
    mask: Mask,
    patcher: Patcher,
}

impl Preview {
    pub fn new(sensitive_literals: &[String]) -> Preview {
        Preview { mask: Mask::new(sensitive_literals), patcher: Patcher::default() }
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
    pub fn fixes(&self, outcome: &Outcome, mode: FixMode) -> FixReport {
        let written = mode == FixMode::Write;
        let preview = Preview::new(&outcome.sensitive_literals);
        let applied = outcome.applied.iter().map(|proposal| self.entry(proposal, true, written, &preview));
        let left = outcome.left.iter().map(|proposal| self.entry(proposal, false, written, &preview));
        let whole = outcome.files.values();
        let whole =
            whole.map(|(file, text)| Patch { file: file.clone(), range: 0..file.text.len(), text: text.clone() });
        let files = self.diffs(&whole.collect::<Vec<_>>(), &preview.mask);
        FixReport { format_version: FORMAT_VERSION, written, fixes: applied.chain(left).collect(), files }
    }

    fn entry(
        &self,
        proposal: &Proposal,
        applied: bool,
        written: bool,
        Preview { mask, patcher }: &Preview,
    ) -> FixEntry {
        let Proposal { finding, fix, first_seen, .. } = proposal;
        let text = |text: &String| self.text(&mask.apply(text));
        let by_hand = fix.is_manual().then(|| patcher.patches(fix)).flatten().unwrap_or_default();
        let location = finding.primary().map(|annotation| {
            // What is left to do is shown in the file as it is now.
            let span = if written && !applied { annotation.span } else { *first_seen };
            let location = self.location(&Model::default(), &Annotation { span, ..annotation.clone() });
            Location { source: None, address: text(&location.address), label: text(&location.label), ..location }
        });
        FixEntry {
            rule: finding.rule(),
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
            edits: self.diffs(&by_hand, mask),
            location,
        }
    }

    fn diffs(&self, patches: &[Patch], mask: &Mask) -> Vec<FileDiff> {
        let of_file = |patches: &[Patch]| {
            let (mut diff, mut gained) = (String::new(), 0);
            for patch in patches {
                let side = |source, lines_before| Side { source, masked: self.text(&mask.apply(source)), lines_before };
                let old = side(patch.old_text(), patch.lines_before());
                let new = side(&patch.text, patch.lines_before().saturating_add_signed(gained));
                diff += &hunks(&old, &new);
                gained += new.source.lines().count() as isize - old.source.lines().count() as isize;
            }
            Some(FileDiff { file: self.path(&patches.first()?.file.path), diff })
        };
        patches.chunk_by(|one, next| one.file.id == next.file.id).filter_map(of_file).collect()
    }

    pub fn preview(&self, model: &Model) -> Preview {
        Preview::new(&sensitive_literals(model, self.sources))
    }

    /// The edits take some parsing, so they are made only for a preview.
    pub fn shown_fix(&self, fix: &Fix, preview: Option<&Preview>) -> ShownFix {
        let edits = match preview {
            Some(preview) if !fix.is_manual() => self.edits(fix, preview),
            _ => Vec::new(),
        };
        ShownFix { level: FixLevel::of(fix), edits }
    }

    fn edits(&self, fix: &Fix, Preview { mask, patcher }: &Preview) -> Vec<Edit> {
        let edits: Vec<Edit> =
            patcher.patches(fix).iter().flatten().flat_map(|patch| self.changed_lines(patch)).collect();
        // A masked edit would write the mask into the config.
        if edits.iter().all(|edit| self.text(&mask.apply(&edit.text)) == edit.text) { edits } else { Vec::new() }
    }

    fn changed_lines(&self, patch: &Patch) -> Vec<Edit> {
        let file = &patch.file;
        let [old, new] = [patch.old_text(), &patch.text].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let start = |index: usize| {
            file.line_span((patch.lines_before() + index + 1) as u32).map_or(file.text.len() as u32, |line| line.start)
        };
        let changes = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
        let edit = |change: &DiffOp| {
            let span =
                Span { file: file.id, start: start(change.old_range().start), end: start(change.old_range().end) };
            let text = new.get(change.new_range()).unwrap_or_default().concat();
            Edit { file: self.path(&file.path), region: Region::of(file, span), text }
        };
        changes.iter().filter(|change| change.tag() != similar::DiffTag::Equal).map(edit).collect()
    }
}

/// One side of a diff.
struct Side<'a> {
    source: &'a str,
    masked: String,
    /// How many lines come before it in its file.
    lines_before: usize,
}

/// A unified diff of the masked lines. The source is compared, so that a change behind a mask still shows as one.
fn hunks(old: &Side, new: &Side) -> String {
    let old_lines = old.masked.tokenize_lines();
    let new_lines = new.masked.tokenize_lines();
    let mut diff = TextDiff::from_lines(old.source, new.source);
    // A secret of several lines may be masked as one, and then the lines no longer correspond.
    if old_lines.len() != old.source.tokenize_lines().len() || new_lines.len() != new.source.tokenize_lines().len() {
        diff = TextDiff::from_lines(old.masked.as_str(), new.masked.as_str());
    }
    let in_file = |op: &DiffOp| DiffOp::Replace {
        old_index: old.lines_before + op.old_range().start,
        old_len: op.old_range().len(),
        new_index: new.lines_before + op.new_range().start,
        new_len: op.new_range().len(),
    };
    let mut text = String::new();
    for hunk in diff.unified_diff().iter_hunks() {
        let header = UnifiedHunkHeader::new(&hunk.ops().iter().map(in_file).collect::<Vec<_>>());
        text += &format!("{header}\n");
        for change in hunk.iter_changes() {
            let before = change.old_index().and_then(|index| old_lines.get(index));
            let after = change.new_index().and_then(|index| new_lines.get(index));
            let line = match (before, after) {
                // The lines around it may give a secret away on one side only.
                (Some(_), Some(after)) if after.contains(Secrets::PLACEHOLDER) => after,
                (Some(line), _) | (None, Some(line)) => line,
                (None, None) => continue,
            };
            text += &format!("{}{line}", change.tag());
            if change.missing_newline() {
                text += "\n\\ No newline at end of file\n";
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_behind_a_mask_is_a_changed_line() {
        let side = |source| Side { source, masked: "a = 1\npin = (sensitive value)\n".into(), lines_before: 4 };
        let diff = hunks(&side("a = 1\npin = 1234\n"), &side("a = 1\npin = 5678\n"));
        assert_eq!(diff, "@@ -5,2 +5,2 @@\n a = 1\n-pin = (sensitive value)\n+pin = (sensitive value)\n");
    }
}
