//! Changes of access that the refresh found. The refresh is read as a plan of its own, from what the last apply left to
//! what is there now, and compared as any plan is.

use rustc_hash::FxHashSet;

use super::arguments::Types;
use super::holders::Holders;
use super::parents::Parents;
use super::values::{Side, Values};
use super::world::{self, Holding, Link, World};
use super::{Access, Effect, Happened, Row, compare, unmodelled};
use crate::analysis::Analysis;
use crate::analysis::changed::same_but_for_blanks_and_zeros;
use crate::catalog::grants::{self, Claim};
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Drift, Graph, Instance, InstanceId, Model, PlanInfo, Planned};
use crate::value::{Map, Text, Value};

/// Adds what has happened already. What the apply undoes is told once, as a note on the apply's own row.
pub fn add_what_happened(analysis: &Analysis, access: &mut Access) {
    let Some(refresh) = Refresh::new(analysis) else { return };
    let mut happened = refresh.compare(analysis.model);
    for row in happened.rows.iter_mut().chain(&mut happened.perhaps_applied) {
        row.through = refresh.original(row.through);
    }
    for gap in &mut happened.gaps {
        gap.through = refresh.original(gap.through);
    }

    let found: FxHashSet<_> = happened.rows.iter().map(|row| (row.effect == Effect::Gains, row.grant_key())).collect();
    let is_certain = |row: &Row| row.effect != Effect::MayLose;
    for row in access.rows.iter_mut().filter(|row| is_certain(row) && row.note.is_none()) {
        if row.effect == Effect::Loses && found.contains(&(true, row.grant_key())) {
            row.note = Some("it gained this outside Terraform, and the apply undoes that".into());
        } else if row.effect == Effect::Gains && found.contains(&(false, row.grant_key())) {
            row.note = Some("it has lost this already, and the apply puts it back".into());
        }
    }

    let certain = access.rows.iter().filter(|row| is_certain(row));
    let applied: FxHashSet<_> = certain.map(|row| (row.effect == Effect::Gains, row.grant_key())).collect();
    let stays = |row: &Row| {
        !refresh.restored.contains(&row.through) && !applied.contains(&(row.effect != Effect::Gains, row.grant_key()))
    };
    happened.rows.retain(stays);
    happened.perhaps_applied.retain(stays);
    happened.gaps.retain(|gap| !refresh.restored.contains(&gap.through));
    access.happened = happened;
}

struct Refresh {
    model: Model,
    /// The plan's instance for each of the model's, in the same order.
    originals: Vec<InstanceId>,
    /// The plan's instances that the apply puts back as they were.
    restored: FxHashSet<InstanceId>,
}

impl Refresh {
    /// `None` if the refresh found nothing.
    fn new(analysis: &Analysis) -> Option<Refresh> {
        let model = analysis.model;
        let plan = model.plan.as_ref()?;
        let has_drift = |instance: &Instance| instance.planned.as_ref().is_some_and(|planned| planned.drift.is_some());
        let drifted: Vec<&Instance> =
            model.instances().map(|(_, instance)| instance).filter(|it| has_drift(it)).collect();
        if drifted.is_empty() {
            return None;
        }
        let touches_grants =
            drifted.iter().any(|instance| grants::grants_of(instance.resource_type()).next().is_some());
        let read_back = ReadBack::new(analysis, &drifted);

        let mut refresh = Refresh { model: Model::default(), originals: Vec::new(), restored: FxHashSet::default() };
        let mut instances = Vec::new();
        for (id, instance) in model.instances() {
            let is_needed = has_drift(instance) || (touches_grants && names_grants(instance));
            if !is_needed {
                continue;
            }
            let mut planned = None;
            if let Some(original) = &instance.planned {
                let (action, saved) = match &original.drift {
                    Some(Drift::Deleted { saved }) => (Action::Delete, Value::clone(saved)),
                    Some(Drift::Changed { saved }) => (Action::Update, without_noise(model, id, saved, &read_back)),
                    None if instance.before().is_null() => continue,
                    None => (Action::NoOp, instance.before().clone()),
                };
                if is_restored(instance, action, &saved) {
                    refresh.restored.insert(id);
                }
                planned = Some(Planned {
                    action: if saved == *instance.before() { Action::NoOp } else { action },
                    before: saved.into(),
                    after: instance.before().clone().into(),
                    identity: Value::clone(&original.identity).into(),
                    deposed: original.deposed.clone(),
                    ..Planned::default()
                });
            }
            refresh.originals.push(id);
            instances.push(Instance {
                address: instance.address.clone(),
                provider: instance.provider.clone(),
                guard: instance.guard.clone(),
                // What the config asks of a changed resource is not there yet.
                declared: if instance.action() == Action::NoOp { instance.declared.clone() } else { None },
                planned,
            });
        }
        refresh.model = Model::new(instances, Graph::default());
        refresh.model.providers = model.providers.clone();
        refresh.model.plan =
            Some(PlanInfo { format: plan.format, incomplete: plan.incomplete.clone(), ..PlanInfo::default() });
        Some(refresh)
    }

    fn original(&self, id: InstanceId) -> InstanceId {
        self.originals.get(id.index()).copied().unwrap_or(id)
    }

    fn compare(&self, plan: &Model) -> Happened {
        let analysis = Analysis::new(&self.model);
        let values = Values::of_refresh(&analysis);
        let mut happened = Happened { gaps: unmodelled::gaps(&values, &mut Types::default()), ..Happened::default() };
        if !world::is_touched(&values) {
            return happened;
        }
        let holders = Holders::new(&values);
        let holdings = world::read(&values, &holders);
        let mut world = World::of_refresh(&values, &holdings);
        keep_what_own_resources_hold(&mut world, &holdings);
        let mut all = compare::compare(&values, &holders, &world);
        all.sort();

        let doubtful = self.perhaps_applied(plan, &world, &holdings);
        if doubtful.is_empty() {
            happened.rows = all.rows;
            happened.gaps.extend(all.gaps);
        } else {
            for link in doubtful {
                let entry = world.entry(link);
                entry.held.after = entry.held.before.clone();
            }
            let mut certain = compare::compare(&values, &holders, &world);
            certain.sort();
            let keys: FxHashSet<_> = certain.rows.iter().map(|row| (row.effect, row.grant_key())).collect();
            all.rows.retain(|row| !keys.contains(&(row.effect, row.grant_key())));
            happened.perhaps_applied = all.rows;
            happened.rows = certain.rows;
            happened.gaps.extend(certain.gaps);
        }
        happened.gaps.extend(world.gaps);
        happened.gaps.sort();
        happened.gaps.dedup();
        happened
    }

    /// The changes that show only in an argument that the provider reads back, and that a resource of this state may
    /// have made in the last apply. A deleted resource leaves no trace, and text hides what the others hold.
    fn perhaps_applied<'h>(&self, plan: &Model, world: &World, holdings: &'h [Holding]) -> Vec<&'h Link> {
        let mut hidden_kinds = FxHashSet::default();
        for holding in holdings.iter().filter(|holding| holding.row.claim != Claim::Copy) {
            if holding.links.before.keys().any(|(holder, _)| holder.name.written.is_unknown()) {
                hidden_kinds.insert((holding.row.holder.kind, holding.row.grant.kind));
            }
        }
        let mut doubtful = Vec::new();
        for holding in holdings.iter().filter(|holding| holding.row.claim == Claim::Copy) {
            if plan.is_written(self.original(holding.id), holding.reader.list()) == Some(true)
                || self.model[holding.id].action() != Action::Update
            {
                continue;
            }
            for link in holding.links.before.keys().filter(|link| !holding.links.after.contains_key(link)) {
                if world.find(link).is_some_and(|entry| entry.through.before == Some(holding.id)) {
                    doubtful.push(link);
                }
            }
            if hidden_kinds.contains(&(holding.row.holder.kind, holding.row.grant.kind)) {
                doubtful.extend(holding.links.after.keys());
            }
        }
        doubtful
    }
}

/// The state has an old copy of what another resource wrote in the last apply, and the refresh brings the copy up to
/// date. So the resource that owns a grant tells whether it changed.
fn keep_what_own_resources_hold(world: &mut World, holdings: &[Holding]) {
    for holding in holdings {
        for (link, saved) in holding.links.before.iter() {
            let Some(found) = holding.links.after.get(link) else { continue };
            let is_only_named = link.1.gives.is_document() && saved.is_null();
            if is_only_named || (holding.row.claim == Claim::Copy && saved != found) {
                continue;
            }
            let entry = world.entry(link);
            entry.held.before = holding.document(saved);
            entry.held.after = if saved == found { entry.held.before.clone() } else { holding.document(found) };
        }
    }
}

fn names_grants(instance: &Instance) -> bool {
    let kind = instance.address.kind();
    grants::grants_of(kind).next().is_some() || grants::holder_row(kind).is_some() || kind == "data.aws_caller_identity"
}

/// The saved object, with the refreshed value wherever the difference is nobody's doing.
fn without_noise(model: &Model, id: InstanceId, saved: &Value, read_back: &ReadBack) -> Value {
    let instance = &model[id];
    let (Some(saved), Some(found)) = (saved.as_map(), instance.before().as_map()) else {
        return instance.before().clone();
    };
    let mut entries: Vec<(Text, Value)> = Vec::new();
    for (name, old, new) in saved.beside(found) {
        let kind = catalog::attribute_kind(instance.resource_type(), name);
        let is_new_default = old.is_null() && new.to_text().is_some() && new.embedded_json().is_none();
        let is_noise = old.is_hidden()
            || new.is_hidden()
            || kind == Some(AttributeKind::Computed)
            || same_but_for_blanks_and_zeros(old, new)
            || (is_new_default && !read_back.is_modelled(instance, name))
            || (kind.is_none() && !read_back.may_be_argument(id, name))
            || read_back.is_written_by_another(id, name);
        entries.push((name.clone(), if is_noise { new } else { old }.clone()));
    }
    if entries.iter().all(|(name, value)| value == instance.before().get(name)) {
        return instance.before().clone();
    }
    Value::Map(Map::from(entries).with_partial(found.is_partial()))
}

fn is_restored(instance: &Instance, refresh: Action, saved: &Value) -> bool {
    match (refresh, saved.as_map()) {
        (Action::Delete, _) => instance.action() == Action::Create,
        (Action::Update, Some(saved)) if instance.action() != Action::NoOp => saved.iter().all(|(name, old)| {
            old == instance.before().get(name) || same_but_for_blanks_and_zeros(old, instance.after().get(name))
        }),
        _ => false,
    }
}

/// Tells the attributes that the provider fills in from those that someone set.
struct ReadBack<'a> {
    model: &'a Model,
    types: std::cell::RefCell<Types>,
    /// Each drifted instance with the attributes that a child of it writes.
    written_by_children: FxHashSet<(InstanceId, &'static str)>,
}

impl<'a> ReadBack<'a> {
    fn new(analysis: &Analysis<'a>, drifted: &[&Instance]) -> ReadBack<'a> {
        let model = analysis.model;
        let parents = Parents::new(analysis);
        let drifted_types: FxHashSet<&str> = drifted.iter().map(|instance| instance.resource_type()).collect();
        let mut written_by_children = FxHashSet::default();
        for parent_type in drifted_types {
            for claim in catalog::claims_of(parent_type) {
                let Some(attribute) = claim.attribute else { continue };
                let rivals = catalog::rivals_of(claim).filter(|rival| !is_compared_with(parent_type, rival.kind));
                for &child in rivals.flat_map(|rival| model.of_type(rival.kind)) {
                    written_by_children.extend(parents.of(child, Side::Before).map(|parent| (parent, attribute)));
                }
            }
        }
        ReadBack { model, types: Default::default(), written_by_children }
    }

    fn is_written_by_another(&self, id: InstanceId, name: &str) -> bool {
        self.written_by_children.contains(&(id, name))
    }

    fn is_modelled(&self, instance: &Instance, name: &str) -> bool {
        grants::grants_of(instance.resource_type()).any(|row| row.attributes().any(|read| read == name))
    }

    /// Without the provider's schema, an attribute may be a counter or a time of last login.
    fn may_be_argument(&self, id: InstanceId, name: &Text) -> bool {
        let instance = &self.model[id];
        self.model.is_written(id, name) == Some(true)
            || self.is_modelled(instance, name)
            || self.types.borrow_mut().of(instance).row(name).is_some()
    }
}

/// Whether the two types are modelled as giving the same grants, so that the comparison sees what one reads back.
fn is_compared_with(parent_type: &str, child_type: &str) -> bool {
    grants::grants_of(parent_type).any(|own| grants::grants_of(child_type).any(|row| row.grant.kind == own.grant.kind))
}
