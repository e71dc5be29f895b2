//! Values to and from JSON, with every digit of their numbers.

use std::cell::Cell;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Number, Text, Value};

/// Deeper JSON is refused, so that walking a value cannot overflow the stack.
const MAX_DEPTH: usize = 200;
/// [`SharingDecoder`] starts afresh after this many attributes. Most repeats are close to each other.
const MAX_REMEMBERED_ATTRIBUTES: usize = 4096;

impl Value {
    /// `None` if the text is not JSON, or is nested too deeply.
    pub fn from_json(text: &str) -> Option<Value> {
        decode(text, 0)
    }

    /// The object or array inside a string of JSON, such as a policy that was made with `jsonencode`.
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
            Value::Map(map) => serializer.collect_map(map.iter()),
            Value::Json(inner) => serializer.serialize_str(&inner.to_json()),
            Value::Unknown(_) | Value::Secret(_) => serializer.serialize_str(&self.bare()),
        }
    }
}

/// Decodes a value that stands inside `depth` lists and objects.
///
/// Nearly all values are read in one pass. But serde_json rounds every number that is not a 64-bit integer, so a value
/// with such a number is taken apart until the number's own text is reached.
fn decode(text: &str, depth: usize) -> Option<Value> {
    let is_too_deep = Cell::new(false);
    let mut deserializer = serde_json::Deserializer::from_str(text);
    // The visitor has a limit of its own.
    deserializer.disable_recursion_limit();
    match (ValueVisitor { depth, is_too_deep: &is_too_deep }).deserialize(&mut deserializer) {
        Ok(value) => deserializer.end().ok().map(|()| value),
        Err(_) if is_too_deep.get() => None,
        Err(_) => decode_part_by_part(text, depth),
    }
}

fn decode_part_by_part(text: &str, depth: usize) -> Option<Value> {
    match text.trim_ascii_start().bytes().next()? {
        b'[' | b'{' if depth >= MAX_DEPTH => None,
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            items.iter().map(|item| decode(item.get(), depth + 1)).collect::<Option<_>>().map(Value::List)
        }
        b'{' => decode_members(text, |member| decode(member, depth + 1)),
        _ => {
            let number: &RawValue = serde_json::from_str(text).ok()?;
            Number::parse(number.get()).map(Value::Number)
        }
    }
}

/// Splits the text of an object into the texts of its members, and has each of those decoded.
fn decode_members<'a>(object: &'a str, mut decode_member: impl FnMut(&'a str) -> Option<Value>) -> Option<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(object);
    let members = deserializer.deserialize_map(MembersVisitor).ok()?;
    deserializer.end().ok()?;
    let mut entries = Vec::with_capacity(members.len());
    for (name, member) in members {
        entries.push((name, decode_member(member.get())?));
    }
    Some(Value::Map(entries.into()))
}

/// Gives the name and the undecoded text of each member of an object.
struct MembersVisitor;

impl<'de> Visitor<'de> for MembersVisitor {
    type Value = Vec<(Text, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(member) = object.next_entry()? {
            members.push(member);
        }
        Ok(members)
    }
}

/// Builds a value. It has no `visit_f64`, so a number that was rounded is an error.
#[derive(Clone, Copy)]
struct ValueVisitor<'a> {
    depth: usize,
    /// Set when the limit on depth is passed. Taking such a value apart would only scan it again for each level.
    is_too_deep: &'a Cell<bool>,
}

impl ValueVisitor<'_> {
    fn one_level_down(self) -> Result<Self, &'static str> {
        if self.depth >= MAX_DEPTH {
            self.is_too_deep.set(true);
            return Err("nested too deeply");
        }
        Ok(ValueVisitor { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for ValueVisitor<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueVisitor<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON whose numbers are 64-bit integers")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<Value, E> {
        i64::try_from(number).map(Value::from).map_err(E::custom)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let inner = self.one_level_down().map_err(A::Error::custom)?;
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Value::List(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let inner = self.one_level_down().map_err(A::Error::custom)?;
        let mut entries = Vec::new();
        while let Some(name) = object.next_key::<Text>()? {
            entries.push((name, object.next_value_seed(inner)?));
        }
        Ok(Value::Map(entries.into()))
    }
}

/// Decodes the objects of one plan so that attributes with the same text share one value.
///
/// The two sides of a change repeat most of their attributes, and `tags_all` repeats `tags`. Sharing those saves about
/// two fifths of the memory that a large plan's values take.
#[derive(Default)]
pub struct SharingDecoder<'a> {
    attributes_by_text: FxHashMap<&'a str, Value>,
}

impl<'a> SharingDecoder<'a> {
    /// Gives what [`Value::from_json`] gives.
    pub fn decode(&mut self, text: &'a str) -> Option<Value> {
        if !text.starts_with('{') {
            return Value::from_json(text);
        }
        decode_members(text, |attribute| self.decode_attribute(attribute))
    }

    fn decode_attribute(&mut self, text: &'a str) -> Option<Value> {
        if let Some(shared) = self.attributes_by_text.get(text) {
            return Some(shared.clone());
        }
        if self.attributes_by_text.len() >= MAX_REMEMBERED_ATTRIBUTES {
            self.attributes_by_text.clear();
        }
        let value = decode(text, 1)?;
        self.attributes_by_text.insert(text, value.clone());
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::{MAX_DEPTH, SharingDecoder, Value};

    #[test]
    fn round_trips_with_every_digit() {
        let text = r#"{"a":[1,12345678901234567890123,0.1,null,true],"b":{"c":"é\"\n"}}"#;
        assert_eq!(Value::from_json(text).unwrap().to_json(), text);
        let edges = Value::from_json(" [-0, -7, 18446744073709551615, 0.10000000000000000001, 1E2, 1e400] ").unwrap();
        let huge = format!("1{}", "0".repeat(400));
        assert_eq!(edges.to_json(), format!("[0,-7,18446744073709551615,0.10000000000000000001,100,{huge}]"));
    }

    #[test]
    fn the_limit_on_depth_is_the_same_for_every_kind_of_number() {
        for number in ["1", "0.5"] {
            let nested = |depth| Value::from_json(&["[".repeat(depth), number.into(), "]".repeat(depth)].concat());
            assert!(nested(MAX_DEPTH).is_some() && nested(MAX_DEPTH + 1).is_none());
        }
    }

    #[test]
    fn sharing_changes_no_value() {
        let long = "x".repeat(40);
        let document = |n: usize| {
            format!(r#"{{"a": [{{"n": {}}}, "{long}\"{}"], "b": {{"n": {n}}}, "c": "{long}"}}"#, n % 7, n % 1500)
        };
        let documents: Vec<String> = (0..5000).map(document).collect();
        let mut decoder = SharingDecoder::default();
        for text in &documents {
            assert_eq!(decoder.decode(text).unwrap(), Value::from_json(text).unwrap());
        }
    }

    #[test]
    fn reads_every_escape() {
        assert_eq!(Value::from_json(r#""\u003c\ud83d\ude00\/\b\\""#), Some("<😀/\x08\\".into()));
        assert_eq!([r#""\ud83d""#, r#""\x""#].map(Value::from_json), [None, None]);
    }

    #[test]
    fn refuses_what_is_not_json() {
        for text in ["", "[1,]", "[1 2]", "{\"a\"}", "\"a", "\"\\", "{} x", "+1", "1 2", &"[".repeat(100_000)] {
            assert_eq!(Value::from_json(text), None);
        }
    }
}
