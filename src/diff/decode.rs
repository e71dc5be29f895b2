//! Finds what a string encodes: a JSON document such as a policy, YAML such as Helm values, or text in base64.
//!
//! A secret may be escaped or encoded in the string, where redaction did not recognise it. So all that is decoded is
//! redacted again.

use std::borrow::Cow;

use super::yaml::{self, Yaml};
use crate::value::{EncodedText, Map, Secrets, Value, base64_bytes};

/// A shorter string of letters and digits may well be a name or an id.
const MIN_BASE64_LENGTH: usize = 101;
/// Tools wrap base64 at 60 columns or more. Shorter lines are more likely a list of words.
const MIN_BASE64_LINE_LENGTH: usize = 60;
/// In base64 one character in 64 is a slash. A string with one in this many is more likely a path.
const CHARACTERS_PER_SLASH_IN_PATH: usize = 16;

pub enum Decoded {
    Json(Value),
    Yaml(Yaml),
    Base64(Base64Text),
}

/// The text inside a base64 string.
pub struct Base64Text {
    pub text: Value,
    pub is_zipped: bool,
}

impl Base64Text {
    /// The words that tell the user that the text shown is not the value as it is stored.
    pub fn note(&self) -> &'static str {
        if self.is_zipped { "decoded from base64 and gzip" } else { "decoded from base64" }
    }
}

pub fn decode(value: &Value, secrets: &Secrets) -> Option<Decoded> {
    if let Some(document) = value.embedded_json() {
        // Without escapes, each string of the document stands unchanged in the text, which is redacted already.
        let is_redacted = value.as_str().is_some_and(|text| !text.contains('\\'));
        return Some(Decoded::Json(if is_redacted { document } else { redacted(document, secrets) }));
    }
    let text = value.as_str()?;
    if let Some(decoded) = decode_base64(text, secrets) {
        return Some(Decoded::Base64(decoded));
    }
    let Yaml { value, comments } = yaml::parse(text)?;
    Some(Decoded::Yaml(Yaml { value: redacted(value, secrets), comments }))
}

fn decode_base64(encoded: &str, secrets: &Secrets) -> Option<Base64Text> {
    let EncodedText { text, is_zipped } = EncodedText::decode(encoded)?;
    // One word in base64 is a credential more often than not, and has no structure to show.
    if !text.contains([' ', '\n', '{']) {
        return None;
    }
    Some(Base64Text { text: secrets.redact(&text).as_ref().into(), is_zipped })
}

/// The document without secrets in its strings and keys. Most have none, and those are not rebuilt.
fn redacted(document: Value, secrets: &Secrets) -> Value {
    if document.any(&mut |part| needs_rebuilding(part, secrets)) { rebuilt(&document, secrets) } else { document }
}

fn needs_rebuilding(value: &Value, secrets: &Secrets) -> bool {
    match value {
        Value::String(text) => holds_secret(text, secrets),
        Value::Map(map) => map.keys().any(|key| holds_secret(key, secrets)),
        Value::Set(_) => true,
        _ => false,
    }
}

fn holds_secret(text: &str, secrets: &Secrets) -> bool {
    matches!(secrets.redact(text), Cow::Owned(_))
}

fn rebuilt(value: &Value, secrets: &Secrets) -> Value {
    match value {
        Value::String(text) => secrets.redact(text).as_ref().into(),
        Value::Map(map) => {
            let entries = map.iter().map(|(key, member)| (secrets.redact(key).into(), rebuilt(member, secrets)));
            Value::Map(entries.collect::<Map>().with_partial(map.is_partial()))
        }
        _ => value.map_children(|child| rebuilt(child, secrets)),
    }
}

/// Whether two strings are the same base64, broken into lines differently.
pub fn is_rewrapped_base64(old: &str, new: &str) -> bool {
    if old == new || !looks_like_base64(old) || !looks_like_base64(new) {
        return false;
    }
    let old_bytes = base64_bytes(old);
    old_bytes.is_some() && old_bytes == base64_bytes(new)
}

/// Many ordinary strings happen to be valid base64, and in those a line break does matter.
fn looks_like_base64(text: &str) -> bool {
    text.len() >= MIN_BASE64_LENGTH
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte))
        && text.lines().next().is_some_and(|line| line.len() >= MIN_BASE64_LINE_LENGTH)
        && text.matches('/').count() * CHARACTERS_PER_SLASH_IN_PATH < text.len()
}
