//! Masks the secrets inside scripts and documents, such as `user_data` or `container_definitions`.
//!
//! The two sides of a change are masked together, so that the diff still shows a password that changes: its line goes
//! from `PASSWORD=(sensitive value)` to `PASSWORD=(another sensitive value)`.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::credentials::{Credential, find_credentials};
use super::encoded::EncodedText;
use super::looks::{NameHint, is_ordinary};
use super::{MAX_EMBEDDING, Secrets};
use crate::value::{Map, Value};

/// Stands for a secret on the new side that takes the place of a different one.
const CHANGED_PLACEHOLDER: &str = "(another sensitive value)";

impl Secrets {
    /// Masks the known secrets in each string, and the credentials in each script, document and encoded text.
    pub fn mask_change(&self, before: &Value, after: &Value) -> (Value, Value) {
        let mut old_secrets: FxHashMap<String, FxHashSet<String>> = FxHashMap::default();
        let before = self.masked(before, &mut |name, secret| {
            old_secrets.entry(name.to_owned()).or_default().insert(secret.to_owned());
            Secrets::PLACEHOLDER
        });
        let after = self.masked(after, &mut |name, secret| match old_secrets.get(name) {
            Some(old) if !old.contains(secret) => CHANGED_PLACEHOLDER,
            _ => Secrets::PLACEHOLDER,
        });
        (before, after)
    }

    /// Records the credentials in a value's scripts and documents, so that the source that gives them is masked too.
    pub fn add_credentials_in(&mut self, value: &Value) {
        let mut credentials = Vec::new();
        Secrets::default().masked(value, &mut |_, secret| {
            // A word such as `postgres` is a password in one place and a name in ten others.
            if !is_ordinary(secret) {
                credentials.push(secret.to_owned());
            }
            Secrets::PLACEHOLDER
        });
        for secret in credentials {
            self.add(&secret);
        }
    }

    fn masked(&self, value: &Value, placeholder: &mut Placeholder) -> Value {
        let mut masker = Masker { secrets: self, placeholder };
        masker.mask_value(value, "", 0).unwrap_or_else(|| value.clone())
    }
}

/// Gives the text to show for a secret, from the name that it stands under and the secret itself.
type Placeholder<'a> = dyn FnMut(&str, &str) -> &'static str + 'a;

/// Walks through a value and masks its strings. Each method returns `None` where nothing needs masking, so that
/// such values stay exactly as they are.
struct Masker<'a, 'p> {
    secrets: &'a Secrets,
    placeholder: &'a mut Placeholder<'p>,
}

impl Masker<'_, '_> {
    /// `key` is the name that the value stands under, and `layers` counts the documents and encodings around it.
    fn mask_value(&mut self, value: &Value, key: &str, layers: usize) -> Option<Value> {
        match value {
            Value::String(text) => self.mask_string(text, key, layers).map(Value::from),
            Value::Json(inner) => Some(Value::Json(self.mask_value(inner, key, layers + 1)?.into())),
            Value::Map(map) => self.mask_map(map, layers),
            Value::List(items) | Value::Set(items) => {
                let masked: Vec<_> = items.iter().map(|item| self.mask_value(item, key, layers)).collect();
                if masked.iter().all(Option::is_none) {
                    return None;
                }
                Some(Value::list(masked.into_iter().zip(items.iter()).map(|(new, old)| new.unwrap_or(old.clone()))))
            }
            _ => None,
        }
    }

    fn mask_map(&mut self, map: &Map, layers: usize) -> Option<Value> {
        let mut masked = Vec::with_capacity(map.len());
        for (key, member) in map.iter() {
            // A container lists its environment as pairs of `name` and `value`.
            let paired_name = if key == "value" { map.get("name").and_then(Value::as_str) } else { None };
            masked.push(self.mask_value(member, paired_name.unwrap_or(key), layers));
        }
        if masked.iter().all(Option::is_none) {
            return None;
        }
        let entries = map.iter().zip(masked).map(|((key, old), new)| (key.clone(), new.unwrap_or(old.clone())));
        Some(Value::Map(entries.collect::<Map>().with_partial(map.is_partial())))
    }

    /// Masks a string whole if its key names a credential, and otherwise what is in it, decoded if it is base64.
    fn mask_string(&mut self, text: &str, key: &str, layers: usize) -> Option<String> {
        if layers > 0 && is_secret_member(key, text) {
            return Some((self.placeholder)(key, text).to_owned());
        }
        self.mask_encoded(text, key, layers).or_else(|| self.mask_text(text, key, layers))
    }

    /// Masks the text inside base64, and encodes it again.
    fn mask_encoded(&mut self, base64: &str, key: &str, layers: usize) -> Option<String> {
        if layers > MAX_EMBEDDING {
            return None;
        }
        let decoded = EncodedText::decode(base64)?;
        let text = self.mask_text(&decoded.text, key, layers + 1)?;
        Some(EncodedText { text, ..decoded }.encode())
    }

    fn mask_text(&mut self, text: &str, key: &str, layers: usize) -> Option<String> {
        // A plain string of one line is shown as Terraform shows it, so only known secrets are masked in it.
        let is_document = layers > 0 || text.starts_with(['{', '[']) || text.trim_end().contains('\n');
        let mut credentials = if is_document { find_credentials(text) } else { Vec::new() };
        for range in self.secrets.copies.ranges(text) {
            credentials.push(Credential { name: word_before(text, range.start).unwrap_or(key), range });
        }
        sort_and_join_overlaps(&mut credentials);

        let mut masked = String::new();
        let mut written_until = 0;
        for Credential { range, name } in credentials {
            self.copy_masking_encoded(text, written_until..range.start, layers, &mut masked);
            written_until = range.end;
            masked.push_str((self.placeholder)(name, text.get(range).unwrap_or_default()));
        }
        if written_until == 0 && !is_document {
            return None;
        }
        self.copy_masking_encoded(text, written_until..text.len(), layers, &mut masked);
        if masked == text { None } else { Some(masked) }
    }

    /// Copies part of a text to `masked`, and masks inside its base64 words. The diff decodes those too, as in
    /// cloud-init's `write_files`.
    fn copy_masking_encoded(&mut self, text: &str, range: Range<usize>, layers: usize, masked: &mut String) {
        for piece in text.get(range).unwrap_or_default().split_inclusive(is_outside_base64) {
            let word = piece.trim_end_matches(is_outside_base64);
            if let Some(masked_word) = self.mask_encoded(word, "", layers) {
                masked.push_str(&masked_word);
                masked.push_str(piece.get(word.len()..).unwrap_or_default());
            } else {
                masked.push_str(piece);
            }
        }
    }
}

fn is_outside_base64(character: char) -> bool {
    !character.is_ascii_alphanumeric() && !matches!(character, '+' | '/' | '=')
}

fn sort_and_join_overlaps(credentials: &mut Vec<Credential>) {
    credentials.sort_by_key(|credential| credential.range.start);
    credentials.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
}

/// Whether a member of a parsed document would count as a credential in the document's text.
fn is_secret_member(key: &str, text: &str) -> bool {
    NameHint::of(key).suggests_secret()
        && !find_credentials(&format!("\"{key}\": {}", crate::value::quoted(text))).is_empty()
}

/// The last word before a position on its line. It names a secret, so that it can be paired with the other side.
fn word_before(text: &str, at: usize) -> Option<&str> {
    const MAX_DISTANCE: usize = 64;
    let near = text.get(text.ceil_char_boundary(at.saturating_sub(MAX_DISTANCE))..at)?;
    let line = near.rsplit('\n').next()?;
    line.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').find(|word| !word.is_empty())
}
