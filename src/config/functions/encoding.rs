//! Terraform's functions for JSON, base64, CSV, URL encoding and digests.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::Digest;

use super::arguments::{Arguments, Outcome, Stop, is_concrete, is_symbolic, limit_items, limit_written_size, require};
use crate::value::Value;

pub fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

pub fn utf8(bytes: Vec<u8>) -> Outcome {
    String::from_utf8(bytes).map(Value::from).map_err(|_| Stop::Invalid("the bytes are not UTF-8"))
}

pub fn base64decode(args: Arguments) -> Outcome {
    let encoded = args.text(0)?.replace(['\r', '\n'], "");
    utf8(STANDARD.decode(encoded).map_err(|_| Stop::Invalid("the text is not base64"))?)
}

/// The result of a function such as `sha256`, in hexadecimal, or of one such as `base64sha256`.
pub fn digest(function: &str, bytes: &[u8]) -> Outcome {
    let hash = match function.trim_start_matches("base64") {
        "md5" => md5::Md5::digest(bytes).to_vec(),
        "sha1" => sha1::Sha1::digest(bytes).to_vec(),
        "sha256" => sha2::Sha256::digest(bytes).to_vec(),
        _ => sha2::Sha512::digest(bytes).to_vec(),
    };
    if function.starts_with("base64") {
        return Ok(base64(&hash).into());
    }
    let hexadecimal: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(hexadecimal.into())
}

pub fn csvdecode(args: Arguments) -> Outcome {
    const NOT_CSV: Stop = Stop::Invalid("the text is not CSV with rows of one length");
    let text = args.text(0)?;
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let names = reader.headers().map_err(|_| NOT_CSV)?.clone();
    require(!names.is_empty() && BTreeSet::from_iter(&names).len() == names.len(), "the header is missing or repeats")?;
    let mut objects = Vec::new();
    for record in reader.records() {
        let fields = record.map_err(|_| NOT_CSV)?;
        objects.push(Value::map(names.iter().zip(fields.iter().map(Value::from))));
        limit_items(objects.len())?;
    }
    Ok(Value::list(objects))
}

pub fn jsondecode(args: Arguments) -> Outcome {
    if let Value::Json(inner) = args.get(0)? {
        return Ok(Value::clone(inner));
    }
    let text = args.text(0)?;
    if let Some(value) = Value::from_json(&text) {
        return Ok(value);
    }
    // Valid JSON can still be beyond the limits of our values, and then Terraform would succeed.
    match serde_json::from_str::<serde::de::IgnoredAny>(&text) {
        Ok(_) => Err(Stop::UNSUPPORTED),
        Err(_) => Err(Stop::Invalid("the text is not JSON")),
    }
}

/// A value as Terraform writes it in JSON, with escapes for the characters that would be unsafe inside HTML.
pub fn json_text(value: &Value) -> Outcome<String> {
    limit_written_size(value)?;
    if !is_concrete(value) {
        return Err(Stop::Symbolic);
    }
    let mut json = value.to_json();
    for unsafe_in_html in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        if json.contains(unsafe_in_html) {
            json = json.replace(unsafe_in_html, &format!("\\u{:04x}", u32::from(unsafe_in_html)));
        }
    }
    Ok(json)
}

/// A collection with unknown parts keeps its structure, so that a policy with one unknown ARN can still be read.
pub fn jsonencode(args: Arguments) -> Outcome {
    let value = args.get(0)?;
    match json_text(value) {
        Err(Stop::Symbolic) if !is_symbolic(value) => Ok(Value::Json(value.clone().into())),
        text => text.map(Value::from),
    }
}

pub fn urlencode(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte == b' ' {
            encoded.push('+');
        } else if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            encoded.push_str(&format!("%{byte:02X}"));
        }
    }
    encoded
}
