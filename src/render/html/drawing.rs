//! The graph of causes as SVG: a column for each depth and a row for each leaf.

use maud::{Markup, html};

use super::changes::anchor;
use crate::render::graph::{Graph, Kind, Node};
use crate::render::words::{self, one_line};
use crate::report::PlanReport;
use crate::report::counted;

const MAX_NODES: usize = 120;
/// A longer label loses its middle.
const MAX_CHARS: usize = 40;
/// Pixels for one character of the 12px monospace font, rounded up.
const CHAR_WIDTH: f64 = 7.3;
const PADDING: usize = 10;
const NODE_HEIGHT: usize = 40;
const ROW_HEIGHT: usize = 50;
const COLUMN_GAP: usize = 36;

#[derive(Clone, Copy, Default)]
struct Frame {
    x: usize,
    y: usize,
    width: usize,
}

pub fn section(number: usize, plan: &PlanReport) -> Markup {
    let graph = Graph::of(plan, MAX_NODES);
    let frames = layout(&graph.nodes);
    let width = frames.iter().map(|frame| frame.x + frame.width + 1).max().unwrap_or(0);
    let height = frames.last().map_or(0, |frame| frame.y + NODE_HEIGHT + 1);
    html! {
        @if !frames.is_empty() {
            h2 { "From cause to effect" }
            div.scroll {
                // It shrinks to the page, but not so far that it cannot be read.
                svg viewBox={"0 0 " (width) " " (height)} style={"max-width:" (width) "px;min-width:" (width * 3 / 4) "px"} {
                    @for (node, frame) in graph.nodes.iter().zip(&frames) {
                        @if let Some(parent) = node.parent.and_then(|parent| frames.get(parent)) { (edge(*parent, *frame)) }
                        @match node.kind {
                            Kind::Change(action, index) => {
                                a href={"#" (anchor(number, index))} { (boxed(words::action(action), node, *frame)) }
                            }
                            Kind::Cause => (boxed("cause", node, *frame)),
                            Kind::Loss => (boxed("loses", node, *frame)),
                            Kind::More => (boxed("more", node, *frame)),
                        }
                    }
                }
            }
            @if graph.left_out > 0 { p.muted { "Not drawn: " (counted(graph.left_out, "more root cause")) "." } }
        }
    }
}

fn layout(nodes: &[Node]) -> Vec<Frame> {
    let mut widths: Vec<usize> = Vec::new();
    for node in nodes {
        widths.resize(widths.len().max(node.depth + 1), 0);
        let chars = [&node.title, &node.detail].map(|text| clipped(text).chars().count());
        if let Some(width) = widths.get_mut(node.depth) {
            *width = (*width).max((chars[0].max(chars[1]) as f64 * CHAR_WIDTH) as usize + 2 * PADDING);
        }
    }
    let mut row = 0;
    let frame = |(index, node): (usize, &Node)| {
        // A first child shares its parent's row.
        row += usize::from(index > 0 && node.parent != Some(index - 1));
        let x = widths.iter().take(node.depth).map(|width| width + COLUMN_GAP).sum::<usize>() + 1;
        Frame { x, y: row * ROW_HEIGHT + 1, width: widths.get(node.depth).copied().unwrap_or(0) }
    };
    nodes.iter().enumerate().map(frame).collect()
}

fn edge(from: Frame, to: Frame) -> Markup {
    let (start, middle) = (from.x + from.width, to.x - COLUMN_GAP / 2);
    let (top, bottom) = (from.y + NODE_HEIGHT / 2, to.y + NODE_HEIGHT / 2);
    html! { path d={"M" (start) " " (top) "H" (middle) "V" (bottom) "H" (to.x) "m-6 -4l6 4l-6 4"} {} }
}

fn boxed(class: &str, node: &Node, frame: Frame) -> Markup {
    let x = frame.x + PADDING;
    html! {
        g class=(class) {
            title { (one_line(&node.title)) " " (one_line(&node.detail)) }
            rect x=(frame.x) y=(frame.y) width=(frame.width) height=(NODE_HEIGHT) rx="6" {}
            text x=(x) y=(frame.y + if node.detail.is_empty() { 24 } else { 17 }) { (clipped(&node.title)) }
            text.detail x=(x) y=(frame.y + 32) { (clipped(&node.detail)) }
        }
    }
}

fn clipped(text: &str) -> String {
    words::clipped(&one_line(text), MAX_CHARS)
}
