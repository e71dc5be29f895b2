//! A new exclusive resource removes the grants that it does not list, and the plan has no line for that.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Why;
use super::google::NewObjects;
use super::holders::{Holder, Holders, handle};
use super::links::{Grant, Scope};
use super::namespace::Namespace;
use super::values::{Side, Values};
use super::world::{Holding, World};
use crate::catalog::grants::Claim;
use crate::model::Drift;
use crate::value::{Sameness, Value};

/// A set of grants: those of one holder and kind, or those of one grant or one target. Null stands for any.
pub type Extent = (Option<Holder>, Grant);

pub fn evict(world: &mut World, values: &Values, holders: &Holders, holdings: &[Holding]) {
    let model = values.analysis.model;
    let is_new = |holding: &&Holding| {
        matches!(holding.row.claim, Claim::Holder | Claim::Grant | Claim::Target)
            && model[holding.id].action().creates()
    };
    if !holdings.iter().any(|holding| is_new(&holding)) {
        return;
    }
    let mut within = FxHashMap::<Extent, Vec<(Holder, Grant)>>::default();
    for (holder, grants) in &world.holdings {
        for (grant, extent) in grants.keys().flat_map(|grant| extents(Some(holder), grant).map(move |one| (grant, one)))
        {
            within.entry(extent).or_default().push((holder.clone(), Grant::clone(grant)));
        }
    }
    let shows_all = |holding: &&Holding| {
        holding.row.claim != Claim::Listed && values.exists(holding.id, Side::Before) && !holding.reader.hides_grants()
    };
    let seen: FxHashSet<_> =
        holdings.iter().filter(shows_all).filter_map(|holding| holding.reader.extent(Side::Before)).collect();
    let new_objects = NewObjects::new(model);
    let mut evicted = FxHashSet::default();

    for holding in holdings.iter().filter(is_new) {
        let Some(extent) = holding.reader.extent(Side::After) else { continue };
        // AWS's own policies have one ARN in every account, and an exclusive resource reaches only its own.
        let account = Namespace::of_account(values.analysis, holding.id);
        let links = if evicted.insert((extent.clone(), account.clone())) { within.get(&extent) } else { None };
        for link in links.into_iter().flatten().filter(|link| !holding.links.after.contains_key(link)) {
            let sameness = match (&extent.0, &account, &link.0.account) {
                (None, Some(own), Some(other)) => own.compare(other),
                _ => Sameness::Same,
            };
            match sameness {
                Sameness::Same => world.remove(link, holding.id, Some(Why::Evicted)),
                Sameness::Unknown => world.remove(link, holding.id, Some(Why::EvictedIfSameAccount)),
                Sameness::Different => {}
            }
        }
        let holds_no_more = match &extent {
            (Some(holder), _) => seen.contains(&extent) || holders.is_absent(holder, Side::Before),
            (None, grant) => {
                extents(None, grant).any(|wider| seen.contains(&wider))
                    || new_objects.include(model, holding.id)
                    || !grant.scope.on.written.is_known()
            }
        };
        if !holds_no_more {
            let what = describe(&extent);
            world.gap(holding.id, format!("it removes {what}, and the plan does not show what is there now"));
        }
    }
}

/// An object has one resource policy, so a new one replaces whatever the object has.
pub fn overwrite(world: &mut World, values: &Values, holders: &Holders, holdings: &[Holding]) {
    let is_new = |holding: &&Holding| holding.row.claim == Claim::Sole && values.action(holding.id).creates();
    if !holdings.iter().any(|holding| is_new(&holding)) {
        return;
    }
    let mut shown = FxHashSet::default();
    for holding in holdings.iter().filter(|holding| holding.row.claim == Claim::Copy) {
        if values.exists(holding.id, Side::Before) && !holding.reader.hides_grants() {
            shown.extend(holding.reader.extent(Side::Before).and_then(|(holder, _)| holder));
        }
    }
    for holding in holdings.iter().filter(is_new) {
        let planned = values.analysis.model[holding.id].planned.as_ref();
        let was_found_gone = planned.is_some_and(|planned| matches!(planned.drift, Some(Drift::Deleted { .. })));
        for link @ (holder, grant) in holding.links.after.keys() {
            let is_known = was_found_gone
                || shown.contains(holder)
                || world.find(link).is_some_and(|entry| entry.held.before.is_some())
                || holders.is_absent(holder, Side::Before)
                || holding.is_on_new_object(values);
            if !is_known {
                let object = match holder.name.written.as_str() {
                    Some(name) => format!("{} `{name}`", holder.kind),
                    None => format!("its {}", holder.kind),
                };
                let reason =
                    format!("it replaces any {} that {object} has now, which the plan does not show", grant.kind);
                world.gap(holding.id, reason);
            }
        }
    }
}

/// Each extent that a grant lies in: its holder's, its members' and its target's.
fn extents(holder: Option<&Holder>, grant: &Grant) -> impl Iterator<Item = Extent> {
    let members = Grant { slot: Value::Null, ..grant.clone() };
    let nameless = Grant { name: handle(&Value::Null), ..members.clone() };
    let target = Grant { scope: Scope { condition: Value::Null, ..grant.scope.clone() }, ..nameless.clone() };
    [(holder.cloned(), nameless), (None, members), (None, target)].into_iter()
}

fn describe((holder, grant): &Extent) -> String {
    let (name, on) = (&grant.name.written, grant.scope.on.written.bare());
    match holder {
        Some(holder) => format!("every other {} of {} `{}`", grant.kind, holder.kind, holder.name.written.bare()),
        None if name.is_null() => format!("every other grant on {on}"),
        None => format!("every other member of `{}` on {on}", name.bare()),
    }
}
