//! Patterns with exceptions. `"Action": ["s3:*", "sqs:*"]` is a list of two patterns, and `"NotAction": "iam:*"` is the
//! pattern `*` with the exception `iam:*`. Resources and principals work in the same way.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::item::{Item, Items};
use super::matching::{self, HiddenValues, MAX_PAIRWISE, as_pattern, describe, describe_all, overlaps, surely_covers};
use super::proof::Proof;
use super::wildcard::PrefixIndex;

/// A longer list gets an index, so that comparing two long lists is not quadratic.
const MAX_UNINDEXED_PATTERNS: usize = 16;

/// The names that one pattern matches, less those that its exceptions match.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Range {
    pub pattern: Item,
    pub except: Arc<[Item]>,
}

impl Range {
    pub fn is_everything(&self) -> bool {
        self.pattern.meaning.as_str() == Some("*") && self.except.is_empty()
    }

    /// The part of it that a narrower pattern matches. `None` if an exception takes all of that.
    pub(super) fn narrowed_to(&self, pattern: &Item) -> Option<Range> {
        if is_excepted(pattern, &self.except) {
            return None;
        }
        let except = self.except.iter().filter(|exception| overlaps(exception, pattern) != Proof::No);
        Some(Range { pattern: pattern.clone(), except: except.cloned().collect() })
    }

    /// Whether another statement's exception takes something out of this range that its own exceptions do not.
    pub(super) fn is_cut_by(&self, exception: &Item, hidden: HiddenValues) -> Proof {
        let is_already_excepted = if self.except.len() <= MAX_PAIRWISE {
            Proof::any(self.except.iter().map(|own| matching::covers(own, exception, hidden)))
        } else {
            Proof::Maybe
        };
        overlaps(exception, &self.pattern).min(!is_already_excepted)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", describe(&self.pattern), describe_exceptions(&self.except))
    }
}

/// The words that follow a pattern, such as ` except iam:*`.
pub fn describe_exceptions(exceptions: &[Item]) -> String {
    if exceptions.is_empty() { String::new() } else { format!(" except {}", describe_all(exceptions.iter())) }
}

fn is_excepted(pattern: &Item, exceptions: &[Item]) -> bool {
    exceptions.iter().any(|exception| surely_covers(exception, pattern))
}

/// The actions, the resources or the principals of one statement.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct PatternList {
    pub patterns: Items,
    pub except: Arc<[Item]>,
    /// Holds positions in `patterns`, and is there only for a long list.
    index: Option<Box<PrefixIndex>>,
}

impl PatternList {
    pub fn new(patterns: Items, except: Arc<[Item]>) -> PatternList {
        if patterns.len() <= MAX_UNINDEXED_PATTERNS {
            return PatternList { patterns, except, index: None };
        }
        let mut index = PrefixIndex::default();
        for (position, pattern) in patterns.iter().enumerate() {
            index.add(&as_pattern(pattern), position);
        }
        PatternList { patterns, except, index: Some(Box::new(index)) }
    }

    /// One range for each pattern.
    pub fn ranges(&self) -> Vec<Range> {
        self.patterns.iter().map(|pattern| Range { pattern: pattern.clone(), except: self.except.clone() }).collect()
    }

    /// Whether the list matches everything in the range.
    pub fn covers(&self, range: &Range, hidden: HiddenValues) -> Proof {
        let is_cut = Proof::any(self.except.iter().map(|exception| range.is_cut_by(exception, hidden)));
        self.covers_but_for_exceptions(range, hidden).min(!is_cut)
    }

    pub fn covers_but_for_exceptions(&self, range: &Range, hidden: HiddenValues) -> Proof {
        Proof::any(self.candidates(range).map(|pattern| matching::covers(pattern, &range.pattern, hidden)))
    }

    /// The patterns that are certain to have something in common with the range.
    pub fn overlapping<'a>(&'a self, range: &'a Range) -> impl Iterator<Item = &'a Item> {
        let excepts_whole_range = is_excepted(&range.pattern, &self.except);
        self.candidates(range).filter(move |pattern| {
            !excepts_whole_range
                && overlaps(pattern, &range.pattern) == Proof::Yes
                && !is_excepted(pattern, &range.except)
        })
    }

    /// Ranges that together hold all that the list may have in common with the given one.
    pub fn intersection(&self, range: &Range) -> Vec<Range> {
        let mut common = Vec::new();
        for pattern in self.common_patterns(range) {
            let of_both = self.except.iter().chain(range.except.iter());
            let relevant: BTreeSet<_> = of_both.filter(|exception| overlaps(exception, pattern) != Proof::No).collect();
            let except: Arc<[Item]> = relevant.into_iter().cloned().collect();
            if !is_excepted(pattern, &except) {
                common.push(Range { pattern: pattern.clone(), except });
            }
        }
        common
    }

    /// The narrower pattern of each overlapping pair. Where neither is narrower, the range's stands for the overlap.
    fn common_patterns<'a>(&'a self, range: &'a Range) -> BTreeSet<&'a Item> {
        if self.covers_but_for_exceptions(range, HiddenValues::MayDiffer) == Proof::Yes {
            return BTreeSet::from([&range.pattern]);
        }
        let mut common = BTreeSet::new();
        for own in self.candidates(range) {
            if overlaps(own, &range.pattern) != Proof::No {
                common.insert(if surely_covers(&range.pattern, own) { own } else { &range.pattern });
            }
        }
        common
    }

    /// All the patterns that overlap the range, and perhaps some that do not.
    fn candidates(&self, range: &Range) -> Box<dyn Iterator<Item = &Item> + '_> {
        let Some(index) = &self.index else { return Box::new(self.patterns.iter()) };
        Box::new(index.candidates(&as_pattern(&range.pattern)).filter_map(|position| self.patterns.get(position)))
    }
}
