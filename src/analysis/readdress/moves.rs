//! The fewest `moved` blocks that say what the pairs say.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{AddressChange, ReaddressedPair};
use crate::model::{Action, Instance, InstanceId, Model, Reason};
use crate::value::{Address, Key, Text, strip_keys};

/// One `moved` block, with addresses as the root module writes them.
#[derive(Clone, Debug)]
pub struct Move {
    pub from: Text,
    pub to: Text,
    /// Not empty.
    pub pairs: Vec<ReaddressedPair>,
}

impl Move {
    pub fn hcl(&self) -> String {
        format!("moved {{\n  from = {}\n  to   = {}\n}}\n", self.from, self.to)
    }
}

/// The moves, grouped by the blocks that they lead from and to.
#[derive(Debug, Default)]
pub struct Moves {
    groups: Vec<Vec<Move>>,
    group_of_old: FxHashMap<InstanceId, usize>,
}

impl Moves {
    pub fn new(model: &Model, pairs: &[ReaddressedPair]) -> Moves {
        let (mut all, mut positions) = (Moves::default(), FxHashMap::default());
        for one in moves(model, pairs) {
            let position = *positions.entry((strip_keys(&one.from), strip_keys(&one.to))).or_insert(all.groups.len());
            all.groups.resize_with(positions.len(), Vec::new);
            all.group_of_old.extend(one.pairs.iter().map(|pair| (pair.old, position)));
            all.groups[position].push(one);
        }
        all
    }

    pub fn groups(&self) -> &[Vec<Move>] {
        &self.groups
    }

    pub fn group_of(&self, old: InstanceId) -> Option<&[Move]> {
        Some(self.groups.get(*self.group_of_old.get(&old)?)?)
    }
}

/// What is known about a module instance, or about a resource in one.
#[derive(Default)]
struct Container<'a> {
    /// The config still has it, or part of it stays.
    stays: bool,
    /// The state already has something in it.
    is_occupied: bool,
    /// The containers that its objects go to under the same inner address. `None` stands for any other way.
    destinations: FxHashSet<Option<&'a str>>,
    sources: FxHashSet<Option<&'a str>>,
}

/// The modules around an address, outermost first, and then its resource without the key.
fn containers(address: &Address) -> impl Iterator<Item = &str> {
    let (text, module) = (address.as_str(), address.module());
    let is_whole = |start: &&str| Address::parse(&format!("{start}.t.n")).is_some_and(|inner| inner.module() == *start);
    let outer = module.match_indices(".module.").filter_map(|(at, _)| module.get(..at)).filter(is_whole);
    let resource = text.strip_suffix(&address.key().to_string()).filter(|_| *address.key() != Key::None);
    outer.chain((!module.is_empty()).then_some(module)).chain(resource)
}

/// The container of `other` in which it has the same inner address as `address` has in `container`.
fn counterpart<'a>(address: &Address, container: &str, other: &'a Address) -> Option<&'a str> {
    let start = other.as_str().strip_suffix(address.as_str().strip_prefix(container)?)?;
    let is_nested = |outer: &str, inner: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    containers(other).find(|found| *found == start && !is_nested(container, start) && !is_nested(start, container))
}

fn has_left(instance: &Instance, container: &str) -> bool {
    let is_module = container.len() <= instance.address.module().len();
    match instance.planned.as_ref().filter(|planned| planned.action == Action::Delete).and_then(|p| p.reason.as_ref()) {
        Some(Reason::NoModule) => true,
        // A block that is gone does not show that its module is.
        Some(Reason::NoResourceConfig) => !is_module,
        _ => false,
    }
}

/// A whole module or resource moves in one block where it can. A shift needs more than `moved` and is left out.
fn moves(model: &Model, pairs: &[ReaddressedPair]) -> Vec<Move> {
    let pairs: Vec<&ReaddressedPair> = pairs.iter().filter(|pair| pair.kind != AddressChange::Shifted).collect();
    let mut known: FxHashMap<&str, Container> = FxHashMap::default();
    for pair in &pairs {
        let (old, new) = (&model[pair.old].address, &model[pair.new].address);
        for container in containers(old) {
            known.entry(container).or_default().destinations.insert(counterpart(old, container, new));
        }
        for container in containers(new) {
            known.entry(container).or_default().sources.insert(counterpart(new, container, old));
        }
    }
    for (_, instance) in model.instances().filter(|(_, instance)| !pairs.is_empty() && instance.address.is_managed()) {
        for name in containers(&instance.address) {
            let is_undeclared = || {
                let symbol = strip_keys(name);
                instance.action() == Action::Delete
                    && model.evidence().shows_references()
                    && model.graph.find(&symbol).is_none()
            };
            if let Some(container) = known.get_mut(name) {
                container.stays |= !(has_left(instance, name) || is_undeclared());
                container.is_occupied |= instance.action() != Action::Create;
            }
        }
    }

    let mut moves: Vec<Move> = Vec::new();
    let mut positions = FxHashMap::default();
    for pair in pairs {
        let (old, new) = (&model[pair.old].address, &model[pair.new].address);
        let whole = containers(old).find_map(|from| {
            let to = counterpart(old, from, new)?;
            let (source, target) = (known.get(from)?, known.get(to)?);
            let is_one_to_one = source.destinations.len() == 1 && target.sources.len() == 1;
            (is_one_to_one && !source.stays && !target.is_occupied).then_some((from, to))
        });
        let (from, to) = whole.unwrap_or((old.as_str(), new.as_str()));
        let position = *positions.entry(from).or_insert_with(|| {
            moves.push(Move { from: from.into(), to: to.into(), pairs: Vec::new() });
            moves.len() - 1
        });
        moves[position].pairs.push(*pair);
    }
    moves
}
