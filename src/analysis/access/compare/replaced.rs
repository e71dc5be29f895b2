//! Roles and users that are replaced under their names.
//!
//! When a policy is saved, AWS turns the ARN of each role or user in `Principal` into its unique id. The new one has
//! another id, so the policy names nobody until it is saved again.

use rustc_hash::FxHashMap;

use super::Search;
use super::resource_policy::{Resource, rules_of};
use crate::analysis::access::holders::Holder;
use crate::analysis::access::links::Grant;
use crate::analysis::access::rows::Missing;
use crate::analysis::access::values::{Pair, Side};
use crate::analysis::access::world::Entry;
use crate::analysis::order::Operation;
use crate::catalog::grants::{self, Gives};
use crate::model::{Action, InstanceId};
use crate::policy::{self, Proof, Uncovered};
use crate::value::Value;

const NOT_SAVED: &str = "it is replaced and gets a new unique id, and this policy is not saved again; \
    policies elsewhere that name its ARN break too";
const NOT_ORDERED: &str = "it is replaced and gets a new unique id, and this policy may be saved before that; \
    policies elsewhere that name its ARN break too";

/// The instance that destroys the old one and the instance that creates the new one, by the old ARN.
type Replaced = FxHashMap<Value, Pair<InstanceId>>;

impl Search<'_, '_, '_> {
    pub(super) fn replaced_principals(&mut self) {
        let replaced = self.find_replaced();
        if replaced.is_empty() {
            return;
        }
        if let Some(hidden) = self.hidden_policy() {
            let address = &self.values.analysis.model[hidden].address;
            for principal in replaced.values() {
                let reason = format!(
                    "it gets a new unique id, and policies that the input hides, as in `{address}`, may name it"
                );
                self.rows.may_take_away(principal.before, reason);
            }
        }
        for (holder, grants) in &self.world.holdings {
            let staying = grants.iter().filter(|(_, entry)| entry.held.before.is_some() && entry.held.after.is_some());
            for (grant, entry) in staying {
                if let Gives::ResourceDocument { is_required } = grant.gives {
                    self.replaced_in_policy(&replaced, Resource { holder, is_required }, grant, entry);
                } else if let Some(principal) = replaced.get(&holder.name.written) {
                    self.replaced_in_grant(principal, holder, grant, entry);
                }
            }
        }
    }

    /// A resource that stays, with a policy or a principal that text hides or that is sensitive.
    fn hidden_policy(&self) -> Option<InstanceId> {
        let model = self.values.analysis.model;
        let mut rows = FxHashMap::default();
        for (id, instance) in model.instances().filter(|(_, instance)| instance.planned.is_some()) {
            if !matches!(instance.action(), Action::NoOp | Action::Update) {
                continue;
            }
            let kind = instance.address.kind();
            let rows: &Vec<_> = rows.entry(kind).or_insert_with(|| grants::grants_of(kind).collect());
            for row in rows {
                let cell = match row.gives {
                    Gives::ResourceDocument { .. } => &row.grant,
                    _ if row.holder.kind == "aws" => &row.holder,
                    _ => continue,
                };
                for path in &cell.paths {
                    let value = self.values.of(id, path).after;
                    let is_unseen = value.is_hidden() || matches!(value, Value::Secret(_));
                    if is_unseen && model.is_written(id, path) != Some(false) {
                        return Some(id);
                    }
                }
            }
        }
        None
    }

    fn find_replaced(&self) -> Replaced {
        let model = self.values.analysis.model;
        let mut replaced = Replaced::default();
        for (id, instance, _) in model.changes() {
            let kind = grants::holder_row(instance.resource_type()).map(|row| row.kind);
            if !instance.action().destroys() || !matches!(kind, Some("role" | "user")) {
                continue;
            }
            let arn = self.values.of(id, "arn").before;
            let Some(principal) = self.holders.with_arn(&arn) else { continue };
            let mut namesakes = self.holders.managed(&principal).into_iter();
            if let Some(new) = namesakes.find(|it| it.side == Side::After && model[it.id].action().creates()) {
                replaced.insert(arn, Pair { before: id, after: new.id });
            }
        }
        replaced
    }

    fn replaced_in_policy(&mut self, replaced: &Replaced, resource: Resource, grant: &Grant, entry: &Entry) {
        let (Some(old), Some(new)) = (&entry.held.before, &entry.held.after) else { return };
        let is_edited = old.policy() != new.policy();
        for principal in new.policy().spared_principals().filter_map(|name| replaced.get(name)) {
            if self.is_saved_after(principal.after, entry, is_edited) != Proof::Yes {
                let reason = format!(
                    "it gets a new unique id, so the `NotPrincipal` on {} {} no longer means it",
                    resource.holder.kind,
                    resource.holder.name.written.bare()
                );
                self.rows.may_take_away(principal.before, reason);
            }
        }
        let still_named: Replaced = new
            .resource_rules()
            .principals()
            .filter_map(|name| Some((name.clone(), replaced.get(name)?.clone())))
            .collect();
        if still_named.is_empty() {
            return;
        }
        let Some(subject) = self.rows.subject(resource.holder, 0) else { return };
        let missing = Missing::new(&subject, Side::Before, entry, &grant.scope);
        for permission in self.beyond(grant.gives, old, None, &missing).iter() {
            let Some(principal) = still_named.get(&permission.principal().pattern.written) else { continue };
            let is_saved = self.is_saved_after(principal.after, entry, is_edited);
            let new_rules = rules_of(entry, Side::After);
            // What the new policy drops is reported as any other edit is.
            let is_dropped = !policy::uncovered(permission, &new_rules).is_empty();
            let holds_for_anyone =
                permission.for_anyone().is_some_and(|it| policy::uncovered(&it, &new_rules).is_empty());
            if is_saved == Proof::Yes || is_dropped || holds_for_anyone {
                continue;
            }
            let (broken, note) = broken(entry, principal, is_saved);
            let left = Uncovered { permission: permission.clone(), certain: is_saved == Proof::No, rest: None };
            self.in_resource_policy(&left, resource, &Missing { entry: &broken, note: Some(note), ..missing });
        }
    }

    /// A Lambda permission, a KMS grant or the like.
    fn replaced_in_grant(&mut self, principal: &Pair<InstanceId>, holder: &Holder, grant: &Grant, entry: &Entry) {
        let is_saved = self.is_saved_after(principal.after, entry, false);
        if holder.kind != "aws" || is_saved == Proof::Yes {
            return;
        }
        let Some(subject) = self.rows.subject(holder, 0) else { return };
        let (broken, note) = broken(entry, principal, is_saved);
        let missing = Missing::new(&subject, Side::Before, &broken, &grant.scope);
        self.rows.named(grant, &Missing { is_open: is_saved == Proof::Maybe, ..missing }, Some(note), &[]);
    }

    fn is_saved_after(&self, created: InstanceId, entry: &Entry, is_edited: bool) -> Proof {
        let analysis = self.values.analysis;
        let Some(writer) = entry.through.after else { return Proof::No };
        // Terraform skips an update whose unknown values turn out to be the old ones.
        if !is_edited && !analysis.model[writer].action().creates() {
            return Proof::No;
        }
        if writer == created || analysis.order().precedes(Operation::Write(created), Operation::Write(writer)) {
            return Proof::Yes;
        }
        Proof::Maybe
    }
}

/// The grant as the replacement leaves it, with the words for that.
fn broken(entry: &Entry, principal: &Pair<InstanceId>, is_saved: Proof) -> (Entry, &'static str) {
    let through = Pair { before: Some(principal.before), after: entry.through.after };
    let broken = Entry { held: entry.held.clone(), through, ..Entry::default() };
    (broken, if is_saved == Proof::No { NOT_SAVED } else { NOT_ORDERED })
}
