//! Finds the children that the plan does not destroy, but that disappear with their parent.
//!
//! When an `aws_s3_bucket` is replaced under the same name, its `aws_s3_bucket_policy` still has the right `bucket`, so
//! Terraform plans no change for it. The real policy goes with the old bucket, and is missing until the next apply.

use rustc_hash::FxHashSet;

use super::children::ChildAndParent;
use super::switches::{self, SwitchState};
use crate::analysis::changed::changed;
use crate::analysis::order::Operation;
use crate::analysis::{Analysis, keys, objects};
use crate::catalog::{self, Fate, SwitchEffect, Trait};
use crate::model::{Action, InstanceId, Model};
use crate::value::{Sameness, Value};

/// A child that stays in the state while its real object disappears with its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LostChild {
    pub child: InstanceId,
    pub parent: InstanceId,
    /// The child's argument that names the parent. If it is a list, only the parent's element is lost.
    pub attribute: &'static str,
    /// False if the loss depends on `location`, on `condition` or on a value that is known after apply, and if the
    /// parent is only guessed from the child's id.
    pub certain: bool,
    /// Whether the child is in the parent's account and region. Never `Different`.
    pub location: Sameness,
    pub condition: Option<LossCondition>,
}

/// A setting of the parent that may spare the child.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LossCondition {
    /// The child is lost if this switch, such as `force_destroy`, is on. The input does not show it. If it is off, the
    /// parent's delete fails instead.
    IfForced(&'static str),
    /// The parent's delete is soft, and its replacement may be the same object recovered, with the child in it.
    UnlessRecovered,
}

impl LostChild {
    /// The parent's attribute to name in `replace_triggered_by`: one that changes with each replacement, and not with
    /// an update.
    pub fn trigger(&self, model: &Model) -> &'static str {
        // `id` always works, since a replacement plans it as unknown. But a role's id is its name, which stays the
        // same, so `unique_id` shows a reader better what is meant.
        let has_unique_id = model[self.parent].before().get("unique_id").as_str().is_some();
        if has_unique_id { "unique_id" } else { "id" }
    }
}

/// Whether the apply fails to put a child back after its parent is destroyed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LeftBehind {
    /// The apply writes the child again, destroys it, or points it at another parent.
    No,
    /// Terraform skips the child's update if the values that are known after apply turn out as they were.
    IfValuesStay,
    Yes,
}

pub fn find(analysis: &Analysis) -> Vec<LostChild> {
    let model = analysis.model;
    let pairs = analysis.children_of_destroyed().pairs();
    let parents_with_grants: FxHashSet<InstanceId> =
        pairs.iter().filter(|pair| child_has_trait(model, pair, Trait::Grant)).map(|pair| pair.parent).collect();

    let mut lost_children = Vec::new();
    // A child with any other fate outlives its parent, or makes the parent's delete fail.
    for pair in pairs.iter().filter(|pair| matches!(pair.fate, Fate::Gone | Fate::Forced)) {
        // Beside real attachments, a resource such as `aws_iam_role_policy_attachments_exclusive` only repeats them.
        // Their loss is reported, and it has nothing else to lose.
        if child_has_trait(model, pair, Trait::DeleteKeeps) && parents_with_grants.contains(&pair.parent) {
            continue;
        }
        lost_children.extend(as_lost_child(analysis, pair));
    }
    lost_children
}

fn child_has_trait(model: &Model, pair: &ChildAndParent, wanted: Trait) -> bool {
    catalog::has_trait(model[pair.child].resource_type(), wanted)
}

/// Returns `None` if the apply puts the child back, or if the parent's delete fails and so takes nothing with it.
fn as_lost_child(analysis: &Analysis, pair: &ChildAndParent) -> Option<LostChild> {
    let left_behind = is_left_behind(analysis, pair);
    if left_behind == LeftBehind::No {
        return None;
    }
    // A setting such as deletion protection makes the parent's delete fail.
    if switches::state(analysis, pair.parent, SwitchEffect::Refuses) == SwitchState::On {
        return None;
    }
    let condition = if pair.fate == Fate::Forced {
        // With the switch on, the fate would be `Gone`. With it off, the child blocks the delete.
        let SwitchState::Unknown(switch) = switches::state(analysis, pair.parent, SwitchEffect::Forces) else {
            return None;
        };
        Some(LossCondition::IfForced(switch))
    } else if may_be_recovered(analysis, pair.parent) {
        Some(LossCondition::UnlessRecovered)
    } else {
        None
    };
    Some(LostChild {
        child: pair.child,
        parent: pair.parent,
        attribute: pair.attribute,
        certain: left_behind == LeftBehind::Yes && pair.is_proved() && condition.is_none(),
        location: pair.location,
        condition,
    })
}

/// Whether creating the parent's replacement may bring the soft-deleted parent back, as with an Azure key vault.
fn may_be_recovered(analysis: &Analysis, parent: InstanceId) -> bool {
    analysis.model[parent].action().is_replace()
        && switches::state(analysis, parent, SwitchEffect::Recovers) == SwitchState::On
}

fn is_left_behind(analysis: &Analysis, pair: &ChildAndParent) -> LeftBehind {
    let model = analysis.model;
    let child = &model[pair.child];
    let Some(object_after) = objects::staying(model, pair.child) else { return LeftBehind::No };
    if child.action() == Action::NoOp {
        return LeftBehind::Yes;
    }

    // From here on, the child is updated in place.
    let argument_after = child.after().get(pair.attribute);
    if argument_after.has_unknown() {
        return left_behind_if_update_is_skipped(model, pair.parent);
    }
    // If the update points the child at another parent, it no longer needs the old one.
    let is_argument_changed = child.before().get(pair.attribute) != argument_after;
    if is_argument_changed && !keys::values_at(&object_after, pair.attribute).contains(&pair.parent_name) {
        return LeftBehind::No;
    }
    if !update_restores_child(analysis, pair, &object_after) {
        return LeftBehind::Yes;
    }
    // A known change makes sure that the update runs, and so restores the child.
    let has_known_change = changed(model, pair.child).real.iter().any(|attribute| !attribute.after.has_unknown());
    if has_known_change { LeftBehind::No } else { left_behind_if_update_is_skipped(model, pair.parent) }
}

/// Whether the child's update, if it runs, writes the whole child again after the parent is destroyed.
fn update_restores_child(analysis: &Analysis, pair: &ChildAndParent, object_after: &Value) -> bool {
    // For a list of parents, an update sends only the elements that differ.
    let is_list = object_after.get(pair.attribute).as_items().is_some();
    if is_list || !child_has_trait(analysis.model, pair, Trait::Idempotent) {
        return false;
    }
    // A child nearly always refers to its parent, so that is assumed where the input does not show dependencies.
    let order = analysis.order();
    !order.knows(pair.child) || order.precedes(Operation::Destroy(pair.parent), Operation::Write(pair.child))
}

/// The answer for a child whose update depends on values that are known after apply. Those can only turn out as they
/// were if the parent gets its old name back.
fn left_behind_if_update_is_skipped(model: &Model, parent: InstanceId) -> LeftBehind {
    if is_replaced_under_same_name(model, parent) { LeftBehind::IfValuesStay } else { LeftBehind::No }
}

fn is_replaced_under_same_name(model: &Model, id: InstanceId) -> bool {
    let instance = &model[id];
    let naming_attributes = objects::naming_attributes(instance.resource_type());
    let Some(own_name) = naming_attributes.first() else { return false };
    if !instance.action().is_replace() {
        return false;
    }
    naming_attributes.iter().all(|attribute| {
        let after = instance.after().get(attribute);
        // The provider fills in the same `project` or `region` again, but it makes up a new name.
        let is_provider_default =
            attribute != own_name && after.has_unknown() && model.is_written(id, attribute) == Some(false);
        instance.before().get(attribute) == after || is_provider_default
    })
}
