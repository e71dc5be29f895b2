//! Bytes to text, and back to exactly the same bytes.

/// How text was stored. Windows PowerShell writes UTF-16 when output is redirected, and editors add byte order marks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    units: Units,
    has_mark: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Units {
    #[default]
    Utf8,
    Utf16Little,
    Utf16Big,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is not valid {expected} text (first on line {line})")]
pub struct DecodeError {
    expected: &'static str,
    line: usize,
}

/// The text without its byte order mark. Plain UTF-8 is not copied.
pub fn decode(mut bytes: Vec<u8>) -> Result<(String, Encoding), DecodeError> {
    let encoding = Encoding::detect(&bytes);
    bytes.drain(..encoding.mark().len());
    let text = match encoding.units {
        Units::Utf8 => String::from_utf8(bytes).map_err(|error| {
            let valid = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
            DecodeError { expected: "UTF-8", line: 1 + valid.filter(|&&byte| byte == b'\n').count() }
        })?,
        Units::Utf16Little => decode_utf16(&bytes, u16::from_le_bytes)?,
        Units::Utf16Big => decode_utf16(&bytes, u16::from_be_bytes)?,
    };
    Ok((text, encoding))
}

/// Like [`decode`], but what is not valid is replaced, and the error only says so. Logs hold stray bytes.
pub fn decode_lossy(bytes: Vec<u8>) -> (String, Option<DecodeError>) {
    let encoding = Encoding::detect(&bytes);
    let bytes = match encoding == Encoding::default() {
        true => match String::from_utf8(bytes) {
            Ok(text) => return (text, None),
            Err(error) => error.into_bytes(),
        },
        false => bytes,
    };
    let error = match decode(bytes.clone()) {
        Ok((text, _)) => return (text, None),
        Err(error) => error,
    };
    let bytes = bytes.get(encoding.mark().len()..).unwrap_or_default();
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
    };
    let text = match encoding.units {
        Units::Utf8 => String::from_utf8_lossy(bytes).into_owned(),
        Units::Utf16Little => utf16(u16::from_le_bytes),
        Units::Utf16Big => utf16(u16::from_be_bytes),
    };
    (text, Some(error))
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, DecodeError> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let error = |valid: &str| DecodeError { expected: "UTF-16", line: 1 + valid.matches('\n').count() };
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().map(|&pair| unit(pair))) {
        text.push(character.map_err(|_| error(&text))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(error(&text)) }
}

impl Encoding {
    fn detect(bytes: &[u8]) -> Self {
        // Without a mark, UTF-16 shows itself by the zero half of its first ASCII characters.
        let (units, has_mark) = match bytes {
            [0xEF, 0xBB, 0xBF, ..] => (Units::Utf8, true),
            [0xFF, 0xFE, ..] => (Units::Utf16Little, true),
            [0xFE, 0xFF, ..] => (Units::Utf16Big, true),
            [1..=127, 0, 1..=255, _, ..] | [1..=127, 0] => (Units::Utf16Little, false),
            [0, 1..=127, _, 1..=255, ..] | [0, 1..=127] => (Units::Utf16Big, false),
            _ => (Units::Utf8, false),
        };
        Self { units, has_mark }
    }

    fn mark(self) -> &'static [u8] {
        match self.units {
            _ if !self.has_mark => &[],
            Units::Utf8 => &[0xEF, 0xBB, 0xBF],
            Units::Utf16Little => &[0xFF, 0xFE],
            Units::Utf16Big => &[0xFE, 0xFF],
        }
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let mut bytes = self.mark().to_vec();
        match self.units {
            Units::Utf8 => bytes.extend_from_slice(text.as_bytes()),
            Units::Utf16Little => bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Units::Utf16Big => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_round_trips() {
        let text = "a = \"é😀\"\r\n";
        for units in [Units::Utf8, Units::Utf16Little, Units::Utf16Big] {
            for has_mark in [false, true] {
                let encoding = Encoding { units, has_mark };
                assert_eq!(decode(encoding.encode(text)), Ok((text.to_owned(), encoding)));
            }
        }
    }

    #[test]
    fn invalid_text_names_its_line() {
        let message = |bytes: &[u8]| decode(bytes.to_vec()).unwrap_err().to_string();
        assert_eq!(message(b"a\nb\xE9\n"), "it is not valid UTF-8 text (first on line 2)");
        assert_eq!(message(b"\xFF\xFEa\0\n\0\x00\xD8"), "it is not valid UTF-16 text (first on line 2)");
        assert_eq!(message(b"\xFF\xFEa\0b"), "it is not valid UTF-16 text (first on line 1)");
    }
}
