//! IAM's patterns, in which `*` stands for any text and `?` for one character. Case matters here.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

/// No real action or ARN is this long. Longer patterns are compared only for equality, which bounds the work.
const MAX_LENGTH: usize = 2048;

pub fn is_pattern(text: &str) -> bool {
    first_wildcard(text).is_some()
}

fn first_wildcard(text: &str) -> Option<usize> {
    memchr::memchr2(b'*', b'?', text.as_bytes())
}

/// Whether `wide` matches everything that `narrow` does. `narrow` may be plain text.
pub fn covers(wide: &str, narrow: &str) -> bool {
    if wide == "*" || wide == narrow {
        return true;
    }
    // Most pairs are told apart by their ends.
    let ends = (wide.bytes().last(), narrow.bytes().last());
    if ends.0 != ends.1 && !matches!(ends.0, Some(b'*' | b'?')) {
        return false;
    }
    let prefix = prefix_of(wide);
    if prefix.len() == wide.len() || wide.len().max(narrow.len()) > MAX_LENGTH {
        return false;
    }
    let (Some(wide), Some(narrow)) = (wide.strip_prefix(prefix), narrow.strip_prefix(prefix)) else { return false };
    let (mut wide, mut narrow) = (wide.chars(), narrow.chars());
    let mut last_star = None;
    loop {
        match (wide.next(), narrow.clone().next()) {
            (Some('*'), _) => last_star = Some((wide.clone(), narrow.clone())),
            (None, None) => return true,
            (Some(want), Some(got)) if want == got || (want == '?' && got != '*') => _ = narrow.next(),
            _ => {
                // The last star takes one more character, and matching starts again behind it.
                let Some((behind, taken)) = &mut last_star else { return false };
                if taken.next().is_none() {
                    return false;
                }
                (wide, narrow) = (behind.clone(), taken.clone());
            }
        }
    }
}

/// Whether some text matches both patterns.
pub fn overlap(a: &str, b: &str) -> bool {
    match (is_pattern(a), is_pattern(b)) {
        (_, false) => return covers(a, b),
        (false, true) => return covers(b, a),
        _ if a.len().max(b.len()) > MAX_LENGTH => return true,
        _ => {}
    }
    let agree = |(x, y): (char, char)| x == y || x == '?' || y == '?';
    let before_star = |(x, y): &(char, char)| *x != '*' && *y != '*';
    match (a.contains('*'), b.contains('*')) {
        // Each star can take whatever stands in the middle of the other pattern, so only the ends can disagree.
        (true, true) => {
            a.chars().zip(b.chars()).take_while(before_star).all(agree)
                && a.chars().rev().zip(b.chars().rev()).take_while(before_star).all(agree)
        }
        (false, false) => a.chars().count() == b.chars().count() && a.chars().zip(b.chars()).all(agree),
        (true, false) => fits(a, b),
        (false, true) => fits(b, a),
    }
}

/// Whether a pattern with stars matches some text that `fixed`, which has only question marks, matches.
fn fits(starred: &str, fixed: &str) -> bool {
    let fixed: Vec<char> = fixed.chars().collect();
    let mut reached = vec![false; fixed.len() + 1];
    reached.iter_mut().take(1).for_each(|start| *start = true);
    for want in starred.chars() {
        if want == '*' {
            reached.iter_mut().skip_while(|here| !**here).for_each(|here| *here = true);
        } else {
            let step = |(here, got): (&bool, &char)| *here && (want == *got || want == '?' || *got == '?');
            reached = [false].into_iter().chain(reached.iter().zip(&fixed).map(step)).collect();
        }
    }
    reached.last() == Some(&true)
}

/// Finds the patterns that may overlap another without trying them all, by the text before their first wildcard.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Index {
    by_prefix: BTreeMap<String, Vec<usize>>,
    /// Of the prefixes that a wildcard follows.
    lengths: BTreeSet<usize>,
}

impl Index {
    pub fn add(&mut self, pattern: &str, position: usize) {
        let prefix = prefix_of(pattern);
        self.lengths.extend(is_pattern(pattern).then_some(prefix.len()));
        let positions = self.by_prefix.entry(prefix.into()).or_default();
        if positions.last() != Some(&position) {
            positions.push(position);
        }
    }

    pub fn near(&self, pattern: &str) -> impl Iterator<Item = usize> + use<'_> {
        let (prefix, is_open) = (prefix_of(pattern).to_owned(), is_pattern(pattern));
        let shorter = self.lengths.range(..prefix.len()).filter_map(|&length| prefix.get(..length));
        let wider: Vec<_> = shorter.filter_map(|shorter| self.by_prefix.get(shorter)).collect();
        let onward = self.by_prefix.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        let narrower =
            onward.take_while(move |(key, _)| if is_open { key.starts_with(&prefix) } else { **key == prefix });
        wider.into_iter().chain(narrower.map(|(_, positions)| positions)).flatten().copied()
    }
}

fn prefix_of(pattern: &str) -> &str {
    first_wildcard(pattern).and_then(|at| pattern.get(..at)).unwrap_or(pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(alphabet: &str, length: usize) -> Vec<String> {
        let longer = |words: &Vec<String>| {
            Some(words.iter().flat_map(|word| alphabet.chars().map(move |c| format!("{word}{c}"))).collect())
        };
        std::iter::successors(Some(vec![String::new()]), longer).take(length + 1).flatten().collect()
    }

    #[test]
    fn agrees_with_a_regex_on_every_short_pattern() {
        let texts = words("aéc", 5);
        let matched = |pattern: &String| {
            let regex = regex::Regex::new(&format!("^{}$", pattern.replace('?', ".").replace('*', ".*"))).unwrap();
            texts.iter().map(|text| regex.is_match(text)).collect::<Vec<_>>()
        };
        let patterns: Vec<_> = words("aé*?", 3).into_iter().map(|pattern| (matched(&pattern), pattern)).collect();
        for (a_matches, a) in &patterns {
            assert_eq!(&texts.iter().map(|text| covers(a, text)).collect::<Vec<_>>(), a_matches, "{a}");
            for (b_matches, b) in &patterns {
                let mut both = a_matches.iter().zip(b_matches);
                assert_eq!(overlap(a, b), both.clone().any(|(a, b)| *a && *b), "{a} and {b}");
                assert!(!covers(a, b) || both.all(|(a, b)| *a || !*b), "{a} over {b}");
            }
        }
    }

    #[test]
    fn a_wider_pattern_covers_a_narrower_one() {
        assert!(covers("s3:*", "s3:get*") && covers("arn:*:b/*", "arn:aws:b/logs/*"));
        assert!(!covers("s3:get*", "s3:*") && !covers("a?", "a*"));
    }
}
