//! Reports the changed statements of a resource policy, such as a bucket policy or a trust policy.
//!
//! The principal of such a statement, the *caller*, has policies of its own. Within one account either policy is enough
//! to allow a request. So a role that is dropped from a bucket policy loses nothing if its own policy allows the same.
//! Across accounts, and for key policies and trust policies, the resource policy must allow the request itself.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::denies::KnownAllows;
use super::difference::Difference;
use super::effective::EffectiveGrants;
use super::{Comparison, is_covered};
use crate::analysis::access::entity::{AWS_PRINCIPAL, Entity};
use crate::analysis::access::grant_table::GrantState;
use crate::analysis::access::resolved::accounts::LocationPart;
use crate::analysis::access::side::{BeforeAfter, Side};
use crate::analysis::location::account_of;
use crate::catalog::grants::Gives;
use crate::catalog::iam;
use crate::policy::{self, Permission, PolicySet, Proof, Uncovered};
use crate::value::{Text, Value};

/// The object that a resource policy is on.
#[derive(Clone, Copy)]
pub(super) struct Resource<'e> {
    pub entity: &'e Entity,
    /// Whether its policy must allow a request itself, as a key policy and a trust policy must.
    pub policy_is_required: bool,
}

/// A role or user of this state that a statement names.
struct Caller<'t> {
    entity: Entity,
    grants: Rc<BeforeAfter<EffectiveGrants<'t>>>,
}

/// The resource policy of a grant on one side of the apply, as a list of one or of none.
pub(super) fn resource_policy_on(state: &GrantState, side: Side) -> Vec<&PolicySet> {
    state.document[side].iter().map(|document| document.as_resource_policy()).collect()
}

impl<'t> Comparison<'_, '_, 't> {
    /// Reports those of the permissions that the resource's policy on the opposite side lacks.
    pub(super) fn compare_resource_policy(
        &mut self,
        permissions: &[Permission],
        resource: Resource,
        difference: &Difference,
    ) {
        let opposite_policy = resource_policy_on(difference.state, difference.side.opposite());
        for permission in permissions {
            for part in policy::uncovered(permission, &opposite_policy) {
                self.report_resource_permission(&part, resource, difference);
            }
        }
    }

    /// Reports one permission that the resource's policy has on only one side of the apply.
    pub(super) fn report_resource_permission(
        &mut self,
        uncovered: &Uncovered,
        resource: Resource,
        difference: &Difference,
    ) {
        let permission = &uncovered.permission;
        let principal = permission.principal().pattern.written.as_str();
        // AWS reads a principal back as its unique id only once it has been deleted, so it has nothing left to lose.
        if difference.side == Side::Before && principal.is_some_and(iam::is_unique_id) {
            return;
        }
        let opposite_policy = resource_policy_on(difference.state, difference.side.opposite());
        let opposite_names_whole_account =
            permission.for_account().is_some_and(|for_account| is_covered(&for_account, &opposite_policy));

        if permission.denies {
            // A Deny for an account applies to all of its roles and users.
            if !opposite_names_whole_account {
                // A caller's own policy cannot give the use of a key or a role unless this policy allows it too. So a
                // Deny for `*` is narrowed to what the Allows beside it give.
                let overrides_only_this_policy = resource.policy_is_required && principal == Some("*");
                let known_allows = if overrides_only_this_policy { KnownAllows::All } else { KnownAllows::Elsewhere };
                self.report_deny(uncovered, &opposite_policy, known_allows, difference, Some(resource.entity));
            }
            return;
        }

        let caller = self.caller_of(permission);
        if is_denied_anyway(permission, caller.as_ref(), difference) {
            return;
        }
        // The caller's own policies can make up for the permission in two cases: the new policy leaves the decision to
        // its account, or the resource is one, such as a bucket, for which either policy is enough.
        if opposite_names_whole_account && difference.side == Side::Before {
            self.report_delegated_to_account(uncovered, caller.as_ref(), resource, difference);
        } else if let Some(caller) = caller
            && !resource.policy_is_required
        {
            self.report_unless_own_policy_allows(uncovered, &caller, resource, difference);
        } else {
            self.recorder.permission(uncovered, difference, Some(resource.entity));
        }
    }

    /// The new policy names the caller's account instead of the caller. That leaves it to the caller's own policies
    /// whether it keeps the permission.
    fn report_delegated_to_account(
        &mut self,
        uncovered: &Uncovered,
        caller: Option<&Caller>,
        resource: Resource,
        difference: &Difference,
    ) {
        let certainly_lacks_it = caller.is_some_and(|caller| {
            let grants = &caller.grants.after;
            let permission = self.narrow_to_resource(&uncovered.permission, resource, difference.side);
            let lacking = policy::uncovered(&permission, &grants.policies_in(difference.scope));
            self.known_allows(&caller.entity, grants) == KnownAllows::All && lacking.iter().any(|part| part.certain)
        });
        if certainly_lacks_it {
            self.recorder.permission(uncovered, difference, Some(resource.entity));
        } else {
            let doubt = "its account keeps it, so it depends on its own policies";
            self.report_with_doubt(uncovered, resource, difference, doubt);
        }
    }

    /// Reports what the caller's own policies on the opposite side do not allow anyway.
    fn report_unless_own_policy_allows(
        &mut self,
        uncovered: &Uncovered,
        caller: &Caller,
        resource: Resource,
        difference: &Difference,
    ) {
        let shares_account = self.shares_account(&uncovered.permission, &caller.entity, resource, difference);
        // Across accounts both policies must allow a request, so the caller's own makes up for nothing.
        if shares_account == Proof::No {
            self.recorder.permission(uncovered, difference, Some(resource.entity));
            return;
        }
        let permission = self.narrow_to_resource(&uncovered.permission, resource, difference.side);
        let own_policies = caller.grants[difference.side.opposite()].policies_in(difference.scope);
        let lacking = policy::uncovered(&permission, &own_policies);

        let doubt = if shares_account == Proof::Maybe {
            "its own policy gives it, which is enough only within one account"
        } else if has_overlapping_deny(&permission, &own_policies) {
            "its own policy gives it, but has a Deny too"
        } else if !self.is_within_boundary(&permission, caller, difference) {
            "its own policy gives it, if its permissions boundary allows that"
        } else {
            // Its own policies are proved to count, so only the parts that they lack are a change.
            for part in lacking {
                let part = as_part_of(uncovered, part, &permission);
                self.recorder.permission(&part, difference, Some(resource.entity));
            }
            return;
        };
        // It is in doubt whether its own policies count. That matters only if they allow all of the permission.
        if lacking.is_empty() {
            self.report_with_doubt(uncovered, resource, difference, doubt);
        } else {
            let certain = uncovered.certain && lacking.iter().any(|part| part.certain);
            self.recorder.permission(&Uncovered { certain, ..uncovered.clone() }, difference, Some(resource.entity));
        }
    }

    /// Reports a permission as not certain. `doubt` is the note for a loss, and a gain gets the usual one.
    fn report_with_doubt(
        &mut self,
        uncovered: &Uncovered,
        resource: Resource,
        difference: &Difference,
        doubt: &'static str,
    ) {
        let note = if difference.side == Side::Before { difference.note.or(Some(doubt)) } else { None };
        let uncertain = Uncovered { certain: false, ..uncovered.clone() };
        self.recorder.permission(&uncertain, &Difference { note, ..*difference }, Some(resource.entity));
    }

    /// The permission as the caller's own policy would have to spell it. In a resource policy, `"Resource": "*"` means
    /// only the resource itself.
    fn narrow_to_resource(&self, permission: &Permission, resource: Resource, side: Side) -> Permission {
        if permission.resource().is_everything()
            && let Some(arn) = self.arn_of(resource, side)
            && let Some(narrowed) = permission.on(&Value::String(arn))
        {
            return narrowed;
        }
        permission.clone()
    }

    fn arn_of(&self, resource: Resource, side: Side) -> Option<Text> {
        if let Some(arn) = resource.entity.name.written.as_str().filter(|name| name.starts_with("arn:")) {
            return Some(arn.into());
        }
        let id = self.entities.instance_on(resource.entity, side)?;
        self.plan.attribute(id, "arn")[side].to_text()
    }

    /// Whether the caller and the resource are in one account, by their ARNs or else by their provider configurations.
    fn shares_account(
        &self,
        permission: &Permission,
        caller: &Entity,
        resource: Resource,
        difference: &Difference,
    ) -> Proof {
        if let Some(caller_account) = permission.principal().pattern.written.as_str().and_then(account_of)
            && let Some(resource_account) = self.account_in_names(permission, resource, difference.side)
        {
            return Proof::of(caller_account == resource_account);
        }
        let Some(caller_id) = self.entities.first_instance(caller).map(|instance| instance.id) else {
            return Proof::Maybe;
        };
        // A resource outside this state is in the account of the resource that writes its policy.
        let resource_id = self.entities.first_instance(resource.entity).map(|instance| instance.id);
        let Some(resource_id) = resource_id.or(difference.state.responsible_resource(difference.side)) else {
            return Proof::Maybe;
        };
        // The responsible resource may be the replaced caller itself, which says nothing of where the resource is. Nor
        // does a provider configuration that is seen in several accounts.
        if caller_id == resource_id || self.plan.accounts.candidates(resource_id, LocationPart::Account).count() > 1 {
            return Proof::Maybe;
        }
        self.plan.analysis.locations.same_account(caller_id, resource_id).into()
    }

    /// The resource's account as its ARN, its queue URL or the statement's `Resource` spells it.
    fn account_in_names(&self, permission: &Permission, resource: Resource, side: Side) -> Option<Text> {
        let arn = self.arn_of(resource, side);
        // The URL of a queue is `https://HOST/ACCOUNT/NAME`.
        let url = resource.entity.name.written.as_str().filter(|name| name.starts_with("https://"));
        let account_in_url = url.and_then(|url| url.split('/').nth(3));
        let names = [arn.as_deref(), account_in_url, permission.resource().pattern.written.as_str()];
        names.into_iter().flatten().find_map(account_of).map(Text::from)
    }

    /// Whether the caller has no permissions boundary on the opposite side, or one that is seen to allow the request.
    fn is_within_boundary(&self, permission: &Permission, caller: &Caller, difference: &Difference) -> bool {
        let side = difference.side.opposite();
        caller.grants[side].boundaries.iter().all(|boundary| {
            let boundary = EffectiveGrants::new(self.table, boundary, side);
            let policies = boundary.policies_in(difference.scope);
            is_covered(permission, &policies) && !has_overlapping_deny(permission, &policies)
        })
    }

    /// `None` if the statement's principal is not a role or user of this state.
    fn caller_of(&mut self, permission: &Permission) -> Option<Caller<'t>> {
        let entity = self.entities.principal_with_arn(&permission.principal().pattern.written)?;
        let grants = self
            .grants_by_caller
            .entry(entity.clone())
            .or_insert_with(|| Rc::new(BeforeAfter::from_fn(|side| EffectiveGrants::new(self.table, &entity, side))));
        Some(Caller { entity, grants: Rc::clone(grants) })
    }

    /// Whether some resource policy, Lambda permission or the like in the plan names the role or user.
    pub(super) fn is_named_in_resource_policy(&self, principal: &Entity) -> bool {
        self.named_in_resource_policies.get_or_init(|| self.find_named_in_resource_policies()).contains(principal)
    }

    fn find_named_in_resource_policies(&self) -> FxHashSet<Entity> {
        let mut named = FxHashSet::default();
        for entity in self.table.entities() {
            if entity.kind == AWS_PRINCIPAL {
                named.extend(self.entities.principal_with_arn(&entity.name.written));
            }
            for (privilege, state) in self.table.grants_of(entity) {
                if !matches!(privilege.gives, Gives::ResourceDocument { .. }) {
                    continue;
                }
                for policy in Side::BOTH.into_iter().flat_map(|side| resource_policy_on(state, side)) {
                    named.extend(policy.principals().filter_map(|arn| self.entities.principal_with_arn(arn)));
                }
            }
        }
        named
    }
}

/// Whether a Deny on the Allow's own side of the apply overrides it, in the same policy or in one of the caller's.
fn is_denied_anyway(permission: &Permission, caller: Option<&Caller>, difference: &Difference) -> bool {
    let mut policies = resource_policy_on(difference.state, difference.side);
    if let Some(caller) = caller {
        policies.extend(caller.grants[difference.side].policies_in(difference.scope));
    }
    policy::is_denied(permission, &policies)
        || permission.for_account().is_some_and(|for_account| policy::is_denied(&for_account, &policies))
}

fn has_overlapping_deny(allowed: &Permission, policies: &[&PolicySet]) -> bool {
    !policy::opposed(allowed, policies).parts.is_empty()
}

/// Combines what the resource policy lacks with the part of that which the caller's own policies lack too. `narrowed`
/// is the permission that was looked for in those. If all of it is lacking, the resource policy's spelling is kept.
fn as_part_of(in_resource_policy: &Uncovered, in_own_policies: Uncovered, narrowed: &Permission) -> Uncovered {
    let is_whole = in_own_policies.permission == *narrowed;
    Uncovered {
        permission: if is_whole { in_resource_policy.permission.clone() } else { in_own_policies.permission },
        certain: in_resource_policy.certain && in_own_policies.certain,
        covered_part: in_resource_policy.covered_part.clone().or(in_own_policies.covered_part),
    }
}
