//! Values to and from JSON.

mod cursor;

use std::collections::VecDeque;

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

pub use cursor::{JsonCursor, quote_or_backslash};

use super::{Number, Recent, Text, Value};

/// Deeper JSON is refused, so that walking a value cannot overflow the stack.
const MAX_DEPTH: usize = 200;
/// A shorter string is stored inline, so sharing it saves nothing.
const MIN_SHARED_BYTES: usize = 26;
const MAX_RECENT: usize = 16;

impl Value {
    /// Reads JSON and keeps every digit of its numbers, which serde's own values would round.
    pub fn from_json(text: &str) -> Option<Value> {
        let (items, entries) = (Vec::with_capacity(16), Vec::with_capacity(16));
        JsonReader { items, entries, ..JsonReader::default() }.read(text)
    }

    /// The object or array inside a string of JSON.
    pub fn embedded_json(&self) -> Option<Value> {
        thread_local! {
            // The cause of a change and then its diff both look inside each side.
            static DECODED: Recent<Text, Option<Value>> = const { Recent::new() };
        }
        match self {
            Value::Json(inner) => Some(Value::clone(inner)),
            Value::String(text) if text.trim_start().starts_with(['{', '[']) => {
                DECODED.with(|decoded| decoded.get(text, || Value::from_json(text)))
            }
            _ => None,
        }
    }

    /// Compact JSON, in which an unknown or a secret is the string that describes it.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(*value),
            Value::Number(number) => match number.as_i64() {
                Some(small) => serializer.serialize_i64(small),
                None => RawValue::from_string(number.to_string()).map_err(S::Error::custom)?.serialize(serializer),
            },
            Value::String(text) => serializer.serialize_str(text),
            Value::List(items) | Value::Set(items) => serializer.collect_seq(items.iter()),
            Value::Map(map) => serializer.collect_map(map.iter().map(|(key, value)| (key.as_str(), value))),
            Value::Json(inner) => serializer.serialize_str(&inner.to_json()),
            Value::Unknown(_) | Value::Secret(_) => serializer.serialize_str(&self.bare()),
        }
    }
}

/// Reads documents one after another. Where they repeat a member, as the two sides of a change do, they can share it.
#[derive(Default)]
pub struct JsonReader<'a> {
    cursor: JsonCursor<'a>,
    /// The elements and members of every list and map that is still open.
    items: Vec<Value>,
    entries: Vec<(Text, Value)>,
    shares: bool,
    /// The latest long members of the documents, with their text.
    recent: VecDeque<(&'a str, Value)>,
}

impl<'a> JsonReader<'a> {
    pub fn sharing() -> Self {
        JsonReader { shares: true, ..JsonReader::default() }
    }

    pub fn read(&mut self, text: &'a str) -> Option<Value> {
        self.cursor.resume_at(text);
        let value = self.value(0)?;
        self.cursor.peek().is_none().then_some(value)
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        match self.cursor.peek()? {
            b'"' => self.cursor.string().map(Value::from),
            b'[' | b'{' if depth >= MAX_DEPTH => None,
            b'[' => self.list(depth),
            b'{' => self.map(depth),
            b'+' | b'.' => None,
            _ => match self.cursor.word()? {
                "null" => Some(Value::Null),
                "true" => Some(Value::Bool(true)),
                "false" => Some(Value::Bool(false)),
                number => Number::parse(number).map(Value::Number),
            },
        }
    }

    fn list(&mut self, depth: usize) -> Option<Value> {
        let start = self.items.len();
        self.cursor.eat(b'[');
        while self.cursor.has_next(b']', self.items.len() == start)? {
            let item = self.value(depth + 1)?;
            self.items.push(item);
        }
        Some(Value::List(if self.items.len() == start {
            Default::default()
        } else {
            self.items.drain(start..).collect()
        }))
    }

    fn map(&mut self, depth: usize) -> Option<Value> {
        let start = self.entries.len();
        self.cursor.eat(b'{');
        while self.cursor.has_next(b'}', self.entries.len() == start)? {
            let key = self.cursor.string()?.into();
            self.cursor.eat(b':').then_some(())?;
            let value = if depth == 0 && self.shares { self.shared_value() } else { self.value(depth + 1) }?;
            self.entries.push((key, value));
        }
        Some(Value::Map(if self.entries.len() == start {
            Default::default()
        } else {
            self.entries.drain(start..).into()
        }))
    }

    fn shared_value(&mut self) -> Option<Value> {
        // A number is the one value whose text can be the start of another's.
        if !matches!(self.cursor.peek()?, b'"' | b'[' | b'{') {
            return self.value(1);
        }
        let start = self.cursor.rest();
        let ends_alike = |text: &str| start.as_bytes().get(text.len() - 1) == text.as_bytes().last();
        if let Some((text, value)) = self.recent.iter().find(|(text, _)| ends_alike(text) && start.starts_with(text)) {
            self.cursor.resume_at(start.get(text.len()..)?);
            return Some(value.clone());
        }
        let value = self.value(1)?;
        let text = start.get(..start.len() - self.cursor.rest().len())?;
        if text.len() >= MIN_SHARED_BYTES {
            self.recent.truncate(MAX_RECENT - 1);
            self.recent.push_front((text, value.clone()));
        }
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::Value;

    #[test]
    fn round_trips_with_every_digit() {
        let text = r#"{"a":[1,12345678901234567890123,0.1,null,true],"b":{"c":"é\"\n"}}"#;
        assert_eq!(Value::from_json(text).unwrap().to_json(), text);
    }

    #[test]
    fn reads_every_escape() {
        assert_eq!(Value::from_json(r#""\u003c\ud83d\ude00\/\b\\""#), Some("<😀/\x08\\".into()));
        assert_eq!([r#""\ud83d""#, r#""\x""#].map(Value::from_json), [None, None]);
    }

    #[test]
    fn refuses_what_is_not_json() {
        for text in ["", "[1,]", "[1 2]", "{\"a\"}", "\"a", "\"\\", "{} x", &"[".repeat(100_000)] {
            assert_eq!(Value::from_json(text), None);
        }
    }
}
