//! A diff as a tree, and its flattening into lines.

use super::{DiffLine, Mark};

pub struct Node {
    pub line: DiffLine,
    pub children: Vec<Node>,
    /// Whether the label can continue its parent's as a path.
    is_step: bool,
}

impl Node {
    pub fn new(mark: Mark, label: &str, before: Option<String>, after: Option<String>) -> Node {
        let line = DiffLine { depth: 0, mark, label: label.into(), before, after, note: None, forces: false };
        Node { line, children: Vec::new(), is_step: !label.is_empty() }
    }

    /// A value that is on one side only, or unchanged.
    pub fn leaf(mark: Mark, label: &str, value: String) -> Node {
        match mark {
            Mark::Removed => Node::new(mark, label, Some(value), None),
            _ => Node::new(mark, label, None, Some(value)),
        }
    }

    pub fn changed(label: &str, (before, after): (String, String)) -> Node {
        Node::new(Mark::Changed, label, Some(before), Some(after))
    }

    pub fn branch(mark: Mark, label: &str, children: Vec<Node>) -> Node {
        Node { children, ..Node::new(mark, label, None, None) }
    }

    pub fn heading(label: &str, children: Vec<Node>) -> Node {
        Node::branch(Mark::Context, label, children)
    }

    pub fn note(words: String) -> Node {
        let mut node = Node::new(Mark::Note, "", None, None);
        node.line.label = words;
        node
    }

    pub fn with_note(mut self, note: &'static str) -> Node {
        self.line.note = Some(note);
        self
    }

    /// Keeps the line from being merged into its parent's path.
    pub fn apart(self) -> Node {
        Node { is_step: false, ..self }
    }

    pub fn forces(&self) -> bool {
        self.line.forces || self.children.iter().any(Node::forces)
    }

    pub fn into_lines(self) -> Vec<DiffLine> {
        let mut lines = Vec::with_capacity(1 + self.children.len());
        self.flatten(0, &mut lines);
        lines
    }

    fn flatten(mut self, depth: u8, lines: &mut Vec<DiffLine>) {
        // A heading over one named line becomes a path: `tags.Name`.
        while let [only] = self.children.as_slice()
            && only.is_step
            && !self.line.label.is_empty()
            && (self.line.note.is_none() || only.line.note.is_none())
            && let Some(mut only) = self.children.pop()
        {
            let dot = if only.line.label.starts_with('[') { "" } else { "." };
            only.line.label = format!("{}{dot}{}", self.line.label, only.line.label);
            only.line.note = only.line.note.or(self.line.note);
            only.line.forces |= self.line.forces;
            self = only;
        }
        lines.push(DiffLine { depth, ..self.line });
        for child in self.children {
            child.flatten(depth.saturating_add(1), lines);
        }
    }
}

/// "1 line", "2 lines".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
