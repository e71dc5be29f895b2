//! Writes what the refresh found as a plan, in which the saved state is "before" and the real objects are "after".
//!
//! An object that somebody edited outside Terraform becomes an update, and one that somebody deleted becomes a delete.

use rustc_hash::FxHashSet;

use super::noise::NoiseFilter;
use crate::analysis::Analysis;
use crate::analysis::changed::same_but_for_blanks_and_zeros;
use crate::catalog::grants;
use crate::model::{Action, Drift, Graph, Instance, InstanceId, Model, PlanInfo, Planned};
use crate::value::Value;

pub struct RefreshPlan {
    pub model: Model,
    /// For each instance of `model`, in order, its id in the original plan.
    original_ids: Vec<InstanceId>,
    /// The instances of the original plan whose drift the apply undoes in full.
    restored: FxHashSet<InstanceId>,
}

impl RefreshPlan {
    /// `None` if the refresh found nothing.
    pub fn new(analysis: &Analysis) -> Option<RefreshPlan> {
        let original = analysis.model;
        let plan_info = original.plan.as_ref()?;
        let drifted = original.instances().filter(|(_, instance)| has_drift(instance));
        let drifted_types: FxHashSet<&str> = drifted.map(|(_, instance)| instance.resource_type()).collect();
        if drifted_types.is_empty() {
            return None;
        }
        let grants_have_drifted = drifted_types.iter().any(|resource_type| lists_grants(resource_type));
        let mut noise_filter = NoiseFilter::new(analysis, &drifted_types);

        let mut instances = Vec::new();
        let mut original_ids = Vec::new();
        let mut restored = FxHashSet::default();
        for (id, instance) in original.instances() {
            // Unchanged resources are needed only to compare grants, since one may still give what another lost.
            let is_needed = has_drift(instance) || (grants_have_drifted && helps_to_compare_grants(instance));
            if !is_needed || is_yet_to_be_created(instance) {
                continue;
            }
            let change = RefreshChange::new(id, instance, &mut noise_filter);
            if change.as_ref().is_some_and(|change| change.is_undone_by_apply(instance)) {
                restored.insert(id);
            }
            original_ids.push(id);
            instances.push(refreshed_instance(instance, change));
        }

        let mut model = Model::new(instances, Graph::default());
        model.providers = original.providers.clone();
        let incomplete = plan_info.incomplete.clone();
        model.plan = Some(PlanInfo { format: plan_info.format, incomplete, ..PlanInfo::default() });
        Some(RefreshPlan { model, original_ids, restored })
    }

    pub fn original_id(&self, id: InstanceId) -> InstanceId {
        self.original_ids.get(id.index()).copied().unwrap_or(id)
    }

    /// Whether the apply puts the object back as it was saved.
    pub fn is_restored(&self, original_id: InstanceId) -> bool {
        self.restored.contains(&original_id)
    }
}

/// What the refresh found of one object.
struct RefreshChange<'m> {
    action: Action,
    /// The object as the last apply left it.
    saved: Value,
    /// The object's entry in the original plan.
    planned: &'m Planned,
}

impl<'m> RefreshChange<'m> {
    /// `None` for an instance that only the config has.
    fn new(id: InstanceId, instance: &'m Instance, noise_filter: &mut NoiseFilter) -> Option<Self> {
        let planned = instance.planned.as_ref()?;
        let (action, saved) = match &planned.drift {
            Some(Drift::Deleted { saved }) => (Action::Delete, Value::clone(saved)),
            Some(Drift::Changed { saved }) => (Action::Update, noise_filter.saved_without_noise(id, saved)),
            None => (Action::NoOp, instance.before().clone()),
        };
        Some(RefreshChange { action, saved, planned })
    }

    /// Whether the apply creates the deleted object again, or sets every attribute that drifted back to its saved
    /// value.
    fn is_undone_by_apply(&self, instance: &Instance) -> bool {
        if self.action == Action::Delete {
            return instance.action() == Action::Create;
        }
        if self.action != Action::Update || instance.action() == Action::NoOp {
            return false;
        }
        let Some(saved_attributes) = self.saved.as_map() else { return false };
        saved_attributes.iter().all(|(name, saved)| {
            let has_not_drifted = saved == instance.before().get(name);
            has_not_drifted || same_but_for_blanks_and_zeros(saved, instance.after().get(name))
        })
    }
}

/// The instance for the refresh plan.
fn refreshed_instance(instance: &Instance, change: Option<RefreshChange>) -> Instance {
    let refreshed = instance.before();
    let planned = change.map(|change| Planned {
        // Nothing may be left of an update once the noise is taken out.
        action: if change.saved == *refreshed { Action::NoOp } else { change.action },
        before: change.saved.into(),
        after: refreshed.clone().into(),
        identity: Value::clone(&change.planned.identity).into(),
        deposed: change.planned.deposed.clone(),
        ..Planned::default()
    });
    Instance {
        address: instance.address.clone(),
        provider: instance.provider.clone(),
        guard: instance.guard.clone(),
        // The config describes the real object only if the apply has nothing to change in it.
        declared: if instance.action() == Action::NoOp { instance.declared.clone() } else { None },
        planned,
    }
}

fn has_drift(instance: &Instance) -> bool {
    instance.planned.as_ref().is_some_and(|planned| planned.drift.is_some())
}

/// Whether the plan has the instance, but the state never had it.
fn is_yet_to_be_created(instance: &Instance) -> bool {
    instance.planned.is_some() && !has_drift(instance) && instance.before().is_null()
}

fn lists_grants(resource_type: &str) -> bool {
    grants::grants_of(resource_type).next().is_some()
}

/// Whether an instance lists grants, is an entity that they may name, or shows the account.
fn helps_to_compare_grants(instance: &Instance) -> bool {
    let resource_type = instance.address.catalog_type();
    lists_grants(resource_type)
        || grants::entity_row(resource_type).is_some()
        || resource_type == "data.aws_caller_identity"
}
