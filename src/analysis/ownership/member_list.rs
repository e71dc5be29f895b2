//! The members of one claim, and whether a given member is among them.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::member::Member;
use crate::value::Sameness;

/// A member is compared one by one with at most this many of a list. Past that, its absence counts as unproven.
const MAX_COMPARISONS: usize = 256;

/// Whether two claims say the same. The variants are ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Agree,
    /// It depends on values that are not known.
    Unproven,
    Disagree,
}

/// The members of a claim. Clones share them, because a resource has the same members for each of its targets.
#[derive(Clone, Debug)]
pub struct MemberList(Arc<IndexedMembers>);

#[derive(Debug)]
struct IndexedMembers {
    members: Vec<Member>,
    /// Lets thousands of attachments each be looked up in one owner's list. It is built on first use, since most
    /// claims are never compared.
    index: OnceLock<Index>,
}

#[derive(Debug)]
struct Index {
    /// The members for which `==` proves sameness.
    identifying: FxHashSet<Member>,
    /// The members for which `!=` proves nothing.
    unknown: Vec<Member>,
}

impl MemberList {
    pub fn new(members: Vec<Member>) -> MemberList {
        MemberList(Arc::new(IndexedMembers { members, index: OnceLock::new() }))
    }

    pub fn all(&self) -> &[Member] {
        &self.0.members
    }

    /// Gives `Agree` if the list has the member, and `Disagree` if it provably leaves it out.
    pub fn agreement_on(&self, member: &Member) -> Agreement {
        let index = self.index();
        if index.identifying.contains(member) {
            return Agreement::Agree;
        }
        // A known member that the index lacks differs from every known member of the list.
        let candidates = if member.is_known() { &index.unknown } else { self.all() };
        let mut agreement = if candidates.len() > MAX_COMPARISONS { Agreement::Unproven } else { Agreement::Disagree };
        for candidate in candidates.iter().take(MAX_COMPARISONS) {
            match candidate.compare(member) {
                Sameness::Same => return Agreement::Agree,
                Sameness::Unknown => agreement = Agreement::Unproven,
                Sameness::Different => {}
            }
        }
        agreement
    }

    fn index(&self) -> &Index {
        self.0.index.get_or_init(|| Index {
            identifying: self.all().iter().filter(|member| member.identifies()).cloned().collect(),
            unknown: self.all().iter().filter(|member| !member.is_known()).cloned().collect(),
        })
    }
}
