//! Guesses which change defers a read, for inputs that show no references.
//!
//! Every deferred read goes back to some change that has a reason of its own. If the plan has only one such change, or
//! the data source's arguments contain the name of one, then that is most likely the one.

use rustc_hash::FxHashMap;

use crate::analysis::changed::{changed, leaves};
use crate::model::{Action, InstanceId, Model, Planned, Reason};
use crate::value::Text;

/// The attributes whose values a data source is likely to contain if it refers to the resource.
const NAMING_ATTRIBUTES: [&str; 4] = ["arn", "id", "name", "bucket"];

/// The changes of managed resources that have a reason of their own. An update or a replacement in which every changed
/// attribute is unknown is not among them, because it may only follow from another change.
#[derive(Default)]
pub struct IndependentChanges {
    /// In ascending order, as the plan lists them.
    all: Vec<InstanceId>,
    /// The creates and the replacements among them.
    creating: Vec<InstanceId>,
    /// The first change that has a value in one of its [`NAMING_ATTRIBUTES`].
    by_name: FxHashMap<Text, InstanceId>,
}

impl IndependentChanges {
    pub fn new(model: &Model) -> IndependentChanges {
        let mut changes = IndependentChanges::default();
        for (id, instance, planned) in model.changes() {
            if !instance.address.is_managed() || !has_reason_of_its_own(model, id, planned) {
                continue;
            }
            changes.all.push(id);
            if planned.action.creates() {
                changes.creating.push(id);
            }
            for attribute in NAMING_ATTRIBUTES {
                if let Some(name) = instance.after().get(attribute).as_str() {
                    changes.by_name.entry(name.into()).or_insert(id);
                }
            }
        }
        changes
    }

    pub fn contains(&self, id: InstanceId) -> bool {
        self.all.binary_search(&id).is_ok()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The change that a deferred read most likely waits for, if one stands out.
    pub(super) fn infer_change_behind_read(&self, model: &Model, read: InstanceId) -> Option<InstanceId> {
        // Being the only candidate means something only if no change is missing from the input.
        let shows_every_change = model.evidence().shows_every_change();
        if shows_every_change && let [only_change] = self.all[..] {
            return Some(only_change);
        }

        let arguments = changed(model, read).real;
        if !arguments.iter().any(|argument| argument.after.has_unknown()) {
            let mut values = arguments.iter().flat_map(|argument| leaves(argument.after));
            return values.find_map(|value| self.find_named_by(&value));
        }

        // An unknown value usually comes from a new object. Inside a module it may also come from another read that
        // the module's `depends_on` defers, so no guess is made there.
        let is_in_root_module = model[read].address.module().is_empty();
        match self.creating[..] {
            [only_create] if shows_every_change && is_in_root_module => Some(only_create),
            _ => None,
        }
    }

    /// The change whose object a string names. `arn:aws:s3:::logs/*` names the one with that ARN, or else `logs`.
    fn find_named_by(&self, text: &str) -> Option<InstanceId> {
        let name = text.trim_end_matches(['*', '/', ':']);
        if let Some(&change) = self.by_name.get(name) {
            return Some(change);
        }
        if !text.starts_with("arn:") {
            return None;
        }
        let last_segment = name.rsplit(['/', ':']).next()?;
        self.by_name.get(last_segment).copied()
    }
}

fn has_reason_of_its_own(model: &Model, id: InstanceId, planned: &Planned) -> bool {
    match planned.action {
        Action::NoOp => false,
        Action::Update | Action::Replace { .. } => {
            // A reason such as a taint holds whatever the attributes do.
            let has_reason_beyond_attributes = !matches!(planned.reason, None | Some(Reason::CannotUpdate));
            has_reason_beyond_attributes
                || changed(model, id).real.iter().any(|attribute| !attribute.after.has_unknown())
        }
        _ => true,
    }
}
