//! Ties Terraform's own errors to the config.

use crate::model::{Argument, Diagnostic, Model, NodeId, NodeKind};
use crate::source::Span;

/// The errors with one of these summaries. Terraform repeats an error for each instance, and here it comes once.
pub fn errors<'a>(model: &'a Model, summaries: &[&str]) -> Vec<&'a Diagnostic> {
    let mut seen = rustc_hash::FxHashSet::default();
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
pub fn place(error: &Diagnostic) -> String {
    error.file.as_ref().zip(error.line).map_or_else(String::new, |(file, line)| format!(" at {file}:{line}"))
}

/// The line of the config that an error names.
pub fn line(model: &Model, error: &Diagnostic) -> Option<Span> {
    model.config.as_ref()?.locate(error.file.as_deref()?, error.line?)
}

pub fn overlap(a: Span, b: Span) -> bool {
    a.file == b.file && a.start <= b.end && b.start <= a.end
}

/// The arguments that an error may be in: those on its line, or where lines have moved, those of its block.
pub fn arguments<'a>(model: &'a Model, error: &Diagnostic) -> Vec<(NodeId, &'a Argument)> {
    let (line, name) = (line(model, error), block_name(error));
    let is_named =
        |symbol: &str, name: &str| symbol.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let nodes = model.graph.nodes().filter(|(_, node)| match &name {
        Some(name) => is_named(&node.symbol, name),
        None => !matches!(node.kind, NodeKind::Variable(_)),
    });
    let all: Vec<_> = nodes.flat_map(|(id, node)| node.arguments.iter().map(move |argument| (id, argument))).collect();
    let is_on_line = |argument: &Argument| argument.span.zip(line).is_some_and(|(span, line)| overlap(span, line));
    let on_line: Vec<_> = all.iter().copied().filter(|(_, argument)| is_on_line(argument)).collect();
    if on_line.is_empty() && name.is_some() { all } else { on_line }
}
