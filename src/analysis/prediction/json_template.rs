//! Reads a string template as JSON, although some of its interpolations are unknown.
//!
//! A heredoc such as `{"Resource": "${aws_sqs_queue.jobs.arn}/*"}` evaluates to one unknown string. To recover its
//! structure, each unknown piece is swapped for a numbered placeholder, the text is parsed, and the pieces are put
//! back.

use crate::value::Value;

/// This stands on both sides of a placeholder's number. It is a Unicode noncharacter, so real text does not have it.
const DELIMITER: char = '\u{fdd0}';

/// The JSON object that a template with unknown pieces spells. `None` unless each of them is inside a string value.
pub fn parse_json_template(template: &Value) -> Option<Value> {
    let pieces = template.pieces();
    // A single piece is no template, and a policy starts with known text that opens an object.
    let [first, _, ..] = pieces else { return None };
    if !first.as_str()?.trim_start().starts_with('{') {
        return None;
    }
    let document = Value::from_json(&text_with_placeholders(pieces)?)?;
    // A map cannot have an unknown key.
    if document.any(&mut has_placeholder_in_key) {
        return None;
    }
    Some(Value::Json(restore_pieces(&document, pieces).into()))
}

/// `None` if the known text contains the delimiter, which would be mistaken for a placeholder.
fn text_with_placeholders(pieces: &[Value]) -> Option<String> {
    let mut text = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        match piece.as_str() {
            Some(known) if known.contains(DELIMITER) => return None,
            Some(known) => text.push_str(known),
            None => text.push_str(&format!("{DELIMITER}{index}{DELIMITER}")),
        }
    }
    Some(text)
}

fn has_placeholder_in_key(value: &Value) -> bool {
    value.as_map().is_some_and(|map| map.keys().any(|key| key.contains(DELIMITER)))
}

fn restore_pieces(value: &Value, pieces: &[Value]) -> Value {
    let Some(text) = value.as_str() else { return value.map_children(|child| restore_pieces(child, pieces)) };
    let mut parts = Vec::new();
    for (position, part) in text.split(DELIMITER).enumerate() {
        // The delimiters come in pairs, so every second part is the number of a piece.
        if position % 2 == 1
            && let Ok(index) = part.parse::<usize>()
            && let Some(piece) = pieces.get(index)
        {
            parts.push(piece.clone());
        } else {
            parts.push(part.into());
        }
    }
    Value::concat(parts)
}
