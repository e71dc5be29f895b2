//! Checks a fix that moves grants, rules or routes between resources: each must still be declared, and no other.
//!
//! A fix may replace `managed_policy_arns = [a, b]` on a role with two `aws_iam_role_policy_attachment` resources. It
//! declares the changes to those blocks, so the comparison of blocks accepts them. This file checks that the role still
//! gets `a` and `b`, through the same provider configuration and under the same conditions.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Doubt;
use super::declared::Declarations;
use crate::analysis::Analysis;
use crate::analysis::ownership::{Claim, Member, Ownership, Target, describe_members};
use crate::catalog::Mode;
use crate::fix::intent::Change;
use crate::fix::root_inputs::RootInputs;
use crate::model::{Guard, Model};
use crate::value::Value;

/// One fix's move of the members of one set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct MemberMove {
    fix_position: usize,
    /// The catalog's name of the set, such as "managed policies of a role".
    set: &'static str,
}

/// The fact that a member is in the set of one object. It is the same whichever resource declares it.
#[derive(PartialEq, Eq, Hash)]
struct Membership<'a> {
    target: &'a Target,
    member: Member,
    /// The provider configuration through which it is declared. Another one may be another account.
    provider: &'a str,
}

/// One doubt for each move that may drop or add a member. Only the moved sets are analysed, since that is slow.
pub fn doubts(before: &Model, after: &Model, declarations: &Declarations) -> Vec<Doubt> {
    let moves = declared_moves(before, declarations);
    if moves.is_empty() {
        return Vec::new();
    }
    let sets = moves.iter().map(|member_move| member_move.set).collect();
    let old_ownership = Analysis::new(before).ownership_of_sets(&sets);
    let new_ownership = Analysis::new(after).ownership_of_sets(&sets);
    let old = DeclaredMembers::of(before, &old_ownership, declarations);
    let new = DeclaredMembers::of(after, &new_ownership, declarations);

    let mut doubts = Vec::new();
    for member_move in moves {
        if let Some(risk) = risk_of_move(member_move, &old, &new) {
            doubts.push(Doubt { fix_positions: vec![member_move.fix_position], risk });
        }
    }
    doubts
}

fn declared_moves(before: &Model, declarations: &Declarations) -> BTreeSet<MemberMove> {
    let mut moves = BTreeSet::new();
    for (block, _) in before.graph.nodes() {
        for declared in declarations.about(before, block) {
            if let Change::MovesMembers(set) = *declared.change {
                moves.insert(MemberMove { fix_position: declared.fix_position, set });
            }
        }
    }
    moves
}

/// A sentence about the first member that a move drops, or else the first that it adds.
fn risk_of_move<'a>(member_move: MemberMove, old: &DeclaredMembers<'a>, new: &DeclaredMembers<'a>) -> Option<String> {
    // A list that is unknown as a whole, such as `var.arns`, has no members to compare. There the proof is that the
    // fixer wrote the same code without knowing the list, and that the members agree for the values of this run.
    let mut claims = old.claims_in(member_move).iter().chain(new.claims_in(member_move));
    if !claims.all(|claim| has_comparable_members(claim)) {
        return None;
    }
    if let Some((claim, member)) = old.first_member_missing_from(new, member_move) {
        return Some(describe_risk(old.model, "drop", claim, member));
    }
    let (claim, member) = new.first_member_missing_from(old, member_move)?;
    Some(describe_risk(new.model, "add", claim, member))
}

fn describe_risk(model: &Model, verb: &str, claim: &Claim, member: &Member) -> String {
    let name = describe_members([member]).unwrap_or_else(|| "an entry".to_owned());
    RootInputs::behind_claim(model, claim.id).describe_risk(&format!("{verb} {name}, one of the {}", claim.row.set))
}

/// Whether a claim lists each member as one value or term, which would be the same in any other resource that declared
/// it.
fn has_comparable_members(claim: &Claim) -> bool {
    // `[*]` marks an instance that stands for all those of a block or a module whose keys are unknown.
    let is_one_instance = !claim.address.as_str().contains("[*]");
    // A guard implies itself only if each of its conditions can be recognised again.
    let has_comparable_guard = claim.guard.implies(&claim.guard);
    claim.is_certain
        && claim.is_enumerated
        && is_one_instance
        && has_comparable_guard
        && claim.target.identifies()
        && claim.members.all().iter().all(|member| member.identifies() && member.values().all(is_free_of_calls))
}

/// A call that is not evaluated, such as `compact(var.arns)`, may give the same member as another expression does.
fn is_free_of_calls(value: &Value) -> bool {
    value.pieces().iter().all(|piece| piece.as_call().is_none())
}

/// A claim on a slot writes one value, and has no members that could move.
fn lists_members(claim: &Claim) -> bool {
    matches!(claim.row.mode, Mode::Exclusive | Mode::Additive)
}

/// The members of the moved sets in one config, either the one before the fixes or the one after.
struct DeclaredMembers<'a> {
    model: &'a Model,
    /// Each membership in the whole config, with the conditions under which each resource that declares it exists.
    guards_by_membership: FxHashMap<Membership<'a>, Vec<&'a Guard>>,
    /// The claims of the blocks that each move takes members from or gives them to.
    claims_by_move: BTreeMap<MemberMove, Vec<&'a Claim>>,
}

impl<'a> DeclaredMembers<'a> {
    fn of(model: &'a Model, ownership: &'a Ownership, declarations: &Declarations) -> DeclaredMembers<'a> {
        let mut guards_by_membership: FxHashMap<Membership, Vec<&Guard>> = FxHashMap::default();
        for claim in ownership.claims().filter(|claim| lists_members(claim)) {
            for member in claim.members.all() {
                guards_by_membership.entry(Membership::of(model, claim, member)).or_default().push(&claim.guard);
            }
        }
        DeclaredMembers { model, guards_by_membership, claims_by_move: claims_by_move(model, ownership, declarations) }
    }

    fn claims_in(&self, member_move: MemberMove) -> &[&'a Claim] {
        self.claims_by_move.get(&member_move).map_or(&[], Vec::as_slice)
    }

    /// The first member in a move that the other config does not declare whenever this one does.
    fn first_member_missing_from(
        &self,
        other_config: &DeclaredMembers<'a>,
        member_move: MemberMove,
    ) -> Option<(&'a Claim, &'a Member)> {
        for &claim in self.claims_in(member_move) {
            for member in claim.members.all() {
                if !other_config.declares_whenever(&Membership::of(self.model, claim, member), &claim.guard) {
                    return Some((claim, member));
                }
            }
        }
        None
    }

    /// Whether some resource declares the membership in every environment in which `condition` holds.
    fn declares_whenever(&self, membership: &Membership<'a>, condition: &Guard) -> bool {
        let Some(guards) = self.guards_by_membership.get(membership) else { return false };
        guards.iter().any(|guard| condition.implies(guard))
    }
}

impl<'a> Membership<'a> {
    fn of(model: &'a Model, claim: &'a Claim, member: &Member) -> Membership<'a> {
        Membership {
            target: &claim.target,
            // An inline rule says `self = true` where a standalone one names its own security group.
            member: member.with_target_as_self(&claim.target),
            provider: model[claim.id].provider.as_str(),
        }
    }
}

/// The claims of the blocks that a fix adds, removes or moves members of.
fn claims_by_move<'a>(
    model: &Model,
    ownership: &'a Ownership,
    declarations: &Declarations,
) -> BTreeMap<MemberMove, Vec<&'a Claim>> {
    let mut by_move: BTreeMap<MemberMove, Vec<&Claim>> = BTreeMap::new();
    for (block, node) in model.graph.nodes() {
        for declared in declarations.about(model, block) {
            if !matches!(declared.change, Change::MovesMembers(_) | Change::Adds | Change::Removes) {
                continue;
            }
            let claims = model.of_block(&node.symbol).iter().flat_map(|&instance| ownership.claims_of(instance));
            for (claim, _) in claims.filter(|(claim, _)| lists_members(claim)) {
                let member_move = MemberMove { fix_position: declared.fix_position, set: claim.row.set };
                by_move.entry(member_move).or_default().push(claim);
            }
        }
    }
    by_move
}
