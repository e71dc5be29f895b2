//! Reads a string as YAML, such as Helm values or a cloud-init config, so that it can be compared key by key.
//!
//! The result may be taken as proof that two strings mean the same. So whatever could be lost in reading, such as a tag
//! or a repeated key, makes this give up, and the strings are then compared line by line.

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::one_line::has_several_lines;
use crate::value::{Map, Number, Term, Timing, Value};

/// Reading is recursive, so this protects the stack.
const MAX_DEPTH: usize = 64;
/// The words that some version of YAML reads as a bool or as null, in some mix of upper and lower case.
const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];

#[derive(PartialEq)]
pub struct Yaml {
    /// The only document, or a list of them if there are several.
    pub value: Value,
    /// Whatever follows a `#` on each line. Some comments mean something, as `#cloud-config` does.
    pub comments: Vec<String>,
}

/// Almost any text is a valid YAML string, so only a mapping, or a list that holds one, counts as YAML.
pub fn parse(text: &str) -> Option<Yaml> {
    let is_script = text.starts_with("#!");
    if is_script || !has_several_lines(text) || !text.contains(':') {
        return None;
    }
    let mut documents = Reader { parser: Parser::new_from_str(text) }.read_documents()?;
    let value = if documents.len() == 1 { documents.pop()? } else { Value::list(documents) };
    let has_mapping = value.as_map().is_some() || value.items().iter().any(|element| element.as_map().is_some());
    if !has_mapping {
        return None;
    }
    let comments = text.lines().filter_map(|line| line.split_once('#')).map(|(_, comment)| comment.to_owned());
    Some(Yaml { value, comments: comments.collect() })
}

/// Builds values from the parser's events. Each method returns `None` for YAML that is not valid or not supported.
struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
}

impl Reader<'_> {
    fn next_event(&mut self) -> Option<Event> {
        let (event, _position) = self.parser.next_token().ok()?;
        Some(event)
    }

    fn read_documents(&mut self) -> Option<Vec<Value>> {
        let mut documents = Vec::new();
        loop {
            match self.next_event()? {
                Event::StreamEnd => return Some(documents),
                Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {}
                event => documents.push(self.read_value(event, 0)?),
            }
        }
    }

    /// The last field of each event is its tag, which must be absent. Aliases are refused too, since they can make a
    /// small text huge.
    fn read_value(&mut self, first_event: Event, depth: usize) -> Option<Value> {
        if depth >= MAX_DEPTH {
            return None;
        }
        match first_event {
            Event::Scalar(text, TScalarStyle::Plain, _, None) => Some(unquoted_scalar(text)),
            Event::Scalar(text, _, _, None) => Some(text.into()),
            Event::SequenceStart(_, None) => self.read_sequence(depth),
            Event::MappingStart(_, None) => self.read_mapping(depth),
            _ => None,
        }
    }

    fn read_sequence(&mut self, depth: usize) -> Option<Value> {
        let mut elements = Vec::new();
        loop {
            match self.next_event()? {
                Event::SequenceEnd => return Some(Value::list(elements)),
                event => elements.push(self.read_value(event, depth + 1)?),
            }
        }
    }

    fn read_mapping(&mut self, depth: usize) -> Option<Value> {
        let mut entries = Vec::new();
        loop {
            let key = match self.next_event()? {
                Event::Scalar(key, _, _, None) => key,
                Event::MappingEnd => break,
                _ => return None,
            };
            let first_event = self.next_event()?;
            entries.push((key.into(), self.read_value(first_event, depth + 1)?));
        }
        let written_keys = entries.len();
        let map = Map::from(entries);
        let has_repeated_key = map.len() < written_keys;
        if has_repeated_key { None } else { Some(Value::Map(map)) }
    }
}

/// The value of a scalar without quotes, whose type depends on how it looks.
fn unquoted_scalar(text: String) -> Value {
    match text.as_str() {
        "" | "~" | "null" => return Value::Null,
        "true" => return Value::Bool(true),
        "false" => return Value::Bool(false),
        _ => {}
    }
    let starts_like_word = text.starts_with(|first: char| first.is_alphabetic() || first == '/');
    if starts_like_word && !KEYWORDS.iter().any(|keyword| text.eq_ignore_ascii_case(keyword)) {
        return text.into();
    }
    if let Some(number) = Number::parse(&text)
        && number.as_str() == text
    {
        return Value::Number(number);
    }
    // YAML readers disagree on `yes`, `0755` and `1.10`. As a term, each of those equals only its own spelling.
    Value::unknown(Term::Input(text.into()), Timing::Plan)
}
