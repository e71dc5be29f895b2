//! Decodes text that is stored as base64, such as `user_data = base64gzip(...)`, and encodes it again once it is
//! masked.

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// A gzip stream that grows beyond this is left encoded. Clouds take at most 256 kB of user data.
const MAX_UNZIPPED_BYTES: usize = 1 << 20;
/// Shorter strings are too often base64 by chance.
const MIN_BASE64_LENGTH: usize = 24;
const GZIP_SIGNATURE: [u8; 2] = [0x1f, 0x8b];

/// A decoded text, and how to encode it again.
pub struct EncodedText {
    pub text: String,
    pub is_zipped: bool,
}

impl EncodedText {
    /// Returns `None` unless the input is base64 of readable text, with or without gzip.
    pub fn decode(encoded: &str) -> Option<EncodedText> {
        let mut bytes = base64_bytes(encoded)?;
        let is_zipped = bytes.starts_with(&GZIP_SIGNATURE);
        if is_zipped {
            bytes = unzip(&bytes)?;
        }
        let text = String::from_utf8(bytes).ok()?;
        if text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
            return None;
        }
        Some(EncodedText { text, is_zipped })
    }

    pub fn encode(&self) -> String {
        if !self.is_zipped {
            return STANDARD.encode(&self.text);
        }
        let mut zipper = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        let zipped = zipper.write_all(self.text.as_bytes()).and_then(|()| zipper.finish());
        STANDARD.encode(zipped.unwrap_or_default())
    }
}

/// The bytes that a text encodes, if it is base64 and too long to be so by chance. Line breaks are ignored.
pub fn base64_bytes(text: &str) -> Option<Vec<u8>> {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte);
    if text.len() < MIN_BASE64_LENGTH || !text.bytes().all(is_base64) {
        return None;
    }
    STANDARD.decode(text.replace(['\r', '\n'], "")).ok()
}

fn unzip(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut unzipped = Vec::new();
    flate2::read::GzDecoder::new(bytes).take(MAX_UNZIPPED_BYTES as u64 + 1).read_to_end(&mut unzipped).ok()?;
    if unzipped.len() > MAX_UNZIPPED_BYTES { None } else { Some(unzipped) }
}
