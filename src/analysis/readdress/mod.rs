//! The same real object under a new address.

pub(super) mod content;
mod list_edit;
mod matching;
mod moves;
mod shifts;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

pub use moves::{Move, Moves};

use super::location::{self, Locations};
use super::objects;
use crate::model::{Action, InstanceId, Model};
use crate::value::Sameness;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressChange {
    Renamed,
    OtherModule,
    /// Another key of the same block or of its module, as from `count` to `for_each`.
    NewKey,
    /// One of the two addresses is replaced or updated, because it takes over its neighbour's object.
    Shifted,
}

/// The object that `old` has now is the one that `new` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReaddressedPair {
    pub old: InstanceId,
    pub new: InstanceId,
    pub kind: AddressChange,
    /// Unknown where the two may be in different accounts or regions. Never `Different`.
    pub location: Sameness,
}

#[derive(Debug, Default)]
pub struct Readdressing {
    pairs: Vec<ReaddressedPair>,
    by_old: FxHashMap<InstanceId, ReaddressedPair>,
    by_new: FxHashMap<InstanceId, ReaddressedPair>,
    /// For each instance in a shift, the two ends of its run.
    runs: FxHashMap<InstanceId, Run>,
    shifts: shifts::Shifts,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    dropped: Option<InstanceId>,
    added: Option<InstanceId>,
}

impl Readdressing {
    pub fn new(model: &Model, locations: &Locations) -> Readdressing {
        let mut pairs: Vec<ReaddressedPair> = matching::pairs(model, locations)
            .into_iter()
            .map(|(old, new)| ReaddressedPair {
                old,
                new,
                kind: kind(model, old, new),
                location: same_location(locations, old, new),
            })
            .collect();
        let shifts = shifts::Shifts::find(model, &mut pairs);
        let mut found = Readdressing {
            shifts,
            by_old: pairs.iter().map(|pair| (pair.old, *pair)).collect(),
            by_new: pairs.iter().map(|pair| (pair.new, *pair)).collect(),
            pairs,
            runs: FxHashMap::default(),
        };
        found.runs = found.find_runs(model);
        found
    }

    /// In the plan's order of the old instances.
    pub fn pairs(&self) -> &[ReaddressedPair] {
        &self.pairs
    }

    /// Where the object that an instance has now is asked for.
    pub fn went_to(&self, id: InstanceId) -> Option<&ReaddressedPair> {
        self.by_old.get(&id)
    }

    /// Where the object that an instance asks for is now.
    pub fn came_from(&self, id: InstanceId) -> Option<&ReaddressedPair> {
        self.by_new.get(&id)
    }

    /// For an instance in a shift, the one whose old object really goes away.
    fn dropped(&self, id: InstanceId) -> Option<InstanceId> {
        self.runs.get(&id)?.dropped
    }

    /// For an instance in a shift, the one whose new object is really new.
    fn added(&self, id: InstanceId) -> Option<InstanceId> {
        self.runs.get(&id)?.added
    }

    /// For an instance in a shift, the one whose object really comes or goes.
    pub fn shift_leader(&self, id: InstanceId) -> Option<InstanceId> {
        self.dropped(id).or(self.added(id))
    }

    /// Why a readdressed instance changes, in one or two sentences. `None` for any other.
    pub fn because(&self, model: &Model, id: InstanceId) -> Option<String> {
        let pair = self.came_from(id).or(self.went_to(id))?;
        let (old, new) = (&model[pair.old].address, &model[pair.new].address);
        let how = match pair.kind {
            AddressChange::Shifted => return Some(self.shift_sentences(model, id, pair)),
            AddressChange::Renamed => "under a new name",
            AddressChange::OtherModule => "in another module",
            AddressChange::NewKey => "under a new key",
        };
        let noun = crate::catalog::noun(old.resource_type());
        if pair.location == Sameness::Unknown {
            let place = location::namespace_noun(old.resource_type());
            return Some(format!(
                "`{new}` may be the {noun} of `{old}` {how}. The input does not show whether they are in the same {place}."
            ));
        }
        Some(if id == pair.new {
            format!("This is the {noun} of `{old}` {how}. Without a `moved` block it is destroyed and created again.")
        } else {
            format!("The same {noun} is created {how}, as `{new}`, and no `moved` block says so.")
        })
    }

    pub fn next_step(&self, id: InstanceId) -> Option<&'static str> {
        let pair = self.came_from(id).or(self.went_to(id))?;
        Some(match pair.kind {
            AddressChange::Shifted => {
                "Key the instances by name with `for_each`, and add a `moved` block for each that stays."
            }
            _ if pair.location == Sameness::Unknown => {
                "If both provider configurations point at the same place, add a `moved` block, and nothing is destroyed."
            }
            _ => "Add a `moved` block, and nothing is destroyed.",
        })
    }

    /// What the shift in an instance's block is really about, as a sentence. `None` where the instances only change
    /// places, and where the plan does not prove what goes.
    pub fn real_change(&self, id: InstanceId) -> Option<&str> {
        self.shifts.real_change(id)
    }

    fn shift_sentences(&self, model: &Model, id: InstanceId, pair: &ReaddressedPair) -> String {
        if let Some(real) = self.real_change(id).filter(|_| self.shift_leader(id) == Some(id)) {
            return format!(
                "The positions in the list shifted, so each index takes over its neighbour's object. {real}"
            );
        }
        let object = objects::describe(model, pair.old, &objects::before(model, pair.old));
        let (old, new) = (&model[pair.old].address, &model[pair.new].address);
        let slide = if id == pair.new { format!("slides here from `{old}`") } else { format!("slides to `{new}`") };
        format!("The positions in the list changed, and {object} {slide}.")
    }

    fn find_runs(&self, model: &Model) -> FxHashMap<InstanceId, Run> {
        let mut runs = FxHashMap::default();
        // A run starts at an address that takes over nothing. A ring has no start, and nothing goes or comes in it.
        for start in
            self.pairs.iter().filter(|pair| pair.kind == AddressChange::Shifted && self.came_from(pair.old).is_none())
        {
            let members = std::iter::successors(Some(start.old), |&id| Some(self.went_to(id)?.new));
            let members: Vec<InstanceId> = members.collect();
            let run = Run {
                dropped: members.last().copied().filter(|&id| model[id].action() != Action::Create),
                added: Some(start.old).filter(|&id| model[id].action() != Action::Delete),
            };
            runs.extend(members.into_iter().map(|id| (id, run)));
        }
        runs
    }
}

/// Whether the object that `old` has is in the account and region that `new` asks for.
fn same_location(locations: &Locations, old: InstanceId, new: InstanceId) -> Sameness {
    locations.before(old).same_location(&locations.of(new))
}

fn kind(model: &Model, old: InstanceId, new: InstanceId) -> AddressChange {
    let (from, to) = (&model[old], &model[new]);
    if from.action() != Action::Delete || to.action() != Action::Create {
        AddressChange::Shifted
    } else if from.address.block() == to.address.block() {
        AddressChange::NewKey
    } else if from.address.module() == to.address.module() {
        AddressChange::Renamed
    } else {
        AddressChange::OtherModule
    }
}
