//! The declarations of several fixes, looked up by the block that they are about.
//!
//! A block goes by its file and its name in its module, since an edit to a module reaches every call of it.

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

/// A declared change, with the position of its fix.
type Declared<'a> = (usize, &'a Change);

pub struct Declarations<'a> {
    real_path: RealPath<'a>,
    by_block: FxHashMap<(Rc<Path>, Text), Vec<Declared<'a>>>,
    /// By file, the offsets inside the arguments that are respelled.
    respelled: FxHashMap<Rc<Path>, BTreeSet<u32>>,
    /// By file, the end and the start of each edit, with the position of its fix. Edits do not overlap.
    edits: FxHashMap<Rc<Path>, BTreeSet<(usize, usize, usize)>>,
    moves: FxHashMap<&'a str, &'a str>,
}

impl<'a> Declarations<'a> {
    pub fn of(fixes: &[&'a Fix], real_path: RealPath<'a>) -> Declarations<'a> {
        let mut all = Declarations {
            real_path,
            by_block: FxHashMap::default(),
            respelled: FxHashMap::default(),
            edits: FxHashMap::default(),
            moves: FxHashMap::default(),
        };
        for (position, fix) in fixes.iter().enumerate() {
            for declaration in &fix.declarations {
                let path = real_path(&declaration.file);
                match &declaration.change {
                    Change::Respells(span) => {
                        all.respelled.entry(path).or_default().insert(span.start);
                    }
                    change => {
                        all.by_block.entry((path, declaration.block.clone())).or_default().push((position, change))
                    }
                }
            }
            for edit in &fix.edits {
                let range = &edit.splice.range;
                all.edits.entry(real_path(&edit.file)).or_default().insert((range.end, range.start, position));
            }
            for (from, to) in &fix.moves {
                all.moves.insert(from, to);
            }
        }
        all
    }

    fn path_of(&self, model: &Model, span: Span) -> Option<Rc<Path>> {
        let (_, file) = model.config.as_ref()?.files.get(&span.file)?;
        Some((self.real_path)(file))
    }

    /// What the fixes declare about a block of the config before or after them.
    pub fn about(&self, model: &Model, id: NodeId) -> &[Declared<'a>] {
        let node = &model.graph[id];
        let Some(path) = node.span.and_then(|span| self.path_of(model, span)) else { return &[] };
        let prefix = node.module.map_or(0, |call| model.graph[call].symbol.len() + 1);
        let name = node.symbol.get(prefix..).unwrap_or_default();
        self.by_block.get(&(path, name.into())).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, model: &Model, id: NodeId, change: &Change) -> bool {
        self.about(model, id).iter().any(|(_, declared)| *declared == change)
    }

    /// Whether a fix writes something within this span of the old config in another way that means the same.
    pub fn respells(&self, before: &Model, span: Span) -> bool {
        let offsets = self.path_of(before, span).and_then(|path| self.respelled.get(&path));
        offsets.is_some_and(|offsets| offsets.range(span.start..span.end).next().is_some())
    }

    /// The fixes that edit this span of the old config.
    pub fn fixes_editing(&self, before: &Model, span: Span) -> Vec<usize> {
        let Some(edits) = self.path_of(before, span).and_then(|path| self.edits.get(&path)) else { return Vec::new() };
        let range = span.range();
        let touching = edits.range((range.start + 1, 0, 0)..).take_while(|&&(_, start, _)| start <= range.end);
        BTreeSet::from_iter(touching.map(|&(_, _, position)| position)).into_iter().collect()
    }

    /// Where a new `moved` block takes an instance.
    pub fn moved_to(&self, address: &str) -> Option<&'a str> {
        self.moves.get(address).copied()
    }
}
