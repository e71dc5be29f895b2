//! Judges the claims on one target.

use rustc_hash::FxHashSet;

use super::claim::Claim;
use super::member::Member;
use crate::catalog::Mode;
use crate::value::Sameness;

/// Owners with different lists already fight each other, so judging more of them adds nothing.
const MAX_OWNERS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Both assert the same.
    Agree,
    /// The config does not show whether they agree.
    Unproven,
    Disagree,
}

/// One owner against the other claims on its target. Claims are given by their position in the group.
#[derive(Debug)]
pub struct Conflict<'a> {
    pub owner: usize,
    pub verdict: Verdict,
    /// Those that have this verdict, each with the members at stake.
    pub rivals: Vec<(usize, Vec<&'a Member>)>,
}

/// Whether two writers of a slot put the same there.
pub fn judge_slot(one: &Claim, other: &Claim) -> Verdict {
    let is_comparable =
        one.row.kind == other.row.kind || one.members.all().iter().chain(other.members.all()).all(Member::is_document);
    match one.members.all().first().zip(other.members.all().first()).map(|(one, other)| one.compare_value(other)) {
        Some(Sameness::Same) => Verdict::Agree,
        Some(Sameness::Different) if is_comparable => Verdict::Disagree,
        _ => Verdict::Unproven,
    }
}

/// The fights in a group: one for each owner that has a rival which no earlier fight has dealt with.
pub fn fights<'a>(group: &[&'a Claim]) -> Vec<Conflict<'a>> {
    let mut lists = FxHashSet::default();
    let is_owner = |claim: &Claim| matches!(claim.row.mode, Mode::Exclusive | Mode::Slot);
    let owners = group.iter().enumerate().filter(|(_, claim)| is_owner(claim));
    let owners = owners.filter(|(_, claim)| lists.insert((claim.members.all(), &claim.guard))).take(MAX_OWNERS);
    let mut found: Vec<Conflict> = owners.filter_map(|(owner, _)| fight(group, owner)).collect();
    found.sort_by_key(|fight| std::cmp::Reverse(fight.verdict));
    let mut told = FxHashSet::default();
    found.retain(|fight| {
        let is_new = !told.contains(&fight.owner);
        told.extend(fight.rivals.iter().map(|(rival, _)| *rival).chain([fight.owner]).filter(|_| is_new));
        is_new
    });
    found
}

fn fight<'a>(group: &[&'a Claim], owner: usize) -> Option<Conflict<'a>> {
    let own = *group.get(owner)?;
    let judge = |rival: &'a Claim| -> Option<(Verdict, Vec<&'a Member>)> {
        if own.row.mode == Mode::Slot {
            return Some((judge_slot(own, rival), Vec::new()));
        }
        let judged: Vec<_> = rival.members.all().iter().map(|member| (own.members.judge(member), member)).collect();
        let worst = judged.iter().map(|(verdict, _)| *verdict).max()?;
        Some((worst, judged.into_iter().filter(|(verdict, _)| *verdict == worst).map(|(_, member)| member).collect()))
    };
    let others = group.iter().enumerate().filter(|(_, rival)| rival.address != own.address || rival.root != own.root);
    // Two resources that each are the target, such as a queue and its policy with one id, share no set by that.
    let others =
        others.filter(|(_, rival)| !(own.guard.excludes(&rival.guard) || (own.row.on_itself && rival.row.on_itself)));
    let judged: Vec<_> = others.filter_map(|(index, rival)| Some((index, judge(rival)?))).collect();
    let verdict = judged.iter().map(|(_, (verdict, _))| *verdict).max()?;
    let rivals = judged.into_iter().filter(|(_, (found, _))| *found == verdict);
    Some(Conflict { owner, verdict, rivals: rivals.map(|(index, (_, members))| (index, members)).collect() })
}
