//! Values to and from JSON.

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Number, Text, Value};

/// Deeper JSON is refused, so that walking a value cannot overflow the stack.
const MAX_DEPTH: usize = 200;

impl Value {
    /// Reads JSON and keeps every digit of its numbers, which serde's own values would round.
    pub fn from_json(text: &str) -> Option<Value> {
        let mut reader = Reader { rest: text };
        let value = reader.value(0)?;
        reader.peek().is_none().then_some(value)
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

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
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
            b'[' => Some(Value::List(self.sequence("[", "]", |reader| reader.value(depth + 1))?.into())),
            b'{' => {
                let entries = self.sequence("{", "}", |reader| {
                    let key = reader.string()?;
                    reader.eat(":").then_some(())?;
                    Some((key, reader.value(depth + 1)?))
                })?;
                Some(Value::Map(entries.into()))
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

    fn sequence<T>(&mut self, open: &str, close: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.eat(open);
        let mut items = Vec::new();
        while !self.eat(close) {
            (items.is_empty() || self.eat(",")).then_some(())?;
            items.push(item(self)?);
        }
        Some(items)
    }

    fn string(&mut self) -> Option<Text> {
        (self.peek()? == b'"').then_some(())?;
        let bytes = self.rest.as_bytes();
        let (mut end, mut escaped) = (1, false);
        loop {
            end += memchr::memchr2(b'"', b'\\', bytes.get(end..)?)?;
            if bytes.get(end) == Some(&b'"') {
                break;
            }
            (end, escaped) = (end + 2, true);
        }
        let (literal, rest) = self.rest.split_at_checked(end + 1)?;
        self.rest = rest;
        if escaped {
            serde_json::from_str::<String>(literal).ok().map(Text::from)
        } else {
            literal.get(1..end).map(Text::from)
        }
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
    fn refuses_what_is_not_json() {
        for text in ["", "[1,]", "[1 2]", "{\"a\"}", "\"a", "\"\\", "{} x", &"[".repeat(100_000)] {
            assert_eq!(Value::from_json(text), None);
        }
    }
}
