//! Reads the expressions in the plan's `configuration`, without decoding their constants.
//!
//! An expression is `{"constant_value": 1}`, or `{"references": ["aws_vpc.main.id", "aws_vpc.main"]}`, or `{}` for a
//! function call on constants. A nested block is an object of expressions, or a list of such objects.

use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::document::Raw;
use crate::plan::ReadError;
use crate::value::Text;

/// One expression, or all those of a nested block taken together.
#[derive(Default)]
pub struct Expression<'a> {
    pub references: Vec<Text>,
    /// Whether some part is no constant. A function call on constants leaves no other trace.
    pub is_computed: bool,
    pub constant: Raw<'a>,
    /// Whether it is the constant `null`.
    pub is_null: bool,
}

/// The arguments of a block by name, in the order of the plan.
#[derive(Default)]
pub struct Arguments<'a>(pub Vec<(Text, Expression<'a>)>);

impl<'a> Expression<'a> {
    pub fn parse(raw: Raw<'a>) -> Result<Self, ReadError> {
        parse_or_default(raw)
    }

    fn add_part(&mut self, mut part: Expression<'_>) {
        self.references.append(&mut part.references);
        self.is_computed |= part.is_computed;
    }
}

impl<'a> Arguments<'a> {
    pub fn parse(raw: Raw<'a>) -> Result<Self, ReadError> {
        parse_or_default(raw)
    }
}

fn parse_or_default<'a, T: Deserialize<'a> + Default>(raw: Raw<'a>) -> Result<T, ReadError> {
    let Some(raw) = raw else { return Ok(T::default()) };
    serde_json::from_str(raw.get()).map_err(|_| ReadError::BadValue)
}

impl<'de> Deserialize<'de> for Arguments<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ArgumentsVisitor)
    }
}

struct ArgumentsVisitor;

impl<'de> Visitor<'de> for ArgumentsVisitor {
    type Value = Arguments<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("expressions")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut arguments = Vec::new();
        while let Some(argument) = members.next_entry()? {
            arguments.push(argument);
        }
        Ok(Arguments(arguments))
    }
}

impl<'de> Deserialize<'de> for Expression<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ExpressionVisitor)
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Field {
    ConstantValue,
    /// `references`, or the name of an argument in a nested block.
    #[serde(other)]
    Other,
}

struct ExpressionVisitor;

impl<'de> Visitor<'de> for ExpressionVisitor {
    type Value = Expression<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an expression")
    }

    /// Outside a constant, a string is a reference.
    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Expression { references: vec![text.into()], is_computed: true, ..Expression::default() })
    }

    /// Terraform follows each reference with its own prefixes, which are left out here.
    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Self::Value, A::Error> {
        let mut expression = Expression::default();
        let mut previous = Text::default();
        while let Some(part) = parts.next_element::<Expression<'_>>()? {
            let first = part.references.first().cloned().unwrap_or_default();
            let is_prefix = previous.strip_prefix(&*first).is_some_and(|rest| rest.starts_with(['.', '[']));
            if !is_prefix || part.references.len() > 1 {
                expression.add_part(part);
            }
            previous = first;
        }
        Ok(expression)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut expression = Expression::default();
        let mut is_empty = true;
        while let Some(field) = members.next_key()? {
            is_empty = false;
            match field {
                Field::ConstantValue => {
                    expression.constant = members.next_value()?;
                    expression.is_null = expression.constant.is_none();
                }
                Field::Other => expression.add_part(members.next_value()?),
            }
        }
        expression.is_computed |= is_empty;
        Ok(expression)
    }

    // A later version of Terraform may add fields of the remaining types, which are ignored.

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Expression::default())
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self::Value, E> {
        Ok(Expression::default())
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self::Value, E> {
        Ok(Expression::default())
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self::Value, E> {
        Ok(Expression::default())
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self::Value, E> {
        Ok(Expression::default())
    }
}
