//! Finds the deferred document behind an unknown attribute without the config: by reference, or else by likeness.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Basis, Predicted, policy_in};
use crate::analysis::Analysis;
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Instance, InstanceId, Origin};
use crate::policy::{Element, Item, Policy};
use crate::value::{Key, Text, Value};

/// A value or a module that more documents share picks out none of them.
const MAX_SHARERS: usize = 16;
const MIN_SCORE: f64 = 0.3;
const SAME_NAME: f64 = 0.25;
const SAME_MODULE: f64 = 0.1;
/// A document may feed many attributes, but not one that it fits this much worse than another.
const CLEARLY_WORSE: f64 = 0.3;

type Features = FxHashSet<(Element, Item)>;

/// A place that will hold one policy: an attribute, or one of its blocks.
struct Slot<'a> {
    id: InstanceId,
    attribute: &'a Text,
    block: Option<(usize, &'static str)>,
    before: &'a Value,
    names_principals: Option<bool>,
}

struct Match {
    document: InstanceId,
    basis: Basis,
    likeness: f64,
}

pub fn pair<'a>(
    analysis: &Analysis<'a>,
    documents: &FxHashMap<InstanceId, Predicted>,
    attributes: &[(InstanceId, &'a Text)],
) -> Vec<(InstanceId, &'a Text, Predicted)> {
    if documents.is_empty() {
        return Vec::new();
    }
    let index = Index::new(analysis, documents);
    let slots = attributes.iter().flat_map(|&(id, attribute)| slots(&analysis.model[id], id, attribute));
    let matched: Vec<(Slot, Match)> = slots.filter_map(|slot| index.find(&slot).map(|found| (slot, found))).collect();
    let mut best = FxHashMap::<InstanceId, f64>::default();
    for (_, found) in &matched {
        best.entry(found.document).and_modify(|best| *best = best.max(found.likeness)).or_insert(found.likeness);
    }

    let mut predictions: Vec<(InstanceId, &Text, Predicted)> = Vec::new();
    for (slot, found) in matched {
        let is_outdone = best.get(&found.document).is_some_and(|best| best - found.likeness > CLEARLY_WORSE);
        let document = documents.get(&found.document).filter(|_| found.basis != Basis::Inferred || !is_outdone);
        let Some(document) = document else { continue };
        let earlier = predictions.pop_if(|(id, attribute, _)| (*id, *attribute) == (slot.id, slot.attribute));
        let mut predicted = earlier.map_or_else(
            || {
                let value = analysis.model[slot.id].after().get(slot.attribute).clone();
                Predicted { value, source: Some(found.document), basis: found.basis, uncertainties: Vec::new() }
            },
            |(_, _, earlier)| earlier,
        );
        predicted.value = with_policy(&predicted.value, slot.block, Value::Json(document.value.clone().into()));
        predicted.basis = predicted.basis.max(found.basis);
        predicted.uncertainties.extend_from_slice(&document.uncertainties);
        predictions.push((slot.id, slot.attribute, predicted));
    }
    predictions
}

fn slots<'a>(instance: &'a Instance, id: InstanceId, attribute: &'a Text) -> Vec<Slot<'a>> {
    let (before, after) = (instance.before().get(attribute), instance.after().get(attribute));
    let known = policy_in(instance, attribute);
    let slot = |block, before| Slot { id, attribute, block, before, names_principals: known.map(|(_, names)| names) };
    let Some((Some(inner), _)) = known else {
        return after.is_unknown().then(|| slot(None, before)).into_iter().collect();
    };
    let old: FxHashMap<_, _> = before.items().iter().map(|block| (block.get("name"), block.get(inner))).collect();
    let open = after
        .items()
        .iter()
        .enumerate()
        .filter(|(_, block)| block.as_map().is_some() && block.get(inner).has_unknown());
    open.map(|(at, block)| slot(Some((at, inner)), old.get(block.get("name")).unwrap_or(&Value::null()))).collect()
}

fn with_policy(attribute: &Value, block: Option<(usize, &str)>, policy: Value) -> Value {
    let Some((position, inner)) = block else { return policy };
    Value::list(attribute.items().iter().enumerate().map(|(at, item)| match item.as_map().filter(|_| at == position) {
        Some(map) => Value::map(map.entries().iter().cloned().chain([(inner.into(), policy.clone())])),
        None => item.clone(),
    }))
}

fn features(policy: &Value) -> Features {
    let policy = Policy::parse(policy).unwrap_or_default();
    let values = policy.statements.iter().flat_map(|statement| statement.telling_values());
    values.map(|(element, item)| (element.clone(), item.clone())).collect()
}

struct Index<'q, 'a> {
    analysis: &'q Analysis<'a>,
    features: FxHashMap<InstanceId, Features>,
    by_feature: FxHashMap<(Element, Item), Vec<InstanceId>>,
    by_name: FxHashMap<(&'a str, &'a str, &'a Key), InstanceId>,
    naming_principals: FxHashSet<InstanceId>,
}

impl<'q, 'a> Index<'q, 'a> {
    fn new(analysis: &'q Analysis<'a>, documents: &FxHashMap<InstanceId, Predicted>) -> Self {
        let (features, by_feature, by_name, naming_principals) = Default::default();
        let mut index = Index { analysis, features, by_feature, by_name, naming_principals };
        for (&id, document) in documents {
            let (address, own) = (&analysis.model[id].address, self::features(&document.value));
            own.iter().for_each(|feature| index.by_feature.entry(feature.clone()).or_default().push(id));
            index.by_name.insert((address.module(), address.name(), address.key()), id);
            index.features.insert(id, own);
            let names =
                |statement: &Value| !statement.get("Principal").is_null() || !statement.get("NotPrincipal").is_null();
            if document.value.get("Statement").items().iter().any(|one| one.as_map().is_some() && names(one)) {
                index.naming_principals.insert(id);
            }
        }
        index
    }

    fn find(&self, slot: &Slot) -> Option<Match> {
        let (analysis, model) = (self.analysis, self.analysis.model);
        let (instance, old) = (&model[slot.id], features(slot.before));
        let is_written = model.is_written(slot.id, slot.attribute).filter(|written| *written || slot.block.is_none());
        if is_written == Some(true) {
            let trails = analysis.trails(slot.id, slot.attribute);
            let sources = analysis.sources(slot.id, &trails).into_iter().map(|source| source.instance);
            let referenced: Vec<_> = sources.filter(|source| self.features.contains_key(source)).collect();
            match (referenced.as_slice(), trails.as_slice()) {
                (&[document], [_]) => {
                    return Some(Match { document, basis: Basis::Reference, likeness: self.likeness(&old, document) });
                }
                _ if trails.iter().any(|trail| matches!(trail.origin, Origin::Unseen(_))) => {}
                _ => return self.best(slot, &old, referenced, 0.0),
            }
        }
        // A new object works out an attribute like a queue's `policy` for itself, unless it is written.
        let kind = catalog::attribute_kind(instance.resource_type(), slot.attribute);
        let may_be_computed = instance.action() != Action::Update
            && is_written.is_none()
            && slot.block.is_none()
            && kind == Some(AttributeKind::OptionalComputed);
        let is_policy = slot.names_principals.is_some() || !old.is_empty();
        if is_written == Some(false)
            || !is_policy
            || kind == Some(AttributeKind::Computed)
            || (may_be_computed && old.is_empty())
        {
            return None;
        }
        let address = &instance.address;
        let sharers = old.iter().filter_map(|feature| self.by_feature.get(feature));
        let sharers = sharers.filter(|documents| documents.len() <= MAX_SHARERS).flatten();
        let namesake = self.by_name.get(&(address.module(), address.name(), address.key()));
        self.best(
            slot,
            &old,
            sharers.chain(namesake).copied(),
            if may_be_computed { 2.0 * MIN_SCORE } else { MIN_SCORE },
        )
    }

    /// The candidate that fits best, unless two different ones fit alike.
    fn best(
        &self,
        slot: &Slot,
        old: &Features,
        candidates: impl IntoIterator<Item = InstanceId>,
        least: f64,
    ) -> Option<Match> {
        let model = self.analysis.model;
        let address = &model[slot.id].address;
        let score = |document: InstanceId| {
            let other = &model[document].address;
            let is_near = other.module() == address.module();
            let is_namesake = is_near && (other.name(), other.key()) == (address.name(), address.key());
            self.likeness(old, document) + f64::from(is_near) * SAME_MODULE + f64::from(is_namesake) * SAME_NAME
        };
        let fits = |document: &InstanceId| {
            slot.names_principals.is_none_or(|names| names == self.naming_principals.contains(document))
        };
        let candidates: BTreeSet<_> = candidates.into_iter().filter(fits).collect();
        let mut scored: Vec<_> = candidates.into_iter().map(|document| (score(document), document)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (&(top, document), others) = scored.split_first()?;
        let is_rival = |(score, other): &(f64, InstanceId)| {
            *score == top && self.features.get(other) != self.features.get(&document)
        };
        (top >= least && !others.iter().any(is_rival)).then(|| Match {
            document,
            basis: Basis::Inferred,
            likeness: self.likeness(old, document),
        })
    }

    fn likeness(&self, old: &Features, document: InstanceId) -> f64 {
        let Some(new) = self.features.get(&document) else { return 0.0 };
        let common = old.intersection(new).count();
        common as f64 / (old.len() + new.len() - common).max(1) as f64
    }
}
