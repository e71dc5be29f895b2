//! Writes a value on one line, such as `{ from_port = 443, cidr_blocks = [10.0.0.0/8] }`.
//!
//! Strings have no quotes, except where that would hide something.

use super::place::Place;
use super::{Detail, long_line};
use crate::value::{Map, Value, quoted};

/// A collection that is longer than this is easier to read with a line for each member.
const MAX_WIDTH: usize = 88;

/// The value on one line, unless it is a large collection or a string of several lines.
pub fn if_it_fits(value: &Value, place: &Place) -> Option<String> {
    match value {
        Value::String(text) if has_several_lines(text) => None,
        Value::List(_) | Value::Set(_) | Value::Map(_) | Value::Json(_) => {
            let mut line = String::new();
            append_value(&mut line, value, place).ok()?;
            Some(line)
        }
        _ => Some(of_any_length(value)),
    }
}

struct DoesNotFit;

/// Gives up as soon as the line is too long, so that the work does not grow with the value.
fn append_value(line: &mut String, value: &Value, place: &Place) -> Result<(), DoesNotFit> {
    check_width(line)?;
    match value {
        Value::List(elements) | Value::Set(elements) => append_list(line, elements, place)?,
        Value::Map(map) => append_map(line, map, place)?,
        Value::Json(_) => return Err(DoesNotFit),
        Value::String(text) => append_string(line, text)?,
        _ => line.push_str(&value.bare()),
    }
    check_width(line)
}

fn check_width(line: &str) -> Result<(), DoesNotFit> {
    if line.len() <= MAX_WIDTH { Ok(()) } else { Err(DoesNotFit) }
}

fn append_list(line: &mut String, elements: &[Value], place: &Place) -> Result<(), DoesNotFit> {
    // A single nested block needs no brackets.
    if let [block @ Value::Map(_)] = elements
        && !place.is_in_document()
    {
        return append_value(line, block, &place.element(0));
    }
    line.push('[');
    for (index, element) in elements.iter().enumerate() {
        if index > 0 {
            line.push_str(", ");
        }
        append_value(line, element, &place.element(index))?;
    }
    line.push(']');
    Ok(())
}

fn append_map(line: &mut String, map: &Map, place: &Place) -> Result<(), DoesNotFit> {
    let mut is_empty = true;
    for (key, member) in map.iter().filter(|(_, member)| is_worth_showing(member, place)) {
        line.push_str(if is_empty { "{ " } else { ", " });
        line.push_str(key);
        line.push_str(" = ");
        append_value(line, member, &place.member(key))?;
        is_empty = false;
    }
    line.push_str(if is_empty { "{}" } else { " }" });
    Ok(())
}

fn append_string(line: &mut String, text: &str) -> Result<(), DoesNotFit> {
    // A string that may be JSON needs a line of its own, where it can be decoded.
    if text.len() > MAX_WIDTH || text.starts_with('{') || has_several_lines(text) {
        return Err(DoesNotFit);
    }
    let could_be_several_elements = text.contains([',', ' ']);
    line.push_str(&if could_be_several_elements { quoted(text) } else { quoted_if_needed(text) });
    Ok(())
}

/// Whether a member of the map at `map_place` is shown. A nested block lists every argument that its provider has, and
/// the compact diff leaves out those that are null.
pub fn is_worth_showing(member: &Value, map_place: &Place) -> bool {
    let is_unset_argument = member.is_null() && map_place.is_block() && map_place.is_compact();
    !is_unset_argument && !member.is_hidden()
}

/// A line break at the very end does not count.
pub fn has_several_lines(text: &str) -> bool {
    text.trim_end().contains('\n')
}

/// Any value on one line, however long that gets.
pub fn of_any_length(value: &Value) -> String {
    match value {
        Value::String(text) => quoted_if_needed(text),
        _ => value.bare(),
    }
}

/// Quotes a string if it would otherwise look like another sort of value or like a change, or hide some whitespace.
fn quoted_if_needed(text: &str) -> String {
    let needs_quotes = matches!(text, "" | "null" | "[]" | "{}" | "(known after apply)")
        || text.trim().len() != text.len()
        || text.contains(" -> ")
        || text.contains(char::is_control);
    if needs_quotes { quoted(text) } else { text.into() }
}

/// The texts for the left and the right of the arrow in `before -> after`.
pub fn both_sides(before: &Value, after: &Value, detail: Detail) -> (String, String) {
    if let (Value::String(old), Value::String(new)) = (before, after) {
        return both_strings(old, new, detail);
    }
    let mut old = of_any_length(before);
    let mut new = of_any_length(after);
    // Only the quotes can show that `1` becomes `"1"`.
    if old == new {
        if let Value::String(text) = before {
            old = quoted(text);
        } else if let Value::String(text) = after {
            new = quoted(text);
        }
    }
    (old, new)
}

/// The same for two strings. The compact diff leaves out the long stretches that they share.
pub fn both_strings(old: &str, new: &str, detail: Detail) -> (String, String) {
    if detail == Detail::Full {
        return (quoted_if_needed(old), quoted_if_needed(new));
    }
    let (old, new) = long_line::abridge_both(old, new);
    (quoted_if_needed(&old), quoted_if_needed(&new))
}
