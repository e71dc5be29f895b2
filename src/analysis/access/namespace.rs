//! Tells apart the roles, users and resources that have one name in several accounts or regions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Why;
use super::holders::Holder;
use super::links::Grant;
use super::world::{Entry, World};
use crate::analysis::Analysis;
use crate::model::{Action, InstanceId};
use crate::policy::{self, Item};
use crate::value::{Sameness, Text, Value};

/// A loss is held against this many holders of the same name.
const MAX_NAMESAKES: usize = 64;
/// A larger policy is taken to overlap with any other.
const MAX_PERMISSIONS: usize = 10_000;

/// The account, and for a regional object the region, in which a name is unique.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Namespace {
    key: Vec<Value>,
    /// Set where the key is unknown, so that what this instance leaves stands in for nothing else.
    only_for: Option<InstanceId>,
    /// The account for a reader: its id, or else the provider configuration that works in it.
    pub label: Text,
}

impl Namespace {
    pub fn compare(&self, other: &Namespace) -> Sameness {
        let part = |(one, other): (&Value, &Value)| match (one.as_str(), other.as_str()) {
            (Some(one), Some(other)) => Sameness::of(one == other),
            _ if one == other && one.identifies() => Sameness::Same,
            _ => Sameness::Unknown,
        };
        Sameness::all(self.key.iter().zip(&other.key).map(part))
    }

    /// `None` where the instance's provider works in one account.
    pub fn of_account(analysis: &Analysis, id: InstanceId) -> Option<Namespace> {
        if !analysis.locations.may_have_several_accounts(id) {
            return None;
        }
        let mut key = analysis.locations.of(id).key();
        key.truncate(1);
        Some(Namespace::new(analysis, id, key))
    }

    /// `None` where the instance's provider has one configuration.
    pub fn of_region(analysis: &Analysis, id: InstanceId) -> Option<Namespace> {
        if !analysis.locations.has_several_configurations(id) {
            return None;
        }
        Some(Namespace::new(analysis, id, analysis.locations.of(id).key()))
    }

    pub fn of_written_region(region: &str) -> Namespace {
        Namespace { key: vec![region.into()], only_for: None, label: region.into() }
    }

    /// The label, with the region where that is known.
    pub fn place(&self) -> String {
        match self.key.get(1).and_then(Value::as_str) {
            Some(region) => format!("{region} of {}", self.label),
            None => self.label.to_string(),
        }
    }

    fn new(analysis: &Analysis, id: InstanceId, key: Vec<Value>) -> Namespace {
        let instance = &analysis.model[id];
        let is_known = key.iter().all(Value::identifies);
        let only_for = if is_known || instance.action() == Action::Delete { None } else { Some(id) };
        let label = match key.first() {
            Some(Value::String(account)) => format!("account {account}").into(),
            Some(account) => match analysis.locations.configuration_with(id, account) {
                Some(provider) => format!("the account of provider {provider}").into(),
                None => "an unknown account".into(),
            },
            None => Text::default(),
        };
        Namespace { key, only_for, label }
    }
}

/// The sets of holders that only their accounts or regions tell apart.
fn namesakes(world: &World) -> impl Iterator<Item = Vec<&Holder>> {
    let mut by_name: FxHashMap<(&str, &Item), Vec<&Holder>> = FxHashMap::default();
    for holder in world.holdings.keys().filter(|holder| holder.account.is_some()) {
        by_name.entry((holder.kind, &holder.name)).or_default().push(holder);
    }
    by_name.into_values().filter(|holders| holders.len() > 1)
}

/// The holders whose name alone would not tell a reader which one is meant.
pub fn ambiguous(world: &World) -> FxHashSet<Holder> {
    let mut found = FxHashSet::default();
    for holders in namesakes(world) {
        let mut places = holders.iter().flat_map(|holder| &holder.account).map(Namespace::place);
        if places.next().is_some_and(|first| places.any(|other| other != first)) {
            found.extend(holders.into_iter().cloned());
        }
    }
    found
}

/// A loss is not certain if a holder of the same name keeps the grant, and may be in the same account.
pub fn doubt_losses(world: &mut World) {
    let mut doubted = Vec::new();
    for mut holders in namesakes(world) {
        holders.sort_unstable();
        for &holder in &holders {
            let others = holders.iter().take(MAX_NAMESAKES).filter(|other| may_be_the_same(holder, other));
            let others: Vec<&Holder> = others.copied().collect();
            for (grant, entry) in world.holdings.get(holder).into_iter().flatten() {
                let is_certain_loss = entry.held.before.is_some() && entry.why.is_none() && entry.is_changed();
                if is_certain_loss && others.iter().any(|other| keeps(world, other, grant, entry)) {
                    doubted.push((holder.clone(), grant.clone()));
                }
            }
        }
    }
    for (holder, grant) in doubted {
        if let Some(entry) = world.holdings.get_mut(&holder).and_then(|grants| grants.get_mut(&grant)) {
            entry.why = Some(Why::Namesake);
        }
    }
}

fn may_be_the_same(holder: &Holder, other: &Holder) -> bool {
    match (&holder.account, &other.account) {
        (Some(one), Some(other)) => one != other && one.compare(other) != Sameness::Different,
        _ => false,
    }
}

/// Whether a holder has the grant after the apply, or a policy that gives some of it.
fn keeps(world: &World, holder: &Holder, grant: &Grant, lost: &Entry) -> bool {
    let (Some(grants), Some(document)) = (world.holdings.get(holder), &lost.held.before) else { return false };
    if !grant.gives.is_document() {
        return grants.get(grant).is_some_and(|entry| entry.held.after.is_some());
    }
    let mut kept = Vec::new();
    for (other, entry) in grants.iter().take(MAX_NAMESAKES) {
        if other.gives == grant.gives
            && let Some(document) = &entry.held.after
        {
            kept.push(document.rules());
        }
    }
    if kept.is_empty() || document.rules().size() > MAX_PERMISSIONS {
        return !kept.is_empty();
    }
    let remaining = lost.held.after.as_ref().map(|document| document.rules());
    let permissions = document.rules().permissions_beyond(remaining);
    permissions.iter().any(|permission| policy::uncovered(permission, &kept).is_empty())
}
