//! Values to and from JSON.

mod cursor;

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

pub use cursor::{JsonCursor, quote_or_backslash};

use super::{Number, Recent, Text, Value};

/// Deeper JSON is refused, so that walking a value cannot overflow the stack.
const MAX_DEPTH: usize = 200;
/// An object's members are shared, and the blocks in those. Each further level would scan the text once more.
const SHARED_DEPTHS: std::ops::RangeInclusive<usize> = 1..=2;
const SHARED_SLOTS: usize = 1024;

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
    /// The latest long values with their text, each in the slot that its text hashes to. Empty unless it shares.
    shared: Vec<(&'a str, Value)>,
}

impl<'a> JsonReader<'a> {
    pub fn sharing() -> Self {
        JsonReader { shared: vec![("", Value::Null); SHARED_SLOTS], ..JsonReader::default() }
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
            let item = self.part(depth + 1)?;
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
            let value = self.part(depth + 1)?;
            self.entries.push((key, value));
        }
        Some(Value::Map(if self.entries.len() == start {
            Default::default()
        } else {
            self.entries.drain(start..).into()
        }))
    }

    #[inline]
    fn part(&mut self, depth: usize) -> Option<Value> {
        let may_share = !self.shared.is_empty() && SHARED_DEPTHS.contains(&depth);
        match self.cursor.peek()? {
            b'[' | b'{' if may_share => self.shared_value(depth),
            // A short string is stored inline, so sharing it saves nothing.
            b'"' if may_share && !self.cursor.is_at_string_within(Text::INLINE_CAP) => self.shared_value(depth),
            _ => self.value(depth),
        }
    }

    fn shared_value(&mut self, depth: usize) -> Option<Value> {
        let text = self.cursor.skip()?;
        let slot = FxBuildHasher.hash_one(text) as usize % SHARED_SLOTS;
        if let Some((_, value)) = self.shared.get(slot).filter(|(known, _)| *known == text) {
            return Some(value.clone());
        }
        self.cursor.unskip(text);
        let value = self.value(depth)?;
        *self.shared.get_mut(slot)? = (text, value.clone());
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
    fn sharing_changes_no_value() {
        let long = "x".repeat(40);
        let document = |n: usize| {
            format!(r#"{{"a": [{{"n": {}}}, "{long}\"{}"], "b": {{"n": {n}}}, "c": "{long}"}}"#, n % 7, n % 1500)
        };
        let documents: Vec<String> = (0..5000).map(document).collect();
        let mut reader = super::JsonReader::sharing();
        for text in &documents {
            assert_eq!(reader.read(text).unwrap(), Value::from_json(text).unwrap());
        }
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
