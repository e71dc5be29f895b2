//! A grant that one resource drops or adds is no loss or gain if another has it on the other side of the apply. That
//! holds only if the two are in one place, and agree in what data/grants.tsv does not read.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::arguments::Types;
use super::holders::Holder;
use super::links::Scope;
use super::unmodelled::listed;
use super::values::{Pair, Side, Values};
use super::world::{Holding, Link};
use super::{Gap, Risk};
use crate::analysis::location::{is_qualified, namespace_noun};
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, InstanceId};
use crate::policy::Item;
use crate::value::{Sameness, first_name};

pub fn gaps(values: &Values, types: &mut Types, holdings: &[Holding]) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for (side, risk) in [(Side::Before, Risk::Loss), (Side::After, Risk::Gain)] {
        let mut stand_ins = FxHashMap::default();
        for holding in holdings {
            for link in holding.links[side.other()].keys() {
                stand_ins.entry(without_slot(link)).or_insert(holding);
            }
        }
        let mut compared = BTreeSet::new();
        for holding in holdings.iter().filter(|holding| values.action(holding.id) != Action::NoOp) {
            for link in holding.links[side].keys().filter(|link| !holding.links[side.other()].contains_key(link)) {
                let Some(stand_in) = stand_ins.get(&without_slot(link)) else { continue };
                // Removing a grant that another resource merely keeps is reported as a loss already.
                let is_reported = side == Side::Before && stand_in.links.before.contains_key(link);
                if is_reported || stand_in.id == holding.id || !compared.insert((holding.id, stand_in.id)) {
                    continue;
                }
                let pair = Pair::of(|of| if of == side { holding.id } else { stand_in.id });
                let place = other_place(values, holding.id, stand_in.id, link);
                if let Some(difference) = place.or_else(|| other_arguments(values, types, pair)) {
                    let address = &values.analysis.model[stand_in.id].address;
                    let reason = format!("`{address}` has the same grant, but {difference}");
                    gaps.push(Gap { through: holding.id, reason, risk });
                }
            }
        }
    }
    gaps
}

fn without_slot((holder, grant): &Link) -> (&Holder, &'static str, &Item, &Scope) {
    (holder, grant.kind, &grant.name, &grant.scope)
}

fn other_place(values: &Values, one: InstanceId, other: InstanceId, (holder, grant): &Link) -> Option<String> {
    let analysis = values.analysis;
    let says_where = holder.account.is_some() || grant.scope.on.written.as_str().is_some_and(is_qualified);
    let is_on_named_object = grant.gives.is_document() && holder.name.written.as_str().is_some_and(is_qualified);
    if says_where || is_on_named_object {
        return None;
    }
    let noun = namespace_noun(analysis.model[one].resource_type());
    match analysis.locations.of(one).same_namespace(&analysis.locations.of(other)) {
        Sameness::Same => None,
        Sameness::Different => Some(format!("not in the same {noun}")),
        Sameness::Unknown => Some(format!("perhaps not in the same {noun}")),
    }
}

fn other_arguments(values: &Values, types: &mut Types, pair: Pair<InstanceId>) -> Option<String> {
    let old = &values.analysis.model[pair.before];
    let new = &values.analysis.model[pair.after];
    let resource_type = old.resource_type();
    if new.resource_type() != resource_type {
        return None;
    }
    let arguments = types.of(old).differences(Pair { before: old.before(), after: new.after() });
    let mut paths = Vec::new();
    for (path, argument) in &arguments {
        let is_computed = catalog::attribute_kind(resource_type, first_name(path)) == Some(AttributeKind::Computed);
        if !is_computed && argument.is_known_on_both_sides() && argument.risk(resource_type, path).is_some() {
            paths.push(path.as_str());
        }
    }
    if paths.is_empty() { None } else { Some(format!("with another {}", listed(&paths))) }
}
