//! The children of the objects that a plan destroys, by the values that they have now.

use rustc_hash::{FxHashMap, FxHashSet};

use super::switches::{self, Position};
use crate::analysis::keys::{self, Tuple};
use crate::analysis::{Analysis, names, objects};
use crate::catalog::{self, AttributeKind, Fate, Handles, Parent, SwitchEffect};
use crate::model::{InstanceId, Model};
use crate::value::{Sameness, Text, Value};

/// More objects than this with one name cannot be told apart.
const MAX_NAMESAKES: usize = 64;

#[derive(Clone, Debug)]
pub struct Kin {
    pub child: InstanceId,
    pub parent: InstanceId,
    /// The child's argument that names the parent.
    pub attribute: &'static str,
    /// What that argument holds for this parent.
    pub handle: Value,
    pub fate: Fate,
    /// False where a text plan shows nothing of the child but an id that starts with the parent's name.
    pub certain: bool,
    /// Unknown where the name may as well mean a namesake in another account or region.
    pub location: Sameness,
}

#[derive(Debug, Default)]
pub struct Kinship {
    all: Vec<Kin>,
    children: FxHashSet<InstanceId>,
    /// Whether some name was shared by too many objects to look for the parent among them.
    pub is_cut: bool,
}

type Index = FxHashMap<Tuple, Vec<InstanceId>>;

struct Finder<'a> {
    model: &'a Model,
    analysis: &'a Analysis<'a>,
    is_cut: bool,
    /// The types of which the plan destroys an instance.
    doomed_types: Vec<&'a str>,
    indexes: FxHashMap<(&'static str, Vec<&'static str>), Index>,
}

impl Kinship {
    pub fn new(analysis: &Analysis) -> Kinship {
        let model = analysis.model;
        let doomed = model.instances().filter(|(_, instance)| instance.action().destroys());
        let mut doomed_types: Vec<&str> = doomed.map(|(_, instance)| instance.resource_type()).collect();
        doomed_types.sort_unstable();
        doomed_types.dedup();
        if doomed_types.is_empty() {
            return Kinship::default();
        }
        let mut finder = Finder { model, analysis, is_cut: false, doomed_types, indexes: FxHashMap::default() };
        let mut rows_of: FxHashMap<&str, Vec<&'static Parent>> = FxHashMap::default();
        let mut all = Vec::new();
        for (id, instance) in model.instances().filter(|(_, instance)| instance.address.is_managed()) {
            let kind = instance.resource_type();
            let rows = rows_of.entry(kind).or_insert_with(|| finder.rows_worth_reading(kind));
            if rows.is_empty() {
                continue;
            }
            let object = match instance.planned {
                Some(_) => objects::before(model, id),
                None => objects::staying(model, id).unwrap_or_default(),
            };
            let mut parents = FxHashSet::default();
            for row in rows.iter() {
                all.extend(finder.parents(id, &object, row).into_iter().filter(|kin| parents.insert(kin.parent)));
            }
        }
        let children = all.iter().filter(|kin| kin.location == Sameness::Same).map(|kin| kin.child).collect();
        Kinship { children, all, is_cut: finder.is_cut }
    }

    /// In the plan's order of the children.
    pub fn all(&self) -> &[Kin] {
        &self.all
    }

    pub fn loses_a_parent(&self, child: InstanceId) -> bool {
        self.children.contains(&child)
    }
}

/// An id that is a path names everything below it too, and its letter case means nothing.
fn is_path(text: &str) -> bool {
    text.starts_with('/')
}

fn folded(handles: &Handles, tuple: Tuple) -> Tuple {
    match tuple.as_slice() {
        [Value::String(id)] if handles.key.single() == Some("id") && is_path(id) => vec![id.to_lowercase().into()],
        _ => tuple,
    }
}

/// The starts of a text that end before a separator, longest first.
fn starts<'t>(text: &'t str, separators: &'t [char]) -> impl Iterator<Item = &'t str> {
    text.rmatch_indices(separators).filter_map(|(at, _)| text.get(..at)).filter(|start| !start.is_empty())
}

impl Finder<'_> {
    fn rows_worth_reading(&self, kind: &str) -> Vec<&'static Parent> {
        let is_doomed = |handles: &Handles| self.doomed_types.iter().any(|doomed| handles.fits(doomed));
        catalog::parents(kind).filter(|row| row.parents.iter().any(is_doomed)).collect()
    }

    fn parents(&mut self, child: InstanceId, object: &Value, row: &'static Parent) -> Vec<Kin> {
        let kind = self.model[child].resource_type();
        let Some(&attribute) = names::attributes_of(&row.by).first() else { return Vec::new() };
        // What the provider reads back into an argument that nobody wrote belongs to another resource.
        let is_read_back = catalog::attribute_kind(kind, attribute).is_some_and(|kind| kind != AttributeKind::Argument)
            && self.model.is_written(child, attribute) != Some(true);
        if is_read_back {
            return Vec::new();
        }
        let certain = !object.get(attribute).is_hidden();
        let named = if certain { keys::tuples(&row.by, kind, object) } else { names_in_id(kind, attribute, object) };
        let mut found = Vec::new();
        for name in named.into_iter().filter(|name| name.iter().all(Value::identifies)) {
            let parent = row.parents.iter().find_map(|handles| self.find(child, handles, &name));
            if let Some((parent, location)) = parent {
                let handle = name.first().cloned().unwrap_or_default();
                let is_forced = || switches::position(self.analysis, parent, SwitchEffect::Forces) == Position::On;
                let fate = if row.fate == Fate::Forced && is_forced() { Fate::Gone } else { row.fate };
                found.push(Kin { child, parent, attribute, handle, fate, certain, location });
            }
        }
        found
    }

    /// The destroyed instance that a name stands for.
    fn find(&mut self, child: InstanceId, handles: &Handles, name: &Tuple) -> Option<(InstanceId, Sameness)> {
        let model = self.model;
        let locations = &self.analysis.locations;
        let index = self.indexes.entry((handles.kind, handles.key.paths().collect()));
        let index = index.or_insert_with(|| build_index(model, &self.doomed_types, handles));

        let mut spellings = vec![folded(handles, name.clone())];
        match spellings[0].clone().as_slice() {
            [Value::String(id)] if is_path(id) && handles.key.single() == Some("id") => {
                spellings.extend(starts(id, &['/']).map(|start| vec![start.into()]));
            }
            // Google reads a bucket's name back as `b/name`.
            [Value::String(text)] if text.matches('/').count() == 1 && !text.contains(':') => {
                spellings.extend(text.split_once('/').map(|(_, short)| vec![short.into()]));
            }
            // An optional part that only one side spells out is checked as its place.
            [first, _] if handles.key.paths().nth(1) == Some("project") => spellings.push(vec![first.clone()]),
            _ => {}
        }
        spellings.iter().find_map(|name| {
            let namesakes = index.get(name)?;
            if namesakes.len() > MAX_NAMESAKES {
                self.is_cut = true;
                return None;
            }
            let mut near = Vec::new();
            let mut perhaps_near = Vec::new();
            for &id in namesakes.iter().filter(|&&id| id != child) {
                let sameness = match name.first() {
                    Some(name) if !handles.are_generated() => {
                        locations.before(child).resolves(name, &locations.before(id))
                    }
                    _ => Sameness::Same,
                };
                match sameness {
                    Sameness::Same => near.push(id),
                    Sameness::Unknown => perhaps_near.push(id),
                    Sameness::Different => {}
                }
            }
            let is_destroyed = |id: &InstanceId| really_goes(model, *id);
            if near.is_empty() {
                return Some((perhaps_near.into_iter().find(is_destroyed)?, Sameness::Unknown));
            }
            Some((the_one_meant(model, child, near).filter(is_destroyed)?, Sameness::Same))
        })
    }
}

/// Whether the real object is destroyed. Some deletes only drop it from the state, as under `skip_destroy`.
fn really_goes(model: &Model, id: InstanceId) -> bool {
    model[id].action().destroys() && !catalog::delete_keeps(model[id].resource_type(), &objects::before(model, id))
}

fn build_index(model: &Model, doomed_types: &[&str], handles: &Handles) -> Index {
    let mut index = Index::default();
    let types = doomed_types.iter().filter(|kind| handles.fits(kind));
    for &id in types.flat_map(|kind| model.of_type(kind)).filter(|&&id| model[id].address.is_managed()) {
        let object = objects::before(model, id);
        let mut tuples = keys::tuples(&handles.key, model[id].resource_type(), &object);
        if handles.key.paths().nth(1) == Some("project") && handles.key.parts.len() == 2 {
            tuples.extend(tuples.clone().into_iter().map(|tuple| tuple.into_iter().take(1).collect()));
        }
        tuples.sort();
        tuples.dedup();
        for tuple in tuples {
            index.entry(folded(handles, tuple)).or_default().push(id);
        }
    }
    index
}

/// Names repeat across accounts. The child's own module and its dependencies then tell which is meant.
fn the_one_meant(model: &Model, child: InstanceId, mut namesakes: Vec<InstanceId>) -> Option<InstanceId> {
    let recorded: &[Text] = model[child].planned.as_ref().and_then(|p| p.depends_on.as_deref()).unwrap_or_default();
    let tests: [&dyn Fn(&InstanceId) -> bool; 3] = [
        &|&id| recorded.iter().any(|block| block == model[id].address.block()),
        &|&id| model[id].address.module() == model[child].address.module(),
        &|&id| !model[id].is_deposed(),
    ];
    for test in tests {
        if namesakes.len() > 1 && namesakes.iter().any(test) {
            namesakes.retain(test);
        }
    }
    if let [only] = namesakes[..] { Some(only) } else { None }
}

/// Providers build a child's id from its identity, so it starts with the parent's name where that comes first there.
fn names_in_id(kind: &str, attribute: &str, object: &Value) -> Vec<Tuple> {
    let id = object.get("id").as_str().filter(|_| objects::naming_attributes(kind).first() == Some(&attribute));
    let Some(id) = id else { return Vec::new() };
    // Older AWS providers end such an id with a counter.
    let counted = id.rsplit_once('-').filter(|(_, end)| end.len() == 26 && end.starts_with('2')).map(|(name, _)| name);
    [id].into_iter().chain(counted).chain(starts(id, &['/', ':'])).map(|name| vec![name.into()]).collect()
}
