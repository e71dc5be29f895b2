//! Checks a fix that moves grants, rules or routes between resources: each must still be declared, and no other.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Doubt;
use super::declared::Declarations;
use crate::analysis::Analysis;
use crate::analysis::ownership::{Claim, Member, Ownership, Target, describe_members};
use crate::catalog::Mode;
use crate::fix::intent::Change;
use crate::fix::root_inputs::RootInputs;
use crate::model::{Guard, Model, NodeId};
use crate::value::Value;

/// A member of a set, with the provider configuration through which it is put there.
type Entry<'a> = (&'a Target, Member, &'a str);

/// The position of a fix, and the name of a kind of set such as "managed policies of a role".
type FixAndSet = (usize, &'static str);

pub fn doubts(before: &Model, after: &Model, declarations: &Declarations) -> Vec<Doubt> {
    let moved_sets = moved_sets(before, declarations);
    if moved_sets.is_empty() {
        return Vec::new();
    }
    let sets = moved_sets.iter().map(|&(_, set)| set).collect();
    let old_ownership = Analysis::new(before).complete_ownership(&sets);
    let new_ownership = Analysis::new(after).complete_ownership(&sets);
    let old = Side::of(before, &old_ownership, &blocks_with_members(before, declarations));
    let new = Side::of(after, &new_ownership, &blocks_with_members(after, declarations));

    let mut doubts = Vec::new();
    for key in &moved_sets {
        // A list that is unknown as a whole has no members to compare. There the proof is that the fixer wrote the
        // same code without knowing the list, and that the members agree for the values of this run.
        if !old.claims(key).iter().chain(new.claims(key)).all(|claim| is_spelled_out(claim)) {
            continue;
        }
        let risk = old.first_missing(key, &new, "drop").or_else(|| new.first_missing(key, &old, "add"));
        if let Some(risk) = risk {
            doubts.push(Doubt { fix_positions: vec![key.0], risk });
        }
    }
    doubts
}

fn moved_sets(before: &Model, declarations: &Declarations) -> BTreeSet<FixAndSet> {
    let mut sets = BTreeSet::new();
    for (id, _) in before.graph.nodes() {
        for &(fix, change) in declarations.about(before, id) {
            if let Change::MovesMembers(set) = change {
                sets.insert((fix, *set));
            }
        }
    }
    sets
}

/// The blocks that give or take members, each with the position of its fix.
fn blocks_with_members(model: &Model, declarations: &Declarations) -> Vec<(usize, NodeId)> {
    let mut blocks = Vec::new();
    for (id, _) in model.graph.nodes() {
        for &(fix, change) in declarations.about(model, id) {
            if matches!(change, Change::MovesMembers(_) | Change::Adds | Change::Removes) {
                blocks.push((fix, id));
            }
        }
    }
    blocks
}

fn lists_members(claim: &Claim) -> bool {
    matches!(claim.row.mode, Mode::Exclusive | Mode::Additive)
}

/// Whether each member is one term, which would be the same term in any other resource that declares it.
fn is_spelled_out(claim: &Claim) -> bool {
    let is_plain = |value: &Value| value.pieces().iter().all(|piece| piece.as_call().is_none());
    claim.is_certain
        && claim.is_enumerated
        && !claim.address.as_str().contains("[*]")
        && claim.guard.implies(&claim.guard)
        && claim.target.identifies()
        && claim.members.all().iter().all(|member| member.identifies() && member.values().all(is_plain))
}

/// The config before or after the fixes.
struct Side<'a> {
    model: &'a Model,
    /// Every member of every set, with the conditions of each resource that declares it.
    entries: FxHashMap<Entry<'a>, Vec<&'a Guard>>,
    /// The claims of the blocks that the fixes change.
    moved: BTreeMap<FixAndSet, Vec<&'a Claim>>,
}

impl<'a> Side<'a> {
    fn of(model: &'a Model, ownership: &'a Ownership, blocks: &[(usize, NodeId)]) -> Side<'a> {
        let mut side = Side { model, entries: FxHashMap::default(), moved: BTreeMap::new() };
        for claim in ownership.claims().filter(|claim| lists_members(claim)) {
            for member in claim.members.all() {
                side.entries.entry(side.entry(claim, member)).or_default().push(&claim.guard);
            }
        }
        for &(fix, block) in blocks {
            for &id in model.of_block(&model.graph[block].symbol) {
                for (claim, _) in ownership.claims_of(id).filter(|(claim, _)| lists_members(claim)) {
                    side.moved.entry((fix, claim.row.set)).or_default().push(claim);
                }
            }
        }
        side
    }

    fn entry(&self, claim: &'a Claim, member: &Member) -> Entry<'a> {
        (&claim.target, member.with_target_as_self(&claim.target), self.model[claim.id].provider.as_str())
    }

    fn claims(&self, key: &FixAndSet) -> &[&'a Claim] {
        self.moved.get(key).map_or(&[], Vec::as_slice)
    }

    /// A sentence about the first member that the other side does not always declare when this side does.
    fn first_missing(&self, key: &FixAndSet, other: &Side<'a>, verb: &str) -> Option<String> {
        for claim in self.claims(key) {
            for member in claim.members.all() {
                let guards = other.entries.get(&self.entry(claim, member));
                if guards.is_some_and(|guards| guards.iter().any(|guard| claim.guard.implies(guard))) {
                    continue;
                }
                let name = describe_members([member]).unwrap_or_else(|| "an entry".to_owned());
                let inputs = RootInputs::behind_claim(self.model, claim.id);
                return Some(inputs.describe_risk(&format!("{verb} {name}, one of the {}", claim.row.set)));
            }
        }
        None
    }
}
