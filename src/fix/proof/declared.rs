//! Indexes what a batch of fixes declares and edits, so that the proof can look it up for each block of the config.
//!
//! A block is identified by its file and its name within its module, since an edit to a module affects every call of
//! it. A declaration about `aws_iam_role.app` thus covers `module.a.aws_iam_role.app` and `module.b.aws_iam_role.app`.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::RealPath;
use crate::fix::Fix;
use crate::fix::intent::Change;
use crate::model::{Model, NodeId};
use crate::source::Span;
use crate::value::Text;

pub struct Declarations<'a> {
    real_path: RealPath<'a>,
    files: FxHashMap<Rc<Path>, FileDeclarations<'a>>,
    /// The new address of each instance that a new `moved` block names, by the old one.
    moves: FxHashMap<&'a str, &'a str>,
}

/// A change that one fix of the batch declares.
#[derive(Clone, Copy)]
pub struct DeclaredChange<'a> {
    pub fix_position: usize,
    pub change: &'a Change,
}

/// What the batch does to one file. All offsets are in the text before the edits.
#[derive(Default)]
struct FileDeclarations<'a> {
    /// Every change but [`Change::Respells`], by the name of the block.
    changes_by_block: FxHashMap<Text, Vec<DeclaredChange<'a>>>,
    /// Where each span in a [`Change::Respells`] starts.
    respelled_offsets: BTreeSet<u32>,
    edits: BTreeSet<EditedRange>,
}

/// These sort by their end. Edits do not overlap, so that is the order of their starts too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct EditedRange {
    end: usize,
    start: usize,
    fix_position: usize,
}

impl<'a> Declarations<'a> {
    pub fn of(fixes: &[&'a Fix], real_path: RealPath<'a>) -> Declarations<'a> {
        let mut declarations = Declarations { real_path, files: FxHashMap::default(), moves: FxHashMap::default() };
        for (fix_position, fix) in fixes.iter().enumerate() {
            declarations.add(fix_position, fix);
        }
        declarations
    }

    fn add(&mut self, fix_position: usize, fix: &'a Fix) {
        for declaration in &fix.declarations {
            let file = self.files.entry((self.real_path)(&declaration.file)).or_default();
            if let Change::Respells(span) = declaration.change {
                file.respelled_offsets.insert(span.start);
            } else {
                let changes = file.changes_by_block.entry(declaration.block.clone()).or_default();
                changes.push(DeclaredChange { fix_position, change: &declaration.change });
            }
        }
        for edit in &fix.edits {
            let file = self.files.entry((self.real_path)(&edit.file)).or_default();
            let range = &edit.splice.range;
            file.edits.insert(EditedRange { end: range.end, start: range.start, fix_position });
        }
        for moved in &fix.moves {
            self.moves.insert(&moved.from, &moved.to);
        }
    }

    /// What the batch does to the file that a span of this model is in.
    fn in_file_of(&self, model: &Model, span: Span) -> Option<&FileDeclarations<'a>> {
        let (_, file) = model.config.as_ref()?.files.get(&span.file)?;
        self.files.get(&(self.real_path)(file))
    }

    /// What the fixes declare about a block. The model may be the one before them or the one after.
    pub fn about(&self, model: &Model, block: NodeId) -> &[DeclaredChange<'a>] {
        let node = &model.graph[block];
        let Some(file) = node.span.and_then(|span| self.in_file_of(model, span)) else { return &[] };
        let module_prefix_length = node.module.map_or(0, |call| model.graph[call].symbol.len() + ".".len());
        let name_in_module = node.symbol.get(module_prefix_length..).unwrap_or_default();
        file.changes_by_block.get(name_in_module).map_or(&[], Vec::as_slice)
    }

    /// The position of the first fix that declares this change to a block.
    pub fn fix_declaring(&self, model: &Model, block: NodeId, change: &Change) -> Option<usize> {
        let declared = self.about(model, block).iter().find(|declared| declared.change == change)?;
        Some(declared.fix_position)
    }

    pub fn declares(&self, model: &Model, block: NodeId, change: &Change) -> bool {
        self.fix_declaring(model, block, change).is_some()
    }

    /// Whether a fix declares that code within this span of the old config is rewritten to mean the same.
    pub fn respells(&self, before: &Model, span: Span) -> bool {
        let Some(file) = self.in_file_of(before, span) else { return false };
        file.respelled_offsets.range(span.start..span.end).next().is_some()
    }

    /// The positions, in order, of the fixes with an edit in this span of the old config or directly after it.
    pub fn fixes_editing(&self, before: &Model, span: Span) -> Vec<usize> {
        let Some(file) = self.in_file_of(before, span) else { return Vec::new() };
        let range = span.range();
        let ending_after_start = file.edits.range(EditedRange { end: range.start + 1, start: 0, fix_position: 0 }..);
        let touching = ending_after_start.take_while(|edit| edit.start <= range.end);
        let positions: BTreeSet<usize> = touching.map(|edit| edit.fix_position).collect();
        positions.into_iter().collect()
    }

    /// The address to which a new `moved` block takes an instance.
    pub fn moved_to(&self, address: &str) -> Option<&'a str> {
        self.moves.get(address).copied()
    }
}
