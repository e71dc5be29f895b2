//! Reports what a role or user loses when it is replaced under the same name.
//!
//! When a policy is saved, AWS turns the ARN of each role or user in `Principal` into its unique id. The new role has
//! the same ARN but another id. So a bucket policy that names it, and that the plan leaves alone, names nobody until it
//! is saved again.

use rustc_hash::FxHashMap;

use super::difference::Difference;
use super::resource_policy::{Resource, resource_policy_on};
use super::{Comparison, is_covered};
use crate::analysis::access::entity::{AWS_PRINCIPAL, Entity};
use crate::analysis::access::grant::Privilege;
use crate::analysis::access::grant_table::GrantState;
use crate::analysis::access::not_analysed::Reason;
use crate::analysis::access::side::Side;
use crate::analysis::access::source::RowCache;
use crate::analysis::order::Operation;
use crate::catalog::grants::{self, Gives, GrantRow};
use crate::model::{Action, InstanceId};
use crate::policy::{Proof, Uncovered};
use crate::value::Value;

const NOT_SAVED_AGAIN: &str = "it is replaced and gets a new unique id, and this policy is not saved again; \
    policies elsewhere that name its ARN break too";
const MAY_BE_SAVED_TOO_EARLY: &str = "it is replaced and gets a new unique id, and this policy may be saved \
    before that; policies elsewhere that name its ARN break too";

/// The two instances are the same unless the role or user also moves to another address.
#[derive(Clone, Copy)]
struct Replacement {
    destroyed: InstanceId,
    created: InstanceId,
}

type ReplacementsByArn = FxHashMap<Value, Replacement>;

/// A grant that exists on both sides of the apply, and may name a replaced role or user.
struct StayingGrant<'g> {
    entity: &'g Entity,
    privilege: &'g Privilege,
    state: &'g GrantState,
    /// Whether it has a policy whose statements change.
    is_edited: bool,
}

impl Comparison<'_, '_, '_> {
    pub(super) fn report_replaced_principals(&mut self) {
        let replacements = self.find_replacements();
        if replacements.is_empty() {
            return;
        }
        // A policy that cannot be seen may name any of the replaced principals.
        if let Some(id) = self.find_hidden_resource_policy() {
            for replacement in replacements.values() {
                let reason = Reason::HiddenPolicyMayNameReplaced { hidden_in: self.plan.model()[id].address.clone() };
                self.recorder.not_analysed_loss(replacement.destroyed, reason);
            }
        }
        for entity in self.table.entities() {
            for (privilege, state) in self.table.grants_of(entity) {
                let (Some(old), Some(new)) = (&state.document.before, &state.document.after) else { continue };
                if let Gives::ResourceDocument { is_required } = privilege.gives {
                    let grant = StayingGrant { entity, privilege, state, is_edited: old.policy() != new.policy() };
                    self.flag_broken_not_principals(&grant, &replacements);
                    self.report_broken_statements(
                        &grant,
                        Resource { entity, policy_is_required: is_required },
                        &replacements,
                    );
                } else if entity.kind == AWS_PRINCIPAL
                    && let Some(&replacement) = replacements.get(&entity.name.written)
                {
                    self.report_broken_grant(&StayingGrant { entity, privilege, state, is_edited: false }, replacement);
                }
            }
        }
    }

    /// The roles and users that are destroyed, and created again under the same name.
    fn find_replacements(&self) -> ReplacementsByArn {
        let model = self.plan.model();
        let mut replacements = ReplacementsByArn::default();
        for (id, instance, _) in model.changes().filter(|(_, instance, _)| instance.action().destroys()) {
            let entity_kind = grants::entity_row(instance.resource_type()).map(|row| row.kind);
            if !matches!(entity_kind, Some("role" | "user")) {
                continue;
            }
            let arn = self.plan.attribute(id, "arn").before;
            let Some(principal) = self.entities.principal_with_arn(&arn) else { continue };
            let namesakes = self.entities.instances(&principal);
            let created =
                namesakes.iter().find(|namesake| namesake.side == Side::After && model[namesake.id].action().creates());
            if let Some(created) = created {
                replacements.insert(arn, Replacement { destroyed: id, created: created.id });
            }
        }
        replacements
    }

    /// The first resource that stays and has a resource policy, or a principal, that is hidden or sensitive.
    fn find_hidden_resource_policy(&self) -> Option<InstanceId> {
        let mut row_cache = RowCache::default();
        for (id, instance) in self.plan.model().instances() {
            let stays = instance.planned.is_some() && matches!(instance.action(), Action::NoOp | Action::Update);
            if stays
                && row_cache.rows_of(instance.address.catalog_type()).iter().any(|row| self.hides_principals(id, row))
            {
                return Some(id);
            }
        }
        None
    }

    /// Whether the row reads AWS principals from an argument that may be set and cannot be seen.
    fn hides_principals(&self, id: InstanceId, row: &GrantRow) -> bool {
        let arguments = if matches!(row.gives, Gives::ResourceDocument { .. }) {
            &row.grant.paths
        } else if row.entity.kind == AWS_PRINCIPAL {
            &row.entity.paths
        } else {
            return false;
        };
        arguments.iter().any(|argument| {
            let value = self.plan.attribute(id, argument).after;
            let is_unseen = value.is_hidden() || matches!(value, Value::Secret(_));
            is_unseen && self.plan.model().is_written(id, argument) != Some(false)
        })
    }

    /// A Deny that spares the old role with `NotPrincipal` does not spare the new one.
    fn flag_broken_not_principals(&mut self, grant: &StayingGrant, replacements: &ReplacementsByArn) {
        let Some(new_document) = &grant.state.document.after else { return };
        for &replacement in new_document.policy().spared_principals().filter_map(|arn| replacements.get(arn)) {
            if self.is_saved_after(grant, replacement) != Proof::Yes {
                let reason = Reason::NotPrincipalNamesReplaced { resource: Box::new(grant.entity.clone()) };
                self.recorder.not_analysed_loss(replacement.destroyed, reason);
            }
        }
    }

    /// Reports the statements of a resource policy that go on naming a replaced principal, and so stop applying to it.
    fn report_broken_statements(&mut self, grant: &StayingGrant, resource: Resource, replacements: &ReplacementsByArn) {
        let (Some(old), Some(new)) = (&grant.state.document.before, &grant.state.document.after) else { return };
        let still_named: ReplacementsByArn = new
            .as_resource_policy()
            .principals()
            .filter_map(|arn| Some((arn.clone(), *replacements.get(arn)?)))
            .collect();
        if still_named.is_empty() {
            return;
        }
        let Some(principal) = self.recorder.names.principal(grant.entity, 0) else { return };
        let difference = Difference::new(&principal, Side::Before, grant.state, &grant.privilege.scope);
        let new_policy = resource_policy_on(grant.state, Side::After);

        for permission in self.permissions_beyond(grant.privilege.gives, old, None, &difference).iter() {
            let Some(&replacement) = still_named.get(&permission.principal().pattern.written) else { continue };
            let is_saved = self.is_saved_after(grant, replacement);
            // What the new policy drops is reported as any other edit is.
            let is_dropped = !is_covered(permission, &new_policy);
            // If the policy gives the same to `"AWS": "*"`, the new principal has it whatever its unique id is.
            let applies_to_anyone =
                permission.for_anyone().is_some_and(|for_anyone| is_covered(&for_anyone, &new_policy));
            if is_saved == Proof::Yes || is_dropped || applies_to_anyone {
                continue;
            }
            let state = as_removed_by(grant.state, replacement);
            let broken =
                Uncovered { permission: permission.clone(), certain: is_saved == Proof::No, covered_part: None };
            let difference = Difference { state: &state, ..difference }.with_note(note_for(is_saved));
            self.report_resource_permission(&broken, resource, &difference);
        }
    }

    /// Reports a Lambda permission, a KMS grant or the like whose principal is replaced.
    fn report_broken_grant(&mut self, grant: &StayingGrant, replacement: Replacement) {
        let is_saved = self.is_saved_after(grant, replacement);
        if is_saved == Proof::Yes {
            return;
        }
        let Some(principal) = self.recorder.names.principal(grant.entity, 0) else { return };
        let state = as_removed_by(grant.state, replacement);
        let difference = Difference {
            may_exist_unseen: is_saved == Proof::Maybe,
            note: Some(note_for(is_saved)),
            ..Difference::new(&principal, Side::Before, &state, &grant.privilege.scope)
        };
        self.recorder.privilege(grant.privilege, &difference, &[]);
    }

    /// Whether the apply writes the grant after it has created the new principal, so that AWS stores the new id.
    fn is_saved_after(&self, grant: &StayingGrant, replacement: Replacement) -> Proof {
        let Some(writer) = grant.state.written_by else { return Proof::No };
        // Terraform skips an update whose unknown values turn out to be the old ones.
        if !grant.is_edited && !self.plan.model()[writer].action().creates() {
            return Proof::No;
        }
        let is_ordered = writer == replacement.created
            || self.plan.analysis.order().precedes(Operation::Write(replacement.created), Operation::Write(writer));
        // With no order between the two, the policy may be saved while the old principal still exists.
        if is_ordered { Proof::Yes } else { Proof::Maybe }
    }
}

/// A copy of the grant's state that makes the report name the replaced principal as the cause of the loss.
fn as_removed_by(state: &GrantState, replacement: Replacement) -> GrantState {
    GrantState {
        document: state.document.clone(),
        removed_by: Some(replacement.destroyed),
        written_by: state.written_by,
        caveat: None,
    }
}

fn note_for(is_saved: Proof) -> &'static str {
    if is_saved == Proof::No { NOT_SAVED_AGAIN } else { MAY_BE_SAVED_TOO_EARLY }
}
