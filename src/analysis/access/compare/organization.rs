//! Organization policies. Those of one type that are attached to an account or a unit add up, unlike a boundary.

use std::rc::Rc;

use super::Search;
use super::denies::Allows;
use crate::analysis::access::document::Document;
use crate::analysis::access::holders::Holder;
use crate::analysis::access::links::{Grant, Scope};
use crate::analysis::access::rows::{Missing, Subject};
use crate::analysis::access::values::{Pair, Side};
use crate::analysis::access::world::Entry;
use crate::catalog::grants::Gives;
use crate::catalog::iam::{self, Controls};
use crate::policy::{self, AttachedTo, Rules};
use crate::value::Value;

/// The kind of holder that is an account, a unit or the root.
pub(super) const TARGET: &str = "account";
const OF_UNKNOWN_TYPE: &str = "organization policy";

struct Attachment<'w> {
    policy: Holder,
    entry: &'w Entry,
    /// `None` where the plan does not show the policy's type.
    controls: Option<Controls>,
    content: Pair<Option<Rc<Document>>>,
}

pub(super) fn is_attachment(holder: &Holder, grant: &Grant) -> bool {
    holder.kind == TARGET && grant.gives == Gives::Boundary
}

pub(super) fn noun(controls: Controls) -> &'static str {
    match controls {
        Controls::Principals => "service control policy",
        Controls::Resources => "resource control policy",
        Controls::Nothing => OF_UNKNOWN_TYPE,
    }
}

pub(super) fn full_access() -> Rc<Document> {
    let statement = Value::map([("Effect", "Allow".into()), ("Action", "*".into()), ("Resource", "*".into())]);
    Rc::new(Document::new(&Value::map([("Statement", statement)]), usize::MAX))
}

impl<'w> Search<'_, '_, 'w> {
    /// `None` for any other policy, and where the plan does not show the type.
    pub(super) fn controls(&self, policy: &Holder) -> Option<Controls> {
        if policy.kind != "policy" {
            return None;
        }
        if let Some(controls) = policy.name.written.as_str().and_then(iam::full_access_policy) {
            return Some(controls);
        }
        let managed = self.holders.managed(policy).into_iter().next()?;
        iam::controls(self.values.of(managed.id, "type")[managed.side].as_str()?)
    }

    pub(super) fn organization_policies(&mut self, target: &Holder, subject: &Subject) {
        let attachments = self.attachments(target);
        for side in Side::BOTH {
            for controls in [Some(Controls::Principals), Some(Controls::Resources), None] {
                let of_type: Vec<_> = attachments.iter().filter(|attachment| attachment.controls == controls).collect();
                let contents = of_type.iter().filter_map(|attachment| attachment.content[side.other()].as_ref());
                let others = Rules::new(contents.map(|it| (it.policy(), it.owner)), AttachedTo::Identity);
                for attachment in of_type.into_iter().filter(|attachment| attachment.entry.held[side].is_some()) {
                    let scope = Scope::default();
                    let limit = Some(controls.map_or(OF_UNKNOWN_TYPE, noun));
                    let missing = Missing { limit, ..Missing::new(subject, side, attachment.entry, &scope) };
                    self.attachment(attachment, &others, &missing);
                }
            }
        }
    }

    fn attachments(&self, target: &Holder) -> Vec<Attachment<'w>> {
        let mut attachments = Vec::new();
        for (grant, entry) in self.world.holdings.get(target).into_iter().flatten() {
            let Some(policy) = grant.target(target) else { continue };
            if !is_attachment(target, grant) {
                continue;
            }
            let content = Pair::of(|side| entry.held[side].as_ref().and_then(|_| self.content(&policy, side)));
            attachments.push(Attachment { controls: self.controls(&policy), policy, entry, content });
        }
        attachments
    }

    fn content(&self, policy: &Holder, side: Side) -> Option<Rc<Document>> {
        if policy.name.written.as_str().and_then(iam::full_access_policy).is_some() {
            return Some(Rc::clone(&self.full_access));
        }
        self.content_entry(policy)?.held[side].clone()
    }

    fn content_entry(&self, policy: &Holder) -> Option<&'w Entry> {
        self.world.holdings.get(policy)?.values().next()
    }

    /// `others` are the policies of its type that the target has on the other side of the apply.
    fn attachment(&mut self, attachment: &Attachment, others: &Rules, missing: &Missing) {
        let stays = attachment.entry.held[missing.side.other()].is_some();
        let mut missing = Missing { via: Some(&attachment.policy), ..*missing };
        if stays {
            let Some(edit) = self.content_entry(&attachment.policy).filter(|edit| edit.is_changed()) else { return };
            missing.entry = edit;
        }
        let content = attachment.content[missing.side].as_deref();
        if !stays && (attachment.controls.is_none() || !content.is_some_and(Document::is_plain)) {
            self.rows.gap(attachment.entry, missing.side, "the plan does not show what the policy allows and denies");
            let restricts = missing.side == Side::After;
            let note = if restricts { "what it denies" } else { "what only this policy allows" };
            return self.rows.organization_policy(&attachment.policy, &missing, restricts, note);
        }

        let Some(content) = content else { return };
        let other_version = attachment.content[missing.side.other()].as_deref();
        let mut allows_more = false;
        for permission in self.beyond(Gives::Document, content, other_version, &missing).iter() {
            for left in policy::uncovered(permission, &[others]) {
                if permission.denies {
                    self.deny(&left, &[others], Allows::Elsewhere, &missing, None);
                } else if attachment.controls == Some(Controls::Resources) {
                    continue;
                } else if stays {
                    let note = match missing.side {
                        Side::Before => "unless another policy attached there allows it",
                        Side::After => "unless another policy attached there allowed it already",
                    };
                    self.rows.permission(&left, &Missing { note: Some(note), ..missing }, None);
                } else {
                    allows_more = true;
                }
            }
        }
        if allows_more {
            self.rows.organization_policy(&attachment.policy, &missing, false, "what no other policy there allows");
        }
    }
}
