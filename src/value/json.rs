//! Values to and from JSON.

use std::collections::VecDeque;

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Number, Text, Value};

/// Deeper JSON is refused, so that walking a value cannot overflow the stack.
const MAX_DEPTH: usize = 200;
/// A shorter string is stored inline, so sharing it saves nothing.
const MIN_SHARED_BYTES: usize = 26;
const MAX_RECENT: usize = 16;

impl Value {
    /// Reads JSON and keeps every digit of its numbers, which serde's own values would round.
    pub fn from_json(text: &str) -> Option<Value> {
        JsonReader::default().read(text)
    }

    /// The object or array inside a string of JSON.
    pub fn embedded_json(&self) -> Option<Value> {
        match self {
            Value::Json(inner) => Some(Value::clone(inner)),
            Value::String(text) if text.trim_start().starts_with(['{', '[']) => Value::from_json(text),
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

/// Reads documents one after another. Where they repeat a member, as the two sides of a change do, they share it.
#[derive(Default)]
pub struct JsonReader<'a> {
    rest: &'a str,
    /// The elements and members of every list and map that is still open.
    items: Vec<Value>,
    entries: Vec<(Text, Value)>,
    unescaped: String,
    /// The latest long members of the documents, with their text.
    recent: VecDeque<(&'a str, Value)>,
}

impl<'a> JsonReader<'a> {
    pub fn read(&mut self, text: &'a str) -> Option<Value> {
        self.rest = text;
        let value = self.value(0)?;
        self.peek().is_none().then_some(value)
    }

    fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.bytes().next()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        match self.peek()? {
            b'"' => self.string().map(Value::String),
            b'[' | b'{' if depth >= MAX_DEPTH => None,
            b'[' => {
                let start = self.items.len();
                self.sequence("[", "]", |reader| reader.value(depth + 1).map(|item| reader.items.push(item)))?;
                Some(Value::List(self.items.drain(start..).collect()))
            }
            b'{' => {
                let start = self.entries.len();
                self.sequence("{", "}", |reader| {
                    let key = reader.string()?;
                    reader.eat(":").then_some(())?;
                    let value = if depth == 0 { reader.shared_value() } else { reader.value(depth + 1) }?;
                    reader.entries.push((key, value));
                    Some(())
                })?;
                Some(Value::Map(self.entries.drain(start..).into()))
            }
            b'n' => self.eat("null").then_some(Value::Null),
            b't' => self.eat("true").then_some(Value::Bool(true)),
            b'f' => self.eat("false").then_some(Value::Bool(false)),
            b'-' | b'0'..=b'9' => {
                let is_number = |byte: &u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
                let (number, rest) = self.rest.split_at(self.rest.bytes().take_while(is_number).count());
                self.rest = rest;
                Number::parse(number).map(Value::Number)
            }
            _ => None,
        }
    }

    fn shared_value(&mut self) -> Option<Value> {
        // A number is the one value whose text can be the start of another's.
        if !matches!(self.peek()?, b'"' | b'[' | b'{') {
            return self.value(1);
        }
        let start = self.rest;
        if let Some((text, value)) = self.recent.iter().find(|(text, _)| start.starts_with(text)) {
            self.rest = start.get(text.len()..)?;
            return Some(value.clone());
        }
        let value = self.value(1)?;
        let text = start.get(..start.len() - self.rest.len())?;
        if text.len() >= MIN_SHARED_BYTES {
            self.recent.truncate(MAX_RECENT - 1);
            self.recent.push_front((text, value.clone()));
        }
        Some(value)
    }

    fn sequence(&mut self, open: &str, close: &str, item: impl Fn(&mut Self) -> Option<()>) -> Option<()> {
        self.eat(open);
        let mut is_first = true;
        while !self.eat(close) {
            (std::mem::take(&mut is_first) || self.eat(",")).then_some(())?;
            item(self)?;
        }
        Some(())
    }

    fn string(&mut self) -> Option<Text> {
        (self.peek()? == b'"').then_some(())?;
        let mut rest = self.rest.get(1..)?;
        self.unescaped.clear();
        loop {
            let (plain, tail) = rest.split_at_checked(quote_or_backslash(rest)?)?;
            if let Some(tail) = tail.strip_prefix('"') {
                self.rest = tail;
                if self.unescaped.is_empty() {
                    return Some(plain.into());
                }
                self.unescaped.push_str(plain);
                return Some(self.unescaped.as_str().into());
            }
            let (character, length) = escape(tail)?;
            self.unescaped.push_str(plain);
            self.unescaped.push(character);
            rest = tail.get(length..)?;
        }
    }
}

/// Where a string ends or has an escape. Most are too short for a vector search to pay.
pub fn quote_or_backslash(text: &str) -> Option<usize> {
    let (near, far) = text.as_bytes().split_at(text.len().min(16));
    let found = near.iter().position(|byte| matches!(byte, b'"' | b'\\'));
    found.or_else(|| Some(near.len() + memchr::memchr2(b'"', b'\\', far)?))
}

/// The character that the escape at the start of the text stands for, and the escape's length.
fn escape(text: &str) -> Option<(char, usize)> {
    let character = match text.as_bytes().get(1)? {
        b'u' => {
            // A character outside the first plane takes two escapes.
            let decoded = |length| serde_json::from_str(&format!("\"{}\"", text.get(..length)?)).ok();
            return [6, 12].into_iter().find_map(|length| Some((decoded(length)?, length)));
        }
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\x08',
        b'f' => '\x0c',
        &byte @ (b'"' | b'\\' | b'/') => byte.into(),
        _ => return None,
    };
    Some((character, 2))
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
