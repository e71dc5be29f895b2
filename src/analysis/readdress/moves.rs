//! Turns readdressed pairs into the fewest `moved` blocks.
//!
//! If every object in `module.old` goes to the same place in `module.new`, one block moves the whole module. Likewise
//! one block moves all the instances of a renamed resource. Such a module instance or resource is a container here.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{AddressChange, ReaddressedPair};
use crate::model::{Action, Instance, InstanceId, Model, Reason};
use crate::value::{Address, Key, Text, strip_keys};

/// One `moved` block, with addresses as the root module writes them.
#[derive(Clone, Debug)]
pub struct Move {
    pub from: Text,
    pub to: Text,
    /// The objects that the block moves. There is at least one.
    pub pairs: Vec<ReaddressedPair>,
}

impl Move {
    pub fn hcl(&self) -> String {
        format!("moved {{\n  from = {}\n  to   = {}\n}}\n", self.from, self.to)
    }
}

/// All the `moved` blocks that a plan lacks. Those that differ only in their keys form a group, which is reported and
/// fixed as one.
#[derive(Debug, Default)]
pub struct Moves {
    groups: Vec<Vec<Move>>,
    /// For each old instance, the position of its group in `groups`.
    group_positions: FxHashMap<InstanceId, usize>,
}

impl Moves {
    pub fn new(model: &Model, pairs: &[ReaddressedPair]) -> Moves {
        let mut moves = Moves::default();
        let mut positions_by_blocks = FxHashMap::default();
        for moved in fewest_moves(model, pairs) {
            let blocks = (strip_keys(&moved.from), strip_keys(&moved.to));
            let position = *positions_by_blocks.entry(blocks).or_insert(moves.groups.len());
            moves.group_positions.extend(moved.pairs.iter().map(|pair| (pair.old, position)));
            match moves.groups.get_mut(position) {
                Some(group) => group.push(moved),
                None => moves.groups.push(vec![moved]),
            }
        }
        moves
    }

    pub fn groups(&self) -> &[Vec<Move>] {
        &self.groups
    }

    /// The group that moves the object of an old instance.
    pub fn group_of(&self, old: InstanceId) -> Option<&[Move]> {
        Some(self.groups.get(*self.group_positions.get(&old)?)?)
    }
}

/// Moves each pair with its largest container that can move whole, or else by itself.
fn fewest_moves(model: &Model, pairs: &[ReaddressedPair]) -> Vec<Move> {
    // A shift needs a change to `for_each` as well, so `moved` blocks alone do not fix it.
    let pairs: Vec<ReaddressedPair> =
        pairs.iter().copied().filter(|pair| pair.kind != AddressChange::Shifted).collect();
    if pairs.is_empty() {
        return Vec::new();
    }
    let containers = Containers::new(model, &pairs);
    let mut moves: Vec<Move> = Vec::new();
    let mut positions_by_from = FxHashMap::default();
    for pair in pairs {
        let old = &model[pair.old].address;
        let new = &model[pair.new].address;
        let (from, to) = containers.largest_movable(old, new).unwrap_or((old.as_str(), new.as_str()));
        let position = *positions_by_from.entry(from).or_insert(moves.len());
        match moves.get_mut(position) {
            Some(moved) => moved.pairs.push(pair),
            None => moves.push(Move { from: from.into(), to: to.into(), pairs: vec![pair] }),
        }
    }
    moves
}

/// What decides whether a module instance, or a resource with all its instances, can move in one block.
#[derive(Default)]
struct Container<'a> {
    /// True unless it is known to have left the config. Terraform refuses a move from something that is still declared.
    may_be_declared: bool,
    /// Whether the state already has something in it. Terraform does not move anything onto that.
    is_in_state: bool,
    /// The containers that its objects go to. `None` stands for objects whose address changes inside it too.
    destinations: FxHashSet<Option<&'a str>>,
    /// The containers that its objects come from, in the same form.
    origins: FxHashSet<Option<&'a str>>,
}

/// The containers of all the paired instances, by their addresses.
struct Containers<'a> {
    by_address: FxHashMap<&'a str, Container<'a>>,
}

impl<'a> Containers<'a> {
    fn new(model: &'a Model, pairs: &[ReaddressedPair]) -> Containers<'a> {
        let mut by_address: FxHashMap<&str, Container> = FxHashMap::default();
        for pair in pairs {
            let old = &model[pair.old].address;
            let new = &model[pair.new].address;
            for container in containers_of(old) {
                by_address.entry(container).or_default().destinations.insert(counterpart(old, container, new));
            }
            for container in containers_of(new) {
                by_address.entry(container).or_default().origins.insert(counterpart(new, container, old));
            }
        }
        for (_, instance) in model.instances().filter(|(_, instance)| instance.address.is_managed()) {
            for address in containers_of(&instance.address) {
                let Some(container) = by_address.get_mut(address) else { continue };
                container.may_be_declared |= !shows_container_left_config(model, instance, address);
                container.is_in_state |= instance.action() != Action::Create;
            }
        }
        Containers { by_address }
    }

    /// The outermost container of `old` that can move whole, and the container of `new` that it moves to.
    fn largest_movable(&self, old: &'a Address, new: &'a Address) -> Option<(&'a str, &'a str)> {
        for from in containers_of(old) {
            if let Some(to) = counterpart(old, from, new)
                && self.can_move_whole(from, to)
            {
                return Some((from, to));
            }
        }
        None
    }

    fn can_move_whole(&self, from: &str, to: &str) -> bool {
        let Some(from) = self.by_address.get(from) else { return false };
        let Some(to) = self.by_address.get(to) else { return false };
        let is_one_to_one = from.destinations.len() == 1 && to.origins.len() == 1;
        is_one_to_one && !from.may_be_declared && !to.is_in_state
    }
}

/// The containers of an instance, outermost first. For `module.a.module.b.aws_vpc.main[0]` they are `module.a`,
/// `module.a.module.b` and `module.a.module.b.aws_vpc.main`.
fn containers_of(address: &Address) -> Vec<&str> {
    let module = address.module();
    let mut containers = Vec::new();
    for (end, _) in module.match_indices(".module.") {
        containers.extend(module.get(..end).filter(|outer| is_module_address(outer)));
    }
    if !module.is_empty() {
        containers.push(module);
    }
    if *address.key() != Key::None {
        containers.extend(address.as_str().strip_suffix(&address.key().to_string()));
    }
    containers
}

/// Whether a text is the whole address of a module instance. It is not if it was cut inside a key such as
/// `["a.module.b"]`. The parser reads only the addresses of resources, so a made-up resource is appended.
fn is_module_address(text: &str) -> bool {
    Address::parse(&format!("{text}.type.name")).is_some_and(|address| address.module() == text)
}

/// The container of `partner` that corresponds to `container` of `address`, if the rest of both addresses is the same.
/// For `module.a` in `module.a.aws_vpc.main`, with the partner `module.b.aws_vpc.main`, that is `module.b`.
fn counterpart<'a>(address: &Address, container: &str, partner: &'a Address) -> Option<&'a str> {
    let inner_address = address.as_str().strip_prefix(container)?;
    let counterpart = partner.as_str().strip_suffix(inner_address)?;
    // A module cannot be moved into itself.
    if is_within(container, counterpart) || is_within(counterpart, container) {
        return None;
    }
    containers_of(partner).into_iter().find(|&candidate| candidate == counterpart)
}

fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether the change of this instance shows that the config no longer declares one of its containers.
fn shows_container_left_config(model: &Model, instance: &Instance, container: &str) -> bool {
    if instance.action() != Action::Delete {
        return false;
    }
    let is_module = container.len() <= instance.address.module().len();
    let reason_shows_it = match instance.planned.as_ref().and_then(|planned| planned.reason.as_ref()) {
        Some(Reason::NoModule) => true,
        // That a resource block is gone does not show that its module is.
        Some(Reason::NoResourceConfig) => !is_module,
        _ => false,
    };
    reason_shows_it || (model.evidence().shows_references() && model.graph.find(&strip_keys(container)).is_none())
}
