//! What a fixer proposes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::splice::{self, Splice};
use super::version::Feature;
use crate::model::NodeId;
use crate::source::SourceFile;
use crate::value::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Safety {
    /// The next apply revokes and destroys nothing beyond what the unfixed config would.
    Safe,
    /// With a sentence that says what it risks.
    Unsafe(String),
    /// With a sentence that says why whyplan does not write it. Its edits, if any, are shown instead.
    Manual(String),
}

#[derive(Clone, Debug)]
pub struct Fix {
    /// What it does, as a sentence in the imperative.
    pub summary: String,
    pub safety: Safety,
    /// Completes "The next plan should show ...".
    pub next_plan: String,
    /// What else the user should know, such as an exclusive claim that ends. HCL may follow on further lines.
    pub notes: Vec<String>,
    /// HCL or commands to use by hand, each exactly as it is to be typed.
    pub steps: Vec<String>,
    /// The edit is right whatever a module's inputs are, so its other callers need not have the same finding.
    pub holds_for_any_caller: bool,
    pub(super) edits: Vec<Edit>,
    /// The names that this fix declares, such as `local.x`.
    pub(super) new_names: FxHashSet<Text>,
}

#[derive(Clone, Debug)]
pub(super) struct Edit {
    pub file: Arc<SourceFile>,
    pub splice: Splice,
    /// How many top-level blocks start before it, which tells apart the edits to different blocks.
    pub block: usize,
    /// Whether other such edits to that block can be made at the same time.
    pub shares_block: bool,
    /// The lines around it that can be laid out apart from the rest of the file. `None` if that has a syntax error.
    pub surroundings: Option<Range<usize>>,
    /// The call of the module that is edited, and `None` for the root module.
    pub module: Option<NodeId>,
    pub is_installed: bool,
    /// What the new code needs, and the commands that do its job on an older Terraform.
    pub needs: Option<(Feature, Vec<String>)>,
}

impl Fix {
    pub fn safe(summary: impl Into<String>, next_plan: impl Into<String>) -> Fix {
        Fix {
            summary: summary.into(),
            safety: Safety::Safe,
            next_plan: next_plan.into(),
            notes: Vec::new(),
            steps: Vec::new(),
            holds_for_any_caller: false,
            edits: Vec::new(),
            new_names: FxHashSet::default(),
        }
    }

    pub fn manual(summary: impl Into<String>, reason: impl Into<String>, steps: Vec<String>) -> Fix {
        Fix { safety: Safety::Manual(reason.into()), steps, ..Fix::safe(summary, "") }
    }

    /// For a plan's finding whose fix the config already holds. Nothing is left to do or to say.
    pub fn already_made() -> Fix {
        Fix::manual("", "The config already holds the fix.", Vec::new())
    }

    pub fn is_already_made(&self) -> bool {
        self.summary.is_empty() && self.safety == Fix::already_made().safety
    }

    /// Makes the fix unsafe, or adds to what it risks.
    pub fn risk(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        match &mut self.safety {
            Safety::Safe => self.safety = Safety::Unsafe(sentence),
            Safety::Unsafe(risks) if !risks.contains(&sentence) => risks.extend([" ", &sentence]),
            _ => {}
        }
    }

    /// Leaves the edits to the user. The first reason stands.
    pub fn refuse(&mut self, reason: impl Into<String>) {
        if !self.is_manual() {
            self.safety = Safety::Manual(reason.into());
        }
    }

    pub fn is_manual(&self) -> bool {
        matches!(self.safety, Safety::Manual(_))
    }
}

/// Each edited file with its new text. `None` if the edits do not give valid HCL.
pub(super) fn rewrite<'a>(edits: impl IntoIterator<Item = &'a Edit>) -> Option<Vec<(Arc<SourceFile>, String)>> {
    let whole = |(file, edits): (&Arc<SourceFile>, Vec<&Edit>)| {
        Some((Arc::clone(file), splice::apply(file, 0..file.text.len(), edits.iter().map(|edit| &edit.splice))?))
    };
    by_file(edits).map(whole).collect()
}

/// An edit that several fixes or callers ask for counts once.
pub(super) fn by_file<'a>(
    edits: impl IntoIterator<Item = &'a Edit>,
) -> impl Iterator<Item = (&'a Arc<SourceFile>, Vec<&'a Edit>)> {
    let mut by_file: BTreeMap<&Path, (&Arc<SourceFile>, Vec<&Edit>)> = BTreeMap::new();
    let mut seen = FxHashSet::default();
    for edit in edits.into_iter().filter(|edit| seen.insert((&edit.file.path, &edit.splice))) {
        by_file.entry(&edit.file.path).or_insert((&edit.file, Vec::new())).1.push(edit);
    }
    by_file.into_values()
}
