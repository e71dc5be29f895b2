//! Reads the lines between the brackets of a list, a map or a nested block.
//!
//! ```text
//!   ~ ingress {
//!       ~ cidr_blocks = [
//!           - "10.0.0.0/8",
//!           + "0.0.0.0/0",
//!         ]
//!         # (4 unchanged attributes hidden)
//!     }
//! ```

use super::line_forms::{HiddenCount, split_attribute, split_block};
use super::members::{Elements, Members};
use super::{Context, Parser};
use crate::plan::text::sides::{Sides, ValuePair};
use crate::plan::text::tokens::{Mark, split_mark};
use crate::value::{Step, Text, Value};

/// Words from each line of the comments that Terraform prints about sensitive values.
const SENSITIVITY_COMMENTS: [&str; 3] = ["sensitive", "applying this change", "contents will not be displayed"];

impl<'a> Parser<'a, '_> {
    /// Reads the lines after a `[`, up to and including the `]`.
    pub(super) fn read_list(&mut self, list: Context) -> ValuePair {
        let mut elements = Elements::default();
        while let Some(line) = self.next_line_before(']') {
            let (_, text) = split_mark(line);
            if text.starts_with('#') {
                if let Some(hidden) = HiddenCount::parse(text) {
                    elements.add_hidden(self.cursor.allow_hidden_elements(hidden.count));
                }
                self.read_comment_line(line, text);
            } else {
                self.read_element(list.nested(line), line, text, &mut elements);
            }
        }
        // A list that breaks off may have more elements.
        if self.notes.is_cut {
            elements.add_hidden(1);
        }
        elements.into_lists()
    }

    /// Reads one element of a list, or one of the nested blocks of a type.
    fn read_element(&mut self, element: Context, line: &'a str, value_text: &'a str, elements: &mut Elements) {
        let outer_limit = self.max_replace_path_len;
        if element.mark != Mark::Change {
            self.end_replace_paths_here();
        }
        self.path.push(Step::Index(elements.after.len()));
        let pair = self.read_value(element, line, value_text);
        self.path.pop();
        self.max_replace_path_len = outer_limit;
        elements.add(element.sides, pair);
    }

    /// Reads the lines after a `{`, up to and including the `}`. That covers maps, objects, blocks and resources.
    pub(super) fn read_map(&mut self, map: Context) -> ValuePair {
        let mut members = Members::new(map.sides);
        while let Some(line) = self.next_line_before('}') {
            let (_, text) = split_mark(line);
            if text.starts_with('#') {
                self.read_comment_in_map(line, text, &mut members);
            } else if let Some((name, value_text)) = split_attribute(text) {
                let attribute = map.nested(line);
                let mut pair = self.read_attribute(attribute, &name, line, value_text);
                let is_map_key = text.starts_with('"') && self.json_depth == 0;
                if is_map_key && is_empty_string_shown_as_null(map, attribute, &pair) {
                    pair = ValuePair::same("".into());
                }
                members.add(name, attribute.sides, pair);
            } else if let Some((block_type, body_text)) = split_block(text) {
                self.path.push(Step::Name(block_type.into()));
                self.read_block(map.nested(line), line, body_text, members.blocks_of_type(block_type));
                self.path.pop();
            } else {
                members.is_partial = true;
                self.keep_as_unread(line);
            }
        }
        members.is_partial |= self.notes.is_cut;
        if members.is_sensitive { self.sensitive_pair(map.mark) } else { members.into_maps() }
    }

    fn read_attribute(&mut self, attribute: Context, name: &Text, line: &'a str, value_text: &'a str) -> ValuePair {
        self.path.push(Step::Name(name.clone()));
        let pair = self.read_value(attribute, line, value_text);
        self.path.pop();
        pair
    }

    /// Reads `ingress { ... }`, or `ingress (known after apply)`, which is about all blocks of the type.
    fn read_block(&mut self, block: Context, line: &'a str, body_text: &'a str, blocks: &mut Elements) {
        if body_text.starts_with('(') {
            blocks.is_known_after_apply = true;
            // The value is known already, but the line may end in `# forces replacement`.
            self.read_value(block, line, body_text);
            return;
        }
        self.read_element(block, line, body_text, blocks);
        // OpenTofu shows an unknown block as a changed one that holds its resource's attributes, all new and unknown.
        if block.mark == Mark::Change
            && let Some(before) = blocks.before.last_mut()
            && before.is_blank()
            && blocks.after.last().is_some_and(|after| after.get("id").has_unknown())
        {
            *before = Value::hidden().clone();
            blocks.is_known_after_apply = true;
        }
    }

    fn read_comment_in_map(&mut self, line: &str, comment: &str, members: &mut Members) {
        // In a map that is added or removed as a whole, Terraform hides only empty values, so nothing is missing.
        if members.sides == Sides::BOTH
            && let Some(hidden) = HiddenCount::parse(comment)
        {
            members.is_partial = true;
            members.has_hidden_blocks |= hidden.counts_blocks;
            return;
        }
        members.is_sensitive |= comment.contains("in this block is (or was) sensitive");
        self.read_comment_line(line, comment);
    }

    /// Reads a comment on a line of its own. One that is not among Terraform's usual comments is kept as unread.
    fn read_comment_line(&mut self, line: &str, comment: &str) {
        self.only_sensitivity_changes |= comment.contains("The value is unchanged");
        let is_usual =
            HiddenCount::parse(comment).is_some() || SENSITIVITY_COMMENTS.iter().any(|words| comment.contains(words));
        if !is_usual {
            self.notes.unread.push(line.trim_ascii().into());
        }
    }
}

/// Terraform prints `+ "key" = null` for a key that is added with an empty string, and the same for one that is
/// removed. Taken at its word, that would be a key that is on neither side.
fn is_empty_string_shown_as_null(map: Context, entry: Context, pair: &ValuePair) -> bool {
    let is_added_or_removed = map.sides == Sides::BOTH && entry.sides != Sides::BOTH;
    is_added_or_removed && pair.before.is_null() && pair.after.is_null()
}
