//! Finds and hides the copies of secrets that Terraform does not mark as sensitive.
//!
//! A plan marks `random_password.db.result`, but a provider may return the same password, unmarked, inside a connection
//! string or in base64 user data.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::config_names::is_in_config_name;
use super::search::{Form, Match, NeedleIndex};
use super::spellings::{self, MIN_LENGTH};
use super::{Secret, markers};
use crate::value::{Map, Text, Value};

/// The depth of a resource's object. Its keys are the provider's attribute names, so they are never secrets.
const OBJECT_DEPTH: usize = 0;
/// The depth of an attribute's value. A sensitive collection is looked for only here, since that hashes all of it.
const ATTRIBUTE_DEPTH: usize = 1;

/// The secrets of a run in every form that a copy can take.
#[derive(Clone, Default)]
pub struct Copies {
    texts: NeedleIndex,
    /// The tokens of the lists and maps that are sensitive as a whole.
    collections: FxHashMap<Value, u64>,
}

impl Copies {
    pub(super) fn insert(&mut self, text: &str, token: u64) {
        let form = if spellings::is_word(text) { Form::Word } else { Form::Plain };
        self.texts.insert(text, token, form);
        for escaped in spellings::escaped(text) {
            self.texts.insert(&escaped, token, Form::Escaped);
        }
        for encoded in spellings::inside_base64(text) {
            self.texts.insert(&encoded, token, Form::Base64);
        }
    }

    /// Adds a list or a map, unless it holds nothing distinctive and so could equal another value by chance.
    pub(super) fn insert_collection(&mut self, value: &Value, token: u64) {
        if value.any(&mut |part| part.as_str().is_some_and(|text| !spellings::is_commonplace(text))) {
            self.collections.insert(value.clone(), token);
        }
    }

    fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.collections.is_empty()
    }

    /// The copies that must not be printed, which are all but those inside a name of the config.
    fn find_unprintable(&self, text: &str) -> Vec<Match> {
        let mut copies = self.texts.find(text);
        copies.retain(|copy| !(copy.form.is_verbatim() && is_in_config_name(text, &copy.range)));
        copies
    }

    /// Where a text holds a copy of a secret, or the marker that took the place of one.
    pub(super) fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges: Vec<_> = self.find_unprintable(text).into_iter().map(|copy| copy.range).collect();
        if !markers::may_contain_marker(text) {
            return ranges;
        }
        for (start, character) in text.match_indices(markers::is_marker_character) {
            match ranges.last_mut() {
                Some(previous) if previous.end == start => previous.end += character.len(),
                _ => ranges.push(start..start + character.len()),
            }
        }
        ranges
    }

    /// The text with `(sensitive value)` in place of each copy and each marker.
    pub(super) fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let copies = self.find_unprintable(text);
        if copies.is_empty() && !markers::may_contain_marker(text) {
            return text.into();
        }
        markers::replace_with_placeholders(&with_markers(text, &copies)).into()
    }

    /// A resource's object with each copy of a secret hidden. Different secrets stay different.
    pub fn hide(&self, object: Value) -> Value {
        if self.is_empty() {
            return object;
        }
        self.hidden_value(&object, OBJECT_DEPTH).unwrap_or(object)
    }

    /// [`Copies::hide`] for both sides of a change. The attributes that the two share are usually searched only once.
    pub fn hide_both(&self, before: &mut Value, after: &mut Value) {
        if self.is_empty() {
            return;
        }
        if let Some(hidden) = self.hidden_value(before, OBJECT_DEPTH) {
            *before = hidden;
        } else if let (Some(old), Some(new)) = (before.as_map(), after.as_map())
            && !self.has_copy_in_changed_attribute(old, new)
        {
            return;
        }
        *after = self.hide(std::mem::take(after));
    }

    fn has_copy_in_changed_attribute(&self, before: &Map, after: &Map) -> bool {
        before.beside(after).any(|(_, old, new)| old != new && self.hidden_value(new, ATTRIBUTE_DEPTH).is_some())
    }

    /// The value with its copies hidden. Like the methods below, it returns `None` where nothing needs hiding, so that
    /// such values are not rebuilt.
    fn hidden_value(&self, value: &Value, depth: usize) -> Option<Value> {
        if depth == ATTRIBUTE_DEPTH
            && matches!(value, Value::List(_) | Value::Map(_))
            && let Some(&token) = self.collections.get(value)
        {
            return Some(secret_value(token));
        }
        match value {
            Value::String(text) => self.hidden_text(text),
            Value::Number(number) if number.as_str().len() >= MIN_LENGTH => {
                self.texts.token_of(number.as_str()).map(secret_value)
            }
            Value::List(items) => replace_some(items, |item| self.hidden_value(item, depth + 1)).map(Value::list),
            Value::Json(document) => Some(Value::Json(self.hidden_value(document, depth + 1)?.into())),
            Value::Map(map) => {
                let entries = replace_some(map.entries(), |(key, member)| self.hidden_entry(key, member, depth))?;
                Some(Value::Map(Map::from(entries).with_partial(map.is_partial())))
            }
            // A string that is only partly known can hold a copy in its known pieces.
            Value::Unknown(_) if value.pieces().len() > 1 => {
                replace_some(value.pieces(), |piece| self.hidden_value(piece, depth + 1)).map(Value::concat)
            }
            _ => None,
        }
    }

    fn hidden_entry(&self, key: &Text, member: &Value, map_depth: usize) -> Option<(Text, Value)> {
        let hidden_key = if map_depth == OBJECT_DEPTH { None } else { self.hidden_key(key) };
        let hidden_member = self.hidden_value(member, map_depth + 1);
        if hidden_key.is_none() && hidden_member.is_none() {
            return None;
        }
        Some((hidden_key.unwrap_or_else(|| key.clone()), hidden_member.unwrap_or_else(|| member.clone())))
    }

    fn hidden_key(&self, key: &str) -> Option<Text> {
        let copies = self.texts.find(key);
        // A key that is a plain word is more likely the name of a nested attribute than a copy.
        if copies.iter().all(|copy| copy.form == Form::Word) {
            return None;
        }
        Some(with_markers(key, &copies).into())
    }

    fn hidden_text(&self, text: &str) -> Option<Value> {
        let copies = self.texts.find(text);
        if copies.is_empty() {
            return None;
        }
        if let [copy] = copies.as_slice()
            && copy.form.is_verbatim()
            && copy.range.len() == text.len()
        {
            return Some(secret_value(copy.token));
        }
        if copies.iter().all(|copy| copy.form == Form::Base64)
            && let Some(encoded) = self.hidden_inside_base64(text)
        {
            return Some(encoded.into());
        }
        Some(with_markers(text, &copies).into())
    }

    /// Hides the copies in the decoded text and encodes it again, so that the diff can still look inside it.
    fn hidden_inside_base64(&self, encoded: &str) -> Option<String> {
        let decoded = spellings::from_base64(encoded)?;
        let copies = self.texts.find(&decoded);
        if copies.is_empty() {
            return None;
        }
        Some(spellings::to_base64(&with_markers(&decoded, &copies)))
    }
}

fn secret_value(token: u64) -> Value {
    Value::Secret(Secret::Token(token))
}

/// The text with a marker in place of each copy.
fn with_markers(text: &str, copies: &[Match]) -> String {
    let mut marked = String::with_capacity(text.len());
    let mut written_until = 0;
    for copy in copies {
        marked.push_str(text.get(written_until..copy.range.start).unwrap_or_default());
        marked.extend(markers::marker(copy.token));
        written_until = copy.range.end;
    }
    marked + text.get(written_until..).unwrap_or_default()
}

/// The items with some replaced, or `None` if none is. Nothing is cloned until the first replacement.
fn replace_some<T: Clone>(items: &[T], mut replacement_for: impl FnMut(&T) -> Option<T>) -> Option<Vec<T>> {
    let mut replaced: Option<Vec<T>> = None;
    for (index, item) in items.iter().enumerate() {
        if let Some(replacement) = replacement_for(item)
            && let Some(slot) = replaced.get_or_insert_with(|| items.to_vec()).get_mut(index)
        {
            *slot = replacement;
        }
    }
    replaced
}
