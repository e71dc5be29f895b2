//! Values, as both a plan and a configuration give them: known, symbolic or secret.

mod address;
mod compare;
mod display;
mod json;
mod map;
mod number;
mod operator;
mod path;
mod secrets;
mod unknown;

use std::sync::Arc;

pub use address::{Address, Key, Mode, segments, strip_keys};
pub use compare::Sameness;
pub use json::SharingDecoder;
pub use map::Map;
pub use number::Number;
pub use operator::{Arithmetic, Operator};
pub use path::{AttrPath, Step, first_name, split_name};
pub use secrets::{
    Copies, EncodedText, NameHint, Secret, Secrets, base64_bytes, find_credentials, is_ordinary, mask_credentials,
    may_hint_at_secret,
};
pub use unknown::{Term, Timing, Unknown};

/// A string that is cheap to clone.
pub type Text = smol_str::SmolStr;

/// `==`, `Hash` and `Ord` compare structure, so two `(known after apply)` are equal. Proof needs [`Value::compare`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(Text),
    /// A list or tuple. A plan has no types, so its sets are lists too.
    List(Arc<[Value]>),
    /// Sorted and without duplicates. Only the evaluator makes these.
    Set(Arc<[Value]>),
    Map(Map),
    /// A string of JSON that is known only by its structure, because parts of it are unknown or hidden.
    Json(Arc<Value>),
    Unknown(Unknown),
    Secret(Secret),
}

/// A string in double quotes, with quotes, backslashes and control characters escaped.
pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

static NULL: Value = Value::Null;

impl Value {
    /// A null that can be returned by reference.
    pub fn null() -> &'static Value {
        &NULL
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(items.into_iter().collect())
    }

    /// Drops only the elements that are proved to be duplicates.
    pub fn set(items: impl IntoIterator<Item = Value>) -> Value {
        let mut items: Vec<Value> = items.into_iter().collect();
        items.sort();
        items.dedup_by(|left, right| left.compare(right) == Sameness::Same);
        Value::Set(items.into())
    }

    pub fn map<K: Into<Text>>(entries: impl IntoIterator<Item = (K, Value)>) -> Value {
        Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Value::Bool(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_items(&self) -> Option<&[Value]> {
        match self {
            Value::List(items) | Value::Set(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        match self {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        match self {
            Value::Unknown(unknown) => Some(unknown),
            _ => None,
        }
    }

    /// A string, number or boolean as the string that Terraform converts it to.
    pub fn to_text(&self) -> Option<Text> {
        match self {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.as_str().into()),
            Value::Bool(value) => Some(if *value { "true" } else { "false" }.into()),
            _ => None,
        }
    }

    /// The elements of a list or set, and none for anything else.
    pub fn items(&self) -> &[Value] {
        self.as_items().unwrap_or_default()
    }

    /// A member of a map. It is null where absent, and hidden where a text plan may have left it out.
    /// An unknown or a secret stands for each of its own members.
    pub fn get(&self, name: &str) -> &Value {
        match self {
            Value::Map(map) => map.get(name).unwrap_or(map.missing_value()),
            Value::Unknown(unknown) if unknown.is_hidden() || *unknown.term() == Term::AfterApply => self,
            // A term stands for the whole value, so it would be wrong to call a member the same term.
            Value::Unknown(_) => Value::hidden(),
            Value::Secret(_) => self,
            _ => &NULL,
        }
    }

    /// The part that a path leads to. Each step follows the rules of [`Value::get`].
    pub fn at(&self, path: &[Step]) -> &Value {
        let mut value = self;
        for step in path {
            value = match (step, value.as_items()) {
                (Step::Index(index), Some(items)) => items.get(*index).unwrap_or(&NULL),
                (Step::Index(index), None) => value.get(&index.to_string()),
                (Step::Name(name), _) => value.get(name),
            };
        }
        value
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// Null, or an empty string or collection. Providers turn one into another freely.
    pub fn is_blank(&self) -> bool {
        match self {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::List(items) | Value::Set(items) => items.is_empty(),
            Value::Map(map) => map.is_empty() && !map.is_partial(),
            _ => false,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Value::Unknown(_))
    }

    /// Whether a text plan left this value out because it does not change.
    pub fn is_hidden(&self) -> bool {
        self.as_unknown().is_some_and(Unknown::is_hidden)
    }

    /// Whether nothing in it is unknown or hidden. A secret is known.
    pub fn is_known(&self) -> bool {
        !self.any(&mut |part| part.is_unknown() || part.as_map().is_some_and(Map::is_partial))
    }

    /// Whether some part is unknown, other than by being hidden.
    pub fn has_unknown(&self) -> bool {
        self.any(&mut |part| part.is_unknown() && !part.is_hidden())
    }

    /// The values directly inside this one. Symbolic terms are not entered.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let (items, entries): (&[Value], &[(Text, Value)]) = match self {
            Value::List(items) | Value::Set(items) => (items, &[]),
            Value::Map(map) => (&[], map.entries()),
            Value::Json(inner) => (std::slice::from_ref(inner), &[]),
            _ => (&[], &[]),
        };
        items.iter().chain(entries.iter().map(|(_, value)| value))
    }

    /// The same kind of value with each of its children replaced. A set becomes a list.
    pub fn map_children(&self, mut change: impl FnMut(&Value) -> Value) -> Value {
        match self {
            Value::List(items) | Value::Set(items) => Value::list(items.iter().map(change)),
            Value::Map(map) => {
                let entries: Map = map.iter().map(|(key, value)| (key.clone(), change(value))).collect();
                Value::Map(entries.with_partial(map.is_partial()))
            }
            Value::Json(inner) => Value::Json(change(inner).into()),
            _ => self.clone(),
        }
    }

    /// Whether this value or any value nested in it passes the test.
    pub fn any<'a>(&'a self, test: &mut impl FnMut(&'a Value) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// Like [`Value::any`], but also looks at the operands of symbolic terms.
    pub fn any_operand<'a>(&'a self, test: &mut impl FnMut(&'a Value) -> bool) -> bool {
        let operands = self.as_unknown().map_or(&[][..], |unknown| unknown.term().operands());
        test(self) || self.children().chain(operands).any(|child| child.any_operand(test))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::String(text.into())
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::Bool(value)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Value {
        Value::Number(number.into())
    }
}
