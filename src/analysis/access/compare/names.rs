//! How the report names principals, privileges and resources, and what it knows about each principal.

use rustc_hash::FxHashSet;

use crate::analysis::access::apply::namesakes;
use crate::analysis::access::change::{Callout, DisplayName, SERVICE_PRINCIPAL};
use crate::analysis::access::entity::{AWS_PRINCIPAL, Entity};
use crate::analysis::access::entity_index::EntityIndex;
use crate::analysis::access::grant::Privilege;
use crate::analysis::access::grant_table::GrantTable;
use crate::analysis::access::namespace::Namespace;
use crate::analysis::access::resolved::ResolvedPlan;
use crate::analysis::access::side::Side;
use crate::analysis::location::account_of;
use crate::analysis::names::reference;
use crate::catalog::grants;
use crate::policy::Proof;
use crate::value::{Timing, Value};

/// Whoever loses or gains something, as the report describes them.
#[derive(Clone)]
pub struct Principal {
    pub name: DisplayName,
    pub kind: &'static str,
    pub account: Option<String>,
    /// Whether this state manages it.
    pub is_managed: Proof,
    /// The side of the apply on which it does not exist, if the plan creates or deletes it.
    pub absent_side: Option<Side>,
    /// Marks everything that it gains.
    pub callout: Option<Callout>,
    /// The account and region of the resources that its grants are on, if it has grants in several.
    pub place: Option<String>,
}

impl Principal {
    fn new(name: DisplayName, kind: &'static str, is_managed: Proof) -> Principal {
        Principal { name, kind, account: None, is_managed, absent_side: None, callout: None, place: None }
    }
}

pub struct Names<'r, 'm> {
    plan: &'r ResolvedPlan<'r, 'm>,
    entities: &'r EntityIndex<'r, 'm>,
    /// The entities that share their name with one in another account or region.
    ambiguous: FxHashSet<Entity>,
}

impl<'r, 'm> Names<'r, 'm> {
    pub fn new(plan: &'r ResolvedPlan<'r, 'm>, entities: &'r EntityIndex<'r, 'm>, table: &GrantTable) -> Self {
        Names { plan, entities, ambiguous: namesakes::ambiguous_entities(table) }
    }

    /// The principal to report the entity's changes for.
    ///
    /// A policy or a custom role is no principal. It stands for those who have it outside the plan, beyond the
    /// `recipients_in_plan`, and gives `None` if there are no such others.
    pub fn principal(&self, entity: &Entity, recipients_in_plan: usize) -> Option<Principal> {
        if grants::is_bundle(entity.kind) {
            return self.recipients_outside_plan(entity, recipients_in_plan);
        }
        if entity.kind == AWS_PRINCIPAL {
            let principal = self.aws_principal(&entity.name.written, self.of_entity(entity));
            return Some(Principal { place: self.place_if_ambiguous(entity), ..principal });
        }
        // Google has special members for the public. The meaning of a name is in lower case.
        let is_anyone = matches!(entity.name.meaning.as_str(), Some("allusers" | "allauthenticatedusers"));
        Some(Principal {
            account: entity.namespace.as_ref().map(|namespace| namespace.label.to_string()),
            absent_side: self.entities.absent_side(entity),
            callout: if is_anyone { Some(Callout::Anyone) } else { None },
            ..Principal::new(self.of_entity(entity), entity.kind, self.entities.is_managed(entity))
        })
    }

    /// Such as "other holders of policy deploy".
    fn recipients_outside_plan(&self, policy: &Entity, recipients_in_plan: usize) -> Option<Principal> {
        let absent_side = self.entities.absent_side(policy);
        let attachment_count = self.attachment_count(policy);
        let has_other_recipients = match attachment_count {
            Some(count) => count > recipients_in_plan,
            // A policy that nobody in the plan has is presumably there for somebody else.
            None => recipients_in_plan == 0,
        };
        // A policy that this plan creates cannot be attached anywhere else yet.
        if absent_side == Some(Side::Before) || !has_other_recipients {
            return None;
        }
        // Plan text does not show the attachments that stay, so the others may be in this state after all.
        let sees_every_attachment = self.plan.model().evidence().shows_unchanged_resources();
        let is_managed = if attachment_count.is_some() && sees_every_attachment { Proof::No } else { Proof::Maybe };
        let other = if recipients_in_plan > 0 { "other " } else { "" };
        let name = DisplayName::new(format!("{other}holders of {} {}", policy.kind, self.of_entity(policy)));
        Some(Principal { absent_side, ..Principal::new(name, "holders", is_managed) })
    }

    /// How many principals AWS says that a managed policy is attached to now.
    fn attachment_count(&self, policy: &Entity) -> Option<usize> {
        let id = self.entities.instance_on(policy, Side::Before)?;
        self.plan.planned_attribute(id, "attachment_count").before.to_text()?.parse().ok()
    }

    /// The principal that an AWS policy means by `written`: `*`, a service, an account, or the ARN of a role or user.
    pub fn aws_principal(&self, written: &Value, name: DisplayName) -> Principal {
        let text = written.as_str().unwrap_or_default();
        let is_arn = text.starts_with("arn:");
        let account = account_of(text);
        let is_in_own_account = account.and_then(|account| self.plan.accounts.is_own_account(account));
        let is_in_other_account = is_in_own_account == Some(false);

        let mut principal = if text == "*" {
            Principal { callout: Some(Callout::Anyone), ..Principal::new(name, "anyone", Proof::No) }
        } else if !is_arn && text.ends_with(".amazonaws.com") {
            Principal::new(name, SERVICE_PRINCIPAL, Proof::Yes)
        } else if account.is_some() && (!is_arn || text.ends_with(":root")) {
            Principal::new(name, "account", is_in_own_account.map_or(Proof::Maybe, Proof::of))
        } else {
            let is_managed = match self.entities.is_arn_managed(written) {
                Proof::Maybe if is_in_other_account => Proof::No,
                is_managed => is_managed,
            };
            Principal::new(name, "principal", is_managed)
        };
        if is_in_other_account {
            principal.callout = Some(Callout::OutsideAccount);
        }
        if let Some(entity) = self.entities.principal_with_arn(written) {
            principal.absent_side = self.entities.absent_side(&entity);
        }
        principal
    }

    /// The entity's name, after its label if the name is an opaque id: `Platform admins (0a1b...)`.
    pub fn of_entity(&self, entity: &Entity) -> DisplayName {
        let name = display_value(&entity.name.written);
        match self.entities.label(entity) {
            Some(label) => DisplayName::new(format!("{label} ({name})")),
            None => name,
        }
    }

    /// Such as `bucket logs`, or `repository app in eu-west-1` if there is another of that name.
    pub fn of_resource(&self, resource: &Entity) -> String {
        let name = format!("{} {}", resource.kind, self.of_entity(resource));
        in_place(DisplayName::new(name), self.place_if_ambiguous(resource).as_deref()).to_string()
    }

    pub fn of_privilege(&self, privilege: &Privilege) -> DisplayName {
        if let Some(kind) = privilege.gives.target() {
            return self.of_entity(&Entity { kind, name: privilege.name.clone(), namespace: None });
        }
        // An access key has no name but its id, which is known after apply.
        if let Some((_, "id")) = reference(&privilege.name.written) {
            return DisplayName::new("(new)");
        }
        if !privilege.gives.is_document() {
            return display_value(&privilege.name.written);
        }
        if privilege.slot.is_null() { DisplayName::new(privilege.kind) } else { display_value(&privilege.slot) }
    }

    fn place_if_ambiguous(&self, entity: &Entity) -> Option<String> {
        if !self.ambiguous.contains(entity) {
            return None;
        }
        entity.namespace.as_ref().map(Namespace::label_with_region)
    }
}

/// A value without quotes. One that is known after apply is shown as the attribute that it will come from.
pub fn display_value(value: &Value) -> DisplayName {
    if reference(value).is_some()
        && let Some(unknown) = value.as_unknown()
    {
        match unknown.timing() {
            Timing::Apply => return DisplayName::new(format!("{value} {}", Value::after_apply())),
            Timing::Plan => return DisplayName::hidden(),
            Timing::Unclear => {}
        }
    }
    DisplayName::new(value.bare())
}

/// Adds the account and region to a name, if there is a need to.
pub fn in_place(name: DisplayName, place: Option<&str>) -> DisplayName {
    match place {
        Some(place) => DisplayName::new(format!("{name} in {place}")),
        None => name,
    }
}
