//! A diff as a tree, and its flattening into indented lines.
//!
//! A heading with a single named line below it is merged with that line, so `tags` over `Name` becomes `tags.Name`.

use super::{DiffLine, Mark};

/// What stands at the start of a line.
#[derive(Clone, Copy)]
pub enum Label<'a> {
    /// The line is just a value, such as an element of a list or a line of a script.
    None,
    /// An attribute, or a key of a map. It continues a path after a dot.
    Name(&'a str),
    /// The index or the name of an element. It is shown in brackets, and continues a path without a dot.
    Element(&'a str),
    /// Any other words. They never continue the path of the heading above them.
    Title(&'a str),
}

impl<'a> Label<'a> {
    /// The label for an attribute or a key. An empty key has nothing to show.
    pub fn name(name: &'a str) -> Label<'a> {
        if name.is_empty() { Label::None } else { Label::Name(name) }
    }
}

pub struct Node {
    pub line: DiffLine,
    pub children: Vec<Node>,
    has_label: bool,
    /// What joins the label to that of its heading, or `None` if it cannot continue a path.
    path_separator: Option<&'static str>,
}

impl Node {
    fn new(mark: Mark, label: Label) -> Node {
        let (text, path_separator) = match label {
            Label::None => (String::new(), None),
            Label::Name(name) => (name.to_owned(), Some(".")),
            Label::Element(index) => (format!("[{index}]"), Some("")),
            Label::Title(title) => (title.to_owned(), None),
        };
        let line = DiffLine { depth: 0, mark, label: text, before: None, after: None, note: None, forces: false };
        Node { line, children: Vec::new(), has_label: !matches!(label, Label::None), path_separator }
    }

    /// A value that is on one side only, or unchanged.
    pub fn leaf(mark: Mark, label: Label, value: String) -> Node {
        let mut node = Node::new(mark, label);
        if mark == Mark::Removed {
            node.line.before = Some(value);
        } else {
            node.line.after = Some(value);
        }
        node
    }

    pub fn changed(label: Label, (before, after): (String, String)) -> Node {
        let mut node = Node::new(Mark::Changed, label);
        node.line.before = Some(before);
        node.line.after = Some(after);
        node
    }

    /// A change that the note describes better than the two values would.
    pub fn changed_without_values(label: Label, note: &'static str) -> Node {
        Node::new(Mark::Changed, label).with_note(note)
    }

    /// A value of several lines that is added, removed or unchanged as a whole.
    pub fn branch(mark: Mark, label: Label, children: Vec<Node>) -> Node {
        Node { children, ..Node::new(mark, label) }
    }

    /// A value that is on both sides and has changes inside it.
    pub fn heading(label: Label, children: Vec<Node>) -> Node {
        Node::branch(Mark::Context, label, children)
    }

    /// A line of whyplan's own words.
    pub fn note(words: String) -> Node {
        Node::new(Mark::Note, Label::Title(&words))
    }

    /// One line for several members that have the same thing to show, such as "known after apply: arn, id".
    pub fn note_on_members(words: &str, names: &[&str]) -> Node {
        Node::note(format!("{words}: {}", names.join(", ")))
    }

    pub fn with_note(mut self, note: &'static str) -> Node {
        self.line.note = Some(note);
        self
    }

    /// Replaces the label with a [`Label::Title`].
    pub fn with_title(mut self, title: String) -> Node {
        self.line.label = title;
        Node { has_label: true, path_separator: None, ..self }
    }

    /// Whether this line or one below it forces a replacement.
    pub fn forces_replacement(&self) -> bool {
        self.line.forces || self.children.iter().any(Node::forces_replacement)
    }

    pub fn into_lines(self) -> Vec<DiffLine> {
        let mut lines = Vec::new();
        self.flatten(0, &mut lines);
        lines
    }

    fn flatten(mut self, depth: u8, lines: &mut Vec<DiffLine>) {
        while let Some(separator) = self.separator_for_merging()
            && let Some(mut child) = self.children.pop()
        {
            child.line.label = format!("{}{separator}{}", self.line.label, child.line.label);
            child.line.note = child.line.note.or(self.line.note);
            child.line.forces |= self.line.forces;
            self = child;
        }
        lines.push(DiffLine { depth, ..self.line });
        for child in self.children {
            child.flatten(depth.saturating_add(1), lines);
        }
    }

    /// What joins this label to that of the only child, if the two lines can become one. A line has room for one note.
    fn separator_for_merging(&self) -> Option<&'static str> {
        let [child] = self.children.as_slice() else { return None };
        let both_have_notes = self.line.note.is_some() && child.line.note.is_some();
        if self.has_label && !both_have_notes { child.path_separator } else { None }
    }
}
