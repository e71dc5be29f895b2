//! Finds the places where a module's source refers to a name such as `local.x` or `aws_iam_role.app`.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::config::{Module, split_reference};
use crate::syntax::{Block, Body, Expr};

/// One reference in the source. It belongs to no particular call of its module.
#[derive(Clone, Copy)]
pub(super) struct IndexedUse<'a> {
    /// The top-level block that it is in.
    pub block: &'a Block,
    pub expr: &'a Expr,
    /// The expression directly around it, if it is not the whole value of an argument.
    pub parent: Option<&'a Expr>,
}

/// References by the name that they start with, each list in the order of the source.
pub(super) type UsesByName<'a> = FxHashMap<String, Vec<IndexedUse<'a>>>;

/// The references of each module, collected when a fixer first asks about that module.
///
/// Nearly every fix looks some name up, so walking the module each time would be quadratic in its size.
#[derive(Default)]
pub struct UseIndex<'a> {
    /// A module is identified by its address in memory, which all of its calls share.
    by_module: RefCell<FxHashMap<*const Module, UsesByName<'a>>>,
}

impl<'a> UseIndex<'a> {
    pub(super) fn uses_of(&self, module: &'a Module, name: &str) -> Vec<IndexedUse<'a>> {
        let mut by_module = self.by_module.borrow_mut();
        let uses = by_module.entry(module).or_insert_with(|| uses_in_module(module));
        uses.get(name).cloned().unwrap_or_default()
    }
}

fn uses_in_module(module: &Module) -> UsesByName<'_> {
    let mut uses = UsesByName::default();
    for block in module.files.iter().flat_map(|file| &file.blocks) {
        collect_from_body(block, &block.body, &mut uses);
    }
    uses
}

/// The references in one top-level block, its nested blocks included.
pub(super) fn uses_in_block(block: &Block) -> UsesByName<'_> {
    let mut uses = UsesByName::default();
    collect_from_body(block, &block.body, &mut uses);
    uses
}

fn collect_from_body<'a>(block: &'a Block, body: &'a Body, uses: &mut UsesByName<'a>) {
    for attribute in &body.attributes {
        collect_from_expression(block, &attribute.value, None, uses);
    }
    for nested in &body.blocks {
        collect_from_body(block, &nested.body, uses);
    }
}

fn collect_from_expression<'a>(block: &'a Block, expr: &'a Expr, parent: Option<&'a Expr>, uses: &mut UsesByName<'a>) {
    if let Some((name, _)) = split_reference(expr) {
        uses.entry(name).or_default().push(IndexedUse { block, expr, parent });
    }
    expr.for_each_child(&mut |child| collect_from_expression(block, child, Some(expr), uses));
}
