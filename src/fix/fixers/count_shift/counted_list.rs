//! Recognises a block with one instance for each element of a list: `count = length(LIST)`, with `LIST[count.index]` in
//! its arguments.

use crate::fix::fixers::expressions::{call_arguments, index_of};
use crate::fix::site::Site;
use crate::source::Span;
use crate::syntax::{Expr, ExprKind};

#[derive(Clone, Copy)]
pub struct CountedList<'a> {
    /// The block with the `count`.
    pub site: Site<'a>,
    pub list: &'a Expr,
    /// From `count = condition ? length(LIST) : 0`.
    pub condition: Option<&'a Expr>,
}

impl<'a> CountedList<'a> {
    pub fn read(site: Site<'a>) -> Option<CountedList<'a>> {
        let mut length = site.value("count")?.unwrapped();
        let mut condition = None;
        if let ExprKind::Conditional(conditional) = &length.kind
            && site.text(conditional.otherwise.span) == "0"
        {
            condition = Some(&conditional.condition);
            length = &conditional.then;
        }
        let [list] = call_arguments(length, "length")? else { return None };
        Some(CountedList { site, list, condition })
    }

    /// The source of the list.
    pub fn source(&self) -> &'a str {
        self.site.text(self.list.span)
    }

    /// Each place in a block that reads the instance's own element of the list.
    pub fn element_reads(&self, block: Site) -> Vec<Span> {
        let mut spans = Vec::new();
        block.block.body.walk(&mut |expr| spans.extend(self.element_read_in(expr)));
        spans
    }

    /// The start of an expression, if that is `LIST[count.index]` or `element(LIST, count.index)`.
    pub fn element_read_in(&self, expr: &Expr) -> Option<Span> {
        match &expr.kind {
            ExprKind::Traversal(_, steps) => {
                let step = steps.iter().find(|step| {
                    let before_step = self.site.text(Span { end: step.span.start, ..expr.span });
                    before_step == self.source() && index_of(step).is_some_and(|index| self.is_count_index(index))
                })?;
                Some(Span { end: step.span.end, ..expr.span })
            }
            ExprKind::Call(_) => {
                let [list, index] = call_arguments(expr, "element")? else { return None };
                let reads_element = self.site.text(list.span) == self.source() && self.is_count_index(index);
                if reads_element { Some(expr.span) } else { None }
            }
            _ => None,
        }
    }

    fn is_count_index(&self, expr: &Expr) -> bool {
        self.site.text(expr.span) == "count.index"
    }
}
