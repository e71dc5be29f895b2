//! Narrows what a change that was not analysed may do. Nobody can lose access that nobody has yet.

use rustc_hash::{FxHashMap, FxHashSet};

use super::holders::{Holder, Holders};
use super::values::{Side, Values};
use super::world::{Holding, World};
use super::{Access, Effect, Risk};
use crate::catalog::grants::{Claim, Gives};
use crate::model::{Action, InstanceId};

pub fn narrow_gaps(access: &mut Access, values: &Values, holders: &Holders, world: &World, holdings: &[Holding]) {
    if access.gaps.is_empty() {
        return;
    }
    let mut by_instance = FxHashMap::<InstanceId, Vec<&Holding>>::default();
    for holding in holdings {
        by_instance.entry(holding.id).or_default().push(holding);
    }
    let new_holders = absent_holders(values, holders, world, holdings, Side::Before);
    let deleted_holders = absent_holders(values, holders, world, holdings, Side::After);
    for gap in access.gaps.iter_mut().filter(|gap| gap.risk == Risk::Either) {
        let Some(own) = by_instance.get(&gap.through) else { continue };
        match values.action(gap.through) {
            Action::Create if own.iter().all(|holding| only_gives(holding, Side::After, &new_holders)) => {
                gap.risk = Risk::Gain;
            }
            Action::Delete if own.iter().all(|holding| only_gives(holding, Side::Before, &deleted_holders)) => {
                gap.risk = Risk::Loss;
            }
            _ => {}
        }
    }
}

/// Whether it holds nothing back from a holder that is there on both sides of the apply.
fn only_gives(holding: &Holding, side: Side, absent: &FxHashSet<&Holder>) -> bool {
    let removes_others = !matches!(holding.row.claim, Claim::Listed | Claim::Copy);
    let may_deny = holding.row.gives.is_document() || holding.row.gives == Gives::Boundary;
    if !removes_others && !may_deny {
        return true;
    }
    match holding.links[side].keys().next() {
        Some(_) => holding.links[side].keys().all(|(holder, _)| absent.contains(holder)),
        None => !removes_others,
    }
}

/// The holders that are not there on one side of the apply, less the policies and groups of those that are.
fn absent_holders<'w>(
    values: &Values,
    holders: &Holders,
    world: &'w World,
    holdings: &'w [Holding],
    side: Side,
) -> FxHashSet<&'w Holder> {
    let mut absent: FxHashSet<&Holder> =
        world.holdings.keys().filter(|holder| holders.is_absent(holder, side)).collect();
    if side == Side::Before {
        for holding in holdings.iter().filter(|holding| holding.is_on_new_object(values)) {
            absent.extend(holding.links.after.keys().map(|(holder, _)| holder));
        }
    }
    let mut present: Vec<&Holder> = world.holdings.keys().filter(|holder| !absent.contains(holder)).collect();
    while let Some(holder) = present.pop() {
        for grant in world.holdings.get(holder).into_iter().flat_map(|grants| grants.keys()) {
            present.extend(grant.target(holder).and_then(|target| absent.take(&target)));
        }
    }
    absent
}

/// A new role with nothing attached gives nothing to the service that can assume it.
pub fn drop_trust_in_empty_roles(access: &mut Access, values: &Values, world: &World, holdings: &[Holding]) {
    let mut empty_roles = FxHashSet::default();
    for holding in holdings.iter().filter(|holding| values.action(holding.id) == Action::Create) {
        let is_trust = holding.row.claim == Claim::Listed
            && matches!(holding.row.gives, Gives::ResourceDocument { is_required: true, .. });
        let has_nothing_else = |holder| world.holdings.get(holder).is_some_and(|grants| grants.len() == 1);
        if is_trust && holding.links.after.keys().all(|(holder, _)| has_nothing_else(holder)) {
            empty_roles.insert(holding.id);
        }
    }
    access.rows.retain(|row| {
        row.effect != Effect::Gains || row.principal_kind != "service" || !empty_roles.contains(&row.through)
    });
}
