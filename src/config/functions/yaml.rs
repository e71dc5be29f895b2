//! `yamldecode` and `yamlencode`. Where Terraform's exact result is not certain, the result is left unknown.

use rustc_hash::FxHashMap;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::arguments::{Outcome, Stop, is_symbolic, limit_items, limit_text, limit_written_size, text};
use crate::value::{Number, Value, quoted};

/// Deeper values are left unknown, since values are walked by recursion.
const MAX_DEPTH: usize = 100;
/// Terraform folds longer lines at their spaces.
const FOLD_COLUMN: usize = 80;
/// Terraform writes a longer key in YAML's explicit `? key` form.
const MAX_SIMPLE_KEY_LENGTH: usize = 128;
/// The parser's number for a node that has no anchor.
const NO_ANCHOR: usize = 0;

pub fn decode(text: &str) -> Outcome {
    let mut reader =
        Reader { parser: Parser::new_from_str(text.trim_start_matches('\u{feff}')), anchors: FxHashMap::default() };
    let mut document = None;
    loop {
        match reader.next()? {
            Event::StreamEnd => return document.ok_or(Stop::Invalid("there is no document")),
            Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {}
            _ if document.is_some() => return Err(Stop::Invalid("there is more than one document")),
            event => {
                let value = reader.read_node(event, 0)?.value;
                limit_written_size(&value)?;
                document = Some(value);
            }
        }
    }
}

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    /// The nodes that an alias such as `*defaults` can refer to.
    anchors: FxHashMap<usize, Node>,
}

#[derive(Clone)]
struct Node {
    value: Value,
    /// How deeply the value is nested. Aliases add to that without any nesting in the text.
    height: usize,
}

impl Reader<'_> {
    /// Parsers disagree on what is malformed, so our failure does not prove Terraform's.
    fn next(&mut self) -> Outcome<Event> {
        self.parser.next_token().map(|(event, _)| event).map_err(|_| Stop::UNSUPPORTED)
    }

    /// Reads the node that starts with this event, inside `depth` collections.
    fn read_node(&mut self, event: Event, depth: usize) -> Outcome<Node> {
        let (node, anchor) = match event {
            Event::Alias(target) => (self.anchors.get(&target).cloned().ok_or(Stop::UNSUPPORTED)?, NO_ANCHOR),
            Event::Scalar(text, TScalarStyle::Plain, anchor, None) => {
                (Node { value: plain_scalar(&text)?, height: 0 }, anchor)
            }
            Event::Scalar(text, _, anchor, tag) if tag.as_ref().is_none_or(|tag| tag.suffix == "str") => {
                (Node { value: text.into(), height: 0 }, anchor)
            }
            Event::SequenceStart(anchor, _) if depth < MAX_DEPTH => (self.read_children(depth)?, anchor),
            Event::MappingStart(anchor, _) if depth < MAX_DEPTH => {
                let Node { value: keys_and_values, height } = self.read_children(depth)?;
                (Node { value: mapping(keys_and_values.items())?, height }, anchor)
            }
            _ => return Err(Stop::UNSUPPORTED),
        };
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, node.clone());
        }
        if node.height <= MAX_DEPTH { Ok(node) } else { Err(Stop::UNSUPPORTED) }
    }

    /// Reads the rest of a collection as a list. In a mapping, keys and values alternate.
    fn read_children(&mut self, depth: usize) -> Outcome<Node> {
        let mut children = Vec::new();
        let mut tallest_child = 0;
        loop {
            let event = self.next()?;
            if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
                return Ok(Node { value: Value::list(children), height: tallest_child + 1 });
            }
            let child = self.read_node(event, depth + 1)?;
            tallest_child = tallest_child.max(child.height);
            children.push(child.value);
        }
    }
}

fn mapping(keys_and_values: &[Value]) -> Outcome {
    let mut entries = Vec::new();
    for [key, value] in keys_and_values.as_chunks().0 {
        let key = text(key)?;
        let is_merge_key = key == "<<";
        if is_merge_key {
            entries.extend_from_slice(value.as_map().ok_or(Stop::UNSUPPORTED)?.entries());
        } else {
            entries.push((key, value.clone()));
        }
        limit_items(entries.len())?;
    }
    Ok(Value::Map(entries.into()))
}

/// The value of a scalar without quotes or a tag, whose spelling decides its type.
fn plain_scalar(text: &str) -> Outcome {
    if matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-', b'0'..=b'9', _, b'-', b'0'..=b'9', b'0'..=b'9']) {
        // Terraform turns a date such as `2024-01-31` into a timestamp.
        return Ok(format!("{text}T00:00:00Z").into());
    }
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => false.into(),
        ".inf" | ".Inf" | ".INF" | "-.inf" | ".nan" | ".NaN" => return Err(Stop::UNSUPPORTED),
        _ => parse_number(text).map_or(text.into(), Value::Number),
    })
}

fn parse_number(text: &str) -> Option<Number> {
    for (prefix, base) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix)
            && let Ok(integer) = i64::from_str_radix(digits, base)
        {
            return Some(Number::from(integer));
        }
    }
    Number::parse(text)
}

pub fn encode(value: &Value) -> Outcome {
    limit_written_size(value)?;
    if !has_children(value) {
        return Err(Stop::Symbolic);
    }
    let mut out = String::new();
    write_block(value, 0, &mut out)?;
    Ok(out.into())
}

fn has_children(value: &Value) -> bool {
    !is_symbolic(value) && value.children().next().is_some()
}

/// Writes a list or a map. The line of its first entry is already begun.
fn write_block(collection: &Value, indent: usize, out: &mut String) -> Outcome<()> {
    let mut keys = collection.as_map().map(|map| map.keys());
    for (position, child) in collection.children().enumerate() {
        if position > 0 {
            out.push_str(&" ".repeat(indent));
        }
        match keys.as_mut().and_then(Iterator::next) {
            Some(key) => write_map_entry(key, child, indent, out)?,
            None => write_list_element(child, indent, out)?,
        }
        limit_text(out.len())?;
    }
    Ok(())
}

fn write_list_element(element: &Value, indent: usize, out: &mut String) -> Outcome<()> {
    out.push_str("- ");
    if has_children(element) {
        write_block(element, indent + 2, out)
    } else {
        write_scalar_line(element, indent + 2, out)
    }
}

fn write_map_entry(key: &str, member: &Value, indent: usize, out: &mut String) -> Outcome<()> {
    if key.len() > MAX_SIMPLE_KEY_LENGTH {
        return Err(Stop::Symbolic);
    }
    let quoted_key = quoted_on_one_line(key, 0)?;
    out.push_str(&quoted_key);
    if !has_children(member) {
        out.push_str(": ");
        return write_scalar_line(member, indent + quoted_key.len() + ": ".len(), out);
    }
    // Terraform indents a map under its key, but not a list.
    let member_indent = if member.as_map().is_some() { indent + 2 } else { indent };
    out.push_str(":\n");
    out.push_str(&" ".repeat(member_indent));
    write_block(member, member_indent, out)
}

/// Ends the line with a value that has no children, and that starts at this column.
fn write_scalar_line(value: &Value, column: usize, out: &mut String) -> Outcome<()> {
    if is_symbolic(value) {
        return Err(Stop::Symbolic);
    }
    match value {
        Value::String(text) => out.push_str(&quoted_on_one_line(text, column)?),
        _ => out.push_str(&value.to_json()),
    }
    out.push('\n');
    Ok(())
}

/// A string that Terraform would fold, escape or write as a block leaves the whole result symbolic.
fn quoted_on_one_line(text: &str, column: usize) -> Outcome<String> {
    let would_fold = text.rfind(' ').is_some_and(|space| column + space >= FOLD_COLUMN);
    let is_printable_ascii = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if !would_fold && is_printable_ascii { Ok(quoted(text)) } else { Err(Stop::Symbolic) }
}
