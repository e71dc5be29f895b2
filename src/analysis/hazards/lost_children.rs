//! Children that the plan leaves alone, but that disappear with their parent.

use rustc_hash::FxHashSet;

use super::kinship::Kin;
use super::switches::{self, Position};
use crate::analysis::changed::changed;
use crate::analysis::order::Operation;
use crate::analysis::{Analysis, keys, objects};
use crate::catalog::{self, Fate, SwitchEffect, Trait};
use crate::model::{Action, InstanceId, Model};
use crate::value::{Sameness, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LostChild {
    pub child: InstanceId,
    pub parent: InstanceId,
    /// The child's argument that names the parent. Of a list, only the parent's entry goes.
    pub attribute: &'static str,
    /// False if it hangs on an unknown value coming back the same, on the location or a condition, or is inferred from an id.
    pub certain: bool,
    /// Whether the child is in the parent's account and region. Never `Different`.
    pub location: Sameness,
    pub condition: Option<LossCondition>,
}

/// A setting of the parent that may spare the child.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LossCondition {
    /// The input does not show this switch. Where it is off, the parent's delete fails instead.
    IfForced(&'static str),
    /// The parent's delete is soft, and its successor may be the same object recovered.
    UnlessRecovered,
}

impl LostChild {
    /// An attribute of the parent that is new after each replacement and stays through an update.
    pub fn trigger(&self, model: &Model) -> &'static str {
        // A replaced object's id is planned as unknown, which is change enough. A role's serial makes the intent plain.
        let has_serial = model[self.parent].before().get("unique_id").as_str().is_some();
        if has_serial { "unique_id" } else { "id" }
    }
}

pub fn lost_children(analysis: &Analysis) -> Vec<LostChild> {
    let (model, kinship) = (analysis.model, analysis.kinship().all());
    let has = |kin: &Kin, wanted| catalog::has_trait(model[kin.child].resource_type(), wanted);
    // An exclusive list beside real attachments only watches over them.
    let with_grants: FxHashSet<InstanceId> =
        kinship.iter().filter(|kin| has(kin, Trait::Grant)).map(|kin| kin.parent).collect();
    let only_watches = |kin: &Kin| has(kin, Trait::DeleteKeeps) && with_grants.contains(&kin.parent);
    let candidates = kinship.iter().filter(|kin| matches!(kin.fate, Fate::Gone | Fate::Forced) && !only_watches(kin));
    candidates.filter_map(|kin| lost_child(analysis, kin)).collect()
}

fn lost_child(analysis: &Analysis, kin: &Kin) -> Option<LostChild> {
    let is_left_alone = stays_behind(analysis, kin)?;
    let position = |effect| switches::position(analysis, kin.parent, effect);
    if position(SwitchEffect::Refuses) == Position::On {
        return None;
    }
    let condition = if kin.fate == Fate::Forced {
        let Position::Unseen(switch) = position(SwitchEffect::Forces) else { return None };
        Some(LossCondition::IfForced(switch))
    } else if position(SwitchEffect::Recovers) == Position::On && analysis.model[kin.parent].action().is_replace() {
        Some(LossCondition::UnlessRecovered)
    } else {
        None
    };
    let certain = is_left_alone && kin.certain && kin.location == Sameness::Same && condition.is_none();
    Some(LostChild {
        child: kin.child,
        parent: kin.parent,
        attribute: kin.attribute,
        certain,
        location: kin.location,
        condition,
    })
}

/// `None` if the apply writes the child again or lets it go, else whether it is certain not to.
fn stays_behind(analysis: &Analysis, kin: &Kin) -> Option<bool> {
    let (model, child) = (analysis.model, &analysis.model[kin.child]);
    let after = objects::staying(model, kin.child)?;
    if child.action() == Action::NoOp {
        return Some(true);
    }
    let (had, has) = (child.before().get(kin.attribute), child.after().get(kin.attribute));
    if has.has_unknown() {
        return comes_back(analysis, kin).then_some(false);
    }
    if had != has && !keys::values_at(&after, kin.attribute).contains(&kin.handle) {
        return None;
    }
    // An update sends only the difference of a list, but writes a single value whole.
    let (destroy, write) = (Operation::Destroy(kin.parent), Operation::Write(kin.child));
    let is_rewritten = after.get(kin.attribute).as_items().is_none()
        && catalog::has_trait(child.resource_type(), Trait::Idempotent)
        && (!analysis.order().knows(kin.child) || analysis.order().precedes(destroy, write));
    let is_settled = |value: &Value| !value.has_unknown();
    match is_rewritten {
        // Terraform skips an update whose unknown values turn out as they were.
        true if !changed(model, kin.child).real.iter().any(|attribute| is_settled(attribute.after)) => {
            comes_back(analysis, kin).then_some(false)
        }
        true => None,
        false => Some(true),
    }
}

/// Whether the parent is replaced under the same name.
fn comes_back(analysis: &Analysis, kin: &Kin) -> bool {
    let parent = &analysis.model[kin.parent];
    let naming = objects::naming_attributes(parent.resource_type());
    let is_kept = |name: &&str| {
        let (before, after) = (parent.before().get(name), parent.after().get(name));
        before == after
            || (after.has_unknown()
                && analysis.model.is_written(kin.parent, name) == Some(false)
                && Some(name) != naming.first())
    };
    parent.action().is_replace() && !naming.is_empty() && naming.iter().all(is_kept)
}
