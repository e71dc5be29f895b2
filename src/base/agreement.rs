//! How well an older version of the config agrees with the state that the plan starts from.
//!
//! The true base differs from today's config in just what the plan changes. Drift, and a value that a provider reads
//! back in another form, count against every version alike, and so do not decide between them.

use super::compare::{Comparison, Difference, Plan, Planned, argument, declared, provider_setting};
use super::instances::{Instances, Presence};
use super::words::{ChangedWords, Words};
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Drift, Instance, InstanceId};
use crate::value::{Map, Text, Value};

/// The score of one older version. The fewer mismatches it has, the likelier it is the base.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Agreement {
    /// Planned changes that the edits since this version account for.
    pub explained: usize,
    /// Instances that the plan creates, deletes or moves, though those edits do not.
    pub unexplained_instances: usize,
    /// Attributes that the plan changes, though those edits do not.
    pub unexplained_attributes: usize,
    /// What those edits change and the plan does not, so that they have been applied already.
    pub already_applied: usize,
    /// Words of changed values that those edits do not account for. They tell two edits of one policy apart.
    pub unaccounted_words: usize,
}

impl Agreement {
    pub fn mismatches(self) -> usize {
        self.unexplained_instances + self.unexplained_attributes + self.already_applied
    }

    /// Lower is better.
    pub fn rank(self) -> (usize, usize) {
        (self.mismatches(), self.unaccounted_words)
    }

    fn count_instance(&mut self, is_explained: bool) {
        if is_explained {
            self.explained += 1;
        } else {
            self.unexplained_instances += 1;
        }
    }
}

/// A value that the plan changes, and that the config gives.
struct ChangedValue<'a> {
    instance: &'a Instance,
    /// `None` in a module that could not be read, where the arguments of the call stand for all attributes.
    attribute: Option<&'a Text>,
    words: ChangedWords,
}

/// What the plan shows of the state, prepared once for all the versions that are scored against it.
pub struct State<'a> {
    plan: &'a Plan<'a>,
    today: &'a Instances<'a>,
    changed_values: Vec<ChangedValue<'a>>,
    /// Whether an instance that the plan does not mention is one that it leaves alone. With `-target`, it is not.
    is_silence_unchanged: bool,
}

impl<'a> State<'a> {
    pub fn new(plan: &'a Plan<'a>, today: &'a Instances<'a>) -> State<'a> {
        let mut changed_values = Vec::new();
        for (_, instance, planned) in plan.model.changes() {
            if matches!(planned.action, Action::Update | Action::Replace { .. }) {
                add_changed_values(instance, today, &mut changed_values);
            }
        }
        let evidence = plan.model.evidence();
        // Plan text that has refresh lines mentions every instance that it looked at, so the others were not targeted.
        let lists_unchanged = plan.model.instances().any(|(_, it)| it.planned.is_some() && it.change().is_none());
        let is_silence_unchanged = evidence.shows_every_change() && evidence.hides_unchanged() && !lists_unchanged;
        State { plan, today, changed_values, is_silence_unchanged }
    }

    pub fn agreement(&self, older: &Instances) -> Agreement {
        let comparison = Comparison::new(self.plan, older, self.today);
        let mut agreement = Agreement::default();
        self.count_instances(older, &mut agreement);
        for value in &self.changed_values {
            count_value(&comparison, value, &mut agreement);
        }
        // That the plan lacks a change shows that an edit is applied only if the plan is complete.
        if self.plan.model.evidence().shows_every_change() {
            self.count_applied(&comparison, &mut agreement);
        }
        agreement
    }

    /// Scores which instances the version has. The true base lacks those that the plan creates, and has all others.
    fn count_instances(&self, older: &Instances, agreement: &mut Agreement) {
        for (_, instance) in self.plan.model.instances() {
            let Some(planned) = &instance.planned else { continue };
            // No edit is behind a deposed object or one that was deleted by hand, so they say nothing about a version.
            let was_deleted_outside = matches!(planned.drift, Some(Drift::Deleted { .. }));
            if !instance.address.is_managed() || planned.deposed.is_some() || was_deleted_outside {
                continue;
            }
            let is_new = planned.action == Action::Create || planned.imported.is_some();
            let is_leaving = matches!(planned.action, Action::Delete | Action::Forget) || planned.moved_from.is_some();
            match older.presence(planned.moved_from.as_ref().unwrap_or(&instance.address)) {
                Presence::Possible(_) | Presence::InUnreadModule(_) if !is_new && !is_leaving => {}
                Presence::Possible(_) | Presence::InUnreadModule(_) => self.count_by_keys(instance, older, agreement),
                Presence::Declared(_) if is_new => agreement.count_instance(false),
                Presence::Absent if is_new => agreement.count_instance(true),
                Presence::Declared(_) if is_leaving => agreement.count_instance(true),
                Presence::Absent if is_leaving => agreement.count_instance(false),
                Presence::Declared(_) => {}
                Presence::Absent => agreement.already_applied += 1,
            }
        }
    }

    /// An instance comes or goes in a block whose keys the config does not show. All that can be told is whether
    /// anything that might decide them was edited.
    fn count_by_keys(&self, instance: &Instance, older: &Instances, agreement: &mut Agreement) {
        let comparison = Comparison::new(self.plan, older, self.today);
        if comparison.existence(&instance.address) > Difference::None
            || comparison.remote_calls(&instance.address) > Difference::None
        {
            agreement.explained += 1;
        } else {
            agreement.unexplained_attributes += 1;
        }
    }

    /// Counts the edits since a version that the state already has: a removed resource that the plan does not delete,
    /// or an edited argument that it does not change. They show that the version is older than the base.
    fn count_applied(&self, comparison: &Comparison, agreement: &mut Agreement) {
        for (_, older) in comparison.old.model.instances() {
            if !older.address.is_managed() || !older.guard.is_always() {
                continue;
            }
            let planned = self.plan.find(&older.address).filter(|instance| instance.planned.is_some());
            let address = planned.map_or(&older.address, |instance| &instance.address);
            match (self.today.presence(address), planned) {
                (Presence::Absent, None) => agreement.already_applied += 1,
                (Presence::Declared(id), None) if self.is_silence_unchanged => {
                    agreement.already_applied += self.applied_arguments(comparison, older, id, None);
                }
                (Presence::Declared(id), Some(instance))
                    if matches!(instance.action(), Action::NoOp | Action::Update) =>
                {
                    agreement.already_applied += self.applied_arguments(comparison, older, id, planned);
                }
                _ => {}
            }
        }
    }

    /// How many arguments of one instance are edited and yet not planned. One in `ignore_changes` is never planned, and
    /// so does not count. `id` is the instance in today's config.
    fn applied_arguments(
        &self,
        comparison: &Comparison,
        older: &Instance,
        id: InstanceId,
        planned: Option<&Instance>,
    ) -> usize {
        let today = &self.today.model[id];
        let mut count = 0;
        for (name, value) in declared(today).as_map().into_iter().flat_map(Map::iter) {
            let old_value = argument(older, name);
            // Writing out a default changes nothing.
            if value.is_null() || old_value.is_null() || comparison.values(old_value, value, None) != Difference::Proved
            {
                continue;
            }
            let is_planned =
                planned.is_some_and(|instance| instance.change().is_some() && Planned::of(instance, name).is_changed());
            if !is_planned && !self.today.ignores(today, name) {
                count += 1;
            }
        }
        count
    }
}

/// Collects the values of one update or replacement that an edit would have to account for.
fn add_changed_values<'a>(instance: &'a Instance, today: &Instances, values: &mut Vec<ChangedValue<'a>>) {
    let declared_today = match today.presence(&instance.address) {
        Presence::Declared(id) | Presence::Possible(id) => &today.model[id],
        Presence::InUnreadModule(arguments) => {
            let today = Words::of_config(&[arguments], today);
            let words =
                ChangedWords { before: Words::of(instance.before()), after: Words::of(instance.after()), today };
            return values.push(ChangedValue { instance, attribute: None, words });
        }
        Presence::Absent => return,
    };
    // What the last apply left, so that drift is not taken for something to explain.
    let applied = match instance.planned.as_ref().and_then(|planned| planned.drift.as_ref()) {
        Some(Drift::Changed { saved }) => Some(&**saved),
        _ => None,
    };
    let (Some(old_object), Some(new_object)) = (instance.before().as_map(), instance.after().as_map()) else { return };
    for (name, before, after) in old_object.beside(new_object) {
        let before = applied.map(|saved| saved.get(name)).filter(|saved| !saved.is_hidden()).unwrap_or(before);
        // A value that is known only after apply may well follow from another change.
        let is_changed = Planned::of(instance, name).is_changed() && before != after && !after.is_unknown();
        if is_changed && !(before.is_blank() && after.is_blank()) {
            let today = config_words(today, declared_today, name);
            let words = ChangedWords { before: Words::of(before), after: Words::of(after), today };
            values.push(ChangedValue { instance, attribute: Some(name), words });
        }
    }
}

/// The words of an argument, with those of a provider setting that goes into it, such as `default_tags`.
fn config_words(config: &Instances, instance: &Instance, attribute: &str) -> Words {
    let mut values: Vec<&Value> = vec![argument(instance, attribute)];
    for setting in catalog::provider_defaults(instance.resource_type(), attribute) {
        values.push(provider_setting(config.model, instance, setting));
    }
    Words::of_config(&values, config)
}

/// Scores whether the edits since a version account for one changed value. Where a side does not declare the instance,
/// the arguments of the remote module calls around it are compared instead.
fn count_value(comparison: &Comparison, value: &ChangedValue, agreement: &mut Agreement) {
    let ChangedValue { instance, attribute, words } = value;
    let old_address =
        instance.planned.as_ref().and_then(|planned| planned.moved_from.as_ref()).unwrap_or(&instance.address);
    let declared_pair = comparison.old.find(old_address).zip(comparison.new.find(&instance.address));
    let (is_explained, old_words) = match (attribute, declared_pair) {
        (Some(name), Some((old, new))) => {
            let is_written = !argument(old, name).is_null() || !argument(new, name).is_null();
            if !is_written && !may_have_been_written(instance, name) {
                return;
            }
            let old_words = config_words(comparison.old, old, name);
            let differs = comparison.attribute(old, new, name, None) >= Difference::Possible;
            (comparison.stops_ignoring(old, new, name) || (differs && !words.contradict(&old_words)), old_words)
        }
        _ => {
            let arguments: Vec<&Value> =
                comparison.old.remote_calls(old_address).into_iter().map(|(_, call)| call).collect();
            (
                comparison.remote_calls(&instance.address) >= Difference::Possible,
                Words::of_config(&arguments, comparison.old),
            )
        }
    };
    if is_explained {
        agreement.explained += 1;
        agreement.unaccounted_words += words.unaccounted(&old_words);
    } else {
        // An older value that is not the state's either must not count for more than no edit at all.
        agreement.unexplained_attributes += 1;
        agreement.unaccounted_words += words.unaccounted(&words.today);
    }
}

/// Whether an attribute that neither version writes may change because a still older one did. A new object gets other
/// defaults and computed values in any case.
fn may_have_been_written(instance: &Instance, name: &str) -> bool {
    let resource_type = instance.resource_type();
    let is_forced = instance.planned.as_ref().is_some_and(|planned| planned.is_forced_by(name));
    let is_argument = catalog::attribute_kind(resource_type, name) != Some(AttributeKind::Computed);
    !catalog::provider_defaults(resource_type, name).is_empty()
        || (is_argument && (is_forced || instance.action() == Action::Update))
}
