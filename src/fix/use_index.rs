//! Where a module refers to each name. It is indexed once, since every fix asks.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::config::{Module, split_reference};
use crate::syntax::{Block, Body, Expr};

#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    /// At the top level.
    pub block: &'a Block,
    pub expr: &'a Expr,
    /// The expression directly around it.
    pub parent: Option<&'a Expr>,
}

/// By a name such as `local.x`, in the order of the source.
pub(super) type Index<'a> = FxHashMap<String, Vec<Mention<'a>>>;

/// Indexes each module when it is first asked about.
#[derive(Default)]
pub struct UseIndex<'a>(RefCell<FxHashMap<*const Module, Index<'a>>>);

impl<'a> UseIndex<'a> {
    pub(super) fn of(&self, module: &'a Module, name: &str) -> Vec<Mention<'a>> {
        let blocks = || module.files.iter().flat_map(|file| &file.blocks).map(AsRef::as_ref);
        let mut modules = self.0.borrow_mut();
        modules.entry(module).or_insert_with(|| index(blocks(), &|_| true)).get(name).cloned().unwrap_or_default()
    }
}

/// `wants` is asked about the first word of each reference.
pub(super) fn index<'a>(blocks: impl IntoIterator<Item = &'a Block>, wants: &dyn Fn(&str) -> bool) -> Index<'a> {
    let mut index = Index::default();
    for block in blocks {
        in_body(&block.body, &mut |expr, parent| {
            if expr.as_reference().is_some_and(|(root, _)| wants(root))
                && let Some((name, _)) = split_reference(expr)
            {
                index.entry(name).or_default().push(Mention { block, expr, parent });
            }
        });
    }
    index
}

type Visit<'v, 'a> = &'v mut dyn FnMut(&'a Expr, Option<&'a Expr>);

fn in_body<'a>(body: &'a Body, visit: Visit<'_, 'a>) {
    body.attributes.iter().for_each(|attribute| in_expression(&attribute.value, None, visit));
    body.blocks.iter().for_each(|block| in_body(&block.body, visit));
}

fn in_expression<'a>(expr: &'a Expr, parent: Option<&'a Expr>, visit: Visit<'_, 'a>) {
    visit(expr, parent);
    expr.for_each_child(&mut |child| in_expression(child, Some(expr), visit));
}
