//! An attribute before and after the apply, with as little as possible left hidden or unknown.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cloud::Cloud;
use super::parents::Parents;
use crate::analysis::prediction::{DocumentRenderer, fill_unknowns};
use crate::analysis::upstream::ValueSource;
use crate::analysis::{Analysis, names};
use crate::catalog::{self, AttributeKind, OnDelete};
use crate::model::{Action, InstanceId, Origin};
use crate::value::{AttrPath, Map, Term, Timing, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Before, Side::After];

    pub fn other(self) -> Side {
        if self == Side::Before { Side::After } else { Side::Before }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pair<T> {
    pub before: T,
    pub after: T,
}

impl<T> Pair<T> {
    pub fn of(mut make: impl FnMut(Side) -> T) -> Pair<T> {
        Pair { before: make(Side::Before), after: make(Side::After) }
    }
}

impl<T> std::ops::Index<Side> for Pair<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        if side == Side::Before { &self.before } else { &self.after }
    }
}

impl<T> std::ops::IndexMut<Side> for Pair<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        if side == Side::Before { &mut self.before } else { &mut self.after }
    }
}

pub struct Values<'q, 'a> {
    pub analysis: &'q Analysis<'a>,
    pub cloud: Cloud<'q, 'a>,
    pub parents: Parents<'q, 'a>,
    /// The deletes that do something else than remove their object.
    unusual_deletes: FxHashMap<InstanceId, OnDelete>,
    documents: RefCell<DocumentRenderer<'q, 'a>>,
}

impl<'q, 'a> Values<'q, 'a> {
    pub fn new(analysis: &'q Analysis<'a>) -> Self {
        let mut values = Values::of_refresh(analysis);
        for (id, instance, _) in analysis.model.changes().filter(|(_, instance, _)| instance.action().destroys()) {
            let on_delete = catalog::on_delete(instance.resource_type(), instance.before());
            if on_delete != OnDelete::Removes && !values.parents.is_deleted(id) {
                values.unusual_deletes.insert(id, on_delete);
            }
        }
        values
    }

    /// What a refresh finds deleted is really gone.
    pub fn of_refresh(analysis: &'q Analysis<'a>) -> Self {
        Values {
            analysis,
            cloud: Cloud::new(analysis),
            parents: Parents::new(analysis),
            unusual_deletes: FxHashMap::default(),
            documents: RefCell::new(DocumentRenderer::new(analysis)),
        }
    }

    pub fn on_delete(&self, id: InstanceId) -> OnDelete {
        self.unusual_deletes.get(&id).copied().unwrap_or(OnDelete::Removes)
    }

    /// What happens to the real object. A delete that keeps it only forgets it.
    pub fn action(&self, id: InstanceId) -> Action {
        match (self.analysis.model[id].action(), self.on_delete(id)) {
            (Action::Delete, OnDelete::Keeps { .. }) => Action::Forget,
            (Action::Replace { create_first, .. }, OnDelete::Keeps { .. }) => {
                Action::Replace { create_first, keeps_old: true }
            }
            (action, _) => action,
        }
    }

    /// Whether the real object is there on that side of the apply. A forgotten one stays.
    pub fn exists(&self, id: InstanceId, side: Side) -> bool {
        match self.action(id) {
            Action::Create => side == Side::After,
            Action::Delete => side == Side::Before,
            _ => true,
        }
    }

    /// The attribute as the plan gives it.
    pub fn planned(&self, id: InstanceId, name: &str) -> Pair<Value> {
        let instance = &self.analysis.model[id];
        let (before, after) = (instance.before(), instance.after());
        let same = |value: &Value| Pair::of(|_| value.clone());
        match self.action(id) {
            _ if instance.planned.is_none() => same(Value::hidden()),
            Action::Forget if instance.action() == Action::Delete => same(&shown(before.get(name))),
            Action::NoOp | Action::Forget | Action::Read => {
                same(if before.is_null() { after } else { before }.get(name))
            }
            // 0.11 lists no attributes of what it deletes. Later versions hide only the empty ones.
            Action::Delete if before.as_map().is_none_or(|map| map.len() <= 1) => Pair {
                before: if before.is_null() { Value::hidden() } else { before.get(name) }.clone(),
                after: Value::Null,
            },
            Action::Create | Action::Delete => Pair { before: shown(before.get(name)), after: shown(after.get(name)) },
            _ => Pair { before: before.get(name).clone(), after: after.get(name).clone() },
        }
    }

    /// What stays hidden is hidden still. What stays unknown is a term that names where it comes from.
    pub fn of(&self, id: InstanceId, name: &str) -> Pair<Value> {
        let model = self.analysis.model;
        let mut pair = self.planned(id, name);
        if !hides(&pair.after) && !pair.after.has_unknown() {
            return pair;
        }
        let declared = model[id].declared.as_ref().map(|declared| declared.get(name));
        let written =
            declared.filter(|value| !value.is_null()).map(|value| self.documents.borrow_mut().resolved(value));
        let is_argument = catalog::attribute_kind(model[id].address.kind(), name) == Some(AttributeKind::Argument);
        if hides(&pair.after) {
            let computed =
                || Some(self.cloud.settle(&names::attribute(model, id, name))).filter(|value| value.as_str().is_some());
            let unset = (declared.is_some() && is_argument).then_some(Value::Null);
            if let Some(whole) = written.as_ref().map(|value| self.cloud.settle(value)).or(unset).or_else(computed) {
                // A reference to an untouched resource tells less than an id does.
                let is_open = pair.after.is_hidden() && whole.is_unknown() && names::reference(&whole).is_none();
                pair = if is_open { pair } else { unhide(&pair, &whole) };
            }
        }
        if self.planned(id, name).after.has_unknown() {
            let predicted = self.analysis.predictions().of_attribute(id, name).map(|predicted| predicted.value.clone());
            let after = match (predicted, written) {
                (Some(predicted), _) => predicted,
                (None, Some(written)) => fill_unknowns(&pair.after, &written),
                (None, None) => self.referenced(id, name, &pair).unwrap_or(pair.after),
            };
            let after =
                if after.is_unknown() && !after.identifies() { self.term(id, name, Timing::Apply) } else { after };
            pair.after = self.cloud.settle(&after);
        }
        pair
    }

    /// Stands for an attribute that cannot be seen.
    pub fn term(&self, id: InstanceId, name: &str, timing: Timing) -> Value {
        let instance = self.analysis.model[id].address.clone();
        Value::unknown(Term::Attribute { instance, path: AttrPath::of(name) }, timing)
    }

    /// Without the config: the attributes that the unknown names refer to, if there is one for each.
    fn referenced(&self, id: InstanceId, name: &str, pair: &Pair<Value>) -> Option<Value> {
        let (analysis, model) = (self.analysis, self.analysis.model);
        let is_computed = catalog::attribute_kind(model[id].address.kind(), name) == Some(AttributeKind::Computed);
        if is_computed || model.is_written(id, name) == Some(false) {
            return None;
        }
        let trails = analysis.trails(id, name);
        let mut sources = analysis.unknown_sources(id, name, &trails);
        let listed = |value: &Value| value.as_items().unwrap_or(std::slice::from_ref(value)).to_vec();
        let (old, new): (FxHashSet<_>, _) = (listed(&pair.before).into_iter().collect(), listed(&pair.after));
        // Plan JSON does not show text around a reference. An old value that was the attribute's own shows there is none.
        let is_whole = |source: &ValueSource| {
            let from = &model[source.instance];
            old.contains(source.part(from.before())) || (!source.inferred && from.action() == Action::Create)
        };
        if matches!(trails.as_slice(), [only] if matches!(only.origin, Origin::Block(_))) && pair.after.is_unknown() {
            // Of a block's many instances, the one with the same key comes first.
            let is_twin = |first: &ValueSource| model[first.instance].address.key() == model[id].address.key();
            sources.truncate(if sources.first().is_some_and(is_twin) { 1 } else { sources.len() });
        }
        if new.iter().filter(|item| item.has_unknown()).count() != sources.len() || !sources.iter().all(is_whole) {
            return None;
        }
        let mut sources = sources.iter();
        let fill = |item: &Value| {
            let Some(source) = item.has_unknown().then(|| sources.next()).flatten() else { return Some(item.clone()) };
            Some(names::attribute(model, source.instance, source.attribute.as_ref().filter(|_| item.is_unknown())?))
        };
        let filled: Vec<_> = new.iter().map(fill).collect::<Option<_>>()?;
        if pair.after.is_unknown() { filled.into_iter().next() } else { Some(Value::list(filled)) }
    }
}

/// Whether a text plan left some of the value out.
pub fn hides(value: &Value) -> bool {
    value.any(&mut |part| part.is_hidden() || part.as_map().is_some_and(Map::is_partial))
}

fn shown(value: &Value) -> Value {
    match value {
        _ if !hides(value) => value.clone(),
        Value::Map(map) => Value::Map(map.clone().with_partial(false)).map_children(shown),
        Value::Unknown(_) => Value::Null,
        _ => value.map_children(shown),
    }
}

/// Fills what a text plan hides, which is the same on both sides, from the whole new value.
fn unhide(pair: &Pair<Value>, whole: &Value) -> Pair<Value> {
    match (&pair.before, &pair.after) {
        (_, after) if after.is_hidden() => Pair::of(|_| whole.clone()),
        (Value::Json(before), Value::Json(after)) => {
            let inner = Pair { before: Value::clone(before), after: Value::clone(after) };
            let inner = whole.embedded_json().map_or_else(|| inner.clone(), |whole| unhide(&inner, &whole));
            Pair::of(|side| Value::Json(inner[side].clone().into()))
        }
        (Value::Map(before), Value::Map(after)) if whole.as_map().is_some() && agrees(&pair.after, whole) => {
            let mut maps = Pair::of(|side| if side == Side::Before { before } else { after }.entries().to_vec());
            for (name, member) in whole.as_map().into_iter().flat_map(Map::iter) {
                if before.get(name).is_some() == after.get(name).is_some() {
                    let filled = unhide(&Pair::of(|side| pair[side].get(name).clone()), member);
                    Side::BOTH.into_iter().for_each(|side| maps[side].push((name.clone(), filled[side].clone())));
                }
            }
            Pair::of(|side| Value::Map(maps[side].clone().into()))
        }
        (Value::List(before), Value::List(after)) if hides(&pair.after) => {
            unhide_items(before, after, whole.items()).unwrap_or_else(|| pair.clone())
        }
        _ => pair.clone(),
    }
}

fn unhide_items(before: &[Value], after: &[Value], whole: &[Value]) -> Option<Pair<Value>> {
    let is_in_order = after.len() == whole.len() && after.iter().zip(whole).all(|(shown, whole)| agrees(shown, whole));
    let visible: FxHashSet<_> = after.iter().collect();
    let behind: Vec<_> = match is_in_order {
        true => after.iter().zip(whole).filter(|(shown, _)| hides(shown)).map(|(_, whole)| whole).collect(),
        // The plan sorts a set.
        false if whole.iter().all(|item| item.as_str().is_some()) => {
            whole.iter().filter(|item| !visible.contains(item)).collect()
        }
        false => return None,
    };
    let open = |items: &[Value]| items.iter().filter(|item| hides(item)).cloned().collect::<Vec<_>>();
    let (old, new) = (open(before), open(after));
    if old.len() != behind.len() || new.len() != behind.len() {
        return None;
    }
    let pairs = old.into_iter().zip(new).zip(behind);
    let filled: Vec<_> = pairs.map(|((before, after), whole)| unhide(&Pair { before, after }, whole)).collect();
    Some(Pair::of(|side| {
        let (items, mut filled) = (if side == Side::Before { before } else { after }, filled.iter());
        Value::list(
            items
                .iter()
                .map(|item| hides(item).then(|| filled.next()).flatten().map_or(item, |pair| &pair[side]).clone()),
        )
    }))
}

/// Whether nothing that the plan shows contradicts the config.
fn agrees(shown: &Value, whole: &Value) -> bool {
    match (shown.as_map(), shown.to_text(), whole.to_text()) {
        (Some(map), ..) => map.iter().all(|(name, member)| agrees(member, whole.get(name))),
        (_, Some(shown), Some(whole)) => shown == whole,
        _ => true,
    }
}
