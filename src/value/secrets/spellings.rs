//! Decides which secrets are worth searching for, and lists the ways in which a copy of one can be spelled.
//!
//! The password `p@ss"word` is `p@ss\"word` after `jsonencode` and `p%40ss%22word` after `urlencode`.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

use crate::value::quoted;

/// Anything shorter turns up everywhere by chance.
pub const MIN_LENGTH: usize = 4;
/// A shorter piece of base64 turns up in other base64 by chance.
const MIN_BASE64_PIECE_LENGTH: usize = 7;
/// A line of a multi-line secret that is this long and has no spaces is taken for a line of a key.
const MIN_KEY_LINE_LENGTH: usize = 20;
/// A longer secret is unlikely to be put in a URL.
const MAX_LENGTH_IN_URL: usize = 256;

/// Hiding these wherever they stand would wreck the report, and so give away what the secret is.
const COMMON_WORDS: [&str; 14] = [
    "allow", "default", "deny", "disabled", "enabled", "false", "name", "none", "null", "password", "secret", "token",
    "true", "value",
];

/// Under a key that contains one of these, even a short word counts as the secret.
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

/// Whether a text is too short or too common to be searched for.
pub fn is_commonplace(text: &str) -> bool {
    let text = text.trim();
    text.len() < MIN_LENGTH || COMMON_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether the text could be part of a longer name by chance, like `prod` or `5432`.
pub fn is_word(text: &str) -> bool {
    let is_short_number = text.len() < 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_single_word = text.len() < 12 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    text.len() < 6 || is_short_number || is_single_word
}

/// Whether a leaf of a sensitive document or collection could be what made it sensitive.
pub fn may_be_the_secret(key: &str, text: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let is_cloud_identifier =
        text.starts_with("arn:") || text.ends_with(".amazonaws.com") || text.starts_with("roles/");
    !is_cloud_identifier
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
        for line in text.lines().map(str::trim) {
            if line.len() >= MIN_KEY_LINE_LENGTH && !line.contains(' ') {
                parts.push(line.to_owned());
            }
        }
    }
    parts
}

/// The decoded text, or `None` if the input is not base64 or holds binary data.
pub fn from_base64(text: &str) -> Option<String> {
    let decoded = String::from_utf8(STANDARD.decode(text).ok()?).ok()?;
    let is_binary = decoded.contains(|c: char| c.is_control() && !c.is_whitespace());
    if is_binary { None } else { Some(decoded) }
}

pub fn to_base64(text: &str) -> String {
    STANDARD.encode(text)
}

/// How the text is spelled inside a JSON string, inside JSON in a JSON string, and inside a URL.
pub fn escaped(text: &str) -> Vec<String> {
    if text.bytes().all(is_unreserved_in_url) {
        return Vec::new();
    }
    let in_json = json_escaped(text);
    // Terraform's jsonencode also escapes the characters of HTML.
    let in_html_safe_json = in_json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let mut forms = vec![json_escaped(&in_json), json_escaped(&in_html_safe_json), in_json, in_html_safe_json];
    if text.len() <= MAX_LENGTH_IN_URL {
        forms.push(text.bytes().map(url_escaped).collect());
    }
    forms
}

/// The text as a JSON string, without the quotes around it.
fn json_escaped(text: &str) -> String {
    let literal = quoted(text);
    literal.get(1..literal.len().saturating_sub(1)).unwrap_or_default().to_owned()
}

fn url_escaped(byte: u8) -> String {
    if is_unreserved_in_url(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") }
}

fn is_unreserved_in_url(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte)
}

/// How the text is spelled inside a longer base64 string.
///
/// Base64 encodes three bytes at a time, so the text has three spellings, depending on its offset in such a group. The
/// characters at both ends that also depend on the neighbouring bytes are left off.
pub fn inside_base64(text: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for offset in 0..3_usize {
        let mut bytes = vec![0; offset];
        bytes.extend_from_slice(text.as_bytes());
        let encoded = STANDARD_NO_PAD.encode(&bytes);
        let own_characters = (offset * 4).div_ceil(3)..bytes.len() * 4 / 3;
        if let Some(form) = encoded.get(own_characters)
            && form.len() >= MIN_BASE64_PIECE_LENGTH
        {
            forms.push(form.to_owned());
        }
    }
    forms
}
