//! Keeps secrets from being printed.
//!
//! While a plan is read, each value that Terraform marks as sensitive is recorded in [`Secrets`] and replaced by a
//! [`Secret`], which can be compared but holds no text. The record is then used to hide unmarked copies of those values
//! (`copies.rs`). Credentials that nothing marks are recognised by how they look (`credentials/`, `looks.rs`).

mod config_names;
mod copies;
mod credentials;
mod documents;
mod encoded;
mod looks;
mod markers;
mod search;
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

/// How many documents and encodings inside each other are opened. Real values go no further than JSON in JSON in JSON.
const MAX_EMBEDDING: usize = 3;

/// Stands for a sensitive value. It holds nothing of the value, so it cannot be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Secret {
    /// A value that [`Secrets`] has recorded. Two tokens are equal exactly when their values are.
    Token(u64),
    /// A value that the config gives. It is a hash, since root modules are evaluated in parallel with no shared table.
    Declared(u64),
    /// A text plan's `(sensitive value)`, which never showed the value.
    Unseen,
    /// A value that was not shown either, on the new side of a change.
    UnseenChanged,
}

impl Secret {
    pub fn declared(plain: &str) -> Secret {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        Secret::Declared(BuildHasherDefault::<DefaultHasher>::new().hash_one(plain))
    }

    /// Whether two such secrets being equal proves that their values are.
    pub fn is_comparable(self) -> bool {
        matches!(self, Secret::Token(_) | Secret::Declared(_))
    }

    /// What stands for this secret inside a longer string.
    pub fn marker(self) -> Option<Text> {
        if let Secret::Token(token) = self { Some(markers::marker(token).collect()) } else { None }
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

    /// Records a sensitive string, so that its copies are hidden.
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

    /// Gives a value its token. `depth` counts the documents and encodings that the value was found in.
    fn record(&mut self, value: &Value, depth: usize) -> u64 {
        let text = value.to_text();
        // The number `1234` and the string `"1234"` are one secret.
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

    /// Makes a text searchable, along with the pieces of it that are secrets on their own.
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

    /// Records the parts of a sensitive collection that look like a secret. One secret makes a whole document
    /// sensitive, so most of its parts are harmless. `key` is the map key that the value stands under.
    fn record_parts(&mut self, value: &Value, key: &str, depth: usize) {
        if value.to_text().is_some_and(|text| spellings::may_be_the_secret(key, &text)) {
            self.record(value, depth);
        } else if let Value::Map(map) = value {
            for (member_key, member) in map.iter() {
                // The keys are sensitive too, but one like `username` is everywhere.
                if !is_ordinary(member_key) {
                    self.record(&Value::String(member_key.clone()), depth);
                }
                self.record_parts(member, member_key, depth);
            }
        } else {
            for element in value.children() {
                self.record_parts(element, key, depth);
            }
        }
    }
}
