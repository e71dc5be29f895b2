//! Reads JSON into the document's types. `serde_json` would check every byte that it passes over, which is most of a
//! plan and takes several times as long.

use serde::de::value::{Error, StrDeserializer};
use serde::de::{DeserializeSeed, Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::value::JsonCursor;

/// Two levels make one module call, so this is far deeper than real modules go.
const MAX_DEPTH: usize = 256;

/// The text of one value, left unread.
#[derive(Clone, Copy)]
pub struct RawValue<'a>(&'a str);

impl<'a> RawValue<'a> {
    pub fn get(self) -> &'a str {
        self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for RawValue<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Unread;
        impl<'de> Visitor<'de> for Unread {
            type Value = &'de str;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("any value")
            }

            fn visit_borrowed_str<E>(self, text: &'de str) -> Result<&'de str, E> {
                Ok(text)
            }
        }
        deserializer.deserialize_bytes(Unread).map(RawValue)
    }
}

/// The value at the start of the text, and the text after it.
pub fn read<'a, T: Deserialize<'a>>(text: &'a str) -> Option<(T, &'a str)> {
    let mut reader = Reader { cursor: JsonCursor::new(text), depth: 0 };
    Some((T::deserialize(&mut reader).ok()?, reader.cursor.rest()))
}

struct Reader<'a> {
    cursor: JsonCursor<'a>,
    depth: usize,
}

#[cold]
fn invalid() -> Error {
    Error::custom("not valid")
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.cursor.peek().ok_or_else(invalid)? {
            b'"' => self.deserialize_str(visitor),
            open @ (b'{' | b'[') if self.depth < MAX_DEPTH => {
                self.cursor.eat(open);
                self.depth += 1;
                let mut members = Members { reader: self, is_first: true, has_ended: false };
                let value =
                    if open == b'{' { visitor.visit_map(&mut members) } else { visitor.visit_seq(&mut members) }?;
                members.reader.depth -= 1;
                members.has_ended.then_some(value).ok_or_else(invalid)
            }
            _ => match self.cursor.word().ok_or_else(invalid)? {
                "null" => visitor.visit_unit(),
                "true" => visitor.visit_bool(true),
                "false" => visitor.visit_bool(false),
                number => visitor.visit_f64(number.parse().map_err(|_| invalid())?),
            },
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.cursor.string().ok_or_else(invalid)?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.cursor.peek() {
            Some(b'n') if self.cursor.word() == Some("null") => visitor.visit_none(),
            Some(b'n') => Err(invalid()),
            _ => visitor.visit_some(self),
        }
    }

    /// JSON has no bytes, so this is how [`RawValue`] asks for its text.
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(self.cursor.skip().ok_or_else(invalid)?)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.cursor.skip().ok_or_else(invalid)?;
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char string byte_buf unit unit_struct newtype_struct seq tuple
        tuple_struct map struct enum identifier
    }
}

/// An open list or object.
struct Members<'r, 'de> {
    reader: &'r mut Reader<'de>,
    is_first: bool,
    has_ended: bool,
}

impl Members<'_, '_> {
    #[inline]
    fn has_next(&mut self, close: u8) -> Result<bool, Error> {
        if !self.has_ended {
            let is_first = std::mem::take(&mut self.is_first);
            self.has_ended = !self.reader.cursor.has_next(close, is_first).ok_or_else(invalid)?;
        }
        Ok(!self.has_ended)
    }
}

impl<'de> SeqAccess<'de> for Members<'_, 'de> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        self.has_next(b']')?.then(|| seed.deserialize(&mut *self.reader)).transpose()
    }
}

impl<'de> MapAccess<'de> for Members<'_, 'de> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        if !self.has_next(b'}')? {
            return Ok(None);
        }
        seed.deserialize(StrDeserializer::new(self.reader.cursor.string().ok_or_else(invalid)?)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        self.reader.cursor.eat(b':').then_some(()).ok_or_else(invalid)?;
        seed.deserialize(&mut *self.reader)
    }
}
