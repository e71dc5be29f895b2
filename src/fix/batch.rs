//! Picks the fixes that can be tried together.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::splice::Splice;
use super::survey::Proposal;
use super::surveys::Surveys;
use crate::analysis::RuleId;
use crate::source::FileId;
use crate::value::{Text, strip_keys};

/// A proposal, and all that make just the same edits, itself included. Each of those comes with its root module.
pub struct Candidate {
    pub proposal: Arc<Proposal>,
    pub twins: Vec<(usize, Arc<Proposal>)>,
}

#[derive(Default)]
pub struct Batch {
    pub candidates: Vec<Candidate>,
    /// Those that need no trying, each with the reason.
    pub refused: Vec<(Candidate, String)>,
}

impl Batch {
    /// Takes at most so many of one root module's open proposals, which cannot affect each other.
    pub fn pick(
        surveys: &Surveys,
        root: usize,
        open: &[&Arc<Proposal>],
        is_allowed: impl Fn(&Proposal) -> bool,
        most: usize,
    ) -> Batch {
        let mut by_edits: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut roots = surveys.affected_by(open.iter().flat_map(|proposal| &proposal.fix.edits));
        roots.insert(root);
        for root in roots {
            for proposal in surveys.proposals(root).iter().filter(|proposal| is_allowed(proposal)) {
                by_edits.entry(edits(surveys, proposal)).or_default().push((root, proposal));
            }
        }
        let (mut batch, mut taken) = (Batch::default(), Claims::default());
        for &proposal in open {
            if batch.candidates.len() == most {
                break;
            }
            let claims = Claims::of(proposal);
            if taken.clash_with(&claims) {
                taken.add(claims);
            } else if let Some(twins) = by_edits.remove(&edits(surveys, proposal)) {
                let twins = twins.into_iter().map(|(root, twin)| (root, Arc::clone(twin))).collect();
                let candidate = Candidate { proposal: Arc::clone(proposal), twins };
                match surveys.obstacle(&candidate) {
                    Some(reason) => batch.refused.push((candidate, reason)),
                    None => {
                        taken.add(claims);
                        batch.candidates.push(candidate);
                    }
                }
            }
        }
        batch
    }
}

fn edits<'a>(surveys: &Surveys, proposal: &'a Proposal) -> Vec<(Rc<Path>, &'a Splice)> {
    proposal.fix.edits.iter().map(|edit| (surveys.path(&edit.file), &edit.splice)).collect()
}

/// The blocks and names that fixes touch.
#[derive(Default)]
struct Claims {
    /// With whether all the edits there can share the block.
    blocks: FxHashMap<(FileId, usize), bool>,
    names: FxHashSet<Text>,
}

impl Claims {
    fn of(Proposal { fix, finding, .. }: &Proposal) -> Claims {
        // The fix for one of two owners may well settle the other's findings.
        let owners = finding.parties.iter().filter(|_| finding.rule == RuleId::TwoOwners);
        let names = fix.new_names.iter().cloned().chain(owners.map(|owner| strip_keys(&owner.address))).collect();
        let mut claims = Claims { names, ..Claims::default() };
        claims.add_blocks(fix.edits.iter().map(|edit| ((edit.file.id, edit.block), edit.shares_block)));
        claims
    }

    fn clash_with(&self, other: &Claims) -> bool {
        let clashes = |(block, &shares): (_, &bool)| self.blocks.get(block).is_some_and(|&shared| !(shares && shared));
        other.blocks.iter().any(clashes) || !self.names.is_disjoint(&other.names)
    }

    fn add(&mut self, other: Claims) {
        self.add_blocks(other.blocks);
        self.names.extend(other.names);
    }

    fn add_blocks(&mut self, blocks: impl IntoIterator<Item = ((FileId, usize), bool)>) {
        blocks.into_iter().for_each(|(block, shares)| *self.blocks.entry(block).or_insert(true) &= shares);
    }
}
