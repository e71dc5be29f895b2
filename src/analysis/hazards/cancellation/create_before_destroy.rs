//! Finds the grants that cancel themselves when they are replaced under `create_before_destroy`.
//!
//! If the new attachment has the role and the policy of the old one, creating it does nothing, since the policy is
//! already attached. Destroying the old one then detaches the policy.

use super::{Cancellation, CancellationCertainty};
use crate::analysis::Analysis;
use crate::analysis::objects::{self, LOCATION_ARGUMENTS, Name};
use crate::catalog::{self, Trait};
use crate::model::{Action, Instance, InstanceId};
use crate::value::Sameness;

pub fn find(analysis: &Analysis) -> Vec<Cancellation> {
    analysis.model.changes().filter_map(|(id, ..)| cancellation_by_itself(analysis, id)).collect()
}

fn cancellation_by_itself(analysis: &Analysis, id: InstanceId) -> Option<Cancellation> {
    let model = analysis.model;
    let instance = &model[id];
    let planned = instance.planned.as_ref()?;
    let creates_first = planned.action == Action::Replace { create_first: true, keeps_old: false };
    if !creates_first || !is_idempotent_grant(instance.resource_type()) {
        return None;
    }
    // The new grant is then on the parent's replacement, where the destroy does not remove it.
    if analysis.children_of_destroyed().has_destroyed_parent(id) {
        return None;
    }

    // A change to any argument that names a grant forces its replacement. So the other arguments are known to stay the
    // same, even where plan text hides them.
    let forcing_attributes: Vec<&str> = planned.replace_paths.iter().filter_map(|path| path.attribute()).collect();
    if gets_a_generated_name(instance, &forcing_attributes) {
        return None;
    }
    // With no forcing attribute, as under `-replace`, the new grant is the old one. If one really changes, the new
    // grant is another, and the destroy leaves it alone.
    let certainty = if forcing_attributes.is_empty() {
        CancellationCertainty::Certain
    } else if forcing_attributes.iter().all(|attribute| may_keep_its_value(analysis, id, attribute)) {
        CancellationCertainty::IfUnchanged
    } else {
        return None;
    };
    let grant = Name::identities(instance.resource_type(), &objects::before(model, id)).first()?.words();
    Some(Cancellation { remover: id, declarer: id, certainty, argument: None, grant })
}

/// Whether creating a grant of this type succeeds although it already exists. Otherwise the apply stops there.
fn is_idempotent_grant(resource_type: &str) -> bool {
    catalog::has_trait(resource_type, Trait::Grant) && catalog::has_trait(resource_type, Trait::Idempotent)
}

/// Whether the provider makes up a new name for the replacement, as for an inline policy without `name`. The new
/// object is then another grant. An unknown `project` or `region` does not count, since it is filled in as before.
fn gets_a_generated_name(instance: &Instance, forcing_attributes: &[&str]) -> bool {
    objects::naming_attributes(instance.resource_type()).iter().any(|attribute| {
        !forcing_attributes.contains(attribute)
            && !LOCATION_ARGUMENTS.contains(attribute)
            && instance.after().get(attribute).has_unknown()
    })
}

/// Whether an attribute is unknown only because a data source is read during apply, which usually changes nothing.
fn may_keep_its_value(analysis: &Analysis, id: InstanceId, attribute: &str) -> bool {
    let model = analysis.model;
    if !model[id].after().get(attribute).has_unknown() {
        return false;
    }
    let before = objects::before(model, id);
    let after = objects::after(model, id);
    if before.get(attribute).compare(after.get(attribute)) == Sameness::Different {
        return false;
    }
    let sources = analysis.unknown_sources(id, attribute, &analysis.trails(id, attribute));
    !sources.is_empty() && sources.iter().all(|source| model[source.instance].action() == Action::Read)
}
