//! Statements as sets of single permissions: one principal, action and resource, under the statement's conditions.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::condition::Conditions;
use super::items::Items;
use super::normal::Item;
use super::{principal, variables, wildcard};
use crate::value::{Sameness, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Proof {
    No,
    /// It hangs on a value that is unknown, hidden or sensitive.
    Maybe,
    Yes,
}

impl Proof {
    pub fn of(holds: bool) -> Proof {
        if holds { Proof::Yes } else { Proof::No }
    }

    pub fn any(parts: impl IntoIterator<Item = Proof>) -> Proof {
        let mut best = Proof::No;
        for part in parts {
            best = best.max(part);
            if best == Proof::Yes {
                break;
            }
        }
        best
    }

    pub fn all(parts: impl IntoIterator<Item = Proof>) -> Proof {
        !Proof::any(parts.into_iter().map(|part| !part))
    }
}

impl std::ops::Not for Proof {
    type Output = Proof;

    fn not(self) -> Proof {
        match self {
            Proof::No => Proof::Yes,
            Proof::Maybe => Proof::Maybe,
            Proof::Yes => Proof::No,
        }
    }
}

impl From<Sameness> for Proof {
    fn from(sameness: Sameness) -> Proof {
        match sameness {
            Sameness::Same => Proof::Yes,
            Sameness::Different => Proof::No,
            Sameness::Unknown => Proof::Maybe,
        }
    }
}

/// What a pattern matches, less what the exceptions match. `NotAction` is `*` with exceptions.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Range {
    pub pattern: Item,
    pub except: Arc<[Item]>,
}

impl Range {
    pub fn is_everything(&self) -> bool {
        self.pattern.meaning.as_str() == Some("*") && self.except.is_empty()
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shown(&self.pattern))?;
        if self.except.is_empty() { Ok(()) } else { write!(f, " except {}", listed(self.except.iter())) }
    }
}

/// Stands for a name that a text plan leaves out.
pub const HIDDEN: &str = "(hidden in the text)";
const MAX_UNINDEXED: usize = 16;
/// Two longer lists are not held against each other entry by entry. Real ones are far shorter.
pub(super) const MAX_PAIRED: usize = 2048;

/// The positions in a permission's ranges.
pub(super) const ACTION: usize = 0;
pub(super) const RESOURCE: usize = 1;
pub(super) const PRINCIPAL: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Permission {
    pub(super) ranges: [Range; 3],
    pub conditions: Conditions,
    pub denies: bool,
    /// Names its statement, where a text plan shows that only in part.
    pub(super) partial: Option<(usize, usize)>,
    /// `Maybe` where it is not certain that its statement applies to anything.
    pub(super) applies: Proof,
}

impl Permission {
    pub fn action(&self) -> &Range {
        &self.ranges[ACTION]
    }

    pub fn resource(&self) -> &Range {
        &self.ranges[RESOURCE]
    }

    pub fn principal(&self) -> &Range {
        &self.ranges[PRINCIPAL]
    }

    pub fn is_partial(&self) -> bool {
        self.partial.is_some()
    }

    /// The same permission for the whole account of its role or user.
    pub fn for_account(&self) -> Option<Permission> {
        let mut wider = self.clone();
        wider.ranges[PRINCIPAL].pattern = principal::account(&self.principal().pattern)?;
        Some(wider)
    }

    /// The same permission for every AWS principal.
    pub fn for_anyone(&self) -> Option<Permission> {
        let mut wider = self.clone();
        wider.ranges[PRINCIPAL].pattern = principal::pattern(principal::AWS, &Item::exact(&"*".into()), true)?;
        Some(wider)
    }

    /// The part of it that is about one resource.
    pub fn on(&self, arn: &Value) -> Option<Permission> {
        self.narrowed(RESOURCE, &Item::exact(arn))
    }

    /// The same permission with one range cut down to a pattern within it.
    pub(super) fn narrowed(&self, axis: usize, pattern: &Item) -> Option<Permission> {
        let mut narrowed = self.clone();
        let range = narrowed.ranges.get_mut(axis)?;
        if range.except.iter().any(|except| item_covers(except, pattern, false) == Proof::Yes) {
            return None;
        }
        let except = range.except.iter().filter(|except| items_overlap(except, pattern) != Proof::No).cloned();
        *range = Range { pattern: pattern.clone(), except: except.collect() };
        Some(narrowed)
    }
}

/// One of a statement's three lists, with its `Not` form.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Side {
    pub patterns: Items,
    pub except: Arc<[Item]>,
    /// Only for a long list.
    index: Option<Box<wildcard::Index>>,
}

impl Side {
    pub fn new(patterns: Items, except: Arc<[Item]>) -> Side {
        let mut index = (patterns.len() > MAX_UNINDEXED).then(Box::<wildcard::Index>::default);
        if let Some(index) = &mut index {
            patterns.iter().enumerate().for_each(|(at, pattern)| index.add(&as_pattern(pattern), at));
        }
        Side { patterns, except, index }
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range> {
        self.patterns.iter().map(|pattern| Range { pattern: pattern.clone(), except: self.except.clone() })
    }

    /// What it may have in common with the range. Of two patterns that only overlap, the range's stands for that.
    pub fn within(&self, range: &Range) -> Vec<Range> {
        let is_whole = self.includes(range, false) == Proof::Yes;
        let mut patterns = BTreeSet::new();
        if is_whole {
            patterns.insert(&range.pattern);
        } else {
            for own in self.near(range).filter(|own| items_overlap(own, &range.pattern) != Proof::No) {
                let is_narrower = item_covers(&range.pattern, own, false) == Proof::Yes;
                patterns.insert(if is_narrower { own } else { &range.pattern });
            }
        }
        let mut common = Vec::new();
        for pattern in patterns {
            let exceptions = self.except.iter().chain(range.except.iter());
            let except: BTreeSet<_> = exceptions.filter(|except| items_overlap(except, pattern) != Proof::No).collect();
            if !except.iter().any(|except| item_covers(except, pattern, false) == Proof::Yes) {
                common.push(Range { pattern: pattern.clone(), except: except.into_iter().cloned().collect() });
            }
        }
        common
    }

    /// At least those patterns that overlap the range.
    fn near(&self, range: &Range) -> impl Iterator<Item = &Item> + use<'_> {
        let found = self.index.as_ref().map(|index| index.near(&as_pattern(&range.pattern))).into_iter().flatten();
        let all = if self.index.is_none() { &*self.patterns } else { &[] };
        found.filter_map(|at| self.patterns.get(at)).chain(all)
    }

    pub fn includes(&self, range: &Range, hidden_is_same: bool) -> Proof {
        Proof::any(self.near(range).map(|wide| item_covers(wide, &range.pattern, hidden_is_same)))
    }

    /// Whether an exception takes something out of the range.
    pub fn cuts(except: &Item, range: &Range, hidden_is_same: bool) -> Proof {
        let outside = match range.except.len() {
            ..=MAX_PAIRED => Proof::any(range.except.iter().map(|own| item_covers(own, except, hidden_is_same))),
            _ => Proof::Maybe,
        };
        items_overlap(except, &range.pattern).min(!outside)
    }

    pub fn covers(&self, range: &Range, hidden_is_same: bool) -> Proof {
        let cut = Proof::any(self.except.iter().map(|except| Side::cuts(except, range, hidden_is_same)));
        self.includes(range, hidden_is_same).min(!cut)
    }

    /// The patterns that have something in common with the range.
    pub fn shared<'a>(&'a self, range: &'a Range) -> impl Iterator<Item = &'a Item> {
        let excluded = |except: &[Item], item| except.iter().any(|one| item_covers(one, item, false) == Proof::Yes);
        let is_out = excluded(&self.except, &range.pattern);
        let shares = move |item: &&'a Item| items_overlap(item, &range.pattern) == Proof::Yes;
        self.near(range).filter(shares).filter(move |item| !is_out && !excluded(&range.except, item))
    }
}

pub(super) fn item_covers(wide: &Item, narrow: &Item, hidden_is_same: bool) -> Proof {
    match (wide.meaning.as_str(), narrow.meaning.as_str()) {
        (Some(wide), Some(narrow)) if wildcard::covers(wide, narrow) => Proof::Yes,
        (Some(wide), Some(narrow)) if variables::may_be_equal(wide, narrow) => Proof::Maybe,
        (Some(_), Some(_)) => Proof::No,
        (Some(wide), None) if wildcard::covers(wide, &as_pattern(narrow)) => Proof::Yes,
        _ if wide == narrow && (wide.meaning.identifies() || hidden_is_same && wide.meaning.is_hidden()) => Proof::Yes,
        // An unknown is taken to be a name, and not a wildcard.
        (None, Some("*")) if !wide.meaning.is_hidden() => Proof::No,
        _ => items_overlap(wide, narrow).min(Proof::Maybe),
    }
}

fn items_overlap(a: &Item, b: &Item) -> Proof {
    match (a.meaning.as_str(), b.meaning.as_str()) {
        (Some(a), Some(b)) if wildcard::overlap(a, b) => Proof::Yes,
        (Some(a), Some(b)) if variables::has_variable(a) || variables::has_variable(b) => {
            Proof::of(wildcard::overlap(&variables::as_pattern(a), &variables::as_pattern(b))).min(Proof::Maybe)
        }
        (Some(_), Some(_)) => Proof::No,
        _ => Proof::of(wildcard::overlap(&as_pattern(a), &as_pattern(b))).min(Proof::Maybe),
    }
}

/// With a star for each part that is not known.
pub(super) fn as_pattern(item: &Item) -> String {
    item.meaning.pieces().iter().map(|piece| piece.as_str().unwrap_or("*")).collect()
}

pub(super) fn shown(item: &Item) -> String {
    if item.written.is_hidden() {
        HIDDEN.into()
    } else if variables::is_plain_text(item) {
        format!("{} (plain text without Version 2012-10-17)", item.written.bare())
    } else {
        item.written.bare()
    }
}

pub(super) fn listed<'a>(items: impl Iterator<Item = &'a Item>) -> String {
    items.map(shown).collect::<Vec<_>>().join(", ")
}
