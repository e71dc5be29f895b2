//! Reads the body of a resource, from 0.12 on, into the values before and after.
//!
//! Only heredocs rely on columns, so a paste that lost or gained indentation reads the same.

use std::collections::BTreeMap;

use super::cursor::Cursor;
use super::scalar::{Mark, marked, quoted_string, trim_indent};
use super::{heredoc, landmark, prose};
use crate::value::{AttrPath, Map, Number, Secret, Step, Text, Value};

/// The same as for JSON.
const MAX_DEPTH: usize = 200;
/// Each level of JSON inside JSON doubles the backslashes in its string.
const MAX_JSON_DEPTH: usize = 6;
const WRITE_ONLY: [&str; 3] =
    ["(write-only attribute)", "(sensitive, write-only attribute)", "(write-only attribute, sensitive)"];

#[derive(Default)]
pub struct Pair {
    pub before: Value,
    pub after: Value,
}

impl Pair {
    pub fn same(value: Value) -> Pair {
        Pair { before: value.clone(), after: value }
    }
}

/// The sides of the change on which a value exists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sides {
    pub before: bool,
    pub after: bool,
}

impl Sides {
    pub const BOTH: Sides = Sides { before: true, after: true };

    pub fn under(self, mark: Mark) -> Sides {
        Sides { before: self.before && mark != Mark::Add, after: self.after && mark != Mark::Remove }
    }
}

/// Where a value stands.
#[derive(Clone, Copy)]
struct Place {
    mark: Mark,
    sides: Sides,
    /// The column of its name, from which a heredoc's lines are indented.
    column: usize,
    depth: usize,
}

/// The members of a map or block while it is read.
#[derive(Default)]
struct Members<'a> {
    before: Vec<(Text, Value)>,
    after: Vec<(Text, Value)>,
    /// Members that one side lacks. A partial map must say so, or they would count as hidden.
    added: Vec<Text>,
    removed: Vec<Text>,
    blocks: BTreeMap<&'a str, Elements>,
    is_partial: bool,
    hides_blocks: bool,
    is_sensitive: bool,
}

#[derive(Default)]
struct Elements {
    before: Vec<Value>,
    after: Vec<Value>,
    becomes_unknown: bool,
}

pub struct Body<'a, 'c> {
    cursor: &'c mut Cursor<'a>,
    /// What is left of the line being read.
    rest: &'a str,
    path: Vec<Step>,
    /// How much of the path a replacement can name: nothing inside JSON or an element that comes or goes.
    path_limit: usize,
    json_depth: usize,
    only_sensitivity_changes: bool,
    pub replace_paths: Vec<AttrPath>,
    pub unread: Vec<String>,
    /// Whether the text stopped before every bracket was closed.
    pub is_cut: bool,
    pub is_too_deep: bool,
}

impl<'a, 'c> Body<'a, 'c> {
    pub fn new(cursor: &'c mut Cursor<'a>) -> Self {
        Body {
            cursor,
            rest: "",
            path: Vec::new(),
            path_limit: usize::MAX,
            json_depth: 0,
            only_sensitivity_changes: false,
            replace_paths: Vec::new(),
            unread: Vec::new(),
            is_cut: false,
            is_too_deep: false,
        }
    }

    /// Reads up to the resource's closing brace.
    pub fn resource(&mut self, sides: Sides) -> Pair {
        self.map(Place { mark: Mark::Change, sides, column: 0, depth: 0 })
    }

    /// Reads the next line as a changed output, if it is one.
    pub fn output(&mut self) -> Option<(Text, Pair)> {
        let line = self.cursor.peek_filled()?;
        let (mark, text) = marked(line);
        let (name, value) = split_key(text).filter(|_| mark != Mark::Same)?;
        self.cursor.advance();
        let top = Place { mark, sides: Sides::BOTH, column: 0, depth: 0 };
        let (place, pair) = self.entry(top, line, value);
        let shown = |exists, value| if exists { value } else { Value::Null };
        Some((
            name,
            Pair { before: shown(place.sides.before, pair.before), after: shown(place.sides.after, pair.after) },
        ))
    }

    /// The next line inside a bracket, or `None` where the resource breaks off.
    fn next_line(&mut self) -> Option<&'a str> {
        while self.cursor.peek_filled().is_some_and(prose::is_runner_line) {
            self.cursor.advance();
        }
        let line = self.cursor.peek_filled().filter(|line| !self.is_cut && !landmark::ends_resource(line));
        match line {
            Some(_) => self.cursor.advance(),
            None => (self.is_cut, self.rest) = (true, ""),
        }
        line
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_ascii_start()).is_some()
    }

    /// Reads a comment at the end of the line.
    fn comment(&mut self) -> &'a str {
        let comment = if self.rest.starts_with('#') { std::mem::take(&mut self.rest) } else { return "" };
        if comment.contains("forces replacement") || comment.contains("force replacement") {
            self.mark_as_forcing();
        }
        comment
    }

    fn mark_as_forcing(&mut self) {
        let path = AttrPath(self.path.iter().take(self.path_limit).cloned().collect());
        if self.replace_paths.last() != Some(&path) {
            self.replace_paths.push(path);
        }
    }

    /// The value that starts at `text`, the end of `line`. One that cannot be read is passed on, and is unknown.
    fn entry(&mut self, parent: Place, line: &'a str, text: &'a str) -> (Place, Pair) {
        let (mark, start) = marked(line);
        let column = line.len() - start.len();
        let place = Place { mark, sides: parent.sides.under(mark), column, depth: parent.depth + 1 };
        self.rest = text.trim_ascii();
        let lines_left = self.cursor.lines.len();
        let pair = self.change(place);
        self.only_sensitivity_changes = false;
        match pair {
            Some(pair) if self.rest.is_empty() => (place, pair),
            Some(pair) if self.cursor.lines.len() < lines_left => {
                self.unread.push(std::mem::take(&mut self.rest).into());
                (place, pair)
            }
            _ => {
                self.pass_on(line);
                (place, Pair { before: Value::opaque(), after: Value::opaque() })
            }
        }
    }

    /// Keeps a line that is not understood, with everything in the brackets that it opens.
    fn pass_on(&mut self, first: &'a str) {
        let (mut next, mut open) = (Some(first), 0_usize);
        while let Some(line) = next {
            self.unread.push(line.trim_ascii().into());
            open = open.saturating_sub(usize::from(trim_indent(line).starts_with(['}', ']', ')'])));
            open += usize::from(line.trim_ascii_end().ends_with(['{', '[', '(']));
            next = if open > 0 { self.next_line() } else { None };
        }
        self.rest = "";
    }

    /// One value, or two with an arrow between them.
    fn change(&mut self, place: Place) -> Option<Pair> {
        if place.depth > MAX_DEPTH || self.json_depth > MAX_JSON_DEPTH {
            (self.is_too_deep, self.is_cut) = (true, true);
            return None;
        }
        let mut pair = self.term(place)?;
        // Terraform 1.4 and 1.5 put the mark on both sides of the arrow.
        if self.rest.starts_with("# forces replacement ->") {
            self.eat("# forces replacement");
            self.mark_as_forcing();
        }
        if self.eat("->") {
            pair.after = self.term(Place { mark: Mark::Add, sides: place.sides.under(Mark::Add), ..place })?.after;
        }
        self.eat(",");
        self.comment();
        Some(pair)
    }

    fn term(&mut self, place: Place) -> Option<Pair> {
        let scalar = match self.rest.bytes().next()? {
            b'"' => {
                let (text, rest) = quoted_string(self.rest)?;
                self.rest = rest.trim_ascii_start();
                Value::String(text)
            }
            b'(' if self.eat("(known after apply)") => Value::after_apply(),
            b'(' if self.eat("(sensitive value)") || self.eat("(sensitive)") => return Some(self.unseen(place.mark)),
            b'(' if WRITE_ONLY.iter().any(|words| self.eat(words)) => Value::Null,
            b'{' if self.eat("{}") => Value::Map(Map::default()),
            b'[' if self.eat("[]") => Value::list([]),
            b'{' => return self.opens("{").map(|_| self.map(place)),
            b'[' => return self.opens("[").map(|_| self.list(place)),
            b'<' => return self.heredoc(place),
            b'j' if self.eat("jsonencode(") => return self.json(place),
            _ if self.eat("null") => Value::Null,
            _ if self.eat("true") => Value::Bool(true),
            _ if self.eat("false") => Value::Bool(false),
            _ => {
                let (digits, rest) = self.rest.split_at(self.rest.find([' ', ',', ')']).unwrap_or(self.rest.len()));
                self.rest = rest.trim_ascii_start();
                Value::Number(Number::parse(digits)?)
            }
        };
        Some(Pair::same(scalar))
    }

    fn unseen(&self, mark: Mark) -> Pair {
        let changes = matches!(mark, Mark::Add | Mark::Change) && !self.only_sensitivity_changes;
        let after = if changes { Secret::UnseenChanged } else { Secret::Unseen };
        Pair { before: Value::Secret(Secret::Unseen), after: Value::Secret(after) }
    }

    /// Reads an opener that ends its line, but for a comment.
    fn opens(&mut self, opener: &str) -> Option<&'a str> {
        let comment = self.eat(opener).then(|| self.comment())?;
        self.rest.is_empty().then_some(comment)
    }

    /// Whether the line closes a bracket. The rest of it then belongs to the enclosing value.
    fn closes(&mut self, line: &'a str, closer: char) -> bool {
        trim_indent(line).strip_prefix(closer).map(|rest| self.rest = rest.trim_ascii()).is_some()
    }

    fn heredoc(&mut self, place: Place) -> Option<Pair> {
        self.opens("<<-EOT").or_else(|| self.opens("<<~EOT")).or_else(|| self.opens("<<EOT"))?;
        let Some((pair, rest)) = heredoc::read(self.cursor, place.mark, place.column) else {
            self.is_cut = true;
            return Some(Pair::same(Value::opaque()));
        };
        self.rest = rest.trim_ascii();
        Some(pair)
    }

    fn json(&mut self, place: Place) -> Option<Pair> {
        let only_whitespace = self.comment().contains("whitespace changes");
        let outer_limit = self.limit_path();
        self.json_depth += 1;
        let pair = if self.rest.is_empty() {
            let pair = self.next_line().map(|line| self.entry(place, line, marked(line).1).1);
            // A paste may have lost the line of the parenthesis.
            if self.cursor.peek_filled().is_some_and(|line| self.closes(line, ')')) {
                self.cursor.advance();
            }
            Some(pair.unwrap_or_else(|| Pair::same(Value::opaque())))
        } else {
            self.change(Place { depth: place.depth + 1, ..place }).filter(|_| self.eat(")"))
        };
        (self.path_limit, self.json_depth) = (outer_limit, self.json_depth - 1);
        let Pair { before, after } = pair?;
        // The text does not show the spacing, only that it differs.
        let spacing = if only_whitespace && place.mark == Mark::Change { "\n" } else { "" };
        let encode = |exists, document, spacing| if exists { encode_json(document, spacing) } else { Value::Null };
        Some(Pair { before: encode(place.sides.before, before, ""), after: encode(place.sides.after, after, spacing) })
    }

    /// Returns the limit to go back to.
    fn limit_path(&mut self) -> usize {
        let limit = self.path_limit.min(self.path.len());
        std::mem::replace(&mut self.path_limit, limit)
    }

    /// Reads an element of a list of values or of blocks.
    fn element(&mut self, parent: Place, line: &'a str, text: &'a str, elements: &mut Elements) {
        let outer_limit = if marked(line).0 == Mark::Change { self.path_limit } else { self.limit_path() };
        self.path.push(Step::Index(elements.after.len()));
        let (place, pair) = self.entry(parent, line, text);
        self.path.pop();
        self.path_limit = outer_limit;
        elements.before.extend(place.sides.before.then_some(pair.before));
        elements.after.extend(place.sides.after.then_some(pair.after));
    }

    fn list(&mut self, place: Place) -> Pair {
        let mut elements = Elements::default();
        while let Some(line) = self.next_line().filter(|line| !self.closes(line, ']')) {
            match marked(line).1 {
                text if text.starts_with('#') => {
                    let count = hidden_count(text).map_or(0, |(count, _)| count.min(self.cursor.hidden_budget.max(1)));
                    self.cursor.hidden_budget = self.cursor.hidden_budget.saturating_sub(count);
                    elements.hide(count);
                    self.remark(line, text);
                }
                text => self.element(place, line, text, &mut elements),
            }
        }
        elements.hide(usize::from(self.is_cut));
        Pair { before: Value::List(elements.before.into()), after: Value::List(elements.after.into()) }
    }

    /// A comment on a line of its own.
    fn remark(&mut self, line: &'a str, text: &str) {
        const ON_SENSITIVITY: [&str; 3] = ["sensitive", "applying this change", "contents will not be displayed"];
        self.only_sensitivity_changes |= text.contains("The value is unchanged");
        if hidden_count(text).is_none() && !ON_SENSITIVITY.iter().any(|words| text.contains(words)) {
            self.unread.push(line.trim_ascii().into());
        }
    }

    fn map(&mut self, place: Place) -> Pair {
        let mut members = Members::default();
        while let Some(line) = self.next_line().filter(|line| !self.closes(line, '}')) {
            let text = marked(line).1;
            if text.starts_with('#') {
                // In what comes or goes as a whole, only empty values are hidden.
                if let Some((_, what)) = hidden_count(text).filter(|_| place.sides == Sides::BOTH) {
                    members.is_partial = true;
                    members.hides_blocks |= what.starts_with("block");
                } else {
                    members.is_sensitive |= text.contains("in this block is (or was) sensitive");
                    self.remark(line, text);
                }
            } else if let Some((key, value)) = split_key(text) {
                self.path.push(Step::Name(key.clone()));
                let (inner, mut pair) = self.entry(place, line, value);
                self.path.pop();
                // Terraform prints an empty string in a map as null, which would read as a key that is not there.
                let comes_or_goes = place.sides == Sides::BOTH && inner.sides != Sides::BOTH;
                let is_map_key = text.starts_with('"') && self.json_depth == 0;
                if comes_or_goes && is_map_key && pair.before.is_null() && pair.after.is_null() {
                    pair = Pair::same("".into());
                }
                members.add(key, place.sides, inner.sides, pair);
            } else if let Some((name, body)) = split_block(text) {
                self.block(place, line, name, body, members.blocks.entry(name).or_default());
            } else {
                members.is_partial = true;
                self.pass_on(line);
            }
        }
        members.is_partial |= self.is_cut;
        if members.is_sensitive { self.unseen(place.mark) } else { members.into_pair(place.sides) }
    }

    fn block(&mut self, parent: Place, line: &'a str, name: &str, body: &'a str, blocks: &mut Elements) {
        self.path.push(Step::Name(name.into()));
        if body.starts_with('(') {
            blocks.becomes_unknown = true;
            self.entry(parent, line, body);
        } else {
            self.element(parent, line, body, blocks);
            // OpenTofu shows an unknown block with its resource's attributes in it, all new and unknown.
            if marked(line).0 == Mark::Change
                && let (Some(before), Some(after)) = (blocks.before.last_mut(), blocks.after.last())
                && before.is_blank()
                && after.get("id").has_unknown()
            {
                (*before, blocks.becomes_unknown) = (Value::hidden().clone(), true);
            }
        }
        self.path.pop();
    }
}

impl Elements {
    fn hide(&mut self, count: usize) {
        for side in [&mut self.before, &mut self.after] {
            side.extend(std::iter::repeat_n(Value::hidden().clone(), count));
        }
    }
}

impl Members<'_> {
    fn add(&mut self, key: Text, of_map: Sides, of_member: Sides, pair: Pair) {
        match (of_member.before, of_member.after) {
            (true, true) => {
                self.before.push((key.clone(), pair.before));
                self.after.push((key, pair.after));
            }
            (true, false) => {
                self.removed.extend(of_map.after.then(|| key.clone()));
                self.before.push((key, pair.before));
            }
            (false, true) => {
                self.added.extend(of_map.before.then(|| key.clone()));
                self.after.push((key, pair.after));
            }
            (false, false) => {}
        }
    }

    fn into_pair(mut self, sides: Sides) -> Pair {
        for (name, mut blocks) in std::mem::take(&mut self.blocks) {
            // The count of hidden blocks does not say of which kind they are.
            blocks.hide(usize::from(self.hides_blocks));
            let after = if blocks.becomes_unknown { Value::after_apply() } else { Value::List(blocks.after.into()) };
            self.add(name.into(), sides, sides, Pair { before: Value::List(blocks.before.into()), after });
        }
        let side = |exists: bool, mut entries: Vec<(Text, Value)>, absent: Vec<Text>| {
            if self.is_partial {
                entries.splice(..0, absent.into_iter().map(|key| (key, Value::Null)));
            }
            if exists { Value::Map(Map::from(entries).with_partial(self.is_partial)) } else { Value::Null }
        };
        if sides == Sides::BOTH && self.before == self.after && self.added.is_empty() && self.removed.is_empty() {
            return Pair::same(side(true, self.before, self.added));
        }
        Pair { before: side(sides.before, self.before, self.added), after: side(sides.after, self.after, self.removed) }
    }
}

fn encode_json(document: Value, spacing: &str) -> Value {
    let is_unseen = |part: &Value| {
        matches!(part, Value::Unknown(_) | Value::Secret(_)) || part.as_map().is_some_and(Map::is_partial)
    };
    match document {
        Value::Unknown(_) => document,
        _ if document.any(&mut |part| is_unseen(part)) => Value::Json(document.into()),
        _ => (document.to_json() + spacing).into(),
    }
}

/// Reads `# (3 unchanged attributes hidden)` as the count and what it counts.
fn hidden_count(comment: &str) -> Option<(usize, &str)> {
    let (count, rest) = comment.strip_prefix("# (")?.split_once(' ')?;
    Some((count.parse().ok()?, rest.strip_prefix("unchanged ")?))
}

/// Splits `name = value`. Inside JSON, 0.12 leaves any key without quotes.
fn split_key(text: &str) -> Option<(Text, &str)> {
    if text.starts_with('"') {
        let (key, rest) = quoted_string(text)?;
        return Some((key, trim_indent(rest).strip_prefix('=')?));
    }
    let equals = memchr::memchr_iter(b'=', text.as_bytes()).find(|&at| at > 0 && text.as_bytes()[at - 1] == b' ')?;
    Some((text.get(..equals)?.trim_ascii_end().into(), text.get(equals + 1..)?))
}

/// Splits `name {`, `name "label" {` or `name (known after apply)` after the name and the label.
fn split_block(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once(' ')?;
    let body = trim_indent(quoted_string(rest).map_or(rest, |(_, body)| body));
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    (is_name && (body.starts_with('{') || body.starts_with("(known after apply)"))).then_some((name, body))
}
