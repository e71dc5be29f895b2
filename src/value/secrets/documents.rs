//! Masks the secrets inside the two sides of a change, so that one that changes can still be seen to change.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::credentials::{Credential, find_credentials};
use super::encoded::EncodedText;
use super::looks::{NameHint, is_ordinary};
use super::{MAX_EMBEDDING, Secrets};
use crate::value::{Map, Value};

/// Stands for a secret on the new side that takes the place of a different one.
const ANOTHER: &str = "(another sensitive value)";

impl Secrets {
    /// Masks the known secrets in each string, and the credentials in each script, document and encoded text.
    pub fn mask_change(&self, before: &Value, after: &Value) -> (Value, Value) {
        let mut old_secrets: FxHashMap<String, FxHashSet<String>> = FxHashMap::default();
        let before = self.masked(before, &mut |name, secret| {
            old_secrets.entry(name.to_owned()).or_default().insert(secret.to_owned());
            Secrets::PLACEHOLDER
        });
        let after = self.masked(after, &mut |name, secret| match old_secrets.get(name) {
            Some(old) if !old.contains(secret) => ANOTHER,
            _ => Secrets::PLACEHOLDER,
        });
        (before, after)
    }

    /// Records the credentials in a value's scripts and documents, so that the source that gives them is masked too.
    pub fn add_credentials_in(&mut self, value: &Value) {
        let mut found = Vec::new();
        Secrets::default().masked(value, &mut |_, secret| {
            // A word such as `postgres` is a password in one place and a name in ten others.
            if !is_ordinary(secret) {
                found.push(secret.to_owned());
            }
            Secrets::PLACEHOLDER
        });
        for secret in found {
            self.add(&secret);
        }
    }

    fn masked(&self, value: &Value, placeholder: &mut Placeholder) -> Value {
        let mut masker = Masker { secrets: self, placeholder };
        masker.value(value, "", 0).unwrap_or_else(|| value.clone())
    }
}

/// Gives the text to show for a secret, from the name that it stands under and the secret itself.
type Placeholder<'a> = dyn FnMut(&str, &str) -> &'static str + 'a;

/// Each method answers `None` where nothing needs masking, so that such values stay exactly as they are.
struct Masker<'a, 'p> {
    secrets: &'a Secrets,
    placeholder: &'a mut Placeholder<'p>,
}

impl Masker<'_, '_> {
    /// `layers` counts the documents and encodings around the value.
    fn value(&mut self, value: &Value, key: &str, layers: usize) -> Option<Value> {
        match value {
            Value::String(text) => self.string(text, key, layers).map(Value::from),
            Value::Json(inner) => Some(Value::Json(self.value(inner, key, layers + 1)?.into())),
            Value::Map(map) => self.map(map, layers),
            Value::List(items) | Value::Set(items) => {
                let masked: Vec<_> = items.iter().map(|item| self.value(item, key, layers)).collect();
                if masked.iter().all(Option::is_none) {
                    return None;
                }
                Some(Value::list(masked.into_iter().zip(items.iter()).map(|(new, old)| new.unwrap_or(old.clone()))))
            }
            _ => None,
        }
    }

    fn map(&mut self, map: &Map, layers: usize) -> Option<Value> {
        let mut masked = Vec::with_capacity(map.len());
        for (key, member) in map.iter() {
            // A container lists its environment as pairs of `name` and `value`.
            let paired_name = if key == "value" { map.get("name").and_then(Value::as_str) } else { None };
            masked.push(self.value(member, paired_name.unwrap_or(key), layers));
        }
        if masked.iter().all(Option::is_none) {
            return None;
        }
        let entries = map.iter().zip(masked).map(|((key, old), new)| (key.clone(), new.unwrap_or(old.clone())));
        Some(Value::Map(entries.collect::<Map>().with_partial(map.is_partial())))
    }

    fn string(&mut self, text: &str, key: &str, layers: usize) -> Option<String> {
        if layers > 0 && is_secret_member(key, text) {
            return Some((self.placeholder)(key, text).to_owned());
        }
        if layers <= MAX_EMBEDDING
            && let Some(encoded) = EncodedText::decode(text)
            && let Some(masked) = self.text(&encoded.text, key, layers + 1)
        {
            return Some(EncodedText { text: masked, ..encoded }.encode());
        }
        self.text(text, key, layers)
    }

    fn text(&mut self, text: &str, key: &str, layers: usize) -> Option<String> {
        // A plain string of one line is shown as Terraform shows it.
        let is_document = layers > 0 || text.starts_with(['{', '[']) || text.trim_end().contains('\n');
        let mut found = if is_document { find_credentials(text) } else { Vec::new() };
        for range in self.secrets.copies.ranges(text) {
            found.push(Credential { name: word_before(text, range.start).unwrap_or(key), range });
        }
        found.sort_by_key(|credential| credential.range.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.range.start < kept.range.end;
            if overlaps {
                kept.range.end = kept.range.end.max(next.range.end);
            }
            overlaps
        });

        let mut masked = String::new();
        let mut done = 0;
        for Credential { range, name } in found {
            self.copy_masking_encoded(text, done..range.start, layers, &mut masked);
            done = range.end;
            masked.push_str((self.placeholder)(name, text.get(range).unwrap_or_default()));
        }
        if done == 0 && !is_document {
            return None;
        }
        self.copy_masking_encoded(text, done..text.len(), layers, &mut masked);
        if masked == text { None } else { Some(masked) }
    }

    /// Copies part of a text. The diff decodes base64 inside documents too, as in cloud-init's `write_files`.
    fn copy_masking_encoded(&mut self, text: &str, range: Range<usize>, layers: usize, masked: &mut String) {
        let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=');
        for piece in text.get(range).unwrap_or_default().split_inclusive(|c| !is_base64(c)) {
            let word = piece.trim_end_matches(|c| !is_base64(c));
            if layers <= MAX_EMBEDDING
                && let Some(encoded) = EncodedText::decode(word)
                && let Some(text) = self.text(&encoded.text, "", layers + 1)
            {
                masked.push_str(&EncodedText { text, ..encoded }.encode());
                masked.push_str(piece.get(word.len()..).unwrap_or_default());
            } else {
                masked.push_str(piece);
            }
        }
    }
}

/// Whether a member of a parsed document would count as a credential in the document's text.
fn is_secret_member(key: &str, text: &str) -> bool {
    matches!(NameHint::of(key), NameHint::Secret | NameHint::Suspect)
        && !find_credentials(&format!("\"{key}\": {}", crate::value::quoted(text))).is_empty()
}

fn word_before(text: &str, at: usize) -> Option<&str> {
    const REACH: usize = 64;
    let near = text.get(text.ceil_char_boundary(at.saturating_sub(REACH))..at)?;
    let line = near.rsplit('\n').next()?;
    line.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').find(|word| !word.is_empty())
}
