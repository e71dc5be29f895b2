//! Who claims which set or slot, and where two claims disagree.
//!
//! A claim fixes one side of a relation, such as a role, and either adds members to the other side or owns all of it.
//! Claims are grouped by set and target through a hash, so only claims on one object are ever compared.

mod claim;
mod contest;
mod eviction;
mod fight;
mod group;
mod member;
mod shared;
#[cfg(test)]
pub mod tests;
pub mod wording;

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub use claim::{Claim, Target};
pub use contest::{ConflictCause, OtherWriter};
pub use fight::{Conflict, Verdict, fights};
pub use group::Group;
pub use member::{Member, describe_members};
pub use shared::{SharedClaim, shared_groups};

use super::{Analysis, names};
use crate::catalog::{self, ClaimRow, Mode};
use crate::model::{Action, InstanceId, Model};
use crate::value::Text;
use claim::Stake;

/// A few lines of config can give each of thousands of resources thousands of members. A plan spells them all out.
const MAX_MEMBERS: usize = 300_000;

#[derive(Default)]
pub struct Ownership {
    groups: Vec<Group>,
    /// Past the limit on members, so the later claims are missing.
    is_cut: bool,
    /// Each instance's claims, as a group and a position in it.
    claims_of: FxHashMap<InstanceId, Vec<(usize, usize)>>,
    by_id: OnceLock<FxHashMap<Text, Vec<InstanceId>>>,
    leaving: OnceLock<FxHashSet<(&'static str, Member)>>,
}

impl Ownership {
    /// The claims that a rule or a cause can say something about.
    pub fn new(analysis: &Analysis) -> Ownership {
        let model = analysis.model;
        let mut stakes = stakes(analysis, candidates(model));
        if !model.evidence().has_plan() {
            drop_lonely(model, &mut stakes);
        }
        Ownership::of(model, stakes)
    }

    /// The claims on some kinds of set, also those that nothing disputes.
    pub fn complete(analysis: &Analysis, sets: &BTreeSet<&str>) -> Ownership {
        let mut candidates = candidates(analysis.model);
        candidates.retain(|(_, row)| sets.contains(row.set));
        Ownership::of(analysis.model, stakes(analysis, candidates))
    }

    fn of(model: &Model, stakes: Vec<Stake>) -> Ownership {
        let (mut ownership, mut groups, mut members) = (Ownership::default(), Vec::<Vec<Claim>>::new(), 0);
        let mut by_target: FxHashMap<Target, usize> = FxHashMap::default();
        for stake in stakes {
            ownership.is_cut = members > MAX_MEMBERS && !model.evidence().has_plan();
            if ownership.is_cut {
                break;
            }
            let id = stake.id;
            for claim in Claim::all(model, stake) {
                members += claim.members.all().len();
                let next = groups.len();
                let index = if claim.target.identifies() {
                    *by_target.entry(claim.target.clone()).or_insert(next)
                } else {
                    next
                };
                let position = groups.get(index).map_or(0, Vec::len);
                match groups.get_mut(index) {
                    Some(group) => group.push(claim),
                    None => groups.push(vec![claim]),
                }
                ownership.claims_of.entry(id).or_default().push((index, position));
            }
        }
        groups.iter_mut().filter(|group| group.len() > 1).flatten().for_each(|claim| claim.read_slot(model));
        Ownership { groups: groups.into_iter().map(Group::of).collect(), ..ownership }
    }

    pub fn gap(&self) -> Option<&'static str> {
        self.is_cut.then_some("the config puts too many members into sets, so some were not checked for a second owner")
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.groups().flatten()
    }

    pub fn groups(&self) -> impl Iterator<Item = &[Claim]> {
        self.groups.iter().map(|group| &**group)
    }

    /// An instance's claims, each with all the claims on its target.
    pub fn claims_of(&self, id: InstanceId) -> impl Iterator<Item = (&Claim, &Group)> {
        self.claims_of.get(&id).into_iter().flatten().filter_map(|&(index, position)| {
            let group = self.groups.get(index)?;
            Some((group.get(position)?, group))
        })
    }

    /// The managed instances whose refreshed `id` is this text.
    fn with_id(&self, model: &Model, text: &str) -> &[InstanceId] {
        let index = self.by_id.get_or_init(|| {
            let mut index: FxHashMap<Text, Vec<InstanceId>> = FxHashMap::default();
            for (id, instance) in model.instances().filter(|(_, instance)| instance.address.is_managed()) {
                if let Some(text) = instance.before().get("id").as_str() {
                    index.entry(text.into()).or_default().push(id);
                }
            }
            index
        });
        index.get(text).map_or(&[], Vec::as_slice)
    }

    /// Whether a resource that this plan deletes or forgets had put the member into such a set.
    fn is_leaving(&self, model: &Model, row: &ClaimRow, member: &Member) -> bool {
        let leaving = self.leaving.get_or_init(|| {
            let gone = model.changes().filter(|(_, _, plan)| plan.action.destroys() || plan.action == Action::Forget);
            let rows = gone
                .flat_map(|(id, instance, _)| catalog::claims_of(instance.resource_type()).map(move |row| (id, row)));
            let held = |(id, row): (InstanceId, &'static ClaimRow)| {
                contest::members_in(model, id, row, model[id].before()).into_iter().map(|member| (row.set, member))
            };
            rows.filter(|(_, row)| row.mode == Mode::Additive).flat_map(held).collect()
        });
        leaving.contains(&(row.set, member.clone()))
    }
}

fn stakes(analysis: &Analysis, candidates: Vec<(InstanceId, &'static ClaimRow)>) -> Vec<Stake> {
    let stakes = candidates.into_iter().filter_map(|(id, row)| Stake::new(analysis, id, row));
    stakes.filter(|stake| !stake.targets.is_empty()).collect()
}

/// The rows worth evaluating. Reading a planned value decodes it, so this looks at types alone where it can.
fn candidates(model: &Model) -> Vec<(InstanceId, &'static ClaimRow)> {
    let mut rows_of: FxHashMap<&str, Vec<&'static ClaimRow>> = FxHashMap::default();
    let mut all = Vec::new();
    for (id, instance) in model.instances().filter(|(_, instance)| names::is_live(instance)) {
        let kind = instance.resource_type();
        let rows = rows_of.entry(kind).or_insert_with(|| catalog::claims_of(kind).collect());
        all.extend(rows.iter().filter(|row| claim::may_claim(model, id, row)).map(|&row| (id, row)));
    }
    let sets = |wanted: fn(&ClaimRow) -> bool| -> FxHashSet<&str> {
        all.iter().filter(|(_, row)| wanted(row)).map(|(_, row)| row.set).collect()
    };
    let (owned, named) = (sets(|row| row.mode != Mode::Additive), sets(|row| !row.on_itself));
    // Without a plan every claim is cheap and may meet one from another root module. A pattern's row fits nearly
    // every resource, so it waits for a rival in any case.
    let is_config = !model.evidence().has_plan();
    all.retain(|(_, row)| {
        let has_rival = owned.contains(row.set) && named.contains(row.set);
        has_rival || (is_config && !(row.on_itself && row.kind.contains('*')))
    });
    all
}

/// Working out members is slow, and in a config most claims are alone on a target that no other root module can name.
/// Of those, only a claim on all of another object's set can be a fault.
fn drop_lonely(model: &Model, stakes: &mut Vec<Stake>) {
    let hash = |target: &Target| FxBuildHasher.hash_one(target);
    let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
    for (target, _) in stakes.iter().flat_map(|stake| &stake.targets) {
        *counts.entry(hash(target)).or_default() += 1;
    }
    let matters = |stake: &&Stake| {
        let may_be_met = |target: &Target| target.is_global() || counts.get(&hash(target)) > Some(&1);
        (stake.row.mode == Mode::Exclusive && !stake.row.on_itself)
            || stake.targets.iter().any(|(target, _)| may_be_met(target))
    };
    // A fix rewrites a whole block, so it needs the claims of all its instances.
    let blocks: FxHashSet<_> = stakes.iter().filter(matters).map(|stake| model.first_of_block(stake.id)).collect();
    stakes.retain(|stake| blocks.contains(&model.first_of_block(stake.id)));
}
