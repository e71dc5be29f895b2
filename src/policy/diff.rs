//! The difference between two policies, by meaning.

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::among::{MAX_UNHASHED, among};
use super::items::Items;
use super::normal::{Element, Elements, Item, Policy, Statement};
use crate::value::Value;

/// A value that more statements share says little about which of them belong together, and would make pairing quadratic.
const MAX_SHARERS: usize = 16;
const MIN_LIKENESS: f64 = 0.25;

#[derive(Debug, Default, PartialEq)]
pub struct PolicyDiff {
    /// `Version`, `Id`, and `Statement` for whole statements that are unknown or sensitive.
    pub header: Vec<ElementChange>,
    /// The removed statements, then the others in their new order.
    pub statements: Vec<StatementChange>,
    pub unchanged: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementStatus {
    Added,
    Removed,
    Changed,
}

#[derive(Debug, PartialEq)]
pub struct StatementChange {
    pub status: StatementStatus,
    /// The Sid, or else a few words that tell the statement from the others, such as `Allow s3:GetObject, ...`.
    pub label: String,
    /// Only those that differ, which is all of them for an added or a removed statement.
    pub elements: Vec<ElementChange>,
}

#[derive(Debug, PartialEq)]
pub struct ElementChange {
    pub element: Element,
    pub removed: Vec<Value>,
    pub added: Vec<Value>,
    /// How many visible values stay.
    pub kept: usize,
}

impl PolicyDiff {
    pub fn new(before: &Policy, after: &Policy) -> PolicyDiff {
        let (olds, news) = (distinct(&before.statements), distinct(&after.statements));
        let (old, new) = (only_in(&olds, &news), only_in(&news, &olds));
        let unchanged = news.len() - new.len() + after.hidden;

        let mut pairing = Pairing { partner: vec![None; new.len()], taken: vec![false; old.len()], old, new };
        pairing.by_key(|statement| statement.partial);
        pairing.by_key(|statement| statement.sid());
        pairing.by_likeness();
        pairing.by_key(|statement| statement.elements.get(&Element::Action));

        let nothing = Statement::default();
        let removed = pairing.free_old().map(|(_, old)| change(StatementStatus::Removed, old, &nothing));
        let others = pairing.new.iter().zip(&pairing.partner).map(|(new, partner)| {
            match partner.and_then(|index| pairing.old.get(index)) {
                Some(old) => change(StatementStatus::Changed, old, new),
                None => change(StatementStatus::Added, &nothing, new),
            }
        });
        let header = element_changes(&header_of(before), &header_of(after));
        PolicyDiff { header, statements: removed.chain(others).collect(), unchanged }
    }

    pub fn is_empty(&self) -> bool {
        self.header.is_empty() && self.statements.is_empty()
    }
}

fn distinct(statements: &[Statement]) -> Vec<&Statement> {
    let mut seen = FxHashSet::default();
    let is_first = |(at, statement): &(usize, _)| match statements.len() {
        ..=MAX_UNHASHED => !statements.iter().take(*at).any(|earlier| earlier == *statement),
        _ => seen.insert(*statement),
    };
    statements.iter().enumerate().filter(is_first).map(|(_, statement)| statement).collect()
}

fn only_in<'a>(statements: &[&'a Statement], others: &[&'a Statement]) -> Vec<&'a Statement> {
    let is_shared = among(others);
    statements.iter().filter(|statement| !is_shared(statement)).copied().collect()
}

fn header_of(policy: &Policy) -> Elements {
    let mut header: Vec<_> = policy.header.iter().map(|(element, items)| (element.clone(), items.clone())).collect();
    let unseen: Items =
        policy.unseen.iter().map(|unseen| Item { written: unseen.clone(), meaning: unseen.clone() }).collect();
    header.extend((!unseen.is_empty()).then(|| (Element::Other("Statement".into()), unseen)));
    header.into()
}

fn change(status: StatementStatus, old: &Statement, new: &Statement) -> StatementChange {
    let label = if status == StatementStatus::Removed { label(old, new) } else { label(new, old) };
    StatementChange { status, label, elements: element_changes(&old.elements, &new.elements) }
}

/// An action that the other side has too names the statement better than one that changes.
fn label(statement: &Statement, other: &Statement) -> String {
    if let Some(sid) = statement.sid() {
        return sid.to_owned();
    }
    let visible = |element| statement.items(element).filter(|item| !item.written.is_hidden());
    let effect = visible(&Element::Effect).next().map_or("statement with".into(), |effect| effect.written.bare());
    let stays = |action: &&Item| other.elements.get(&Element::Action).is_some_and(|others| others.contains(action));
    let named = visible(&Element::Action).find(stays).or_else(|| visible(&Element::Action).next());
    match (named.map(|action| action.written.bare()), visible(&Element::Action).nth(1)) {
        (Some(first), None) => format!("{effect} {first}"),
        (Some(first), Some(_)) => format!("{effect} {first}, ..."),
        (None, _) => effect.trim_end_matches(" with").into(),
    }
}

fn element_changes(old: &Elements, new: &Elements) -> Vec<ElementChange> {
    let mut changes = Vec::new();
    for element in new.keys().chain(old.keys()).collect::<BTreeSet<_>>() {
        let old = old.get(element);
        let new = new.get(element);
        if old == new {
            continue;
        }
        let kept = match (old, new) {
            (Some(old), Some(new)) => old.intersection(new).filter(|item| !item.written.is_hidden()).count(),
            _ => 0,
        };
        changes.push(ElementChange {
            element: element.clone(),
            removed: beyond(old, new),
            added: beyond(new, old),
            kept,
        });
    }
    changes
}

/// The values that the other side lacks. An empty list is shown, since it does not mean what a missing element does.
fn beyond(items: Option<&Items>, other: Option<&Items>) -> Vec<Value> {
    match items {
        None => Vec::new(),
        Some(items) if items.is_empty() => vec![Value::list([])],
        Some(items) => items.difference(other.unwrap_or(&Items::default())).map(|item| item.written.clone()).collect(),
    }
}

struct Pairing<'a> {
    old: Vec<&'a Statement>,
    new: Vec<&'a Statement>,
    /// For each new statement, the old one that it came from.
    partner: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    fn free_old(&self) -> impl Iterator<Item = (usize, &'a Statement)> {
        self.old.iter().copied().enumerate().zip(&self.taken).filter(|(_, taken)| !**taken).map(|(old, _)| old)
    }

    fn free_new(&self) -> Vec<(usize, &'a Statement)> {
        let all = self.new.iter().copied().enumerate().zip(&self.partner);
        all.filter(|(_, partner)| partner.is_none()).map(|(new, _)| new).collect()
    }

    fn pair(&mut self, old: usize, new: usize) {
        if let (Some(taken @ false), Some(partner @ None)) = (self.taken.get_mut(old), self.partner.get_mut(new)) {
            (*taken, *partner) = (true, Some(old));
        }
    }

    /// Pairs statements with equal keys, in order.
    fn by_key<K: Hash + Eq>(&mut self, key: impl Fn(&'a Statement) -> Option<K>) {
        let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
        for (index, key) in self.free_old().filter_map(|(index, old)| Some((index, key(old)?))) {
            waiting.entry(key).or_default().push_back(index);
        }
        for (index, new) in self.free_new() {
            if let Some(old) = key(new).and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                self.pair(old, index);
            }
        }
    }

    /// Pairs statements that share a telling value, the most alike first.
    fn by_likeness(&mut self) {
        let mut sharers: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, old) in self.free_old() {
            old.telling_values().for_each(|value| sharers.entry(value).or_default().push(index));
        }
        let mut candidates = Vec::new();
        for (index, new) in self.free_new() {
            let lists = new.telling_values().filter_map(|value| sharers.get(&value));
            let olds: BTreeSet<usize> = lists.filter(|list| list.len() <= MAX_SHARERS).flatten().copied().collect();
            let olds = olds.into_iter().take(4 * MAX_SHARERS).filter_map(|old| Some((old, *self.old.get(old)?)));
            candidates.extend(olds.map(|(position, old)| (likeness(old, new), position, index)));
        }
        candidates.retain(|(likeness, ..)| *likeness >= MIN_LIKENESS);
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates.into_iter().for_each(|(_, old, new)| self.pair(old, new));
    }
}

/// From 0 to 1: the mean share of common values in each element.
fn likeness(a: &Statement, b: &Statement) -> f64 {
    let names: BTreeSet<_> = a.elements.keys().chain(b.elements.keys()).collect();
    let share = |name: &Element| {
        let (a, b) = (a.elements.get(name)?, b.elements.get(name)?);
        let common = a.intersection(b).count();
        Some(common as f64 / (a.len() + b.len() - common) as f64)
    };
    names.iter().filter_map(|name| share(name)).sum::<f64>() / names.len().max(1) as f64
}
