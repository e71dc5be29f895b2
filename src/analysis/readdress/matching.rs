//! Pairs the objects that leave an address with those that arrive at one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::content::{self, Leaf};
use crate::analysis::location::Locations;
use crate::analysis::names;
use crate::analysis::objects::{self, Name};
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Instance, InstanceId, Model, Reason};
use crate::value::{Address, Key, Map, Sameness, Text, Value};

/// Content that this many objects share tells none of them apart.
const MAX_CANDIDATES: usize = 128;
/// Each round pairs the objects that refer to those paired in the round before.
const MAX_ROUNDS: usize = 12;
const SIBLINGS_CHECKED: usize = 4;

/// An object that leaves or arrives.
struct Side {
    id: InstanceId,
    object: Value,
    /// Empty unless they are fully known.
    identities: Vec<Name>,
    /// Of an arriving object, only what its address did not have before.
    leaves: Vec<Leaf>,
}

impl Side {
    fn new(model: &Model, id: InstanceId, object: Value, had: &Value) -> Side {
        let mut identities = Name::identities(model[id].resource_type(), &without_unset(model, id, &object));
        if !identities.iter().all(Name::is_known) {
            identities.clear();
        }
        let attributes = object.as_map().into_iter().flat_map(Map::iter);
        let leaves = content::leaves(attributes.filter(|(name, value)| had.get(name) != *value));
        Side { id, object, identities, leaves }
    }
}

/// Of alternative arguments, a plan shows as unknown those that the config leaves out and the provider may fill in.
fn without_unset(model: &Model, id: InstanceId, object: &Value) -> Value {
    let is_unset = |(name, value): &(Text, Value)| value.is_unknown() && model.is_written(id, name) == Some(false);
    match object.as_map().filter(|map| map.entries().iter().any(is_unset)) {
        Some(map) => {
            let entries =
                map.entries().iter().map(|it| (it.0.clone(), if is_unset(it) { Value::Null } else { it.1.clone() }));
            Value::Map(Map::from_iter(entries).with_partial(map.is_partial()))
        }
        None => object.clone(),
    }
}

/// What two addresses must share. The narrower ones tell apart objects with equal content.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Type,
    NameAndAllKeys,
    NameAndKey,
    Key,
}

impl Scope {
    fn of(self, address: &Address) -> Option<u64> {
        let (kind, name, key) = (address.resource_type(), address.name(), address.key());
        let module_keys = || address.module().split(['[', ']']).skip(1).step_by(2).collect::<Vec<_>>();
        match self {
            Scope::Type => Some(content::hash(kind)),
            Scope::NameAndAllKeys => Some(content::hash((kind, name, key, module_keys()))),
            Scope::NameAndKey => Some(content::hash((kind, name, key))),
            Scope::Key => (*key != Key::None).then(|| content::hash((kind, key))),
        }
    }
}

struct Matcher<'a> {
    model: &'a Model,
    locations: &'a Locations<'a>,
    /// Each paired new instance with its old one.
    came_from: FxHashMap<InstanceId, InstanceId>,
    paired_olds: FxHashSet<InstanceId>,
    /// The leaving objects by their ids and other computed text.
    owners: FxHashMap<Text, Vec<InstanceId>>,
}

/// Pairs of an old and a new instance, each in at most one pair.
pub fn pairs<'a>(model: &'a Model, locations: &'a Locations<'a>) -> Vec<(InstanceId, InstanceId)> {
    let (mut olds, mut news) = candidates(model);
    let mut matcher = Matcher {
        model,
        locations,
        came_from: FxHashMap::default(),
        paired_olds: FxHashSet::default(),
        owners: owners(model, &olds),
    };
    for _ in 0..MAX_ROUNDS {
        let paired = matcher.came_from.len();
        let mut arriving: Vec<Side> = news.iter().map(|&id| matcher.arriving(id)).collect();
        for scope in [Scope::Type, Scope::NameAndAllKeys, Scope::NameAndKey, Scope::Key] {
            matcher.pair(scope, &olds, &arriving);
            olds.retain(|old| !matcher.paired_olds.contains(&old.id));
            arriving.retain(|new| !matcher.came_from.contains_key(&new.id));
        }
        news = arriving.iter().filter(|new| new.object.has_unknown()).map(|new| new.id).collect();
        if matcher.came_from.len() == paired {
            break;
        }
    }
    let mut pairs: Vec<_> = matcher.came_from.into_iter().map(|(new, old)| (old, new)).collect();
    pairs.sort_unstable();
    pairs
}

/// The objects that leave an address and the instances that get another, of the types that have both.
fn candidates(model: &Model) -> (Vec<Side>, Vec<InstanceId>) {
    let mut changes_in_block: FxHashMap<&str, usize> = FxHashMap::default();
    model.changes().for_each(|(_, instance, _)| *changes_in_block.entry(instance.address.block()).or_default() += 1);
    let (mut olds, mut news) = (Vec::new(), Vec::new());
    for (id, instance, planned) in model.changes().filter(|(_, i, _)| i.address.is_managed() && !i.is_deposed()) {
        let requested = matches!(planned.reason, Some(Reason::Tainted | Reason::ReplaceRequested));
        let has_neighbours = changes_in_block.get(instance.address.block()).is_some_and(|&changes| changes > 1);
        match planned.action {
            Action::Delete => olds.push(id),
            Action::Create if planned.drift.is_none() => news.push(id),
            Action::Update | Action::Replace { keeps_old: false, .. }
                if has_neighbours && !requested && planned.imported.is_none() && !keeps_its_object(model, id) =>
            {
                olds.push(id);
                news.push(id);
            }
            _ => {}
        }
    }
    let types = |ids: &[InstanceId]| ids.iter().map(|&id| model[id].resource_type()).collect::<FxHashSet<_>>();
    let (old_types, new_types) = (types(&olds), types(&news));
    olds.retain(|&id| new_types.contains(model[id].resource_type()));
    news.retain(|&id| old_types.contains(model[id].resource_type()));
    (olds.into_iter().map(|id| Side::new(model, id, objects::before(model, id), &Value::Null)).collect(), news)
}

pub(super) fn keeps_its_object(model: &Model, id: InstanceId) -> bool {
    let instance = &model[id];
    let naming = objects::naming_attributes(instance.resource_type());
    let is_unchanged = |name: &&str| instance.before().get(name) == instance.after().get(name);
    instance.action() == Action::Update && !naming.is_empty() && naming.iter().all(is_unchanged)
}

fn is_computed(instance: &Instance, name: &str) -> bool {
    name == "id" || catalog::attribute_kind(instance.resource_type(), name) == Some(AttributeKind::Computed)
}

fn owners(model: &Model, olds: &[Side]) -> FxHashMap<Text, Vec<InstanceId>> {
    let mut owners: FxHashMap<Text, Vec<InstanceId>> = FxHashMap::default();
    for old in olds {
        for (name, value) in old.object.as_map().into_iter().flat_map(Map::iter) {
            if let Value::String(text) = value
                && !text.is_empty()
                && is_computed(&model[old.id], name)
            {
                owners.entry(text.clone()).or_default().push(old.id);
            }
        }
    }
    owners
}

impl Matcher<'_> {
    fn arriving(&self, id: InstanceId) -> Side {
        let instance = &self.model[id];
        let mut object = self.with_old_values(&objects::after(self.model, id));
        // An update keeps the computed attributes of the object that was there before.
        if let (Action::Update, Some(map)) = (instance.action(), object.as_map()) {
            let is_asked_for =
                |(name, value): &(Text, Value)| instance.before().get(name) != value || self.is_asked_for(id, name);
            object = Value::Map(
                Map::from_iter(map.entries().iter().filter(|entry| is_asked_for(entry)).cloned()).with_partial(true),
            );
        }
        Side::new(self.model, id, object, instance.before())
    }

    /// Whether an attribute comes from the config, and not from the provider.
    fn is_asked_for(&self, id: InstanceId, name: &str) -> bool {
        let is_argument =
            || catalog::attribute_kind(self.model[id].resource_type(), name) == Some(AttributeKind::Argument);
        self.model.is_written(id, name).unwrap_or_else(is_argument)
    }

    /// Replaces each reference to a paired instance with what its old object has.
    fn with_old_values(&self, value: &Value) -> Value {
        match value {
            _ if self.came_from.is_empty() || !value.has_unknown() => value.clone(),
            Value::List(items) | Value::Set(items) => Value::list(items.iter().map(|item| self.with_old_values(item))),
            Value::Map(map) => {
                let entries = map.iter().map(|(name, value)| (name.clone(), self.with_old_values(value)));
                Value::Map(Map::from_iter(entries).with_partial(map.is_partial()))
            }
            _ if value.pieces().len() > 1 => {
                Value::concat(value.pieces().iter().map(|part| self.with_old_values(part)))
            }
            _ => names::reference(value)
                .and_then(|(address, name)| {
                    let old = self.came_from.get(&self.model.find(address.as_str())?)?;
                    Some(self.model[*old].before().get(name).clone())
                })
                .unwrap_or_else(|| value.clone()),
        }
    }

    /// Records the pairs within a scope in which each side has no other match.
    fn pair(&mut self, scope: Scope, olds: &[Side], news: &[Side]) {
        const NO_CONTENT: u64 = 0;
        let mut index: FxHashMap<(u64, u64), Vec<&Side>> = FxHashMap::default();
        for old in olds.iter().filter(|_| !news.is_empty()) {
            let Some(within) = scope.of(&self.model[old.id].address) else { continue };
            let hashes = old.identities.iter().map(Name::loose_hash).chain(old.leaves.iter().map(|leaf| leaf.hash));
            hashes.chain([NO_CONTENT]).for_each(|hash| index.entry((within, hash)).or_default().push(old));
        }
        let mut suitors: FxHashMap<InstanceId, usize> = FxHashMap::default();
        let mut proposals = Vec::new();
        for new in news {
            let Some(within) = scope.of(&self.model[new.id].address) else { continue };
            let bucket = |hash| index.get(&(within, hash));
            let those = |bucket: Option<&Vec<&Side>>, fits: &dyn Fn(&Side) -> bool| -> Vec<InstanceId> {
                let candidates = bucket.filter(|bucket| bucket.len() <= MAX_CANDIDATES).into_iter().flatten();
                candidates.filter(|old| self.can_pair(old, new) && fits(old)).map(|old| old.id).collect()
            };
            let named = new.identities.first().and_then(|identity| bucket(identity.loose_hash()));
            let mut found = those(named, &|old| has_identity(old, new));
            if found.is_empty() {
                let alike = match new.leaves.as_slice() {
                    [] if matches!(scope, Scope::NameAndAllKeys | Scope::NameAndKey) => bucket(NO_CONTENT),
                    leaves => leaves.iter().filter_map(|leaf| bucket(leaf.hash)).min_by_key(|bucket| bucket.len()),
                };
                found = those(alike, &|old| self.has_content(old, new));
            }
            found.iter().for_each(|&old| *suitors.entry(old).or_default() += 1);
            if let [only] = found[..] {
                proposals.push((only, new.id));
            }
        }
        for (old, new) in proposals.into_iter().filter(|(old, new)| old != new && suitors.get(old) == Some(&1)) {
            self.paired_olds.insert(old);
            self.came_from.insert(new, old);
        }
    }

    /// An instance may match itself, so that one which keeps its object is not paired with a twin.
    fn can_pair(&self, old: &Side, new: &Side) -> bool {
        let (from, to) = (&self.model[old.id], &self.model[new.id]);
        let is_move = from.action() == Action::Delete && to.action() == Action::Create;
        if !is_move && from.address.block() != to.address.block() {
            return false;
        }
        match super::same_location(self.locations, old.id, new.id) {
            Sameness::Same => true,
            // A shift is told as a fact about the whole block, so it needs proof.
            Sameness::Unknown => is_move || old.id == new.id,
            Sameness::Different => false,
        }
    }

    fn has_content(&self, old: &Side, new: &Side) -> bool {
        let (from, to) = (&self.model[old.id], &self.model[new.id]);
        let is_move = from.action() == Action::Delete && to.action() == Action::Create;
        let is_alike = content::agrees(&old.object, &new.object) || (is_move && has_likely_name(to, old, new));
        if !is_alike || !self.open_arguments_fit(old, new) {
            return false;
        }
        if from.address.block() != to.address.block() {
            return true;
        }
        // Within a block, one instance may simply have gone and another come. Their content must say otherwise.
        let has_index = |instance: &Instance| !instance.address.as_str().contains("[\"");
        let shares_text = new.leaves.iter().any(|leaf| leaf.is_text && old.leaves.binary_search(leaf).is_ok());
        let siblings = self.model.of_block(to.address.block()).iter().take(MAX_CANDIDATES);
        let mut untouched = siblings.filter(|&&id| self.model[id].change().is_none()).take(SIBLINGS_CHECKED);
        let is_twin = |&id: &InstanceId| {
            let sibling = objects::before(self.model, id);
            sibling.as_map().is_some_and(|map| !map.is_partial()) && content::agrees(&sibling, &new.object)
        };
        (shares_text || (is_move && has_index(from) != has_index(to))) && !untouched.any(is_twin)
    }

    /// An argument that is unknown because it names a new object fits only if that object was readdressed too.
    fn open_arguments_fit(&self, old: &Side, new: &Side) -> bool {
        let instance = &self.model[new.id];
        let kind = instance.resource_type();
        let naming = objects::naming_attributes(kind);
        let mut open = new
            .object
            .as_map()
            .into_iter()
            .flat_map(Map::iter)
            .filter(|(name, value)| value.is_unknown() && !value.is_hidden() && self.is_asked_for(new.id, name));
        open.all(|(name, value)| {
            let target = names::reference(value).and_then(|(address, _)| self.model.find(address.as_str()));
            let owners = old.object.get(name).as_str().and_then(|text| self.owners.get(text));
            match owners {
                _ if target.is_some_and(|target| self.model[target].action().creates()) => false,
                Some(owners) => owners.iter().any(|owner| self.paired_olds.contains(owner)),
                None => !naming.contains(&name.as_str()),
            }
        })
    }
}

/// A name that is only guessed from the schema counts if every other plain string agrees too, since one of those may
/// name another parent. Numbers, tags, blocks and documents are then free to differ.
fn has_likely_name(instance: &Instance, old: &Side, new: &Side) -> bool {
    let kind = instance.resource_type();
    let guess = catalog::identity(kind).filter(|guess| !guess.certain && catalog::attribute_kind(kind, "id").is_some());
    let Some(name) = guess.and_then(|guess| guess.key.paths().next()) else { return false };
    let is_plain = |value: &Value| value.as_str().is_some() && value.embedded_json().is_none();
    let mut strings = old.object.as_map().into_iter().flat_map(Map::iter).filter(|(_, value)| is_plain(value));
    is_plain(new.object.get(name))
        && new.object.get(name) == old.object.get(name)
        && strings.all(|(name, value)| content::agrees(value, new.object.get(name)))
}

/// Of alternative arguments, the old object has all and the new one only that which is written.
fn has_identity(old: &Side, new: &Side) -> bool {
    let known: FxHashMap<u64, &Name> = old.identities.iter().map(|name| (name.loose_hash(), name)).collect();
    new.identities.iter().all(|name| known.get(&name.loose_hash()).is_some_and(|old| old.is_same(name)))
}
