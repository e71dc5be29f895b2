//! Reads what follows the `=` of an attribute, such as `"a" -> (known after apply) # forces replacement`.

use super::{Context, Parser, heredoc};
use crate::plan::text::sides::ValuePair;
use crate::plan::text::tokens::{Mark, quoted_string, split_mark};
use crate::value::{Map, Number, Secret, Value};

/// The parser is recursive, so this protects the stack. Plan JSON has the same limit.
const MAX_DEPTH: usize = 200;
/// Each level of JSON inside JSON doubles the backslashes in its string.
const MAX_JSON_DEPTH: usize = 6;
/// What Terraform prints for a write-only attribute, whose value is null in the plan and in the state.
const WRITE_ONLY: [&str; 3] =
    ["(write-only attribute)", "(sensitive, write-only attribute)", "(write-only attribute, sensitive)"];
const HEREDOC_OPENERS: [&str; 3] = ["<<-EOT", "<<~EOT", "<<EOT"];

impl Parser<'_, '_> {
    /// Reads one value, or two with an arrow between them. Returns `None` if the text is not understood.
    pub(super) fn read_change(&mut self, context: Context) -> Option<ValuePair> {
        if context.depth > MAX_DEPTH || self.json_depth > MAX_JSON_DEPTH {
            self.is_too_deep = true;
            self.notes.is_cut = true;
            return None;
        }
        let mut pair = self.read_operand(context)?;
        // Terraform 1.4 and 1.5 put the comment on both sides of the arrow.
        if self.rest.starts_with("# forces replacement ->") {
            self.eat("# forces replacement");
            self.record_replace_path();
        }
        if self.eat("->") {
            let new_value = Context { mark: Mark::Add, sides: context.sides.narrowed_by(Mark::Add), ..context };
            pair.after = self.read_operand(new_value)?.after;
        }
        self.eat(",");
        self.read_trailing_comment();
        Some(pair)
    }

    /// Reads what stands on one side of an arrow. That is still a pair, since a collection has changes inside it.
    fn read_operand(&mut self, context: Context) -> Option<ValuePair> {
        match self.rest.bytes().next()? {
            b'"' => self.read_string().map(ValuePair::same),
            b'(' => self.read_placeholder(context.mark),
            b'{' => self.read_braces(context),
            b'[' => self.read_square_brackets(context),
            b'<' => self.read_heredoc(context),
            b'j' => self.read_jsonencode(context),
            _ => self.read_keyword_or_number().map(ValuePair::same),
        }
    }

    fn read_string(&mut self) -> Option<Value> {
        let (string, rest) = quoted_string(self.rest)?;
        self.rest = rest.trim_ascii_start();
        Some(Value::String(string))
    }

    fn read_keyword_or_number(&mut self) -> Option<Value> {
        if self.eat("null") {
            return Some(Value::Null);
        }
        if self.eat("true") {
            return Some(Value::Bool(true));
        }
        if self.eat("false") {
            return Some(Value::Bool(false));
        }
        let end = self.rest.find([' ', ',', ')']).unwrap_or(self.rest.len());
        let (digits, rest) = self.rest.split_at_checked(end)?;
        self.rest = rest.trim_ascii_start();
        Number::parse(digits).map(Value::Number)
    }

    /// Reads the words in parentheses that stand for a value which Terraform cannot or will not show.
    fn read_placeholder(&mut self, mark: Mark) -> Option<ValuePair> {
        if self.eat("(known after apply)") {
            return Some(ValuePair::same(Value::after_apply()));
        }
        if self.eat("(sensitive value)") || self.eat("(sensitive)") {
            return Some(self.sensitive_pair(mark));
        }
        if WRITE_ONLY.iter().any(|words| self.eat(words)) {
            return Some(ValuePair::same(Value::Null));
        }
        None
    }

    /// Stands for a sensitive value. The text shows neither side, so only the mark says whether it changes.
    pub(super) fn sensitive_pair(&self, mark: Mark) -> ValuePair {
        let changes = matches!(mark, Mark::Add | Mark::Change) && !self.only_sensitivity_changes;
        let after = if changes { Secret::UnseenChanged } else { Secret::Unseen };
        ValuePair { before: Value::Secret(Secret::Unseen), after: Value::Secret(after) }
    }

    fn read_braces(&mut self, context: Context) -> Option<ValuePair> {
        if self.eat("{}") {
            return Some(ValuePair::same(Value::Map(Map::default())));
        }
        if self.eat_opener("{") { Some(self.read_map(context)) } else { None }
    }

    fn read_square_brackets(&mut self, context: Context) -> Option<ValuePair> {
        if self.eat("[]") {
            return Some(ValuePair::same(Value::list([])));
        }
        if self.eat_opener("[") { Some(self.read_list(context)) } else { None }
    }

    fn read_heredoc(&mut self, context: Context) -> Option<ValuePair> {
        if !HEREDOC_OPENERS.iter().any(|opener| self.eat_opener(opener)) {
            return None;
        }
        let Some((pair, rest)) = heredoc::read(self.cursor, context.mark, context.column) else {
            self.notes.is_cut = true;
            return Some(ValuePair::same(Value::opaque()));
        };
        self.rest = rest.trim_ascii();
        Some(pair)
    }

    /// Terraform shows a string that holds JSON as `jsonencode(...)` around the decoded document. This encodes the
    /// document again, so that the attribute is a string, as it is in plan JSON.
    fn read_jsonencode(&mut self, context: Context) -> Option<ValuePair> {
        if !self.eat("jsonencode(") {
            return None;
        }
        let comment = self.read_trailing_comment();
        let only_whitespace_changes =
            context.mark == Mark::Change && comment.is_some_and(|comment| comment.contains("whitespace changes"));

        let outer_limit = self.max_replace_path_len;
        self.end_replace_paths_here();
        self.json_depth += 1;
        let documents = if self.rest.is_empty() {
            Some(self.read_document_on_next_lines(context))
        } else {
            self.read_document_on_this_line(context)
        };
        self.json_depth -= 1;
        self.max_replace_path_len = outer_limit;

        let documents = documents?;
        let mut strings = ValuePair::default();
        if context.sides.before {
            strings.before = encode_json(documents.before, "");
        }
        if context.sides.after {
            // The text does not show the whitespace, only that it differs, so a line break stands for it.
            strings.after = encode_json(documents.after, if only_whitespace_changes { "\n" } else { "" });
        }
        Some(strings)
    }

    fn read_document_on_this_line(&mut self, context: Context) -> Option<ValuePair> {
        let documents = self.read_change(Context { depth: context.depth + 1, ..context })?;
        if self.eat(")") { Some(documents) } else { None }
    }

    fn read_document_on_next_lines(&mut self, context: Context) -> ValuePair {
        let documents = match self.next_line() {
            Some(line) => self.read_value(context.nested(line), line, split_mark(line).1),
            None => ValuePair::same(Value::opaque()),
        };
        // A paste may have lost the line with the closing parenthesis, so it is not required.
        if let Some(line) = self.cursor.peek_non_blank()
            && self.eat_closing_bracket(line, ')')
        {
            self.cursor.advance();
        }
        documents
    }
}

/// The string that holds the document. A document that is not shown in full has no exact string, and stays decoded.
fn encode_json(document: Value, trailing_whitespace: &str) -> Value {
    if document.is_unknown() {
        return document;
    }
    if document.any(&mut is_not_shown) {
        return Value::Json(document.into());
    }
    (document.to_json() + trailing_whitespace).into()
}

fn is_not_shown(value: &Value) -> bool {
    matches!(value, Value::Unknown(_) | Value::Secret(_)) || value.as_map().is_some_and(Map::is_partial)
}
