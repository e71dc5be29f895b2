//! Compares the service control policies and resource control policies of an AWS organization.
//!
//! These limit what an account or a unit can do, as a permissions boundary does for a role. Unlike boundaries, the
//! policies of one type on one target add up: detaching one takes away only what none of the others allows.

use std::rc::Rc;

use super::Comparison;
use super::denies::KnownAllows;
use super::difference::Difference;
use super::names::Principal;
use super::recorder::Polarity;
use crate::analysis::access::document::{Document, merge_identity_policies};
use crate::analysis::access::entity::{Entity, ORGANIZATION_TARGET};
use crate::analysis::access::grant::{Privilege, Scope};
use crate::analysis::access::grant_table::GrantState;
use crate::analysis::access::not_analysed::Reason;
use crate::analysis::access::side::{BeforeAfter, Side};
use crate::catalog::grants::Gives;
use crate::catalog::iam::{self, Controls};
use crate::policy::{self, PolicySet};
use crate::value::Value;

/// What the report calls an organization policy whose type the plan does not show.
const POLICY_OF_UNKNOWN_TYPE: &str = "organization policy";

/// An `aws_organizations_policy_attachment`, with what is known of its policy.
struct Attachment<'t> {
    policy: Entity,
    state: &'t GrantState,
    /// `None` where the plan does not show the policy's type.
    policy_type: Option<Controls>,
    /// `None` on a side where the policy is not attached, or where the plan does not show it.
    content: BeforeAfter<Option<Rc<Document>>>,
}

impl Attachment<'_> {
    fn stays(&self) -> bool {
        self.state.exists(Side::Before) && self.state.exists(Side::After)
    }
}

/// Whether a grant attaches an organization policy to an account, a unit or the root.
pub(super) fn is_attachment(entity: &Entity, privilege: &Privilege) -> bool {
    entity.kind == ORGANIZATION_TARGET && privilege.gives == Gives::Boundary
}

pub(super) fn policy_noun(policy_type: Controls) -> &'static str {
    match policy_type {
        Controls::Principals => "service control policy",
        Controls::Resources => "resource control policy",
        Controls::Nothing => POLICY_OF_UNKNOWN_TYPE,
    }
}

/// The content of AWS's own `FullAWSAccess`, which is in no plan.
pub(super) fn full_access_policy() -> Rc<Document> {
    let statement = Value::map([("Effect", "Allow".into()), ("Action", "*".into()), ("Resource", "*".into())]);
    // A document is numbered by the resource that it comes from, and no resource has this number.
    let number_of_no_resource = usize::MAX;
    Rc::new(Document::new(&Value::map([("Statement", statement)]), number_of_no_resource))
}

impl<'t> Comparison<'_, '_, 't> {
    /// `None` for anything but an organization policy, and where the plan does not show the type.
    pub(super) fn organization_policy_type(&self, policy: &Entity) -> Option<Controls> {
        if policy.kind != "policy" {
            return None;
        }
        if let Some(policy_type) = full_access_type(policy) {
            return Some(policy_type);
        }
        let instance = self.entities.first_instance(policy)?;
        iam::controls(self.plan.attribute(instance.id, "type")[instance.side].as_str()?)
    }

    /// Reports what changes for an account, a unit or the root, one type of policy at a time.
    pub(super) fn compare_organization_policies(&mut self, target: &Entity, principal: &Principal) {
        let attachments = self.attachments_of(target);
        let scope = Scope::default();
        for side in Side::BOTH {
            for policy_type in [Some(Controls::Principals), Some(Controls::Resources), None] {
                let of_type: Vec<_> =
                    attachments.iter().filter(|attachment| attachment.policy_type == policy_type).collect();
                let opposite_contents =
                    of_type.iter().filter_map(|attachment| attachment.content[side.opposite()].as_deref());
                let opposite_policies = merge_identity_policies(opposite_contents);
                for attachment in of_type.into_iter().filter(|attachment| attachment.state.exists(side)) {
                    let difference = Difference {
                        via: Some(&attachment.policy),
                        limit: Some(policy_type.map_or(POLICY_OF_UNKNOWN_TYPE, policy_noun)),
                        ..Difference::new(principal, side, attachment.state, &scope)
                    };
                    self.compare_attachment(attachment, &opposite_policies, &difference);
                }
            }
        }
    }

    fn attachments_of(&self, target: &Entity) -> Vec<Attachment<'t>> {
        let mut attachments = Vec::new();
        for (privilege, state) in self.table.grants_of(target).filter(|(privilege, _)| is_attachment(target, privilege))
        {
            let Some(policy) = privilege.target(target) else { continue };
            let content =
                BeforeAfter::from_fn(|side| if state.exists(side) { self.content_of(&policy, side) } else { None });
            attachments.push(Attachment {
                policy_type: self.organization_policy_type(&policy),
                policy,
                state,
                content,
            });
        }
        attachments
    }

    fn content_of(&self, policy: &Entity, side: Side) -> Option<Rc<Document>> {
        if full_access_type(policy).is_some() {
            return Some(Rc::clone(&self.full_access_policy));
        }
        self.state_of_content(policy)?.document[side].clone()
    }

    /// A policy has one grant, which is its `content`.
    fn state_of_content(&self, policy: &Entity) -> Option<&'t GrantState> {
        self.table.grants_of(policy).next().map(|(_, state)| state)
    }

    /// `opposite_policies` are all the policies of the same type that the target has on the opposite side.
    fn compare_attachment(&mut self, attachment: &Attachment, opposite_policies: &PolicySet, difference: &Difference) {
        if attachment.stays() {
            // Only an edit of the policy can change anything, and the report then names the policy's own resource.
            if let Some(edit) = self.state_of_content(&attachment.policy).filter(|state| state.is_changed()) {
                self.compare_content(attachment, opposite_policies, &Difference { state: edit, ..*difference });
            }
            return;
        }
        let content = attachment.content[difference.side].as_deref();
        if attachment.policy_type.is_some() && content.is_some_and(Document::shows_every_statement) {
            self.compare_content(attachment, opposite_policies, difference);
            return;
        }
        // Attaching an unreadable policy may add a Deny, and detaching one may remove an Allow. Both are losses.
        self.recorder.not_analysed(attachment.state, difference.side, Reason::UnreadableOrganizationPolicy);
        let (polarity, note) = match difference.side {
            Side::After => (Polarity::Restricts, "what it denies"),
            Side::Before => (Polarity::Gives, "what only this policy allows"),
        };
        self.recorder.organization_policy(&attachment.policy, &difference.with_note(note), polarity);
    }

    /// Reports the statements of an attached policy that the target's policies on the opposite side lack.
    fn compare_content(&mut self, attachment: &Attachment, opposite_policies: &PolicySet, difference: &Difference) {
        let Some(content) = attachment.content[difference.side].as_deref() else { return };
        let other_version = attachment.content[difference.side.opposite()].as_deref();
        let permissions = self.permissions_beyond(Gives::Document, content, other_version, difference);
        let mut allows = Vec::new();
        for part in permissions.iter().flat_map(|permission| policy::uncovered(permission, &[opposite_policies])) {
            if part.permission.denies {
                self.report_deny(&part, &[opposite_policies], KnownAllows::Elsewhere, difference, None);
            } else {
                allows.push(part);
            }
        }
        // `RCPFullAWSAccess` cannot be detached, so the Allows of a resource control policy make no difference.
        if allows.is_empty() || attachment.policy_type == Some(Controls::Resources) {
            return;
        }
        // A policy that is attached or detached is reported as a whole, and an edit action by action.
        if !attachment.stays() {
            let difference = difference.with_note("what no other policy there allows");
            self.recorder.organization_policy(&attachment.policy, &difference, Polarity::Gives);
            return;
        }
        let note = match difference.side {
            Side::Before => "unless another policy attached there allows it",
            Side::After => "unless another policy attached there allowed it already",
        };
        for allow in &allows {
            self.recorder.permission(allow, &difference.with_note(note), None);
        }
    }
}

/// The type of the policy, if it is one of AWS's own that allow everything.
fn full_access_type(policy: &Entity) -> Option<Controls> {
    policy.name.written.as_str().and_then(iam::full_access_policy)
}
