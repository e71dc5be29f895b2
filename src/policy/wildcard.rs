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

/// The text before the first wildcard, which is all of it if there is none.
fn literal_prefix(pattern: &str) -> &str {
    first_wildcard(pattern).and_then(|at| pattern.get(..at)).unwrap_or(pattern)
}

/// Whether `wide` matches everything that `narrow` does, as `s3:*` does for `s3:get*`. `narrow` may be plain text.
pub fn covers(wide: &str, narrow: &str) -> bool {
    if wide == "*" || wide == narrow {
        return true;
    }
    if !is_pattern(wide) || wide.len().max(narrow.len()) > MAX_LENGTH {
        return false;
    }
    let mut wide = wide.chars();
    let mut narrow = narrow.chars();
    // Where both stood after the latest star of `wide`, to try again from there when the rest does not match.
    let mut after_star = None;
    loop {
        match (wide.next(), narrow.clone().next()) {
            (Some('*'), _) => after_star = Some((wide.clone(), narrow.clone())),
            (None, None) => return true,
            // A question mark is one character, so it cannot stand for all that a star does.
            (Some(wanted), Some(actual)) if wanted == actual || (wanted == '?' && actual != '*') => {
                narrow.next();
            }
            _ => {
                // The star takes one more character, and matching starts again behind it.
                let Some((wide_rest, narrow_rest)) = &mut after_star else { return false };
                if narrow_rest.next().is_none() {
                    return false;
                }
                wide = wide_rest.clone();
                narrow = narrow_rest.clone();
            }
        }
    }
}

/// Whether some text matches both patterns, as `s3:getobject` does for `s3:get*` and `s3:*object`.
pub fn overlap(left: &str, right: &str) -> bool {
    if !is_pattern(right) {
        return covers(left, right);
    }
    if !is_pattern(left) {
        return covers(right, left);
    }
    if left.len().max(right.len()) > MAX_LENGTH {
        return true;
    }
    match (left.contains('*'), right.contains('*')) {
        // Each star can take whatever stands in the middle of the other pattern, so only the ends can disagree.
        (true, true) => {
            agree_up_to_a_star(left.chars(), right.chars())
                && agree_up_to_a_star(left.chars().rev(), right.chars().rev())
        }
        (false, false) => {
            left.chars().count() == right.chars().count() && agree_up_to_a_star(left.chars(), right.chars())
        }
        (true, false) => overlaps_fixed_length(left, right),
        (false, true) => overlaps_fixed_length(right, left),
    }
}

fn agree_up_to_a_star(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> bool {
    let mut pairs = left.zip(right).take_while(|&(left, right)| left != '*' && right != '*');
    pairs.all(|(left, right)| may_be_same_character(left, right))
}

fn may_be_same_character(left: char, right: char) -> bool {
    left == right || left == '?' || right == '?'
}

/// [`overlap`] for a pattern with stars, and one whose only wildcards are question marks.
fn overlaps_fixed_length(with_stars: &str, fixed: &str) -> bool {
    // Entry n says whether the part of `with_stars` that was read so far can match the first n characters of `fixed`.
    let mut matches_prefix: Vec<bool> = (0..=fixed.chars().count()).map(|length| length == 0).collect();
    for wanted in with_stars.chars() {
        if wanted == '*' {
            for matches in matches_prefix.iter_mut().skip_while(|matches| !**matches) {
                *matches = true;
            }
            continue;
        }
        let mut one_further = vec![false];
        for (&matches, actual) in matches_prefix.iter().zip(fixed.chars()) {
            one_further.push(matches && may_be_same_character(wanted, actual));
        }
        matches_prefix = one_further;
    }
    matches_prefix.last() == Some(&true)
}

/// Finds the patterns that may overlap another without trying them all. Two patterns can overlap only if the literal
/// prefix of one starts with that of the other.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct PrefixIndex {
    positions_by_prefix: BTreeMap<String, Vec<usize>>,
    /// The lengths of the prefixes that a wildcard follows, which are the only shorter ones worth looking up.
    wildcard_prefix_lengths: BTreeSet<usize>,
}

impl PrefixIndex {
    /// `position` is what [`PrefixIndex::candidates`] returns for this pattern.
    pub fn add(&mut self, pattern: &str, position: usize) {
        let prefix = literal_prefix(pattern);
        if is_pattern(pattern) {
            self.wildcard_prefix_lengths.insert(prefix.len());
        }
        let positions = self.positions_by_prefix.entry(prefix.into()).or_default();
        if positions.last() != Some(&position) {
            positions.push(position);
        }
    }

    /// The positions of all the patterns that overlap this one, and perhaps of some that do not.
    pub fn candidates(&self, pattern: &str) -> impl Iterator<Item = usize> + use<'_> {
        let prefix = literal_prefix(pattern).to_owned();
        let mut with_shorter_prefix = Vec::new();
        for &length in self.wildcard_prefix_lengths.range(..prefix.len()) {
            with_shorter_prefix.extend(prefix.get(..length).and_then(|shorter| self.positions_by_prefix.get(shorter)));
        }
        // These can be very many, so they are left to the caller to take.
        let has_wildcard = is_pattern(pattern);
        let onward = self.positions_by_prefix.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        let with_same_start = onward
            .take_while(move |(key, _)| **key == prefix || (has_wildcard && key.starts_with(&prefix)))
            .map(|(_, positions)| positions);
        with_shorter_prefix.into_iter().chain(with_same_start).flatten().copied()
    }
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
