//! Picks the fixes that can be tried together.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Safety;
use super::finding_identity::FindingIdentity;
use super::survey::Proposal;
use super::surveys::Surveys;
use crate::analysis::RuleId;
use crate::analysis::ownership::{Member, Target};
use crate::source::FileId;
use crate::value::{Text, strip_keys};

/// A proposal, and all that make just the same edits, itself included. Each of those comes with its root module.
pub struct Candidate {
    pub proposal: Arc<Proposal>,
    pub twins: Vec<(usize, Arc<Proposal>)>,
}

impl Candidate {
    /// The findings that its edits fix, each with its root module.
    pub fn findings(&self) -> impl Iterator<Item = (usize, FindingIdentity)> {
        self.twins.iter().map(|(root, twin)| (*root, twin.identity.clone()))
    }

    /// What the same edits risk for another caller, if this one takes them for safe.
    fn risk_elsewhere(&self, surveys: &Surveys) -> Option<String> {
        if !self.proposal.fix.is_safe() {
            return None;
        }
        for (_, twin) in &self.twins {
            if let Safety::Unsafe(risk) = &twin.fix.safety {
                return Some(risk.clone());
            }
        }
        surveys.risk_for_unanalysed_caller(&self.proposal.fix)
    }
}

#[derive(Default)]
pub struct Batch {
    pub candidates: Vec<Candidate>,
    /// Those that need no trying, each with the reason.
    pub refused: Vec<(Candidate, String)>,
    /// Those that are safe here and not for another caller, each with the risk.
    pub unsafe_elsewhere: Vec<(Candidate, String)>,
}

impl Batch {
    /// Takes at most so many of one root module's open proposals, which cannot affect each other.
    pub fn pick(surveys: &Surveys, root: usize, open: &[Arc<Proposal>], most: usize) -> Batch {
        let mut by_edits: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut roots = surveys.affected_by(open.iter().flat_map(|proposal| &proposal.fix.edits));
        roots.insert(root);
        for root in roots {
            for proposal in surveys.proposals(root).iter().filter(|proposal| !proposal.fix.is_manual()) {
                by_edits.entry(surveys.edits(&proposal.fix)).or_default().push((root, Arc::clone(proposal)));
            }
        }

        let mut batch = Batch::default();
        let mut taken = Claims::default();
        for proposal in open {
            if batch.candidates.len() == most {
                break;
            }
            let claims = Claims::of(proposal);
            if taken.clash_with(&claims) {
                taken.add(claims);
                continue;
            }
            // It is gone from here if it is the twin of an earlier one.
            let Some(twins) = by_edits.remove(&surveys.edits(&proposal.fix)) else { continue };
            let candidate = Candidate { proposal: Arc::clone(proposal), twins };
            if let Some(reason) = surveys.obstacle(&candidate) {
                batch.refused.push((candidate, reason));
            } else if let Some(risk) = candidate.risk_elsewhere(surveys) {
                batch.unsafe_elsewhere.push((candidate, risk));
            } else {
                taken.add(claims);
                batch.candidates.push(candidate);
            }
        }
        batch
    }
}

/// The blocks and names that fixes touch.
#[derive(Default)]
struct Claims {
    /// With whether all the edits there can share the block.
    blocks: FxHashMap<(FileId, usize), bool>,
    names: FxHashSet<Text>,
    /// Two fixes must not each write a resource for one grant.
    new_members: FxHashSet<(Target, Member)>,
}

impl Claims {
    fn of(Proposal { fix, finding, .. }: &Proposal) -> Claims {
        let mut claims =
            Claims { names: fix.new_names.clone(), new_members: fix.new_members.clone(), ..Claims::default() };
        // The fix for one of two owners may well end the other's findings, unless it only gives up an exclusive claim.
        if finding.rule() == RuleId::TwoOwners && !(fix.moves_members() && fix.holds_for_any_caller) {
            claims.names.extend(finding.annotations.iter().map(|owner| strip_keys(&owner.address)));
        }
        claims.add_blocks(fix.edits.iter().map(|edit| ((edit.file.id, edit.block), edit.shares_block)));
        claims
    }

    fn clash_with(&self, other: &Claims) -> bool {
        let clashes = |(block, &shares): (_, &bool)| self.blocks.get(block).is_some_and(|&shared| !(shares && shared));
        other.blocks.iter().any(clashes)
            || !self.names.is_disjoint(&other.names)
            || !self.new_members.is_disjoint(&other.new_members)
    }

    fn add(&mut self, other: Claims) {
        self.add_blocks(other.blocks);
        self.names.extend(other.names);
        self.new_members.extend(other.new_members);
    }

    fn add_blocks(&mut self, blocks: impl IntoIterator<Item = ((FileId, usize), bool)>) {
        blocks.into_iter().for_each(|(block, shares)| *self.blocks.entry(block).or_insert(true) &= shares);
    }
}
