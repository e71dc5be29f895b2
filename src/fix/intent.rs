//! What a fixer proposes.

use std::collections::BTreeMap;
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Safety {
    /// In any environment, it changes what it declares and nothing else, and so revokes and destroys nothing more.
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
    /// Whether its new code has a `for_each`. Terraform refuses computed and sensitive values there, which other
    /// arguments take, so such a fix can fail for a caller that whyplan has not seen. The fixer sets this.
    pub(super) writes_for_each: bool,
    is_already_made: bool,
    pub(super) edits: Vec<Edit>,
    /// The names that this fix declares, such as `local.x`.
    pub(super) new_names: FxHashSet<Text>,
    /// The grants that it writes a new resource for.
    pub(super) new_members: FxHashSet<(Target, Member)>,
    pub(super) basis: Basis,
    /// What it means to change. Any other difference makes it unsafe.
    pub(super) declarations: Vec<Declaration>,
    /// The old and the new address in each of its `moved` blocks.
    pub(super) moves: Vec<(Text, Text)>,
}

/// What shows that the declared changes are harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    /// A finding in the config, which must then hold with the root variables unknown too.
    Finding,
    /// What a plan shows of the state. The fixer itself says whether the fix holds for other states.
    Plan,
}

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub file: Arc<SourceFile>,
    /// As its own module names it.
    pub block: Text,
    pub change: Change,
}

/// What a fix does to a block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Change {
    /// The argument around this span names the same thing in another way, so what reads it keeps its meaning too.
    Respells(Span),
    /// An argument, a kind of nested block or a setting such as `lifecycle.ignore_changes` is set or removed.
    Sets(Text),
    /// The grants, rules or routes that it lists go to other resources, or come from them.
    /// The set is named as in the catalog.
    MovesMembers(&'static str),
    /// Its instances get other keys.
    Rekeys,
    Adds,
    Removes,
}

#[derive(Clone, Debug)]
pub(super) struct Edit {
    pub file: Arc<SourceFile>,
    pub splice: Splice,
    /// The number of the top-level block that it is in or beside, which tells apart the edits to different blocks.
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

    pub fn manual(summary: impl Into<String>, reason: impl Into<String>, steps: Vec<String>) -> Fix {
        Fix { safety: Safety::Manual(reason.into()), steps, ..Fix::safe(summary, "") }
    }

    /// For a plan's finding whose fix the config already holds. Nothing is left to do or to say.
    pub fn already_made() -> Fix {
        Fix { is_already_made: true, ..Fix::manual("", "The config already holds the fix.", Vec::new()) }
    }

    pub fn is_already_made(&self) -> bool {
        self.is_already_made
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

    pub fn is_safe(&self) -> bool {
        self.safety == Safety::Safe
    }

    /// The kinds of set whose members it moves between resources.
    pub(super) fn moved_sets(&self) -> impl Iterator<Item = &'static str> {
        self.declarations.iter().filter_map(|declaration| match declaration.change {
            Change::MovesMembers(set) => Some(set),
            _ => None,
        })
    }

    pub(super) fn moves_members(&self) -> bool {
        self.moved_sets().next().is_some()
    }

    /// What its new code needs of Terraform.
    pub(super) fn features(&self) -> impl Iterator<Item = Feature> {
        self.edits.iter().filter_map(|edit| Some(edit.needs.as_ref()?.0))
    }

    pub(super) fn has_the_edits_of(&self, other: &Fix) -> bool {
        let [ours, theirs] = [self, other].map(|fix| fix.edits.iter().map(|edit| (&edit.file.path, &edit.splice)));
        ours.eq(theirs)
    }

    /// The files that it edits.
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.edits.iter().map(|edit| &edit.file)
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
