//! Secrets as opaque tokens, and the table that finds their copies in other text.

mod copies;
mod credentials;
mod documents;
mod encoded;
mod looks;
mod spellings;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use copies::Copies;
pub use credentials::{find_credentials, mask_credentials};
pub use encoded::{EncodedText, base64_bytes};
pub use looks::{NameHint, is_ordinary, may_hint_at_secret};

use super::{Text, Value};

/// JSON inside JSON inside JSON is as far as real values go.
const MAX_EMBEDDING: usize = 3;

/// Stands for a sensitive value. It holds nothing of the value, so it cannot be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Secret {
    /// Equal exactly when the values are.
    Token(u64),
    /// The same for a value that the config gives. Root modules are evaluated side by side, so this one is a hash.
    Declared(u64),
    /// A text plan's `(sensitive value)`, which never showed the value.
    Unseen,
    /// The same, on the new side of a change.
    UnseenChanged,
}

impl Secret {
    pub fn declared(plain: &str) -> Secret {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        Secret::Declared(BuildHasherDefault::<DefaultHasher>::new().hash_one(plain))
    }

    pub fn is_comparable(self) -> bool {
        matches!(self, Secret::Token(_) | Secret::Declared(_))
    }

    /// What stands for this secret inside a longer string.
    pub fn marker(self) -> Option<Text> {
        if let Secret::Token(token) = self { Some(copies::marker(token).collect()) } else { None }
    }
}

/// Every secret of one run. Tokens are serial numbers, so not even a hash of a secret leaves this table.
#[derive(Default)]
pub struct Secrets {
    tokens: FxHashMap<Value, u64>,
    copies: Arc<Copies>,
}

impl Secrets {
    /// What is printed in place of a secret.
    pub const PLACEHOLDER: &str = "(sensitive value)";

    pub fn add(&mut self, plain: &str) {
        self.conceal(&plain.into());
    }

    /// Records a sensitive value and returns what stands for it. Null, empty and unknown values hold nothing to hide.
    pub fn conceal(&mut self, value: &Value) -> Value {
        if value.is_blank() || matches!(value, Value::Unknown(_) | Value::Secret(_)) {
            return value.clone();
        }
        let token = self.record(value, 0);
        Value::Secret(if value.is_known() { Secret::Token(token) } else { Secret::UnseenChanged })
    }

    /// The secrets recorded so far, for hiding their unmarked copies.
    pub fn copies(&self) -> Arc<Copies> {
        Arc::clone(&self.copies)
    }

    /// The text with each secret in it replaced by `(sensitive value)`.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.copies.redact(text)
    }

    fn record(&mut self, value: &Value, depth: usize) -> u64 {
        let text = value.to_text();
        let key = text.clone().map_or_else(|| value.clone(), Value::String);
        if let Some(&token) = self.tokens.get(&key) {
            return token;
        }
        let token = self.tokens.len() as u64;
        self.tokens.insert(key, token);
        match text {
            Some(text) => self.record_text(&text, token, depth),
            None => {
                Arc::make_mut(&mut self.copies).insert_collection(value, token);
                self.record_parts(value, "", depth);
            }
        }
        token
    }

    fn record_text(&mut self, text: &Text, token: u64, depth: usize) {
        if spellings::is_commonplace(text) {
            return;
        }
        Arc::make_mut(&mut self.copies).insert(text, token);
        if depth >= MAX_EMBEDDING {
            return;
        }
        if let Some(inner) = Value::String(text.clone()).embedded_json() {
            return self.record_parts(&inner, "", depth + 1);
        }
        for part in spellings::parts(text) {
            self.record(&part.into(), depth + 1);
        }
    }

    /// One secret part makes a whole document sensitive, so only the parts that look like a secret are followed.
    fn record_parts(&mut self, value: &Value, key: &str, depth: usize) {
        match (value, value.to_text()) {
            (_, Some(text)) if spellings::may_be_the_secret(key, &text) => drop(self.record(value, depth)),
            (Value::Map(map), _) => {
                for (key, part) in map.iter() {
                    // The keys are sensitive too, but one like `username` is everywhere.
                    if !is_ordinary(key) {
                        self.record(&Value::String(key.clone()), depth);
                    }
                    self.record_parts(part, key, depth);
                }
            }
            _ => value.children().for_each(|part| self.record_parts(part, key, depth)),
        }
    }
}
