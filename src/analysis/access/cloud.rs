//! The accounts that a plan works in, and the unknown values that follow from them.

use std::collections::{BTreeMap, BTreeSet};

pub use crate::analysis::location::account_of;
use crate::analysis::location::{self, Locations};
use crate::analysis::{Analysis, names, objects};
use crate::catalog::{self, Trait};
use crate::model::{InstanceId, Model};
use crate::value::{Term, Text, Value};

/// This many objects of each provider configuration are asked where they live.
const SAMPLE: usize = 256;

pub struct Cloud<'q, 'a> {
    model: &'a Model,
    locations: &'q Locations<'a>,
    /// By provider configuration and by `account`, `partition`, `region`, `subscription` or `project`.
    facts: BTreeMap<(&'a str, &'static str), BTreeSet<Text>>,
    accounts: BTreeSet<Text>,
    /// The accounts, projects and subscriptions of the providers that have several configurations.
    located: BTreeSet<Text>,
}

impl<'q, 'a> Cloud<'q, 'a> {
    pub fn new(analysis: &'q Analysis<'a>) -> Self {
        let model = analysis.model;
        let locations = &analysis.locations;
        let mut located = BTreeSet::new();
        let (mut facts, mut asked) = (BTreeMap::<_, BTreeSet<Text>>::new(), BTreeMap::<_, usize>::new());
        for (id, instance) in model.instances().filter(|(_, instance)| instance.planned.is_some()) {
            let (kind, provider) = (instance.resource_type(), instance.provider.as_str());
            let is_own = instance.address.is_managed() || kind == "aws_caller_identity";
            let asked = asked.entry((provider, kind.split('_').next())).or_default();
            if !is_own || *asked >= SAMPLE {
                continue;
            }
            let object = if instance.before().is_null() { instance.after() } else { instance.before() };
            // An attachment's id is made of other objects' names.
            let handles = if catalog::has_trait(kind, Trait::Grant) { &["arn"][..] } else { &["arn", "id"] };
            let mut found: Vec<_> =
                handles.iter().filter_map(|name| object.get(name).as_str()).flat_map(places).collect();
            found.extend(object.get("project").as_str().map(|project| ("project", project)));
            *asked += 1;
            if locations.has_several_configurations(id) {
                located.extend(locations.of(id).account().cloned());
            }
            found
                .into_iter()
                .for_each(|(name, value)| _ = facts.entry((provider, name)).or_default().insert(value.into()));
        }
        let mut accounts: BTreeSet<Text> =
            facts.iter().filter(|((_, name), _)| *name == "account").flat_map(|(_, all)| all).cloned().collect();
        accounts.extend(located.iter().filter(|account| account_of(account).is_some()).cloned());
        Cloud { model, locations, facts, accounts, located }
    }

    /// Known only where all the objects of the instance's provider configuration agree.
    pub fn fact(&self, id: InstanceId, name: &'static str) -> Option<&Text> {
        let mut values = self.facts(id, name);
        values.next().filter(|_| values.next().is_none())
    }

    pub fn facts(&self, id: InstanceId, name: &'static str) -> impl Iterator<Item = &Text> {
        let provider = self.model[id].provider.as_str();
        let mut facts = self.facts.get(&(provider, name));
        let mut own = None;
        if self.locations.has_several_configurations(id) && name != "partition" {
            if name == location::account_noun(self.model[id].resource_type()) {
                own = self.locations.of(id).account().and_then(|account| self.located.get(account));
            }
            // The resources whose blocks were deleted have no provider configuration in common.
            if own.is_some() || provider.is_empty() {
                facts = None;
            }
        }
        own.into_iter().chain(facts.into_iter().flatten())
    }

    /// `None` where the plan shows no account of its own.
    pub fn is_own_account(&self, account: &str) -> Option<bool> {
        (!self.accounts.is_empty()).then(|| self.accounts.contains(account))
    }

    /// Replaces each reference that Terraform does not know yet, but whose value is not in doubt.
    pub fn settle(&self, value: &Value) -> Value {
        match value.pieces() {
            [_, _, ..] => Value::concat(value.pieces().iter().map(|piece| self.settle(piece))),
            _ => self.settled_reference(value).unwrap_or_else(|| value.map_children(|child| self.settle(child))),
        }
    }

    fn settled_reference(&self, value: &Value) -> Option<Value> {
        let (address, attribute) = names::reference(value)?;
        let id = self.model.find(address.as_str())?;
        let fact = |name| self.fact(id, name).cloned().map(Value::String);
        match (address.kind(), attribute) {
            ("data.aws_caller_identity", "account_id" | "id") => return fact("account"),
            ("data.aws_partition", "partition" | "id") => return fact("partition"),
            ("data.aws_region", "region" | "name" | "id") => return fact("region"),
            _ => {}
        }
        let piece = |piece: &Value| match piece.as_unknown().map(|unknown| unknown.term()) {
            Some(Term::Input(open)) => fact(PLACES.into_iter().find(|name| open.trim_matches(['<', '>']) == *name)?),
            Some(_) => fact("project").filter(|_| names::reference(piece).is_some_and(|(_, name)| name == "project")),
            None => Some(piece.clone()),
        };
        let spelled = || names::spelled_out(self.model, value)?.pieces().iter().map(piece).collect::<Option<Vec<_>>>();
        self.comes_back(id, attribute).or_else(|| spelled().map(Value::concat))
    }

    /// An id that ends in the object's name stays as it is when the object is replaced under that name.
    fn comes_back(&self, id: InstanceId, attribute: &str) -> Option<Value> {
        let instance = &self.model[id];
        let (before, after) = (instance.before(), instance.after());
        let old = before.get(attribute).as_str().filter(|_| instance.action().is_replace())?;
        let name = before.get("name").as_str().filter(|name| after.get("name").as_str() == Some(name))?;
        let is_kept =
            |argument: &&str| !instance.planned.as_ref().is_some_and(|planned| planned.is_forced_by(argument));
        let naming = objects::naming_attributes(instance.resource_type());
        let stays = naming.iter().chain(&["resource_group_name", "region", "project", "location"]).all(is_kept);
        (stays && old.strip_suffix(name)?.ends_with(['/', ':'])).then(|| old.into())
    }
}

const PLACES: [&str; 4] = ["partition", "region", "account", "subscription"];

fn places(handle: &str) -> Vec<(&'static str, &str)> {
    let subscription = handle.strip_prefix("/subscriptions/").and_then(|rest| rest.split('/').next());
    let arn = |index| handle.split(':').nth(index).filter(|_| handle.starts_with("arn:"));
    let found = [arn(1), arn(3), arn(4).and_then(account_of), subscription];
    PLACES
        .into_iter()
        .zip(found)
        .filter_map(|(name, value)| Some((name, value.filter(|value| !value.is_empty())?)))
        .collect()
}
