//! One plan while its text is read, and how it becomes a model.

use rustc_hash::FxHashMap;

use super::header::{Header, Kind};
use super::{counts, sensitive};
use crate::model::{Action, Drift, Gap, Graph, Incomplete, Instance, Model, PlanFormat, PlanInfo, Planned};
use crate::value::{Address, Map, Mode, Secrets, Value};

/// The parts that come before a plan's first change, in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Refresh,
    Drift,
    Legend,
    Actions,
}

#[derive(Default)]
pub struct Draft<'a> {
    pub info: PlanInfo,
    gaps: Vec<Gap>,
    /// The address and id of each refresh line.
    pub refreshed: Vec<(&'a str, &'a str)>,
    changes: Vec<Instance>,
    drift: Vec<Header>,
    /// Whether the text has the lines that come before a plan's first change.
    pub has_start: bool,
    pub has_end: bool,
    /// Whether a resource breaks off.
    pub is_cut: bool,
    pub stage: Stage,
    pub is_applying: bool,
}

impl Draft<'_> {
    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty() || !self.info.outputs.is_empty()
    }

    pub fn says_no_changes(&self) -> bool {
        self.info.summary.as_ref().is_some_and(|line| counts::figures(line).is_none()) && !self.has_changes()
    }

    /// Whether the text is between a plan's opening lines and its end, where nothing but changes belongs.
    pub fn is_among_changes(&self) -> bool {
        self.stage != Stage::Refresh && !self.has_end
    }

    /// What an error at this point means.
    pub fn failure(&self) -> Incomplete {
        if self.has_end && self.is_applying { Incomplete::ApplyFailed } else { Incomplete::Failed }
    }

    pub fn end_with(&mut self, summary: &str) {
        self.has_end = true;
        self.info.summary = Some(summary.into());
    }

    /// Whether anything in it can only have come from a plan. Data sources are also read during an apply.
    pub fn is_plan(&self) -> bool {
        let is_managed = |address| Address::parse(address).is_some_and(|address| address.is_managed());
        self.has_start
            || self.has_end
            || self.has_changes()
            || !self.info.incomplete.is_empty()
            || !self.drift.is_empty()
            || self.refreshed.iter().any(|(address, _)| is_managed(address))
    }

    pub fn add(&mut self, header: Header) {
        match header.kind {
            // An ephemeral resource is opened and closed in each run, and changes nothing.
            Kind::Change if header.address.mode() == Mode::Ephemeral => {}
            Kind::Change => self.changes.push(Instance::from_plan(header.address, header.planned)),
            Kind::DriftChanged | Kind::DriftDeleted => self.drift.push(header),
            Kind::Deferred => {
                self.info.add_incomplete(Incomplete::Deferred);
                self.gaps.push(crate::plan::deferral_gap(header.address.as_str()));
            }
        }
    }

    pub fn finish(mut self, secrets: &mut Secrets) -> Model {
        for reason in self.missing_parts() {
            self.info.add_incomplete(reason);
        }
        self.into_model(secrets)
    }

    pub fn into_model(mut self, secrets: &mut Secrets) -> Model {
        let mut instances = Instances::new(self.changes);
        self.drift.into_iter().for_each(|drift| instances.add_drift(drift));
        instances.add_refreshed(&self.refreshed, self.info.format);
        sensitive::hide(&mut instances.all, &mut self.info, secrets);
        let mut model = Model::new(instances.all, Graph::default());
        model.plan = Some(self.info);
        model.gaps = self.gaps;
        model
    }

    fn missing_parts(&self) -> Vec<Incomplete> {
        // A plan that failed, or has only deferred changes, is not expected to have an end.
        if self.info.has_failed() || (!self.has_end && !self.has_changes() && !self.info.incomplete.is_empty()) {
            return Vec::new();
        }
        // A paste that stops between two resources looks just like a fragment, and so is taken for one.
        let shows_nothing = !self.has_changes() && self.drift.is_empty();
        if !self.has_end && (shows_nothing || (self.has_start && self.is_cut)) {
            return vec![Incomplete::CutShort];
        }
        let mut reasons = Vec::new();
        if self.has_end {
            reasons = counts::disagreements(self.info.summary.as_deref(), &self.changes, self.info.invocations.len());
        }
        if self.is_cut {
            reasons.push(Incomplete::BrokenBlock);
        }
        if !self.has_start {
            reasons.push(Incomplete::NoStart);
        }
        if !self.has_end {
            reasons.push(Incomplete::NoEnd);
        }
        reasons
    }
}

struct Instances {
    all: Vec<Instance>,
    live: FxHashMap<Address, usize>,
}

impl Instances {
    fn new(all: Vec<Instance>) -> Instances {
        let live = all.iter().enumerate().filter(|(_, instance)| !instance.is_deposed());
        Instances { live: live.map(|(index, instance)| (instance.address.clone(), index)).collect(), all }
    }

    fn find(&mut self, address: &str) -> Option<&mut Planned> {
        self.all.get_mut(*self.live.get(address)?)?.planned.as_mut()
    }

    fn add_unchanged(&mut self, address: Address, object: Value) {
        self.live.insert(address.clone(), self.all.len());
        let planned = Planned { before: object.clone().into(), after: object.into(), ..Planned::default() };
        self.all.push(Instance::from_plan(address, planned));
    }

    fn add_drift(&mut self, Header { address, kind, planned: mut drift, .. }: Header) {
        let is_deleted = kind == Kind::DriftDeleted;
        if !self.live.contains_key(&address) {
            self.add_unchanged(address.clone(), if is_deleted { Value::Null } else { drift.after.clone() });
        }
        if let Some(planned) = self.find(address.as_str()) {
            if planned.action == Action::Update && !is_deleted {
                add_left_alone(planned, &drift.after);
            }
            let saved = drift.before;
            planned.drift = Some(if is_deleted { Drift::Deleted { saved } } else { Drift::Changed { saved } });
            planned.moved_from = planned.moved_from.take().or(drift.moved_from);
            planned.unread.append(&mut drift.unread);
        }
    }

    fn add_refreshed(&mut self, refreshed: &[(&str, &str)], format: PlanFormat) {
        // Terraform 0.11 leaves the module out of a refresh line, so with modules about it may mean any of them.
        if format == PlanFormat::LegacyText && self.all.iter().any(|instance| !instance.address.module().is_empty()) {
            return;
        }
        // Refreshes end in any order. Of a data source's two lines, the one with the id is kept.
        let mut refreshed = refreshed.to_vec();
        refreshed.sort_unstable_by(|a, b| a.0.cmp(b.0).then(b.1.cmp(a.1)));
        refreshed.dedup_by_key(|(address, _)| *address);
        for (address, id) in refreshed {
            match self.find(address) {
                Some(planned) if planned.action == Action::Create => {
                    planned.drift.get_or_insert_with(|| Drift::Deleted { saved: with_id(Value::hidden(), id).into() });
                }
                Some(planned) if planned.before.get("id").is_hidden() => {
                    planned.before = with_id(&planned.before, id).into();
                    if planned.after.get("id").is_hidden() && !planned.action.is_replace() {
                        planned.after = with_id(&planned.after, id).into();
                    }
                }
                Some(_) => {}
                None => Address::parse(address)
                    .into_iter()
                    .for_each(|address| self.add_unchanged(address, with_id(Value::hidden(), id))),
            }
        }
    }
}

/// An update hides the attributes that it leaves alone. The note on outside changes has the value of some.
fn add_left_alone(update: &mut Planned, refreshed: &Value) {
    let mut left_alone = refreshed.as_map().map_or(&[][..], Map::entries).to_vec();
    left_alone.retain(|(name, _)| update.before.get(name).is_hidden() && update.after.get(name).is_hidden());
    for side in [&mut update.before, &mut update.after] {
        if let Some(shown) = side.as_map() {
            let all = Map::from([shown.entries(), &left_alone].concat()).with_partial(shown.is_partial());
            *side = Value::Map(all).into();
        }
    }
}

fn with_id(partial: &Value, id: &str) -> Value {
    let members = partial.as_map().map_or(&[][..], Map::entries).iter().cloned();
    let id = (!id.is_empty()).then(|| ("id".into(), id.into()));
    Value::Map(members.chain(id).collect::<Map>().with_partial(true))
}
