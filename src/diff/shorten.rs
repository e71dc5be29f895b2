//! Values on one line.

use super::structure::Place;
use super::{Detail, long_line};
use crate::value::{Value, quoted};

/// A collection that is no longer than this stays on one line.
const INLINE_WIDTH: usize = 88;

/// The value on one line, unless it is a large collection or has several lines.
pub fn inline(value: &Value, place: &Place) -> Option<String> {
    match value {
        Value::String(text) if has_lines(text) => None,
        Value::List(_) | Value::Set(_) | Value::Map(_) | Value::Json(_) => {
            let mut line = String::new();
            append(&mut line, value, place).map(|()| line)
        }
        _ => Some(single(value)),
    }
}

/// Gives up as soon as the line is too long, so the work does not grow with the value.
fn append(line: &mut String, value: &Value, place: &Place) -> Option<()> {
    let fits = |line: &String| (line.len() <= INLINE_WIDTH).then_some(());
    fits(line)?;
    match value {
        Value::List(items) | Value::Set(items) => match &**items {
            [block @ Value::Map(_)] if place.element(0).in_block() => append(line, block, &place.element(0))?,
            _ => {
                line.push('[');
                for (index, item) in items.iter().enumerate() {
                    line.push_str(if index > 0 { ", " } else { "" });
                    append(line, item, &place.element(index))?;
                }
                line.push(']');
            }
        },
        Value::Map(map) => {
            let mut separator = "{ ";
            for (key, member) in map.iter().filter(|(_, member)| is_worth_showing(member, place)) {
                line.extend([separator, key, " = "]);
                append(line, member, &place.member(key))?;
                separator = ", ";
            }
            line.push_str(if separator == ", " { " }" } else { "{}" });
        }
        Value::Json(_) => return None,
        Value::String(text) if text.len() > INLINE_WIDTH || text.starts_with('{') || has_lines(text) => return None,
        Value::String(text) if text.contains([',', ' ']) => line.push_str(&quoted(text)),
        _ => line.push_str(&single(value)),
    }
    fits(line)
}

/// A block lists every argument that its provider has, and most of them are null.
pub fn is_worth_showing(member: &Value, place: &Place) -> bool {
    let is_unset = member.is_null() && place.in_block() && place.detail == Detail::Compact;
    !is_unset && !member.is_hidden()
}

pub fn has_lines(text: &str) -> bool {
    text.trim_end().contains('\n')
}

/// Whether it is encoded data rather than something to read.
pub fn is_blob(text: &str) -> bool {
    let is_data = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte);
    text.len() > 100
        && text.bytes().all(is_data)
        && text.lines().next().is_some_and(|line| line.len() >= 60)
        && text.bytes().filter(|&byte| byte == b'/').count() * 16 < text.len()
}

/// Any value on one line, however long.
pub fn single(value: &Value) -> String {
    match value {
        Value::String(text) => plain(text),
        _ => value.bare(),
    }
}

/// A string without quotes, unless that would hide something or look like another kind of value.
fn plain(text: &str) -> String {
    let needs_quotes = matches!(text, "" | "null" | "[]" | "{}" | "(known after apply)")
        || text.trim().len() != text.len()
        || text.contains(" -> ")
        || text.contains(char::is_control);
    if needs_quotes { quoted(text) } else { text.into() }
}

/// The two sides of a change.
pub fn pair(before: &Value, after: &Value, detail: Detail) -> (String, String) {
    let old = single(before);
    let new = single(after);
    match (before, after) {
        (Value::String(old), Value::String(new)) => strings(old, new, detail),
        // Only the type tells `1` from `"1"`.
        (Value::String(text), _) if old == new => (quoted(text), new),
        (_, Value::String(text)) if old == new => (old, quoted(text)),
        _ => (old, new),
    }
}

pub fn strings(old: &str, new: &str, detail: Detail) -> (String, String) {
    if detail == Detail::Full {
        return (plain(old), plain(new));
    }
    let (old, new) = long_line::abridged(old, new);
    (plain(&old), plain(&new))
}
