//! The accounts, regions and projects that a plan works in, and the unknown values that follow from them.
//!
//! A plan does not state its account, but the ARNs of its resources do. That is enough to know the ARN of a new role
//! before it exists, and to tell a principal of another account from one of our own.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::location::{self, Locations, account_of};
use crate::analysis::{Analysis, names, objects};
use crate::catalog::{self, Trait};
use crate::model::{Instance, InstanceId, Model};
use crate::value::{Term, Text, Value};

/// This many resources of each provider configuration are sampled. They nearly always agree, and reading all of them
/// would decode the whole of a large plan.
const MAX_SAMPLED: usize = 256;
/// The arguments that put an object in another place, and so give it another id although its name stays.
const LOCATION_ARGUMENTS: [&str; 4] = ["resource_group_name", "region", "project", "location"];

/// One part of where an object lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LocationPart {
    Partition,
    Region,
    Account,
    Subscription,
    Project,
}

impl LocationPart {
    /// The word that the catalog uses for it.
    fn noun(self) -> &'static str {
        match self {
            LocationPart::Partition => "partition",
            LocationPart::Region => "region",
            LocationPart::Account => "account",
            LocationPart::Subscription => "subscription",
            LocationPart::Project => "project",
        }
    }

    /// The part that a placeholder such as `<account>` stands for in the catalog's shape of an ARN or an id.
    fn of_placeholder(placeholder: &str) -> Option<LocationPart> {
        let parts = [LocationPart::Partition, LocationPart::Region, LocationPart::Account, LocationPart::Subscription];
        parts.into_iter().find(|part| placeholder.trim_matches(['<', '>']) == part.noun())
    }
}

pub struct Accounts<'r, 'm> {
    model: &'m Model,
    locations: &'r Locations<'m>,
    /// What the sampled resources of each provider configuration have for each part.
    sampled: BTreeMap<(&'m str, LocationPart), BTreeSet<Text>>,
    /// The accounts, projects and subscriptions of the providers that have several configurations.
    configured_accounts: BTreeSet<Text>,
    /// Every AWS account that the plan is seen to work in.
    own_aws_accounts: BTreeSet<Text>,
}

impl<'r, 'm> Accounts<'r, 'm> {
    pub fn new(analysis: &'r Analysis<'m>) -> Self {
        let locations = &analysis.locations;
        let mut sampled = BTreeMap::<_, BTreeSet<Text>>::new();
        let mut configured_accounts = BTreeSet::<Text>::new();
        let mut own_aws_accounts = BTreeSet::<Text>::new();
        for id in sample_instances(analysis.model) {
            let instance = &analysis.model[id];
            for (part, value) in location_parts(instance) {
                sampled.entry((instance.provider.as_str(), part)).or_default().insert(value.into());
                if part == LocationPart::Account {
                    own_aws_accounts.insert(value.into());
                }
            }
            if locations.has_several_configurations(id) {
                configured_accounts.extend(locations.of(id).account().cloned());
            }
        }
        // The configured accounts include Google projects and Azure subscriptions, which are left out here.
        own_aws_accounts.extend(configured_accounts.iter().filter(|account| account_of(account).is_some()).cloned());
        Accounts { model: analysis.model, locations, sampled, configured_accounts, own_aws_accounts }
    }

    /// The instance's account, region or the like, if there is only one candidate for it.
    pub fn known(&self, id: InstanceId, part: LocationPart) -> Option<&Text> {
        let mut candidates = self.candidates(id, part);
        let first = candidates.next()?;
        if candidates.next().is_none() { Some(first) } else { None }
    }

    /// The accounts, regions or the like that the instance may be in.
    pub fn candidates(&self, id: InstanceId, part: LocationPart) -> impl Iterator<Item = &Text> {
        let instance = &self.model[id];
        let provider = instance.provider.as_str();
        let mut configured = None;
        let mut sampled = self.sampled.get(&(provider, part));
        // With several configurations, the instance's own location is better than a sample. That does not apply to the
        // partition, which a location does not record.
        if self.locations.has_several_configurations(id) && part != LocationPart::Partition {
            if part.noun() == location::account_noun(instance.resource_type()) {
                configured = self.locations.of(id).account().and_then(|account| self.configured_accounts.get(account));
            }
            // The resources whose blocks were deleted all lack a provider configuration, and need not share one.
            if configured.is_some() || provider.is_empty() {
                sampled = None;
            }
        }
        configured.into_iter().chain(sampled.into_iter().flatten())
    }

    /// Whether the plan works in this AWS account. `None` where it shows no account at all.
    pub fn is_own_account(&self, account: &str) -> Option<bool> {
        if self.own_aws_accounts.is_empty() { None } else { Some(self.own_aws_accounts.contains(account)) }
    }

    /// Replaces each reference that is known after apply, but whose value is not in doubt, with that value.
    pub fn resolve_references(&self, value: &Value) -> Value {
        if value.pieces().len() > 1 {
            return Value::concat(value.pieces().iter().map(|piece| self.resolve_references(piece)));
        }
        self.resolve_reference(value).unwrap_or_else(|| value.map_children(|child| self.resolve_references(child)))
    }

    fn resolve_reference(&self, reference: &Value) -> Option<Value> {
        let (address, attribute) = names::reference(reference)?;
        let id = self.model.find(address.as_str())?;
        match (address.catalog_type(), attribute) {
            ("data.aws_caller_identity", "account_id" | "id") => self.known_value(id, LocationPart::Account),
            ("data.aws_partition", "partition" | "id") => self.known_value(id, LocationPart::Partition),
            ("data.aws_region", "region" | "name" | "id") => self.known_value(id, LocationPart::Region),
            _ => id_kept_by_replacement(&self.model[id], attribute).or_else(|| self.build_from_shape(id, reference)),
        }
    }

    /// Builds an ARN or an id from its shape in the catalog, such as `arn:<partition>:iam::<account>:role/ci`.
    fn build_from_shape(&self, id: InstanceId, reference: &Value) -> Option<Value> {
        let shape = names::spelled_out(self.model, reference)?;
        let mut pieces = Vec::new();
        for piece in shape.pieces() {
            let Some(unknown) = piece.as_unknown() else {
                pieces.push(piece.clone());
                continue;
            };
            // Each unknown piece must be a placeholder or a Google `project`. Any other leaves the value in doubt.
            let part = if let Term::Input(placeholder) = unknown.term() {
                LocationPart::of_placeholder(placeholder)?
            } else if let Some((_, "project")) = names::reference(piece) {
                LocationPart::Project
            } else {
                return None;
            };
            pieces.push(self.known_value(id, part)?);
        }
        Some(Value::concat(pieces))
    }

    fn known_value(&self, id: InstanceId, part: LocationPart) -> Option<Value> {
        self.known(id, part).cloned().map(Value::String)
    }
}

/// The first instances of each provider configuration that show where it works.
fn sample_instances(model: &Model) -> Vec<InstanceId> {
    let mut sample = Vec::new();
    let mut count_by_configuration = BTreeMap::<_, usize>::new();
    for (id, instance) in model.instances().filter(|(_, instance)| instance.planned.is_some()) {
        let resource_type = instance.resource_type();
        // Any other data source may read an object of another account.
        if !instance.address.is_managed() && resource_type != "aws_caller_identity" {
            continue;
        }
        // Plan text names no provider configuration, so the type has to tell the providers apart.
        let configuration = (instance.provider.as_str(), catalog::provider_of(resource_type));
        let count = count_by_configuration.entry(configuration).or_default();
        if *count < MAX_SAMPLED {
            *count += 1;
            sample.push(id);
        }
    }
    sample
}

/// What an instance's `arn`, `id` and `project` say about where it lives.
fn location_parts(instance: &Instance) -> Vec<(LocationPart, &str)> {
    let object = if instance.before().is_null() { instance.after() } else { instance.before() };
    let mut parts = Vec::new();
    if let Some(arn) = object.get("arn").as_str() {
        parts.extend(location_parts_in_id(arn));
    }
    // The id of an attachment is made of the names of other objects, which may be in other accounts.
    if !catalog::has_trait(instance.resource_type(), Trait::Grant)
        && let Some(id) = object.get("id").as_str()
    {
        parts.extend(location_parts_in_id(id));
    }
    if let Some(project) = object.get("project").as_str() {
        parts.push((LocationPart::Project, project));
    }
    parts
}

/// Reads `arn:PARTITION:service:REGION:ACCOUNT:...` or `/subscriptions/SUBSCRIPTION/...`.
fn location_parts_in_id(id: &str) -> Vec<(LocationPart, &str)> {
    let mut parts = Vec::new();
    if id.starts_with("arn:") {
        let field = |index: usize| id.split(':').nth(index).unwrap_or_default();
        parts.push((LocationPart::Partition, field(1)));
        parts.push((LocationPart::Region, field(3)));
        parts.push((LocationPart::Account, account_of(field(4)).unwrap_or_default()));
    } else if let Some(rest) = id.strip_prefix("/subscriptions/") {
        parts.push((LocationPart::Subscription, rest.split('/').next().unwrap_or_default()));
    }
    parts.retain(|(_, value)| !value.is_empty());
    parts
}

/// The old value of an id or ARN that ends in the object's name, if the object is replaced under that name and in the
/// same place. The new object then gets the same one.
fn id_kept_by_replacement(instance: &Instance, attribute: &str) -> Option<Value> {
    if !instance.action().is_replace() {
        return None;
    }
    let old_id = instance.before().get(attribute).as_str()?;
    let name = instance.before().get("name").as_str()?;
    let keeps_name = instance.after().get("name").as_str() == Some(name);
    let ends_in_name = old_id.strip_suffix(name)?.ends_with(['/', ':']);

    let planned = instance.planned.as_ref()?;
    let naming_attributes = objects::naming_attributes(instance.resource_type());
    let changes_identity =
        naming_attributes.iter().chain(&LOCATION_ARGUMENTS).any(|argument| planned.is_forced_by(argument));
    if keeps_name && ends_in_name && !changes_identity { Some(old_id.into()) } else { None }
}
