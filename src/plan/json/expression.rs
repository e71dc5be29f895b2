//! An expression in the plan's `configuration`, read without decoding its constants.

use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::document::{Name, Raw};
use crate::plan::ReadError;
use crate::value::Text;

/// One expression, or all those of a nested block.
#[derive(Default)]
pub struct Expression<'a> {
    pub references: Vec<Text>,
    /// Whether some part is no constant. A function call on constants leaves no other trace.
    pub is_computed: bool,
    pub constant: Raw<'a>,
    pub is_null: bool,
}

pub fn parse<'a, T: Deserialize<'a> + Default>(raw: Raw<'a>) -> Result<T, ReadError> {
    raw.map_or_else(
        || Ok(T::default()),
        |raw| super::typed::read(raw.get()).map(|(value, _)| value).ok_or(ReadError::BadValue),
    )
}

/// A block's expressions by argument.
#[derive(Default)]
pub struct Expressions<'a>(pub Vec<(Text, Expression<'a>)>);

impl<'de> Deserialize<'de> for Expressions<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Expressions(Vec::with_capacity(12)))
    }
}

impl<'de> Visitor<'de> for Expressions<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("expressions")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((Name(name), expression)) = members.next_entry()? {
            self.0.push((name, expression));
        }
        Ok(self)
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Member {
    ConstantValue,
    #[serde(other)]
    Other,
}

impl Expression<'_> {
    fn absorb(&mut self, mut part: Expression<'_>) {
        self.references.append(&mut part.references);
        self.is_computed |= part.is_computed;
    }
}

impl<'de> Deserialize<'de> for Expression<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Expression::default())
    }
}

impl<'de> Visitor<'de> for Expression<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an expression")
    }

    /// Outside a constant, a string is a reference.
    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Expression { references: vec![text.into()], is_computed: true, ..self })
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut parts: A) -> Result<Self, A::Error> {
        // Each reference is followed by its own prefixes.
        let mut previous = Text::default();
        while let Some(part) = parts.next_element::<Expression<'_>>()? {
            let first = part.references.first().cloned().unwrap_or_default();
            let is_prefix = previous.strip_prefix(&*first).is_some_and(|rest| rest.starts_with(['.', '[']));
            if !is_prefix || part.references.len() > 1 {
                self.absorb(part);
            }
            previous = first;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        let mut is_empty = true;
        while let Some(member) = members.next_key()? {
            is_empty = false;
            if let Member::ConstantValue = member {
                self.constant = members.next_value()?;
                self.is_null = self.constant.is_none();
            } else {
                self.absorb(members.next_value()?);
            }
        }
        self.is_computed |= is_empty;
        Ok(self)
    }

    // A later version may add fields of other types.
    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }
}
