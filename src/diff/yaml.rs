//! Reads YAML as far as that is certain to lose nothing. Anything else is compared line by line.

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::value::{Map, Number, Term, Timing, Value};

const MAX_DEPTH: usize = 64;

#[derive(PartialEq)]
pub struct Yaml {
    pub value: Value,
    /// All that may be a comment. Some mean something, as `#cloud-config` does.
    pub comments: Vec<String>,
}

/// Only a mapping, or a list of them, counts: almost any text is a YAML string.
pub fn parse(text: &str) -> Option<Yaml> {
    if !super::shorten::has_lines(text) || !text.contains(':') || text.starts_with("#!") {
        return None;
    }
    let mut reader = Reader(Parser::new_from_str(text));
    let mut documents = Vec::new();
    loop {
        match reader.event()? {
            Event::StreamEnd => break,
            Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {}
            event => documents.push(reader.value(event, 0)?),
        }
    }
    let value = match <[Value; 1]>::try_from(documents) {
        Ok([only]) => only,
        Err(documents) => Value::list(documents),
    };
    let is_mapping = |value: &Value| value.as_map().is_some();
    (is_mapping(&value) || value.items().iter().any(is_mapping)).then_some(())?;
    let comments = text.lines().filter_map(|line| Some(line.split_once('#')?.1.to_owned())).collect();
    Some(Yaml { value, comments })
}

struct Reader<'a>(Parser<std::str::Chars<'a>>);

impl Reader<'_> {
    fn event(&mut self) -> Option<Event> {
        self.0.next_token().ok().map(|(event, _)| event)
    }

    /// Tags and aliases are refused. Aliases can make a small text huge.
    fn value(&mut self, event: Event, depth: usize) -> Option<Value> {
        (depth < MAX_DEPTH).then_some(())?;
        match event {
            Event::Scalar(text, TScalarStyle::Plain, _, None) => Some(plain_scalar(text)),
            Event::Scalar(text, _, _, None) => Some(text.into()),
            Event::SequenceStart(_, None) => {
                let mut items = Vec::new();
                loop {
                    match self.event()? {
                        Event::SequenceEnd => return Some(Value::list(items)),
                        event => items.push(self.value(event, depth + 1)?),
                    }
                }
            }
            Event::MappingStart(_, None) => {
                let mut entries = Vec::new();
                loop {
                    match self.event()? {
                        Event::Scalar(key, _, _, None) => {
                            let event = self.event()?;
                            entries.push((key.into(), self.value(event, depth + 1)?));
                        }
                        Event::MappingEnd => break,
                        _ => return None,
                    }
                }
                let written = entries.len();
                let map = Map::from(entries);
                (map.len() == written).then_some(Value::Map(map))
            }
            _ => None,
        }
    }
}

fn plain_scalar(text: String) -> Value {
    const VERSION_DEPENDENT: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_word = text.starts_with(|c: char| c.is_alphabetic() || c == '/')
        && !VERSION_DEPENDENT.iter().any(|word| text.eq_ignore_ascii_case(word));
    match text.as_str() {
        _ if is_word => text.into(),
        "" | "~" | "null" => Value::Null,
        "true" | "false" => Value::Bool(text == "true"),
        _ => match Number::parse(&text).filter(|number| number.as_str() == text) {
            Some(number) => Value::Number(number),
            // Readers disagree on `yes`, `0755` and `1.10`. As a symbol, each equals only its own spelling.
            None => Value::unknown(Term::Input(text.into()), Timing::Plan),
        },
    }
}
