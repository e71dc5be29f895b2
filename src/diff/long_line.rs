//! Two long strings, less the long stretches that they share. Nothing that differs is left out.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// Two strings that are together no longer than this are shown whole.
const PAIR_WIDTH: usize = 64;
/// How much stays of a shared stretch, next to what differs.
const CONTEXT_WIDTH: usize = 20;
/// A cut must save more than this.
const MIN_CUT: usize = 8;
/// A longer differing part is searched for shared stretches inside it.
const MAX_UNSEARCHED_WIDTH: usize = 200;
/// That search is quadratic at worst. With more words than this, all between the shared ends is shown.
const MAX_WORDS: usize = 6000;
const DOTS: &str = "...";

pub fn abridged(old: &str, new: &str) -> (String, String) {
    if old.len() + new.len() <= PAIR_WIDTH {
        return (old.into(), new.into());
    }
    let (head, tail) = shared_ends(old, new);
    let old_middle = part(old, head.len()..old.len() - tail.len());
    let new_middle = part(new, head.len()..new.len() - tail.len());
    let (old_middle, new_middle) = without_shared_stretches(old_middle, new_middle);

    let head = end_of(head).map_or_else(|| head.into(), |kept| format!("{DOTS}{kept}"));
    let tail = start_of(tail).map_or_else(|| tail.into(), |kept| format!("{kept}{DOTS}"));
    (format!("{head}{old_middle}{tail}"), format!("{head}{new_middle}{tail}"))
}

/// An unchanged line, by its two ends if it is long.
pub fn unchanged(text: &str, width: usize) -> String {
    match (start_of(text), end_of(text)) {
        (Some(start), Some(end)) if text.len() > width => format!("{start}{DOTS}{end}"),
        _ => text.into(),
    }
}

fn part(text: &str, range: Range<usize>) -> &str {
    text.get(range).unwrap_or_default()
}

/// The start and the end that both have. The two do not overlap.
fn shared_ends<'a>(old: &'a str, new: &str) -> (&'a str, &'a str) {
    fn shared_bytes(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let prefix = shared_bytes(old.chars().zip(new.chars()));
    let old_rest = part(old, prefix..old.len());
    let new_rest = part(new, prefix..new.len());
    let suffix = shared_bytes(old_rest.chars().rev().zip(new_rest.chars().rev()));
    (part(old, 0..prefix), part(old, old.len() - suffix..old.len()))
}

fn is_break(c: char) -> bool {
    !c.is_alphanumeric() && !matches!(c, '-' | '_' | '.')
}

/// The first few whole words. `None` if the text is too short to cut.
fn start_of(text: &str) -> Option<&str> {
    if text.len() <= CONTEXT_WIDTH + MIN_CUT {
        return None;
    }
    let context = part(text, 0..text.floor_char_boundary(CONTEXT_WIDTH));
    Some(part(context, 0..context.rfind(is_break).unwrap_or(context.len())))
}

/// The last few whole words. `None` if the text is too short to cut.
fn end_of(text: &str) -> Option<&str> {
    if text.len() <= CONTEXT_WIDTH + MIN_CUT {
        return None;
    }
    let context = part(text, text.ceil_char_boundary(text.len() - CONTEXT_WIDTH)..text.len());
    Some(part(context, context.find(is_break).unwrap_or(0)..context.len()))
}

fn without_shared_stretches(old: &str, new: &str) -> (String, String) {
    let old_words: Vec<&str> = old.split_inclusive(is_break).collect();
    let new_words: Vec<&str> = new.split_inclusive(is_break).collect();
    if old.len().min(new.len()) <= MAX_UNSEARCHED_WIDTH || old_words.len() + new_words.len() > MAX_WORDS {
        return (old.into(), new.into());
    }
    let mut old_shown = String::new();
    let mut new_shown = String::new();
    for operation in similar::capture_diff_slices(Algorithm::Patience, &old_words, &new_words) {
        let (tag, from, to) = operation.as_tag_tuple();
        let from = old_words.get(from).unwrap_or_default().concat();
        if tag == DiffTag::Equal {
            let shared = unchanged(&from, 4 * CONTEXT_WIDTH);
            old_shown += &shared;
            new_shown += &shared;
        } else {
            old_shown += &from;
            new_shown += &new_words.get(to).unwrap_or_default().concat();
        }
    }
    (old_shown, new_shown)
}
