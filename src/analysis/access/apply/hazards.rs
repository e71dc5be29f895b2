//! What an apply does to grants as a side effect of destroying a resource. The plan has no line for any of it.

use rustc_hash::FxHashMap;

use crate::analysis::access::entity_index::EntityIndex;
use crate::analysis::access::grant::Grant;
use crate::analysis::access::grant_table::{Caveat, GrantTable};
use crate::analysis::access::not_analysed::{Reason, Risk};
use crate::analysis::access::resolved::ResolvedPlan;
use crate::analysis::access::resolved::accounts::LocationPart;
use crate::analysis::access::side::Side;
use crate::analysis::access::source::{GrantSource, ListedGrants, SourcesByInstance};
use crate::catalog::OnDelete;
use crate::model::InstanceId;
use crate::value::Value;

/// Removes the grants that are deleted along with their parent, as an unchanged attachment is with a replaced role.
pub fn remove_lost_with_parents(
    table: &mut GrantTable,
    plan: &ResolvedPlan,
    entities: &EntityIndex,
    sources: &SourcesByInstance,
) {
    // One child can list thousands of parents that are all replaced, so its grants are grouped only once.
    let mut grouped_by_child = FxHashMap::default();
    for lost in plan.analysis.lost_children() {
        let child_grants = sources.get(lost.child).iter().flat_map(|source| source.grants.before.iter());
        let lists_several_parents = plan.model()[lost.child].before().get(lost.attribute).as_items().is_some();
        let lost_grants: Vec<&Grant> = if lists_several_parents {
            // An `aws_iam_policy_attachment` with several `roles` loses only the grant of the role that is destroyed.
            let by_parent =
                grouped_by_child.entry(lost.child).or_insert_with(|| group_by_entity_instance(entities, child_grants));
            by_parent.get(&lost.parent).cloned().unwrap_or_default()
        } else {
            child_grants.collect()
        };
        for grant in lost_grants {
            table.remove(grant, lost.parent, Some(Caveat::LostWithParent { is_certain: lost.certain }));
        }
    }
}

/// Groups grants by the resource of this state that is their entity.
fn group_by_entity_instance<'g>(
    entities: &EntityIndex,
    grants: impl Iterator<Item = &'g Grant>,
) -> FxHashMap<InstanceId, Vec<&'g Grant>> {
    let mut by_instance = FxHashMap::<_, Vec<_>>::default();
    for grant in grants {
        for instance in entities.instances(&grant.entity) {
            by_instance.entry(instance.id).or_default().push(grant);
        }
    }
    by_instance
}

/// Removes the grants that one resource takes away although another still declares them. That happens when one of two
/// identical attachments is deleted, or when an attachment is replaced under `create_before_destroy`.
pub fn remove_cancelled(table: &mut GrantTable, plan: &ResolvedPlan, sources: &SourcesByInstance) {
    for cancellation in plan.analysis.cancellations() {
        let is_destroyed = plan.action(cancellation.remover).destroys();
        for remover in sources.get(cancellation.remover) {
            let mut still_declared = Vec::new();
            // Under `create_before_destroy`, destroying the old object removes all that the old object had.
            if cancellation.remover == cancellation.declarer {
                still_declared.extend(remover.grants.before.iter());
            } else {
                for declarer in sources.get(cancellation.declarer) {
                    still_declared.extend(intersection(&remover.grants.before, &declarer.grants.after));
                }
            }
            for grant in still_declared {
                // An update removes only the grants that it no longer lists.
                if is_destroyed || !remover.grants.after.contains(grant) {
                    table.remove(grant, remover.id, Some(Caveat::Cancelled(cancellation.certainty)));
                }
            }
        }
    }
}

/// Goes through the shorter list, since one resource with thousands of grants can overlap thousands of others.
fn intersection<'g>(left: &'g ListedGrants, right: &'g ListedGrants) -> impl Iterator<Item = &'g Grant> {
    let (shorter, longer) = if left.len() <= right.len() { (left, right) } else { (right, left) };
    shorter.iter().filter(|grant| longer.contains(grant))
}

/// Adds the default policy that some deletes write in the place of the old one, unless another resource writes a policy
/// there. Deleting an `aws_kms_key_policy` gives the key to the whole account.
pub fn add_defaults_written_by_deletes(table: &mut GrantTable, plan: &ResolvedPlan, sources: &[GrantSource]) {
    for source in sources {
        let OnDelete::Resets { policy: template } = plan.on_delete(source.id) else { continue };
        let default_policy = template.and_then(|template| fill_in_account(template, plan, source.id));
        for grant in source.grants.before.iter() {
            let state = table.state_mut(grant);
            if state.exists(Side::After) {
                continue;
            }
            if let Some(default_policy) = &default_policy {
                state.document.after = Some(source.document(default_policy));
                state.written_by = Some(source.id);
            } else {
                state.caveat = Some(Caveat::UnknownDefault);
                table.mark_not_analysed(source.id, Reason::DeleteWritesDefault, Risk::Gain);
            }
        }
    }
}

/// The catalog's default policy for the instance's account. `None` if the plan does not show which account that is.
fn fill_in_account(template: &str, plan: &ResolvedPlan, id: InstanceId) -> Option<Value> {
    let partition = plan.accounts.known(id, LocationPart::Partition)?;
    let account = plan.accounts.known(id, LocationPart::Account)?;
    Some(template.replace("<partition>", partition).replace("<account>", account).as_str().into())
}
