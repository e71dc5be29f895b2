//! Values on one line, cut down to the part that matters.

use std::borrow::Cow;

use super::structure::Place;
use super::tree::counted;
use crate::value::{Value, quoted};

/// A collection that is no longer than this stays on one line.
const INLINE_WIDTH: usize = 88;
/// Two strings that are together no longer than this are shown whole.
const PAIR_WIDTH: usize = 64;
const CONTEXT_WIDTH: usize = 20;
const TEXT_WIDTH: usize = 400;
/// Nobody reads a key or a certificate, so its two ends are enough.
const BLOB_WIDTH: usize = 32;

/// The value on one line, unless it is a large collection or has several lines.
pub fn inline(value: &Value, place: &Place) -> Option<String> {
    match value {
        Value::String(text) if has_lines(text) && !is_blob(text) => None,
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
            [block @ Value::Map(_)] if !place.in_document() => append(line, block, &place.element(0))?,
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

/// A block lists every argument that its provider has, and most of them are unset.
pub fn is_worth_showing(member: &Value, place: &Place) -> bool {
    let is_unset = if place.in_block() { member.is_blank() } else { !place.in_document() && member.is_null() };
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

/// Any value on one line. What is too long for that is summed up.
fn single(value: &Value) -> String {
    match value {
        Value::String(text) if is_blob(text) => {
            format!("{} ({} characters)", plain(&middle_cut(text.trim(), BLOB_WIDTH)), text.len())
        }
        Value::String(text) if text.len() > INLINE_WIDTH && text.trim_start().starts_with('{') => "{...}".into(),
        Value::String(text) if has_lines(text) => format!("({})", counted(text.lines().count(), "line")),
        Value::String(text) => plain(&middle_cut(text, TEXT_WIDTH)),
        Value::Json(_) => "{...}".into(),
        Value::List(items) | Value::Set(items)
            if items.len() > 4 || items.iter().any(|item| item.as_map().is_some()) =>
        {
            format!("({})", counted(items.len(), "element"))
        }
        Value::Map(map) if map.len() > 4 => "{...}".into(),
        _ => middle_cut(&value.bare(), TEXT_WIDTH).into_owned(),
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
pub fn pair(before: &Value, after: &Value) -> (String, String) {
    let (old, new) = (single(before), single(after));
    match (before, after) {
        (Value::String(old), Value::String(new)) => strings(old, new),
        // Only the type tells `1` from `"1"`.
        (Value::String(text), _) if old == new => (quoted(text), new),
        (_, Value::String(text)) if old == new => (old, quoted(text)),
        _ => (old, new),
    }
}

/// Leaves out most of what two long strings share at either end.
pub fn strings(old: &str, new: &str) -> (String, String) {
    if old.len() + new.len() <= PAIR_WIDTH {
        return (plain(old), plain(new));
    }
    let (prefix, suffix) = shared_ends(old, new);
    let (head, tail) = (old.get(..prefix).unwrap_or_default(), old.get(old.len() - suffix..).unwrap_or_default());
    let is_break = |c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_' | '.');

    // The cut goes to the farthest break in the context, so that whole words stay.
    let start = if head.len() > CONTEXT_WIDTH + 8 { head.ceil_char_boundary(head.len() - CONTEXT_WIDTH) } else { 0 };
    let to_break = head.get(start..).and_then(|context| context.find(is_break)).filter(|_| start > 0);
    let start = start + to_break.unwrap_or(0);
    let kept = if tail.len() > CONTEXT_WIDTH + 8 { tail.floor_char_boundary(CONTEXT_WIDTH) } else { tail.len() };
    let to_break = tail.get(..kept).and_then(|context| context.rfind(is_break)).filter(|_| kept < tail.len());
    let dropped = tail.len() - to_break.unwrap_or(kept);

    let width = if is_blob(old) && is_blob(new) { BLOB_WIDTH + 2 * CONTEXT_WIDTH } else { TEXT_WIDTH };
    let cut = |text: &str| {
        let dots = |cut: usize| if cut > 0 { "..." } else { "" };
        let middle = middle_cut(text.get(start..text.len() - dropped).unwrap_or(text), width);
        plain(&format!("{}{middle}{}", dots(start), dots(dropped)))
    };
    (cut(old), cut(new))
}

/// The lengths in bytes of the start and the end that both have. The two do not overlap.
fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let prefix = shared(old.chars().zip(new.chars()));
    let (old, new) = (old.get(prefix..).unwrap_or_default(), new.get(prefix..).unwrap_or_default());
    (prefix, shared(old.chars().rev().zip(new.chars().rev())))
}

pub fn line(text: &str) -> String {
    middle_cut(text, TEXT_WIDTH).into_owned()
}

pub fn is_long_line(text: &str) -> bool {
    text.len() > TEXT_WIDTH / 2
}

fn middle_cut(text: &str, width: usize) -> Cow<'_, str> {
    if text.len() <= width + 8 {
        return text.into();
    }
    let head = text.get(..text.floor_char_boundary(width * 3 / 4)).unwrap_or_default();
    let tail = text.get(text.ceil_char_boundary(text.len() - width / 4)..).unwrap_or_default();
    format!("{head}...{tail}").into()
}
