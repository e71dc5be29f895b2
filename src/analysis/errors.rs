//! Ties Terraform's own errors to the config.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Argument, Diagnostic, Model, NodeId, NodeKind};
use crate::source::{FileId, Span};

/// The errors with one of these summaries. Terraform repeats an error for each instance, and here it comes once.
pub fn with_summary<'a>(model: &'a Model, summaries: &[&str]) -> Vec<&'a Diagnostic> {
    let mut seen = FxHashSet::default();
    let all = model.plan.iter().flat_map(|plan| &plan.diagnostics);
    all.filter(|error| error.is_error && summaries.iter().any(|summary| error.summary.contains(summary)))
        .filter(|error| seen.insert((&error.summary, &error.file, error.line, &error.context)))
        .collect()
}

/// The body on one line, since Terraform wraps it to the terminal.
pub fn detail(error: &Diagnostic) -> String {
    error.body.iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>().join(" ")
}

/// The block that an error is in, as an address within its module: `aws_vpc.main`, `module.app`, `output.id`.
pub fn block_name(error: &Diagnostic) -> Option<String> {
    let words: Vec<&str> =
        error.context.as_deref()?.split_whitespace().map(|word| word.trim_matches(['"', ':'])).collect();
    match words.as_slice() {
        ["resource", kind, name] => Some(format!("{kind}.{name}")),
        ["data", _, _] | ["module" | "output", _] => Some(words.join(".")),
        _ => None,
    }
}

/// Such as " at main.tf:9", for when there is no source to point at.
pub fn at_file_and_line(error: &Diagnostic) -> String {
    error.file.as_ref().zip(error.line).map_or_else(String::new, |(file, line)| format!(" at {file}:{line}"))
}

/// The line of the config that an error names.
pub fn line_span(model: &Model, error: &Diagnostic) -> Option<Span> {
    model.config.as_ref()?.locate(error.file.as_deref()?, error.line?)
}

pub fn overlap(a: Span, b: Span) -> bool {
    a.file == b.file && a.start <= b.end && b.start <= a.end
}

type Written<'a> = (NodeId, &'a Argument);

/// Finds the arguments that errors are in. A plan can fail with thousands, so each index is made on first use.
pub struct ArgumentFinder<'a> {
    model: &'a Model,
    by_name: OnceCell<FxHashMap<&'a str, Vec<NodeId>>>,
    /// In the order of the text. Arguments do not nest, so their ends are in order too.
    by_file: OnceCell<FxHashMap<FileId, Vec<(Span, Written<'a>)>>>,
}

impl<'a> ArgumentFinder<'a> {
    pub fn new(model: &'a Model) -> ArgumentFinder<'a> {
        ArgumentFinder { model, by_name: OnceCell::new(), by_file: OnceCell::new() }
    }

    /// The arguments that an error may be in: those on its line, or where lines have moved, those of its block.
    pub fn arguments(&self, error: &Diagnostic) -> Vec<Written<'a>> {
        let line = line_span(self.model, error);
        let Some(name) = block_name(error) else { return line.map(|line| self.on_line(line)).unwrap_or_default() };
        let mut all: Vec<_> = self.named(&name).flat_map(|node| self.arguments_of(node)).collect();
        let is_on_line =
            |(_, argument): &Written| argument.span.zip(line).is_some_and(|(span, line)| overlap(span, line));
        if all.iter().any(is_on_line) {
            all.retain(is_on_line);
        }
        all
    }

    fn arguments_of(&self, node: NodeId) -> impl Iterator<Item = Written<'a>> + use<'a> {
        self.model.graph[node].arguments.iter().map(move |argument| (node, argument))
    }

    /// The blocks that have this address within their module.
    fn named(&self, name: &str) -> impl Iterator<Item = NodeId> {
        let graph = &self.model.graph;
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
            graph.nodes().for_each(|(id, node)| by_name.entry(last_two_names(&node.symbol)).or_default().push(id));
            by_name
        });
        let prefix = move |id: NodeId| graph[id].symbol.strip_suffix(name);
        let alike = by_name.get(last_two_names(name)).into_iter().flatten().copied();
        alike.filter(move |&id| prefix(id).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.')))
    }

    fn on_line(&self, line: Span) -> Vec<Written<'a>> {
        let by_file = self.by_file.get_or_init(|| {
            let mut by_file: FxHashMap<_, Vec<_>> = FxHashMap::default();
            let nodes = self.model.graph.nodes().filter(|(_, node)| !matches!(node.kind, NodeKind::Variable(_)));
            for written in nodes.flat_map(|(id, _)| self.arguments_of(id)) {
                if let Some(span) = written.1.span {
                    by_file.entry(span.file).or_default().push((span, written));
                }
            }
            by_file.values_mut().for_each(|all| all.sort_by_key(|(span, _)| span.start));
            by_file
        });
        let all = by_file.get(&line.file).map_or(&[][..], Vec::as_slice);
        let from_line = all.iter().skip(all.partition_point(|(span, _)| span.end < line.start));
        let mut found: Vec<_> = from_line.take_while(|(span, _)| overlap(*span, line)).map(|(_, it)| *it).collect();
        found.sort_by_key(|(node, _)| *node);
        found
    }
}

fn last_two_names(symbol: &str) -> &str {
    symbol.rmatch_indices('.').nth(1).and_then(|(dot, _)| symbol.get(dot + 1..)).unwrap_or(symbol)
}
