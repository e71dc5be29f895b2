//! Statements as sets of single permissions: one principal, action and resource, under the statement's conditions.

use std::fmt;
use std::sync::Arc;

use super::items::Items;
use super::normal::{Element, Item, Statement};
use super::wildcard;
use crate::value::{Sameness, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

    fn all(parts: impl IntoIterator<Item = Proof>) -> Proof {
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Conditions(Arc<[(Element, Items)]>);

impl Conditions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether these hold whenever the others do.
    fn follow_from(&self, others: &Conditions, hidden_is_same: bool) -> Proof {
        Proof::all(self.0.iter().map(|(element, wanted)| {
            let Some((_, given)) = others.0.iter().find(|(other, _)| other == element) else {
                let is_unseen = |element: &Element| matches!(element, Element::Other(_));
                let open = is_unseen(element) || others.0.iter().any(|(other, _)| is_unseen(other));
                return if open { Proof::Maybe } else { Proof::No };
            };
            let test = if let Element::Condition { test, .. } = element { test.as_str() } else { "" };
            let (wide, narrow) = if test.contains("Not") { (given, wanted) } else { (wanted, given) };
            let narrow_count = narrow.len();
            let within = |narrow: &Item| match wide.contains(narrow) {
                true => item_covers(narrow, narrow, hidden_is_same),
                false if wide.len().min(narrow_count) > MAX_PAIRED => Proof::Maybe,
                false => Proof::any(wide.iter().map(|wide| value_covers(test, wide, narrow))),
            };
            Proof::all(narrow.iter().map(within))
        }))
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let one = |(element, values): &(Element, Items)| match element {
            Element::Condition { test, key } => format!("{} {test} {}", shown(key), listed(values.iter())),
            _ => listed(values.iter()),
        };
        f.write_str(&self.0.iter().map(one).collect::<Vec<_>>().join(" and "))
    }
}

/// Stands for a name that a text plan leaves out.
pub const HIDDEN: &str = "(hidden in the text)";
const MAX_UNINDEXED: usize = 16;
/// Two longer lists are not held against each other entry by entry. Real ones are far shorter.
pub(super) const MAX_PAIRED: usize = 2048;

/// The positions in a permission's ranges.
pub(super) const ACTION: usize = 0;
const RESOURCE: usize = 1;
const PRINCIPAL: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Permission {
    pub(super) ranges: [Range; 3],
    pub conditions: Conditions,
    pub denies: bool,
    /// Names its statement, where a text plan shows that only in part.
    pub(super) partial: Option<(usize, usize)>,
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
    fn new(patterns: Items, except: Arc<[Item]>) -> Side {
        let mut index = (patterns.len() > MAX_UNINDEXED).then(Box::<wildcard::Index>::default);
        if let Some(index) = &mut index {
            patterns.iter().enumerate().for_each(|(at, pattern)| index.add(&as_pattern(pattern), at));
        }
        Side { patterns, except, index }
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

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Rule {
    pub sides: [Side; 3],
    pub conditions: Conditions,
    pub denies: bool,
    pub partial: Option<(usize, usize)>,
}

impl Rule {
    /// `owner` tells this policy's partly hidden statements from those of other policies.
    pub fn new(statement: &Statement, owner: usize) -> Rule {
        let sets = |wanted: fn(&Element) -> bool| {
            statement.elements.iter().filter(move |(element, _)| wanted(element)).map(|(_, items)| items)
        };
        let side = |listed, excepted, default: Option<&str>| {
            let except: Arc<[Item]> = if sets(excepted).next().is_some() {
                sets(excepted).flatten().cloned().collect()
            } else {
                Arc::default()
            };
            let patterns = match (sets(listed).next(), sets(listed).nth(1)) {
                (Some(only), None) => only.clone(),
                (Some(_), Some(_)) => sets(listed).flatten().cloned().collect(),
                (None, _) => {
                    let hidden = statement.partial.map(|_| Value::hidden().clone());
                    let value = if except.is_empty() { hidden.or(default.map(Value::from)) } else { Some("*".into()) };
                    value.iter().map(Item::exact).collect()
                }
            };
            Side::new(patterns, except)
        };
        let sides = [
            side(|e| *e == Element::Action, |e| *e == Element::NotAction, None),
            side(|e| *e == Element::Resource, |e| *e == Element::NotResource, Some("*")),
            side(|e| matches!(e, Element::Principal(_)), |e| matches!(e, Element::NotPrincipal(_)), Some("*")),
        ];
        let is_condition = |element: &Element| match element {
            Element::Other(name) => name.starts_with("Condition"),
            _ => matches!(element, Element::Condition { .. }),
        };
        let conditions = statement.elements.iter().filter(|(element, _)| is_condition(element));
        Rule {
            sides,
            conditions: Conditions(conditions.map(|(element, items)| (element.clone(), items.clone())).collect()),
            denies: statement.effect().is_some_and(|effect| effect.eq_ignore_ascii_case("Deny")),
            partial: statement.partial.map(|rank| (owner, rank)),
        }
    }

    pub fn size(&self) -> usize {
        self.sides.iter().fold(1, |size, side| size.saturating_mul(side.patterns.len()))
    }

    pub fn permissions(&self) -> impl Iterator<Item = Permission> {
        fn ranges(side: &Side) -> impl Iterator<Item = Range> {
            side.patterns.iter().map(|pattern| Range { pattern: pattern.clone(), except: side.except.clone() })
        }
        let [actions, resources, principals] = &self.sides;
        let pairs = ranges(principals).flat_map(|who| ranges(resources).map(move |on| (who.clone(), on)));
        pairs.flat_map(move |(who, on)| {
            ranges(actions).map(move |action| Permission {
                ranges: [action, on.clone(), who.clone()],
                conditions: self.conditions.clone(),
                denies: self.denies,
                partial: self.partial,
            })
        })
    }

    /// Whether it covers the permission in everything but the range at `ignored`.
    pub fn covers(&self, permission: &Permission, ignored: Option<usize>) -> Proof {
        let same = self.partial == permission.partial;
        let pairs = self.sides.iter().zip(&permission.ranges).enumerate().filter(|(axis, _)| Some(*axis) != ignored);
        let ranges = pairs.map(|(_, (side, range))| side.covers(range, same));
        let conditions = std::iter::once_with(|| self.conditions.follow_from(&permission.conditions, same));
        // What the text hides of another statement may be a condition.
        Proof::all(ranges.chain(conditions)).min(if same || self.partial.is_none() { Proof::Yes } else { Proof::Maybe })
    }
}

pub(super) fn item_covers(wide: &Item, narrow: &Item, hidden_is_same: bool) -> Proof {
    match (wide.meaning.as_str(), narrow.meaning.as_str()) {
        (Some(wide), Some(narrow)) => Proof::of(wildcard::covers(wide, narrow)),
        (Some("*"), _) => Proof::Yes,
        _ if wide == narrow && (wide.meaning.identifies() || hidden_is_same && wide.meaning.is_hidden()) => Proof::Yes,
        // An unknown is taken to be a name, and not a wildcard.
        (None, Some("*")) if !wide.meaning.is_hidden() => Proof::No,
        _ => items_overlap(wide, narrow).min(Proof::Maybe),
    }
}

fn items_overlap(a: &Item, b: &Item) -> Proof {
    match (a.meaning.as_str(), b.meaning.as_str()) {
        (Some(a), Some(b)) => Proof::of(wildcard::overlap(a, b)),
        _ => Proof::of(wildcard::overlap(&as_pattern(a), &as_pattern(b))).min(Proof::Maybe),
    }
}

/// With a star for each part that is not known.
pub(super) fn as_pattern(item: &Item) -> String {
    item.meaning.pieces().iter().map(|piece| piece.as_str().unwrap_or("*")).collect()
}

fn value_covers(test: &str, wide: &Item, narrow: &Item) -> Proof {
    let network = |item: &Item| {
        let text = item.meaning.as_str()?;
        text.parse::<ipnet::IpNet>().ok().or_else(|| Some(text.parse::<std::net::IpAddr>().ok()?.into()))
    };
    match (network(wide), network(narrow)) {
        (Some(wide), Some(narrow)) if test.contains("IpAddress") => Proof::of(wide.contains(&narrow)),
        _ if test.contains("Like") || test.contains("Arn") => item_covers(wide, narrow, false),
        _ => wide.meaning.compare(&narrow.meaning).into(),
    }
}

fn shown(item: &Item) -> String {
    if item.written.is_hidden() { HIDDEN.into() } else { item.written.bare() }
}

pub(super) fn listed<'a>(items: impl Iterator<Item = &'a Item>) -> String {
    items.map(shown).collect::<Vec<_>>().join(", ")
}
