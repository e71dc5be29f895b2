//! Every grant that the plan shows, before the apply and after what the apply really does.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::document::{Document, is_default};
use super::holders::{Holder, Holders};
use super::links::{Grant, Links, Reader};
use super::values::{Pair, Side, Values};
use super::{Gap, Risk, Why, deletes, exclusive};
use crate::analysis::{Basis, names, objects};
use crate::catalog::grants::{self, Claim, Gives, GrantRow};
use crate::model::{Action, InstanceId};
use crate::value::{Sameness, Value};

/// A lost grant is held against this many new ones with an unknown part. More than that may well include it.
const MAX_UNKNOWN_GRANTS: usize = 32;

#[derive(Default)]
pub struct Entry {
    /// For a grant that is no document, the document is null.
    pub held: Pair<Option<Rc<Document>>>,
    /// The resource that takes it away, and the one that gives it.
    pub through: Pair<Option<InstanceId>>,
    /// Why its loss is not certain, or else what the plan does not show of it.
    pub why: Option<Why>,
}

impl Entry {
    pub fn is_changed(&self) -> bool {
        match (&self.held.before, &self.held.after) {
            (Some(before), Some(after)) => !Rc::ptr_eq(before, after) && before.value != after.value,
            (before, after) => before.is_some() != after.is_some(),
        }
    }
}

#[derive(Default)]
pub struct World {
    pub holdings: FxHashMap<Holder, BTreeMap<Box<Grant>, Entry>>,
    pub gaps: BTreeSet<Gap>,
    /// The kinds of principal that may be in a group without a text plan showing it.
    pub hides_members_of: BTreeSet<&'static str>,
}

/// One row of one resource.
pub struct Holding<'q, 'a> {
    pub id: InstanceId,
    owner: usize,
    pub row: &'static GrantRow,
    pub reader: Reader<'q, 'a>,
    pub links: Pair<Rc<Links>>,
}

impl Holding<'_, '_> {
    /// Whether it is a new policy on an object that this plan creates.
    pub fn is_on_new_object(&self, values: &Values) -> bool {
        self.row.gives.is_document()
            && values.action(self.id).creates()
            && values.parents.is_new(self.id, &self.row.holder.paths)
    }

    pub fn document(&self, value: &Value) -> Option<Rc<Document>> {
        Some(Rc::new(Document::new(value, self.owner)))
    }
}

impl World {
    pub fn new(values: &Values, holders: &Holders, holdings: &[Holding]) -> World {
        let mut by_instance = ByInstance::default();
        for holding in holdings {
            by_instance.entry(holding.id).or_default().push(holding);
        }
        let mut world = World::without_removed(values, holdings);
        exclusive::evict(&mut world, values, holders, holdings);
        exclusive::overwrite(&mut world, values, holders, holdings);
        world.remove_lost_with_parents(values, holders, &by_instance);
        world.add_written(values, holdings);
        world.remove_cancelled(values, &by_instance);
        deletes::write_defaults(&mut world, values, holdings);
        world.doubt_losses(values);
        super::namespace::doubt_losses(&mut world);
        world
    }

    /// A refresh reports what is there, so nothing goes beyond what its resources show.
    pub fn of_refresh(values: &Values, holdings: &[Holding]) -> World {
        let mut world = World::without_removed(values, holdings);
        world.add_written(values, holdings);
        world
    }

    /// The grants that are there now, less those that each resource removes of its own.
    fn without_removed(values: &Values, holdings: &[Holding]) -> World {
        let mut world = World::default();
        for holding in holdings {
            world.record(holding, values.action(holding.id));
        }
        for holding in holdings {
            world.remove_own(values, holding);
            if holding.reader.changes_a_nameless_policy() {
                world.gap(holding.id, "it is not clear from its arguments what its policy is on".into());
            }
        }
        world
    }

    fn remove_lost_with_parents(&mut self, values: &Values, holders: &Holders, by_instance: &ByInstance) {
        let mut links_by_parent = FxHashMap::default();
        for lost_child in values.analysis.lost_children() {
            let remove =
                |link| self.remove(link, lost_child.parent, Some(Why::WithParent { certain: lost_child.certain }));
            let links = by_instance.get(&lost_child.child).into_iter().flatten().flat_map(|it| it.links.before.keys());
            if values.analysis.model[lost_child.child].before().get(lost_child.attribute).as_items().is_some() {
                let by_parent = links_by_parent.entry(lost_child.child).or_insert_with(|| by_holder(holders, links));
                by_parent.get(&lost_child.parent).into_iter().flatten().copied().for_each(remove);
            } else {
                links.for_each(remove);
            }
        }
    }

    fn add_written(&mut self, values: &Values, holdings: &[Holding]) {
        for holding in holdings {
            let action = values.action(holding.id);
            if action.creates() || action == Action::Update {
                self.add(values, holding);
            }
        }
    }

    /// Removes what one resource takes away while another still declares it.
    fn remove_cancelled(&mut self, values: &Values, by_instance: &ByInstance) {
        let of = |id| by_instance.get(&id).into_iter().flatten();
        for cancellation in values.analysis.cancellations() {
            let removes_all = values.action(cancellation.remover).destroys();
            for holding in of(cancellation.remover) {
                let had = &holding.links.before;
                let at_stake: Vec<&Link> = if cancellation.remover == cancellation.declarer {
                    had.keys().collect()
                } else {
                    of(cancellation.declarer).flat_map(|declarer| in_both(had, &declarer.links.after)).collect()
                };
                for link in at_stake.into_iter().filter(|link| removes_all || !holding.links.after.contains_key(link)) {
                    self.remove(link, holding.id, Some(Why::Cancelled(cancellation.certainty)));
                }
            }
        }
    }

    pub fn entry(&mut self, (holder, grant): &Link) -> &mut Entry {
        self.holdings.entry(holder.clone()).or_default().entry(grant.clone().into()).or_default()
    }

    pub fn find(&self, (holder, grant): &Link) -> Option<&Entry> {
        self.holdings.get(holder)?.get(grant)
    }

    /// Several resources may show one grant. The view of the one that changes it is the one to compare with.
    fn record(&mut self, holding: &Holding, action: Action) {
        for (link, value) in holding.links.before.iter() {
            if matches!(link.1.gives, Gives::Membership(_)) && link.0.name.written.is_unknown() {
                self.hides_members_of.insert(link.0.kind);
            }
            let entry = self.entry(link);
            let is_blind = |value: &Value| value.is_null() || value.is_hidden();
            let changes = action != Action::NoOp && holding.links.after.get(link) != Some(value);
            if entry.held.before.as_ref().is_none_or(|known| !is_blind(value) && (changes || is_blind(&known.value))) {
                let document = holding.document(value);
                entry.held = Pair::of(|_| document.clone());
            }
        }
    }

    pub fn remove(&mut self, link: &Link, through: InstanceId, why: Option<Why>) {
        let entry = self.entry(link);
        (entry.held.after, entry.through.before, entry.why) = (None, Some(through), why);
    }

    fn remove_own(&mut self, values: &Values, holding: &Holding) {
        let action = values.action(holding.id);
        let destroys = action.destroys();
        if !destroys && action != Action::Update {
            if action == Action::Unrecognised {
                self.gap(holding.id, "whyplan does not know what this action does".into());
            }
            return;
        }
        let is_copy = holding.row.claim == Claim::Copy;
        for (link, value) in
            holding.links.before.iter().filter(|(link, _)| destroys || !holding.links.after.contains_key(link))
        {
            let entry = self.entry(link);
            if is_copy && destroys && is_default(value) {
                entry.held = Pair::default();
            } else if !is_copy || entry.through.before.is_none() {
                self.remove(link, holding.id, None);
            }
        }
        let is_gone = action == Action::Delete || holding.reader.is_retargeted();
        if destroys && is_gone && holding.reader.hides_grants() {
            self.gap(holding.id, "the text hides some of its grants".into());
        }
        if destroys && holding.links.before.keys().next().is_none() && holding.reader.lacks_a_part(Side::Before) {
            let reason = "it is not clear from its arguments who loses what".into();
            self.gaps.insert(Gap { through: holding.id, reason, risk: Risk::Loss });
        }
    }

    fn add(&mut self, values: &Values, holding: &Holding) {
        let is_update = values.analysis.model[holding.id].action() == Action::Update;
        let predicted = holding.row.block.into_iter().chain(holding.row.grant.paths.iter().copied());
        let mut predictions = predicted.filter_map(|name| values.analysis.predictions().of_attribute(holding.id, name));
        let is_inferred = predictions.any(|predicted| predicted.basis == Basis::Inferred);
        if is_inferred {
            let reason = "its new policy is inferred, since the plan does not link it to a document";
            self.gap(holding.id, reason.into());
        }
        if let Some((name, why)) = holding.reader.unseen_list() {
            self.gap(holding.id, format!("its new `{name}` {why}"));
            holding.links.before.keys().for_each(|link| _ = self.entry(link).why.get_or_insert(Why::Unknown));
        }
        if !is_update && holding.links.after.keys().next().is_none() && holding.reader.lacks_a_part(Side::After) {
            let reason = "it is not clear from its arguments who gains what".into();
            self.gaps.insert(Gap { through: holding.id, reason, risk: Risk::Gain });
        }
        for (link, value) in holding.links.after.iter() {
            let is_kept = is_update && holding.links.before.get(link) == Some(value);
            // A list of names keeps policies, and adds none.
            if is_kept || (link.1.gives.is_document() && value.is_null()) {
                continue;
            }
            let entry = self.entry(link);
            let is_back = value.is_hidden() && holding.links.before.contains_key(link);
            entry.held.after = if is_back { entry.held.before.clone() } else { holding.document(value) };
            (entry.through.after, entry.why) = (Some(holding.id), is_inferred.then_some(Why::Inferred));
        }
    }

    /// A new grant with an unknown part may be the very one that seems lost.
    fn doubt_losses(&mut self, values: &Values) {
        let model = values.analysis.model;
        let parts = |holder: &Holder, grant: &Grant| {
            [&holder.name.meaning, &grant.name.meaning, &grant.scope.on.meaning, &grant.scope.condition]
                .map(Value::clone)
        };
        let is_fresh = |part: &Value, through: Option<InstanceId>| {
            let source = names::reference(part).and_then(|(address, name)| Some((model.find(address.as_str())?, name)));
            source.is_some_and(
                |(id, name)| if Some(id) == through { name == "id" } else { model[id].action() == Action::Create },
            )
        };
        let known = |parts: &[Value; 4], mask: [bool; 4]| -> Vec<Value> {
            parts.iter().zip(mask).filter(|(_, is_open)| !is_open).map(|(part, _)| part.clone()).collect()
        };
        let (mut open, mut masks) = (FxHashMap::<_, Vec<[Value; 4]>>::default(), BTreeSet::new());
        for (holder, all) in &mut self.holdings {
            for (grant, entry) in all.iter_mut().filter(|(_, entry)| entry.held.before.is_none() && entry.is_changed())
            {
                let parts = parts(holder, grant);
                let mask = parts.each_ref().map(Value::is_unknown);
                if mask.contains(&true) && !parts.iter().any(|part| is_fresh(part, entry.through.after)) {
                    if entry.through.after.is_some_and(|id| model[id].action().is_replace()) {
                        entry.why.get_or_insert(Why::Unknown);
                    }
                    masks.insert(mask);
                    open.entry((grant.kind, mask, known(&parts, mask))).or_default().push(parts);
                }
            }
        }
        for (holder, all) in self.holdings.iter_mut().filter(|_| !masks.is_empty()) {
            for (grant, entry) in all.iter_mut().filter(|(_, entry)| entry.held.after.is_none() && entry.why.is_none())
            {
                let lost = parts(holder, grant);
                let may_be = |new: &[Value; 4]| {
                    new.iter().zip(&lost).all(|(new, old)| old.is_null() || new.compare(old) != Sameness::Different)
                };
                let mut candidates = masks.iter().filter_map(|&mask| open.get(&(grant.kind, mask, known(&lost, mask))));
                if candidates.any(|new| new.len() > MAX_UNKNOWN_GRANTS || new.iter().any(may_be)) {
                    entry.why = Some(Why::Unknown);
                }
            }
        }
    }

    pub fn gap(&mut self, through: InstanceId, reason: String) {
        self.gaps.insert(Gap::new(through, reason));
    }
}

pub type Link = (Holder, Grant);

type ByInstance<'h, 'q, 'a> = FxHashMap<InstanceId, Vec<&'h Holding<'q, 'a>>>;

/// The links of each resource in this state that is a holder.
fn by_holder<'l>(holders: &Holders, links: impl Iterator<Item = &'l Link>) -> FxHashMap<InstanceId, Vec<&'l Link>> {
    let mut by_holder: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for link in links {
        holders.managed(&link.0).iter().for_each(|managed| by_holder.entry(managed.id).or_default().push(link));
    }
    by_holder
}

/// Goes through the shorter of the two.
fn in_both<'l>(one: &'l Links, other: &'l Links) -> impl Iterator<Item = &'l Link> {
    let (few, many) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    few.keys().filter(|link| many.contains_key(link))
}

/// Nothing is read unless some change touches an attribute that holds a grant.
pub fn is_touched(values: &Values) -> bool {
    let analysis = values.analysis;
    let mut rows = FxHashMap::default();
    let mut changes = analysis.model.changes().filter(|(_, instance, _)| instance.address.is_managed());
    let is_direct = changes.any(|(_, instance, _)| {
        let kind = instance.resource_type();
        let rows: &Vec<_> = rows.entry(kind).or_insert_with(|| grants::grants_of(kind).collect());
        let differs = |name: &str| instance.before().get(name) != instance.after().get(name);
        match instance.action() {
            Action::NoOp | Action::Forget => false,
            Action::Update => rows.iter().any(|row| row.attributes().any(differs)),
            _ => !rows.is_empty(),
        }
    });
    is_direct || !analysis.lost_children().is_empty()
}

pub fn read<'q, 'a>(values: &'q Values<'q, 'a>, holders: &'q Holders<'q, 'a>) -> Vec<Holding<'q, 'a>> {
    let model = values.analysis.model;
    let is_text = model.evidence().hides_unchanged();
    let (mut holdings, mut rows) = (Vec::new(), FxHashMap::default());
    for (owner, (id, instance)) in model.instances().enumerate() {
        let kind = instance.address.kind();
        let rows: &Vec<_> = rows.entry(kind).or_insert_with(|| grants::grants_of(kind).collect());
        // Text without its refresh lines does not mention what stays.
        let is_there = || instance.planned.is_some() || (is_text && objects::staying(model, id).is_some());
        if rows.is_empty() || instance.action() == Action::Read || !is_there() {
            continue;
        }
        for &row in rows {
            let reader = Reader::new(values, holders, id, row);
            let links = reader.links();
            holdings.push(Holding { id, owner, row, reader, links });
        }
    }
    holdings
}
