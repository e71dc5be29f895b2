//! YAML as Terraform reads and writes it.

use rustc_hash::FxHashMap;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::arguments::*;
use crate::value::{Number, Value, quoted};

const MAX_DEPTH: usize = 100;
/// Terraform folds longer lines at their spaces.
const FOLD_COLUMN: usize = 80;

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
                let (value, _) = reader.node(event, 0)?;
                limit_written_size(&value)?;
                document = Some(value);
            }
        }
    }
}

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: FxHashMap<usize, (Value, usize)>,
}

impl Reader<'_> {
    /// Parsers disagree on what is malformed, so our failure does not prove Terraform's.
    fn next(&mut self) -> Outcome<Event> {
        self.parser.next_token().map(|(event, _)| event).map_err(|_| Stop::UNSUPPORTED)
    }

    /// A value and its height, which aliases add to without any nesting in the text.
    fn node(&mut self, event: Event, depth: usize) -> Outcome<(Value, usize)> {
        let (node, anchor) = match event {
            Event::Alias(anchor) => (self.anchors.get(&anchor).cloned().ok_or(Stop::UNSUPPORTED)?, 0),
            Event::Scalar(text, TScalarStyle::Plain, anchor, None) => ((plain_scalar(&text)?, 0), anchor),
            Event::Scalar(text, _, anchor, tag) if tag.as_ref().is_none_or(|tag| tag.suffix == "str") => {
                ((text.into(), 0), anchor)
            }
            Event::SequenceStart(anchor, _) if depth < MAX_DEPTH => {
                let (items, height) = self.children(depth)?;
                ((Value::list(items), height), anchor)
            }
            Event::MappingStart(anchor, _) if depth < MAX_DEPTH => {
                let (keys_and_values, height) = self.children(depth)?;
                ((mapping(&keys_and_values)?, height), anchor)
            }
            _ => return Err(Stop::UNSUPPORTED),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        if node.1 <= MAX_DEPTH { Ok(node) } else { Err(Stop::UNSUPPORTED) }
    }

    fn children(&mut self, depth: usize) -> Outcome<(Vec<Value>, usize)> {
        let (mut children, mut height) = (Vec::new(), 0);
        loop {
            let (child, below) = match self.next()? {
                Event::SequenceEnd | Event::MappingEnd => return Ok((children, height + 1)),
                event => self.node(event, depth + 1)?,
            };
            height = height.max(below);
            children.push(child);
        }
    }
}

fn mapping(keys_and_values: &[Value]) -> Outcome {
    let mut entries = Vec::new();
    for [key, value] in keys_and_values.as_chunks().0 {
        match text(key)? {
            key if key == "<<" => entries.extend_from_slice(value.as_map().ok_or(Stop::UNSUPPORTED)?.entries()),
            key => entries.push((key, value.clone())),
        }
        limit_items(entries.len())?;
    }
    Ok(Value::Map(entries.into()))
}

fn plain_scalar(text: &str) -> Outcome {
    let in_base =
        |prefix: &str, base: u32| i64::from_str_radix(text.strip_prefix(prefix)?, base).ok().map(Number::from);
    let is_date =
        matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-', b'0'..=b'9', _, b'-', b'0'..=b'9', b'0'..=b'9']);
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => false.into(),
        ".inf" | ".Inf" | ".INF" | "-.inf" | ".nan" | ".NaN" => return Err(Stop::UNSUPPORTED),
        _ if is_date => format!("{text}T00:00:00Z").into(),
        _ => in_base("0x", 16)
            .or_else(|| in_base("0o", 8))
            .or_else(|| Number::parse(text))
            .map_or(text.into(), Value::Number),
    })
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
fn write_block(value: &Value, indent: usize, out: &mut String) -> Outcome<()> {
    let keys = value.as_map().into_iter().flat_map(|map| map.keys().map(Some)).chain(std::iter::repeat(None));
    for (position, (child, key)) in value.children().zip(keys).enumerate() {
        out.push_str(&" ".repeat(if position == 0 { 0 } else { indent }));
        let label =
            key.map_or(Ok("-".to_owned()), |key| scalar(&Value::String(key.clone()), 0).map(|key| key + ":"))?;
        out.push_str(&label);
        if has_children(child) {
            let inner = if key.is_some() && child.as_map().is_none() { indent } else { indent + 2 };
            out.push_str(&if key.is_some() { format!("\n{}", " ".repeat(inner)) } else { " ".to_owned() });
            write_block(child, inner, out)?;
        } else {
            out.push_str(&format!(" {}\n", scalar(child, indent + label.len() + 1)?));
        }
        limit_text(out.len())?;
    }
    Ok(())
}

/// A string that Terraform would fold, escape or write as a block leaves the whole result symbolic.
fn scalar(value: &Value, column: usize) -> Outcome<String> {
    let is_simple = |text: &str| {
        let folds = text.rfind(' ').is_some_and(|space| column + space >= FOLD_COLUMN);
        !folds && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && (column > 0 || text.len() <= 128)
    };
    match value {
        Value::String(text) if is_simple(text) => Ok(quoted(text)),
        Value::String(_) | Value::Unknown(_) | Value::Secret(_) | Value::Json(_) => Err(Stop::Symbolic),
        _ => Ok(value.to_json()),
    }
}
