//! Reads a resource in the text of Terraform 0.11, whose attributes are flat lines such as `tags.Name: "a" => "b"`.

use super::cursor::Cursor;
use super::header::{Header, Kind, split_address, split_symbol};
use super::scalar::quoted_string;
use super::values::Pair;
use crate::model::{Action, Planned, Reason};
use crate::value::{Address, AttrPath, Map, Secret, Step, Text, Value};

/// Real keys nest a few levels. The rest of a longer one is read as one name.
const MAX_DEPTH: usize = 32;

/// Reads `-/+ aws_instance.web (new resource required)`.
pub fn header(text: &str) -> Option<Header> {
    let (action, rest) = split_symbol(text);
    let (address, notes) = split_address(rest);
    if action == Action::NoOp || !(notes.is_empty() || notes.starts_with(" (")) {
        return None;
    }
    // Before 0.10 an index followed a dot.
    let indexed = address.rsplit_once('.').filter(|(_, index)| index.parse::<u32>().is_ok());
    let address = indexed
        .and_then(|(name, index)| Address::parse(&format!("{name}[{index}]")))
        .or_else(|| Address::parse(address))?;
    let reason = if notes.contains("(tainted)") { Reason::Tainted } else { Reason::CannotUpdate };
    let deposed = notes.contains("(deposed)").then(|| "0".into());
    let planned = Planned { action, reason: action.is_replace().then_some(reason), deposed, ..Planned::default() };
    let is_resource = address.is_data() || address.resource_type().contains('_');
    is_resource.then(|| Header::new(address, Kind::Change, planned))
}

struct Row<'a> {
    /// What is left of the key below the value being built.
    key: &'a str,
    before: Value,
    after: Value,
}

pub fn read_attributes(cursor: &mut Cursor<'_>, planned: &mut Planned) {
    let mut rows = Vec::new();
    while let Some((key, values)) = cursor.peek().and_then(|line| split_key(line.trim_ascii())) {
        match row(key, values) {
            // The id is marked on every replacement, whatever forced it.
            Some((row, notes)) if notes.contains("(forces new resource)") && key != "id" => {
                planned.replace_paths.push(path(key));
                rows.push(row);
            }
            Some((row, _)) => rows.push(row),
            None => planned.unread.extend(cursor.peek().map(|line| line.trim_ascii().into())),
        }
        cursor.advance();
    }
    planned.replace_paths.dedup();
    let is_new = matches!(planned.action, Action::Create | Action::Read);
    let Pair { before, after } = block(&mut rows, !is_new, 0);
    planned.before = if is_new { Value::Null } else { before }.into();
    planned.after = if planned.action == Action::Delete { Value::Null } else { after }.into();
}

fn split_key(text: &str) -> Option<(&str, &str)> {
    let mut splits = text.match_indices(": ").filter_map(|(at, _)| Some((text.get(..at)?, text.get(at + 1..)?)));
    let (key, values) = splits.find(|(_, values)| values.trim_ascii_start().starts_with(['"', '<']))?;
    key.starts_with(|first: char| first.is_ascii_lowercase()).then_some((key, values.trim_ascii_start()))
}

fn row<'a>(key: &'a str, values: &'a str) -> Option<(Row<'a>, &'a str)> {
    let (first, rest) = value(values)?;
    let (before, after, notes) = match rest.strip_prefix(" => ") {
        Some(second) => value(second).map(|(after, notes)| (first, after, notes))?,
        None => (Value::Null, first, rest),
    };
    let after = match after {
        Value::Secret(_) if before.is_null() || notes.contains("(attribute changed)") => {
            Value::Secret(Secret::UnseenChanged)
        }
        Value::String(text) if is_interpolated(&text) => Value::after_apply(),
        known => known,
    };
    Some((Row { key, before, after }, notes))
}

fn value(text: &str) -> Option<(Value, &str)> {
    let word = |word, value: Value| Some((value, text.strip_prefix(word)?));
    word("<computed>", Value::after_apply())
        .or_else(|| word("\"<computed>\"", Value::after_apply()))
        .or_else(|| word("<sensitive>", Value::Secret(Secret::Unseen)))
        .or_else(|| word("\"<sensitive>\"", Value::Secret(Secret::Unseen)))
        .or_else(|| quoted_string(text).map(|(text, rest)| (Value::String(text), rest)))
}

/// An unknown string is shown as its source. IAM's `${aws:username}` and a shell's `${HOME}` are no references.
fn is_interpolated(text: &str) -> bool {
    text.split("${").skip(1).any(|inside| {
        let end = inside.trim_ascii_start().trim_start_matches(|c: char| c.is_alphanumeric() || "_-".contains(c));
        let is_policy_variable =
            inside.split('}').next().is_some_and(|name| name.contains(':') && !name.contains([' ', '"']));
        end.starts_with(['.', '(']) && !is_policy_variable
    })
}

/// A set's element is named by a hash, with a tilde where it is not wholly known.
fn is_index(name: &str) -> bool {
    name.trim_start_matches('~').parse::<u64>().is_ok()
}

fn path(key: &str) -> AttrPath {
    let (name, rest) = split_name(key);
    let is_map_key = !matches!(rest, "" | "#" | "%") && !is_index(split_name(rest).0);
    if is_map_key { AttrPath::of(name).then(Step::Name(rest.into())) } else { AttrPath::of(name) }
}

fn split_name(key: &str) -> (&str, &str) {
    key.split_once('.').unwrap_or((key, ""))
}

/// The rows grouped by the first name of their keys, which is taken off.
fn groups<'a, 'r>(rows: &'r mut [Row<'a>]) -> impl Iterator<Item = (&'a str, &'r mut [Row<'a>])> {
    let order = |row: &Row<'a>| (split_name(row.key).0.len(), split_name(row.key).0);
    rows.sort_by_key(order);
    rows.chunk_by_mut(move |a, b| order(a) == order(b)).map(|group| {
        let name = group.first().map_or("", |row| split_name(row.key).0);
        group.iter_mut().for_each(|row| row.key = split_name(row.key).1);
        (name, group)
    })
}

/// An update shows only what changes, so its maps are partial.
fn block(rows: &mut [Row<'_>], is_partial: bool, depth: usize) -> Pair {
    let members = groups(rows).map(|(name, group)| (Text::from(name), nested(group, is_partial, depth + 1)));
    let (before, after): (Vec<_>, Vec<_>) =
        members.map(|(name, pair)| ((name.clone(), pair.before), (name, pair.after))).unzip();
    let map = |entries| Value::Map(Map::from(entries).with_partial(is_partial));
    Pair { before: map(before), after: map(after) }
}

fn nested(rows: &mut [Row<'_>], is_partial: bool, depth: usize) -> Pair {
    if let [Row { key: "", before, after }] = rows {
        return Pair { before: before.clone(), after: after.clone() };
    }
    let count = rows.iter().find(|row| matches!(row.key, "#" | "%"));
    let is_list = depth < MAX_DEPTH && rows.iter().all(|row| row.key == "#" || is_index(split_name(row.key).0));
    let counts = count.map_or_else(Pair::default, |row| Pair { before: row.before.clone(), after: row.after.clone() });
    let elements: Vec<(&str, Pair)> = if is_list {
        let elements = groups(rows).filter(|(index, _)| *index != "#");
        elements.map(|(index, group)| (index, element(group, is_partial, depth))).collect()
    } else {
        let entries = rows.iter().filter(|row| !matches!(row.key, "#" | "%"));
        entries.map(|row| (row.key, Pair { before: row.before.clone(), after: row.after.clone() })).collect()
    };
    let side = |count: &Value, of: fn(&Pair) -> &Value| {
        let present = elements.iter().filter(|(_, pair)| !is_absent(of(pair)));
        let total = count.as_str().and_then(|count| count.parse::<usize>().ok().or(count.is_empty().then_some(0)));
        let hides_some = is_partial && total.is_none_or(|total| total > present.clone().count());
        if count.is_unknown() {
            count.clone()
        } else if is_list {
            Value::list(present.map(|(_, pair)| of(pair).clone()).chain(hides_some.then(|| Value::hidden().clone())))
        } else {
            let entries = elements.iter().filter(|(_, pair)| hides_some || !is_absent(of(pair)));
            let entry = |(key, pair): &(&str, Pair)| {
                (Text::from(*key), if is_absent(of(pair)) { Value::Null } else { of(pair).clone() })
            };
            Value::Map(entries.map(entry).collect::<Map>().with_partial(hides_some))
        }
    };
    Pair { before: side(&counts.before, |pair| &pair.before), after: side(&counts.after, |pair| &pair.after) }
}

fn element(rows: &mut [Row<'_>], is_partial: bool, depth: usize) -> Pair {
    if matches!(rows, [Row { key: "", .. }]) { nested(rows, is_partial, depth) } else { block(rows, is_partial, depth) }
}

/// What is not there is shown as an empty string, and a block that is not there as the zero value of each member.
fn is_absent(value: &Value) -> bool {
    fn is_zero(value: &Value) -> bool {
        match value {
            Value::String(text) => matches!(text.as_str(), "" | "0" | "false"),
            Value::Unknown(_) | Value::Secret(_) => value.is_hidden(),
            _ => value.children().all(is_zero),
        }
    }
    value.is_blank() || (value.as_map().is_some() && is_zero(value))
}
