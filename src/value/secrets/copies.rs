//! Finds and hides unmarked copies of secrets.
//!
//! A plan can hold thousands of long secrets, and an automaton for them takes longer to build than the plan takes to
//! read. So they are looked up by hash, behind a filter on their first and last bytes.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use super::spellings::{self, MIN_LENGTH};
use super::{Secret, Secrets};
use crate::value::{Map, Text, Value};

const FILTER_BITS: u32 = 21;
/// Where all secrets are long, a text is probed only at every so many bytes.
const MAX_STRIDE: usize = 8;
/// Files a piece from near the start of a needle in the filter. No needle has this length.
const NEAR_START: usize = 1;

/// A copy inside a longer string becomes its token, spelled in two of these private-use characters.
const MARKER: RangeInclusive<char> = '\u{100000}'..='\u{107FFF}';
const MARKER_FIRST_BYTE: u8 = 0xF4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Plain,
    /// It counts only where it is not part of a longer name.
    Word,
    Escaped,
    Base64,
}

struct Hit {
    range: Range<usize>,
    token: u64,
    form: Form,
}

#[derive(Clone, Default)]
pub struct Copies {
    needles: FxHashMap<Box<[u8]>, (u64, Form)>,
    /// The lengths of the needles that start with these bytes, shortest first.
    lengths: FxHashMap<[u8; MIN_LENGTH], Vec<usize>>,
    filter: Vec<u64>,
    shortest: Option<usize>,
    collections: FxHashMap<Value, u64>,
}

impl Copies {
    pub(super) fn insert(&mut self, text: &str, token: u64) {
        self.insert_needle(text, token, if spellings::is_word(text) { Form::Word } else { Form::Plain });
        spellings::escaped(text).iter().for_each(|form| self.insert_needle(form, token, Form::Escaped));
        spellings::inside_base64(text).for_each(|form| self.insert_needle(&form, token, Form::Base64));
    }

    pub(super) fn insert_collection(&mut self, value: &Value, token: u64) {
        if value.any(&mut |part| part.as_str().is_some_and(|text| !spellings::is_commonplace(text))) {
            self.collections.insert(value.clone(), token);
        }
    }

    fn insert_needle(&mut self, needle: &str, token: u64, form: Form) {
        let bytes = needle.as_bytes();
        let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) else { return };
        if !matches!(form, Form::Plain | Form::Word) && self.needles.contains_key(bytes) {
            return;
        }
        self.needles.insert(bytes.into(), (token, form));
        self.shortest = Some(self.shortest.map_or(bytes.len(), |shortest| shortest.min(bytes.len())));
        let lengths = self.lengths.entry(*first).or_default();
        if let Err(place) = lengths.binary_search(&bytes.len()) {
            lengths.insert(place, bytes.len());
        }
        self.filter.resize(1 << (FILTER_BITS - 6), 0);
        let pieces = bytes.array_windows().take(MAX_STRIDE).map(|piece| filter_place(piece, NEAR_START));
        for (word, bit) in pieces.chain([filter_place(first, 0), filter_place(last, bytes.len())]) {
            self.filter[word] |= bit;
        }
    }

    fn passes_filter(&self, bytes: &[u8; MIN_LENGTH], length: usize) -> bool {
        let (word, bit) = filter_place(bytes, length);
        self.filter.get(word).is_some_and(|word| word & bit != 0)
    }

    /// The places where a copy may start, in order. Each needle has a piece near its start on one of the probes.
    fn likely_starts<'t>(
        &self,
        text: &'t [u8],
        shortest: usize,
    ) -> impl Iterator<Item = (usize, &'t [u8; MIN_LENGTH])> {
        let (stride, starts) = (MAX_STRIDE.min(shortest + 1 - MIN_LENGTH), text.len() + 1 - shortest);
        let piece = move |at: usize| Some((at, text.get(at..)?.first_chunk()?));
        let probes = (stride - 1..starts + stride - 1).step_by(stride).filter_map(piece);
        let near = probes.filter(|(_, piece)| self.passes_filter(piece, NEAR_START));
        let before = near.flat_map(move |(probe, _)| probe + 1 - stride..starts.min(probe + 1));
        before.filter_map(piece).filter(|(_, first)| self.passes_filter(first, 0))
    }

    /// The copies in a text, in order. Overlapping ones are joined.
    fn find(&self, text: &str) -> Vec<Hit> {
        let shortest = self.shortest.filter(|shortest| *shortest <= text.len());
        shortest.map_or_else(Vec::new, |shortest| self.search(text.as_bytes(), shortest))
    }

    fn search(&self, bytes: &[u8], shortest: usize) -> Vec<Hit> {
        let (mut hits, mut budget) = (Vec::<Hit>::new(), 256 * bytes.len() + (1 << 16));
        for (start, first) in self.likely_starts(bytes, shortest) {
            let lengths = self.lengths.get(first).map_or(&[][..], Vec::as_slice);
            let covered = hits.last().map_or(0, |hit| hit.range.end);
            let fitting = lengths.iter().take(lengths.partition_point(|length| start + length <= bytes.len()));
            for &length in fitting.rev().take_while(|&length| start + length > covered) {
                let candidate = &bytes[start..start + length];
                let is_likely = candidate.last_chunk().is_some_and(|last| self.passes_filter(last, length));
                let Some(left) = budget.checked_sub(if is_likely { length } else { 1 }) else {
                    // Only a text made to be slow gets here, and hiding all of it is safe.
                    return vec![Hit { range: 0..bytes.len(), token: 0, form: Form::Escaped }];
                };
                budget = left;
                let range = start..start + length;
                if is_likely
                    && let Some(&(token, form)) = self.needles.get(candidate)
                    && (form != Form::Word || stands_alone(bytes, &range))
                {
                    match hits.last_mut() {
                        Some(last) if start < covered => (last.range.end, last.form) = (range.end, Form::Escaped),
                        _ => hits.push(Hit { range, token, form }),
                    }
                    break;
                }
            }
        }
        hits
    }

    /// The copies that a reader must not see. A hole in the name of a block or a file would hide nothing from anyone
    /// who can read the config, and would tell them the secret.
    fn find_shown(&self, text: &str) -> Vec<Hit> {
        let mut hits = self.find(text);
        hits.retain(|hit| hit.form != Form::Plain && hit.form != Form::Word || !is_in_config_name(text, &hit.range));
        hits
    }

    /// Where a text holds a copy of a secret, or the marker that took the place of one.
    pub(super) fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges: Vec<_> = self.find_shown(text).into_iter().map(|hit| hit.range).collect();
        if text.is_ascii() {
            return ranges;
        }
        for (start, marker) in text.match_indices(|character| MARKER.contains(&character)) {
            match ranges.last_mut() {
                Some(last) if last.end == start => last.end += marker.len(),
                _ => ranges.push(start..start + marker.len()),
            }
        }
        ranges
    }

    pub(super) fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let hits = self.find_shown(text);
        if hits.is_empty() && (text.is_ascii() || !text.as_bytes().contains(&MARKER_FIRST_BYTE)) {
            return text.into();
        }
        let (mut redacted, mut in_marker) = (String::with_capacity(text.len()), false);
        for character in with_markers(text, &hits).chars() {
            match (std::mem::replace(&mut in_marker, MARKER.contains(&character)), in_marker) {
                (_, false) => redacted.push(character),
                (false, true) => redacted.push_str(Secrets::PLACEHOLDER),
                (true, true) => {}
            }
        }
        redacted.into()
    }

    /// An object with each copy of a secret hidden. Different secrets stay different.
    pub fn hide(&self, object: Value) -> Value {
        if self.is_empty() { object } else { self.hidden(&object, 0).unwrap_or(object) }
    }

    /// [`Copies::hide`] for both sides of a change. What the two share is looked through once.
    pub fn hide_both(&self, before: &mut Value, after: &mut Value) {
        if self.is_empty() {
            return;
        }
        match (self.hidden(before, 0), before.as_map().zip(after.as_map())) {
            (Some(hidden), _) => *before = hidden,
            (None, Some((old, new))) => {
                let mut edited = old.beside(new).filter(|(_, old, new)| old != new);
                if edited.all(|(_, _, new)| self.hidden(new, 1).is_none()) {
                    return;
                }
            }
            (None, None) => {}
        }
        *after = self.hide(std::mem::take(after));
    }

    fn is_empty(&self) -> bool {
        self.needles.is_empty() && self.collections.is_empty()
    }

    /// `None` where nothing needs hiding, so that such values are not rebuilt.
    fn hidden(&self, value: &Value, depth: usize) -> Option<Value> {
        let secret = |token| Value::Secret(Secret::Token(token));
        match value {
            Value::String(text) => self.hidden_text(text),
            Value::Number(number) if number.as_str().len() < MIN_LENGTH => None,
            Value::Number(number) => self.needles.get(number.as_str().as_bytes()).map(|&(token, _)| secret(token)),
            Value::List(_) | Value::Map(_) if depth == 1 && self.collections.contains_key(value) => {
                self.collections.get(value).copied().map(secret)
            }
            Value::List(items) => replace_some(items, |item| self.hidden(item, depth + 1)).map(Value::list),
            Value::Json(inner) => self.hidden(inner, depth + 1).map(|inner| Value::Json(inner.into())),
            Value::Map(map) => {
                let entries = replace_some(map.entries(), |(key, member)| {
                    match ((depth > 0).then(|| self.hidden_key(key)).flatten(), self.hidden(member, depth + 1)) {
                        (None, None) => None,
                        (new_key, new) => Some((new_key.unwrap_or(key.clone()), new.unwrap_or(member.clone()))),
                    }
                })?;
                Some(Value::Map(Map::from(entries).with_partial(map.is_partial())))
            }
            Value::Unknown(_) if value.pieces().len() > 1 => {
                replace_some(value.pieces(), |piece| self.hidden(piece, depth + 1)).map(Value::concat)
            }
            _ => None,
        }
    }

    /// A key that is a plain word is more likely the name of a nested attribute than a copy.
    fn hidden_key(&self, key: &str) -> Option<Text> {
        let hits = self.find(key);
        hits.iter().any(|hit| hit.form != Form::Word).then(|| with_markers(key, &hits).into())
    }

    fn hidden_text(&self, text: &str) -> Option<Value> {
        let hits = self.find(text);
        match hits.as_slice() {
            [] => return None,
            [Hit { range, token, form: Form::Plain | Form::Word }] if range.len() == text.len() => {
                return Some(Value::Secret(Secret::Token(*token)));
            }
            _ => {}
        }
        // Base64 stays valid, so that the diff can still look inside it.
        if hits.iter().all(|hit| hit.form == Form::Base64)
            && let Some(decoded) = spellings::from_base64(text)
            && let inner = self.find(&decoded)
            && !inner.is_empty()
        {
            return Some(spellings::to_base64(&with_markers(&decoded, &inner)).into());
        }
        Some(with_markers(text, &hits).into())
    }
}

fn filter_place(bytes: &[u8; MIN_LENGTH], length: usize) -> (usize, u64) {
    let hash = (u64::from(u32::from_le_bytes(*bytes)) | (length as u64) << 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bit = hash >> (64 - FILTER_BITS);
    ((bit >> 6) as usize, 1 << (bit & 63))
}

fn stands_alone(text: &[u8], range: &Range<usize>) -> bool {
    let in_name = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte));
    let continues = |next: Option<&u8>, beyond| in_name(next) || (next == Some(&b'.') && in_name(beyond));
    let back = |steps| range.start.checked_sub(steps).and_then(|at| text.get(at));
    !continues(back(1), back(2)) && !continues(text.get(range.end), text.get(range.end + 1))
}

/// Whether ordinary words are part of a block's name, in its header or its address, or of a config file's path.
fn is_in_config_name(text: &str, range: &Range<usize>) -> bool {
    const REACH: usize = 256;
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let before = text.get(text.ceil_char_boundary(range.start.saturating_sub(REACH))..range.start).unwrap_or_default();
    let after = text.get(range.end..text.floor_char_boundary(range.end + REACH)).unwrap_or_default();
    let copy = text.get(range.clone()).unwrap_or_default();
    if !copy.chars().all(is_name) || !super::is_ordinary(copy) {
        return false;
    }
    let rest_of_path = after.split(|c| !is_name(c) && c != '/' && c != '.').next().unwrap_or_default();
    if [".tf", ".tofu", ".tfvars", ".tf.json"].iter().any(|ending| rest_of_path.ends_with(ending)) {
        return true;
    }
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_header =
        ["resource \"", "data \"", "module \"", "variable \"", "output \""].iter().any(|it| line.starts_with(it));
    if is_header && !line.contains('{') {
        return true;
    }
    let Some(start) = before.trim_end_matches(is_name).strip_suffix('.') else { return false };
    let kind = start.rsplit(|c| !is_name(c)).next().unwrap_or_default();
    matches!(kind, "module" | "var" | "local" | "output") || (kind.contains('_') && !kind.contains(char::is_uppercase))
}

pub(super) fn marker(token: u64) -> impl Iterator<Item = char> {
    let digit = |bits: u64| char::from_u32(*MARKER.start() as u32 + (bits & 0x7FFF) as u32);
    [token >> 15, token].into_iter().filter_map(digit)
}

fn with_markers(text: &str, hits: &[Hit]) -> String {
    let (mut marked, mut done) = (String::with_capacity(text.len()), 0);
    for hit in hits {
        marked.push_str(text.get(done..hit.range.start).unwrap_or_default());
        marked.extend(marker(hit.token));
        done = hit.range.end;
    }
    marked + text.get(done..).unwrap_or_default()
}

/// A copy of the items with some replaced, or `None` if none is.
fn replace_some<T: Clone>(items: &[T], mut replacement: impl FnMut(&T) -> Option<T>) -> Option<Vec<T>> {
    let (first, replaced) = items.iter().enumerate().find_map(|(index, item)| Some((index, replacement(item)?)))?;
    let rest = items.iter().skip(first + 1).map(|item| replacement(item).unwrap_or_else(|| item.clone()));
    Some(items.iter().take(first).cloned().chain([replaced]).chain(rest).collect())
}
