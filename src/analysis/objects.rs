//! The real object at an address before and after the apply, with what a text plan hides filled in from the config.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::keys::{self, Tuple};
use super::names;
use crate::catalog::{self, Key};
use crate::model::{Action, InstanceId, Model};
use crate::value::{Map, Text, Value};

/// Arguments that a provider fills in from its own configuration.
pub const LOCATION_ARGUMENTS: [&str; 4] = ["project", "region", "location", "zone"];
const MAX_NAME_BYTES: usize = 80;

/// The object that exists now.
pub fn before(model: &Model, id: InstanceId) -> Value {
    let instance = &model[id];
    match instance.before().as_map() {
        // Text leaves out only the blank attributes of what it deletes, but 0.11 lists none at all.
        Some(map) if instance.action() == Action::Delete => Value::Map(map.clone().with_partial(map.len() <= 1)),
        Some(map) if map.is_partial() => filled(model, id, map, |name| instance.after().get(name).is_hidden()),
        _ => instance.before().clone(),
    }
}

/// The object that the apply leaves. An argument that is known only after apply is the config's term for it.
pub fn after(model: &Model, id: InstanceId) -> Value {
    let instance = &model[id];
    let Some(planned) = instance.after().as_map() else {
        return match instance.planned {
            None if instance.declared.is_some() => filled(model, id, &Map::default(), |_| true),
            _ => Value::Null,
        };
    };
    let planned = planned.clone().with_partial(planned.is_partial() && instance.action() != Action::Create);
    filled(model, id, &planned, |name| instance.after().get(name).is_unknown())
}

fn filled(model: &Model, id: InstanceId, shown: &Map, is_open: impl Fn(&str) -> bool) -> Value {
    let instance = &model[id];
    let declared = instance.declared.as_ref().and_then(Value::as_map);
    let mut open: Vec<&str> = declared.into_iter().flat_map(Map::keys).map(Text::as_str).collect();
    // The id of a refresh line is often the name.
    open.extend(catalog::alias(instance.resource_type(), "id").filter(|_| shown.is_partial()));
    let found =
        open.into_iter().filter(|name| is_open(name)).map(|name| (name.into(), names::attribute(model, id, name)));
    let entries: Map = shown.entries().iter().cloned().chain(found).collect();
    // The config lists every argument, so with it the rest are unset or computed.
    Value::Map(entries.with_partial(shown.is_partial() && declared.is_none()))
}

/// The object that the apply leaves alone or updates, if the plan shows that it exists.
pub fn staying(model: &Model, id: InstanceId) -> Option<Value> {
    let instance = &model[id];
    let evidence = model.evidence();
    let is_there = match instance.planned {
        // A text plan that is cut short may have had a change for it.
        Some(_) => instance.change().is_some() || evidence.shows_every_change() || evidence.shows_unchanged(),
        // Text without its refresh lines does not mention what stays.
        None => {
            let is_unmentioned = |&other: &InstanceId| model[other].planned.is_none();
            evidence.hides_unchanged()
                && evidence.shows_every_change()
                && instance.guard.is_always()
                && !instance.address.as_str().contains("[*]")
                && model.of_block(instance.address.block()).first().is_some_and(is_unmentioned)
        }
    };
    let stays = names::is_live(instance) && matches!(instance.action(), Action::NoOp | Action::Update);
    (is_there && stays).then(|| after(model, id))
}

/// What a catalog key gives for an object, in a spelling that does not depend on who wrote it.
#[derive(Clone, Debug)]
pub struct Name(pub Tuple);

impl Name {
    pub fn all(key: &Key, kind: &str, object: &Value) -> Vec<Name> {
        let normal = |name: &str| {
            let text = object.get(name).as_str()?;
            let normal = catalog::spellings(kind).filter(|row| row.covers(name)).find_map(|row| row.normal(text))?;
            Some((Text::from(name), Value::from(normal)))
        };
        let respelled: Vec<_> = key.paths().filter_map(normal).collect();
        let object = match object.as_map().filter(|_| !respelled.is_empty()) {
            Some(map) => &Value::Map(Map::from([map.entries(), &respelled].concat()).with_partial(map.is_partial())),
            None => object,
        };
        keys::tuples(key, kind, object).into_iter().map(Name).collect()
    }

    /// By the catalog's identity: one, or one for each element of a list in it. None where the API names the object.
    pub fn identities(kind: &str, object: &Value) -> Vec<Name> {
        let identity = catalog::identity(kind).filter(|identity| identity.certain);
        identity.map(|identity| Name::all(&identity.key, kind, object)).unwrap_or_default()
    }

    /// The parts that tell a person which object this is. Of an id that is a path, the end is enough.
    pub fn words(&self) -> Vec<String> {
        let word = |value: &Value| {
            let text = value.as_str().filter(|text| !text.is_empty())?;
            Some(if text.starts_with('/') { text.rsplit('/').next()? } else { text }.to_owned())
        };
        let of_part = |part: &Value| match part.as_map() {
            Some(map) => map.iter().filter(|(name, _)| !name.is_empty()).filter_map(|(_, value)| word(value)).collect(),
            None => Vec::from_iter(word(part)),
        };
        self.0.iter().flat_map(of_part).collect()
    }

    pub fn is_known(&self) -> bool {
        self.0.iter().all(|part| part.identifies() && part.is_known())
    }

    /// Equal for any two names that are the same. Google reads a short name back as a path, and fills in the place.
    pub fn loose_hash(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for part in &self.0 {
            match family(part) {
                Some((kind, arguments)) => {
                    let mut naming = arguments
                        .iter()
                        .filter(|(name, _)| !name.is_empty() && !LOCATION_ARGUMENTS.contains(&name.as_str()));
                    (kind, naming.next().and_then(|(_, value)| value.as_str()?.rsplit('/').next())).hash(&mut hasher);
                }
                None => part.hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    pub fn is_same(&self, other: &Name) -> bool {
        let ends_in = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|head| head.ends_with('/'));
        let same_part = |(one, other): (&Value, &Value)| match (family(one), family(other)) {
            (Some((_, one)), Some((_, other))) => {
                one.keys_of_both(other).all(|name| match (one.get(name), other.get(name)) {
                    (Some(Value::String(a)), Some(Value::String(b))) => a == b || ends_in(a, b) || ends_in(b, a),
                    (Some(a), Some(b)) => a == b,
                    _ => LOCATION_ARGUMENTS.contains(&name.as_str()),
                })
            }
            _ => one == other,
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(same_part)
    }
}

/// The family and arguments of a key's `*` part.
fn family(part: &Value) -> Option<(&Value, &Map)> {
    part.as_map().and_then(|map| Some((map.get("")?, map)))
}

/// The attributes that the catalog's identity reads. None where the API names the object.
pub fn naming_attributes(kind: &str) -> names::Attributes {
    let identity = catalog::identity(kind).filter(|identity| identity.certain);
    identity.map(|identity| names::attributes_of(&identity.key)).unwrap_or_default()
}

/// What people call an object, or else its address.
pub fn name(model: &Model, id: InstanceId, object: &Value) -> String {
    let kind = model[id].resource_type();
    let identity = catalog::identity(kind);
    let named_by = identity.as_ref().and_then(|identity| identity.key.single()).map(|path| object.get(path));
    let own = named_by.into_iter().chain([object.get("name"), object.get("tags").get("Name")]);
    // A grant has no name of its own, and goes by the ends of what it joins: `app/ReadOnlyAccess`.
    let joined = Name::identities(kind, object)
        .first()
        .map(|name| name.words().iter().map(|word| last_part(word)).collect::<Vec<_>>().join("/"));
    let mut candidates = own.filter_map(Value::as_str).chain(joined.as_deref()).chain(object.get("id").as_str());
    let name = candidates.find(|name| !name.is_empty() && name.len() <= MAX_NAME_BYTES);
    name.unwrap_or(model[id].address.as_str()).to_owned()
}

/// The end of an ARN or a path. An address range stays whole.
fn last_part(word: &str) -> &str {
    word.rsplit('/').next().filter(|_| word.parse::<ipnet::IpNet>().is_err()).unwrap_or(word)
}

/// Such as "repository `web`".
pub fn describe(model: &Model, id: InstanceId, object: &Value) -> String {
    format!("{} `{}`", catalog::noun(model[id].resource_type()), name(model, id, object))
}
