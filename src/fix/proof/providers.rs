//! Two provider configurations may be one account or region in this run, and two in the next.

use std::collections::BTreeSet;

use crate::analysis::Finding;
use crate::catalog;
use crate::fix::Fix;
use crate::fix::intent::Basis;
use crate::fix::root_inputs::RootInputs;
use crate::model::Model;
use crate::value::Value;

/// These say where in an account a provider works.
const PLACES: [&str; 2] = ["region", "zone"];

/// A plan does not say which provider configuration a deleted block had.
pub fn may_rest_on_providers(model: &Model, fix: &Fix) -> bool {
    fix.is_safe() && fix.basis == Basis::Plan && model.providers.len() > 1
}

/// Makes a plan's fix unsafe where another configuration of its provider is the same account by this run's values alone.
pub fn weigh_providers(this_run: &Model, any_input: &Model, proposals: &mut [(Finding, Fix)]) {
    for (finding, fix) in proposals {
        // The config says which provider configuration each of its own blocks has.
        let mut instances = finding.annotations.iter().filter_map(|annotation| annotation.instance);
        if !may_rest_on_providers(this_run, fix) || instances.all(|id| this_run[id].declared.is_some()) {
            continue;
        }
        let mut inputs = RootInputs::default();
        for used in providers_of(this_run, finding) {
            let provider = catalog::provider_of(local_name(this_run, used));
            for other in this_run.providers.iter().filter(|it| catalog::provider_of(it.local_name()) == provider) {
                inputs.add(coincidence(this_run, any_input, [used, &other.name], &PLACES));
            }
        }
        if !inputs.is_empty() {
            fix.risk(inputs.describe_risk("take an object in one account for its namesake in another"));
        }
    }
}

/// The inputs by whose values the provider configurations of a finding's resources agree in this run.
pub fn inputs_joining(this_run: &Model, any_input: &Model, finding: &Finding) -> RootInputs {
    let mut inputs = RootInputs::default();
    let mut providers = providers_of(this_run, finding).into_iter();
    if let Some(first) = providers.next() {
        for other in providers {
            inputs.add(coincidence(this_run, any_input, [first, other], &[]));
        }
    }
    inputs
}

fn providers_of<'a>(model: &'a Model, finding: &Finding) -> BTreeSet<&'a str> {
    let instances = finding.annotations.iter().filter_map(|annotation| annotation.instance).map(|id| &model[id]);
    instances.filter(|instance| instance.declared.is_some()).map(|instance| instance.provider.as_str()).collect()
}

fn local_name<'a>(model: &'a Model, name: &'a str) -> &'a str {
    model.providers.iter().find(|provider| provider.name == name).map_or(name, |provider| provider.local_name())
}

fn arguments<'a>(model: &'a Model, name: &str) -> Option<&'a Value> {
    model.providers.iter().find(|provider| provider.name == name).map(|provider| &provider.arguments)
}

/// The inputs of those arguments of two provider configurations that are equal in this run and need not be.
fn coincidence(this_run: &Model, any_input: &Model, pair: [&str; 2], ignored: &[&str]) -> RootInputs {
    let mut inputs = RootInputs::default();
    let [Some(one_now), Some(other_now)] = pair.map(|name| arguments(this_run, name)) else { return inputs };
    let [Some(one), Some(other)] = pair.map(|name| arguments(any_input, name)) else { return inputs };
    let row = catalog::provider_row(catalog::provider_of(local_name(this_run, pair[0])));
    for name in one.as_map().into_iter().flat_map(|arguments| arguments.keys()) {
        if ignored.contains(&name.as_str()) || row.is_some_and(|row| row.is_neutral(name)) {
            continue;
        }
        if one_now.get(name) == other_now.get(name) && one.get(name) != other.get(name) {
            inputs.add(RootInputs::within(one.get(name)));
            inputs.add(RootInputs::within(other.get(name)));
        }
    }
    inputs
}
