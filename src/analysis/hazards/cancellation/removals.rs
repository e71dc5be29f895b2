//! Lists the grants that each change removes: all those of a destroyed resource, and those that an update drops.

use rustc_hash::FxHashSet;

use crate::analysis::hazards::grant_identity::{ComparableRows, GrantIdentity, IndexKey, grants_of};
use crate::analysis::{Analysis, objects};
use crate::catalog::{self, ClaimRow, Mode, Trait};
use crate::model::{Action, InstanceId, Model};

/// A change that removes at least one grant.
pub struct Removal {
    pub remover: InstanceId,
    pub grants: Vec<GrantIdentity>,
}

pub fn find<'a>(analysis: &Analysis<'a>, comparable_rows: &mut ComparableRows<'a>) -> Vec<Removal> {
    let mut removals = Vec::new();
    for (remover, ..) in analysis.model.changes() {
        let grants = removed_grants(analysis, remover, comparable_rows);
        if !grants.is_empty() {
            removals.push(Removal { remover, grants });
        }
    }
    removals
}

fn removed_grants<'a>(
    analysis: &Analysis<'a>,
    id: InstanceId,
    comparable_rows: &mut ComparableRows<'a>,
) -> Vec<GrantIdentity> {
    let model = analysis.model;
    let resource_type = model[id].resource_type();
    let is_destroyed = model[id].action().destroys();
    let is_updated = model[id].action() == Action::Update;
    if !(is_destroyed || is_updated) || !catalog::has_trait(resource_type, Trait::Grant) {
        return Vec::new();
    }
    let rows = comparable_rows.of(resource_type);
    // An owner whose update drops another resource's member is in a conflict, which `ownership` reports.
    if is_updated && !is_additive_only(resource_type, rows) {
        return Vec::new();
    }
    // A grant whose parent is destroyed is lost in any case, which `lost_children` reports.
    if analysis.children_of_destroyed().has_destroyed_parent(id) {
        return Vec::new();
    }
    if is_destroyed { removed_by_destroy(model, id, rows) } else { removed_by_update(model, id, rows) }
}

fn is_additive_only(resource_type: &str, rows: &[&'static ClaimRow]) -> bool {
    !rows.is_empty() && catalog::claims_of(resource_type).all(|row| row.mode == Mode::Additive)
}

fn removed_by_destroy(model: &Model, id: InstanceId, rows: &[&'static ClaimRow]) -> Vec<GrantIdentity> {
    let object = objects::before(model, id);
    let mut grants = grants_of(model, id, rows, &object);

    // Plan text shows only the id of an unchanged declarer. An equal id means an equal grant if the id spells out
    // everything that names the grant.
    let object_id = object.get("id").as_str().unwrap_or_default();
    if grants.iter().flat_map(GrantIdentity::name_parts).all(|part| object_id.contains(&part)) {
        grants.extend(GrantIdentity::from_id(model[id].resource_type(), &object));
    }
    grants
}

/// The members that an update takes out of a list, such as `groups` in `aws_iam_user_group_membership`.
fn removed_by_update(model: &Model, id: InstanceId, rows: &[&'static ClaimRow]) -> Vec<GrantIdentity> {
    let object_after = objects::after(model, id);
    // A value that is known after apply may be the very member that seems to go.
    if object_after.has_unknown() {
        return Vec::new();
    }
    let grants_after = grants_of(model, id, rows, &object_after);
    let kept: FxHashSet<IndexKey> = grants_after.iter().map(GrantIdentity::index_key).collect();
    let mut grants = grants_of(model, id, rows, &objects::before(model, id));
    // A grant without an argument is the resource itself, which an update does not remove.
    grants.retain(|grant| grant.argument.is_some() && !kept.contains(&grant.index_key()));
    grants
}
