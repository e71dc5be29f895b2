//! JSON, base64, CSV, URL encoding and digests.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::Digest;

use super::arguments::*;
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

pub fn digest(function: &str, bytes: &[u8]) -> Outcome {
    let hash = match function.trim_start_matches("base64") {
        "md5" => md5::Md5::digest(bytes).to_vec(),
        "sha1" => sha1::Sha1::digest(bytes).to_vec(),
        "sha256" => sha2::Sha256::digest(bytes).to_vec(),
        _ => sha2::Sha512::digest(bytes).to_vec(),
    };
    let hex = || hash.iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(if function.starts_with("base64") { base64(&hash) } else { hex() }.into())
}

pub fn csvdecode(args: Arguments) -> Outcome {
    let text = args.text(0)?;
    let invalid = |_| Stop::Invalid("the text is not CSV with rows of one length");
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let names = reader.headers().map_err(invalid)?.clone();
    require(!names.is_empty() && BTreeSet::from_iter(&names).len() == names.len(), "the header is missing or repeats")?;
    let mut rows = Vec::new();
    for record in reader.records() {
        rows.push(Value::map(names.iter().zip(record.map_err(invalid)?.iter().map(Value::from))));
        limit_items(rows.len())?;
    }
    Ok(Value::list(rows))
}

pub fn jsondecode(args: Arguments) -> Outcome {
    if let Value::Json(inner) = args.get(0)? {
        return Ok(Value::clone(inner));
    }
    let text = args.text(0)?;
    Value::from_json(&text).ok_or_else(|| match serde_json::from_str::<serde::de::IgnoredAny>(&text) {
        Ok(_) => Stop::UNSUPPORTED,
        Err(_) => Stop::Invalid("the text is not JSON"),
    })
}

/// Terraform escapes the characters that would be unsafe inside HTML.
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

pub fn jsonencode(args: Arguments) -> Outcome {
    let value = args.get(0)?;
    match json_text(value) {
        Err(Stop::Symbolic) if !is_symbolic(value) => Ok(Value::Json(value.clone().into())),
        text => text.map(Value::from),
    }
}

pub fn urlencode(text: &str) -> String {
    let encoded = |byte: u8| match byte {
        b' ' => "+".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encoded).collect()
}
