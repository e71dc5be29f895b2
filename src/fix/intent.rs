//! What a fixer proposes: a [`Fix`], with its edits, how safe it is, and what it means to change.
//!
//! A fixer starts from [`Fix::safe`], adds edits with the methods in `edit/`, and says what they change with those in
//! `declare.rs`. From there a fix can only lose safety: [`Fix::risk`] makes it unsafe and [`Fix::refuse`] manual.

use std::collections::BTreeMap;
use std::mem::Discriminant;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::splice::{self, Splice};
use super::version::Feature;
use crate::analysis::ownership::{Member, Target};
use crate::model::NodeId;
use crate::source::{SourceFile, Span};
use crate::value::Text;

/// Decides whether `whyplan fix` writes a fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Safety {
    /// It is written by default. For any value of the root variables it changes what it declares and nothing else, so
    /// it revokes and destroys nothing more.
    Safe,
    /// It is written only with `--unsafe`. The text says what it risks.
    Unsafe(String),
    /// It is never written, and its edits, if any, are shown instead. The text says why.
    Manual(String),
}

/// The way to end one finding.
#[derive(Clone, Debug)]
pub struct Fix {
    /// What it does, as a sentence in the imperative.
    pub summary: String,
    pub safety: Safety,
    /// Completes the sentence "The next plan should show ...".
    pub next_plan: String,
    /// What else the user should know, such as that an exclusive claim ends. HCL may follow on further lines.
    pub notes: Vec<String>,
    /// HCL or commands to use by hand, each exactly as it is to be typed.
    pub steps: Vec<String>,
    /// Whether the edit is right whatever the module's inputs are. If not, every other call of the module must have
    /// the same finding and need the same edit.
    pub holds_for_any_caller: bool,
    /// Whether its new code has a `for_each`. Terraform refuses computed and sensitive values there, which other
    /// arguments take, so such a fix can fail for a caller that whyplan has not seen. The fixer sets this.
    pub(super) writes_for_each: bool,
    is_already_made: bool,
    pub(super) edits: Vec<Edit>,
    /// The symbols of the blocks and locals that it adds, such as `module.app.local.x`. Two fixes that picked the same
    /// name cannot be applied together.
    pub(super) new_names: FxHashSet<Text>,
    /// The members, each with its set, that it writes a new resource for. Two fixes must not both write one.
    pub(super) new_members: FxHashSet<(Target, Member)>,
    pub(super) basis: Basis,
    /// What it means to change. Any other difference between the old and the new config makes it unsafe.
    pub(super) declarations: Vec<Declaration>,
    /// The `moved` blocks that it writes.
    pub(super) moves: Vec<Move>,
}

/// The evidence that a fix's declared changes are harmless. It decides how the fix is checked for other environments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    /// A finding in the config. The same finding and fix must then arise with the root variables unknown.
    Finding,
    /// What a plan shows of the state. That cannot be repeated with unknown variables, so the fixer itself says on
    /// which root variables it depends, through [`Fix::rely_on_plan`].
    Plan,
}

/// A fixer's statement that it means to change one block in one way.
#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub file: Arc<SourceFile>,
    /// The block's name within its own module, such as `aws_iam_role.app`.
    pub block: Text,
    pub change: Change,
}

/// What a fix does to a block. The proof accepts these differences, and no others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Change {
    /// The code at this span is written in another way that means the same, as when `role = "app"` becomes
    /// `role = aws_iam_role.app.name`. The argument counts as unchanged, also for whatever reads it.
    Respells(Span),
    /// This argument, type of nested block, or setting such as `lifecycle.ignore_changes` is set or removed.
    Sets(Text),
    /// Members of this set, such as grants, rules or routes, move from the block to other resources or the other way.
    /// The set is named as in the catalog.
    MovesMembers(&'static str),
    /// The block's instances get other keys, so its arguments may be written in terms of the new keys.
    Rekeys,
    /// The block is new.
    Adds,
    /// The block is deleted from the config.
    Removes,
}

/// The addresses in a `moved` block, with the enclosing modules in front as in a plan.
#[derive(Clone, Debug)]
pub(super) struct Move {
    pub from: Text,
    pub to: Text,
}

/// One replacement of bytes in a file, with what is needed to decide whether and when it can be made.
#[derive(Clone, Debug)]
pub(super) struct Edit {
    pub file: Arc<SourceFile>,
    pub splice: Splice,
    /// The number, within the file, of the top-level block that it is in or beside. Two fixes that edit the same block
    /// are applied one after the other.
    pub block: usize,
    /// Lifts that restriction between edits that all have it set. See [`Fix::replace_sharing_block`].
    pub shares_block: bool,
    /// The bytes around it that can be formatted apart from the rest of the file. `None` if the file has a syntax
    /// error.
    pub surroundings: Option<Range<usize>>,
    /// The call of the module that is edited. `None` for the root module.
    pub module: Option<NodeId>,
    /// Whether that module was downloaded by `terraform init`.
    pub is_installed: bool,
    /// Set where older versions of Terraform cannot read the new code.
    pub needs: Option<NeededFeature>,
}

/// A feature of the Terraform language that an edit's new code uses.
#[derive(Clone, Debug)]
pub(super) struct NeededFeature {
    pub feature: Feature,
    /// The `terraform state` commands that do the same job on a version without the feature, if there are any.
    pub fallback_commands: Vec<String>,
}

/// What a fix sets out to do, apart from where its edits stand and how it is worded.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Purpose<'a> {
    /// Each block, how it changes, and the argument that is set in it.
    changes: Vec<(&'a Text, Discriminant<Change>, Option<&'a Text>)>,
    moved_to: Vec<&'a Text>,
}

impl Fix {
    pub(super) fn purpose(&self) -> Purpose<'_> {
        let mut changes = Vec::new();
        for Declaration { block, change, .. } in &self.declarations {
            let argument = if let Change::Sets(argument) = change { Some(argument) } else { None };
            changes.push((block, std::mem::discriminant(change), argument));
        }
        Purpose { changes, moved_to: self.moves.iter().map(|moved| &moved.to).collect() }
    }

    /// Starts a fix without edits. It counts as safe until a fixer or a check finds a reason against that.
    pub fn safe(summary: impl Into<String>, next_plan: impl Into<String>) -> Fix {
        Fix {
            summary: summary.into(),
            safety: Safety::Safe,
            next_plan: next_plan.into(),
            notes: Vec::new(),
            steps: Vec::new(),
            holds_for_any_caller: false,
            writes_for_each: false,
            is_already_made: false,
            edits: Vec::new(),
            new_names: FxHashSet::default(),
            new_members: FxHashSet::default(),
            basis: Basis::Finding,
            declarations: Vec::new(),
            moves: Vec::new(),
        }
    }

    /// A fix that the user has to make. `reason` says why whyplan does not write it.
    pub fn manual(summary: impl Into<String>, reason: impl Into<String>, steps: Vec<String>) -> Fix {
        Fix { safety: Safety::Manual(reason.into()), steps, ..Fix::safe(summary, "") }
    }

    /// The answer for a finding in a plan that was made before the config was fixed. Nothing is left to do or to
    /// report.
    pub fn already_made() -> Fix {
        Fix { is_already_made: true, ..Fix::manual("", "The config already holds the fix.", Vec::new()) }
    }

    /// Records what the fix risks, which makes a safe fix unsafe. A manual fix stays as it is.
    pub fn risk(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        match &mut self.safety {
            Safety::Safe => self.safety = Safety::Unsafe(sentence),
            Safety::Unsafe(risks) => {
                // Several instances or checks may find the same risk, and the user needs to read it once.
                if !risks.contains(&sentence) {
                    risks.push(' ');
                    risks.push_str(&sentence);
                }
            }
            Safety::Manual(_) => {}
        }
    }

    /// Makes the fix manual, so that its edits are shown and not written. Only the first reason is kept.
    pub fn refuse(&mut self, reason: impl Into<String>) {
        if !self.is_manual() {
            self.safety = Safety::Manual(reason.into());
        }
    }

    pub fn is_safe(&self) -> bool {
        self.safety == Safety::Safe
    }

    pub fn is_manual(&self) -> bool {
        matches!(self.safety, Safety::Manual(_))
    }

    pub fn is_already_made(&self) -> bool {
        self.is_already_made
    }

    /// The file of each edit. A file with several edits comes several times.
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.edits.iter().map(|edit| &edit.file)
    }

    /// The catalog's names of the sets whose members it moves between resources.
    pub(super) fn moved_sets(&self) -> impl Iterator<Item = &'static str> {
        self.declarations.iter().filter_map(|declaration| match declaration.change {
            Change::MovesMembers(set) => Some(set),
            _ => None,
        })
    }

    pub(super) fn moves_members(&self) -> bool {
        self.moved_sets().next().is_some()
    }

    /// The features of the Terraform language that its new code needs.
    pub(super) fn features(&self) -> impl Iterator<Item = Feature> {
        self.edits.iter().filter_map(|edit| edit.needs.as_ref()).map(|needed| needed.feature)
    }

    /// Whether both fixes write the same text to the same places, in the same order.
    pub(super) fn has_the_edits_of(&self, other: &Fix) -> bool {
        self.edits.iter().map(Edit::path_and_splice).eq(other.edits.iter().map(Edit::path_and_splice))
    }
}

impl Edit {
    /// What makes two edits the same, whichever fix or module call they were made for.
    fn path_and_splice(&self) -> (&Path, &Splice) {
        (&self.file.path, &self.splice)
    }
}

/// The edits to one file.
pub(super) struct FileEdits<'a> {
    pub file: &'a Arc<SourceFile>,
    pub edits: Vec<&'a Edit>,
}

impl FileEdits<'_> {
    /// The new text of a range of whole lines. `None` if the edits overlap or do not give valid HCL.
    pub fn apply_to(&self, lines: Range<usize>) -> Option<String> {
        let splices: Vec<&Splice> = self.edits.iter().map(|edit| &edit.splice).collect();
        splice::apply(self.file, lines, &splices)
    }
}

/// Groups edits by file, in the order of the paths. An edit that several fixes or module calls ask for counts once.
pub(super) fn by_file<'a>(edits: impl IntoIterator<Item = &'a Edit>) -> Vec<FileEdits<'a>> {
    let mut by_path: BTreeMap<&Path, FileEdits> = BTreeMap::new();
    let mut seen = FxHashSet::default();
    for edit in edits {
        if seen.insert(edit.path_and_splice()) {
            let group = by_path.entry(&edit.file.path).or_insert(FileEdits { file: &edit.file, edits: Vec::new() });
            group.edits.push(edit);
        }
    }
    by_path.into_values().collect()
}

/// Each edited file with its whole new text. `None` if the edits overlap or do not give valid HCL.
pub(super) fn rewrite<'a>(edits: impl IntoIterator<Item = &'a Edit>) -> Option<Vec<(Arc<SourceFile>, String)>> {
    let mut rewritten = Vec::new();
    for file_edits in by_file(edits) {
        let new_text = file_edits.apply_to(0..file_edits.file.text.len())?;
        rewritten.push((Arc::clone(file_edits.file), new_text));
    }
    Some(rewritten)
}
