//! Finds the index at which the state has each element of the list. If `["a", "b", "c"]` became `["b", "c", "d"]`, the
//! element at 0 was at 1, the one at 1 was at 2, and the one at 2 is new.

use std::collections::BTreeMap;

use crate::fix::Context;
use crate::fix::site::Site;
use crate::model::Action;
use crate::value::{Address, strip_keys};

/// A `count` index within one instance of the block's module.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position<'a> {
    /// Such as `module.team["a"].`, with the dot. It is empty in the root module.
    pub module_prefix: &'a str,
    pub index: usize,
}

/// For each position in the plan, the index at which the state has that element. `None` for a new element.
pub type OldIndexes<'a> = BTreeMap<Position<'a>, Option<usize>>;

impl<'a> Position<'a> {
    /// The position that the block with this symbol has in an address. The address may be of an instance of the block,
    /// or, for a module call, of anything inside it.
    pub fn of(address: &'a Address, symbol: &str) -> Option<Position<'a>> {
        if !address.block().starts_with(symbol) {
            return None;
        }
        // The block's own name is the last two parts of its symbol, such as `aws_iam_user.app` or `module.team`.
        let own_name_start = symbol.rmatch_indices('.').nth(1).map_or(0, |(dot, _)| dot + 1);
        let own_name_length = symbol.len() - own_name_start;

        address.as_str().match_indices('[').find_map(|(bracket, _)| {
            let (block, from_bracket) = address.as_str().split_at_checked(bracket)?;
            let index = from_bracket.strip_prefix('[')?.split(']').next()?.parse().ok()?;
            if strip_keys(block) != symbol {
                return None;
            }
            let module_prefix = block.get(..block.len().checked_sub(own_name_length)?)?;
            Some(Position { module_prefix, index })
        })
    }
}

/// `None` if the blocks disagree about where an element was, or an object went to another instance of its module.
pub fn old_indexes<'a>(cx: Context<'a>, blocks: &[Site]) -> Option<OldIndexes<'a>> {
    let mut evidence = IndexEvidence::default();
    for block in blocks {
        evidence.add_block(cx, &block.symbol(&block.name()))?;
    }
    let IndexEvidence { mut assumed, proved, vacated } = evidence;
    // Where an element is proved to have left and none is proved to have arrived, the element is new.
    for position in vacated {
        if let Some(old_index) = assumed.get_mut(&position) {
            *old_index = None;
        }
    }
    assumed.extend(proved.into_iter().map(|(position, old_index)| (position, Some(old_index))));
    Some(assumed)
}

/// What the plan shows of the old indexes. One block whose objects can be recognised is enough for all.
#[derive(Default)]
struct IndexEvidence<'a> {
    /// Until something else is proved, an element with an instance that exists has stayed where it is.
    assumed: OldIndexes<'a>,
    /// The old index of each element whose object was recognised at another address.
    proved: BTreeMap<Position<'a>, usize>,
    /// The positions that those elements have left.
    vacated: Vec<Position<'a>>,
}

impl<'a> IndexEvidence<'a> {
    /// `None` if the block contradicts what is proved so far.
    fn add_block(&mut self, cx: Context<'a>, symbol: &str) -> Option<()> {
        for (id, instance) in cx.model.instances() {
            // Only a resource that the plan keeps or creates stands for an element of the new list.
            if !instance.address.is_managed() || instance.planned.is_none() || instance.action() == Action::Delete {
                continue;
            }
            let Some(position) = Position::of(&instance.address, symbol) else { continue };
            let assumed = self.assumed.entry(position).or_default();
            if instance.action() != Action::Create {
                *assumed = Some(position.index);
            }

            let Some(pair) = cx.analysis.readdressing().came_from(id) else { continue };
            let Some(old) = Position::of(&cx.model[pair.old].address, symbol) else { continue };
            let proved_index = *self.proved.entry(position).or_insert(old.index);
            if old.module_prefix != position.module_prefix || proved_index != old.index {
                return None;
            }
            self.vacated.push(old);
        }
        Some(())
    }
}
