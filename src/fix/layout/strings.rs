//! Collects the spans of quoted strings, heredocs and block labels, inside which formatting must change nothing.

use crate::source::Span;
use crate::syntax::{Block, Body, Expr, ExprKind};

pub fn collect_from_block(block: &Block, spans: &mut Vec<Span>) {
    spans.extend(block.labels.iter().map(|label| label.span));
    collect_from_body(&block.body, spans);
}

pub fn collect_from_body(body: &Body, spans: &mut Vec<Span>) {
    for attribute in &body.attributes {
        collect_from_expression(&attribute.value, spans);
    }
    for block in &body.blocks {
        collect_from_block(block, spans);
    }
}

fn collect_from_expression(expr: &Expr, spans: &mut Vec<Span>) {
    match expr.kind {
        ExprKind::String(_) | ExprKind::Template(_) => spans.push(expr.span),
        _ => expr.for_each_child(&mut |child| collect_from_expression(child, spans)),
    }
}
