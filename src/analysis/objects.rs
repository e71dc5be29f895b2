//! The real object at an address, before and after the apply, and the names by which it is known.
//!
//! A plan alone gives an incomplete picture of an object. Plan text hides the attributes that do not change, and
//! every plan shows `(known after apply)` without saying where the value comes from. The config fills in both.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::keys::{self, FAMILY_NAME_ENTRY, Tuple};
use super::names;
use crate::catalog::{self, Key};
use crate::model::{Action, InstanceId, Model};
use crate::value::{Map, Text, Value};

/// The arguments that say where an object is. If the config leaves one out, the provider fills in its own setting.
pub const LOCATION_ARGUMENTS: [&str; 4] = ["project", "region", "location", "zone"];

/// A longer name does not fit into a sentence.
const MAX_NAME_BYTES: usize = 80;

/// The object that exists now.
pub fn before(model: &Model, id: InstanceId) -> Value {
    let instance = &model[id];
    let Some(shown) = instance.before().as_map() else { return instance.before().clone() };
    if instance.action() == Action::Delete {
        // Plan text lists all but the blank attributes of what it deletes. Terraform 0.11 lists none, which leaves at
        // most the id from the refresh line.
        let is_partial = shown.len() <= 1;
        return Value::Map(shown.clone().with_partial(is_partial));
    }
    if !shown.is_partial() {
        return instance.before().clone();
    }
    // A hidden attribute does not change, so the config's value is also the present one.
    fill_from_config(model, id, shown, |name| instance.after().get(name).is_hidden())
}

/// The object that the apply leaves, or null. An argument that is known only after apply is the config's term for it.
pub fn after(model: &Model, id: InstanceId) -> Value {
    let instance = &model[id];
    if instance.planned.is_none() && instance.declared.is_some() {
        return fill_from_config(model, id, &Map::default(), |_| true);
    }
    let Some(planned) = instance.after().as_map() else { return Value::Null };
    // Plan text hides nothing of an object that it creates.
    let is_partial = planned.is_partial() && instance.action() != Action::Create;
    let planned = planned.clone().with_partial(is_partial);
    fill_from_config(model, id, &planned, |name| instance.after().get(name).is_unknown())
}

/// The attributes that the plan has `shown`, with the config's value for each argument that `is_missing` from them.
fn fill_from_config(model: &Model, id: InstanceId, shown: &Map, is_missing: impl Fn(&str) -> bool) -> Value {
    let instance = &model[id];
    let declared = instance.declared.as_ref().and_then(Value::as_map);
    let mut available: Vec<&str> = declared.into_iter().flat_map(Map::keys).map(Text::as_str).collect();
    // Even without the config, the id in a refresh line gives the attribute that it equals, which is often the name.
    if shown.is_partial() {
        available.extend(catalog::alias(instance.resource_type(), "id"));
    }

    let mut entries = shown.entries().to_vec();
    for name in available {
        if is_missing(name) {
            entries.push((name.into(), names::attribute(model, id, name)));
        }
    }
    // The config lists every argument, so with it nothing is hidden any more: the rest are unset or computed.
    let is_partial = shown.is_partial() && declared.is_none();
    Value::Map(Map::from(entries).with_partial(is_partial))
}

/// The object after the apply, if the input proves that it exists now and that the apply leaves it alone or updates it.
pub fn staying(model: &Model, id: InstanceId) -> Option<Value> {
    let instance = &model[id];
    let is_kept = names::is_live(instance) && matches!(instance.action(), Action::NoOp | Action::Update);
    if is_kept && is_action_certain(model, id) { Some(after(model, id)) } else { None }
}

/// Whether the instance's action is really known. It reads as no-op also where the plan says nothing about it.
fn is_action_certain(model: &Model, id: InstanceId) -> bool {
    let instance = &model[id];
    let evidence = model.evidence();
    if instance.planned.is_some() {
        // After a refresh line in plan text that is cut short, the lost part may have had a change for the instance.
        return instance.change().is_some() || evidence.shows_every_change() || evidence.shows_unchanged();
    }
    // Plan text without its refresh lines does not mention what stays. So if it is complete, and silent on an instance
    // that the config certainly has and on the rest of its block, then the instance exists and stays.
    let is_certainly_declared = instance.guard.is_always() && !instance.address.as_str().contains("[*]");
    evidence.hides_unchanged()
        && evidence.shows_every_change()
        && is_certainly_declared
        && model.of_block(instance.address.block()).first().is_some_and(|&first| model[first].planned.is_none())
}

/// A tuple that identifies a real object or a grant, in a spelling that is the same for the config and the provider.
#[derive(Clone, Debug)]
pub struct Name(pub Tuple);

impl Name {
    /// Every name that a catalog key gives for an object.
    pub fn all(key: &Key, resource_type: &str, object: &Value) -> Vec<Name> {
        let normalised = with_normal_spellings(key, resource_type, object);
        let tuples = keys::tuples(key, resource_type, normalised.as_ref().unwrap_or(object));
        tuples.into_iter().map(Name).collect()
    }

    /// The names that the catalog's identity for the type gives: one, or one for each element of a list in it. There
    /// are none for a type whose objects the API names, such as an EC2 instance.
    pub fn identities(resource_type: &str, object: &Value) -> Vec<Name> {
        match catalog::identity(resource_type) {
            Some(identity) if identity.certain => Name::all(&identity.key, resource_type, object),
            _ => Vec::new(),
        }
    }

    /// The known strings in the name, by which a person can recognise the object.
    pub fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        for part in &self.0 {
            match part.as_map() {
                Some(arguments) => {
                    let arguments = arguments.iter().filter(|(name, _)| name.as_str() != FAMILY_NAME_ENTRY);
                    words.extend(arguments.filter_map(|(_, value)| readable_word(value)));
                }
                None => words.extend(readable_word(part)),
            }
        }
        words
    }

    pub fn is_known(&self) -> bool {
        self.0.iter().all(|part| part.identifies() && part.is_known())
    }

    /// A hash for indexes. It is equal for any two names that [`Name::is_same`] accepts, and may be for others too.
    pub fn loose_hash(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for part in &self.0 {
            match GoogleIamTarget::of(part) {
                Some(target) => (target.family, target.short_name()).hash(&mut hasher),
                None => part.hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    /// Whether two names are equal, allowing for the ways in which the Google provider rewrites its arguments.
    pub fn is_same(&self, other: &Name) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(|(left, right)| is_same_part(left, right))
    }
}

/// The object with the key's attributes in the catalog's normal spelling. `None` if none of them has one.
fn with_normal_spellings(key: &Key, resource_type: &str, object: &Value) -> Option<Value> {
    let map = object.as_map()?;
    let mut normalised: Vec<(Text, Value)> = Vec::new();
    for path in key.paths() {
        let Some(text) = object.get(path).as_str() else { continue };
        let mut spellings = catalog::spellings(resource_type).filter(|spelling| spelling.covers(path));
        if let Some(normal) = spellings.find_map(|spelling| spelling.normal(text)) {
            normalised.push((path.into(), normal.into()));
        }
    }
    if normalised.is_empty() {
        return None;
    }
    Some(Value::Map(Map::from([map.entries(), &normalised].concat()).with_partial(map.is_partial())))
}

/// A string as it is, except that an Azure id such as `/subscriptions/.../vaults/main` is cut to its last segment.
fn readable_word(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty())?;
    let word = if text.starts_with('/') { last_segment(text) } else { text };
    Some(word.to_owned())
}

fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_same_part(left: &Value, right: &Value) -> bool {
    match (GoogleIamTarget::of(left), GoogleIamTarget::of(right)) {
        (Some(left), Some(right)) => left.is_same(&right),
        _ => left == right,
    }
}

/// The part of a name that identifies the object on which a `google_*_iam_*` resource grants access.
///
/// The provider reads `topic = "jobs"` back as `projects/shop/topics/jobs`, and adds the location arguments that the
/// config left out. So the config's name and the state's cannot be compared directly.
struct GoogleIamTarget<'a> {
    /// Such as `google_pubsub_topic`.
    family: &'a Value,
    /// The arguments that name the object, and the family under [`FAMILY_NAME_ENTRY`].
    entries: &'a Map,
}

impl<'a> GoogleIamTarget<'a> {
    fn of(part: &'a Value) -> Option<Self> {
        let entries = part.as_map()?;
        Some(GoogleIamTarget { family: entries.get(FAMILY_NAME_ENTRY)?, entries })
    }

    /// The last segment of the first argument that is not a location, which is the same in every spelling.
    fn short_name(&self) -> Option<&'a str> {
        let (_, value) = self
            .entries
            .iter()
            .find(|(name, _)| name.as_str() != FAMILY_NAME_ENTRY && !LOCATION_ARGUMENTS.contains(&name.as_str()))?;
        value.as_str().map(last_segment)
    }

    fn is_same(&self, other: &GoogleIamTarget) -> bool {
        self.entries.keys_of_both(other.entries).all(|name| match (self.entries.get(name), other.entries.get(name)) {
            (Some(Value::String(left)), Some(Value::String(right))) => {
                left == right || is_path_ending_in(left, right) || is_path_ending_in(right, left)
            }
            (Some(left), Some(right)) => left == right,
            _ => LOCATION_ARGUMENTS.contains(&name.as_str()),
        })
    }
}

fn is_path_ending_in(path: &str, name: &str) -> bool {
    path.strip_suffix(name).is_some_and(|parent| parent.ends_with('/'))
}

/// The attributes that the catalog's identity for a type reads. There are none if the API names its objects.
pub fn naming_attributes(resource_type: &str) -> names::Attributes {
    match catalog::identity(resource_type) {
        Some(identity) if identity.certain => names::attributes_of(&identity.key),
        _ => names::Attributes::new(),
    }
}

/// What to call an object in a sentence: its name, its `Name` tag or its id, or else the address of its instance.
pub fn name(model: &Model, id: InstanceId, object: &Value) -> String {
    let resource_type = model[id].resource_type();
    let identity_attribute = catalog::identity(resource_type).and_then(|identity| identity.key.single());
    let joined_identity = joined_identity(resource_type, object);
    let candidates = [
        identity_attribute.and_then(|attribute| object.get(attribute).as_str()),
        object.get("name").as_str(),
        object.get("tags").get("Name").as_str(),
        joined_identity.as_deref(),
        object.get("id").as_str(),
    ];
    let name = candidates.into_iter().flatten().find(|name| !name.is_empty() && name.len() <= MAX_NAME_BYTES);
    name.unwrap_or(model[id].address.as_str()).to_owned()
}

/// A name for an object that has none of its own, made from the things that it joins. A policy attachment becomes
/// `app/ReadOnlyAccess`.
fn joined_identity(resource_type: &str, object: &Value) -> Option<String> {
    let words = Name::identities(resource_type, object).first()?.words();
    let mut short_words = Vec::new();
    for word in &words {
        let is_cidr_block = word.parse::<ipnet::IpNet>().is_ok();
        short_words.push(if is_cidr_block { word } else { last_segment(word) });
    }
    Some(short_words.join("/"))
}

/// The object's noun and name, such as "repository `web`".
pub fn describe(model: &Model, id: InstanceId, object: &Value) -> String {
    format!("{} `{}`", catalog::noun(model[id].resource_type()), name(model, id, object))
}
