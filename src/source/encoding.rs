//! Turns the bytes of a file into text.
//!
//! Bytes are UTF-8 unless a byte order mark says that they are UTF-16, as after `terraform plan > plan.txt` in Windows
//! PowerShell. Nothing is guessed.

use std::borrow::Cow;

use encoding_rs::UTF_8;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The result of [`decode`].
pub struct Decoded<'a> {
    /// Without the byte order mark, and with U+FFFD in the place of invalid bytes.
    pub text: Cow<'a, str>,
    encoding: &'static encoding_rs::Encoding,
    has_invalid_bytes: bool,
}

/// Why some bytes are not the text that was expected. Each message follows the name of the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("it is not valid {encoding} text (first on line {line})")]
    InvalidBytes { encoding: &'static str, line: usize },
    #[error("it is UTF-16 text, and Terraform reads only UTF-8. Save it as UTF-8")]
    Utf16,
    #[error("it has NUL characters, as UTF-16 text does, and Terraform reads only UTF-8. Save it as UTF-8")]
    NulCharacters,
}

/// How a config file is stored, so that `fix` can write it back in the same way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8WithByteOrderMark,
}

/// Decodes any bytes, since a log with a stray byte is still worth reading. Valid UTF-8 is not copied.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, encoding, has_invalid_bytes) = UTF_8.decode(bytes);
    Decoded { text, encoding, has_invalid_bytes }
}

/// Decodes a config file, which Terraform requires to be UTF-8.
///
/// Whatever this accepts, [`Encoding::encode`] turns back into the same bytes. So `fix` cannot damage a file.
pub fn decode_config(bytes: &[u8]) -> Result<(String, Encoding), DecodeError> {
    let decoded = decode(bytes);
    if decoded.encoding != UTF_8 {
        return Err(DecodeError::Utf16);
    }
    if decoded.text.contains('\0') {
        return Err(DecodeError::NulCharacters);
    }
    if let Some(error) = decoded.error() {
        return Err(error);
    }
    let has_mark = bytes.starts_with(BYTE_ORDER_MARK.as_bytes());
    let encoding = if has_mark { Encoding::Utf8WithByteOrderMark } else { Encoding::Utf8 };
    Ok((decoded.text.into_owned(), encoding))
}

impl Decoded<'_> {
    /// Says where the first invalid bytes were replaced, if any were.
    pub fn error(&self) -> Option<DecodeError> {
        if !self.has_invalid_bytes {
            return None;
        }
        let valid_start = self.text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        Some(DecodeError::InvalidBytes {
            encoding: if self.encoding == UTF_8 { "UTF-8" } else { "UTF-16" },
            line: 1 + valid_start.matches('\n').count(),
        })
    }
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Encoding::Utf8 => text.into(),
            Encoding::Utf8WithByteOrderMark => [BYTE_ORDER_MARK, text].concat().into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "a = \"é😀\"\r\n";

    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(to_bytes).collect()
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        let marked = format!("{BYTE_ORDER_MARK}{TEXT}");
        for bytes in [utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes), marked.into(), TEXT.into()] {
            let decoded = decode(&bytes);
            assert_eq!((&*decoded.text, decoded.error()), (TEXT, None));
        }
    }

    #[test]
    fn a_config_round_trips() {
        for encoding in [Encoding::Utf8, Encoding::Utf8WithByteOrderMark] {
            assert_eq!(decode_config(&encoding.encode(TEXT)), Ok((TEXT.to_owned(), encoding)));
        }
    }

    #[test]
    fn a_config_in_another_encoding_is_refused() {
        let marked = format!("{BYTE_ORDER_MARK}{TEXT}");
        assert_eq!(decode_config(&utf16(&marked, u16::to_le_bytes)), Err(DecodeError::Utf16));
        assert_eq!(decode_config(&utf16(TEXT, u16::to_le_bytes)), Err(DecodeError::NulCharacters));
        assert_eq!(decode_config(b"# caf\xE9"), Err(DecodeError::InvalidBytes { encoding: "UTF-8", line: 1 }));
    }

    #[test]
    fn invalid_text_names_its_line() {
        let message = |bytes: &[u8]| decode(bytes).error().unwrap().to_string();
        assert_eq!(message(b"a\nb\xE9\n"), "it is not valid UTF-8 text (first on line 2)");
        assert_eq!(message(b"\xFF\xFEa\0\n\0\x00\xD8"), "it is not valid UTF-16 text (first on line 2)");
        assert_eq!(message(b"\xFF\xFEa\0b"), "it is not valid UTF-16 text (first on line 1)");
    }
}
