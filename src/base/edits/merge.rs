//! Builds and evaluates a config that is one version, with some edits taken from the other.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::data_files::MergedFiles;
use super::syntax::{Side, merge_bodies};
use super::{EditedBlock, EditedBody, EditedModule, Edits, Role};
use crate::base::snapshot::Run;
use crate::config::{EvaluatedVariant, Module};
use crate::syntax::{Block, Body};

/// Which side each edit is taken from in one experiment.
#[derive(Clone, Copy)]
struct Choice<'a> {
    main: Side,
    /// The edits that come from the other side.
    flipped: &'a [usize],
}

impl Choice<'_> {
    fn side_of(self, edit: usize) -> Side {
        if self.flipped.contains(&edit) { self.main.pick(Side::New, Side::Old) } else { self.main }
    }
}

impl Edits<'_> {
    /// With [`Side::New`], today's config with the `flipped` edits undone. With [`Side::Old`], the base with only them
    /// made.
    pub fn evaluate(&self, run: Run, main: Side, flipped: &[usize]) -> Option<EvaluatedVariant> {
        let choice = Choice { main, flipped };
        let (main_version, other_version) = main.pick((self.old, self.new), (self.new, self.old));

        let mut replaced = BTreeMap::new();
        for (first, file) in &self.files {
            let mut positions = *first..;
            let merged = file.merged(&mut || positions.next().map_or(main, |edit| choice.side_of(edit)));
            replaced.insert(file.path.clone(), merged);
        }
        let files = MergedFiles { main: main_version.files, other: other_version.files, replaced };

        // Of several modules for one folder, the loader keeps the last.
        let mut modules: Vec<Arc<Module>> = Vec::new();
        for version in [other_version, main_version] {
            modules.extend(version.snapshot.evaluated.modules.values().cloned());
        }
        for module in &self.modules {
            modules.push(Arc::new(self.merged_module(module, choice)));
        }
        let assignments = self.assignments.as_ref().map(|body| self.merged_body(body, choice).attributes);
        run.evaluate(&run.loader(&files).with_modules(modules), &assignments.unwrap_or_default()).ok()
    }

    fn merged_module(&self, module: &EditedModule, choice: Choice) -> Module {
        let mut blocks = module.constant_blocks.clone();
        for edited in &module.edited_blocks {
            match edited {
                EditedBlock::Changed(today, body) => {
                    let body = self.merged_body(body, choice);
                    blocks.push(Arc::new(Block {
                        kind: today.kind.clone(),
                        labels: today.labels.clone(),
                        body,
                        span: today.span,
                    }));
                }
                EditedBlock::OnOneSide(block, side, edit) => {
                    if choice.side_of(*edit) == *side {
                        blocks.push(Arc::clone(block));
                    }
                }
            }
        }
        module.today.with_blocks(&blocks)
    }

    /// Repeats the walk that found the edits, so that the differences come in the order of their positions.
    fn merged_body(&self, body: &EditedBody, choice: Choice) -> Body {
        let mut positions = body.edits.clone();
        merge_bodies(&body.old, &body.new, &mut |difference| {
            let Some(edit) = positions.next() else { return choice.main };
            match self.list.get(edit).map(|found| &found.role) {
                // A supporting edit is taken from whichever side has a value, since an expression of that side may need
                // it.
                Some(Role::Supporting) if difference.new.is_none() => Side::Old,
                Some(Role::Supporting) => Side::New,
                _ => choice.side_of(edit),
            }
        })
    }
}
