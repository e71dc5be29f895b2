//! The claims on one target, indexed so that each of thousands can find its rivals without reading them all.

use std::ops::Deref;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{Claim, Member};
use crate::catalog::Mode;

/// In the model's order.
pub struct Group {
    claims: Vec<Claim>,
    index: OnceLock<Box<Index>>,
}

/// Positions in the group, each list in order.
#[derive(Default)]
struct Index {
    owners: Vec<usize>,
    by_member: FxHashMap<Member, Vec<usize>>,
    with_unknown_member: Vec<usize>,
    /// Only the additive claims, and by symbolic members too.
    by_added_member: FxHashMap<Member, Vec<usize>>,
    /// The certain claims, together with those of the same type that say just the same.
    alike: Vec<Vec<usize>>,
}

impl Group {
    pub(super) fn of(claims: Vec<Claim>) -> Group {
        Group { claims, index: OnceLock::new() }
    }

    /// The claims on all of the set.
    pub(super) fn owners(&self) -> impl Iterator<Item = &Claim> {
        self.index().owners.iter().filter_map(|&position| self.claims.get(position))
    }

    /// The additive claims that have just this member.
    pub fn adding(&self, member: &Member) -> impl Iterator<Item = &Claim> {
        let positions = self.index().by_added_member.get(member).into_iter().flatten();
        positions.filter_map(|&position| self.claims.get(position))
    }

    /// At least the claims that may list one of these members.
    pub(super) fn listing_any(&self, members: &[Member]) -> Vec<&Claim> {
        if !members.iter().all(Member::is_known) {
            return self.claims.iter().collect();
        }
        let listing = members.iter().filter_map(|member| self.index().by_member.get(member)).flatten();
        self.in_order(listing.chain(&self.index().with_unknown_member).copied().collect())
    }

    /// The first certain claims that pass a test, which goes by their type and members alone.
    pub(super) fn first_such(&self, most: usize, test: impl Fn(&Claim) -> bool) -> Vec<&Claim> {
        let passes = |alike: &&Vec<usize>| alike.first().and_then(|&first| self.claims.get(first)).is_some_and(&test);
        let passing = self.index().alike.iter().filter(passes).take(most);
        let mut found = self.in_order(passing.flat_map(|alike| alike.iter().take(most)).copied().collect());
        found.truncate(most);
        found
    }

    fn in_order(&self, mut positions: Vec<usize>) -> Vec<&Claim> {
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().filter_map(|position| self.claims.get(position)).collect()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let (mut index, mut alike) = (Index::default(), FxHashMap::<_, Vec<usize>>::default());
            for (position, claim) in self.claims.iter().enumerate() {
                index.owners.extend((claim.row.mode == Mode::Exclusive).then_some(position));
                for member in claim.members.all() {
                    if claim.row.mode == Mode::Additive {
                        index.by_added_member.entry(member.clone()).or_default().push(position);
                    }
                    match member.is_known() {
                        true => index.by_member.entry(member.clone()).or_default().push(position),
                        false => index.with_unknown_member.push(position),
                    }
                }
                if claim.is_certain {
                    alike.entry((claim.row.kind, claim.members.all())).or_default().push(position);
                }
            }
            index.with_unknown_member.dedup();
            index.alike = alike.into_values().collect();
            index.alike.sort_unstable();
            Box::new(index)
        })
    }
}

impl Deref for Group {
    type Target = [Claim];

    fn deref(&self) -> &[Claim] {
        &self.claims
    }
}
