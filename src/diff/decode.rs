//! Finds the structure or the text that a string encodes.

use std::borrow::Cow;

use super::yaml::{self, Yaml};
use crate::value::{EncodedText, Map, Secrets, Value, base64_bytes};

pub enum Decoded {
    Json(Value),
    Yaml(Yaml),
    /// A string, and words that name the encoding it was in.
    Text(Value, &'static str),
}

pub fn decode(value: &Value, secrets: &Secrets) -> Option<Decoded> {
    if let Some(document) = value.embedded_json() {
        // Without an escape, every string in the document stood as it is in text that is redacted already.
        let is_clean = value.as_str().is_some_and(|text| !text.contains('\\'));
        return Some(Decoded::Json(if is_clean { document } else { redacted(&document, secrets) }));
    }
    let text = value.as_str()?;
    if let Some((decoded, encoding)) = base64_text(text) {
        return Some(Decoded::Text(secrets.redact(&decoded).as_ref().into(), encoding));
    }
    let yaml = yaml::parse(text)?;
    Some(Decoded::Yaml(Yaml { value: redacted(&yaml.value, secrets), ..yaml }))
}

fn redacted(value: &Value, secrets: &Secrets) -> Value {
    let is_secret = |text: &str| matches!(secrets.redact(text), Cow::Owned(_));
    let mut needs_work = |part: &Value| match part {
        Value::String(text) => is_secret(text),
        Value::Map(map) => map.keys().any(|key| is_secret(key)),
        _ => matches!(part, Value::Set(_)),
    };
    if value.any(&mut needs_work) { rebuilt(value, secrets) } else { value.clone() }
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

fn base64_text(text: &str) -> Option<(String, &'static str)> {
    let EncodedText { text, is_zipped } = EncodedText::decode(text)?;
    // One word in base64 is a credential more often than not, and has no structure to show.
    if !text.contains([' ', '\n', '{']) {
        return None;
    }
    Some((text, if is_zipped { "decoded from base64 and gzip" } else { "decoded from base64" }))
}

/// Whether two strings are one piece of base64, broken into lines differently.
pub fn is_rewrapped(old: &str, new: &str) -> bool {
    let is_blob = super::shorten::is_blob;
    old != new
        && is_blob(old)
        && is_blob(new)
        && base64_bytes(old).is_some_and(|bytes| Some(bytes) == base64_bytes(new))
}
