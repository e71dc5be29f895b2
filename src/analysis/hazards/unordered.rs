//! Destroys that should wait for each other and do not.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::analysis::order::Operation;
use crate::catalog::Fate;
use crate::model::InstanceId;
use crate::value::Sameness;

/// After so many pairs, one is enough for each instance. The cause and the cure are the same for all.
const MAX_UNRECORDED: usize = 1000;

/// Why `first` should be destroyed before `then`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReasonToOrder {
    /// It is the child of `then`, which it names in this argument.
    Parent { attribute: &'static str, fate: Fate },
    /// The config has the dependency, and the state does not.
    Unrecorded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnorderedPair {
    pub first: InstanceId,
    pub then: InstanceId,
    pub reason: ReasonToOrder,
}

pub fn unordered(analysis: &Analysis) -> Vec<UnorderedPair> {
    let model = analysis.model;
    if model.instances().filter(|(_, instance)| instance.action().destroys()).nth(1).is_none() {
        return Vec::new();
    }
    let order = analysis.order();
    let is_unordered = |one, other| {
        let (one, other) = (Operation::Destroy(one), Operation::Destroy(other));
        !order.precedes(one, other) && !order.precedes(other, one)
    };

    // One destroyed instance stands for its block, within each instance of its module and overall.
    let mut samples: FxHashMap<(&str, Option<&str>), InstanceId> = FxHashMap::default();
    let unrecorded = order.destroyed().map(|id| (id, order.unrecorded_dependencies(id)));
    let unrecorded: Vec<_> = unrecorded.filter(|(_, blocks)| !blocks.is_empty()).collect();
    for id in order.destroyed().filter(|_| !unrecorded.is_empty()) {
        let address = &model[id].address;
        samples.entry((address.block(), Some(address.module()))).or_insert(id);
        samples.entry((address.block(), None)).or_insert(id);
    }
    let (mut found, mut explained) = (Vec::new(), FxHashSet::default());
    for (first, blocks) in unrecorded {
        for block in blocks {
            let is_told = || found.last().is_some_and(|last: &UnorderedPair| last.first == first);
            if found.len() >= MAX_UNRECORDED && is_told() {
                explained.insert((first, None));
                break;
            }
            let sample = samples.get(&(block, Some(model[first].address.module()))).or(samples.get(&(block, None)));
            if let Some(&then) = sample.filter(|&&then| order.can_join(first, then) && is_unordered(first, then)) {
                explained.insert((first, Some(block)));
                found.push(UnorderedPair { first, then, reason: ReasonToOrder::Unrecorded });
            }
        }
    }

    for kin in analysis
        .kinship()
        .all()
        .iter()
        .filter(|kin| kin.certain && kin.location == Sameness::Same && model[kin.child].action().destroys())
    {
        let is_explained =
            [None, Some(model[kin.parent].address.block())].iter().any(|&it| explained.contains(&(kin.child, it)));
        if order.knows(kin.child) && !is_explained && is_unordered(kin.child, kin.parent) {
            let reason = ReasonToOrder::Parent { attribute: kin.attribute, fate: kin.fate };
            found.push(UnorderedPair { first: kin.child, then: kin.parent, reason });
        }
    }
    found
}
