//! Which texts are worth looking for, and the forms that a copy of one can take.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

use crate::value::quoted;

/// Anything shorter turns up everywhere by chance.
pub const MIN_LENGTH: usize = 4;

/// Hiding these wherever they stand would wreck the report, and so give away what the secret is.
const COMMON_WORDS: [&str; 14] = [
    "allow", "default", "deny", "disabled", "enabled", "false", "name", "none", "null", "password", "secret", "token",
    "true", "value",
];

const SECRET_KEY_WORDS: [&str; 7] = ["credential", "externalid", "external_id", "pass", "pwd", "secret", "token"];

/// What a policy says under these keys is its grammar, whichever part of it is secret.
const POLICY_KEYS: [&str; 11] = [
    "action",
    "actions",
    "effect",
    "not_actions",
    "notaction",
    "service",
    "sid",
    "test",
    "type",
    "variable",
    "version",
];

pub fn is_commonplace(text: &str) -> bool {
    let text = text.trim();
    text.len() < MIN_LENGTH || COMMON_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether the text could be part of a longer name by chance, like `prod` or `5432`.
pub fn is_word(text: &str) -> bool {
    let all = |test: fn(&u8) -> bool| text.as_bytes().iter().all(test);
    text.len() < 6 || (text.len() < 8 && all(u8::is_ascii_digit)) || (text.len() < 12 && all(u8::is_ascii_alphabetic))
}

/// Whether a leaf of a sensitive document or collection could be what made it sensitive.
pub fn may_be_the_secret(key: &str, text: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let names_something = text.starts_with("arn:") || text.ends_with(".amazonaws.com") || text.starts_with("roles/");
    !names_something
        && !POLICY_KEYS.contains(&key.as_str())
        && (!is_word(text) || SECRET_KEY_WORDS.iter().any(|word| key.contains(word)))
}

/// Pieces of a secret that give it away on their own: itself trimmed or decoded, and the long lines of a key.
pub fn parts(text: &str) -> Vec<String> {
    let mut parts: Vec<String> = from_base64(text).into_iter().collect();
    if text.trim().len() < text.len() {
        parts.push(text.trim().into());
    }
    if text.contains('\n') {
        let is_key_line = |line: &&str| line.len() >= 20 && !line.contains(' ');
        parts.extend(text.lines().map(str::trim).filter(is_key_line).map(String::from));
    }
    parts
}

pub fn from_base64(text: &str) -> Option<String> {
    let decoded = String::from_utf8(STANDARD.decode(text).ok()?).ok()?;
    decoded.chars().all(|c| !c.is_control() || c.is_whitespace()).then_some(decoded)
}

pub fn to_base64(text: &str) -> String {
    STANDARD.encode(text)
}

/// The text inside a JSON string, once and twice over, and inside a URL.
pub fn escaped(text: &str) -> Vec<String> {
    let is_unreserved = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
    if text.bytes().all(is_unreserved) {
        return Vec::new();
    }
    let in_json = |text: &str| {
        let literal = quoted(text);
        literal.get(1..literal.len().saturating_sub(1)).unwrap_or_default().to_owned()
    };
    let plain = in_json(text);
    // Terraform's jsonencode also escapes the characters of HTML.
    let html_safe = plain.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let mut forms = vec![in_json(&plain), in_json(&html_safe), plain, html_safe];
    if text.len() <= 256 {
        let in_url = |byte| if is_unreserved(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
        forms.push(text.bytes().map(in_url).collect());
    }
    forms
}

/// The base64 characters that depend on the text alone, for each of the three places where it can start.
pub fn inside_base64(text: &str) -> impl Iterator<Item = String> {
    (0..3).filter_map(move |offset| {
        let bytes = [&[0; 2][..offset], text.as_bytes()].concat();
        let inner = STANDARD_NO_PAD.encode(&bytes).get((offset * 4).div_ceil(3)..bytes.len() * 4 / 3)?.to_owned();
        (inner.len() >= 7).then_some(inner)
    })
}
